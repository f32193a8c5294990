/* A decision's plots: price against time, each time with its interval, and the gains in order. */
#include <math.h>

#include "report/decision/decision_words.h"
#include "report/plot/interval_plot.h"
#include "report/plot/scatter_plot.h"

enum { MOST_BARS = 30, MOST_PANELS = 3 };

static const char *name_series(const WlCandidate *candidate)
{
    return candidate->is_on_front ? "Pareto front: none is cheaper and faster" : "other options";
}

static void add_dot(WlScatterPlot *plot, const char *series, const WlCandidate *candidate,
                    const char *label)
{
    double time = wl_microseconds(candidate->time);
    double spread = wl_candidate_spread(candidate);
    wl_scatter_plot_add(plot, series,
                        (WlDot){candidate->price, time, .y_low = time * fmax(1 - spread, 0),
                                .y_high = time * (1 + spread), .label = label});
}

static void add_front(GArray *figures, const WlDecision *decision)
{
    static const char title[] = "Price against time";
    const WlTerms *terms = &decision->terms;
    g_autoptr(WlScatterPlot) plot =
        wl_scatter_plot_new((WlAxis){"price of the machine", WL_CELL_DOLLARS, WL_SCALE_AUTO},
                            (WlAxis){"time of a job", WL_CELL_MICROSECONDS, WL_SCALE_AUTO});
    wl_scatter_plot_series(plot, name_series(&(WlCandidate){.is_on_front = TRUE}), WL_JOIN_STEPS,
                           NULL, NULL);
    guint priced = 0;
    /* The earlier a label, the surer its place. */
    for (int turn = 0; turn < 3; turn++) {
        for (guint i = 0; i < decision->candidates->len; i++) {
            const WlCandidate *candidate = wl_decision_candidate(decision, i);
            int own_turn = candidate == decision->best ? 0 : candidate->is_on_front ? 1 : 2;
            if (own_turn != turn || isnan(candidate->price))
                continue;
            g_autofree char *label = g_strconcat(turn ? "" : "best: ", candidate->label, NULL);
            add_dot(plot, name_series(candidate), candidate, label);
            priced++;
        }
    }
    if (!isnan(terms->budget))
        wl_scatter_plot_rule(plot, terms->budget, NAN, "budget");
    if (!isnan(terms->deadline))
        wl_scatter_plot_rule(plot, NAN, wl_microseconds(terms->deadline), "deadline");
    const char *subtitle = priced < decision->candidates->len
                               ? "Lower left is better. Options of unknown price are left out."
                               : "Lower left is better.";
    if (priced > 1)
        wl_figures_add(figures, "pareto", title, wl_scatter_plot_draw(plot, title, subtitle));
}

static int compare_times(const void *a, const void *b)
{
    double first = (*(const WlCandidate *const *)a)->time;
    double second = (*(const WlCandidate *const *)b)->time;
    return (first > second) - (first < second);
}

static int compare_standings(const void *a, const void *b)
{
    WlVerdict first = (*(const WlCandidate *const *)a)->verdict;
    WlVerdict second = (*(const WlCandidate *const *)b)->verdict;
    return first != second ? (first > second) - (first < second) : compare_times(a, b);
}

/* No more than `most`, from the best on. */
static GPtrArray *list_leaders(const WlDecision *decision, guint most)
{
    GPtrArray *sorted = g_ptr_array_new();
    for (guint i = 0; i < decision->candidates->len; i++)
        g_ptr_array_add(sorted, wl_decision_candidate(decision, i));
    if (decision->is_one_job)
        g_ptr_array_sort(sorted, compare_standings);
    g_ptr_array_set_size(sorted, (gint)MIN(sorted->len, most));
    return sorted;
}

static guint32 colour_of(WlVerdict verdict)
{
    return verdict <= WL_VERDICT_BEST        ? wl_series_colour(0)
           : verdict == WL_VERDICT_TOO_CLOSE ? wl_series_colour(5)
           : verdict == WL_VERDICT_BEATEN    ? WL_STOLEN_COLOUR
                                             : 0xcccccc;
}

