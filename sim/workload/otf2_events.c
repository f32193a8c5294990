/* Compute is the time between the calls that communicate, from the end of MPI_Init to the start of
 * MPI_Finalize. A nonblocking receive's sender and size come only with its completion, so ops are
 * held back while a request before them is still open. */
#include "workload/otf2_events.h"

#include "base/error.h"
#include "workload/tape.h"

#define DROPPED G_MAXUINT8 /* as an op's kind */
#define UNRESOLVED (G_MAXUINT8 - 1)

typedef struct {
    WlOtf2Archive *archive;
    WlOtf2Rank *rank;
    WlWorkload *workload;
    guint32 thread;
    gboolean is_main;
    GError *error;

    gboolean begun, ended;
    OTF2_TimeStamp counted; /* time up to here is on the tape, or left out */
    OTF2_TimeStamp latest;
    guint32 position;
    gboolean paused; /* measurement is off, or the thread is between teams */
    WlTime unmeasured;
    guint32 team_depth;

    const WlOtf2Region *call; /* the outermost MPI call that is open */
    guint32 call_depth;
    OTF2_TimeStamp call_start;
    gboolean call_has_records;
    guint64 call_bytes;
    guint32 sendrecv_request;

    GArray *held;        /* WlOp */
    guint32 held_next;   /* the first that is not yet on the tape */
    guint32 held_before; /* how many ops came before held[0] */
    WlRequestNumbers numbers;
    WlMap requests;   /* OTF2's id to ours */
    WlMap unresolved; /* OTF2's id to the op's number */
    WlMap members;    /* communicator to this rank's place in it, plus 1 */
} Thread;

#define EVENT                                                                                      \
    G_GNUC_UNUSED OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *data,   \
        G_GNUC_UNUSED OTF2_AttributeList *attributes

static void release_held(Thread *thread)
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

static void emit(Thread *thread, WlOp op)
{
    op.place = thread->position;
    if (thread->held->len || op.kind == UNRESOLVED)
        g_array_append_val(thread->held, op);
    else
        wl_tape_add(thread->workload, thread->thread, &op);
}

static WlTime since(const Thread *thread, OTF2_TimeStamp start, OTF2_TimeStamp end)
{
    return end > start ? wl_time_round((double)(end - start) *
                                       thread->archive->definitions->picoseconds_per_tick)
                       : 0;
}

static void compute_until(Thread *thread, OTF2_TimeStamp time)
{
    if (time > thread->counted && !thread->paused)
        emit(thread, (WlOp){.kind = WL_OP_COMPUTE,
                            .amount = since(thread, thread->counted, time),
                            .recorded_at = since(thread, thread->rank->start, thread->counted)});
    thread->counted = MAX(thread->counted, time);
}

static void count_skipped(Thread *thread, const char *name)
{
    wl_omissions_add(thread->archive->skipped, name, 1);
}

static Thread *at_event(void *data, OTF2_TimeStamp time, uint64_t position)
{
    Thread *thread = data;
    if (!thread->begun)
        thread->counted = thread->rank->start = time;
    thread->begun = TRUE;
    thread->position = (guint32)position;
    if (!thread->ended)
        thread->latest = time;
    return thread;
}

/* For an event that shows the open call to be one that communicates. */
static Thread *at_record(void *data, OTF2_TimeStamp time, uint64_t position)
{
    Thread *thread = at_event(data, time, position);
    if (!thread->ended)
        compute_until(thread, thread->call ? thread->call_start : time);
    thread->call_has_records = TRUE;
    return thread;
}

