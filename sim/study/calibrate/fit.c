/* Each round simulates the points once for each unknown, to learn their slopes, and once for each
 * other way that a switch could stand. The surrogate then proposes switches and costs, and a
 * proposal is kept only if a simulation of it fits better. */
#include <math.h>
#include <string.h>

#include "base/median.h"
#include "study/calibrate/draws.h"
#include "study/calibrate/surrogate.h"

enum { MOST_ROUNDS = 6, SWITCH_ROUNDS = 3, HALVINGS = 3 };
static const double STEP = 0.1; /* for a slope, as a share of the cost and its floor */
static const double FIRST_NOISE = 0.08, MOST_NOISE = 0.12, LEAST_NOISE = 0.02, LEAST_GAIN = 1.5;

/* Values, and what the simulator makes of them. */
typedef struct {
    double *costs;
    GStrv switches;
    double *times;
} Trial;

static void clear_trial(Trial *trial)
{
    g_free(trial->costs);
    g_strfreev(trial->switches);
    g_free(trial->times);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, clear_trial)

static Trial copy_trial(const WlCalibration *calibration, const Trial *trial)
{
    return (Trial){g_memdup2(trial->costs, (calibration->unknowns->len + 1) * sizeof(double)),
                   g_strdupv(trial->switches),
                   g_memdup2(trial->times, calibration->points->len * sizeof(double))};
}

static void swap_trials(Trial *one, Trial *other)
{
    Trial kept = *one;
    *one = *other;
    *other = kept;
}

static void set_switch(Trial *trial, guint index, char *value)
{
    g_free(trial->switches[index]);
    trial->switches[index] = value;
}

/* A tool that runs on bare verbs has none of the library's settings. */
static GStrv list_changes(const WlCalibration *calibration, const Trial *trial, gboolean on_library)
{
    g_autoptr(GStrvBuilder) changes = g_strv_builder_new();
    guint count = calibration->unknowns->len;
    for (guint j = 0; j < count + calibration->switches->len; j++) {
        const char *key = j < count ? wl_unknown(calibration, j)->row->key
                                    : wl_switch_found(calibration, j - count)->rule->key;
        g_autofree char *value = j < count
                                     ? wl_unknown_text(wl_unknown(calibration, j), trial->costs[j])
                                     : g_strdup(trial->switches[j - count]);
        g_autofree char *change = g_strconcat(key, "=", value, NULL);
        if (on_library || !g_str_has_prefix(key, "mpi."))
            g_strv_builder_add(changes, change);
    }
    return g_strv_builder_end(changes);
}

/* Sets the trial's times for the points that are `wanted`, or for all. */
static gboolean simulate(const WlCalibration *calibration, Trial *trial, const gboolean *wanted,
                         GError **error)
{
    guint count = calibration->points->len;
    WlPredictor predictor = {.request = calibration->request, .threads = calibration->threads};
    g_autofree WlPoint *points = g_new(WlPoint, count);
    g_autofree guint *places = g_new(guint, count);
    g_autofree double *times = g_new(double, count);
    for (gboolean on_library = FALSE; on_library <= TRUE; on_library++) {
        guint taken = 0;
        for (guint i = 0; i < count; i++) {
            if ((!wanted || wanted[i]) &&
                on_library == ((calibration->traits[i] & WL_TRAIT_LIBRARY) != 0)) {
                places[taken] = i;
                points[taken++] = *wl_calibration_point(calibration, i);
            }
        }
        g_auto(GStrv) changes = list_changes(calibration, trial, on_library);
        if (taken &&
            !wl_predict(&predictor, (const char *const *)changes, points, taken, times, error))
            return FALSE;
        for (guint i = 0; i < taken; i++)
            trial->times[places[i]] = times[i];
    }
    return TRUE;
}

static gboolean find_slopes(const WlCalibration *calibration, const Trial *at, double *slopes,
                            GError **error)
{
    gsize count = calibration->points->len;
    for (guint j = 0; j < calibration->unknowns->len; j++) {
        WlUnknown *unknown = wl_unknown(calibration, j);
        g_auto(Trial) moved = copy_trial(calibration, at);
        double step = STEP * (at->costs[j] + unknown->rule->floor);
        step = at->costs[j] + step > unknown->high ? -step : step;
        moved.costs[j] += step;
        if (!simulate(calibration, &moved, unknown->matters, error))
            return FALSE;
        for (gsize i = 0; i < count; i++) {
            slopes[j * count + i] = (moved.times[i] - at->times[i]) / step;
            unknown->has_effect |= fabs(moved.times[i] / at->times[i] - 1) > 1e-3;
        }
    }
    return TRUE;
}

static double penalty_of(const WlCalibration *calibration, const Trial *trial)
{
    double sum = 0;
    for (guint k = 0; k < calibration->switches->len; k++) {
        const WlSwitchFound *found = wl_switch_found(calibration, k);
        sum += g_strcmp0(trial->switches[k], found->given) != 0 ? found->rule->penalty : 0;
    }
    return sum;
}

