/* One run of a benchmark: a stream of ops that repeats an operation, and times it.
 *
 *     opening   { prelude  BEGIN  operation  END } ...   closing
 *
 * benchmark_steps.c gives the ops, benchmark_repeat.c decides when to stop, and benchmark_result.c
 * sums up. benchmark_skip.c and benchmark_fold.c leave out iterations and ranks. */
#pragma once
#include "workload/folding.h"
#include "workload/suite.h"

typedef struct WlBenchmarkWatcher WlBenchmarkWatcher;
struct WlBenchmarkWatcher {
    /* A run begins, whose iterations each count as that many operations. */
    void (*begin)(WlBenchmarkWatcher *watcher, guint32 first_timed, guint32 timed_ranks,
                  double operations);
    /* A timed rank has ended an iteration, which is `warm` unless it is a warm-up. */
    void (*timed)(WlBenchmarkWatcher *watcher, guint32 rank, gboolean warm, WlTime began,
                  WlTime ended);
};

typedef struct {
    WlBenchmarkWatcher *watcher; /* may be NULL */
    WlBenchmark benchmark;
    WlPatternSettings pattern;
    WlTimingSettings timing;
    WlMethod method;
    guint32 ranks;
    guint32 iterations; /* 0: as many as it needs */
    guint32 loop;       /* if the method loops, the operations in one loop */
    gboolean bare;      /* one operation with root 0, and nothing else */
    gboolean is_random;
    gboolean may_skip;         /* only thieves can make one iteration differ from the last */
    gboolean is_single;        /* one call, which all begin at once, is the whole answer */
    gboolean is_among_packets; /* other jobs' traffic is followed packet by packet */
    guint64 seed;
    WlTime period;          /* the longest of the load's and the scheduler's; 0 if none */
    WlTime check_interval;  /* of a program that polls; else 0 */
    const WlTime *computes; /* by rank, in a benchmark that overlaps; NULL for none */
    /* The run's counts so far, which bound the repetitions: its own, and the load's transfers. */
    const guint64 *messages, *traffic;
} WlBenchmarkPlan;

/* Why the budget ended a run too soon. */
typedef enum {
    WL_SHORT_OF_NOTHING,
    WL_SHORT_OF_REPETITIONS,
    WL_SHORT_OF_PERIODS,
    WL_SHORT_OF_PRECISION,
    WL_SHORT_OF_SAMPLES /* gpcnet's congestors gave up */
} WlShortfall;

/* Times are picoseconds for one operation. What does not apply is NAN. */
typedef struct {
    const char *suite;
    guint32 iterations, suite_iterations;
    gboolean is_random;
    WlShortfall shortfall;
    double time, time_min, time_max; /* over ranks */
    guint32 slowest_rank;
    double p50, p99;            /* over iterations */
    double half_width;          /* of the 95% interval of `time` */
    WlCpuTotals cpu;            /* means over ranks */
    double bytes_per_operation; /* that its bandwidth counts */
    double rate_time;           /* over which it counts them */
    WlSuiteFigure figures[WL_MOST_FIGURES];

    /* Of a benchmark that overlaps. */
    double computing; /* the compute, and what was stolen from it */
    double pure, overlap;

    /* Of remote-read. */
    double target_useful, target_overhead, useful_work;
} WlBenchmarkResult;

/* For a benchmark with a method of its own: a random run, with no figures yet. */
WlBenchmarkResult wl_benchmark_result_blank(void);

/* Adds the communicators that it needs to the workload. */
WlStream *wl_benchmark_open(const WlBenchmarkPlan *plan, WlWorkload *workload);

/* What the stream offers to a machine that can fold its ranks. */
WlFolding wl_benchmark_folding(WlStream *stream);

/* The messages after which a run of the plan stops repeating. */
guint64 wl_benchmark_budget(const WlBenchmarkPlan *plan);

/* What the run has spent of that. */
guint64 wl_benchmark_spent(const WlStream *stream);

/* The rest are for a stream from wl_benchmark_open() whose run has ended. */
WlBenchmarkResult wl_benchmark_result(const WlStream *stream);

/* Its iterations, over those that were simulated. */
double wl_benchmark_skip_factor(const WlStream *stream);

/* Sets each rank's mean time for an operation, without what was stolen from it. */
void wl_benchmark_own_times(const WlStream *stream, WlTime *times);
