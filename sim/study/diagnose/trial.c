#include "study/diagnose/trial.h"

#include <math.h>
#include <string.h>

#include "base/error.h"

/* A fault slows some point by this factor at least. */
#define LEAST_EFFECT 1.05
/* No measurement is known better than this, so closer fits are all alike. */
#define FINEST_MISFIT 0.005
/* What it takes to change one more thing: another collective's algorithm, or a second degree. */
#define EVIDENCE_FOR_ONE_MORE 5.0
/* Another transport is not worth a search under this misfit, as it changes far more. */
#define ANOTHER_TRANSPORT 0.5

void wl_trial_free(WlTrial *trial)
{
    g_free(trial->options);
    g_free(trial->words);
    g_free(trial->times);
    g_free(trial);
}

double wl_misfit_evidence(double better, double worse, guint count)
{
    return count * log(hypot(worse, FINEST_MISFIT) / hypot(better, FINEST_MISFIT));
}

gboolean wl_predict_with(const WlPredictor *predictor, const char *options, guint32 budget,
                         const WlPoint *points, guint count, double *times, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    wl_request_overlay(request, predictor->request);
    for (char **word = words; word[0] && word[1]; word += 2) {
        g_autoptr(WlRequest) over = wl_request_new();
        WlOption option = 0;
        while (strcmp(wl_option_info(option)->name, word[0] + strlen("--")) != 0)
            option++;
        if (!wl_request_add(over, option, word[1], error))
            return FALSE;
        wl_request_overlay(request, over);
    }
    WlPredictor own = *predictor;
    own.request = request;
    g_autofree char *limit = budget ? g_strdup_printf("bench.message_budget=%u", budget) : NULL;
    return wl_predict(&own, (const char *const[]){limit, NULL}, points, count, times, error);
}

static double misfit_of(const WlPatient *patient, const double *times)
{
    double sum = 0;
    for (guint i = 0; i < patient->count; i++)
        sum += pow(log(MAX(times[i], 1) / patient->points[i].time), 2);
    return sqrt(sum / patient->count);
}

WlTrial *wl_trial_healthy(const WlClinic *clinic, GError **error)
{
    const WlPatient *patient = &clinic->patient;
    g_autoptr(WlTrial) trial = g_new0(WlTrial, 1);
    *trial = (WlTrial){NULL, g_strdup(""), g_strdup(""), .times = g_new(double, patient->count)};
    if (!wl_predict(&clinic->predictor, NULL, patient->points, patient->count, trial->times, error))
        return NULL;
    trial->misfit = misfit_of(patient, trial->times);
    return g_steal_pointer(&trial);
}

static char *join(const char *first, const char *separator, const char *second)
{
    return g_strconcat(first, *first ? separator : "", second, NULL);
}

static gboolean slows(const WlPatient *patient, const double *before, const double *after)
{
    double most = 0;
    double sum = 0;
    for (guint i = 0; i < patient->count; i++) {
        double factor = MAX(after[i], 1) / MAX(before[i], 1);
        most = MAX(most, factor);
        sum += log(factor);
    }
    return most >= LEAST_EFFECT && sum > 0;
}

/* A random fault is simulated at a few of a series' sizes, among them both ends. */
static gboolean is_simulated(const WlClinic *clinic, const WlFault *fault, guint place)
{
    const WlPatient *patient = &clinic->patient;
    guint first = place;
    guint last = place;
    while (first > 0 && patient->points[first - 1].series == patient->points[place].series)
        first--;
    while (last + 1 < patient->count &&
           patient->points[last + 1].series == patient->points[place].series)
        last++;
    guint steps = clinic->is_thorough ? 4 : 2;
    guint stride = MAX(1, (last - first + steps - 1) / steps);
    return !fault->is_random || place == last || (place - first) % stride == 0;
}

