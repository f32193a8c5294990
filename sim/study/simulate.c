#include "study/simulate.h"

#include <math.h>

#include "base/random.h"
#include "base/warnings.h"
#include "study/seating.h"
#include "workload/tape.h"

/* A loaded replay that spans fewer than this many of the load's periods is drawn again, as often as
 * the limits on draws, and on their ops and messages in all, allow. */
enum { LOAD_PERIODS = 100, MOST_DRAWS = 31, DRAW_BUDGET = 2000000 };

/* A run's machine, laid out. */
typedef struct {
    const WlRun *run;
    WlPlacement *placement;
    WlCluster *cluster; /* NULL for the abstract machine */
    WlSelection selection;
    gint *progress;
} Stage;

static void clear_stage(Stage *stage)
{
    if (stage->placement)
        wl_placement_free(stage->placement);
    if (stage->cluster)
        wl_cluster_free(stage->cluster);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, clear_stage)

static gboolean set_stage(Stage *stage, GPtrArray *warnings, GError **error)
{
    const WlRun *run = stage->run;
    if (!wl_selection_init(&stage->selection, run->system, error))
        return FALSE;
    if (run->algorithm)
        wl_selection_force(&stage->selection, run->algorithm);
    stage->placement = wl_run_place(run, warnings, error);
    if (stage->placement && run->system)
        stage->cluster = wl_cluster_new(run->system, stage->placement->nodes, warnings, error);
    return stage->placement && (stage->cluster || !run->system);
}

gboolean wl_run_check(const WlRun *run, GError **error)
{
    g_auto(Stage) stage = {.run = run};
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    return set_stage(&stage, warnings, error);
}

static gboolean run_job(const Stage *stage, const WlWorkload *workload, WlStream *stream,
                        guint32 draw, WlTally *tally, GError **error)
{
    const WlRun *run = stage->run;
    WlJob job = {
        workload, stream,         &stage->selection, &run->load, wl_random(run->seed, draw),
        tally,    stage->progress};
    gboolean fine = run->system
                        ? wl_job_run(&job, stage->cluster, stage->placement, run->model, error)
                        : wl_job_run_loggops(&job, &run->loggops, error);
    wl_tally_sort_pairs(tally);
    return fine;
}

static void keep_details(const WlRun *run, WlTally *tally, WlResult *result)
{
    if (run->per_rank)
        result->rank_finish = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(WlTime)),
                                                  tally->finish, tally->ranks);
    result->pairs = g_steal_pointer(&tally->pairs);
}

static gboolean simulate_benchmark(const Stage *stage, WlResult *result, GError **error)
{
    const WlRun *run = stage->run;
    g_autoptr(WlWorkload) workload =
        wl_workload_new(run->benchmark.name, "benchmark", result->ranks);
    g_autoptr(WlTally) tally = wl_tally_new(result->ranks, FALSE);
    WlBenchmarkPlan plan = {run->benchmark,
                            result->ranks,
                            run->bytes,
                            run->iterations,
                            .load_period = wl_load_period(&run->load),
                            .messages = &tally->sent};
    g_autoptr(WlStream) stream = wl_benchmark_open(&plan);
    if (!run_job(stage, workload, stream, 0, tally, error))
        return FALSE;
    result->benchmark = wl_benchmark_result(stream);
    if (run->benchmark.shape == WL_ONE_COLLECTIVE)
        result->algorithm = wl_selection_choose(&stage->selection, run->benchmark.collective,
                                                wl_benchmark_collective(&plan).amount)
                                ->name;
    if (!run->per_rank && !run->pairs)
        return TRUE;

    g_autoptr(WlTally) details = wl_tally_new(result->ranks, run->pairs);
    plan.bare = TRUE;
    g_autoptr(WlStream) one_operation = wl_benchmark_open(&plan);
    if (!run_job(stage, workload, one_operation, 0, details, error))
        return FALSE;
    keep_details(run, details, result);
    return TRUE;
}

