/* A system runs a workload under a load, and gives a result. Everything else calls this in a loop.
 * It has no global state: the same run gives the same result, and many can go on at once. */
#pragma once
#include "mpi/job.h"
#include "study/fabric_figures.h"
#include "workload/benchmark_run.h"
#include "workload/gpcnet.h"
#include "workload/offered.h"

#define WL_PPN_FULL G_MAXUINT32

typedef enum {
    WL_ORDER_USUAL,
    WL_ORDER_BLOCK,
    WL_ORDER_CYCLIC,
    WL_ORDER_RANDOM,
    WL_ORDER_LISTED
} WlOrder;

/* How ranks are dealt to a job's nodes, and how several jobs' nodes are mixed. */
typedef struct {
    WlOrder order;
    const char *name;
    GPtrArray *hosts; /* of a rank file: each rank's */
} WlSeating;

typedef struct {
    const WlSystem *system; /* NULL for the abstract machine */
    WlLoggops loggops;
    const WlNetworkModel *model;
    WlLoad load;
    guint64 seed;

    const WlWorkload *trace; /* NULL for a benchmark */
    const GPtrArray *traces; /* all that run at once, `trace` among them */
    guint trace_index;
    WlBenchmark benchmark;
    const WlSuite *suite;
    WlPatternSettings pattern;
    WlTimingSettings timing;
    WlBytes bytes;
    guint32 iterations; /* 0: as many as it needs */

    guint32 nodes, ppn; /* 0 where not given */
    WlSeating seating;
    const char *algorithm;             /* forced, or NULL */
    const GPtrArray *added_algorithms; /* WlAlgorithm, which that may name too; may be NULL */
    gboolean per_rank, pairs;
    WlFabricWish fabric;
} WlRun;

typedef struct {
    char *name;
    double bytes;
    double utilisation; /* of the run's time, from 0 to 1 */
} WlLinkUse;

/* Times are picoseconds. */
typedef struct {
    guint32 nodes, ppn, ranks;
    double price; /* NAN if unknown */
    GPtrArray *warnings;
    GArray *uses;        /* WlUse */
    guint64 retries;     /* see WlTally */
    GArray *rank_finish; /* WlTime, if asked for */
    GArray *pairs;       /* WlPair, if asked for */

    WlPacketTotals packets;
    WlFabricFigures fabric;

    WlBenchmarkResult benchmark;
    WlOfferedResult offered;
    WlGpcnetResult gpcnet;
    double speed; /* of a benchmark's ranks together, in cores of a node of speed 1 */

    struct {
        WlTime time;
        WlCpuTotals cpu;                   /* means over ranks */
        double message_p50, message_p99;   /* NAN without messages */
        WlRate bandwidth;                  /* NAN without large messages */
        WlBytes bandwidth_from;            /* the size from which they count as large */
        GArray *sizes;                     /* WlSizeClass, of those that occur */
        double late_sender, late_receiver; /* means over ranks; on a system only */
        WlTrail critical_path;             /* likewise */
        GArray *busiest_links;             /* WlLinkUse; likewise */
        gboolean in_phase;                 /* see wl_matcher_is_in_phase() */
        WlTime time_alone;                 /* on the same nodes, without the other traces */
        /* A short run under load depends on the load's phases, so it is made several times, and
         * the one with the median time is reported, but with the messages of them all. */
        guint32 draws, median_draw;
        WlTime time_low, time_high;
        double time_p99, ci_low, ci_high; /* over the draws; NAN where they are too few */
        gboolean is_random, converged;
    } replay;
} WlResult;

/* Finds the faults that wl_simulate() would find before it starts. */
gboolean wl_run_check(const WlRun *run, GError **error);

/* `progress` is as in WlJob. */
WlResult *wl_simulate(const WlRun *run, gint *progress, GError **error);
void wl_result_free(WlResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlResult, wl_result_free)

void wl_result_keep_choices(WlResult *result, const WlTally *tally);

/* Makes the run that a result reports again, for an observer. Of a benchmark, one operation. */
gboolean wl_simulate_observed(const WlRun *run, const WlResult *result, WlObserver *observer,
                              GError **error);