/* The points between two of a series that were simulated are slowed in between. */
static void fill_in(const WlClinic *clinic, guint before, guint after, double *times)
{
    const double *ground = clinic->ground->times;
    if (clinic->patient.points[before].series != clinic->patient.points[after].series)
        return;
    double from = times[before] / ground[before];
    double to = times[after] / ground[after];
    for (guint i = before + 1; i < after; i++)
        times[i] = ground[i] * from * pow(to / from, (double)(i - before) / (after - before));
}

/* NCCL's calls are thousands of messages each, and take much the same time when repeated. */
static guint32 choose_budget(const WlClinic *clinic, const WlFault *fault, const WlPoint *points,
                             guint count)
{
    if (fault->is_random)
        return clinic->is_thorough ? WL_THOROUGH_BUDGET : WL_BRIEF_BUDGET;
    for (guint i = 0; i < count; i++)
        if (!wl_point_is_nccls(&points[i]))
            return 0;
    return WL_BRIEF_BUDGET;
}

static gboolean simulate(const WlClinic *clinic, const char *benchmark, WlTrial *trial)
{
    const WlPatient *patient = &clinic->patient;
    g_autofree WlPoint *touched = g_new(WlPoint, patient->count);
    g_autofree guint *places = g_new(guint, patient->count);
    g_autofree double *times = g_new(double, patient->count);
    guint count = 0;
    for (guint i = 0; i < patient->count; i++) {
        const WlPoint *point = &patient->points[i];
        if (trial->fault->touches(point) && (!benchmark || benchmark == point->benchmark) &&
            is_simulated(clinic, trial->fault, i)) {
            places[count] = i;
            touched[count++] = *point;
        }
    }
    guint32 budget = choose_budget(clinic, trial->fault, touched, count);
    if (!wl_predict_with(&clinic->predictor, trial->options, budget, touched, count, times, NULL))
        return FALSE;
    for (guint i = 0; i < count; i++) {
        trial->times[places[i]] = times[i];
        if (i > 0)
            fill_in(clinic, places[i - 1], places[i], trial->times);
    }
    trial->misfit = misfit_of(patient, trial->times);
    return TRUE;
}

/* NULL if the variant slows nothing, or if this machine cannot have it. */
static WlTrial *try_variant(const WlClinic *clinic, const WlFault *fault, const WlVariant *variant)
{
    const WlPatient *patient = &clinic->patient;
    const WlTrial *ground = clinic->ground;
    g_autoptr(WlTrial) trial = g_new0(WlTrial, 1);
    *trial = (WlTrial){fault, join(ground->options, " ", variant->options),
                       join(ground->fault == fault ? ground->words : "", ", ", variant->words),
                       .times = g_memdup2(ground->times, patient->count * sizeof(double))};
    return simulate(clinic, variant->benchmark, trial) &&
                   slows(patient, ground->times, trial->times)
               ? g_steal_pointer(&trial)
               : NULL;
}

WlTrial *wl_trial_repeat(const WlClinic *clinic, const WlTrial *trial)
{
    WlClinic thorough = *clinic;
    thorough.is_thorough = TRUE;
    return try_variant(&thorough, trial->fault, &(WlVariant){trial->options, trial->words, NULL});
}

/* Takes the trial. The earlier of two that fit alike stays. */
static void keep_better(WlTrial **best, WlTrial *trial)
{
    if (trial && (!*best || trial->misfit < (*best)->misfit * (1 - 1e-3))) {
        g_clear_pointer(best, wl_trial_free);
        *best = trial;
    } else if (trial) {
        wl_trial_free(trial);
    }
}

static WlTrial *best_of(const WlClinic *clinic, const WlFault *fault, const WlVariant *variants,
                        guint count)
{
    WlTrial *best = NULL;
    for (guint i = 0; i < count; i++)
        keep_better(&best, try_variant(clinic, fault, &variants[i]));
    return best;
}

/* Variants that touch different benchmarks can hold together, so each benchmark's best is laid over
 * those before it that have proved themselves. */
