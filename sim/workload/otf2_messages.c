/* Messages and collectives. A nonblocking receive's sender and size come only with its completion,
 * so ops are held back while a request before them is still open. */
#include "base/error.h"
#include "workload/otf2_thread.h"
#include "workload/tape.h"

#define DROPPED G_MAXUINT8 /* as an op's kind */
#define UNRESOLVED (G_MAXUINT8 - 1)

static void release_held(WlOtf2Thread *thread)
{
    for (; thread->held_next < thread->held->len; thread->held_next++) {
        const WlOp *op = &g_array_index(thread->held, WlOp, thread->held_next);
        if (op->kind == UNRESOLVED)
            break;
        if (op->kind != DROPPED)
            wl_tape_add(thread->workload, thread->thread, op);
    }
    if (2 * thread->held_next >= thread->held->len) {
        g_array_remove_range(thread->held, 0, thread->held_next);
        thread->held_before += thread->held_next;
        thread->held_next = 0;
    }
}

void wl_otf2_emit(WlOtf2Thread *thread, WlOp op)
{
    op.place = thread->position;
    if (thread->held->len || op.kind == UNRESOLVED)
        g_array_append_val(thread->held, op);
    else
        wl_tape_add(thread->workload, thread->thread, &op);
}

void wl_otf2_wait_for(WlOtf2Thread *thread, guint32 request)
{
    wl_otf2_emit(thread, (WlOp){.kind = WL_OP_WAIT, .request = request});
    wl_request_return(&thread->numbers, request);
}

/* For an event that shows the open call to be one that communicates. */
static WlOtf2Thread *at_record(void *data, OTF2_TimeStamp time, uint64_t position)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    if (!thread->ended)
        wl_otf2_compute_until(thread, thread->call ? thread->call_start : time);
    thread->call_has_records = TRUE;
    return thread;
}

static OTF2_CallbackCode outcome(const WlOtf2Thread *thread)
{
    return thread->error ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static const WlOtf2Communicator *find_communicator(WlOtf2Thread *thread, OTF2_CommRef id)
{
    const WlOtf2Communicator *found =
        g_hash_table_lookup(thread->archive->definitions->communicators, GUINT_TO_POINTER(id));
    if (!found)
        wl_error_set(
            &thread->error, WL_ERROR_INPUT,
            "communicator %u is undefined, or is an intercommunicator, which cannot be replayed",
            id);
    return found;
}

static gboolean fill_message(WlOtf2Thread *thread, WlOp *op, uint32_t peer, OTF2_CommRef id,
                             uint32_t tag, uint64_t bytes)
{
    const WlOtf2Communicator *found = find_communicator(thread, id);
    if (!found)
        return FALSE;
    const WlCommunicator *communicator = wl_workload_communicator(thread->workload, found->number);
    if (peer >= (found->global_ranks ? thread->workload->ranks : communicator->size))
        return wl_refuse(&thread->error, "peer %u is not in communicator %u; the trace is damaged",
                         peer, id);
    if (bytes > WL_BYTES_LIMIT)
        return wl_refuse(&thread->error, "the message is larger than the limit of 1 TiB");
    op->communicator = found->number;
    op->peer = (gint32)(found->is_self        ? thread->rank->rank
                        : found->global_ranks ? peer
                                              : communicator->members[peer]);
    op->tag = (gint32)tag;
    op->amount = (WlBytes)bytes;
    thread->call_bytes += op->kind == WL_OP_SEND || !thread->sendrecv_request ? bytes : 0;
    op->flags = op->kind == WL_OP_SEND && thread->call ? thread->call->send_flags : 0;
    return TRUE;
}

static guint32 open_request(WlOtf2Thread *thread, uint64_t id)
{
    return wl_map_claim(&thread->requests, (WlKey){id, 0})->value =
               wl_request_take(&thread->numbers);
}

static OTF2_CallbackCode on_send(WL_OTF2_EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                 uint64_t bytes)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_SEND};
    if (thread->call && thread->call->kind == WL_REGION_SENDRECV)
        op.request = thread->sendrecv_request = wl_request_take(&thread->numbers);
    if (fill_message(thread, &op, peer, id, tag, bytes))
        wl_otf2_emit(thread, op);
    return outcome(thread);
}

static OTF2_CallbackCode on_isend(WL_OTF2_EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                  uint64_t bytes, uint64_t request)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_SEND, .request = open_request(thread, request)};
    if (fill_message(thread, &op, peer, id, tag, bytes))
        wl_otf2_emit(thread, op);
    return outcome(thread);
}

static OTF2_CallbackCode on_receive(WL_OTF2_EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                    uint64_t bytes)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_RECEIVE};
    if (fill_message(thread, &op, peer, id, tag, bytes))
        wl_otf2_emit(thread, op);
    return outcome(thread);
}

/* A nonblocking receive or collective begins. */
static OTF2_CallbackCode on_request(WL_OTF2_EVENT, uint64_t request)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    wl_map_claim(&thread->unresolved, (WlKey){request, 0})->value =
        thread->held_before + thread->held->len;
    wl_otf2_emit(thread, (WlOp){.kind = UNRESOLVED, .request = open_request(thread, request)});
    return OTF2_CALLBACK_SUCCESS;
}

