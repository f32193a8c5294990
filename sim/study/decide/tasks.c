/* Plans each workload of the mix on each candidate, so that all candidates do the same job. */
#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/decide/scaling.h"
#include "study/decide/stages.h"
#include "study/request_checks.h"
#include "study/seating.h"

static void remove_option(WlRequest *request, WlOption option)
{
    g_ptr_array_set_size(request->values[option], 0);
}

static gboolean check_request(const WlRequest *request, GError **error)
{
    static const char no_details[] = "adds nothing to a decision's rows";
    guint traces = request->values[WL_OPTION_REPLAY]->len;
    gboolean has_nodes = wl_request_first(request, WL_OPTION_NODES) != NULL;
    const WlConflict conflicts[] = {
        {TRUE, WL_OPTION_PER_RANK, no_details},
        {TRUE, WL_OPTION_PAIRS, no_details},
        {TRUE, WL_OPTION_FABRIC, no_details},
        {!traces, WL_OPTION_FIT, "is for traces"},
        {!traces, WL_OPTION_RECORDINGS, "is for traces"},
        {traces > 0, WL_OPTION_SIZED_FOR, "is for patterns, and a trace has --fit"},
        {!has_nodes, WL_OPTION_FIT, "needs --nodes, to say at what sizes to run the pattern"},
        {wl_request_first(request, WL_OPTION_RECORDINGS) != NULL, WL_OPTION_FIT,
         "takes one recording, and does not go with --recordings"},
    };
    if (!wl_request_refuse_conflicts(request, conflicts, G_N_ELEMENTS(conflicts), error))
        return FALSE;
    return traces <= 1 ||
           wl_refuse(error, "several traces would run at once, and a decision weighs one job; list "
                            "them in a scenario's mix, or give other sizes with --recordings");
}

/* What a study takes of a request. */
static WlRequest *without_terms(const WlRequest *request)
{
    WlRequest *plain = wl_request_new();
    wl_request_overlay(plain, request);
    for (WlOption option = WL_FIRST_DECISION_OPTION; option < WL_OPTIONS; option++)
        remove_option(plain, option);
    return plain;
}

/* The ranks that the request's nodes hold. How many fill a node is known only to a study. */
static gboolean count_room(const WlRequest *request, WlWorkload *trace, guint64 *room,
                           GError **error)
{
    const WlConfig *given = wl_request_first(request, WL_OPTION_PPN);
    gint64 nodes = 1;
    gint64 ppn = 1;
    if (!wl_request_read_count(wl_request_first(request, WL_OPTION_NODES), 1, WL_RANKS_LIMIT,
                               &nodes, error))
        return FALSE;
    if (given && !wl_request_read_count(given, 1, WL_RANKS_LIMIT, &ppn, NULL)) {
        g_autoptr(WlRequest) unsized = without_terms(request);
        remove_option(unsized, WL_OPTION_NODES);
        g_autoptr(WlStudy) study = wl_study_new_with_trace(unsized, trace, error);
        if (!study)
            return FALSE;
        const WlSystem *system = g_array_index(study->cases, WlCase, 0).run.system;
        ppn = system ? system->node.cores : 1;
    }
    *room = (guint64)(nodes * ppn);
    return TRUE;
}

static gboolean find_source(WlDecision *decision, const WlCandidate *candidate,
                            const WlRequest *request, WlBasis *source, GError **error)
{
    if (!wl_request_first(request, WL_OPTION_REPLAY))
        return TRUE;
    const WlConfig *others = wl_request_first(request, WL_OPTION_RECORDINGS);
    gboolean has_nodes = wl_request_first(request, WL_OPTION_NODES) != NULL;
    if (others && !has_nodes &&
        (others != wl_request_first(candidate->request, WL_OPTION_RECORDINGS) ||
         !wl_request_first(candidate->request, WL_OPTION_REPLAY)))
        return wl_refuse(error,
                         "%s: in a mix, the number of nodes chooses among recordings; add nodes",
                         others->origin);
    guint64 room = 0;
    return wl_sources_take(decision->sources, request, candidate->recording, source, error) &&
           (!has_nodes || (count_room(request, source->trace, &room, error) &&
                           wl_sources_choose(decision->sources, request, room, source, error)));
}