static OTF2_CallbackCode outcome(const Thread *thread)
{
    return thread->error ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef id)
{
    Thread *thread = at_event(data, time, position);
    const WlOtf2Region *region =
        g_hash_table_lookup(thread->archive->definitions->regions, GUINT_TO_POINTER(id));
    if (!region || thread->call_depth++)
        return OTF2_CALLBACK_SUCCESS;
    thread->call = region;
    thread->call_start = time;
    thread->call_has_records = FALSE;
    thread->call_bytes = 0;
    if (region->kind == WL_REGION_FINALIZE) {
        compute_until(thread, time);
        thread->ended = TRUE;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void wait_for(Thread *thread, guint32 request)
{
    emit(thread, (WlOp){.kind = WL_OP_WAIT, .request = request});
    wl_request_return(&thread->numbers, request);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef id)
{
    Thread *thread = at_event(data, time, position);
    if (!thread->call ||
        !g_hash_table_contains(thread->archive->definitions->regions, GUINT_TO_POINTER(id)) ||
        --thread->call_depth)
        return OTF2_CALLBACK_SUCCESS;
    const WlOtf2Region *call = g_steal_pointer(&thread->call);
    if (!thread->ended && call->kind != WL_REGION_INIT) {
        WlProfile *profile = thread->workload->profile;
        wl_profile_add(
            profile, call->function, thread->rank->rank,
            (WlCallTotals){1, thread->call_bytes, since(thread, thread->call_start, time)});
    }
    if (thread->ended || (call->kind == WL_REGION_LOCAL && !thread->call_has_records))
        return OTF2_CALLBACK_SUCCESS;
    if (call->kind == WL_REGION_INIT)
        thread->rank->start = time;
    else
        compute_until(thread, thread->call_start);
    thread->counted = time;
    if (thread->sendrecv_request)
        wait_for(thread, thread->sendrecv_request);
    thread->sendrecv_request = 0;
    if (thread->call_has_records)
        return OTF2_CALLBACK_SUCCESS;
    if (call->kind == WL_REGION_TEST)
        emit(thread, (WlOp){.kind = WL_OP_TEST});
    else if (call->kind == WL_REGION_UNKNOWN ||
             (call->kind == WL_REGION_SENDRECV && !thread->archive->definitions->from_scorep))
        count_skipped(thread, call->name);
    return OTF2_CALLBACK_SUCCESS;
}

static const WlOtf2Communicator *find_communicator(Thread *thread, OTF2_CommRef id)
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

static gboolean fill_message(Thread *thread, WlOp *op, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                             uint64_t bytes)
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

static guint32 open_request(Thread *thread, uint64_t id)
{
    return wl_map_claim(&thread->requests, (WlKey){id, 0})->value =
               wl_request_take(&thread->numbers);
}

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                 uint64_t bytes)
{
    Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_SEND};
    if (thread->call && thread->call->kind == WL_REGION_SENDRECV)
        op.request = thread->sendrecv_request = wl_request_take(&thread->numbers);
    if (fill_message(thread, &op, peer, id, tag, bytes))
        emit(thread, op);
    return outcome(thread);
}

static OTF2_CallbackCode on_isend(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                  uint64_t bytes, uint64_t request)
{
    Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_SEND, .request = open_request(thread, request)};
    if (fill_message(thread, &op, peer, id, tag, bytes))
        emit(thread, op);
    return outcome(thread);
}

static OTF2_CallbackCode on_receive(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                    uint64_t bytes)
{
    Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_RECEIVE};
    if (fill_message(thread, &op, peer, id, tag, bytes))
        emit(thread, op);
    return outcome(thread);
}

/* A nonblocking receive or collective begins. */
static OTF2_CallbackCode on_request(EVENT, uint64_t request)
{
    Thread *thread = at_record(data, time, position);
    wl_map_claim(&thread->unresolved, (WlKey){request, 0})->value =
        thread->held_before + thread->held->len;
    emit(thread, (WlOp){.kind = UNRESOLVED, .request = open_request(thread, request)});
    return OTF2_CALLBACK_SUCCESS;
}

/* Puts the finished op where its request began. One that another thread began is posted now. */
static void resolve(Thread *thread, uint64_t request, WlOp op)
{
    WlMapSlot *slot = wl_map_find(&thread->unresolved, (WlKey){request, 0});
    if (!slot) {
        if (op.kind != DROPPED)
            emit(thread, op);
        return;
    }
    WlOp *held = &g_array_index(thread->held, WlOp, slot->value - thread->held_before);
    op.request = held->request;
    op.place = held->place;
    *held = op;
    wl_map_remove(&thread->unresolved, slot);
    release_held(thread);
}

static void close_request(Thread *thread, uint64_t request)
{
    WlMapSlot *slot = wl_map_find(&thread->requests, (WlKey){request, 0});
    if (slot) {
        wait_for(thread, slot->value);
        wl_map_remove(&thread->requests, slot);
    }
}

static OTF2_CallbackCode on_irecv_done(EVENT, uint32_t peer, OTF2_CommRef id, uint32_t tag,
                                       uint64_t bytes, uint64_t request)
{
    Thread *thread = at_record(data, time, position);
    WlOp op = {.kind = WL_OP_RECEIVE};
    if (fill_message(thread, &op, peer, id, tag, bytes)) {
        resolve(thread, request, op);
        close_request(thread, request);
    }
    return outcome(thread);
}

static OTF2_CallbackCode on_isend_done(EVENT, uint64_t request)
{
    Thread *thread = at_record(data, time, position);
    /* Score-P also writes this record for MPI_Request_free, which does not wait. */
    if (!thread->call || thread->call->kind != WL_REGION_LOCAL)
        close_request(thread, request);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request)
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
static gboolean fill_collective(Thread *thread, WlOp *op, OTF2_CollectiveOp operation,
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
    wl_otf2_sizes_fill(&thread->archive->sizes, thread->rank->rank, operation, (WlBytes)sent,
                       (WlBytes)received, op);
    thread->call_bytes += op->shared_counts ? sent : (guint64)op->amount;
    return TRUE;
}

