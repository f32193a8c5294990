/* What a decision's answer rests on. */
#include <math.h>

#include "report/decision/decision_words.h"

#define POOR_FIT 10 /* per cent */

static const WlTask *task_of(const WlDecision *decision, guint candidate, guint workload)
{
    return wl_candidate_task(wl_decision_candidate(decision, candidate), workload);
}

static void add_unused_network(const WlDecision *decision, guint workload, GPtrArray *sentences)
{
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlCase *one = wl_task_case(task_of(decision, i, workload), 0);
        if (!one->run.system || one->result->nodes > 1 || one->result->ranks == 1)
            return;
    }
    wl_sentences_add(sentences,
                     "%s runs inside one node on every option, so its times say nothing of their "
                     "networks; spread its ranks with --ppn and --nodes.",
                     wl_decision_workload(decision, workload)->label);
}

static void add_neighbours(const WlDecision *decision, guint workload, GPtrArray *sentences)
{
    for (guint i = 0; decision->terms.has_costs && i < decision->candidates->len; i++)
        if (wl_load_has_neighbours(&wl_task_case(task_of(decision, i, workload), 0)->run.load))
            wl_sentences_add(sentences,
                             "A network load's other jobs get the nodes and switches that they "
                             "need, so its fabric may be larger than the one that is priced.");
}

static void add_fit(const WlDecision *decision, guint workload, GPtrArray *sentences)
{
    const WlFit *fit = NULL;
    double low = INFINITY;
    double high = -INFINITY;
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlTask *task = task_of(decision, i, workload);
        fit = task->source.fit ? task->source.fit : fit;
        low = fmin(low, task->fit_error);
        high = fmax(high, task->fit_error);
    }
    if (!fit)
        return;
    g_autofree char *grid = wl_grid_name(&fit->grid);
    /* Adding 0 turns -0 into 0. */
    low = round(1000 * low) / 10 + 0.0;
    high = round(1000 * high) / 10 + 0.0;
    g_autofree char *errors = low == high ? g_strdup_printf("%+.1f%%", low)
                                          : g_strdup_printf("%+.1f%% to %+.1f%%", low, high);
    wl_sentences_add(sentences,
                     "%s was recorded on %u ranks, on a grid of %s. Other sizes run a pattern "
                     "fitted to it, whose time at the recorded size is off by %s. The pattern "
                     "divides work perfectly, so it flatters larger machines, by an amount that "
                     "only a recording there can show.",
                     wl_decision_workload(decision, workload)->label, fit->trace->ranks, grid,
                     errors);
    if (fmax(-low, high) > POOR_FIT)
        wl_sentences_add(sentences, "That is a poor fit: do not buy on those rows.");
    if (fit->calls_left_out)
        wl_sentences_add(sentences,
                         "The pattern leaves out %" G_GUINT64_FORMAT
                         " of a rank's %" G_GUINT64_FORMAT " calls.",
                         fit->calls_left_out, fit->calls);
}

static void add_sizes(const WlDecision *decision, guint workload, GPtrArray *sentences)
{
    const char *label = wl_decision_workload(decision, workload)->label;
    const WlTask *first = task_of(decision, 0, workload);
    g_autoptr(GPtrArray) sizes = wl_sentences_new();
    gboolean has_copies = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlTask *task = task_of(decision, i, workload);
        wl_sentences_add(sizes, "%u", task->ranks);
        has_copies |= wl_task_copies(task, wl_decision_candidate(decision, i)) > 1;
    }
    g_autofree char *ranks = wl_names_join(sizes);
    if (first->source.recordings > 1)
        wl_sentences_add(sentences, "Each option replays a recording of %s, of those at %s ranks.",
                         label, ranks);
    if (first->sized_for)
        wl_sentences_add(sentences,
                         "A pattern's settings are taken as those for %u ranks, and other sizes "
                         "divide the same work evenly.",
                         first->sized_for);
    if (has_copies && decision->terms.weights_are_shares)
        wl_sentences_add(sentences, "Nodes that %s does not use run more of it at once.", label);
    else if (has_copies && decision->terms.has_costs)
        wl_sentences_add(sentences,
                         "Nodes that %s does not use run more of it at once, which adds jobs a "
                         "year and makes none faster.",
                         label);
}