static double misfit_of(const WlCalibration *calibration, const Trial *trial)
{
    return wl_misfit(calibration, trial->costs, trial->times) + penalty_of(calibration, trial);
}

/* The search among a round's switches. Its trials all have the round's costs. */
typedef struct {
    const WlCalibration *calibration;
    const double *slopes;
    Trial best;
    double *costs; /* that the surrogate proposes for the best */
    double misfit;
} Search;

static void consider(Search *search, const Trial *trial)
{
    const WlCalibration *calibration = search->calibration;
    g_autofree double *costs = g_new0(double, calibration->unknowns->len + 1);
    WlSurrogate surrogate = {calibration, trial->costs, trial->times, search->slopes};
    double misfit = wl_surrogate_solve(&surrogate, costs) + penalty_of(calibration, trial);
    if (search->costs && !(misfit < search->misfit - 1e-3))
        return;
    g_auto(Trial) copy = copy_trial(calibration, trial);
    swap_trials(&search->best, &copy);
    g_free(search->costs);
    search->costs = g_steal_pointer(&costs);
    search->misfit = misfit;
}

/* A value that the system refuses is no candidate. */
static void try_values(Search *search, guint index)
{
    const WlCalibration *calibration = search->calibration;
    const WlSwitchFound *found = wl_switch_found(calibration, index);
    gsize count = calibration->points->len, all = count * calibration->unknowns->len;
    const double *slopes = search->slopes;
    g_autofree double *scaled = g_new(double, all + 1);
    g_auto(Trial) start = copy_trial(calibration, &search->best);
    for (const char *const *value = found->rule->values; *value; value++) {
        g_auto(Trial) trial = copy_trial(calibration, &start);
        set_switch(&trial, index, g_strdup(*value));
        if (strcmp(*value, start.switches[index]) == 0 ||
            !simulate(calibration, &trial, found->matters, NULL))
            continue;
        for (gsize i = 0; i < all; i++)
            scaled[i] = slopes[i] * trial.times[i % count] / MAX(start.times[i % count], 1);
        search->slopes = found->rule->scales ? scaled : slopes;
        consider(search, &trial);
    }
    search->slopes = slopes;
}

static WlBytes size_of(const char *text)
{
    double bytes = 0;
    wl_quantity_parse(text, WL_QUANTITY_BYTES, &bytes, NULL);
    return (WlBytes)bytes;
}

static char *text_of_size(WlBytes bytes)
{
    return wl_calibration_format(&(WlSetting){.type = WL_SETTING_BYTES}, (double)bytes);
}

/* Whether a point's own size is that of its messages, and the switch may lie on either side. */
static gboolean can_cross(const WlCalibration *calibration, const WlSwitchFound *found, guint point)
{
    WlBytes bytes = wl_calibration_point(calibration, point)->bytes;
    return found->matters[point] && !(calibration->traits[point] & WL_TRAIT_GROUP) &&
           bytes > found->rule->low && bytes <= found->rule->high;
}

/* The least such size above `bytes`, or 0. */
static WlBytes next_size(const WlCalibration *calibration, const WlSwitchFound *found,
                         WlBytes bytes)
{
    WlBytes next = 0;
    for (guint i = 0; i < calibration->points->len; i++) {
        WlBytes own = wl_calibration_point(calibration, i)->bytes;
        if (can_cross(calibration, found, i) && own > bytes && (!next || own < next))
            next = own;
    }
    return next;
}

