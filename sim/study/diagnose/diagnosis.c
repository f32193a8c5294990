#include "study/diagnose/diagnosis.h"

#include <math.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/validation.h"

/* A fault is believed if it leaves no more than this share of the misfit, with this evidence. */
#define LARGEST_SHARE_LEFT 0.8
#define LEAST_EVIDENCE 4.0
/* A degree that is free fits noise too, so it needs this evidence over every usual form. */
#define EVIDENCE_FOR_A_DEGREE 3.0
/* Two faults fit alike if their misfits are within this factor, or the evidence is less. */
#define ALIKE_FACTOR 1.1
#define ALIKE_EVIDENCE 2.0
/* A misfit up to this is usual for a model that has not been calibrated. */
#define USUAL_MISFIT 0.25
/* Up to twice that still names a fault, if the healthy machine's is this many times as large. */
#define DRAMATIC_FACTOR 3.0
/* Under this misfit, no second fault is sought. */
#define CLOSE_MISFIT 0.12

/* A random fault may fit this many times better than its brief simulation does. */
#define ROUGHNESS 2.0
/* A core that loses this share of its time is shared. */
#define SHARED_CORE 0.2

static gboolean explains(const WlTrial *trial, const WlTrial *ground, guint count)
{
    return trial->misfit <= LARGEST_SHARE_LEFT * ground->misfit &&
           wl_misfit_evidence(trial->misfit, ground->misfit, MAX(count, 4)) >= LEAST_EVIDENCE;
}

static int by_misfit(const void *first, const void *second)
{
    const WlTrial *a = *(const WlTrial *const *)first;
    const WlTrial *b = *(const WlTrial *const *)second;
    return (a->misfit > b->misfit) - (a->misfit < b->misfit);
}

static gboolean touches_any(const WlPatient *patient, const WlFault *fault)
{
    for (guint i = 0; i < patient->count; i++)
        if (fault->touches(&patient->points[i]))
            return TRUE;
    return FALSE;
}

/* A brief simulation of a random fault is rough, so one that may be the best is made again. */
static void sharpen(const WlClinic *clinic, GPtrArray *trials)
{
    double best = MIN(((WlTrial *)trials->pdata[0])->misfit, clinic->ground->misfit);
    for (guint i = 0; i < trials->len; i++) {
        WlTrial *rough = trials->pdata[i];
        gboolean may_be_best = rough->fault->is_random && rough->misfit < ROUGHNESS * best &&
                               rough->misfit < clinic->ground->misfit;
        WlTrial *sharp = may_be_best ? wl_trial_repeat(clinic, rough) : NULL;
        if (sharp) {
            trials->pdata[i] = sharp;
            wl_trial_free(rough);
        }
    }
    g_ptr_array_sort(trials, by_misfit);
}

static void refine(const WlClinic *clinic, GPtrArray *trials)
{
    double best = ((WlTrial *)trials->pdata[0])->misfit;
    for (guint i = 0; i < trials->len; i++) {
        WlTrial *usual = trials->pdata[i];
        g_autoptr(WlTrial) fine = wl_trial_best_degree(clinic, usual->fault);
        if (!fine || fine->misfit >= usual->misfit)
            continue;
        if (fine->misfit > best ||
            wl_misfit_evidence(fine->misfit, best, clinic->patient.count) > EVIDENCE_FOR_A_DEGREE) {
            trials->pdata[i] = g_steal_pointer(&fine);
            wl_trial_free(usual);
        }
    }
}

/* The best form of each fault that would show, best first. Others join `untested`, if it is given.
 */
static GPtrArray *try_faults(const WlClinic *clinic, const WlPredictor *shown, GPtrArray *untested)
{
    GPtrArray *trials = g_ptr_array_new_with_free_func((GDestroyNotify)wl_trial_free);
    guint faults = 0;
    while (wl_fault_at(faults))
        faults++;
    for (guint i = 0; i < faults; i++) {
        const WlFault *fault = wl_fault_at(i);
        if (shown->watcher)
            shown->watcher(shown->context, i, faults);
        /* A second fault is sought only among those that are quick to simulate. */
        gboolean applies =
            !clinic->ground->fault || (fault != clinic->ground->fault && !fault->is_random);
        WlTrial *trial = applies && touches_any(&clinic->patient, fault)
                             ? wl_trial_best_variant(clinic, fault)
                             : NULL;
        if (trial)
            g_ptr_array_add(trials, trial);
        else if (untested)
            g_ptr_array_add(untested, (void *)fault);
    }
    g_ptr_array_sort(trials, by_misfit);
    if (trials->len) {
        sharpen(clinic, trials);
        refine(clinic, trials);
    }
    g_ptr_array_sort(trials, by_misfit);
    return trials;
}

