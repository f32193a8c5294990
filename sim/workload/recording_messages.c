/* Sends, receives, probes, collectives, and the ends of their requests. */
#include "workload/given_bytes.h"
#include "workload/recording_rank.h"

/* A freed request keeps its number until so many more have been freed; then the replay waits. */
enum { MOST_FREED = 1 << 16 };

static const WlCollective COLLECTIVES[WL_RECORDED_COLLECTIVES] = {
    [WL_RECORDED_BARRIER] = WL_BARRIER,
    [WL_RECORDED_BCAST] = WL_BCAST,
    [WL_RECORDED_REDUCE] = WL_REDUCE,
    [WL_RECORDED_ALLREDUCE] = WL_ALLREDUCE,
    [WL_RECORDED_GATHER] = WL_GATHER,
    [WL_RECORDED_GATHERV] = WL_GATHERV,
    [WL_RECORDED_SCATTER] = WL_SCATTER,
    [WL_RECORDED_SCATTERV] = WL_SCATTERV,
    [WL_RECORDED_ALLGATHER] = WL_ALLGATHER,
    [WL_RECORDED_ALLGATHERV] = WL_ALLGATHERV,
    [WL_RECORDED_ALLTOALL] = WL_ALLTOALL,
    [WL_RECORDED_ALLTOALLV] = WL_ALLTOALLV,
    [WL_RECORDED_REDUCE_SCATTER] = WL_REDUCE_SCATTER,
    [WL_RECORDED_SCAN] = WL_SCAN,
    [WL_RECORDED_EXSCAN] = WL_EXSCAN,
};

/* Takes a number on the tape, and puts it before `first`, the request's other numbers. */
static guint32 take_number(WlRecordedRank *rank, guint32 first)
{
    guint32 number = wl_request_take(&rank->numbers);
    if (number >= rank->next_numbers->len)
        g_array_set_size(rank->next_numbers, number + 1);
    g_array_index(rank->next_numbers, guint32, number) = first;
    return number;
}

static gboolean open_request(WlRecordedRank *rank, guint64 id, guint32 first, GError **error)
{
    if (wl_map_find(&rank->requests, (WlKey){id, 0}))
        return wl_refuse_record(error, "the request is already in use");
    wl_map_claim(&rank->requests, (WlKey){id, 0})->value = first;
    return TRUE;
}

static void wait_for_all(WlRecordedRank *rank, guint32 first)
{
    for (guint32 number = first; number;
         number = g_array_index(rank->next_numbers, guint32, number))
        wl_rank_wait(rank, number);
}

/* Emits an op, under the record's request if it has one. */
static gboolean emit_requested(WlRecordedRank *rank, const WlRecord *record, WlOp op,
                               GError **error)
{
    guint64 id = record->fields[WL_FIELD_REQUEST];
    op.request = id ? take_number(rank, 0) : 0;
    wl_rank_emit(rank, op);
    return !id || open_request(rank, id, op.request, error);
}

gboolean wl_rank_take_ending(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    gboolean waits = record->kind == WL_RECORD_DONE;
    if (wl_rank_end_access(rank, record->fields[0], waits))
        return TRUE;
    WlMapSlot *slot = wl_map_find(&rank->requests, (WlKey){record->fields[0], 0});
    if (!slot)
        return wl_refuse_record(error, "the request that ends here never began");
    guint32 first = slot->value;
    wl_map_remove(&rank->requests, slot);
    if (waits)
        wait_for_all(rank, first);
    else if (first)
        g_queue_push_tail(&rank->freed, GUINT_TO_POINTER(first));
    if (rank->freed.length > MOST_FREED)
        wait_for_all(rank, GPOINTER_TO_UINT(g_queue_pop_head(&rank->freed)));
    return TRUE;
}

/* Gives a nonblocking receive the message that it got. Returns whether it is to be replayed. */
static gboolean settle_receive(WlRecordedRank *rank, WlRecordedOutcome outcome,
                               WlRecordedOutcome *message)
{
    if (outcome.kind == WL_RECORD_DONE) {
        *message = outcome;
        return TRUE;
    }
    gboolean is_cut = !outcome.kind && !rank->has_end;
    if (message->peer && message->tag && (is_cut || outcome.kind == WL_RECORD_FREED))
        return TRUE;
    if (!is_cut)
        wl_rank_skip(rank, "receives that the program never completes");
    return FALSE;
}

