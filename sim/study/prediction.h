/* Predicts measured points, by simulating each as its tool ran it. */
#pragma once
#include "import/measurement.h"
#include "study/study.h"

typedef struct {
    /* One system in `on`. It may have mpi, env, env-file, set, load, model, progress, path and seed
     * too, and suite, memory and algorithm, which replace what the points say. */
    const WlRequest *request;
    guint threads;
    GPtrArray *warnings;    /* gains the runs' warnings; may be NULL */
    WlStudyWatcher watcher; /* may be NULL */
    void *context;
    /* Whether a point's own mpi, progress and path count. A fit and a diagnosis are of one
     * system. */
    gboolean follows_columns;
} WlPredictor;

/* Sets times[i] to the simulated counterpart of points[i].time. The points may be any selection,
 * in any order. `changes` is NULL, or a NULL-terminated list of KEY=VALUE as for --set, env.NAME
 * too, which replace the request's own values of those keys.
 *
 * A point whose tool runs on NCCL or bare verbs gets that library in place of the system's, unless
 * the system's is of that kind already. Calls share nothing, so several may run at once. */
gboolean wl_predict(const WlPredictor *predictor, const char *const *changes, const WlPoint *points,
                    guint count, double *times, GError **error);

/* Where a point's mpi, progress or path differs from the request's system, and no option says
 * otherwise, adds it to the request if it `follows`, and else warns. A user's own file always
 * stands, as another library would undo its calibration. */
gboolean wl_point_state_columns(const WlPoint *like, gboolean follows, WlRequest *request,
                                GPtrArray *warnings, GError **error);

static inline gboolean wl_point_is_nccls(const WlPoint *point)
{
    return point->library && g_str_has_prefix(point->library, "nccl");
}

/* Whether a library of that name, such as nccl-2 or my-nccl.cfg, can run the point's tool. */
gboolean wl_point_runs_on(const WlPoint *point, const char *library);

/* The study that wl_predict() makes of one series' points, for options that have no sizes. It
 * borrows an empty request and an empty array of text, and fills them. */
WlStudy *wl_series_study(const WlRequest *options, const WlPoint *points, guint count,
                         WlRequest *request, GPtrArray *hosts, GError **error);
