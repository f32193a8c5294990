/* A two-rank program that mostly communicates, for the end-to-end check. Each step computes a
 * little, swaps a halo, sums a number, and now and then asks for a block or sends a burst. Its
 * sizes lie between those that `wirelag measure` tries. It prints its time in microseconds,
 * and what that would be if every cycle of steps took the median time, as with no interruptions. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HALO = 12000,
    BLOCK = 300000,
    NOTE = 700,
    BURST = 10,
    CELLS = 1500,
    CYCLE = 8,
    CYCLES = 1000
};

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

static void run_cycle(int rank)
{
    for (int step = 0; step < CYCLE; step++) {
        double sum = relax();
        MPI_Sendrecv(out, HALO, MPI_BYTE, 1 - rank, 0, in, HALO, MPI_BYTE, 1 - rank, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (step == 0)
            fetch_block(rank);
        if (step == CYCLE / 2)
            send_burst(rank);
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double start = MPI_Wtime();
    double now = start;
    double times[CYCLES];
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(out, 1, sizeof out);
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        run_cycle(rank);
        times[cycle] = MPI_Wtime() - now;
        now += times[cycle];
    }
    qsort(times, CYCLES, sizeof *times, ascending);
    if (rank == 0)
        printf("%.1f %.1f\n", 1e6 * (now - start), 1e6 * CYCLES * times[CYCLES / 2]);
    MPI_Finalize();
    return 0;
}