static void add_times(GArray *figures, const WlDecision *decision)
{
    static const char title[] = "The time of a job";
    g_autoptr(GPtrArray) sorted = list_leaders(decision, MOST_BARS);
    if (decision->is_one_job)
        g_ptr_array_sort(sorted, compare_times);
    g_autoptr(WlIntervalPlot) plot =
        wl_interval_plot_new((WlAxis){"time of a job", WL_CELL_MICROSECONDS, WL_SCALE_FROM_ZERO});
    gboolean has_interval = FALSE;
    for (guint i = 0; i < sorted->len; i++) {
        const WlCandidate *candidate = sorted->pdata[i];
        double time = wl_microseconds(candidate->time);
        double spread = wl_candidate_spread(candidate);
        gboolean has_verdict =
            candidate->verdict != WL_VERDICT_NONE && candidate->verdict != WL_VERDICT_BEATEN;
        g_autofree char *words = wl_quantity_format(candidate->time, WL_QUANTITY_TIME);
        g_autofree char *note = g_strconcat(words, has_verdict ? ", " : NULL,
                                            wl_verdict_name(candidate->verdict), NULL);
        wl_interval_plot_add(plot,
                             (WlInterval){candidate->label, note, time, time * fmax(1 - spread, 0),
                                          time * (1 + spread), colour_of(candidate->verdict)});
        has_interval |= spread > 0;
    }
    g_autofree char *subtitle = g_strdup_printf(
        "%s%s",
        has_interval ? "Whiskers are 95% intervals, of the seeds and of any calibration."
                     : "No interval: neither several seeds nor a calibration spread these times.",
        sorted->len < decision->candidates->len ? " Not all options are shown." : "");
    wl_figures_add(figures, "times", title, wl_interval_plot_draw(plot, title, subtitle));
}

static void add_gain(WlIntervalPlot *plot, const WlCandidate *candidate, WlLever lever)
{
    double gain = wl_lever_gain_shown(candidate, lever);
    g_autofree char *note = g_strdup_printf("%.1f%%", 100 * gain);
    wl_interval_plot_add(
        plot, (WlInterval){wl_lever_name(lever), note, gain, gain, gain,
                           lever == WL_LEVER_PERFECT ? WL_STOLEN_COLOUR : wl_series_colour(0)});
}

static void add_gains(GArray *figures, const WlDecision *decision)
{
    static const char title[] = "What a better part would gain";
    g_autoptr(GPtrArray) shown = list_leaders(decision, MOST_PANELS);
    g_autoptr(WlIntervalPlot) plot = wl_interval_plot_new(
        (WlAxis){"share of the job's time saved", WL_CELL_PERCENT, WL_SCALE_FROM_ZERO});
    for (guint i = 0; i < shown->len; i++) {
        const WlCandidate *candidate = shown->pdata[i];
        g_autoptr(GArray) levers = wl_levers_ranked(candidate);
        wl_interval_plot_add_heading(plot, candidate->label);
        for (guint j = 0; j < levers->len; j++)
            add_gain(plot, candidate, g_array_index(levers, WlLever, j));
        add_gain(plot, candidate, WL_LEVER_PERFECT);
    }
    const char *subtitle = shown->len < decision->candidates->len
                               ? "Each change by itself. The table has the other options."
                               : "Each change by itself.";
    wl_figures_add(figures, "sensitivity", title, wl_interval_plot_draw(plot, title, subtitle));
}

GArray *wl_decision_figures(const WlDecision *decision)
{
    GArray *figures = wl_figures_new();
    if (decision->terms.has_costs)
        add_front(figures, decision);
    add_times(figures, decision);
    if (decision->terms.has_sensitivity)
        add_gains(figures, decision);
    return figures;
}
