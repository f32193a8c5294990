#include "report/decision/decision_words.h"

#include <math.h>

const WlCandidate *wl_decision_subject(const WlDecision *decision)
{
    return decision->best ? decision->best : wl_decision_candidate(decision, 0);
}

const char *wl_verdict_name(WlVerdict verdict)
{
    static const char *const names[] = {
        [WL_VERDICT_BEST] = "best",
        [WL_VERDICT_TOO_CLOSE] = "too close to call",
        [WL_VERDICT_BEATEN] = "beaten",
        [WL_VERDICT_OVER_BUDGET] = "over budget",
        [WL_VERDICT_TOO_SLOW] = "misses the deadline",
        [WL_VERDICT_NO_PRICE] = "price unknown",
        [WL_VERDICT_NO_POWER] = "power unknown",
    };
    return names[verdict];
}

double wl_lever_gain(const WlCandidate *candidate, WlLever lever)
{
    const WlSensitivity *sensitivity = &candidate->sensitivity;
    return (sensitivity->time - sensitivity->times[lever]) / fmax(sensitivity->time, 1);
}

double wl_lever_gain_shown(const WlCandidate *candidate, WlLever lever)
{
    double gain = wl_lever_gain(candidate, lever);
    return fabs(gain) < 0.0005 ? 0 : gain;
}

static int compare_gains(const void *a, const void *b, void *candidate)
{
    double first = wl_lever_gain(candidate, *(const WlLever *)a);
    double second = wl_lever_gain(candidate, *(const WlLever *)b);
    return (first < second) - (first > second);
}

GArray *wl_levers_ranked(const WlCandidate *candidate)
{
    GArray *levers = g_array_new(FALSE, FALSE, sizeof(WlLever));
    for (WlLever lever = 0; lever < WL_LEVER_PERFECT; lever++)
        if (!isnan(candidate->sensitivity.times[lever]))
            g_array_append_val(levers, lever);
    g_array_sort_with_data(levers, compare_gains, (void *)candidate);
    return levers;
}

char *wl_dollars_format(double usd)
{
    if (usd > 0 && usd < 99.995 && usd != floor(usd))
        return g_strdup_printf("$%.*f", (int)fmax(2 - floor(log10(usd)), 2), usd);
    return wl_number_format(usd, WL_CELL_DOLLARS);
}

char *wl_duration_format(double picoseconds)
{
    return wl_quantity_format(picoseconds, WL_QUANTITY_TIME);
}
