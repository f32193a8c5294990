/* One-sided calls. A put or get stays in its window's list until a synchronisation waits for it.
 *
 *   fence             waits for all, then a barrier
 *   lock              an empty get from the target; nothing for MPI_Win_lock_all, which libraries
 *                     put off or keep local
 *   flush, unlock     waits for those to the target, or to all
 *   local flush       the same, for gets only
 *   post, start       an empty message from each target to each origin
 *   complete, wait    waits for all, then an empty message from each origin to each target
 *
 * Left out: waiting for a lock that another rank holds. */
#include "workload/recording_rank.h"

enum { MOST_UNFLUSHED = 4096 }; /* then the older half is waited for */
enum { TAG_POST, TAG_COMPLETE };

typedef struct {
    guint64 id; /* of the program's request, or 0 */
    guint32 number;
    gint32 target;
    gboolean is_get;
} Access;

static void flush(WlRecordedRank *rank, WlRankCommunicator *window, gint32 target,
                  gboolean only_gets)
{
    if (!window->unflushed)
        return;
    guint kept = 0;
    for (guint i = 0; i < window->unflushed->len; i++) {
        Access access = g_array_index(window->unflushed, Access, i);
        if ((target == WL_ANY || access.target == target) && (access.is_get || !only_gets))
            wl_rank_wait(rank, access.number);
        else
            g_array_index(window->unflushed, Access, kept++) = access;
    }
    g_array_set_size(window->unflushed, kept);
}

gboolean wl_rank_take_access(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    const guint64 *fields = record->fields;
    WlRankCommunicator *window = wl_rank_communicator(rank, fields[WL_FIELD_COMMUNICATOR], error);
    WlOp op = {.kind = record->kind == WL_RECORD_GET ? WL_OP_GET : WL_OP_PUT};
    if (!window || !wl_rank_peer(rank, window, fields[WL_FIELD_PEER], &op.peer, error) ||
        !wl_rank_take_bytes(fields[WL_FIELD_BYTES], &op.amount, error))
        return FALSE;
    if (!window->unflushed)
        window->unflushed = g_array_new(FALSE, FALSE, sizeof(Access));
    if (window->unflushed->len == MOST_UNFLUSHED) {
        for (guint i = 0; i < MOST_UNFLUSHED / 2; i++)
            wl_rank_wait(rank, g_array_index(window->unflushed, Access, i).number);
        g_array_remove_range(window->unflushed, 0, MOST_UNFLUSHED / 2);
    }
    if (fields[WL_FIELD_FLAGS] & WL_RECORDED_ACCUMULATES)
        op.flags |= WL_OP_ACCUMULATES;
    if (fields[WL_FIELD_FLAGS] & WL_RECORDED_IMPLIED)
        op.flags |= WL_OP_IMPLIED;
    else
        wl_rank_add_bytes(rank, op.amount);
    op.communicator = window->number;
    op.request = wl_request_take(&rank->numbers);
    wl_rank_emit(rank, op);
    Access access = {fields[WL_FIELD_REQUEST], op.request, op.peer, op.kind == WL_OP_GET};
    g_array_append_val(window->unflushed, access);
    if (access.id)
        wl_map_claim(&rank->window_requests, (WlKey){access.id, 0})->value =
            (guint32)fields[WL_FIELD_COMMUNICATOR];
    return TRUE;
}

/* A put's request ends when its buffer is free, so only a get's has to wait for the target. */
gboolean wl_rank_end_access(WlRecordedRank *rank, guint64 id, gboolean waits)
{
    WlMapSlot *slot = wl_map_find(&rank->window_requests, (WlKey){id, 0});
    if (!slot)
        return FALSE;
    const WlRankCommunicator *window = wl_rank_communicator(rank, slot->value, NULL);
    wl_map_remove(&rank->window_requests, slot);
    for (guint i = window && window->unflushed ? window->unflushed->len : 0; i-- > 0;) {
        Access *access = &g_array_index(window->unflushed, Access, i);
        if (access->id != id)
            continue;
        access->id = 0;
        if (waits && access->is_get) {
            wl_rank_wait(rank, access->number);
            g_array_remove_index(window->unflushed, i);
        }
        break;
    }
    return TRUE;
}

static void notify(WlRecordedRank *rank, const WlRankCommunicator *window, WlOpKind kind,
                   const GArray *peers, gint32 tag)
{
    for (guint i = 0; peers && i < peers->len; i++)
        wl_rank_emit(rank, (WlOp){.kind = (guint8)kind,
                                  .flags = kind == WL_OP_SEND ? WL_OP_IMPLIED | WL_OP_BUFFERED
                                                              : WL_OP_IMPLIED,
                                  .communicator = window->number,
                                  .peer = g_array_index(peers, gint32, i),
                                  .tag = tag});
}

static void keep(GArray **place, GArray *peers)
{
    g_clear_pointer(place, g_array_unref);
    *place = g_array_ref(peers);
}

gboolean wl_rank_take_epoch(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    WlRankCommunicator *window =
        wl_rank_communicator(rank, record->fields[WL_FIELD_COMMUNICATOR], error);
    if (!window)
        return FALSE;
    g_autoptr(GArray) peers = g_array_new(FALSE, FALSE, sizeof(gint32));
    gint32 peer = WL_ANY;
    for (guint32 i = WL_FIELD_OWN + 1; i < record->count; i++) {
        if (!wl_rank_peer(rank, window, record->fields[i], &peer, error))
            return FALSE;
        g_array_append_val(peers, peer);
    }
    const GArray *checked = record->fields[WL_FIELD_FLAGS] & WL_RECORDED_NO_CHECK ? NULL : peers;
    switch (record->fields[WL_FIELD_OWN]) {
    case WL_EPOCH_FENCE:
        flush(rank, window, WL_ANY, FALSE);
        wl_rank_emit(rank, (WlOp){.kind = WL_OP_COLLECTIVE,
                                  .flags = WL_OP_IMPLIED,
                                  .collective = WL_BARRIER,
                                  .communicator = window->number,
                                  .member = window->member});
        return TRUE;
    case WL_EPOCH_LOCK:
        notify(rank, window, WL_OP_GET, checked, 0);
        return TRUE;
    case WL_EPOCH_FLUSH:
    case WL_EPOCH_FLUSH_LOCAL:
        flush(rank, window, peer, record->fields[WL_FIELD_OWN] == WL_EPOCH_FLUSH_LOCAL);
        return TRUE;
    case WL_EPOCH_POST:
        keep(&window->origins, peers);
        notify(rank, window, WL_OP_SEND, checked, TAG_POST);
        return TRUE;
    case WL_EPOCH_START:
        keep(&window->targets, peers);
        notify(rank, window, WL_OP_RECEIVE, checked, TAG_POST);
        return TRUE;
    case WL_EPOCH_COMPLETE:
        flush(rank, window, WL_ANY, FALSE);
        notify(rank, window, WL_OP_SEND, window->targets, TAG_COMPLETE);
        return TRUE;
    case WL_EPOCH_WAIT:
        notify(rank, window, WL_OP_RECEIVE, window->origins, TAG_COMPLETE);
        return TRUE;
    default:
        return wl_refuse_record(error, "the synchronisation is of no known kind");
    }
}
