/* A round of runs: which are this shard's, which are saved, and in what order the rest are made. */
#include "study/runner.h"

#include "base/error.h"
#include "base/warnings.h"
#include "mpi/rehearsal.h"
#include "study/crew.h"
#include "study/forced.h"
#include "study/result_record.h"
#include "study/run_key.h"

#define LARGEST_CHEAP_GRAPH 20000 /* ops */

/* A rehearsal costs about a third of a run. It is left out where a run has proved it needless, and
 * for a large graph on the abstract machine, whose point is speed. */
static void rehearse_traces(WlStudy *study)
{
    for (guint i = 0; study->traces && i < MIN(study->traces->len, study->cases->len); i++) {
        const WlCase *one = &g_array_index(study->cases, WlCase, i);
        const WlWorkload *trace = one->run.trace;
        if (!trace || !one->result)
            continue;
        gboolean is_costly =
            trace->graph && !one->run.system && trace->counts.ops > LARGEST_CHEAP_GRAPH;
        if (!one->result->replay.in_phase && !trace->is_cut && !is_costly)
            wl_warn_if_needs_eager(trace, study->warnings);
    }
}

/* That no run used a setting can be said only when all have ended well. */
static void conclude(WlStudy *study)
{
    gboolean is_complete = TRUE;
    for (guint i = 0; i < study->cases->len; i++) {
        const WlResult *result = g_array_index(study->cases, WlCase, i).result;
        if (result)
            wl_warnings_add_all(study->warnings, result->warnings);
        is_complete &= result != NULL;
    }
    if (is_complete && study->request)
        wl_study_warn_of_idle_adjustments(study);
    rehearse_traces(study);
}

/* The first task to fail is always made, since they start in order. */
static void note_failures(WlRunner *runner, const GArray *tasks)
{
    for (guint i = 0; i < tasks->len; i++) {
        const WlCase *one = g_array_index(tasks, WlTask, i).one;
        const WlStudy *study = g_array_index(tasks, WlTask, i).study;
        if (!one->failure || runner->failures++)
            continue;
        runner->failed_study = study;
        g_propagate_prefixed_error(&runner->failure, g_error_copy(one->failure),
                                   "on %s: ", one->system_name);
        wl_study_blame(study, &runner->failure);
    }
}

static double weight_of(const WlTask *task)
{
    const WlRun *run = &task->one->run;
    if (run->trace)
        return (double)run->trace->counts.ops;
    return (double)MAX(run->nodes, 2) * MAX(run->ppn, 1) * (double)(run->bytes + 1);
}

static int heaviest_first(const void *a, const void *b)
{
    return (weight_of(a) < weight_of(b)) - (weight_of(a) > weight_of(b));
}

static guint count_runs(const GPtrArray *studies)
{
    guint runs = 0;
    for (guint i = 0; i < studies->len; i++)
        runs += ((const WlStudy *)studies->pdata[i])->cases->len;
    return runs;
}

/* The largest runs start first, so that none of them is left to run alone at the end. */
static GArray *list_tasks(const GPtrArray *studies, gboolean with_keys, WlDigest *identity)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(WlTask));
    g_autoptr(WlHasher) hasher = wl_hasher_new();
    for (guint i = 0; i < studies->len; i++) {
        const WlStudy *study = studies->pdata[i];
        g_autoptr(GArray) keys = with_keys ? wl_study_keys(study) : NULL;
        for (guint j = 0; j < study->cases->len; j++) {
            WlTask task = {.one = &g_array_index(study->cases, WlCase, j), .study = study};
            if (keys)
                task.key = g_array_index(keys, WlDigest, j);
            WL_HASHER_ADD(hasher, task.key);
            g_array_append_val(tasks, task);
        }
    }
    *identity = wl_hasher_finish(hasher);
    g_array_sort(tasks, heaviest_first);
    return tasks;
}

/* From 0. Each hand is dealt from one shard further on than the last, so that the first shard does
 * not always get the heaviest, nor one shard all the runs of a slow load or model. */
static guint shard_of(guint place, guint shards)
{
    return (place + place / shards) % shards;
}

static gboolean is_settled(const WlTask *task, WlJournal *journal)
{
    if (task->one->result || task->one->failure)
        return TRUE;
    GBytes *record = journal ? wl_journal_find(journal, task->key) : NULL;
    return record && wl_case_restore(task->one, record);
}

