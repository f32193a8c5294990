/* A run's machine, laid out, with its jobs placed. For simulate.c and replay.c. */
#pragma once
#include "mpi/traffic.h"
#include "study/simulate.h"

typedef struct {
    const WlRun *run;
    GPtrArray *placements; /* by job */
    WlCluster *cluster;    /* NULL for the abstract machine */
    WlSelection *selection;
    WlNeighbourhood nodes; /* of the load's traffic, on a cluster */
    guint64 *traffic_sent; /* its transfers so far, in all the stage's runs */
    gint *progress;
    WlObserver *observer;
    WlUsage *usage; /* of its latest run, if the fabric is watched */
} WlStage;

/* Whether the run's model lets messages meet on links and slots. */
static inline gboolean wl_run_shares_links(const WlRun *run)
{
    return !g_str_equal(wl_network_model_name(run->model), "loggp");
}

/* For a stage that has only its run. */
gboolean wl_stage_set(WlStage *stage, GPtrArray *warnings, GError **error);
void wl_stage_clear(WlStage *stage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlStage, wl_stage_clear)

/* Job number `index`, at one draw of the load's phases. It still needs its stream and tally. */
WlJob wl_stage_job(const WlStage *stage, guint index, const WlWorkload *workload, guint32 draw);

/* The load's traffic for one run, to be freed by wl_traffic_free(); NULL if it has none. */
WlBackground *wl_stage_new_load(const WlStage *stage, guint64 seed);

/* `carried` is as for wl_jobs_run(). */
gboolean wl_stage_run(const WlStage *stage, const WlJob *jobs, guint32 count, double *carried,
                      GError **error);

/* Moves the per-rank and per-pair lists that the run asks for into its result. */
void wl_stage_keep_details(const WlStage *stage, WlTally *tally, WlResult *result);

/* In replay.c: */
gboolean wl_stage_replay(const WlStage *stage, WlResult *result, GError **error);

/* One draw, with the other traces or alone. Gives the tally of the run's own trace. */
WlTally *wl_stage_draw(const WlStage *stage, guint32 draw, gboolean alone, double *carried,
                       GError **error);
