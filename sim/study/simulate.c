#include "study/simulate.h"

#include <math.h>

#include "base/warnings.h"
#include "study/bench.h"
#include "study/fabric_report.h"
#include "study/footprint.h"

gboolean wl_run_check(const WlRun *run, GError **error)
{
    /* Laying it out might end the process. It fails when it is made, and the others go on. */
    if (!wl_run_fits(run, NULL))
        return TRUE;
    g_auto(WlStage) stage = {.run = run};
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    return wl_stage_set(&stage, warnings, error) &&
           (run->trace || wl_stage_check_benchmark(&stage, error));
}

static WlResult *simulate(const WlRun *run, gint *progress, GError **error)
{
    g_autoptr(WlResult) result = g_new0(WlResult, 1);
    result->warnings = wl_warnings_new();
    g_auto(WlStage) stage = {.run = run};
    stage.progress = progress;
    if (!wl_stage_set(&stage, result->warnings, error))
        return NULL;
    const WlPlacement *placement = stage.placements->pdata[run->trace_index];
    result->nodes = placement->nodes;
    result->ppn = placement->ppn;
    result->ranks = placement->ranks;
    result->price = stage.cluster ? wl_cluster_price(stage.cluster, result->nodes) : (double)NAN;
    wl_stage_watch_fabric(&stage);
    gboolean fine = run->trace ? wl_stage_replay(&stage, result, error)
                               : wl_stage_benchmark(&stage, NULL, result, error);
    return fine ? g_steal_pointer(&result) : NULL;
}

WlResult *wl_simulate(const WlRun *run, gint *progress, GError **error)
{
    if (!wl_run_fits(run, error))
        return NULL;
    WlMemoryGuard guard = {0};
    wl_memory_guard(&guard);
    WlResult *result = simulate(run, progress, error);
    wl_memory_guard(NULL);
    if (!result && guard.is_spent)
        wl_run_blame_memory(run, &guard, error);
    return result;
}

gboolean wl_simulate_observed(const WlRun *run, const WlResult *result, WlObserver *observer,
                              GError **error)
{
    g_auto(WlStage) stage = {.run = run, .observer = observer};
    g_autoptr(GPtrArray) told_before = wl_warnings_new();
    if (!wl_stage_set(&stage, told_before, error))
        return FALSE;
    g_autoptr(WlTally) tally =
        run->trace ? wl_stage_draw(&stage, result->replay.median_draw, FALSE, NULL, error)
                   : wl_stage_one_operation(&stage, error);
    return tally != NULL;
}

void wl_result_keep_choices(WlResult *result, const WlTally *tally)
{
    result->uses = g_array_ref(tally->uses);
    result->retries = tally->retries;
    result->packets = tally->packets;
}

void wl_result_free(WlResult *result)
{
    GArray *arrays[] = {result->uses,         result->rank_finish,          result->pairs,
                        result->replay.sizes, result->replay.busiest_links, result->fabric.tiers,
                        result->fabric.links};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        if (arrays[i])
            g_array_unref(arrays[i]);
    g_ptr_array_unref(result->warnings);
    g_free(result);
}
