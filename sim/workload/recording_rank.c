/* Hands each of a rank's records to the part that compiles it. */
#include "workload/recording_rank.h"

#include "workload/tape.h"

enum { LONGEST_NAME = 64, MOST_FUNCTIONS = 1024 };

void wl_rank_emit(WlRecordedRank *rank, WlOp op)
{
    op.place = rank->place;
    if (rank->is_on_device && op.kind >= WL_OP_SEND && op.kind <= WL_OP_GET)
        op.where = WL_ON_DEVICE;
    wl_tape_add(rank->workload, rank->rank, &op);
}

void wl_rank_wait(WlRecordedRank *rank, guint32 number)
{
    wl_rank_emit(rank, (WlOp){.kind = WL_OP_WAIT, .request = number});
    wl_request_return(&rank->numbers, number);
}

void wl_rank_add_bytes(WlRecordedRank *rank, WlBytes bytes)
{
    wl_profile_add(rank->workload->profile, rank->function, rank->rank,
                   (WlCallTotals){.bytes = (guint64)bytes});
}

void wl_rank_skip(WlRecordedRank *rank, const char *what)
{
    wl_omissions_add(rank->recording->skipped, what, 1);
}

gboolean wl_rank_take_bytes(guint64 field, WlBytes *bytes, GError **error)
{
    *bytes = (WlBytes)MIN(field, (guint64)WL_BYTES_LIMIT);
    return field <= (guint64)WL_BYTES_LIMIT ||
           wl_refuse_record(error, "a message is larger than the limit of 1 TiB");
}

static gboolean take_name(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    char name[LONGEST_NAME] = "";
    if (record->count > LONGEST_NAME || rank->workload->profile->functions->len > MOST_FUNCTIONS)
        return wl_refuse_record(error, "function names are too long or too many");
    for (guint32 i = 1; i < record->count; i++) {
        name[i - 1] = (char)record->fields[i];
        if (!g_ascii_isalnum(name[i - 1]) && name[i - 1] != '_')
            return wl_refuse_record(error, "this is no function's name");
    }
    g_hash_table_insert(rank->functions, GSIZE_TO_POINTER(record->fields[0]),
                        GUINT_TO_POINTER(wl_profile_function(rank->workload->profile, name)));
    return TRUE;
}

static void take_skipped(WlRecordedRank *rank)
{
    const GArray *functions = rank->workload->profile->functions;
    if (!rank->is_skipped)
        wl_rank_skip(rank, g_array_index(functions, WlFunction, rank->function - 1).name);
    rank->is_skipped = TRUE;
}

static gboolean take_record(WlRecordedRank *rank, const WlRecord *record, GError **error)
{
    rank->place = record->number;
    if (record->kind >= WL_RECORD_SEND && !rank->function)
        return wl_refuse_record(error, "the record belongs to no call");
    rank->is_on_device = record->kind >= WL_RECORD_SEND && record->kind <= WL_RECORD_GET &&
                         (record->fields[WL_FIELD_FLAGS] & WL_RECORDED_DEVICE);
    rank->recording->device_transfers += (guint64)rank->is_on_device;
    switch (record->kind) {
    case WL_RECORD_NAME:
        return take_name(rank, record, error);
    case WL_RECORD_CALL:
        return wl_rank_take_call(rank, record, error);
    case WL_RECORD_POLLS:
        return wl_rank_take_polls(rank, record, error);
    case WL_RECORD_END:
        return wl_rank_take_end(rank, record, error);
    case WL_RECORD_COMMUNICATOR:
        return wl_rank_take_communicator(rank, record, error);
    case WL_RECORD_SEND:
    case WL_RECORD_RECEIVE:
    case WL_RECORD_PROBE:
        return wl_rank_take_message(rank, record, error);
    case WL_RECORD_COLLECTIVE:
        return wl_rank_take_collective(rank, record, error);
    case WL_RECORD_NEIGHBOURS:
        return wl_rank_take_neighbours(rank, record, error);
    case WL_RECORD_PUT:
    case WL_RECORD_GET:
        return wl_rank_take_access(rank, record, error);
    case WL_RECORD_EPOCH:
        return wl_rank_take_epoch(rank, record, error);
    case WL_RECORD_DONE:
    case WL_RECORD_CANCELLED:
    case WL_RECORD_FREED:
        return wl_rank_take_ending(rank, record, error);
    case WL_RECORD_SKIPPED:
        take_skipped(rank);
        return TRUE;
    default:
        return TRUE;
    }
}

static void finish(WlRecordedRank *rank)
{
    WlRecording *recording = rank->recording;
    wl_rank_release_polls(rank, FALSE);
    wl_tape_end_thread(rank->workload, rank->rank);
    rank->workload->counts.recorded_time = MAX(rank->workload->counts.recorded_time, rank->clock);
    recording->elapsed += (double)rank->clock;
    if (!rank->has_end)
        recording->earliest_cut =
            recording->cut_ranks++ ? MIN(recording->earliest_cut, rank->clock) : rank->clock;
}

gboolean wl_recording_compile_rank(WlRecording *recording, guint32 number, WlRecordingFile *file,
                                   GError **error)
{
    g_autoptr(WlOutcomes) outcomes = wl_outcomes_new(sizeof(WlRecordedOutcome));
    WlRecordedRank rank = {.recording = recording,
                           .workload = recording->workload,
                           .rank = number,
                           .outcomes = outcomes};
    if (!wl_rank_collect_outcomes(&rank, file, error))
        return FALSE;
    rank.functions = g_hash_table_new(NULL, NULL);
    rank.next_numbers = g_array_new(FALSE, TRUE, sizeof(guint32));
    rank.communicators = wl_rank_new_communicators(&rank);
    GError *failure = NULL;
    for (const WlRecord *record; !failure && (record = wl_recording_file_next(file, &failure));)
        if (!take_record(&rank, record, &failure))
            wl_recording_file_blame(file, &failure);
    finish(&rank);
    g_hash_table_unref(rank.functions);
    g_hash_table_unref(rank.communicators);
    g_array_unref(rank.next_numbers);
    wl_request_return_all(&rank.numbers);
    wl_map_clear(&rank.requests);
    wl_map_clear(&rank.window_requests);
    g_queue_clear(&rank.freed);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