/* The part of a misfit that is due to points which were measured slower. */
static double slowness(const WlPatient *patient, const WlTrial *trial)
{
    double sum = 0;
    for (guint i = 0; i < patient->count; i++)
        sum += pow(fmax(0, log(patient->points[i].time / MAX(trial->times[i], 1))), 2);
    return sqrt(sum / patient->count);
}

static void seek_second(WlDiagnosis *diagnosis, WlClinic clinic, const WlPredictor *shown)
{
    clinic.ground = diagnosis->trials->pdata[0];
    if (clinic.ground->fault->is_random || slowness(&clinic.patient, clinic.ground) < CLOSE_MISFIT)
        return;
    g_autoptr(GPtrArray) trials = try_faults(&clinic, shown, NULL);
    const WlTrial *best = trials->len ? trials->pdata[0] : NULL;
    if (best && explains(best, clinic.ground, clinic.patient.count) &&
        best->misfit < clinic.ground->misfit / 2)
        diagnosis->second = g_ptr_array_steal_index(trials, 0);
}

static WlVerdict judge_fault(WlDiagnosis *diagnosis, const WlClinic *clinic,
                             const WlPredictor *shown)
{
    const WlTrial *first = diagnosis->trials->pdata[0];
    const WlTrial *next = diagnosis->trials->pdata[1];
    gboolean are_alike =
        next->fault && (next->misfit < ALIKE_FACTOR * first->misfit ||
                        wl_misfit_evidence(first->misfit, next->misfit, diagnosis->patient.count) <
                            ALIKE_EVIDENCE);
    if (!are_alike || first->misfit > USUAL_MISFIT)
        seek_second(diagnosis, *clinic, shown);
    double left = diagnosis->second ? diagnosis->second->misfit : first->misfit;
    if (left > CLAMP(diagnosis->healthy->misfit / DRAMATIC_FACTOR, USUAL_MISFIT, 2 * USUAL_MISFIT))
        return WL_VERDICT_UNEXPLAINED;
    return are_alike && !diagnosis->second ? WL_VERDICT_AMBIGUOUS : WL_VERDICT_FAULT;
}

static void judge(WlDiagnosis *diagnosis, const WlClinic *clinic, WlTrial *healthy,
                  const WlPredictor *shown)
{
    GPtrArray *trials = diagnosis->trials;
    gboolean is_faulty = trials->len && explains(trials->pdata[0], healthy, clinic->patient.count);
    gboolean is_slow = slowness(&clinic->patient, healthy) > USUAL_MISFIT;
    g_ptr_array_insert(trials, 0, healthy);
    diagnosis->healthy = healthy;
    if (is_faulty || is_slow)
        g_ptr_array_sort(trials, by_misfit);
    diagnosis->verdict = is_faulty ? judge_fault(diagnosis, clinic, shown)
                         : is_slow ? WL_VERDICT_UNEXPLAINED
                                   : WL_VERDICT_HEALTHY;
    if (diagnosis->verdict == WL_VERDICT_AMBIGUOUS)
        wl_diagnosis_find_telling(diagnosis, &clinic->predictor);
}

/* The times of `wirelag measure` leave interruptions out, but it counts those by themselves. */
static void heed_noise(WlDiagnosis *diagnosis, const WlMeasurements *measurements)
{
    double lost = wl_measurements_direct(measurements, WL_DIRECT_NOISE_DURATION, 0, 0) /
                  wl_measurements_direct(measurements, WL_DIRECT_NOISE_PERIOD, 0, 0);
    if (!(lost > SHARED_CORE))
        return;
    diagnosis->stolen = lost;
    for (guint i = 0; i < diagnosis->trials->len && diagnosis->verdict == WL_VERDICT_HEALTHY; i++) {
        const WlFault *fault = ((WlTrial *)diagnosis->trials->pdata[i])->fault;
        if (fault && g_str_equal(fault->name, "shared-core")) {
            g_ptr_array_insert(diagnosis->trials, 0, g_ptr_array_steal_index(diagnosis->trials, i));
            diagnosis->verdict = WL_VERDICT_INTERRUPTED;
        }
    }
}

