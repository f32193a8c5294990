/* On 4 ranks: each of the 17 collectives, blocking and then nonblocking. The root is 1, a block is
 * 10 ints, and where blocks differ member i's is i + 1 ints. Arguments that MPI ignores are null.
 */
#include <mpi.h>
#include <stddef.h>

enum { SIZE = 4, ROOT = 1, BLOCK = 10 };

#define BOTH(name, twin, ...)                                                                      \
    do {                                                                                           \
        MPI_Request request;                                                                       \
        MPI_##name(__VA_ARGS__);                                                                   \
        MPI_##twin(__VA_ARGS__, &request);                                                         \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                     \
    } while (0)

int main(int argc, char **argv)
{
    static int out[100], in[100];
    const int rising[SIZE] = {1, 2, 3, 4};
    const int at[SIZE] = {0, 16, 32, 48};
    const MPI_Datatype ints[SIZE] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    const int own[SIZE] = {rank + 1, rank + 1, rank + 1, rank + 1};
    MPI_Datatype root_type = rank == ROOT ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Datatype other_type = rank == ROOT ? MPI_DATATYPE_NULL : MPI_INT;
    const int *root_counts = rank == ROOT ? rising : NULL;
    void *unless_root = rank == ROOT ? MPI_IN_PLACE : out;

    BOTH(Barrier, Ibarrier, world);
    BOTH(Bcast, Ibcast, in, BLOCK, MPI_INT, ROOT, world);
    BOTH(Reduce, Ireduce, out, in, BLOCK, MPI_INT, MPI_SUM, ROOT, world);
    BOTH(Allreduce, Iallreduce, MPI_IN_PLACE, in, BLOCK, MPI_INT, MPI_SUM, world);
    BOTH(Scan, Iscan, out, in, BLOCK, MPI_INT, MPI_SUM, world);
    BOTH(Exscan, Iexscan, out, in, BLOCK, MPI_INT, MPI_SUM, world);
    BOTH(Gather, Igather, unless_root, BLOCK, other_type, in, BLOCK, root_type, ROOT, world);
    BOTH(Gatherv, Igatherv, unless_root, rank + 1, other_type, in, root_counts, at, root_type, ROOT,
         world);
    BOTH(Scatter, Iscatter, in, BLOCK, root_type, unless_root, BLOCK, other_type, ROOT, world);
    BOTH(Scatterv, Iscatterv, in, root_counts, at, root_type, out, rank + 1, MPI_INT, ROOT, world);
    BOTH(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, BLOCK, MPI_INT, world);
    BOTH(Allgatherv, Iallgatherv, out, rank + 1, MPI_INT, in, rising, at, MPI_INT, world);
    BOTH(Alltoall, Ialltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, world);
    BOTH(Alltoallv, Ialltoallv, out, rising, at, MPI_INT, in, own, at, MPI_INT, world);
    BOTH(Alltoallw, Ialltoallw, out, rising, at, ints, in, own, at, ints, world);
    BOTH(Reduce_scatter, Ireduce_scatter, out, in, rising, MPI_INT, MPI_SUM, world);
    BOTH(Reduce_scatter_block, Ireduce_scatter_block, out, in, BLOCK, MPI_INT, MPI_SUM, world);
    MPI_Finalize();
    return 0;
}
