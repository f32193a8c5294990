/* Compute is the time between the calls that communicate, from the end of MPI_Init to the start of
 * MPI_Finalize. */
#include "base/error.h"
#include "workload/otf2_thread.h"
#include "workload/tape.h"

static WlTime since(const WlOtf2Thread *thread, OTF2_TimeStamp start, OTF2_TimeStamp end)
{
    return end > start ? wl_time_round((double)(end - start) *
                                       thread->archive->definitions->picoseconds_per_tick)
                       : 0;
}

void wl_otf2_compute_until(WlOtf2Thread *thread, OTF2_TimeStamp time)
{
    if (time > thread->counted && !thread->paused)
        wl_otf2_emit(thread,
                     (WlOp){.kind = WL_OP_COMPUTE,
                            .amount = since(thread, thread->counted, time),
                            .recorded_at = since(thread, thread->rank->start, thread->counted)});
    thread->counted = MAX(thread->counted, time);
}

WlOtf2Thread *wl_otf2_at_event(void *data, OTF2_TimeStamp time, uint64_t position)
{
    WlOtf2Thread *thread = data;
    if (!thread->begun)
        thread->counted = thread->rank->start = time;
    thread->begun = TRUE;
    thread->position = (guint32)position;
    if (!thread->ended)
        thread->latest = time;
    return thread;
}

static OTF2_CallbackCode on_enter(WL_OTF2_EVENT, OTF2_RegionRef id)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    const WlOtf2Region *region =
        g_hash_table_lookup(thread->archive->definitions->regions, GUINT_TO_POINTER(id));
    if (!region || thread->call_depth++)
        return OTF2_CALLBACK_SUCCESS;
    thread->call = region;
    thread->call_start = time;
    thread->call_has_records = FALSE;
    thread->call_bytes = 0;
    if (region->kind == WL_REGION_FINALIZE) {
        wl_otf2_compute_until(thread, time);
        thread->ended = TRUE;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(WL_OTF2_EVENT, OTF2_RegionRef id)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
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
        wl_otf2_compute_until(thread, thread->call_start);
    thread->counted = time;
    if (thread->sendrecv_request)
        wl_otf2_wait_for(thread, thread->sendrecv_request);
    thread->sendrecv_request = 0;
    if (thread->call_has_records)
        return OTF2_CALLBACK_SUCCESS;
    if (call->kind == WL_REGION_TEST)
        wl_otf2_emit(thread, (WlOp){.kind = WL_OP_TEST});
    else if (call->kind == WL_REGION_UNKNOWN ||
             (call->kind == WL_REGION_SENDRECV && !thread->archive->definitions->from_scorep))
        wl_omissions_add(thread->archive->skipped, call->name, 1);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_measurement(WL_OTF2_EVENT, OTF2_MeasurementMode mode)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    if (thread->paused)
        thread->unmeasured += since(thread, thread->counted, time);
    if (!thread->ended)
        wl_otf2_compute_until(thread, time);
    thread->paused = mode == OTF2_MEASUREMENT_OFF;
    return OTF2_CALLBACK_SUCCESS;
}

/* Writing the trace out is not the program's work. */
static OTF2_CallbackCode on_flush(WL_OTF2_EVENT, OTF2_TimeStamp end)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    if (!thread->call && !thread->ended) {
        wl_otf2_compute_until(thread, time);
        thread->counted = MAX(thread->counted, end);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static char *file_of(const WlOtf2Archive *archive, const WlOtf2Location *location)
{
    const char *anchor = archive->definitions->workload->name;
    return g_strdup_printf("%.*s/%" G_GUINT64_FORMAT ".evt",
                           (int)(strlen(anchor) - strlen(".otf2")), anchor, location->id);
}

gboolean wl_otf2_read_events(const WlOtf2Archive *archive, const WlOtf2Location *location,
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

static OTF2_EvtReaderCallbacks *new_callbacks(void)
{
    OTF2_EvtReaderCallbacks *calls = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(calls, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(calls, on_leave);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(calls, on_measurement);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(calls, on_flush);
    wl_otf2_listen_to_messages(calls);
    wl_otf2_listen_to_teams(calls);
    return calls;
}

static void finish(WlOtf2Thread *thread, const char *file)
{
    if (!thread->ended && !thread->call)
        wl_otf2_compute_until(thread, thread->latest);
    wl_otf2_end_requests(thread, file);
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
    WlOtf2Thread thread = {.archive = archive,
                           .rank = rank,
                           .workload = workload,
                           .thread = number,
                           .is_main = is_main,
                           .begun = !is_main,
                           .counted = rank->start,
                           .held = held};
    g_ptr_array_add(workload->files, file_of(archive, location));
    if (wl_otf2_read_events(archive, location, new_callbacks(), &thread, &thread.error))
        finish(&thread, workload->files->pdata[number]);
    wl_request_return_all(&thread.numbers);
    wl_map_clear(&thread.requests);
    wl_map_clear(&thread.unresolved);
    wl_map_clear(&thread.members);
    if (thread.error)
        g_propagate_error(error, thread.error);
    return !thread.error;
}
