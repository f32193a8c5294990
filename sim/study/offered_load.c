#include "study/offered_load.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "base/warnings.h"
#include "mpi/traffic_rates.h"
#include "study/fabric_report.h"
#include "system/fabric/survey.h"

enum { USUAL_BUDGET = 500000 };
#define PARTNER_STREAM (G_MAXUINT64 - 3)
#define ARRIVAL_STREAM (G_MAXUINT64 - 4)

typedef struct {
    const WlStage *stage;
    WlNetwork *network;
    WlEngine *engine;
    WlBackground *load; /* may be NULL */
    WlMeter meter;
    WlResult *result;
} Trial;

/* A random cycle, so that no node is its own partner. */
static void draw_permutation(guint64 seed, guint32 count, guint32 *partners)
{
    g_autofree guint32 *order = g_new(guint32, count);
    for (guint32 i = 0; i < count; i++)
        order[i] = i;
    wl_random_shuffle(wl_random(seed, PARTNER_STREAM), order, count);
    for (guint32 i = 0; i < count; i++)
        partners[order[i]] = order[(i + 1) % count];
}

static guint32 *choose_partners(const WlStage *stage, guint32 count)
{
    WlDestinations destinations = stage->run->benchmark.destinations;
    if (destinations == WL_TO_ANY)
        return NULL;
    guint32 *partners = g_new0(guint32, count);
    if (destinations == WL_TO_PERMUTED)
        draw_permutation(stage->run->seed, count, partners);
    for (guint32 i = 0; destinations == WL_TO_OPPOSITE && i < count; i++)
        partners[i] = (i + count / 2) % count;
    for (guint32 i = 0; destinations == WL_TO_WORST && i < count; i++)
        partners[i] = wl_topology_adversary(stage->cluster->topology, count, i);
    return partners;
}

static void mark(void *context, gboolean is_end)
{
    Trial *trial = context;
    if (!is_end) {
        wl_meter_begin(&trial->meter, trial->network, wl_engine_now(trial->engine));
        return;
    }
    trial->result->packets = wl_meter_end(&trial->meter, trial->network);
    if (trial->load)
        trial->load->stop(trial->load);
}

static void keep_as_benchmark(const WlOfferedResult *offered, WlResult *result)
{
    result->offered = *offered;
    result->benchmark = wl_benchmark_result_blank();
    result->benchmark.time = offered->mean;
    result->benchmark.p50 = offered->p50;
    result->benchmark.p99 = offered->p99;
    result->benchmark.half_width = offered->half_width;
    result->benchmark.bytes_per_operation = offered->bandwidth;
    result->benchmark.rate_time = (double)WL_SECOND;
    result->benchmark.iterations = (guint32)(offered->messages / offered->sources);
    result->benchmark.shortfall = offered->is_short ? WL_SHORT_OF_PRECISION : WL_SHORT_OF_NOTHING;
}

static void warn_of_what_is_left_out(const WlRun *run, GPtrArray *warnings)
{
    if (run->load.competitors || run->load.noise.count)
        wl_warn(warnings, "%s uses no core, so only a load's traffic affects it",
                run->benchmark.name);
    if (strcmp(wl_network_model_name(run->model), "flow") == 0)
        wl_warn(warnings, "the flow model has no switch queues: it gives the throughput of fair "
                          "sharing, and may overstate queueing severalfold; use --model packet");
}

gboolean wl_stage_check_offered_load(const WlStage *stage, GError **error)
{
    return wl_traffic_link_time(stage->run->system, stage->run->bytes) > 0 ||
           wl_refuse(error,
                     "a message of %" G_GINT64_FORMAT " bytes takes under 1 ns on a link, which "
                     "is too little to offer a share of its rate; raise --sizes, or lower "
                     "fabric.link.bandwidth",
                     stage->run->bytes);
}

static gboolean run_plan(Trial *trial, const WlOfferedPlan *plan, GError **error)
{
    const WlStage *stage = trial->stage;
    const WlRun *run = stage->run;
    g_autoptr(WlEngine) engine = trial->engine = wl_engine_new();
    g_autoptr(WlNetwork) network = trial->network =
        wl_network_new(run->model, engine, stage->cluster, NULL);
    g_autoptr(WlOffered) offered = wl_offered_start(plan, engine, network, run->system);
    trial->load = wl_stage_new_load(stage, ~run->seed);
    if (trial->load)
        trial->load->start(trial->load, engine, network, stage->cluster);
    gboolean fine = wl_engine_run(engine, error);
    g_clear_pointer(&trial->load, wl_traffic_free);
    WlOfferedResult result = wl_offered_result(offered);
    if (!fine)
        return FALSE;
    if (stage->usage)
        wl_usage_name_client(stage->usage, wl_offered_client(offered), run->benchmark.name);
    keep_as_benchmark(&result, trial->result);
    wl_stage_report_fabric(stage, 1, trial->result);
    wl_result_add_tail(trial->result, "messages", &result.tail);
    return TRUE;
}

gboolean wl_stage_offer_load(const WlStage *stage, WlResult *result, GError **error)
{
    const WlRun *run = stage->run;
    const WlPlacement *placement = stage->placements->pdata[0];
    g_autofree guint32 *nodes = g_new(guint32, placement->ranks);
    for (guint32 i = 0; i < placement->ranks; i++)
        nodes[i] = placement->seats[i].node;
    g_autofree guint32 *partners = choose_partners(stage, placement->ranks);
    Trial trial = {.stage = stage, .meter = {.usage = stage->usage}, .result = result};
    WlOfferedPlan plan = {
        .nodes = nodes,
        .count = placement->ranks,
        .partners = partners,
        .converges = run->benchmark.destinations == WL_TO_FIRST,
        .load = run->timing.offered_load,
        .bytes = run->bytes,
        .message_time = wl_traffic_link_time(run->system, run->bytes),
        .window = run->timing.window,
        .iterations = run->iterations,
        .budget = run->timing.message_budget ? run->timing.message_budget : USUAL_BUDGET,
        .precision = run->timing.precision,
        .seed = wl_random(run->seed, ARRIVAL_STREAM),
        .mark = mark,
        .context = &trial,
    };
    warn_of_what_is_left_out(run, result->warnings);
    wl_topology_warn_of_other_rates(stage->cluster->topology, "bench.offered_load",
                                    result->warnings);
    return run_plan(&trial, &plan, error);
}
