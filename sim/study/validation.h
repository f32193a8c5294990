/* Measured points set against a system's predictions. */
#pragma once
#include "study/prediction.h"

typedef struct {
    const WlMeasurements *measurements;
    const char *system_name;
    WlSettings *system;  /* as its file has it */
    double *times;       /* predicted, by point */
    gboolean *fitted;    /* likewise */
    GPtrArray *warnings; /* the readers' and the runs' */
} WlValidation;

/* Borrows the measurements and the predictor's request, and keeps the warnings itself. */
WlValidation *wl_validation_new(const WlPredictor *predictor, const WlMeasurements *measurements,
                                GError **error);
void wl_validation_free(WlValidation *validation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlValidation, wl_validation_free)

/* Refuses measurements without points, and a request without exactly one system. Otherwise loads
 * that system's settings. */
WlSettings *wl_validation_prepare(const WlRequest *request, const WlMeasurements *measurements,
                                  GPtrArray *warnings, GError **error);

/* Drops the points whose sizes the request's `sizes` do not name; there, a range is all between. */
gboolean wl_measurements_keep_sizes(WlMeasurements *measurements, const WlRequest *request,
                                    GError **error);
