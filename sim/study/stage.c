#include "study/stage.h"

#include "base/random.h"
#include "mpi/instability.h"
#include "network/excess.h"
#include "study/loads_layout.h"
#include "study/seating.h"
#include "system/credits.h"
#include "system/fabric/survey.h"

/* A benchmark's smaller messages seldom fill a link, and counting them would slow it. */
enum { LEAST_COUNTED = 1024 /* bytes */ };

static gboolean select_algorithms(WlStage *stage, GError **error)
{
    const WlRun *run = stage->run;
    /* The barrier between a benchmark's iterations stays the library's own. */
    guint32 forced = run->trace ? G_MAXUINT32 : wl_benchmark_collectives(&run->benchmark);
    stage->selection = wl_selection_new(run->system, NULL, error);
    if (!stage->selection || !wl_selection_force(stage->selection, run->algorithm, forced, error))
        return FALSE;
    for (guint i = 0; run->added_algorithms && i < run->added_algorithms->len; i++) {
        const WlAlgorithm *added = run->added_algorithms->pdata[i];
        if ((forced >> added->collective & 1) && g_strcmp0(added->name, run->algorithm) == 0)
            wl_selection_force_added(stage->selection, added);
    }
    return TRUE;
}

gboolean wl_stage_set(WlStage *stage, GPtrArray *warnings, GError **error)
{
    const WlRun *run = stage->run;
    stage->traffic_sent = g_new0(guint64, 1);
    if (!select_algorithms(stage, error))
        return FALSE;
    stage->placements = wl_run_place(run, warnings, error);
    if (!stage->placements || !run->system)
        return stage->placements != NULL;
    wl_congestion_warn_of_unused(run->system, wl_network_model_has_packets(run->model), warnings);
    guint32 nodes = 0;
    for (guint job = 0; job < stage->placements->len; job++)
        nodes = MAX(nodes, ((WlPlacement *)stage->placements->pdata[job])->span);
    if (!wl_run_lay_out_load(run, stage->placements, &stage->nodes, &nodes, warnings, error))
        return FALSE;
    stage->cluster = wl_cluster_new(run->system, nodes, warnings, error);
    if (stage->cluster)
        stage->cluster->topology->seed = run->seed;
    return stage->cluster != NULL;
}

void wl_stage_clear(WlStage *stage)
{
    if (stage->selection)
        wl_selection_free(stage->selection);
    if (stage->placements)
        g_ptr_array_unref(stage->placements);
    if (stage->cluster)
        wl_cluster_free(stage->cluster);
    g_clear_pointer(&stage->nodes.ours, g_array_unref);
    g_clear_pointer(&stage->nodes.others, g_array_unref);
    g_clear_pointer(&stage->usage, wl_usage_free);
    g_free(stage->traffic_sent);
}

WlJob wl_stage_job(const WlStage *stage, guint index, const WlWorkload *workload, guint32 draw)
{
    const WlRun *run = stage->run;
    return (WlJob){
        .workload = workload,
        .selection = stage->selection,
        .load = &run->load,
        .seed = wl_random(run->seed, (guint64)index << 32 | draw),
        .progress = index == run->trace_index ? stage->progress : NULL,
        .observer = index == run->trace_index ? stage->observer : NULL,
        .seats = ((WlPlacement *)stage->placements->pdata[index])->seats,
        .usage = stage->usage,
    };
}

WlBackground *wl_stage_new_load(const WlStage *stage, guint64 seed)
{
    if (stage->nodes.others->len && !stage->run->load.network.trace)
        wl_topology_warn_of_other_rates(stage->cluster->topology, "load.network.utilisation",
                                        stage->cluster->warnings);
    return stage->nodes.ours->len || stage->nodes.others->len
               ? wl_traffic_new(&stage->run->load, &stage->nodes, seed, stage->traffic_sent)
               : NULL;
}

gboolean wl_stage_run(const WlStage *stage, const WlJob *jobs, guint32 count, double *carried,
                      GError **error)
{
    const WlRun *run = stage->run;
    if (!run->system)
        return wl_job_run_loggops(jobs, &run->loggops, error);
    gboolean shares_links = wl_run_shares_links(run);
    gboolean misses_credits =
        !wl_network_model_has_packets(run->model) && wl_credits_may_limit(stage->cluster);
    g_autofree double *counted = NULL;
    if (!carried && (misses_credits || (!shares_links && run->bytes >= LEAST_COUNTED)))
        carried = counted = g_new0(double, stage->cluster->resources);
    g_autofree WlJob *loaded = g_memdup2(jobs, count * sizeof *jobs);
    loaded->background = wl_stage_new_load(stage, ~jobs->seed);
    gboolean fine = wl_jobs_run(loaded, count, stage->cluster, run->model, carried, error);
    g_clear_pointer(&loaded->background, wl_traffic_free);
    for (guint32 i = 0; fine && i < count; i++)
        wl_warn_of_instability(stage->cluster, jobs[i].tally->uses);
    if (fine && carried && !shares_links)
        wl_warn_of_excess(stage->cluster, carried, jobs->tally->machine_end);
    if (fine && misses_credits)
        wl_warn_of_short_credits(stage->cluster, carried, jobs->tally->machine_end);
    return fine;
}

void wl_stage_keep_details(const WlStage *stage, WlTally *tally, WlResult *result)
{
    if (stage->run->per_rank)
        result->rank_finish = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(WlTime)),
                                                  tally->finish, tally->ranks);
    wl_tally_sort_pairs(tally);
    result->pairs = g_steal_pointer(&tally->pairs);
}