static void summarise_replay(const WlTally *tally, WlResult *result)
{
    result->replay.time = tally->end;
    result->replay.compute = tally->cpu.compute / tally->ranks;
    result->replay.overhead = tally->cpu.overhead / tally->ranks;
    result->replay.kernel = tally->cpu.kernel / tally->ranks;
    result->replay.wait = tally->cpu.wait / tally->ranks;
    result->replay.stolen = tally->cpu.stolen / tally->ranks;
    result->replay.bandwidth = wl_tally_bandwidth(tally);
    result->replay.sizes = g_array_new(FALSE, FALSE, sizeof(WlSizeClass));
    for (gsize class = 0; class < WL_SIZE_CLASSES; class ++)
        if (tally->sizes[class].messages)
            g_array_append_vals(result->replay.sizes, &tally->sizes[class], 1);
    gboolean any = result->replay.sizes->len > 0;
    result->replay.message_p50 =
        any ? (double)wl_histogram_percentile(tally->latencies, 0.50) : (double)NAN;
    result->replay.message_p99 =
        any ? (double)wl_histogram_percentile(tally->latencies, 0.99) : (double)NAN;
    if (tally->truncated)
        wl_warn(result->warnings,
                "messages larger than their receive's buffer, which MPI would refuse, are "
                "delivered whole: %" G_GUINT64_FORMAT,
                tally->truncated);
    if (tally->unreceived)
        wl_warn(result->warnings, "messages that are sent and never received: %" G_GUINT64_FORMAT,
                tally->unreceived);
}

static int compare_ends(const void *a, const void *b)
{
    WlTime first = (*(const WlTally *const *)a)->end;
    WlTime second = (*(const WlTally *const *)b)->end;
    return (first > second) - (first < second);
}

static gboolean simulate_replay(const Stage *stage, WlResult *result, GError **error)
{
    const WlRun *run = stage->run;
    g_autoptr(GPtrArray) draws = g_ptr_array_new_with_free_func((GDestroyNotify)wl_tally_free);
    for (guint64 wanted = 1; draws->len < wanted;) {
        WlTally *tally = wl_tally_new(result->ranks, run->pairs);
        g_ptr_array_add(draws, tally);
        g_autoptr(WlStream) stream = run->trace->tape ? wl_tape_open(run->trace) : NULL;
        if (!run_job(stage, run->trace, stream, draws->len - 1, tally, error))
            return FALSE;
        if (draws->len > 1 || tally->end >= LOAD_PERIODS * wl_load_period(&run->load))
            continue;
        wanted = MIN(MOST_DRAWS, DRAW_BUDGET / (run->trace->counts.ops + tally->sent + 1)) | 1;
        if (wanted == 1)
            wl_warn(result->warnings, "a loaded run is short and was made at only one random "
                                      "phase; try others with --seed");
    }
    g_ptr_array_sort(draws, compare_ends);
    result->replay.draws = draws->len;
    result->replay.time_low = ((WlTally *)draws->pdata[0])->end;
    result->replay.time_high = ((WlTally *)draws->pdata[draws->len - 1])->end;
    WlTally *median = draws->pdata[draws->len / 2];
    for (guint i = 0; i < draws->len; i++)
        if (draws->pdata[i] != median)
            wl_tally_pool_messages(median, draws->pdata[i]);
    summarise_replay(median, result);
    keep_details(run, median, result);
    return TRUE;
}

WlResult *wl_simulate(const WlRun *run, gint *progress, GError **error)
{
    g_autoptr(WlResult) result = g_new0(WlResult, 1);
    result->warnings = wl_warnings_new();
    g_auto(Stage) stage = {.run = run};
    stage.progress = progress;
    if (!set_stage(&stage, result->warnings, error))
        return NULL;
    result->nodes = stage.placement->nodes;
    result->ppn = stage.placement->ppn;
    result->ranks = stage.placement->ranks;
    result->price = stage.cluster ? wl_cluster_price(stage.cluster, result->nodes) : (double)NAN;
    gboolean fine = run->trace ? simulate_replay(&stage, result, error)
                               : simulate_benchmark(&stage, result, error);
    return fine ? g_steal_pointer(&result) : NULL;
}

void wl_result_free(WlResult *result)
{
    GArray *arrays[] = {result->rank_finish, result->pairs, result->replay.sizes};
    for (gsize i = 0; i < G_N_ELEMENTS(arrays); i++)
        if (arrays[i])
            g_array_unref(arrays[i]);
    g_ptr_array_unref(result->warnings);
    g_free(result);
}
