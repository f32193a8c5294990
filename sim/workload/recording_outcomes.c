/* The first reading of a rank's file, which learns how its sends and receives end. */
#include "workload/recording_rank.h"

/* `open` maps the id of each request under way to its outcome's number. */
static void take_record(WlRecordedRank *rank, GHashTable *open, const WlRecord *record)
{
    const guint64 *fields = record->fields;
    WlRecordedOutcome outcome = {0};
    void *number = NULL;
    switch (record->kind) {
    case WL_RECORD_SEND:
    case WL_RECORD_RECEIVE:
        if (fields[WL_FIELD_REQUEST])
            g_hash_table_insert(open, GSIZE_TO_POINTER(fields[WL_FIELD_REQUEST]),
                                GSIZE_TO_POINTER(wl_outcomes_add(rank->outcomes, &outcome)));
        break;
    case WL_RECORD_DONE:
    case WL_RECORD_CANCELLED:
    case WL_RECORD_FREED:
        outcome = record->count >= 4
                      ? (WlRecordedOutcome){record->kind, fields[1], fields[2], fields[3]}
                      : (WlRecordedOutcome){.kind = record->kind};
        if (g_hash_table_steal_extended(open, GSIZE_TO_POINTER(fields[0]), NULL, &number))
            wl_outcomes_set(rank->outcomes, GPOINTER_TO_SIZE(number), &outcome);
        break;
    default:
        rank->has_end |= record->kind == WL_RECORD_END;
    }
}

gboolean wl_rank_collect_outcomes(WlRecordedRank *rank, WlRecordingFile *file, GError **error)
{
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    GError *failure = NULL;
    wl_recording_file_rewind(file);
    for (const WlRecord *record; (record = wl_recording_file_next(file, &failure));)
        take_record(rank, open, record);
    if (failure) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    wl_recording_file_rewind(file);
    return wl_outcomes_rewind(rank->outcomes, error);
}
