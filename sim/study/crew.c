#include "study/crew.h"

#include <math.h>

#include "base/error.h"
#include "study/footprint.h"
#include "study/result_record.h"

#define WATCH_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)
#define MARGIN 2 /* on a footprint, which leaves out queues */

typedef struct {
    WlRunner *runner;
    WlJournal *journal;
    const GArray *tasks;
    GMutex lock;
    GCond changed;
    guint size, next, done, working;
    gboolean is_stopping;
    GError *unsaved;
    /* Runs begin only while their footprints together fit the room that there was at first. */
    GCond memory_freed;
    double room, taken;
    guint running;
    guint64 begun;
} Crew;

/* A run writes its progress often, so each has a cache line of its own. */
typedef struct {
    Crew *crew;
    GThread *thread;
    gint progress;
    char gap[64];
} Worker;

/* A fault of the machine, unlike one of the input, may be gone the next time. */
static gboolean save(const Crew *crew, const WlTask *task, GError **error)
{
    if (!crew->journal || g_error_matches(task->one->failure, WL_ERROR, WL_ERROR_ENVIRONMENT))
        return TRUE;
    g_autoptr(GBytes) record = wl_case_record(task->one);
    gboolean is_scratch = crew->runner->is_scratch;
    if (wl_journal_save(crew->journal, task->key, record, is_scratch ? NULL : error))
        return TRUE;
    g_atomic_int_set(&crew->runner->cannot_save, TRUE);
    return is_scratch;
}

/* With the lock held, which it gives up meanwhile. Returns whether the run had any company. */
static gboolean simulate_in_turn(Worker *worker, WlCase *one, double footprint)
{
    Crew *crew = worker->crew;
    while (crew->running && crew->taken + footprint > crew->room)
        g_cond_wait(&crew->memory_freed, &crew->lock);
    gboolean has_company = crew->running++ > 0;
    guint64 begun = ++crew->begun;
    crew->taken += footprint;
    g_mutex_unlock(&crew->lock);
    one->result = wl_simulate(&one->run, &worker->progress, &one->failure);
    g_mutex_lock(&crew->lock);
    crew->taken = --crew->running ? crew->taken - footprint : 0;
    g_cond_broadcast(&crew->memory_freed);
    return has_company || crew->begun > begun;
}

/* A run that the machine fails beside others is made again by itself, as with one thread. */
static void simulate(Worker *worker, WlCase *one)
{
    double footprint = MARGIN * wl_run_footprint(&one->run);
    if (simulate_in_turn(worker, one, footprint) &&
        g_error_matches(one->failure, WL_ERROR, WL_ERROR_ENVIRONMENT)) {
        g_clear_error(&one->failure);
        simulate_in_turn(worker, one, INFINITY);
    }
}

static void *work(void *data)
{
    Worker *worker = data;
    Crew *crew = worker->crew;
    g_mutex_lock(&crew->lock);
    while (crew->next < crew->tasks->len && !crew->is_stopping) {
        const WlTask *task = &g_array_index(crew->tasks, WlTask, crew->next++);
        WlCase *one = task->one;
        simulate(worker, one);
        g_mutex_unlock(&crew->lock);
        g_autoptr(GError) unsaved = NULL;
        gboolean is_saved = save(crew, task, &unsaved);
        g_mutex_lock(&crew->lock);
        g_atomic_int_set(&worker->progress, 0);
        crew->done++;
        crew->is_stopping |= !is_saved || (one->failure && crew->runner->stops_at_failure);
        if (!crew->unsaved)
            crew->unsaved = g_steal_pointer(&unsaved);
    }
    crew->working--;
    g_cond_signal(&crew->changed);
    g_mutex_unlock(&crew->lock);
    return NULL;
}

/* The watcher is called without the lock, so that a stopped terminal stops no run. */
static void *watch(void *data)
{
    Worker *workers = data;
    Crew *crew = workers->crew;
    g_mutex_lock(&crew->lock);
    while (crew->working) {
        double done = crew->done;
        for (guint i = 0; i < crew->size; i++)
            done += g_atomic_int_get(&workers[i].progress) / 1000.0;
        g_mutex_unlock(&crew->lock);
        crew->runner->watcher(crew->runner->context, done, crew->tasks->len);
        g_mutex_lock(&crew->lock);
        if (crew->working)
            g_cond_wait_until(&crew->changed, &crew->lock, g_get_monotonic_time() + WATCH_INTERVAL);
    }
    g_mutex_unlock(&crew->lock);
    return NULL;
}

gboolean wl_crew_run(WlRunner *runner, WlJournal *journal, const GArray *tasks, GError **error)
{
    if (!tasks->len)
        return TRUE;
    guint count = CLAMP(runner->threads, 1, tasks->len);
    Crew crew = {
        .runner = runner, .journal = journal, .tasks = tasks, .size = count, .working = count};
    g_mutex_init(&crew.lock);
    g_cond_init(&crew.changed);
    g_cond_init(&crew.memory_freed);
    crew.room = count > 1 ? MIN(wl_memory_room("").bytes, G_MAXDOUBLE) : 0;
    g_autofree Worker *workers = g_new0(Worker, count);
    for (guint i = 0; i < count; i++)
        workers[i].crew = &crew;
    /* The last worker is the caller's thread, whose heap is the fastest. */
    GThread *watcher = runner->watcher ? g_thread_try_new("watch", watch, workers, NULL) : NULL;
    for (guint i = 0; i < count; i++) {
        if (i + 1 < count)
            workers[i].thread = g_thread_try_new("run", work, &workers[i], NULL);
        if (!workers[i].thread)
            work(&workers[i]);
    }
    if (watcher)
        g_thread_join(watcher);
    for (guint i = 0; i < count; i++)
        if (workers[i].thread)
            g_thread_join(workers[i].thread);
    g_mutex_clear(&crew.lock);
    g_cond_clear(&crew.changed);
    g_cond_clear(&crew.memory_freed);
    if (crew.unsaved)
        g_propagate_error(error, crew.unsaved);
    return !crew.unsaved;
}