/* The system with the request's changes, from a study that is never run. */
static gboolean build_system(WlDiagnosis *diagnosis, const WlRequest *options, GError **error)
{
    static const WlOption unused[] = {WL_OPTION_SIZES, WL_OPTION_ALGORITHM, WL_OPTION_SUITE};
    wl_request_overlay(diagnosis->request, options);
    for (gsize i = 0; i < G_N_ELEMENTS(unused); i++)
        g_ptr_array_set_size(diagnosis->request->values[unused[i]], 0);
    const WlPoint *first = &g_array_index(diagnosis->points, WlPoint, 0);
    if (!wl_request_add(diagnosis->request, WL_OPTION_BENCH, first->benchmark, error) ||
        !wl_request_add(diagnosis->request, WL_OPTION_NODES, first->nodes > 1 ? "2" : "1", error) ||
        !wl_request_add(diagnosis->request, WL_OPTION_PPN, first->nodes > 1 ? "1" : "2", error))
        return FALSE;
    diagnosis->study = wl_study_new(diagnosis->request, error);
    if (diagnosis->study)
        diagnosis->patient.system = diagnosis->study->systems->pdata[0];
    return diagnosis->study != NULL;
}

static gboolean admit(WlDiagnosis *diagnosis, const WlRequest *request,
                      const WlMeasurements *measurements, GError **error)
{
    diagnosis->settings = wl_validation_prepare(request, measurements, diagnosis->warnings, error);
    if (!diagnosis->settings)
        return FALSE;
    diagnosis->system_name = wl_request_first(request, WL_OPTION_ON)->text;
    diagnosis->measured = measurements->points->len;
    diagnosis->points = wl_points_sample(measurements->points);
    if (!diagnosis->points->len)
        return wl_refuse(error, "the measured collectives send nothing; measure larger sizes");
    const WlConfig *memory = wl_request_first(request, WL_OPTION_MEMORY);
    for (guint i = 0; memory && i < diagnosis->points->len; i++)
        g_array_index(diagnosis->points, WlPoint, i).memory = g_intern_string(memory->text);
    diagnosis->patient.points = &g_array_index(diagnosis->points, WlPoint, 0);
    diagnosis->patient.count = diagnosis->points->len;
    return build_system(diagnosis, request, error);
}

WlDiagnosis *wl_diagnosis_new(const WlPredictor *predictor, const WlMeasurements *measurements,
                              GError **error)
{
    g_autoptr(WlDiagnosis) diagnosis = g_new0(WlDiagnosis, 1);
    diagnosis->request = wl_request_new();
    diagnosis->untested = g_ptr_array_new();
    diagnosis->warnings = wl_warnings_new();
    if (!admit(diagnosis, predictor->request, measurements, error))
        return NULL;
    WlClinic clinic = {{predictor->request, predictor->threads, .warnings = diagnosis->warnings},
                       .patient = diagnosis->patient};
    WlTrial *healthy = wl_trial_healthy(&clinic, error);
    if (!healthy)
        return NULL;
    clinic.predictor.warnings = NULL;
    clinic.ground = healthy;
    diagnosis->trials = try_faults(&clinic, predictor, diagnosis->untested);
    judge(diagnosis, &clinic, healthy, predictor);
    heed_noise(diagnosis, measurements);
    return g_steal_pointer(&diagnosis);
}

void wl_diagnosis_free(WlDiagnosis *diagnosis)
{
    g_clear_pointer(&diagnosis->settings, wl_settings_free);
    g_clear_pointer(&diagnosis->study, wl_study_free);
    wl_request_free(diagnosis->request);
    g_clear_pointer(&diagnosis->points, g_array_unref);
    g_clear_pointer(&diagnosis->trials, g_ptr_array_unref);
    g_clear_pointer(&diagnosis->second, wl_trial_free);
    g_ptr_array_unref(diagnosis->untested);
    g_ptr_array_unref(diagnosis->warnings);
    g_free(diagnosis);
}
