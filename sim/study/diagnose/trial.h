/* Simulates the measured points with a fault in place, and says how well that fits. */
#pragma once
#include "study/diagnose/causes.h"
#include "study/prediction.h"

#define WL_BRIEF_BUDGET 12000
#define WL_THOROUGH_BUDGET 100000

typedef struct {
    const WlFault *fault; /* NULL for the machine as described */
    char *options, *words;
    double *times; /* by point */
    double misfit; /* the root mean square of log(simulated / measured) */
} WlTrial;

void wl_trial_free(WlTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTrial, wl_trial_free)

/* The points of a diagnosis, and the machine on top of which faults are tried. */
typedef struct {
    WlPredictor predictor;
    WlPatient patient;
    const WlTrial *ground;
    gboolean is_thorough; /* with a random fault, which is otherwise simulated briefly */
} WlClinic;

/* As wl_predict(), with options as on a command line. A random run stops after `budget` messages,
 * unless that is 0. */
gboolean wl_predict_with(const WlPredictor *predictor, const char *options, guint32 budget,
                         const WlPoint *points, guint count, double *times, GError **error);

/* The machine as described. */
WlTrial *wl_trial_healthy(const WlClinic *clinic, GError **error);

/* The fault's best form among those that slow the machine; NULL if none does. */
WlTrial *wl_trial_best_variant(const WlClinic *clinic, const WlFault *fault);

/* A random fault's trial again, at more sizes and for longer; NULL if it then slows nothing. */
WlTrial *wl_trial_repeat(const WlClinic *clinic, const WlTrial *trial);

/* The fault's best degree, likewise. */
WlTrial *wl_trial_best_degree(const WlClinic *clinic, const WlFault *fault);

/* How much likelier one misfit is than another over so many points, as a natural logarithm. */
double wl_misfit_evidence(double better, double worse, guint count);

/* Picks the points to simulate: of each series that is not too costly, sizes from end to end. What
 * a file says of forced algorithms and loads is dropped, as those are among the faults. */
GArray *wl_points_sample(const GArray *points);