static gboolean check_one_run_a_seed(const WlTask *task, GError **error)
{
    for (guint i = 1; i < task->study->cases->len; i++)
        if (wl_task_case(task, i)->run.seed == wl_task_case(task, 0)->run.seed)
            return wl_refuse(error,
                             "this is %u runs where a decision needs one for each seed; give a "
                             "benchmark its --sizes, name the algorithms in place of all, and "
                             "list no values inside a mix",
                             task->study->cases->len);
    return TRUE;
}

static gboolean measure_task(WlTask *task, GError **error)
{
    const WlRun *run = &wl_task_case(task, 0)->run;
    g_autoptr(GPtrArray) told_later = wl_warnings_new();
    g_autoptr(GPtrArray) placements = wl_run_place(run, told_later, error);
    if (!placements)
        return FALSE;
    const WlPlacement *placement = placements->pdata[0];
    task->nodes = placement->nodes;
    task->ppn = placement->ppn;
    task->ranks = placement->ranks;
    return TRUE;
}

static gboolean check_run(const WlRun *run, const WlRequest *request, const WlTerms *terms,
                          GError **error)
{
    if (!run->trace && wl_benchmark_loads_fabric(&run->benchmark))
        return wl_refuse(error,
                         "%s loads a fabric in proportion to its speed, and is no fixed job to "
                         "decide by; use a trace, a pattern or a collective",
                         run->benchmark.name);
    if (terms->has_sensitivity && run->system && run->system->management)
        return wl_refuse(error,
                         "--sensitivity changes the fabric, and this job uses the management "
                         "network; give that network's own system to --on");
    return wl_pattern_divides(run->benchmark.pattern) ||
           wl_request_refuse_if_given(request, WL_OPTION_SIZED_FOR,
                                      "is for the application patterns, such as halo", error);
}

static gboolean plan_task(WlDecision *decision, WlCandidate *candidate, guint index, GError **error)
{
    g_autoptr(WlRequest) request =
        wl_entry_apply(wl_decision_workload(decision, index), candidate->request);
    WlTask *task = wl_candidate_task(candidate, index);
    gint64 sized_for = 0;
    if (!check_request(request, error) ||
        !wl_request_read_count(wl_request_first(request, WL_OPTION_SIZED_FOR), 1, WL_RANKS_LIMIT,
                               &sized_for, error) ||
        !find_source(decision, candidate, request, &task->source, error))
        return FALSE;
    task->sized_for = (guint32)sized_for;
    task->request = without_terms(request);
    task->study = wl_study_new_with_trace(task->request, task->source.trace, error);
    if (!task->study || !check_one_run_a_seed(task, error) || !measure_task(task, error))
        return FALSE;
    if (strcmp(candidate->label, wl_task_case(task, 0)->system_name) != 0)
        task->study->label = candidate->label;
    if (task->source.fit)
        wl_warnings_add_all(decision->warnings, task->source.fit->trace->warnings);
    return check_run(&wl_task_case(task, 0)->run, request, &decision->terms, error);
}

/* A generated workload's settings are for one rank, so at different sizes it is not one job until
 * it has been divided. */