gboolean wl_rank_take_message(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    const guint64 *fields = record->fields;
    const WlRankCommunicator *communicator =
        wl_rank_communicator(rank, fields[WL_FIELD_COMMUNICATOR], error);
    if (!communicator)
        return FALSE;
    WlRecordedOutcome message = {0, fields[WL_FIELD_PEER], fields[WL_FIELD_TAG],
                                 fields[WL_FIELD_BYTES]};
    guint64 id = fields[WL_FIELD_REQUEST];
    if (id) {
        WlRecordedOutcome outcome = {0};
        if (record->kind == WL_RECORD_PROBE)
            return wl_refuse_record(error, "a probe has a request");
        if (!wl_outcomes_next(rank->outcomes, &outcome))
            return wl_refuse(error, "the file changed while it was read; wait for the job to end");
        if (outcome.kind == WL_RECORD_CANCELLED ||
            (record->kind == WL_RECORD_RECEIVE && !settle_receive(rank, outcome, &message)))
            return open_request(rank, id, 0, error);
    }
    if (message.tag - 1 > G_MAXINT32)
        return wl_refuse_record(error, "the tag is out of range");
    WlOp op = {.kind = record->kind == WL_RECORD_SEND      ? WL_OP_SEND
                       : record->kind == WL_RECORD_RECEIVE ? WL_OP_RECEIVE
                                                           : WL_OP_PROBE,
               .communicator = communicator->number,
               .tag = (gint32)(message.tag - 1)};
    if (op.kind == WL_OP_SEND)
        op.flags = fields[WL_FIELD_FLAGS] & WL_RECORDED_SYNCHRONOUS ? WL_OP_SYNCHRONOUS
                   : fields[WL_FIELD_FLAGS] & WL_RECORDED_BUFFERED  ? WL_OP_BUFFERED
                                                                    : 0;
    if (!wl_rank_peer(rank, communicator, message.peer, &op.peer, error) ||
        !wl_rank_take_bytes(message.bytes, &op.amount, error))
        return FALSE;
    if (op.kind != WL_OP_PROBE)
        wl_rank_add_bytes(rank, op.amount);
    return emit_requested(rank, record, op, error);
}

static gboolean takes_counts(WlCollective collective)
{
    return collective == WL_SCATTERV || collective == WL_ALLGATHERV || collective == WL_ALLTOALLV ||
           collective == WL_REDUCE_SCATTER;
}

gboolean wl_rank_take_collective(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    enum { WHICH = WL_FIELD_OWN, ROOT, BYTES, COUNTS };
    const guint64 *fields = record->fields;
    const WlRankCommunicator *communicator =
        wl_rank_communicator(rank, fields[WL_FIELD_COMMUNICATOR], error);
    if (!communicator)
        return FALSE;
    guint32 size = wl_workload_communicator(rank->workload, communicator->number)->size;
    guint32 count = record->count - COUNTS;
    if (fields[WHICH] >= WL_RECORDED_COLLECTIVES || fields[ROOT] >= size ||
        (count && (count != size || !takes_counts(COLLECTIVES[fields[WHICH]]))))
        return wl_refuse_record(error, "the collective does not fit its communicator");
    g_autofree WlBytes *counts = g_new(WlBytes, count);
    WlOp op = {.kind = WL_OP_COLLECTIVE,
               .flags = fields[WL_FIELD_FLAGS] & WL_RECORDED_IMPLIED ? WL_OP_IMPLIED : 0,
               .collective = (guint8)COLLECTIVES[fields[WHICH]],
               .communicator = communicator->number,
               .peer = (gint32)fields[ROOT],
               .member = communicator->member,
               .counts = counts};
    if (!wl_rank_take_bytes(fields[BYTES], &op.amount, error))
        return FALSE;
    for (guint32 i = 0; i < count; i++) {
        if (!wl_rank_take_bytes(fields[COUNTS + i], &counts[i], error))
            return FALSE;
        op.amount = MAX(op.amount, counts[i]);
    }
    if (!op.flags)
        wl_rank_add_bytes(rank, wl_given_bytes(&op, size));
    return emit_requested(rank, record, op, error);
}

gboolean wl_rank_take_neighbours(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    enum { SOURCES = WL_FIELD_OWN, FIRST };
    const guint64 *fields = record->fields;
    WlRankCommunicator *communicator =
        wl_rank_communicator(rank, fields[WL_FIELD_COMMUNICATOR], error);
    if (!communicator)
        return FALSE;
    if (fields[SOURCES] > record->count - FIRST || (record->count - FIRST - fields[SOURCES]) % 2)
        return wl_refuse_record(error, "the lists of neighbours do not fit the record");
    guint32 first = 0;
    for (guint32 i = FIRST; i < record->count; i++) {
        gboolean sends = i - FIRST >= fields[SOURCES];
        WlOp op = {.kind = sends ? WL_OP_SEND : WL_OP_RECEIVE,
                   .flags = WL_OP_IMPLIED,
                   .communicator = wl_rank_side_channel(rank, communicator),
                   .amount = WL_BYTES_LIMIT};
        if (!wl_rank_peer(rank, communicator, fields[i], &op.peer, error) ||
            (sends && !wl_rank_take_bytes(fields[++i], &op.amount, error)))
            return FALSE;
        op.request = first = take_number(rank, first);
        wl_rank_emit(rank, op);
        wl_rank_add_bytes(rank, sends ? op.amount : 0);
    }
    rank->workload->counts.collectives++;
    if (fields[WL_FIELD_REQUEST])
        return open_request(rank, fields[WL_FIELD_REQUEST], first, error);
    wait_for_all(rank, first);
    return TRUE;
}
