/* Fits a system's physical parameters to measurements, by simulating them.
 *
 *   start.c       the system to start from, and what the user has fixed
 *   evidence.c    which points are fitted
 *   unknowns.c    which settings they can move, and their priors
 *   fit.c         rounds of simulation
 *   surrogate.c   the best values within one round, and the draws
 *   text.c        the system's file
 *
 * docs/guides/calibration.md has the method. */
#pragma once
#include "study/calibrate/parameters.h"
#include "study/prediction.h"

enum { WL_DRAWS = 24 };

typedef struct {
    const WlQuantityRule *rule;
    const WlSetting *row;
    gboolean *matters;    /* by point */
    double given;         /* the starting system's value */
    double centre, sigma; /* of the prior: a cost, and the width of ln(cost + floor) */
    double low, high;     /* costs that the setting allows */
    int follows;          /* an earlier unknown, or -1 */
    gboolean is_direct;   /* a tool measured it by itself, which set the prior */
    double cost;

    gboolean has_effect; /* on some point */
    gboolean is_determined;
    double spread; /* half of the middle 68% of the draws, over the value */
    double draws[WL_DRAWS];
} WlUnknown;

typedef struct {
    const WlSwitchRule *rule;
    gboolean *matters; /* by point */
    char *given, *value;
    gboolean is_direct; /* a tool measured `given` */
    WlBytes below;      /* for a size that has moved: the next that was measured, or 0 */
} WlSwitchFound;

typedef struct {
    WlMeasurements *measurements;
    WlRequest *request; /* the user's, with the starting system and all that is taken as known */
    gboolean chose_system;
    WlSettings *base;  /* of that system alone */
    WlSettings *known; /* with the request's changes */
    WlSystem *system;  /* made of those */
    guint threads;

    GArray *points;  /* WlPoint: those that are fitted */
    guint32 *traits; /* by point */
    double *times;   /* by point: as fitted */
    double *before;  /* by point: on the starting system */
    guint too_costly;
    double noise[2]; /* of ln(time), as a standard deviation: inside a node, and between nodes */

    GArray *unknowns; /* WlUnknown */
    GArray *switches; /* WlSwitchFound */
    GPtrArray *warnings;
    GPtrArray *notes; /* what was assumed or found, for the file and the report */
} WlCalibration;

/* Reads the files and fits. `options` may have on, mpi, progress, path, suite, memory, env,
 * env-file and set. */
WlCalibration *wl_calibrate(const WlRequest *options, const char *const *files, guint threads,
                            GError **error);
void wl_calibration_free(WlCalibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlCalibration, wl_calibration_free)

/* The system's file, as it is to be saved under that path. */
char *wl_calibration_text(const WlCalibration *calibration, const char *path);

/* The median of |predicted / measured - 1| for those times, one a point. */
double wl_calibration_error(const WlCalibration *calibration, const double *times);
gboolean wl_calibration_is_outlier(const WlCalibration *calibration, guint point);

/* For each benchmark that would determine more: "KEY, KEY: run BENCHMARK". */
GStrv wl_calibration_advice(const WlCalibration *calibration);

double wl_unknown_value(const WlUnknown *unknown, double cost);
char *wl_unknown_text(const WlUnknown *unknown, double cost);

/* Whether the file sets it. */
gboolean wl_unknown_is_kept(const WlUnknown *unknown);
gboolean wl_switch_is_kept(const WlSwitchFound *found);

/* How its value came about, for people. */
char *wl_switch_describe(const WlSwitchFound *found);

/* The rest is for the files above. */

static inline WlPoint *wl_calibration_point(const WlCalibration *calibration, guint index)
{
    return &g_array_index(calibration->points, WlPoint, index);
}

static inline WlUnknown *wl_unknown(const WlCalibration *calibration, guint index)
{
    return &g_array_index(calibration->unknowns, WlUnknown, index);
}

static inline WlSwitchFound *wl_switch_found(const WlCalibration *calibration, guint index)
{
    return &g_array_index(calibration->switches, WlSwitchFound, index);
}

gboolean wl_calibration_gather(WlCalibration *calibration, const WlRequest *options,
                               GError **error);
gboolean wl_calibration_start(WlCalibration *calibration, const WlRequest *options, GError **error);
void wl_calibration_find_unknowns(WlCalibration *calibration);
gboolean wl_calibration_fit(WlCalibration *calibration, GError **error);

/* Whether the user gave that setting, by an option or a variable. */
gboolean wl_calibration_is_fixed(const WlCalibration *calibration, const char *key);

/* About how many messages it takes to simulate a point. */
double wl_point_work(const WlPoint *point);
