#include "base/parallel.h"

enum { FEWEST_TURNS = 16 }; /* for each thread */

typedef struct {
    WlTurn turn;
    void *context;
    guint count;
    GMutex lock;
    guint next, failed;
    GError *failure;
} Loop;

static void *take_turns(void *data)
{
    Loop *loop = data;
    g_mutex_lock(&loop->lock);
    while (loop->next < loop->count && !loop->failure) {
        guint index = loop->next++;
        g_mutex_unlock(&loop->lock);
        g_autoptr(GError) failure = NULL;
        gboolean fine = loop->turn(loop->context, index, &failure);
        g_mutex_lock(&loop->lock);
        if (!fine && (!loop->failure || index < loop->failed)) {
            g_clear_error(&loop->failure);
            loop->failure = g_steal_pointer(&failure);
            loop->failed = index;
        }
    }
    g_mutex_unlock(&loop->lock);
    return NULL;
}

gboolean wl_parallel_for(guint count, guint threads, WlTurn turn, void *context, GError **error)
{
    Loop loop = {.turn = turn, .context = context, .count = count};
    g_mutex_init(&loop.lock);
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    for (guint i = 1; i < MIN(threads, count / FEWEST_TURNS); i++) {
        GThread *thread = g_thread_try_new("loop", take_turns, &loop, NULL);
        if (thread)
            g_ptr_array_add(helpers, thread);
    }
    take_turns(&loop);
    for (guint i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    g_mutex_clear(&loop.lock);
    if (loop.failure)
        g_propagate_error(error, loop.failure);
    return !loop.failure;
}