static OTF2_CallbackCode on_collective(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef id,
                                       uint32_t root, uint64_t sent, uint64_t received)
{
    WlOp op = {0};
    if (fill_collective(at_event(data, time, position), &op, operation, id, root, sent, received) &&
        op.kind != DROPPED)
        emit(at_record(data, time, position), op);
    return outcome(data);
}

static OTF2_CallbackCode on_collective_done(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef id,
                                            uint32_t root, uint64_t sent, uint64_t received,
                                            uint64_t request)
{
    Thread *thread = at_record(data, time, position);
    WlOp op = {0};
    if (fill_collective(thread, &op, operation, id, root, sent, received)) {
        resolve(thread, request, op);
        close_request(thread, request);
    }
    return outcome(thread);
}

static OTF2_CallbackCode on_measurement(EVENT, OTF2_MeasurementMode mode)
{
    Thread *thread = at_event(data, time, position);
    if (thread->paused)
        thread->unmeasured += since(thread, thread->counted, time);
    if (!thread->ended)
        compute_until(thread, time);
    thread->paused = mode == OTF2_MEASUREMENT_OFF;
    return OTF2_CALLBACK_SUCCESS;
}

/* Writing the trace out is not the program's work. */
static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp end)
{
    Thread *thread = at_event(data, time, position);
    if (!thread->call && !thread->ended) {
        compute_until(thread, time);
        thread->counted = MAX(thread->counted, end);
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* How many of the ascending times are not after this one. */
static guint count_until(const GArray *times, OTF2_TimeStamp time)
{
    guint low = 0;
    for (guint high = times->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(times, OTF2_TimeStamp, middle) <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static OTF2_CallbackCode on_fork(EVENT, G_GNUC_UNUSED OTF2_Paradigm model,
                                 G_GNUC_UNUSED uint32_t count)
{
    Thread *thread = at_event(data, time, position);
    if (thread->is_main && thread->rank->team_ends->len && !thread->ended) {
        compute_until(thread, time);
        emit(thread, (WlOp){.kind = WL_OP_SIGNAL});
        g_array_append_val(thread->rank->forks, time);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_join(EVENT, G_GNUC_UNUSED OTF2_Paradigm model)
{
    Thread *thread = at_event(data, time, position);
    const GPtrArray *others = thread->rank->team_ends;
    for (guint i = 0; thread->is_main && !thread->ended && i < others->len; i++) {
        compute_until(thread, time);
        emit(thread, (WlOp){.kind = WL_OP_AWAIT,
                            .peer = (gint32)i + 1,
                            .amount = count_until(others->pdata[i], time)});
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_begin(EVENT, G_GNUC_UNUSED OTF2_CommRef team)
{
    Thread *thread = at_event(data, time, position);
    if (thread->is_main || thread->team_depth++)
        return OTF2_CALLBACK_SUCCESS;
    guint forks = count_until(thread->rank->forks, time);
    emit(thread, (WlOp){.kind = WL_OP_AWAIT, .peer = 0, .amount = forks});
    if (forks)
        thread->counted =
            MAX(thread->counted, g_array_index(thread->rank->forks, OTF2_TimeStamp, forks - 1));
    thread->paused = FALSE;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_end(EVENT, G_GNUC_UNUSED OTF2_CommRef team)
{
    Thread *thread = at_event(data, time, position);
    if (thread->is_main || !thread->team_depth || --thread->team_depth)
        return OTF2_CALLBACK_SUCCESS;
    compute_until(thread, time);
    emit(thread, (WlOp){.kind = WL_OP_SIGNAL});
    thread->paused = TRUE;
    return OTF2_CALLBACK_SUCCESS;
}

static char *file_of(const WlOtf2Archive *archive, const WlOtf2Location *location)
{
    const char *anchor = archive->definitions->workload->name;
    return g_strdup_printf("%.*s/%" G_GUINT64_FORMAT ".evt",
                           (int)(strlen(anchor) - strlen(".otf2")), anchor, location->id);
}

/* Frees the callbacks. A callback that fails leaves its error in *fault. */
static gboolean read_events(const WlOtf2Archive *archive, const WlOtf2Location *location,
                            OTF2_EvtReaderCallbacks *calls, void *data, GError **fault)
{
    OTF2_EvtReader *source = OTF2_Reader_GetEvtReader(archive->reader, location->id);
    uint64_t count = 0;
    gboolean fine =
        source &&
        OTF2_Reader_RegisterEvtCallbacks(archive->reader, source, calls, data) == OTF2_SUCCESS &&
        OTF2_Reader_ReadAllLocalEvents(archive->reader, source, &count) == OTF2_SUCCESS;
    OTF2_EvtReaderCallbacks_Delete(calls);
    if (source)
        OTF2_Reader_CloseEvtReader(archive->reader, source);
    if (!*fault && (!fine || count < location->events))
        wl_error_set(fault, WL_ERROR_INPUT,
                     "the file is missing, cut short or damaged, and should have %" G_GUINT64_FORMAT
                     " events; copy the whole archive again",
                     location->events);
    g_autofree char *file = file_of(archive, location);
    return !*fault || wl_blame(fault, "%s, event %" G_GUINT64_FORMAT ": ", file, count);
}

typedef struct {
    const WlOtf2Archive *archive;
    gboolean calls_mpi;
    guint32 team_depth;
    GArray *team_ends;
} Survey;

#define ANY_EVENT                                                                                  \
    G_GNUC_UNUSED OTF2_LocationRef location, G_GNUC_UNUSED OTF2_TimeStamp time,                    \
        G_GNUC_UNUSED uint64_t position, void *data, G_GNUC_UNUSED OTF2_AttributeList *attributes

static OTF2_CallbackCode survey_enter(ANY_EVENT, OTF2_RegionRef id)
{
    Survey *survey = data;
    survey->calls_mpi |=
        g_hash_table_contains(survey->archive->definitions->regions, GUINT_TO_POINTER(id));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode survey_team_begin(ANY_EVENT, G_GNUC_UNUSED OTF2_CommRef team)
{
    ((Survey *)data)->team_depth++;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode survey_team_end(ANY_EVENT, G_GNUC_UNUSED OTF2_CommRef team)
{
    Survey *survey = data;
    if (survey->team_depth && !--survey->team_depth)
        g_array_append_val(survey->team_ends, time);
    return OTF2_CALLBACK_SUCCESS;
}

gboolean wl_otf2_survey_thread(WlOtf2Archive *archive, WlOtf2Rank *rank,
                               const WlOtf2Location *location, GError **error)
{
    g_autoptr(GArray) team_ends = g_array_new(FALSE, FALSE, sizeof(OTF2_TimeStamp));
    Survey survey = {.archive = archive, .team_ends = team_ends};
    OTF2_EvtReaderCallbacks *calls = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(calls, survey_enter);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(calls, survey_team_begin);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(calls, survey_team_end);
    GError *fault = NULL;
    if (!read_events(archive, location, calls, &survey, &fault)) {
        g_propagate_error(error, fault);
        return FALSE;
    }
    if (survey.calls_mpi)
        g_ptr_array_add(rank->team_ends, g_steal_pointer(&team_ends));
    return TRUE;
}

static OTF2_EvtReaderCallbacks *new_callbacks(void)
{
    OTF2_EvtReaderCallbacks *calls = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(calls, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(calls, on_leave);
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
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(calls, on_measurement);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(calls, on_flush);
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(calls, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(calls, on_join);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(calls, on_team_begin);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(calls, on_team_end);
    return calls;
}

static void finish(Thread *thread, const char *file)
{
    if (!thread->ended && !thread->call)
        compute_until(thread, thread->latest);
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
        count_skipped(thread, "a request that never completes");
    }
    release_held(thread);
    wl_tape_end_thread(thread->workload, thread->thread);
    WlTime *recorded = &thread->workload->counts.recorded_time;
    *recorded = MAX(*recorded, since(thread, thread->rank->start, thread->latest));
    thread->archive->unmeasured = MAX(thread->archive->unmeasured, thread->unmeasured);
}

gboolean wl_otf2_read_thread(WlOtf2Archive *archive, WlOtf2Rank *rank,
                             const WlOtf2Location *location, guint32 number, GError **error)
{
    WlWorkload *workload = archive->definitions->workload;
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(WlOp));
    gboolean is_main = number == workload->first_thread[rank->rank];
    Thread thread = {.archive = archive,
                     .rank = rank,
                     .workload = workload,
                     .thread = number,
                     .is_main = is_main,
                     .begun = !is_main,
                     .counted = rank->start,
                     .held = held};
    g_ptr_array_add(workload->files, file_of(archive, location));
    if (read_events(archive, location, new_callbacks(), &thread, &thread.error))
        finish(&thread, workload->files->pdata[number]);
    wl_request_return_all(&thread.numbers);
    wl_map_clear(&thread.requests);
    wl_map_clear(&thread.unresolved);
    wl_map_clear(&thread.members);
    if (thread.error)
        g_propagate_error(error, thread.error);
    return !thread.error;
}
