#include <stdlib.h>
#include <time.h>

#include "measure/probe.h"

/* Long beside a reading of the clock, and short beside a time slice. */
#define BATCH_SECONDS 200e-6
/* A time that is this many times the least, and this much more, was interrupted. */
#define INTERRUPTED 3
#define SHORTEST_INTERRUPTION 1e-6
/* To make its fewest batches, a figure may take this many times its budget. */
#define PATIENCE 4
enum { FEWEST_BATCHES = 5, MOST_BATCHES = 255, MOST_IN_A_BATCH = 10000 };

double wl_probe_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int ascending(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

double wl_probe_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    while (count > 1 && values[count - 1] > INTERRUPTED * values[0] + SHORTEST_INTERRUPTION)
        count--;
    return values[(count - 1) / 2];
}

void wl_probe_write(const WlProbe *probe, const char *name, long bytes, double seconds, double rate)
{
    if (probe->rank != 0)
        return;
    (void)fprintf(probe->rows, "%s,%d,%d,%ld,", name, probe->nodes, probe->ppn, bytes);
    if (seconds > 0)
        (void)fprintf(probe->rows, "%.6g", seconds * 1e6);
    (void)fputc(',', probe->rows);
    if (rate > 0)
        (void)fprintf(probe->rows, "%.6g", rate / 1e6);
    (void)fputc('\n', probe->rows);
}

static int count_for(double each)
{
    double count = BATCH_SECONDS / each;
    return count < 1 ? 1 : count < MOST_IN_A_BATCH ? (int)count : MOST_IN_A_BATCH;
}

/* Each batch follows an untimed operation, which takes up the ranks' skew. */
double wl_probe_time(const WlProbe *probe, WlProbeLoop loop, int bytes, double budget)
{
    double times[MOST_BATCHES];
    double began = wl_probe_now();
    double least = 1;
    int batches = 0;
    for (int count = 2; count > 0;) {
        loop(probe, bytes, 1);
        double start = wl_probe_now();
        loop(probe, bytes, count);
        double now = wl_probe_now();
        double each = times[batches++] = (now - start) / count;
        least = each < least ? each : least;
        double allowed = batches < FEWEST_BATCHES ? PATIENCE * budget : budget;
        count = batches < MOST_BATCHES && now - began < allowed ? count_for(least) : 0;
        MPI_Bcast(&count, 1, MPI_INT, 0, probe->ranks);
    }
    double median = wl_probe_median(times, batches);
    MPI_Bcast(&median, 1, MPI_DOUBLE, 0, probe->ranks);
    return median;
}
