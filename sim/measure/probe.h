/* The MPI program behind `wirelag measure`. It needs only MPI and the C library.
 *
 * Two ranks measure at a time, a leader and a follower, while the others sleep. Everything is timed
 * in short batches, and a figure is their median, so a stray interruption spoils a batch and not a
 * figure. The whole is repeated in rounds, which gives each figure's spread. */
#pragma once
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

#define WL_LARGEST_MESSAGE (4 << 20)
#define WL_ROUNDS 5

enum { WL_TAG_DATA, WL_TAG_CONTROL };

/* Some ranks that measure together. Rank 0 of them leads, and alone has rows to write. */
typedef struct {
    MPI_Comm ranks;
    int rank, nodes, ppn;
    char *out, *in; /* buffers of WL_LARGEST_MESSAGE bytes */
    FILE *rows;
} WlProbe;

/* Seconds, from any start. */
double wl_probe_now(void);

/* The median of the times that were not plainly interrupted. Sorts them. */
double wl_probe_median(double *values, int count);

/* Adds a row. A time or a rate that is not above 0 is left blank. */
void wl_probe_write(const WlProbe *probe, const char *name, long bytes, double seconds,
                    double rate);

/* Does an operation so many times on every rank of the probe. */
typedef void (*WlProbeLoop)(const WlProbe *probe, int bytes, int count);

/* The median time of one operation, over batches that take about `budget` seconds together. All
 * ranks call it, and get the leader's answer. */
double wl_probe_time(const WlProbe *probe, WlProbeLoop loop, int bytes, double budget);

/* Each of these takes about `budget` seconds on a quiet machine. All of the probe's ranks call
 * them. */
void wl_probe_pair(const WlProbe *probe, double budget);
void wl_probe_allreduce(const WlProbe *probe, double budget);

/* The leader calls this alone. */
void wl_probe_core(const WlProbe *probe, double budget);
