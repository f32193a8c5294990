/* A system runs a workload under a load, and gives a result. Everything else calls this in a loop.
 * It has no global state: the same run gives the same result, and many can go on at once. */
#pragma once
#include "mpi/job.h"
#include "workload/benchmark.h"

#define WL_PPN_FULL G_MAXUINT32

typedef struct {
    const WlSystem *system; /* NULL for the abstract machine */
    WlLoggops loggops;
    const WlNetworkModel *model;
    WlLoad load;
    guint64 seed;

    const WlWorkload *trace; /* NULL for a benchmark */
    WlBenchmark benchmark;
    WlBytes bytes;
    guint32 iterations; /* 0: as many as it needs */

    guint32 nodes, ppn;    /* 0 where not given */
    const char *algorithm; /* forced, or NULL */
    gboolean per_rank, pairs;
} WlRun;

/* Times are picoseconds. */
typedef struct {
    guint32 nodes, ppn, ranks;
    double price; /* NAN if unknown */
    GPtrArray *warnings;
    GArray *rank_finish; /* WlTime, if asked for */
    GArray *pairs;       /* WlPair, if asked for */

    WlBenchmarkResult benchmark;
    const char *algorithm; /* of a collective benchmark */

    struct {
        WlTime time;
        double compute, overhead, kernel, wait, stolen; /* means over ranks */
        double message_p50, message_p99;                /* NAN without messages */
        WlRate bandwidth;                               /* NAN without large messages */
        GArray *sizes;                                  /* WlSizeClass, of those that occur */
        /* A short run under load depends on the load's phases, so it is made several times, and
         * the one with the median time is reported, but with the messages of them all. */
        guint32 draws;
        WlTime time_low, time_high;
    } replay;
} WlResult;

/* Finds the faults that wl_simulate() would find before it starts. */
gboolean wl_run_check(const WlRun *run, GError **error);

/* `progress` is as in WlJob. */
WlResult *wl_simulate(const WlRun *run, gint *progress, GError **error);
void wl_result_free(WlResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlResult, wl_result_free)
