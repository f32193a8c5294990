#include "study/explain/explain.h"

#include "base/error.h"
#include "base/warnings.h"
#include "study/bench.h"
#include "study/explain/sums.h"

typedef struct {
    WlBenchmarkWatcher watcher;
    const WlStage *stage;
    WlChain *chain;
    guint32 slowest_rank;
    gboolean follows_slowest;
    GArray *ended; /* WlTime: the last iteration of each rank that is followed */
    guint32 first_followed;
    double operations;    /* in an iteration */
    WlStageSums *sums[2]; /* of the warm-up, which counts if there is nothing else, and after it */
    guint64 walks[2];
} Follower;

static void clear_follower(Follower *follower)
{
    wl_chain_free(follower->chain);
    g_array_unref(follower->ended);
    for (gsize i = 0; i < G_N_ELEMENTS(follower->sums); i++)
        g_clear_pointer(&follower->sums[i], wl_stage_sums_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, clear_follower)

static void begin(WlBenchmarkWatcher *watcher, guint32 first_timed, guint32 timed_ranks,
                  double operations)
{
    Follower *follower = (Follower *)watcher;
    wl_chain_clear(follower->chain);
    follower->first_followed = follower->follows_slowest ? follower->slowest_rank : first_timed;
    g_array_set_size(g_array_set_size(follower->ended, 0),
                     follower->follows_slowest ? 1 : timed_ranks);
    follower->operations = operations;
    for (gsize i = 0; i < G_N_ELEMENTS(follower->sums); i++) {
        g_clear_pointer(&follower->sums[i], wl_stage_sums_free);
        follower->sums[i] =
            wl_stage_sums_new(follower->stage->cluster, follower->stage->run->bytes > 0);
        follower->walks[i] = 0;
    }
}

static void timed(WlBenchmarkWatcher *watcher, guint32 rank, gboolean warm, WlTime began,
                  WlTime ended)
{
    Follower *follower = (Follower *)watcher;
    if (rank - follower->first_followed >= follower->ended->len)
        return;
    wl_chain_resume(follower->chain, rank, ended);
    wl_stage_sums_add(follower->sums[warm], follower->chain, rank, began, ended);
    follower->walks[warm]++;
    g_array_index(follower->ended, WlTime, rank - follower->first_followed) = ended;
    if (!wl_chain_is_due(follower->chain))
        return;
    for (guint i = 0; i < follower->ended->len; i++)
        ended = MIN(ended, g_array_index(follower->ended, WlTime, i));
    wl_chain_forget(follower->chain, ended);
}

static gboolean follow(const WlCase *one, WlExplanation *explanation, GError **error)
{
    const WlSystem *system = one->run.system;
    g_auto(WlStage) stage = {.run = &one->run};
    g_auto(Follower) follower = {
        .watcher = {begin, timed},
        .stage = &stage,
        .chain = wl_chain_new(one->result->ranks, system ? system->node.nic.count : 1),
        .slowest_rank = one->result->benchmark.slowest_rank,
        .follows_slowest = one->run.benchmark.shape > WL_INCAST,
        .ended = g_array_new(FALSE, TRUE, sizeof(WlTime)),
    };
    stage.observer = wl_chain_observer(follower.chain);
    g_autoptr(WlResult) again = g_new0(WlResult, 1);
    again->warnings = wl_warnings_new();
    if (!wl_stage_set(&stage, again->warnings, error) ||
        !wl_stage_benchmark(&stage, &follower.watcher, again, error))
        return FALSE;
    if (wl_chain_is_full(follower.chain))
        return wl_refuse(error,
                         "the operation has more than %d million steps, which is too many to "
                         "explain; take fewer nodes or a smaller size",
                         WL_LONGEST_CHAIN / 1000000);
    gboolean warm = follower.walks[TRUE] > 0;
    wl_stage_sums_explain(follower.sums[warm], follower.chain,
                          (double)follower.walks[warm] * follower.operations, explanation);
    explanation->follows_slowest = follower.follows_slowest;
    return TRUE;
}

typedef struct {
    const WlCase *one;
    WlExplanation *explanation;
    const WlExplanation *like; /* an earlier one on the same machine, or NULL */
    GError *error;
} Task;

static void explain(void *data, G_GNUC_UNUSED void *context)
{
    Task *task = data;
    if (follow(task->one, task->explanation, &task->error) && !task->like)
        wl_effective_measure(&task->one->run, task->one->result->nodes == 1,
                             &task->explanation->effective, &task->error);
}

static void clear_stage(void *stage)
{
    g_free(((WlExplainedStage *)stage)->name);
}

static void free_explanation(void *data)
{
    WlExplanation *explanation = data;
    g_array_unref(explanation->stages);
    g_free(explanation->bottleneck);
    g_free(explanation);
}

static gboolean share_a_machine(const WlCase *a, const WlCase *b)
{
    return a->run.system == b->run.system && a->run.model == b->run.model &&
           (a->result->nodes == 1) == (b->result->nodes == 1);
}

GPtrArray *wl_study_explain(const WlStudy *study, guint threads, GError **error)
{
    g_autoptr(GPtrArray) explanations = g_ptr_array_new_with_free_func(free_explanation);
    g_autofree Task *tasks = g_new0(Task, study->cases->len);
    GThreadPool *pool = g_thread_pool_new(explain, NULL, (gint)threads, FALSE, NULL);
    for (guint i = 0; i < study->cases->len; i++) {
        Task *task = &tasks[i];
        *task = (Task){.one = &g_array_index(study->cases, WlCase, i),
                       .explanation = g_new0(WlExplanation, 1)};
        task->explanation->stages = g_array_new(FALSE, FALSE, sizeof(WlExplainedStage));
        g_array_set_clear_func(task->explanation->stages, clear_stage);
        g_ptr_array_add(explanations, task->explanation);
        if (i > 0 && share_a_machine(task->one, task[-1].one))
            task->like = task[-1].explanation;
        g_thread_pool_push(pool, task, NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
    gboolean fine = TRUE;
    for (Task *task = tasks; task < tasks + study->cases->len; task++) {
        if (task->like)
            task->explanation->effective = task->like->effective;
        if (task->error && fine) {
            g_propagate_prefixed_error(error, g_steal_pointer(&task->error),
                                       "on %s: ", task->one->system_name);
            fine = FALSE;
        }
        g_clear_error(&task->error);
    }
    return fine ? g_steal_pointer(&explanations) : NULL;
}