/* Leaves the tasks that this shard has yet to make. */
static void take_saved(const WlRunner *runner, WlJournal *journal, GArray *tasks, WlRound *round,
                       guint *unsaved)
{
    guint left = 0;
    for (guint i = 0; i < tasks->len; i++) {
        WlTask task = g_array_index(tasks, WlTask, i);
        guint shard = shard_of(i, MAX(runner->shards, 1));
        if (runner->shard && shard + 1 != runner->shard)
            continue;
        round->own++;
        if (is_settled(&task, journal)) {
            round->saved++;
        } else {
            unsaved[shard]++;
            g_array_index(tasks, WlTask, left++) = task;
        }
    }
    g_array_set_size(tasks, left);
}

/* A scenario's parts may ask for the same run. It is made once, and the others take its result. */
static gboolean run_each_once(WlRunner *runner, WlJournal *journal, const GArray *tasks,
                              GError **error)
{
    if (!journal) /* so there are no keys */
        return wl_crew_run(runner, NULL, tasks, error);
    g_autoptr(GHashTable) firsts = g_hash_table_new(wl_digest_hash, wl_digest_equal);
    g_autoptr(GArray) distinct = g_array_new(FALSE, FALSE, sizeof(WlTask));
    for (guint i = 0; i < tasks->len; i++) {
        WlTask *task = &g_array_index(tasks, WlTask, i);
        if (g_hash_table_contains(firsts, &task->key))
            continue;
        g_hash_table_insert(firsts, &task->key, task->one);
        g_array_append_val(distinct, *task);
    }
    if (!wl_crew_run(runner, journal, distinct, error))
        return FALSE;
    for (guint i = 0; i < tasks->len; i++) {
        const WlTask *task = &g_array_index(tasks, WlTask, i);
        const WlCase *first = g_hash_table_lookup(firsts, &task->key);
        if (first == task->one || !(first->result || first->failure))
            continue;
        g_autoptr(GBytes) record = wl_case_record(first);
        (void)wl_case_restore(task->one, record);
    }
    return TRUE;
}

gboolean wl_runner_run(WlRunner *runner, const GPtrArray *studies, GError **error)
{
    g_autofree guint *unsaved = g_new0(guint, MAX(runner->shards, 1));
    WlRound round = {.runs = count_runs(studies), .unsaved = unsaved};
    /* A lone run has no others to wait for. */
    WlJournal *journal = runner->is_scratch && round.runs == 1 ? NULL : runner->journal;
    g_autoptr(GArray) all = list_tasks(studies, journal != NULL, &round.identity);
    g_autoptr(GArray) tasks = g_array_copy(all);
    take_saved(runner, journal, tasks, &round, unsaved);
    if (runner->begin && !runner->begin(runner->context, &round, error))
        return FALSE;
    if (!run_each_once(runner, journal, tasks, error))
        return FALSE;
    note_failures(runner, all);
    if (runner->failure && runner->stops_at_failure) {
        g_propagate_error(error, g_error_copy(runner->failure));
        return FALSE;
    }
    for (guint i = 0; i < studies->len; i++)
        conclude(studies->pdata[i]);
    return !runner->shard || wl_runner_stop(error);
}

void wl_runner_clear(WlRunner *runner)
{
    g_clear_error(&runner->failure);
}

gboolean wl_runner_stop(GError **error)
{
    g_set_error_literal(error, WL_ERROR, 0, "stopped, as asked");
    return FALSE;
}

gboolean wl_runner_has_stopped(const GError *error)
{
    return g_error_matches(error, WL_ERROR, 0);
}

gboolean wl_studies_run(const GPtrArray *studies, guint threads, WlStudyWatcher watcher,
                        void *context, guint *failed, GError **error)
{
    g_auto(WlRunner) runner = {
        .threads = threads, .watcher = watcher, .context = context, .stops_at_failure = TRUE};
    if (wl_runner_run(&runner, studies, error))
        return TRUE;
    (void)g_ptr_array_find((GPtrArray *)studies, runner.failed_study, failed);
    return FALSE;
}

gboolean wl_study_run(WlStudy *study, guint threads, WlStudyWatcher watcher, void *context,
                      GError **error)
{
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, study);
    guint failed = 0;
    return wl_studies_run(studies, threads, watcher, context, &failed, error);
}
