/* OpenMP's parallel regions. A thread that calls MPI starts each one when the main thread forks,
 * and the main thread's join waits for it. A survey of the other threads first finds which of them
 * call MPI, and when their regions end. */
#include "workload/otf2_thread.h"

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

static OTF2_CallbackCode on_fork(WL_OTF2_EVENT, G_GNUC_UNUSED OTF2_Paradigm model,
                                 G_GNUC_UNUSED uint32_t count)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    if (thread->is_main && thread->rank->team_ends->len && !thread->ended) {
        wl_otf2_compute_until(thread, time);
        wl_otf2_emit(thread, (WlOp){.kind = WL_OP_SIGNAL});
        g_array_append_val(thread->rank->forks, time);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_join(WL_OTF2_EVENT, G_GNUC_UNUSED OTF2_Paradigm model)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    const GPtrArray *others = thread->rank->team_ends;
    for (guint i = 0; thread->is_main && !thread->ended && i < others->len; i++) {
        wl_otf2_compute_until(thread, time);
        wl_otf2_emit(thread, (WlOp){.kind = WL_OP_AWAIT,
                                    .peer = (gint32)i + 1,
                                    .amount = count_until(others->pdata[i], time)});
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_begin(WL_OTF2_EVENT, G_GNUC_UNUSED OTF2_CommRef team)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    if (thread->is_main || thread->team_depth++)
        return OTF2_CALLBACK_SUCCESS;
    guint forks = count_until(thread->rank->forks, time);
    wl_otf2_emit(thread, (WlOp){.kind = WL_OP_AWAIT, .peer = 0, .amount = forks});
    if (forks)
        thread->counted =
            MAX(thread->counted, g_array_index(thread->rank->forks, OTF2_TimeStamp, forks - 1));
    thread->paused = FALSE;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_end(WL_OTF2_EVENT, G_GNUC_UNUSED OTF2_CommRef team)
{
    WlOtf2Thread *thread = wl_otf2_at_event(data, time, position);
    if (thread->is_main || !thread->team_depth || --thread->team_depth)
        return OTF2_CALLBACK_SUCCESS;
    wl_otf2_compute_until(thread, time);
    wl_otf2_emit(thread, (WlOp){.kind = WL_OP_SIGNAL});
    thread->paused = TRUE;
    return OTF2_CALLBACK_SUCCESS;
}

void wl_otf2_listen_to_teams(OTF2_EvtReaderCallbacks *calls)
{
    OTF2_EvtReaderCallbacks_SetThreadForkCallback(calls, on_fork);
    OTF2_EvtReaderCallbacks_SetThreadJoinCallback(calls, on_join);
    OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback(calls, on_team_begin);
    OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback(calls, on_team_end);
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
    if (!wl_otf2_read_events(archive, location, calls, &survey, &fault)) {
        g_propagate_error(error, fault);
        return FALSE;
    }
    if (survey.calls_mpi)
        g_ptr_array_add(rank->team_ends, g_steal_pointer(&team_ends));
    return TRUE;
}