/* Sets each point's time to what it is on the other side of the switch. */
static gboolean cross(const WlCalibration *calibration, guint index, Trial *trial, GError **error)
{
    const WlSwitchFound *found = wl_switch_found(calibration, index);
    WlBytes limit = size_of(trial->switches[index]);
    g_autofree gboolean *wanted = g_new(gboolean, calibration->points->len);
    for (gboolean above = FALSE; above <= TRUE; above++) {
        for (guint i = 0; i < calibration->points->len; i++)
            wanted[i] = can_cross(calibration, found, i) &&
                        (wl_calibration_point(calibration, i)->bytes > limit) == above;
        set_switch(trial, index, text_of_size(above ? found->rule->high : found->rule->low));
        if (!simulate(calibration, trial, wanted, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean try_sizes(Search *search, guint index, GError **error)
{
    const WlCalibration *calibration = search->calibration;
    const WlSwitchFound *found = wl_switch_found(calibration, index);
    g_auto(Trial) start = copy_trial(calibration, &search->best);
    g_auto(Trial) crossed = copy_trial(calibration, &start);
    if (!cross(calibration, index, &crossed, error))
        return FALSE;
    WlBytes now = size_of(start.switches[index]), given = size_of(found->given);
    for (WlBytes limit = found->rule->low; limit; limit = next_size(calibration, found, limit)) {
        g_auto(Trial) trial = copy_trial(calibration, &start);
        gboolean is_given =
            next_size(calibration, found, limit) == next_size(calibration, found, given);
        set_switch(&trial, index, is_given ? g_strdup(found->given) : text_of_size(limit));
        for (guint i = 0; i < calibration->points->len; i++) {
            WlBytes bytes = wl_calibration_point(calibration, i)->bytes;
            if ((bytes > limit) != (bytes > now))
                trial.times[i] = crossed.times[i];
        }
        consider(search, &trial);
    }
    return TRUE;
}

/* Moves from `at` toward the proposal, less far each time, until that fits better. */
static gboolean approach(const Search *search, Trial *at, GError **error)
{
    const WlCalibration *calibration = search->calibration;
    g_auto(Trial) trial = copy_trial(calibration, &search->best);
    for (int halvings = 0; halvings <= HALVINGS; halvings++) {
        for (guint j = 0; j < calibration->unknowns->len; j++)
            trial.costs[j] = at->costs[j] + ldexp(search->costs[j] - at->costs[j], -halvings);
        if (!simulate(calibration, &trial, NULL, error))
            return FALSE;
        if (misfit_of(calibration, &trial) < misfit_of(calibration, at)) {
            swap_trials(at, &trial);
            break;
        }
    }
    return TRUE;
}

static gboolean improve(const WlCalibration *calibration, const double *slopes,
                        gboolean moves_switches, Trial *at, GError **error)
{
    Search search = {.calibration = calibration, .slopes = slopes, .misfit = INFINITY};
    consider(&search, at);
    gboolean fine = TRUE;
    for (guint k = 0; fine && moves_switches && k < calibration->switches->len; k++) {
        if (wl_switch_found(calibration, k)->rule->values)
            try_values(&search, k);
        else
            fine = try_sizes(&search, k, error);
    }
    fine = fine && approach(&search, at, error);
    clear_trial(&search.best);
    g_free(search.costs);
    return fine;
}

/* Returns whether it has fallen. It is never so high that the priors would settle everything. */
static gboolean estimate_noise(WlCalibration *calibration, const Trial *at)
{
    g_autofree double *misses = g_new(double, calibration->points->len);
    gboolean fell = FALSE;
    for (gboolean between = FALSE; between <= TRUE; between++) {
        guint count = 0;
        for (guint i = 0; i < calibration->points->len; i++) {
            const WlPoint *point = wl_calibration_point(calibration, i);
            if (between == (point->nodes > 1))
                misses[count++] = fabs(log(MAX(at->times[i], 1) / point->time));
        }
        double *noise = &calibration->noise[between], before = *noise;
        if (count)
            *noise =
                CLAMP(1.4826 * wl_median(misses, count), MAX(LEAST_NOISE, before / 2), MOST_NOISE);
        fell |= *noise < 0.8 * before;
    }
    return fell;
}

static gboolean make_rounds(WlCalibration *calibration, Trial *at, double *slopes, GError **error)
{
    calibration->noise[FALSE] = calibration->noise[TRUE] = FIRST_NOISE;
    for (guint round = 0; round < MOST_ROUNDS; round++) {
        double before = misfit_of(calibration, at);
        gboolean moves_switches = round > 0 && round <= SWITCH_ROUNDS;
        if (!find_slopes(calibration, at, slopes, error) ||
            !improve(calibration, slopes, moves_switches, at, error))
            return FALSE;
        if (moves_switches && misfit_of(calibration, at) >= before &&
            !improve(calibration, slopes, FALSE, at, error))
            return FALSE;
        double gain = before - misfit_of(calibration, at);
        if (!estimate_noise(calibration, at) && round > 0 && gain < LEAST_GAIN)
            break;
    }
    return TRUE;
}

gboolean wl_calibration_fit(WlCalibration *calibration, GError **error)
{
    gsize count = calibration->points->len, unknowns = calibration->unknowns->len;
    g_auto(Trial) at = {g_new0(double, unknowns + 1),
                        g_new0(char *, calibration->switches->len + 1), g_new0(double, count)};
    for (guint j = 0; j < unknowns; j++)
        at.costs[j] = wl_unknown(calibration, j)->cost;
    for (guint k = 0; k < calibration->switches->len; k++)
        at.switches[k] = g_strdup(wl_switch_found(calibration, k)->value);
    g_autofree double *slopes = g_new0(double, unknowns *count + 1);
    if (!simulate(calibration, &at, NULL, error))
        return FALSE;
    calibration->before = g_memdup2(at.times, count * sizeof *at.times);
    if (!make_rounds(calibration, &at, slopes, error))
        return FALSE;

    for (guint j = 0; j < unknowns; j++)
        wl_unknown(calibration, j)->cost = at.costs[j];
    for (guint k = 0; k < calibration->switches->len; k++) {
        WlSwitchFound *found = wl_switch_found(calibration, k);
        g_free(found->value);
        found->value = g_strdup(at.switches[k]);
        found->below =
            found->rule->values ? 0 : next_size(calibration, found, size_of(found->value));
    }
    wl_surrogate_draw(&(WlSurrogate){calibration, at.costs, at.times, slopes});
    calibration->times = g_steal_pointer(&at.times);
    return TRUE;
}
