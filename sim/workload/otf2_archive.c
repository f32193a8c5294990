#include "workload/otf2_archive.h"

#include "base/error.h"
#include "base/warnings.h"
#include "workload/otf2_events.h"
#include "workload/tape.h"

/* The library prints its errors, in terms of its own source, unless it is given a handler. */
static OTF2_ErrorCode keep_quiet(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *file,
                                 G_GNUC_UNUSED uint64_t line, G_GNUC_UNUSED const char *function,
                                 OTF2_ErrorCode code, G_GNUC_UNUSED const char *format,
                                 G_GNUC_UNUSED va_list arguments)
{
    return code;
}

/* Local definitions map a location's ids and correct its clock. The library applies them. */
static gboolean read_local_definitions(const WlOtf2Archive *archive, const WlOtf2Location *location,
                                       GError **error)
{
    OTF2_DefReader *source = OTF2_Reader_GetDefReader(archive->reader, location->id);
    uint64_t count = 0;
    gboolean fine = source ? OTF2_Reader_ReadAllLocalDefinitions(archive->reader, source, &count) ==
                                 OTF2_SUCCESS
                           : !archive->definitions->from_scorep;
    if (source)
        OTF2_Reader_CloseDefReader(archive->reader, source);
    return fine || wl_refuse(error,
                             "%s: the file %" G_GUINT64_FORMAT
                             ".def is missing or damaged; copy the whole archive again",
                             archive->definitions->workload->name, location->id);
}

static gboolean read_rank(WlOtf2Archive *archive, guint32 number, OTF2_TimeStamp *start,
                          GError **error)
{
    WlWorkload *workload = archive->definitions->workload;
    const GArray *locations = archive->definitions->threads->pdata[number];
    g_autoptr(GArray) forks = g_array_new(FALSE, FALSE, sizeof(OTF2_TimeStamp));
    g_autoptr(GPtrArray) team_ends = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    WlOtf2Rank rank = {.rank = number, .forks = forks, .team_ends = team_ends};
    for (guint i = 0; i < locations->len; i++) {
        WlOtf2Location *location = &g_array_index(locations, WlOtf2Location, i);
        if (!read_local_definitions(archive, location, error) ||
            (i > 0 && !wl_otf2_survey_thread(archive, &rank, location, error)))
            return FALSE;
        if (callers->len <= team_ends->len)
            g_ptr_array_add(callers, location);
    }
    guint32 first = workload->first_thread[number];
    workload->threads = workload->first_thread[number + 1] = first + callers->len;
    for (guint i = 0; i < callers->len; i++)
        if (!wl_otf2_read_thread(archive, &rank, callers->pdata[i], first + i, error))
            return FALSE;
    *start = rank.start;
    return TRUE;
}

static void align_starts(const WlOtf2Definitions *definitions, const OTF2_TimeStamp *starts)
{
    WlWorkload *workload = definitions->workload;
    OTF2_TimeStamp first = G_MAXUINT64;
    for (guint32 rank = 0; rank < workload->ranks; rank++)
        first = MIN(first, starts[rank]);
    workload->recorded_starts = g_new(WlTime, workload->ranks);
    for (guint32 rank = 0; rank < workload->ranks; rank++)
        workload->recorded_starts[rank] =
            wl_time_round((double)(starts[rank] - first) * definitions->picoseconds_per_tick);
}

static void add_warnings(const WlOtf2Archive *archive)
{
    WlWorkload *workload = archive->definitions->workload;
    wl_omissions_report(
        archive->skipped, workload,
        "the trace does not give the messages of some calls, so they and their time are left out");
    if (archive->sizes.estimated)
        wl_warn(workload->warnings,
                "%s: OTF2 keeps only the totals of %" G_GUINT64_FORMAT " alltoallv calls; "
                "each rank's total is divided as the others' receive totals are",
                workload->name, archive->sizes.estimated);
    g_autofree char *unmeasured = wl_quantity_format((double)archive->unmeasured, WL_QUANTITY_TIME);
    if (archive->unmeasured)
        wl_warn(workload->warnings,
                "%s: measurement was off for up to %s on a rank; that time is left out",
                workload->name, unmeasured);
    if (!archive->definitions->from_scorep && workload->counts.collectives)
        wl_warn(workload->warnings,
                "%s: is not from Score-P, so each collective's byte count is taken as one block",
                workload->name);
}

static WlWorkload *read_archive(OTF2_Reader *reader, const char *anchor, GError **error)
{
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    g_autoptr(WlOtf2Definitions) definitions = wl_otf2_definitions_read(reader, anchor, error);
    if (!definitions)
        return NULL;
    WlWorkload *workload = definitions->workload;
    workload->place_name = "event";
    workload->first_thread = g_new0(guint32, workload->ranks + 1);
    wl_tape_begin(workload);
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        const GArray *locations = definitions->threads->pdata[rank];
        for (guint i = 0; i < locations->len; i++)
            OTF2_Reader_SelectLocation(reader, g_array_index(locations, WlOtf2Location, i).id);
    }
    OTF2_Reader_OpenDefFiles(reader);
    OTF2_Reader_OpenEvtFiles(reader);

    g_autoptr(WlOmissions) skipped = wl_omissions_new();
    WlOtf2Archive archive = {reader,
                             definitions,
                             {.workload = workload, .from_scorep = definitions->from_scorep},
                             skipped,
                             0};
    g_autofree OTF2_TimeStamp *starts = g_new0(OTF2_TimeStamp, workload->ranks);
    gboolean fine = TRUE;
    for (guint32 rank = 0; fine && rank < workload->ranks; rank++)
        fine = read_rank(&archive, rank, &starts[rank], error);
    wl_otf2_sizes_clear(&archive.sizes);
    if (!fine || !wl_tape_seal(workload, error))
        return NULL;
    align_starts(definitions, starts);
    add_warnings(&archive);
    return g_steal_pointer(&definitions->workload);
}

WlWorkload *wl_otf2_archive_read(const char *anchor, GError **error)
{
    /* The OTF2 library has state of its own, so threads take turns. */
    static GMutex turn;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turn);
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    if (!reader) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: the OTF2 anchor is missing or damaged; copy the whole archive again",
                     anchor);
        return NULL;
    }
    WlWorkload *workload = read_archive(reader, anchor, error);
    OTF2_Reader_Close(reader);
    return workload;
}