static void size_workload(WlDecision *decision, guint index)
{
    guint32 fewest = G_MAXUINT32;
    guint32 most = 0;
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlTask *task = wl_candidate_task(wl_decision_candidate(decision, i), index);
        fewest = MIN(fewest, task->ranks);
        most = MAX(most, task->ranks);
    }
    gboolean is_weighed = decision->terms.has_costs || decision->mix->len > 1;
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlTask *task = wl_candidate_task(wl_decision_candidate(decision, i), index);
        const WlRun *run = &wl_task_case(task, 0)->run;
        if (!run->trace && !task->sized_for && fewest < most) {
            if (!is_weighed)
                decision->is_one_job = FALSE;
            else if (wl_pattern_divides(run->benchmark.pattern))
                task->sized_for = fewest;
            else
                wl_warn(decision->warnings,
                        "%s has no work that more ranks could divide, so larger machines are given "
                        "a larger job; a pattern or a trace shows what more nodes gain",
                        run->benchmark.name);
        }
        for (guint seed = 0; task->sized_for && seed < task->study->cases->len; seed++)
            wl_run_divide(&wl_task_case(task, seed)->run, task->sized_for, task->ranks);
    }
}

/* The first of a request's settings of the job that another lacks, or NULL. */
static const char *find_own_setting(const WlRequest *request, const WlRequest *other)
{
    const GPtrArray *values = request->values[WL_OPTION_SET];
    const GPtrArray *others = other->values[WL_OPTION_SET];
    for (guint i = 0; i < values->len; i++) {
        const char *text = ((const WlConfig *)values->pdata[i])->text;
        gboolean is_own = wl_key_changes_the_job(text);
        for (guint j = 0; is_own && j < others->len; j++)
            is_own = strcmp(text, ((const WlConfig *)others->pdata[j])->text) != 0;
        if (is_own)
            return text;
    }
    return NULL;
}

/* What, other than the machine, sets two tasks apart; or NULL. */
static const char *name_difference(const WlTask *one, const WlTask *other)
{
    const WlCase *first = wl_task_case(one, 0);
    const WlCase *second = wl_task_case(other, 0);
    if (g_strcmp0(first->load_name, second->load_name) != 0)
        return "load";
    if (first->run.model != second->run.model)
        return "model";
    if (first->run.suite != second->run.suite)
        return "suite";
    const char *own = find_own_setting(one->request, other->request);
    return own ? own : find_own_setting(other->request, one->request);
}

/* An offer may have a load of its own for good reason, as a cloud has, so this is no error. */
static void warn_of_unlike_offers(WlDecision *decision, guint index)
{
    const WlCandidate *first = wl_decision_candidate(decision, 0);
    for (guint i = 1; decision->is_one_job && i < decision->candidates->len; i++) {
        const WlCandidate *other = wl_decision_candidate(decision, i);
        const char *difference =
            name_difference(wl_candidate_task(first, index), wl_candidate_task(other, index));
        if (difference && other->offer != first->offer)
            wl_warn(decision->warnings,
                    "\"%s\" and \"%s\" differ in %.80s, and are ranked as if they did the same "
                    "job; give them the same, unless that comes with the machine",
                    first->offer->label, other->offer->label, difference);
    }
}

static void clear_task(void *data)
{
    WlTask *task = data;
    g_clear_pointer(&task->study, wl_study_free);
    g_clear_pointer(&task->request, wl_request_free);
}

gboolean wl_decision_plan_tasks(WlDecision *decision, GError **error)
{
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        candidate->tasks = g_array_new(FALSE, TRUE, sizeof(WlTask));
        g_array_set_clear_func(candidate->tasks, clear_task);
        g_array_set_size(candidate->tasks, decision->mix->len);
        for (guint j = 0; j < decision->mix->len; j++) {
            if (plan_task(decision, candidate, j, error))
                continue;
            if (decision->mix->len > 1)
                g_prefix_error(error,
                               "workload \"%s\": ", wl_decision_workload(decision, j)->label);
            if (candidate->offer->label)
                g_prefix_error(error, "offer \"%s\": ", candidate->offer->label);
            return FALSE;
        }
    }
    for (guint i = 0; i < decision->mix->len; i++) {
        size_workload(decision, i);
        warn_of_unlike_offers(decision, i);
    }
    return TRUE;
}
