/* Replays a run's traces, and sums up what happened. */
#include <math.h>

#include "base/warnings.h"
#include "network/excess.h"
#include "study/fabric_report.h"
#include "workload/tape.h"

/* A loaded replay is drawn in batches that double, until the 95% interval of its median is within
 * PRECISION, or its draws, or their ops and messages in all, reach a limit. Six draws are the
 * fewest that give such an interval. Counts are odd, so that the median is a run. */
enum { FEWEST_DRAWS = 7, FIRST_BATCH = 31, MOST_DRAWS = 511, DRAW_BUDGET = 5000000 };
#define PRECISION 0.02

/* To have an interval at all, a replay may spend this many budgets. */
enum { MOST_BUDGETS = 5 };

/* A transfer of a load goes through the rate solver, so it costs about this many ops. */
enum { TRAFFIC_COST = 8 };

enum { BUSIEST_LINKS = 5 };

typedef struct {
    guint32 number;
    WlTally *tally;
    GArray *links;
} Draw;

WlTally *wl_stage_draw(const WlStage *stage, guint32 draw, gboolean alone, double *carried,
                       GError **error)
{
    const WlRun *run = stage->run;
    WlJob jobs[WL_MOST_JOBS] = {0};
    WlTally *own = NULL;
    guint32 count = 0;
    for (guint i = 0; i < run->traces->len; i++) {
        const WlWorkload *trace = run->traces->pdata[i];
        if (alone && i != run->trace_index)
            continue;
        jobs[count] = wl_stage_job(stage, i, trace, draw);
        jobs[count].stream = trace->tape ? wl_tape_open(trace) : NULL;
        jobs[count].tally = wl_tally_new(trace->ranks, run->pairs && i == run->trace_index);
        own = i == run->trace_index ? jobs[count].tally : own;
        count++;
    }
    gboolean fine = wl_stage_run(stage, jobs, count, carried, error);
    for (guint32 i = 0; i < count; i++) {
        if (jobs[i].stream)
            wl_stream_free(jobs[i].stream);
        if (!fine || jobs[i].tally != own)
            wl_tally_free(jobs[i].tally);
    }
    return fine ? own : NULL;
}

static void clear_link(void *link)
{
    g_free(((WlLinkUse *)link)->name);
}

/* Slots and memories count as links. Uses up `carried`. */
static GArray *find_busiest_links(const WlCluster *cluster, double *carried, WlTime time)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(WlLinkUse));
    g_array_set_clear_func(links, clear_link);
    while (links->len < BUSIEST_LINKS && time > 0) {
        guint32 busiest = wl_busiest_resource(cluster, carried);
        if (carried[busiest] == 0)
            break;
        WlLinkUse link = {wl_cluster_name(cluster, busiest), carried[busiest],
                          carried[busiest] * wl_cluster_cost(cluster, busiest) / (double)time};
        g_array_append_val(links, link);
        carried[busiest] = 0;
    }
    return links;
}

static gboolean add_draw(const WlStage *stage, GArray *draws, GError **error)
{
    g_autofree double *carried = stage->cluster ? g_new0(double, stage->cluster->resources) : NULL;
    WlStage own = *stage;
    own.usage = draws->len ? NULL : stage->usage;
    Draw draw = {draws->len, wl_stage_draw(&own, draws->len, FALSE, carried, error), NULL};
    if (!draw.tally)
        return FALSE;
    draw.links =
        carried ? find_busiest_links(stage->cluster, carried, draw.tally->machine_end) : NULL;
    g_array_append_val(draws, draw);
    return TRUE;
}

static void clear_draw(void *data)
{
    Draw *draw = data;
    wl_tally_free(draw->tally);
    if (draw->links)
        g_array_unref(draw->links);
}

static int compare_draws(const void *a, const void *b)
{
    WlTime first = ((const Draw *)a)->tally->end;
    WlTime second = ((const Draw *)b)->tally->end;
    return (first > second) - (first < second);
}

static double time_of(const GArray *draws, guint place)
{
    return (double)g_array_index(draws, Draw, place).tally->end;
}

/* How many of the sorted draws lie below the interval: each is below the true median with a chance
 * of a half, and that many or fewer are with a chance of at most 2.5%. */
static guint count_below_interval(guint draws)
{
    double exactly = pow(0.5, draws);
    double at_most = exactly;
    guint below = 0;
    for (;; below++) {
        exactly *= (double)(draws - below) / (below + 1);
        at_most += exactly;
        if (at_most > 0.025)
            return below;
    }
}