/* Puts the finished op where its request began. One that another thread began is posted now. */
static void resolve(WlOtf2Thread *thread, uint64_t request, WlOp op)
{
    WlMapSlot *slot = wl_map_find(&thread->unresolved, (WlKey){request, 0});
    if (!slot) {
        if (op.kind != DROPPED)
            wl_otf2_emit(thread, op);
        return;
    }
    WlOp *held = &g_array_index(thread->held, WlOp, slot->value - thread->held_before);
    op.request = held->request;
    op.place = held->place;
    *held = op;
    wl_map_remove(&thread->unresolved, slot);
    release_held(thread);
}

static void close_request(WlOtf2Thread *thread, uint64_t request)
{
    WlMapSlot *slot = wl_map_find(&thread->requests, (WlKey){request, 0});
    if (slot) {
        wl_otf2_wait_for(thread, slot->value);
        wl_map_remove(&thread->requests, slot);
    }
}

static OTF2_CallbackCode on_irecv_done(WL_OTF2_EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                       uint64_t bytes, uint64_t request)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_RECEIVE};
    if (fill_message(thread, &op, peer, id, tag, bytes)) {
        resolve(thread, request, op);
        close_request(thread, request);
    }
    return outcome(thread);
}

static OTF2_CallbackCode on_isend_done(WL_OTF2_EVENT, uint64_t request)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    /* Score-P also writes this record for MPI_Request_free, which does not wait. */
    if (!thread->call || thread->call->kind != WL_REGION_LOCAL)
        close_request(thread, request);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_cancelled(WL_OTF2_EVENT, uint64_t request)
{
    resolve(at_record(data, time, position), request, (WlOp){.kind = DROPPED});
    return OTF2_CALLBACK_SUCCESS;
}

static gboolean find_member(const WlCommunicator *communicator, guint32 rank, guint32 *member)
{
    *member = rank < communicator->size && communicator->members[rank] == rank ? rank : 0;
    while (*member < communicator->size && communicator->members[*member] != rank)
        (*member)++;
    return *member < communicator->size;
}

/* Leaves the op DROPPED if the record is of no collective that moves data. */
static gboolean fill_collective(WlOtf2Thread *thread, WlOp *op, OTF2_CollectiveOp operation,
                                OTF2_CommRef id, uint32_t root, uint64_t sent, uint64_t received)
{
    op->kind = DROPPED;
    if (operation >= OTF2_COLLECTIVE_OP_CREATE_HANDLE)
        return TRUE;
    const WlOtf2Communicator *found = find_communicator(thread, id);
    if (!found)
        return FALSE;
    const WlCommunicator *communicator = wl_workload_communicator(thread->workload, found->number);
    root = root == OTF2_UNDEFINED_UINT32 || found->is_self ? 0 : root;
    if (!found->is_self) {
        WlMapSlot *known = wl_map_claim(&thread->members, (WlKey){id, 0});
        if (!known->value && find_member(communicator, thread->rank->rank, &op->member))
            known->value = op->member + 1;
        if (found->global_ranks && !find_member(communicator, root, &root))
            root = 0;
        if (!known->value || root >= communicator->size)
            return wl_refuse(&thread->error,
                             "the caller or root is not in communicator %u; the trace is damaged",
                             id);
        op->member = known->value - 1;
    }
    if (MAX(sent, received) > WL_BYTES_LIMIT)
        return wl_refuse(&thread->error, "the collective moves more than the limit of 1 TiB");
    op->kind = WL_OP_COLLECTIVE;
    op->communicator = found->number;
    op->peer = (gint32)root;
    thread->call_bytes +=
        (guint64)wl_otf2_sizes_fill(&thread->archive->sizes, thread->rank->rank, operation,
                                    (WlBytes)sent, (WlBytes)received, op);
    return TRUE;
}

static OTF2_CallbackCode on_collective(WL_OTF2_EVENT, OTF2_CollectiveOp operation, OTF2_CommRef id,
                                       uint32_t root, uint64_t sent, uint64_t received)
{
    WlOp op = {0};
    if (fill_collective(wl_otf2_at_event(data, time, position), &op, operation, id, root, sent,
                        received) &&
        op.kind != DROPPED)
        wl_otf2_emit(at_record(data, time, position), op);
    return outcome(data);
}

static OTF2_CallbackCode on_collective_done(WL_OTF2_EVENT, OTF2_CollectiveOp operation,
                                            OTF2_CommRef id, uint32_t root, uint64_t sent,
                                            uint64_t received, uint64_t request)
{
    WlOtf2Thread *thread = at_record(data, time, position);
    WlOp op = {0};
    if (fill_collective(thread, &op, operation, id, root, sent, received)) {
        resolve(thread, request, op);
        close_request(thread, request);
    }
    return outcome(thread);
}

void wl_otf2_listen_to_messages(OTF2_EvtReaderCallbacks *calls)
{
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(calls, on_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(calls, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(calls, on_isend_done);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(calls, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(calls, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(calls, on_irecv_done);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(calls, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(calls, on_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(calls, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(calls, on_collective_done);
}

void wl_otf2_end_requests(WlOtf2Thread *thread, const char *file)
{
    for (guint i = thread->held_next; i < thread->held->len && !thread->error; i++) {
        WlOp *op = &g_array_index(thread->held, WlOp, i);
        if (op->kind != UNRESOLVED)
            continue;
        if (!thread->archive->definitions->from_scorep)
            wl_error_set(&thread->error, WL_ERROR_INPUT,
                         "%s, event %u: the trace never says what this request received, as "
                         "happens with EZTrace; record with Score-P",
                         file, op->place);
        op->kind = DROPPED;
        wl_omissions_add(thread->archive->skipped, "requests that never complete", 1);
    }
    release_held(thread);
}
