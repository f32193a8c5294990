/* Finds a measurement on which two faults disagree, by simulating a few usual ones under each. */
#include <math.h>

#include "study/diagnose/diagnosis.h"

#define LEAST_FACTOR 1.15

static const struct {
    const char *benchmark, *test, *library;
    guint32 nodes, ppn;
} USUAL[] = {
    {"latency", "osu_latency", NULL, 2, 1},
    {"latency", "osu_latency", NULL, 1, 2},
    {"bandwidth", "osu_bw", NULL, 2, 1},
    {"bandwidth", "osu_bw", NULL, 1, 2},
    {"bibandwidth", "osu_bibw", NULL, 2, 1},
    {"message-rate", "osu_mbw_mr", NULL, 2, 4},
    {"allreduce", "osu_allreduce", NULL, 8, 1},
    /* A loopback crosses the adapter's slot, and no cable. */
    {"bandwidth", "ib_write_bw", "verbs", 1, 2},
};

static const WlBytes SIZES[] = {8, 4 << 10, 1 << 20};

static gboolean was_measured(const WlPatient *patient, const WlPoint *point)
{
    for (guint i = 0; i < patient->count; i++) {
        const WlPoint *other = &patient->points[i];
        if (other->benchmark == point->benchmark && other->library == point->library &&
            other->nodes == point->nodes && other->ppn == point->ppn &&
            fabs(log2(((double)other->bytes + 1) / (double)point->bytes)) <= 2)
            return TRUE;
    }
    return FALSE;
}

void wl_diagnosis_find_telling(WlDiagnosis *diagnosis, const WlPredictor *predictor)
{
    double widest = LEAST_FACTOR;
    for (gsize i = 0; i < G_N_ELEMENTS(USUAL) * G_N_ELEMENTS(SIZES); i++) {
        gsize kind = i / G_N_ELEMENTS(SIZES);
        WlPoint point = {g_intern_string(USUAL[kind].benchmark),
                         USUAL[kind].test,
                         "osu",
                         g_intern_string(USUAL[kind].library),
                         .nodes = USUAL[kind].nodes,
                         .ppn = USUAL[kind].ppn,
                         .ranks = USUAL[kind].nodes * USUAL[kind].ppn,
                         .bytes = SIZES[i % G_N_ELEMENTS(SIZES)],
                         .file = "diagnose"};
        double times[2] = {0};
        gboolean runs = !was_measured(&diagnosis->patient, &point);
        for (guint j = 0; j < 2 && runs; j++)
            runs = wl_predict_with(predictor, ((WlTrial *)diagnosis->trials->pdata[j])->options,
                                   WL_THOROUGH_BUDGET / 4, &point, 1, &times[j], NULL);
        double factor = runs ? fmax(times[0] / times[1], times[1] / times[0]) : 0;
        if (factor > widest && isfinite(factor)) {
            widest = factor;
            diagnosis->can_tell = TRUE;
            diagnosis->telling = point;
            diagnosis->telling_times[0] = times[0];
            diagnosis->telling_times[1] = times[1];
        }
    }
}