/* Sorts the draws. */
static void summarise_draws(GArray *draws, WlResult *result)
{
    g_array_sort(draws, compare_draws);
    guint count = draws->len;
    result->replay.draws = count;
    result->replay.median_draw = g_array_index(draws, Draw, count / 2).number;
    result->replay.time_low = g_array_index(draws, Draw, 0).tally->end;
    result->replay.time_high = g_array_index(draws, Draw, count - 1).tally->end;
    gboolean is_known = count >= FEWEST_DRAWS || !result->replay.is_random;
    guint below = count >= FEWEST_DRAWS ? count_below_interval(count) : 0;
    result->replay.time_p99 = is_known ? time_of(draws, (99 * count + 99) / 100 - 1) : (double)NAN;
    result->replay.ci_low = is_known ? time_of(draws, below) : (double)NAN;
    result->replay.ci_high = is_known ? time_of(draws, count - 1 - below) : (double)NAN;
    result->replay.converged =
        result->replay.ci_high - result->replay.ci_low <= 2 * PRECISION * time_of(draws, count / 2);
}

/* Judged by the first draw. */
static guint32 count_affordable(const WlStage *stage, const WlTally *first)
{
    const WlRun *run = stage->run;
    guint64 each = (run->trace->counts.ops + first->sent + 1) * run->traces->len;
    each += TRAFFIC_COST * *stage->traffic_sent;
    if (each * FEWEST_DRAWS > (guint64)MOST_BUDGETS * DRAW_BUDGET)
        return 1;
    guint64 affordable = DRAW_BUDGET / each;
    return ((guint32)CLAMP(affordable, FEWEST_DRAWS, MOST_DRAWS) - 1) | 1;
}

static gboolean is_random(const WlStage *stage)
{
    const WlRun *run = stage->run;
    WlJob job = wl_stage_job(stage, run->trace_index, run->trace, 0);
    return wl_job_period(&job, run->system) > 0;
}

static gboolean make_draws(const WlStage *stage, GArray *draws, WlResult *result, GError **error)
{
    result->replay.is_random = is_random(stage);
    if (!add_draw(stage, draws, error))
        return FALSE;
    guint32 most =
        result->replay.is_random ? count_affordable(stage, g_array_index(draws, Draw, 0).tally) : 1;
    for (guint32 wanted = FIRST_BATCH; !result->replay.converged && result->replay.draws < most;
         wanted = 2 * wanted + 1) {
        while (draws->len < MIN(wanted, most))
            if (!add_draw(stage, draws, error))
                return FALSE;
        summarise_draws(draws, result);
    }
    if (!result->replay.converged)
        wl_warn(result->warnings, "%s; those rows have converged = false",
                most == 1
                    ? "a replay too long to repeat was made at one draw of its random phases, "
                      "and has no interval; try others with --seed"
                    : "the budget of draws ran out before the 95% interval was within 2% of "
                      "the median");
    return TRUE;
}

static void summarise_replay(const WlTally *tally, WlResult *result)
{
    result->replay.time = tally->end;
    result->replay.cpu = wl_cpu_totals_over(&tally->cpu, tally->ranks);
    wl_result_keep_choices(result, tally);
    result->replay.late_sender = tally->late_sender / tally->ranks;
    result->replay.late_receiver = tally->late_receiver / tally->ranks;
    result->replay.critical_path = tally->critical_path;
    result->replay.in_phase = tally->in_phase;
    result->replay.bandwidth = wl_tally_bandwidth(tally, &result->replay.bandwidth_from);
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

/* Only the first draw was watched, so another that is the median is made again. */
static gboolean report_fabric(const WlStage *stage, const Draw *median, WlResult *result,
                              GError **error)
{
    if (stage->usage && median->number) {
        g_autoptr(WlTally) again = wl_stage_draw(stage, median->number, FALSE, NULL, error);
        if (!again)
            return FALSE;
    }
    wl_stage_report_job(stage, median->tally, 1, result);
    return TRUE;
}

gboolean wl_stage_replay(const WlStage *stage, WlResult *result, GError **error)
{
    g_autoptr(GArray) draws = g_array_new(FALSE, FALSE, sizeof(Draw));
    g_array_set_clear_func(draws, clear_draw);
    if (!make_draws(stage, draws, result, error))
        return FALSE;
    Draw *median = &g_array_index(draws, Draw, draws->len / 2);
    for (guint i = 0; i < draws->len; i++)
        if (i != draws->len / 2)
            wl_tally_pool_messages(median->tally, g_array_index(draws, Draw, i).tally);
    summarise_replay(median->tally, result);
    result->replay.busiest_links = g_steal_pointer(&median->links);
    wl_stage_keep_details(stage, median->tally, result);
    if (!report_fabric(stage, median, result, error))
        return FALSE;
    if (stage->run->traces->len == 1)
        return TRUE;
    g_autoptr(WlTally) alone = wl_stage_draw(stage, median->number, TRUE, NULL, error);
    result->replay.time_alone = alone ? alone->end : 0;
    return alone != NULL;
}
