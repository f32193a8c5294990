/* One-sided calls. A put or get runs beside the program until its epoch closes. A fence is then a
 * barrier; post and complete are empty messages, for which start and wait wait.
 *
 * Left out: the messages of a lock, and waiting for another rank to release one. */
#include "workload/dumpi_rank.h"

enum { POSTED_TAG, COMPLETED_TAG };

typedef struct {
    guint32 request;
    gint64 target;
} Transfer;

typedef struct {
    WlDumpiCommunicator *communicator;
    GArray *transfers;         /* that are not yet waited for */
    GArray *targets, *origins; /* the groups of MPI_Win_start and MPI_Win_post, or NULL */
} Window;

static void set_group(GArray **slot, GArray *group)
{
    if (*slot)
        g_array_unref(*slot);
    *slot = group ? g_array_ref(group) : NULL;
}

static void close_window(WlDumpiRank *rank, Window *window)
{
    wl_dumpi_communicator_close(rank, window->communicator);
    g_array_unref(window->transfers);
    set_group(&window->targets, NULL);
    set_group(&window->origins, NULL);
    g_free(window);
}

void wl_dumpi_windows_end(WlDumpiRank *rank)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, rank->windows);
    for (void *window; g_hash_table_iter_next(&next, NULL, &window);)
        close_window(rank, window);
}

const WlDumpiCommunicator *wl_dumpi_window_communicator(const WlDumpiRank *rank, gint64 handle)
{
    const Window *window = g_hash_table_lookup(rank->windows, wl_dumpi_handle(handle));
    return window ? window->communicator : NULL;
}

static void forget(WlDumpiRank *rank, void *handle)
{
    Window *window = g_hash_table_lookup(rank->windows, handle);
    if (window)
        close_window(rank, window);
    g_hash_table_remove(rank->windows, handle);
}

static void create(WlDumpiRank *rank, void *handle)
{
    forget(rank, handle);
    WlDumpiCommunicator *parent = wl_dumpi_communicator(rank, wl_dumpi_value(rank, 3));
    WlDumpiCommunicator *own = parent ? wl_dumpi_communicator_for_window(rank, parent) : NULL;
    if (!own)
        return;
    wl_dumpi_imply(rank, parent, WL_BARRIER, 0);
    Window window = {own, g_array_new(FALSE, FALSE, sizeof(Transfer)), NULL, NULL};
    g_hash_table_insert(rank->windows, handle, g_memdup2(&window, sizeof window));
}

static void transfer(WlDumpiRank *rank, Window *window, guint call)
{
    Transfer begun = {0, wl_dumpi_value(rank, 2)};
    if (begun.target < 0) /* MPI_PROC_NULL */
        return;
    begun.request = wl_request_take(&rank->numbers);
    g_array_append_val(window->transfers, begun);
    WlOp op = {.kind = call == WL_DUMPI_GET ? WL_OP_GET : WL_OP_PUT,
               .flags = call == WL_DUMPI_ACCUMULATE ? WL_OP_ACCUMULATES : 0,
               .request = begun.request,
               .communicator = window->communicator->number,
               .peer = wl_dumpi_world_rank(rank, window->communicator, begun.target),
               .amount = wl_dumpi_bytes(rank, wl_dumpi_value(rank, 0), wl_dumpi_value(rank, 1))};
    wl_dumpi_add_bytes(rank, rank->record->id, op.amount);
    wl_dumpi_emit(rank, op);
}

/* Waits for the transfers with one target, or with WL_ANY for all. */
static void flush(WlDumpiRank *rank, Window *window, gint64 target)
{
    guint kept = 0;
    for (guint i = 0; i < window->transfers->len; i++) {
        Transfer begun = g_array_index(window->transfers, Transfer, i);
        if (target == WL_ANY || begun.target == target)
            wl_dumpi_wait(rank, begun.request);
        else
            g_array_index(window->transfers, Transfer, kept++) = begun;
    }
    g_array_set_size(window->transfers, kept);
}

static void notify(WlDumpiRank *rank, const Window *window, const GArray *group, WlOpKind kind,
                   gint32 tag)
{
    if (!group)
        wl_dumpi_omit(rank, " with an unknown group");
    for (guint i = 0; group && i < group->len; i++)
        wl_dumpi_emit(rank, (WlOp){.kind = (guint8)kind,
                                   .flags = WL_OP_IMPLIED,
                                   .communicator = window->communicator->number,
                                   .peer = (gint32)g_array_index(group, guint32, i),
                                   .tag = tag});
}

void wl_dumpi_read_window_call(WlDumpiRank *rank)
{
    guint call = rank->record->call->variant;
    void *handle = wl_dumpi_handle(call == WL_DUMPI_WIN_TEST ? wl_dumpi_value(rank, 0)
                                                             : wl_dumpi_last_value(rank));
    if (call == WL_DUMPI_WIN_CREATE) {
        create(rank, handle);
        return;
    }
    Window *window = g_hash_table_lookup(rank->windows, handle);
    if (!window) {
        wl_dumpi_omit(rank, " on a window whose members are unknown");
        return;
    }
    switch (call) {
    case WL_DUMPI_WIN_FREE:
    case WL_DUMPI_FENCE:
        flush(rank, window, WL_ANY);
        wl_dumpi_imply(rank, window->communicator, WL_BARRIER, 0);
        if (call == WL_DUMPI_WIN_FREE)
            forget(rank, handle);
        break;
    case WL_DUMPI_LOCK:
        break;
    case WL_DUMPI_UNLOCK:
        if (wl_dumpi_value(rank, 0) >= 0)
            flush(rank, window, wl_dumpi_value(rank, 0));
        break;
    case WL_DUMPI_POST:
        set_group(&window->origins, wl_dumpi_group(rank, wl_dumpi_value(rank, 0)));
        notify(rank, window, window->origins, WL_OP_SEND, POSTED_TAG);
        break;
    case WL_DUMPI_WIN_START:
        set_group(&window->targets, wl_dumpi_group(rank, wl_dumpi_value(rank, 0)));
        notify(rank, window, window->targets, WL_OP_RECEIVE, POSTED_TAG);
        break;
    case WL_DUMPI_COMPLETE:
        flush(rank, window, WL_ANY);
        notify(rank, window, window->targets, WL_OP_SEND, COMPLETED_TAG);
        break;
    case WL_DUMPI_WIN_WAIT:
    case WL_DUMPI_WIN_TEST:
        notify(rank, window, window->origins, WL_OP_RECEIVE, COMPLETED_TAG);
        break;
    default:
        transfer(rank, window, call);
    }
}