static void add_intervals(const WlDecision *decision, GPtrArray *sentences)
{
    g_autoptr(GPtrArray) uncalibrated = wl_sentences_new();
    gboolean needs_seeds = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlUncertainty *uncertainty = &wl_decision_candidate(decision, i)->uncertainty;
        const WlCase *one = wl_task_case(task_of(decision, i, 0), 0);
        needs_seeds |= isnan(uncertainty->of_seeds) != 0;
        if (one->run.system && !uncertainty->calibration)
            wl_sentences_add(uncalibrated, "%s", one->system_name);
    }
    if (needs_seeds)
        wl_sentences_add(sentences,
                         "The times may depend on the seed, and one seed cannot show by how "
                         "much; give several, as in --seed 1..5.");
    g_autofree char *names = wl_names_join(uncalibrated);
    if (uncalibrated->len)
        wl_sentences_add(sentences,
                         "No calibration stands behind %s: the error of %s figures is in no "
                         "interval here, and may be larger than a small difference.",
                         names, uncalibrated->len > 1 ? "their" : "its");
}

void wl_decision_caveats(const WlDecision *decision, GPtrArray *sentences)
{
    for (guint i = 0; i < decision->mix->len; i++) {
        add_unused_network(decision, i, sentences);
        add_neighbours(decision, i, sentences);
        add_fit(decision, i, sentences);
        add_sizes(decision, i, sentences);
    }
    if (decision->terms.has_costs)
        wl_decision_unused_hardware(decision, sentences);
    add_intervals(decision, sentences);
}

static void add_job(const WlDecision *decision, GPtrArray *sentences)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    for (guint i = 0; i < decision->mix->len; i++) {
        const WlEntry *workload = wl_decision_workload(decision, i);
        g_autofree char *count = workload->runs < 1000
                                     ? g_strdup_printf("%.4g", workload->runs)
                                     : wl_number_format(workload->runs, WL_CELL_COUNT);
        g_string_append_printf(parts, "%s%s %s%s of %s",
                               i == 0                        ? ""
                               : i + 1 == decision->mix->len ? " and "
                                                             : ", ",
                               count, task_of(decision, 0, i)->source.trace ? "run" : "step",
                               workload->runs == 1 ? "" : "s", workload->label);
    }
    gboolean is_one_run = decision->mix->len == 1 && wl_decision_workload(decision, 0)->runs == 1;
    wl_sentences_add(sentences, "A job is %s%s.", parts->str,
                     is_one_run && decision->terms.has_costs ? "; --repeat N makes it longer" : "");
    g_autofree char *time = wl_duration_format(wl_decision_candidate(decision, 0)->time);
    if (decision->terms.weights_are_shares)
        wl_sentences_add(
            sentences,
            "That keeps all of the first option busy for %s, in the shares that the weights give.",
            time);
}

void wl_decision_assumptions(const WlDecision *decision, GPtrArray *sentences)
{
    const WlTerms *terms = &decision->terms;
    add_job(decision, sentences);
    if (terms->has_costs)
        wl_sentences_add(sentences,
                         "A machine lasts %g year%s, and runs jobs for %g%% of them at $%g a kWh. "
                         "Cooling, idle power, storage and staff are left out.",
                         terms->lifetime, terms->lifetime == 1 ? "" : "s", 100 * terms->utilisation,
                         terms->electricity);
    if (decision->best && decision->candidates->len > 1)
        wl_sentences_add(sentences,
                         "A difference is too close to call if it is within its 95%% interval, or "
                         "within %g%%.",
                         100 * terms->margin);
}
