#include <math.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/decide/stages.h"

/* Where weights are shares of time, a job keeps all of the first candidate busy for this long. */
#define REFERENCE_JOB (3600.0 * WL_SECOND)

static void clear_entry(void *data)
{
    WlEntry *entry = data;
    g_free(entry->label);
    wl_request_free(entry->options);
}

static GArray *entries_new(void)
{
    GArray *entries = g_array_new(FALSE, TRUE, sizeof(WlEntry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

static void clear_candidate(void *data)
{
    WlCandidate *candidate = data;
    g_clear_pointer(&candidate->tasks, g_array_unref);
    g_clear_pointer(&candidate->uncertainty.shifts, g_array_unref);
    g_ptr_array_unref(candidate->varied);
    wl_request_free(candidate->request);
    g_clear_pointer(&candidate->quote, wl_config_unref);
    g_free(candidate->label);
    g_free(candidate->failure);
}

static GArray *candidates_new(void)
{
    GArray *candidates = g_array_new(FALSE, TRUE, sizeof(WlCandidate));
    g_array_set_clear_func(candidates, clear_candidate);
    return candidates;
}

/* An offer's quote asks about money, as one for all does. */
static gboolean read_terms(WlDecision *decision, const WlRequest *request, GError **error)
{
    gboolean has_quote = FALSE;
    for (guint i = 0; i < decision->offers->len; i++)
        has_quote |= wl_request_first(g_array_index(decision->offers, WlEntry, i).options,
                                      WL_OPTION_QUOTE) != NULL;
    return wl_terms_read(request, has_quote, &decision->terms, error);
}

WlDecision *wl_decision_new(const WlRequest *request, const WlConfig *file, GError **error)
{
    g_autoptr(WlDecision) decision = g_new0(WlDecision, 1);
    decision->mix = entries_new();
    decision->offers = entries_new();
    decision->candidates = candidates_new();
    decision->failed = candidates_new();
    decision->warnings = wl_warnings_new();
    decision->sources = wl_sources_new();
    decision->systems = g_ptr_array_new_with_free_func((GDestroyNotify)wl_system_free);
    if (!wl_decision_read_entries(decision, request, file, error) ||
        !read_terms(decision, request, error) ||
        !wl_decision_list_candidates(decision, request, error) ||
        !wl_decision_plan_tasks(decision, error) || !wl_decision_buy_machines(decision, error) ||
        !wl_decision_apply_quotes(decision, request, file, error))
        return NULL;
    decision->own_warnings = decision->warnings->len;
    wl_decision_gather_warnings(decision);
    return g_steal_pointer(&decision);
}

void wl_decision_free(WlDecision *decision)
{
    g_array_unref(decision->candidates);
    g_array_unref(decision->failed);
    g_array_unref(decision->mix);
    g_array_unref(decision->offers);
    g_ptr_array_unref(decision->warnings);
    g_ptr_array_unref(decision->systems);
    wl_sources_free(decision->sources);
    g_free(decision);
}

/* The recording, and the pattern at its size, on two nodes or more. */
static void ask_about_fit(const WlTask *task, WlTrials *trials)
{
    const GPtrArray *lists[] = {task->source.recorded, task->source.refitted};
    for (gsize i = 0; task->source.fit && i < G_N_ELEMENTS(lists); i++) {
        WlRun *run = wl_trials_add(trials, task);
        run->traces = lists[i];
        run->trace = lists[i]->pdata[0];
        run->nodes = 0;
        run->ppn = MIN(task->ppn, (run->trace->ranks + 1) / 2);
    }
}

static void take_fit(WlTask *task, const WlTrials *trials, guint *next)
{
    task->fit_error = (double)NAN;
    if (!task->source.fit)
        return;
    task->fit_error = wl_trials_time(trials, *next + 1) / wl_trials_time(trials, *next) - 1;
    *next += 2;
}

static gboolean ask(WlDecision *decision, WlCandidate *candidate, GPtrArray *studies,
                    WlTrials *trials, GError **error)
{
    candidate->first_trial = trials->places->len;
    for (guint i = 0; i < candidate->tasks->len; i++) {
        g_ptr_array_add(studies, wl_candidate_task(candidate, i)->study);
        ask_about_fit(wl_candidate_task(candidate, i), trials);
    }
    return wl_uncertainty_ask(candidate, trials, error) &&
           (!decision->terms.has_sensitivity || wl_sensitivity_ask(candidate, trials, error));
}

static void average_seeds(WlTask *task)
{
    guint seeds = task->study->cases->len;
    for (guint seed = 0; seed < seeds; seed++)
        task->time += wl_case_time(wl_task_case(task, seed)) / seeds;
}

/* Turns the weights into runs. */
static gboolean weigh(WlDecision *decision, GError **error)
{
    const WlCandidate *first = wl_decision_candidate(decision, 0);
    double total = 0;
    for (guint i = 0; i < decision->mix->len; i++)
        total += wl_decision_workload(decision, i)->weight;
    for (guint i = 0; i < decision->mix->len; i++) {
        WlEntry *workload = wl_decision_workload(decision, i);
        workload->runs = workload->weight * decision->terms.repeat;
        const WlTask *task = wl_candidate_task(first, i);
        if (decision->terms.weights_are_shares)
            workload->runs *= REFERENCE_JOB / total * wl_task_copies(task, first) / task->time;
        if (!isfinite(workload->runs))
            return wl_refuse(error,
                             "\"%s\" takes no time on %s, so it can have no share of it; "
                             "remove it",
                             workload->label, first->label);
    }
    return TRUE;
}

static void take(WlDecision *decision, WlCandidate *candidate, const WlTrials *trials)
{
    guint next = candidate->first_trial;
    for (guint i = 0; i < candidate->tasks->len; i++) {
        WlTask *task = wl_candidate_task(candidate, i);
        task->turns = wl_decision_workload(decision, i)->runs;
        if (decision->terms.weights_are_shares)
            task->turns /= wl_task_copies(task, candidate);
        candidate->time += task->turns * task->time;
        take_fit(task, trials, &next);
    }
    wl_uncertainty_take(candidate, trials, &next);
    if (decision->terms.has_sensitivity)
        wl_sensitivity_take(candidate, trials, &next);
}

static void set_failed_aside(WlDecision *decision, const WlTrials *trials)
{
    gsize count = 0;
    g_autofree WlCandidate *all = g_array_steal(decision->candidates, &count);
    for (WlCandidate *candidate = all; candidate < all + count; candidate++) {
        const GError *failure = wl_trials_failure(trials, candidate);
        candidate->failure = failure ? g_strdup(failure->message) : NULL;
        g_array_append_vals(failure ? decision->failed : decision->candidates, candidate, 1);
    }
}

gboolean wl_decision_run(WlDecision *decision, WlRunner *runner, GError **error)
{
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_autoptr(WlTrials) trials = wl_trials_new();
    for (guint i = 0; i < decision->candidates->len; i++)
        if (!ask(decision, wl_decision_candidate(decision, i), studies, trials, error))
            return wl_blame(error, "on %s: ", wl_decision_candidate(decision, i)->label);
    if (!wl_trials_run(trials, studies, runner, error))
        return FALSE;
    wl_decision_gather_warnings(decision);
    set_failed_aside(decision, trials);
    if (!decision->candidates->len)
        return wl_runner_stop(error);
    for (guint i = 0; i < decision->candidates->len; i++)
        for (guint j = 0; j < decision->mix->len; j++)
            average_seeds(wl_candidate_task(wl_decision_candidate(decision, i), j));
    if (!weigh(decision, error))
        return FALSE;
    for (guint i = 0; i < decision->candidates->len; i++)
        take(decision, wl_decision_candidate(decision, i), trials);
    wl_decision_judge(decision);
    return !decision->terms.has_sensitivity || wl_decision_find_tolerances(decision, runner, error);
}