WlTrial *wl_trial_best_variant(const WlClinic *clinic, const WlFault *fault)
{
    g_autoptr(GArray) list = wl_variants_new();
    fault->list(&clinic->patient, list);
    const WlVariant *variants = (const WlVariant *)(void *)list->data;
    g_autoptr(WlTrial) proved = NULL;
    g_autoptr(WlTrial) nearest = NULL;
    WlClinic own = *clinic;
    for (guint first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && variants[end].benchmark == variants[first].benchmark)
            end++;
        WlTrial *best = best_of(&own, fault, variants + first, end - first);
        gboolean is_proved =
            best && wl_misfit_evidence(best->misfit, own.ground->misfit, clinic->patient.count) >
                        EVIDENCE_FOR_ONE_MORE;
        keep_better(is_proved ? &proved : &nearest, best);
        own.ground = proved ? proved : clinic->ground;
    }
    return proved ? g_steal_pointer(&proved) : g_steal_pointer(&nearest);
}

static double try_degree(const WlClinic *clinic, const WlFault *fault, const WlDegrees *degrees,
                         double place, WlTrial **best)
{
    double value = degrees->mild * pow(degrees->severe / degrees->mild, place);
    gboolean is_rate = degrees->quantity == WL_QUANTITY_RATE;
    double shown = is_rate ? value * 8e-9 : wl_microseconds(value);
    const char *with = degrees->with && clinic->ground->fault != fault ? degrees->with : "";
    g_autofree char *options = g_strdup_printf("%s%s--set %s=%.3g%s", with, *with ? " " : "",
                                               degrees->key, shown, is_rate ? "Gbit/s" : "us");
    g_autofree char *words = is_rate ? g_strdup_printf("at %.3g Gbit/s", shown)
                                     : g_strdup_printf("with a delay of %.3g us", shown);
    WlTrial *trial = try_variant(clinic, fault, &(WlVariant){options, words, NULL});
    double misfit = trial ? trial->misfit : clinic->ground->misfit;
    keep_better(best, trial);
    return misfit;
}

/* A golden-section search, over the degree's logarithm. */
static void search_degrees(const WlClinic *clinic, const WlFault *fault, const WlDegrees *degrees,
                           WlTrial **best)
{
    enum { STEPS = 11 };
    const double golden = (sqrt(5) - 1) / 2;
    double near_end = 0;
    double far_end = 1;
    double inner = 1 - golden;
    double inner_misfit = try_degree(clinic, fault, degrees, inner, best);
    for (int step = 0; step < STEPS; step++) {
        double other = near_end + far_end - inner;
        double misfit = try_degree(clinic, fault, degrees, other, best);
        /* Where a fault is too mild to show, the search goes on towards the severe end. */
        gboolean is_better = misfit < inner_misfit || (misfit == inner_misfit && other > inner);
        double loser = is_better ? inner : other;
        inner = is_better ? other : inner;
        inner_misfit = MIN(misfit, inner_misfit);
        *(loser < inner ? &near_end : &far_end) = loser;
    }
}

/* Each degree is tried alone, and the second on top of the first too. */
WlTrial *wl_trial_best_degree(const WlClinic *clinic, const WlFault *fault)
{
    WlDegrees degrees[WL_MOST_DEGREES] = {{0}};
    WlTrial *best = NULL;
    g_autoptr(WlTrial) both = NULL;
    if (fault->list_degrees)
        fault->list_degrees(&clinic->patient, degrees);
    if (degrees[0].with && clinic->ground->misfit < ANOTHER_TRANSPORT)
        return NULL;
    if (degrees[0].key)
        search_degrees(clinic, fault, &degrees[0], &best);
    if (!degrees[1].key)
        return best;
    WlClinic on_top = *clinic;
    on_top.ground = best;
    if (best && best->misfit < clinic->ground->misfit)
        search_degrees(&on_top, fault, &degrees[1], &both);
    search_degrees(clinic, fault, &degrees[1], &best);
    if (both && best &&
        wl_misfit_evidence(both->misfit, best->misfit, clinic->patient.count) >
            EVIDENCE_FOR_ONE_MORE)
        keep_better(&best, g_steal_pointer(&both));
    return best;
}
