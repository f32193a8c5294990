#include "workload/offered.h"

#include <math.h>

#include "base/batches.h"
#include "base/pool.h"
#include "base/random.h"
#include "system/node.h"

enum { SHORTEST_ROUND = 20000, FEWEST_OF_A_SOURCE = 200, ROUND_GROWTH = 3 };

/* The backlog's growth in a round, as a share of the messages delivered. */
#define SATURATED_GROWTH 0.01
#define PLAIN_GROWTH 0.05

/* A queue at exactly its capacity wanders by about the root of its arrivals. One that has grown by
 * this many such steps is above it. */
#define STRAY_STEPS 4

typedef struct {
    guint32 place, rail;
    guint32 in_flight;
    gboolean is_held;
    double due; /* its next message */
    double first_backlog;
    guint64 stream, draws;
} Source;

typedef struct {
    guint32 unused; /* the pool's */
    guint32 source;
    WlTime due, unloaded;
} Message;

typedef struct {
    WlTime began;
    guint64 messages;
    double latency, unloaded; /* sums */
    WlBatches batches;
    WlHistogram *latencies;
} Round;

struct WlOffered {
    const WlOfferedPlan *plan;
    const WlNode *node;
    WlEngine *engine;
    WlNetwork *network;
    guint32 client;
    WlEventKind due_event;
    Source *sources;
    guint32 source_count;
    double interval;    /* mean, between one source's messages */
    double on_the_wire; /* messages that the longest path holds */
    WlPool messages;
    guint64 delivered;
    guint64 round_length; /* 0 in the warm-up */
    Round round;
    gboolean has_ended;
    WlOfferedResult result;
};

static void draw_next(const WlOffered *offered, Source *source)
{
    double fraction = wl_random_fraction(source->stream, source->draws++);
    source->due -= log(fraction) * offered->interval;
}

static guint32 draw_partner(const WlOfferedPlan *plan, Source *source)
{
    if (plan->partners)
        return plan->partners[source->place];
    guint32 other = (guint32)wl_random_below(source->stream, source->draws++, plan->count - 1);
    return other + (other >= source->place);
}

static void send(WlOffered *offered, Source *source)
{
    const WlOfferedPlan *plan = offered->plan;
    const WlNic *nic = &offered->node->nic;
    guint32 from = plan->nodes[source->place] * nic->count + source->rail;
    guint32 to = plan->nodes[draw_partner(plan, source)] * nic->count + source->rail;
    guint8 memory = (guint8)wl_node_nic_socket(offered->node, source->rail / nic->ports);
    WlTransfer transfer = {.client = offered->client,
                           .sender = from,
                           .receiver = to,
                           .via = WL_VIA_FABRIC,
                           .from = from,
                           .to = to,
                           .from_memory = memory,
                           .to_memory = memory,
                           .channel = WL_CHANNEL_BULK,
                           .payload = plan->bytes,
                           .cookie = wl_pool_take(&offered->messages)};
    WlJourney journey =
        wl_network_send(offered->network, wl_engine_now(offered->engine), &transfer);
    ((Message *)offered->messages.items)[transfer.cookie] =
        (Message){.source = (guint32)(source - offered->sources),
                  .due = wl_time_round(source->due),
                  .unloaded = journey.latency + journey.transfer};
    offered->on_the_wire = MAX(offered->on_the_wire, (double)journey.latency / plan->message_time);
    source->in_flight++;
}

static double window_of(const WlOffered *offered)
{
    return offered->plan->window + offered->on_the_wire;
}

static void on_due(void *context, guint32 index)
{
    WlOffered *offered = context;
    Source *source = &offered->sources[index];
    while (!offered->has_ended) {
        WlTime due = wl_time_round(source->due);
        source->is_held = FALSE;
        if (due > wl_engine_now(offered->engine)) {
            wl_engine_schedule(offered->engine, due, offered->due_event, index);
            return;
        }
        source->is_held = source->in_flight >= window_of(offered);
        if (source->is_held)
            return;
        send(offered, source);
        draw_next(offered, source);
    }
}

static double backlog_of(const WlOffered *offered, const Source *source)
{
    double lag = (double)wl_engine_now(offered->engine) - source->due;
    return source->in_flight + MAX(lag, 0) / offered->interval;
}

static void begin_round(WlOffered *offered, guint64 length)
{
    g_clear_pointer(&offered->round.latencies, wl_histogram_free);
    offered->round =
        (Round){.began = wl_engine_now(offered->engine), .latencies = wl_histogram_new()};
    offered->round_length = length;
    for (Source *each = offered->sources; each < offered->sources + offered->source_count; each++)
        each->first_backlog = backlog_of(offered, each);
    offered->plan->mark(offered->plan->context, FALSE);
}

/* Whether the backlog has grown by more than chance would give: by that share of the round's
 * messages in all, or at any one source. */
static gboolean has_grown(const WlOffered *offered, double share)
{
    double messages = (double)offered->round.messages;
    double total = 0;
    double most = 0;
    for (Source *each = offered->sources; each < offered->sources + offered->source_count; each++) {
        double growth = backlog_of(offered, each) - each->first_backlog;
        total += growth;
        most = MAX(most, growth);
    }
    return total > MAX(share * messages, STRAY_STEPS * sqrt(messages)) ||
           most > STRAY_STEPS * (1 + sqrt(messages / offered->source_count));
}

