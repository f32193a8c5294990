/* A two-rank program that mostly communicates, for the end-to-end check. Each step computes a
 * little, swaps a halo, sums a number, and now and then asks for a block or sends a burst. Its
 * sizes lie between those that `wirelag measure` tries. It prints its time in microseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HALO = 12000, BLOCK = 300000, NOTE = 700, BURST = 10, CELLS = 1500 };

static char out[BLOCK], in[BLOCK];
static double cells[CELLS];

static double relax(void)
{
    double sum = 0;
    for (int i = 1; i < CELLS; i++)
        sum += cells[i] = 0.5 * (cells[i - 1] + i);
    memcpy(out, cells, HALO);
    return sum;
}

static void fetch_block(int rank)
{
    if (rank == 0) {
        MPI_Send(out, 24, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
        MPI_Recv(in, BLOCK, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(in, 24, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(out, BLOCK, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
}

static void send_burst(int rank)
{
    for (int i = 0; i < BURST; i++) {
        if (rank == 0)
            MPI_Send(out, NOTE, MPI_BYTE, 1, 2, MPI_COMM_WORLD);
        else
            MPI_Recv(in, NOTE, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double start = MPI_Wtime();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(out, 1, sizeof out);
    for (long step = argc > 1 ? strtol(argv[1], NULL, 10) : 1; step > 0; step--) {
        double sum = relax();
        MPI_Sendrecv(out, HALO, MPI_BYTE, 1 - rank, 0, in, HALO, MPI_BYTE, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (step % 8 == 0)
            fetch_block(rank);
        if (step % 8 == 4)
            send_burst(rank);
    }
    if (rank == 0)
        printf("%.1f\n", 1e6 * (MPI_Wtime() - start));
    MPI_Finalize();
    return 0;
}
