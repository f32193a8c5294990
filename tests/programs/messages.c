/* Every kind of point-to-point call, round a ring. Each rank sends its right neighbour one message
 * of 2^k bytes for each k from 0 to 19, each in another way, so a lost one shows in the total. */
#include <mpi.h>
#include <stdio.h>

static char out[1 << 20], in[1 << 21], pool[1 << 20];
static int left, right;

#define WORLD MPI_COMM_WORLD
#define OUT(k) out, 1 << (k), MPI_BYTE, right, k, WORLD
#define IN(k) in, 1 << 20, MPI_BYTE, left, k, WORLD
#define ANY in, 1 << 20, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD

static void use_send_modes(void)
{
    MPI_Request requests[2];
    int done = 0;
    int index = 0;
    MPI_Irecv(ANY, requests);
    MPI_Send(OUT(0));
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Irecv(ANY, requests);
    MPI_Ssend(OUT(1));
    while (!done)
        MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    MPI_Bsend(OUT(2));
    MPI_Recv(ANY, MPI_STATUS_IGNORE);
    MPI_Irecv(IN(3), requests);
    MPI_Sendrecv(out, 0, MPI_BYTE, MPI_PROC_NULL, 0, in, 0, MPI_BYTE, MPI_PROC_NULL, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Rsend(OUT(3));
    MPI_Waitany(1, requests, &index, MPI_STATUS_IGNORE);
    MPI_Isend(OUT(4), requests);
    MPI_Irecv(ANY, requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Issend(OUT(5), requests);
    MPI_Irecv(ANY, requests + 1);
    for (done = 0; !done;)
        MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    int indices[2];
    MPI_Ibsend(OUT(6), requests);
    MPI_Irecv(ANY, requests + 1);
    while (done != MPI_UNDEFINED)
        MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Isend(OUT(7), requests);
    MPI_Irecv(ANY, requests + 1);
    for (done = 0; done != MPI_UNDEFINED;)
        MPI_Testsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Isend(OUT(8), requests);
    MPI_Irecv(ANY, requests + 1);
    for (done = 0; !done || index != MPI_UNDEFINED;)
        MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 1 << 9, MPI_BYTE, right, 9, ANY, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 1 << 10, MPI_BYTE, right, 10, left, 10, WORLD, MPI_STATUS_IGNORE);
}

static void use_probes(void)
{
    MPI_Request requests[5];
    MPI_Message message;
    int found = 0;
    for (int k = 11; k < 15; k++)
        MPI_Isend(OUT(k), requests + k - 11);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(IN(11), MPI_STATUS_IGNORE);
    while (!found)
        MPI_Iprobe(MPI_ANY_SOURCE, 12, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(IN(12), MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 13, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 1 << 20, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    for (found = 0; !found;)
        MPI_Improbe(left, MPI_ANY_TAG, WORLD, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 1 << 20, MPI_BYTE, &message, requests + 4);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
}

static void use_requests(void)
{
    MPI_Request requests[2];
    MPI_Send_init(OUT(15), requests);
    MPI_Recv_init(ANY, requests + 1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* inactive */
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(requests);
    MPI_Ssend_init(OUT(16), requests);
    MPI_Start(requests + 1);
    MPI_Start(requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(requests);
    MPI_Request_free(requests + 1);

    MPI_Isend(OUT(17), requests);
    MPI_Request_free(requests);
    MPI_Irecv(ANY, requests);
    for (int done = 0; !done;)
        MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    /* Replayed, either of these would take the last message. */
    MPI_Irecv(IN(19), requests);
    MPI_Irecv(IN(19), requests + 1);
    MPI_Cancel(requests);
    MPI_Cancel(requests + 1);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests + 1);
    MPI_Barrier(WORLD);

    MPI_Datatype strided; /* 2^18 bytes of data, over twice that */
    MPI_Type_vector(1 << 15, 1, 2, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 1, strided, right, 18, in, 2, strided, left, 18, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, requests);
#if MPI_VERSION >= 4
    MPI_Isend_c(OUT(19), requests + 1);
#else
    MPI_Isend(OUT(19), requests + 1);
#endif
    MPI_Recv(IN(19), MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    MPI_Buffer_attach(pool, sizeof pool);
    use_send_modes();
    use_probes();
    use_requests();
    void *attached = NULL;
    MPI_Buffer_detach(&attached, &size);
    if (rank == 0)
        puts("all received");
    MPI_Finalize();
    return 0;
}
