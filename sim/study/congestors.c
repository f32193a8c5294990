#include "study/congestors.h"

#include <math.h>

#include "base/random.h"
#include "base/warnings.h"
#include "mpi/traffic_rates.h"
#include "study/fabric_report.h"

/* On fixed routes, one draw of the roles' nodes may have the victims miss every congested link. */
enum { USUAL_DRAWS = 4, USUAL_BUDGET = 600000 };

/* The congestors' head start, in the times that a page takes on a link. */
enum { HEAD_START = 2000, PAGE = 4096 };

#define ROLE_STREAM (G_MAXUINT64 - 3)
#define RING_STREAM (G_MAXUINT64 - 4)

/* The job's nodes in a random order, which the roles take in runs. */
static WlSeat *shuffle_nodes(const WlPlacement *placement, guint64 seed)
{
    g_autofree guint32 *order = g_new(guint32, placement->nodes);
    for (guint32 i = 0; i < placement->nodes; i++)
        order[i] = i;
    wl_random_shuffle(wl_random(seed, ROLE_STREAM), order, placement->nodes);
    WlSeat *seats = g_new(WlSeat, placement->ranks);
    guint32 ppn = placement->ppn;
    for (guint32 rank = 0; rank < placement->ranks; rank++)
        seats[rank] = placement->seats[order[rank / ppn] * ppn + rank % ppn];
    return seats;
}

/* Gives the victims' tally. */
static WlTally *run_roles(const WlStage *stage, WlGpcnet *gpcnet, guint32 roles,
                          const WlSeat *seats, GError **error)
{
    WlJob jobs[WL_GPCNET_ROLES] = {0};
    for (WlGpcnetRole role = 0; role < roles; role++) {
        const WlWorkload *workload = wl_gpcnet_workload(gpcnet, role);
        jobs[role] = wl_stage_job(stage, 0, workload, role);
        jobs[role].stream = wl_gpcnet_stream(gpcnet, role);
        jobs[role].tally = wl_tally_new(workload->ranks, FALSE);
        jobs[role].is_neighbour = role != WL_VICTIMS;
        jobs[role].seats = seats;
        seats += workload->ranks;
    }
    gboolean fine = wl_stage_run(stage, jobs, roles, NULL, error);
    for (WlGpcnetRole role = WL_VICTIMS + 1; role < roles; role++) {
        jobs[WL_VICTIMS].tally->retries += jobs[role].tally->retries;
        wl_tally_free(jobs[role].tally);
    }
    if (!fine)
        g_clear_pointer(&jobs[WL_VICTIMS].tally, wl_tally_free);
    return jobs[WL_VICTIMS].tally;
}

static void keep_as_benchmark(WlResult *result)
{
    const WlVictimTimes *latency = &result->gpcnet.congested[WL_RING_LATENCY];
    result->benchmark = wl_benchmark_result_blank();
    result->benchmark.time = latency->mean;
    result->benchmark.p50 = latency->p50;
    result->benchmark.p99 = latency->p99;
    result->benchmark.bytes_per_operation = (double)WL_RING_BYTES;
    result->benchmark.rate_time = result->gpcnet.congested[WL_RING_BANDWIDTH].mean;
    wl_result_add_tail(result, "ring latency, alone", &result->gpcnet.alone[WL_RING_LATENCY].tail);
    wl_result_add_tail(result, "ring latency, congested", &latency->tail);
}

typedef struct {
    WlVictimSamples alone[WL_VICTIM_TESTS], congested[WL_VICTIM_TESTS];
    WlPacketTotals packets;
    guint64 retries;
    double worst; /* the mean congested latency of the draw that the result shows */
    gboolean gave_up;
} Draws;

static WlGpcnetPlan plan_draw(const WlStage *stage, guint64 seed)
{
    const WlRun *run = stage->run;
    const WlPlacement *placement = stage->placements->pdata[0];
    guint64 budget = run->timing.message_budget ? run->timing.message_budget : USUAL_BUDGET;
    return (WlGpcnetPlan){
        .nodes = placement->nodes,
        .ppn = placement->ppn,
        .bytes = run->bytes,
        .window = run->timing.window,
        .head_start = wl_time_round(HEAD_START * wl_traffic_link_time(run->system, PAGE)),
        .budget = budget / USUAL_DRAWS + 1,
        .seed = wl_random(seed, RING_STREAM),
    };
}

static gboolean add_draw(const WlStage *stage, guint32 draw, Draws *draws, WlResult *result,
                         GError **error)
{
    guint64 seed = wl_random(stage->run->seed, draw);
    WlGpcnetPlan plan = plan_draw(stage, seed);
    g_autofree WlSeat *seats = shuffle_nodes(stage->placements->pdata[0], seed);
    const WlVictimSamples *latency = &draws->congested[WL_RING_LATENCY];
    WlVictimSamples before = *latency;
    g_autoptr(WlGpcnet) all = wl_gpcnet_new(&plan, draws->congested, NULL);
    g_autoptr(WlTally) congested = run_roles(stage, all, WL_GPCNET_ROLES, seats, error);
    if (!congested)
        return FALSE;
    draws->gave_up |= wl_gpcnet_gave_up(all);
    draws->retries += congested->retries;
    wl_packet_totals_add(&draws->packets, &congested->packets);
    double mean = (latency->sum - before.sum) / (double)(latency->count - before.count);
    if (draw == 0 || mean > draws->worst) {
        draws->worst = mean;
        wl_stage_report_fabric(stage, 1, result);
    }
    if (draw == 0)
        wl_result_keep_choices(result, congested);
    g_autoptr(WlGpcnet) victims = wl_gpcnet_new(&plan, draws->alone, all);
    g_autoptr(WlTally) alone = run_roles(stage, victims, 1, seats, error);
    return alone != NULL;
}

gboolean wl_stage_congest(const WlStage *stage, WlResult *result, GError **error)
{
    guint32 count = stage->run->iterations ? stage->run->iterations : USUAL_DRAWS;
    Draws draws = {0};
    gboolean fine = TRUE;
    for (guint32 draw = 0; fine && draw < count; draw++)
        fine = add_draw(stage, draw, &draws, result, error);
    for (WlVictimTest test = 0; test < WL_VICTIM_TESTS; test++) {
        result->gpcnet.alone[test] = wl_victim_samples_finish(&draws.alone[test]);
        result->gpcnet.congested[test] = wl_victim_samples_finish(&draws.congested[test]);
    }
    result->gpcnet.victim_nodes = wl_gpcnet_nodes(result->nodes, WL_VICTIMS);
    result->packets = draws.packets;
    result->retries = draws.retries;
    keep_as_benchmark(result);
    result->benchmark.iterations = count;
    result->benchmark.shortfall = draws.gave_up ? WL_SHORT_OF_SAMPLES : WL_SHORT_OF_NOTHING;
    return fine;
}
