/* Ranks the faults that would explain slow measurements, by simulating each.
 * docs/guides/calibration.md gives the rules of the verdict. */
#pragma once
#include "study/diagnose/trial.h"

typedef enum {
    WL_VERDICT_HEALTHY,
    WL_VERDICT_FAULT,
    WL_VERDICT_AMBIGUOUS, /* the first two trials fit alike */
    WL_VERDICT_UNEXPLAINED,
    WL_VERDICT_INTERRUPTED, /* the times are sound, but `measure` saw a core shared */
} WlVerdict;

typedef struct {
    const char *system_name;
    WlSettings *settings; /* as its file has them */
    WlRequest *request;
    WlStudy *study; /* which holds the patient's system */
    GArray *points; /* WlPoint: those simulated */
    guint measured; /* how many there were */
    WlPatient patient;

    WlVerdict verdict;
    double stolen;     /* the share of a core that `measure` saw other work take, if much; else 0 */
    GPtrArray *trials; /* WlTrial, best first */
    const WlTrial *healthy; /* one of them */
    WlTrial *second;        /* a further fault on top of the first, or NULL */
    GPtrArray *untested;    /* WlFault, that would not show in these points */

    /* Of an ambiguous verdict: the measurement that best tells the two apart, if any does, and its
     * time under each. */
    gboolean can_tell;
    WlPoint telling;
    double telling_times[2];
    GPtrArray *warnings;
} WlDiagnosis;

WlDiagnosis *wl_diagnosis_new(const WlPredictor *predictor, const WlMeasurements *measurements,
                              GError **error);
void wl_diagnosis_free(WlDiagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlDiagnosis, wl_diagnosis_free)

/* Looks for the measurement that tells the first two trials apart (telling.c). */
void wl_diagnosis_find_telling(WlDiagnosis *diagnosis, const WlPredictor *predictor);
