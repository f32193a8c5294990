/* Each rank reaches into its right neighbour's window, under each kind of synchronisation. */
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    static int out[100], in[100];
    int rank = 0;
    int size = 0;
    int *base = NULL;
    MPI_Win window;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size;
    int right = (rank + 1) % size;
    MPI_Win_allocate(4096, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);

    MPI_Win_fence(0, window);
    MPI_Put(out, 1, MPI_INT, right, 0, 1, MPI_INT, window);
    MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
    MPI_Get(in, 2, MPI_INT, right, 100, 2, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Group all;
    MPI_Group origins;
    MPI_Group targets;
    MPI_Win_get_group(window, &all);
    MPI_Group_incl(all, 1, &left, &origins);
    MPI_Group_incl(all, 1, &right, &targets);
    for (int polls = 0; polls < 2; polls++) {
        MPI_Win_post(origins, 0, window);
        MPI_Win_start(targets, 0, window);
        MPI_Accumulate(out, 4, MPI_INT, right, 0, 4, MPI_INT, MPI_SUM, window);
        MPI_Win_complete(window);
        for (int done = 0; polls && !done;)
            MPI_Win_test(window, &done);
        if (!polls)
            MPI_Win_wait(window);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
    MPI_Get_accumulate(out, 8, MPI_INT, in, 8, MPI_INT, right, 0, 8, MPI_INT, MPI_SUM, window);
    MPI_Win_flush(right, window);
    MPI_Fetch_and_op(out, in, MPI_INT, right, 0, MPI_SUM, window);
    MPI_Win_unlock(right, window);

    MPI_Win_lock_all(0, window);
    MPI_Rget(in, 16, MPI_INT, right, 0, 16, MPI_INT, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rput(out, 32, MPI_INT, right, 0, 32, MPI_INT, window, &request);
    MPI_Win_flush_local_all(window);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
