/* On 4 ranks: makes a communicator in each way, and uses it. The payloads are multiples of 1,000
 * bytes, so they can be told from the few bytes that making a communicator takes. */
#include <mpi.h>

static char out[1 << 20], in[1 << 20];

/* Member 0 sends to the last member. */
static void use(MPI_Comm comm, int thousands)
{
    int member = 0;
    int size = 0;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_rank(comm, &member);
    MPI_Comm_size(comm, &size);
    if (member == 0)
        MPI_Ssend(out, 1000 * thousands, MPI_BYTE, size - 1, 0, comm);
    if (member == size - 1)
        MPI_Recv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm made;
    MPI_Comm other;
    MPI_Request request;
    MPI_Comm_rank(world, &rank);

    MPI_Comm_dup(world, &made);
    use(made, 1); /* 0 to 3 */
    MPI_Comm_split(world, rank % 2, -rank, &made);
    use(made, 2); /* 2 to 0, and 3 to 1 */
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    use(made, 4); /* 0 to 3 */
    MPI_Group all;
    MPI_Group some;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 3, (int[]){1, 3, 2}, &some);
    MPI_Comm_create(world, some, &made);
    use(made, 8); /* 1 to 2 */
    if (rank > 0) {
        MPI_Comm_create_group(world, some, 0, &made);
        use(made, 16); /* 1 to 2 */
    }
    MPI_Comm_idup(world, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    use(made, 32); /* 0 to 3 */
    MPI_Cart_create(world, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &other);
    MPI_Cart_sub(other, (int[]){0, 1}, &made);
    use(made, 64); /* 0 to 1, and 2 to 3 */

    /* A line that does not wrap: 128 to the left, and 256 to the right. */
    MPI_Cart_create(world, 1, (int[]){4}, (int[]){0}, 0, &made);
    MPI_Ineighbor_alltoallv(out, (int[]){128000, 256000}, (int[]){0, 0}, MPI_BYTE, in,
                            (int[]){256000, 128000}, (int[]){0, 256000}, MPI_BYTE, made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    /* Each even rank sends 512 to the next odd one. The barrier is the one call left out. */
    MPI_Comm_split(world, rank % 2, rank, &other);
    MPI_Intercomm_create(other, 0, world, 1 - rank % 2, 0, &made);
    if (rank % 2)
        MPI_Recv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, 0, made, MPI_STATUS_IGNORE);
    else
        MPI_Send(out, 512000, MPI_BYTE, rank / 2, 0, made);
    MPI_Barrier(made);
    MPI_Intercomm_merge(made, rank % 2 == 0, &other);
    use(other, 1024); /* 1 to 2 */
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Finalize();
    return 0;
}
