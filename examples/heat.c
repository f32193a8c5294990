/* A small MPI program to record: heat spreads through a sheet that is cut into strips.
 *
 *     mpicc -O2 heat.c -o heat
 *     wirelag record -o heat.wlt -- mpirun -n 4 ./heat */
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 32, COLUMNS = 4096, STEPS = 100 };

/* A rank's rows, between a copy of each neighbour's nearest. */
static double sheets[2][ROWS + 2][COLUMNS];

static double relax(double (*from)[COLUMNS], double (*to)[COLUMNS])
{
    double heat = 0;
    for (int i = 1; i <= ROWS; i++) {
        for (int j = 1; j < COLUMNS - 1; j++) {
            to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
            heat += to[i][j];
        }
    }
    return heat;
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int above = (rank + ranks - 1) % ranks;
    int below = (rank + 1) % ranks;

    sheets[0][1][COLUMNS / 2] = rank == 0 ? 1000 : 0;
    double total = 0;
    for (int step = 0; step < STEPS; step++) {
        double(*now)[COLUMNS] = sheets[step % 2];
        MPI_Sendrecv(now[1], COLUMNS, MPI_DOUBLE, above, 0, now[ROWS + 1], COLUMNS, MPI_DOUBLE,
                     below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(now[ROWS], COLUMNS, MPI_DOUBLE, below, 1, now[0], COLUMNS, MPI_DOUBLE, above,
                     1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        double heat = relax(now, sheets[1 - step % 2]);
        MPI_Allreduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("total heat: %.0f\n", total);
    MPI_Finalize();
    return 0;
}
