#include <math.h>

#include "study/tune/tuning.h"

static const WlBenchmarkResult *result_of(const WlTuned *tuned, const WlTunedPoint *point,
                                          guint candidate)
{
    guint place = g_array_index(point->cases, guint, candidate);
    return place == WL_NOT_TRIED
               ? NULL
               : &g_array_index(tuned->study->cases, WlCase, place).result->benchmark;
}

double wl_tuning_gain(const WlTuning *tuning, const WlTuned *tuned, const WlTunedPoint *point,
                      guint candidate)
{
    const WlBenchmarkResult *usual = result_of(tuned, point, 0);
    const WlBenchmarkResult *other = result_of(tuned, point, candidate);
    /* A call that has nothing to send can take no time. */
    return tuning->by_slowest_rank ? MAX(usual->time_max, 1) / MAX(other->time_max, 1)
                                   : MAX(usual->time, 1) / MAX(other->time, 1);
}

/* A candidate that cannot serve a call gives way to another algorithm, which may be barred. */
static gboolean ran_barred(const WlTuned *tuned, const WlTunedPoint *point, guint candidate)
{
    const WlCase *one =
        &g_array_index(tuned->study->cases, WlCase, g_array_index(point->cases, guint, candidate));
    const GArray *uses = one->result->uses;
    for (guint i = 0; uses && i < uses->len; i++) {
        const WlUse *use = &g_array_index(uses, WlUse, i);
        if (use->kind == WL_USE_ALGORITHM &&
            g_str_equal(use->subject, wl_collective_name(tuned->collective)) &&
            wl_spoils_reproducibility(one->run.system, tuned->collective, use->name))
            return TRUE;
    }
    return FALSE;
}

/* The logarithm of a candidate's mean gain over points that must share a winner, less what it has
 * to clear. A stand-in's time is less sure, so it clears the margin twice. */
static double score(const WlTuning *tuning, const WlTuned *tuned, const WlTunedPoint *points,
                    guint count, guint candidate)
{
    double sum = 0;
    for (guint i = 0; i < count; i++) {
        const WlBenchmarkResult *result = result_of(tuned, &points[i], candidate);
        if (!result || ran_barred(tuned, &points[i], candidate) ||
            result->time_max > WL_TUNING_MARGIN * result_of(tuned, &points[i], 0)->time_max)
            return -INFINITY;
        double gain = wl_tuning_gain(tuning, tuned, &points[i], candidate);
        if (gain < 1 / WL_TUNING_MARGIN)
            return -INFINITY;
        sum += log(gain);
    }
    gboolean is_stand_in = g_array_index(tuned->candidates, WlTunedChoice, candidate).is_stand_in;
    return sum / count - (is_stand_in ? 2 : 1) * log(WL_TUNING_MARGIN);
}

/* Sets the winners that a collective's one radix allows, and returns the sum of their scores. */
static double choose(const WlTuning *tuning, WlTuned *tuned, gint64 radix)
{
    WlTunedPoint *end = &g_array_index(tuned->points, WlTunedPoint, tuned->points->len);
    double total = 0;
    for (WlTunedPoint *first = &g_array_index(tuned->points, WlTunedPoint, 0); first < end;) {
        guint count = 1;
        while (first + count < end && first[count].ranks == first->ranks &&
               first[count].rule_size == first->rule_size)
            count++;
        guint winner = 0;
        double best = 0;
        for (guint i = 1; i < tuned->candidates->len; i++) {
            gint64 own = g_array_index(tuned->candidates, WlTunedChoice, i).radix;
            double points = own && own != radix ? 0 : score(tuning, tuned, first, count, i);
            if (points > best) {
                best = points;
                winner = i;
            }
        }
        total += best * count;
        for (; count; count--)
            (first++)->winner = winner;
    }
    return total;
}

void wl_tuning_find_winners(const WlTuning *tuning, WlTuned *tuned)
{
    gint64 best_radix = 0;
    double best = -1;
    for (guint i = 0; i < tuned->candidates->len; i++) {
        gint64 radix = g_array_index(tuned->candidates, WlTunedChoice, i).radix;
        double total = radix ? choose(tuning, tuned, radix) : -1;
        if (total > best) {
            best = total;
            best_radix = radix;
        }
    }
    (void)choose(tuning, tuned, best_radix);
}
