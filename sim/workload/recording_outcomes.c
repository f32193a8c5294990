#include "workload/recording_outcomes.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/error.h"

enum { PAGE = 4096 };

struct WlOutcomes {
    guint64 count, taken;
    guint64 first; /* the number of page[0] */
    int descriptor;
    gboolean finished;
    WlOutcome page[PAGE];
};

static gboolean refuse_disk(GError **error)
{
    wl_error_set(error, WL_ERROR_ENVIRONMENT,
                 "cannot use a temporary file in %s: %s; set TMPDIR to a folder with room",
                 g_get_tmp_dir(), g_strerror(errno));
    return FALSE;
}

static gboolean store(WlOutcomes *outcomes, guint64 first, const WlOutcome *items, gsize count,
                      GError **error)
{
    if (outcomes->descriptor < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "wirelag-XXXXXX", NULL);
        outcomes->descriptor = g_mkstemp(path);
        if (outcomes->descriptor < 0)
            return refuse_disk(error);
        g_unlink(path);
    }
    gsize length = count * sizeof *items;
    errno = ENOSPC;
    return pwrite(outcomes->descriptor, items, length, (off_t)(first * sizeof *items)) ==
               (gssize)length ||
           refuse_disk(error);
}

static gboolean begin_request(WlOutcomes *outcomes, GHashTable *open, guint64 id, GError **error)
{
    if (outcomes->count - outcomes->first == PAGE) {
        if (!store(outcomes, outcomes->first, outcomes->page, PAGE, error))
            return FALSE;
        outcomes->first += PAGE;
    }
    outcomes->page[outcomes->count++ % PAGE] = (WlOutcome){0};
    g_hash_table_insert(open, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(outcomes->count));
    return TRUE;
}

static gboolean end_request(WlOutcomes *outcomes, GHashTable *open, const WlRecord *record,
                            GError **error)
{
    void *value = NULL;
    if (!g_hash_table_steal_extended(open, GSIZE_TO_POINTER(record->fields[0]), NULL, &value))
        return TRUE;
    guint64 number = GPOINTER_TO_SIZE(value) - 1;
    WlOutcome outcome = {.kind = record->kind};
    if (record->count >= 4)
        outcome =
            (WlOutcome){record->kind, record->fields[1], record->fields[2], record->fields[3]};
    if (number < outcomes->first)
        return store(outcomes, number, &outcome, 1, error);
    outcomes->page[number % PAGE] = outcome;
    return TRUE;
}

static gboolean take_record(WlOutcomes *outcomes, GHashTable *open, const WlRecord *record,
                            GError **error)
{
    switch (record->kind) {
    case WL_RECORD_SEND:
    case WL_RECORD_RECEIVE:
        return !record->fields[WL_FIELD_REQUEST] ||
               begin_request(outcomes, open, record->fields[WL_FIELD_REQUEST], error);
    case WL_RECORD_DONE:
    case WL_RECORD_CANCELLED:
    case WL_RECORD_FREED:
        return end_request(outcomes, open, record, error);
    default:
        outcomes->finished |= record->kind == WL_RECORD_END;
        return TRUE;
    }
}

WlOutcomes *wl_outcomes_collect(WlRecordingFile *file, GError **error)
{
    g_autoptr(WlOutcomes) outcomes = g_new0(WlOutcomes, 1);
    outcomes->descriptor = -1;
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    GError *failure = NULL;
    const WlRecord *record = NULL;
    do
        record = wl_recording_file_next(file, &failure);
    while (record && take_record(outcomes, open, record, &failure));
    if (!failure && outcomes->first)
        store(outcomes, outcomes->first, outcomes->page, PAGE, &failure);
    if (failure) {
        g_propagate_error(error, failure);
        return NULL;
    }
    wl_recording_file_rewind(file);
    return g_steal_pointer(&outcomes);
}

void wl_outcomes_free(WlOutcomes *outcomes)
{
    if (outcomes->descriptor >= 0)
        close(outcomes->descriptor);
    g_free(outcomes);
}

gboolean wl_outcomes_finished(const WlOutcomes *outcomes)
{
    return outcomes->finished;
}

gboolean wl_outcomes_next(WlOutcomes *outcomes, WlOutcome *outcome, GError **error)
{
    if (outcomes->taken == outcomes->count)
        return wl_refuse(error, "the file changed while it was read; wait for the job to end");
    if (outcomes->descriptor >= 0 && outcomes->taken % PAGE == 0 &&
        pread(outcomes->descriptor, outcomes->page, sizeof outcomes->page,
              (off_t)(outcomes->taken * sizeof *outcome)) != sizeof outcomes->page)
        return refuse_disk(error);
    *outcome = outcomes->page[outcomes->taken++ % PAGE];
    return TRUE;
}
