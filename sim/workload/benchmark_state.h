/* The state of a benchmark's run, for the files that benchmark_run.h names. */
#pragma once
#include "base/batches.h"
#include "base/histogram.h"
#include "workload/benchmark_run.h"

typedef enum {
    WL_MARK_BEGIN,
    WL_MARK_END,
    WL_MARK_COMPUTE_BEGIN,
    WL_MARK_COMPUTE_END,
    WL_MARK_QUIET_END, /* of a target's time before any request */
    WL_MARK_SERVICE_END,
} WlMark;

typedef enum { WL_OPENING, WL_PRELUDE, WL_OPERATION, WL_CLOSING } WlBenchmarkPhase;

typedef struct {
    guint32 iteration; /* the warm-up among them */
    guint step : 28;
    guint phase : 3;  /* WlBenchmarkPhase */
    guint steady : 1; /* its last two iterations took the same time */
    WlTime began, last_duration;
    WlTime elapsed; /* after the warm-up */
} WlBenchmarkRank;

/* Over all ranks: their accounts at the ends of operations, less those at the beginnings. */
__extension__ typedef __int128 WlTimeSum;
typedef struct {
    WlTimeSum compute, overhead, kernel, wait, asleep, stolen;
    WlTimeSum stolen_compute;
} WlCpuSums;

typedef struct {
    guint32 next;   /* plus 1, in the list of a stand-in and the ranks that it stands for */
    guint32 member; /* of the later barriers */
    gboolean is_left_out;
} WlAlike;

/* An iteration that some timed ranks have finished, and others have not. */
typedef struct {
    double sum;
    WlTime first_began, last_ended;
    guint32 ranks;
} WlOpenIteration;

typedef struct WlRhythm WlRhythm;

typedef struct {
    WlStream stream;
    WlBenchmarkPlan plan;
    WlPatternRun pattern;
    WlWorkload *workload;
    WlBenchmarkRank *ranks;
    /* By rank, where the plan needs them. */
    WlTime (*stolen)[2];  /* in the warm-up, and after it */
    WlTime *first_halves; /* what it had elapsed half way through its first loop */
    WlAlike *alike;
    guint32 simulated;                /* ranks */
    guint32 barrier;                  /* their communicator */
    guint32 first_timed, timed_ranks; /* those whose times are reported */
    guint32 warm_ups;
    const WlBytes *blocks; /* a collective's, if they are uneven: a row of the workload's */
    guint32 blocks_row;

    guint32 allowed; /* iterations that some rank has begun */
    gboolean closed; /* no more will be */
    guint32 steady_ranks;
    WlTime earliest, latest; /* of the timed iterations */

    WlCpuSums spent[2]; /* in the warm-up, and after it */
    WlCpuTotals spent_in_skipped;
    WlCpuTotals quiet, served; /* the targets' of remote-read, up to each of their marks */
    WlOpenIteration *open;     /* a ring, by iteration */
    guint32 open_room;         /* a power of two */
    guint32 finished;          /* timed iterations, by every timed rank */
    WlHistogram *durations;
    WlBatches batches; /* of an iteration's mean over the timed ranks */
    double
        spans; /* of the finished iterations, from the first rank's start to the last one's end */
    WlTime last_span;
    WlRhythm *rhythms; /* by rank; NULL unless the plan may skip */
    guint32 skipped;   /* iterations that are counted, and are not among the `allowed` */
} WlBenchmarkRun;

static inline gboolean wl_benchmark_times_rank(const WlBenchmarkRun *run, guint32 rank)
{
    return rank - run->first_timed < run->timed_ranks;
}

/* Whether the CPU times are those of the timed ranks alone, as their partners do another job. */
static inline gboolean wl_benchmark_is_lopsided(const WlBenchmark *benchmark)
{
    return benchmark->shape == WL_REMOTE_READ || benchmark->shape == WL_ONE_MESSAGE ||
           benchmark->shape == WL_INCAST;
}

/* The rank's op number `step` in its present phase. Returns FALSE past the last. */
gboolean wl_benchmark_step(const WlBenchmarkRun *run, guint32 rank, guint32 step, WlOp *op);

gboolean wl_benchmark_operation_step(const WlBenchmarkRun *run, guint32 rank, guint32 step,
                                     WlOp *op);

/* Whether the rank takes part in iterations. The target of one-sided reads does not. */
gboolean wl_benchmark_rank_repeats(const WlBenchmarkRun *run, guint32 rank);

gboolean wl_benchmark_wants_more(const WlBenchmarkRun *run);
WlShortfall wl_benchmark_shortfall(const WlBenchmarkRun *run);

/* Whether another iteration would change nothing that chance decides. */
gboolean wl_benchmark_is_exact(const WlBenchmarkRun *run);

/* In one iteration. */
double wl_benchmark_operations(const WlBenchmarkPlan *plan);

/* benchmark_skip.c */

WlRhythm *wl_rhythms_new(guint32 ranks);
void wl_benchmark_begin_rhythm(WlBenchmarkRun *run, guint32 rank, const WlCore *core);
void wl_benchmark_note_rhythm(WlBenchmarkRun *run, guint32 rank, const WlCore *core);

/* Before any rank begins the next iteration: counts those that can be skipped, if any. */
void wl_benchmark_skip_ahead(WlBenchmarkRun *run);

/* How long the rank must now sleep for them. */
WlTime wl_benchmark_take_sleep(WlBenchmarkRun *run, guint32 rank);
