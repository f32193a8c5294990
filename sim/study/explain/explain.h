/* Where the time of a benchmark's operation goes.
 *
 * The benchmark's run is made again under an observer. At the end of each timed iteration, the
 * chain of causes is walked back to the iteration's start, and every picosecond goes to one stage.
 * The stages are means over iterations, so they add up to the benchmark's own time: time_us, or
 * where all ranks are timed, time_max_us, for which the slowest rank is followed. */
#pragma once
#include "study/study.h"

typedef enum {
    WL_SPENT_COMPUTING,
    WL_SPENT_IN_SOFTWARE,
    WL_SPENT_IN_FLIGHT,
    WL_SPENT_TRANSFERRING,
    WL_SPENT_QUEUEING,
    WL_SPENT_WAITING,
    WL_SPENT_KINDS
} WlSpent;

/* For one operation. Times are picoseconds. */
typedef struct {
    char *name;
    WlSpent kind;
    double time;
    double count; /* for how many of the chain's packets it occurs */
} WlExplainedStage;

/* Of two spinning ranks on an idle machine. Picoseconds, and picoseconds a byte. */
typedef struct {
    double L, o, g, G;
} WlEffective;

typedef struct {
    double time;
    gboolean follows_slowest;
    GArray *stages;   /* WlExplainedStage, in the order in which a message meets them */
    char *bottleneck; /* the slowest resource on the transfers' path; NULL if none limits it */
    WlRate bottleneck_rate; /* in payload */
    WlEffective effective;
} WlExplanation;

/* Explains each case of a benchmark's study that has run. Gives an array of WlExplanation pointers.
 */
GPtrArray *wl_study_explain(const WlStudy *study, guint threads, GError **error);

/* Times small benchmarks between two of the run's nodes, or inside one. */
gboolean wl_effective_measure(const WlRun *run, gboolean in_one_node, WlEffective *effective,
                              GError **error);