static void sum_up(WlOffered *offered)
{
    const WlOfferedPlan *plan = offered->plan;
    const Round *round = &offered->round;
    double messages = (double)round->messages;
    double rate = messages / (double)(wl_engine_now(offered->engine) - round->began);
    gboolean saturated = plan->load >= 1 || has_grown(offered, SATURATED_GROWTH);
    offered->result = (WlOfferedResult){
        .offered = plan->load,
        .accepted = rate * plan->message_time /
                    (plan->converges ? offered->node->nic.count : offered->source_count),
        .bandwidth = rate * (double)plan->bytes * (double)WL_SECOND,
        .saturated = saturated,
        .is_short = !saturated && !plan->iterations &&
                    !wl_batches_are_tight(&round->batches, plan->precision),
        .messages = round->messages,
        .sources = offered->source_count,
        .mean = round->latency / messages,
        .p50 = (double)wl_histogram_percentile(round->latencies, 0.50),
        .p99 = (double)wl_histogram_percentile(round->latencies, 0.99),
        .half_width = saturated ? (double)NAN : wl_batches_half_width(&round->batches),
        .queueing = MAX(0, round->latency - round->unloaded) / messages,
        .tail = wl_tail_of(round->latencies),
    };
}

static void end_round(WlOffered *offered)
{
    const WlOfferedPlan *plan = offered->plan;
    sum_up(offered);
    gboolean is_settled = offered->result.saturated
                              ? plan->load >= 1 || has_grown(offered, PLAIN_GROWTH)
                              : !offered->result.is_short;
    guint64 next = ROUND_GROWTH * offered->round_length;
    if (!is_settled && !plan->iterations && offered->delivered + next <= plan->budget) {
        begin_round(offered, next);
        return;
    }
    offered->has_ended = TRUE;
    plan->mark(plan->context, TRUE);
}

static guint64 first_round_length(const WlOffered *offered)
{
    guint64 sources = offered->source_count;
    if (offered->plan->iterations)
        return sources * offered->plan->iterations;
    return MAX(sources * FEWEST_OF_A_SOURCE, MIN(SHORTEST_ROUND, offered->plan->budget));
}

static void record(Round *round, WlTime latency, WlTime unloaded)
{
    round->messages++;
    round->latency += (double)latency;
    round->unloaded += (double)unloaded;
    wl_batches_add(&round->batches, (double)latency);
    wl_histogram_add(round->latencies, latency);
}

static void on_arrived(void *context, guint32 index)
{
    WlOffered *offered = context;
    Message message = ((Message *)offered->messages.items)[index];
    wl_pool_give(&offered->messages, index);
    offered->sources[message.source].in_flight--;
    if (offered->has_ended)
        return;
    offered->delivered++;
    WlTime now = wl_engine_now(offered->engine);
    if (offered->round_length) {
        record(&offered->round, now - message.due, message.unloaded);
        if (offered->round.messages >= offered->round_length && now > offered->round.began)
            end_round(offered);
    } else if ((double)offered->delivered >= MAX(2 * offered->source_count * window_of(offered),
                                                 (double)first_round_length(offered) / 4)) {
        begin_round(offered, first_round_length(offered));
    }
    if (offered->sources[message.source].is_held)
        on_due(offered, message.source);
}

WlOffered *wl_offered_start(const WlOfferedPlan *plan, WlEngine *engine, WlNetwork *network,
                            const WlSystem *system)
{
    guint32 rails = system->node.nic.count;
    WlOffered *offered = g_new(WlOffered, 1);
    *offered = (WlOffered){
        .plan = plan,
        .node = &system->node,
        .engine = engine,
        .network = network,
        .client = wl_network_add_client(network, on_arrived, offered),
        .due_event = wl_engine_register(engine, on_due, offered),
        .sources = g_new(Source, (gsize)plan->count * rails),
        .interval = plan->message_time / plan->load * (plan->converges ? plan->count - 1 : 1),
        .messages = WL_POOL_OF(Message),
    };
    for (guint32 port = 0; port < plan->count * rails; port++) {
        guint32 place = port / rails;
        if (plan->partners && plan->partners[place] == place)
            continue;
        Source *source = &offered->sources[offered->source_count];
        *source = (Source){place, port % rails, .stream = wl_random(plan->seed, port)};
        draw_next(offered, source);
        wl_engine_schedule(engine, wl_time_round(source->due), offered->due_event,
                           offered->source_count++);
    }
    return offered;
}

void wl_offered_free(WlOffered *offered)
{
    g_clear_pointer(&offered->round.latencies, wl_histogram_free);
    wl_pool_clear(&offered->messages);
    g_free(offered->sources);
    g_free(offered);
}

guint32 wl_offered_client(const WlOffered *offered)
{
    return offered->client;
}

WlOfferedResult wl_offered_result(const WlOffered *offered)
{
    return offered->result;
}
