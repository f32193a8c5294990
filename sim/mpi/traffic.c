#include "mpi/traffic.h"

#include <math.h>

#include "base/random.h"
#include "mpi/traffic_rates.h"

/* With one, a port whose peer is busy would hold up the rest, and a fabric would stop at about half
 * of its capacity. */
enum { UNIFORM_IN_FLIGHT = 4 };

/* Packet-hops that count as one more transfer in a run's budget. */
enum { HOPS_IN_A_TRANSFER = 32 };

typedef enum { UNIFORM, ALL_TO_ALL, INCAST, COPY_OUT, COPY_IN, SCRIPT } Kind;
G_STATIC_ASSERT((int)ALL_TO_ALL == (int)WL_TRAFFIC_ALL_TO_ALL &&
                (int)INCAST == (int)WL_TRAFFIC_INCAST);

typedef struct {
    Kind kind;
    guint32 rail; /* or the device that copies */
    const guint32 *nodes;
    guint32 count;
    guint32 in_flight;
    guint32 cursor;   /* of a script: its next transfer */
    gboolean is_held; /* something is due, and waits for room */
    WlTime due;       /* the next burst; of a script, the start of its pass */
    double utilisation;
    double interval; /* mean, between bursts */
    guint64 stream, draws;
} Source;

typedef struct {
    WlBackground background;
    const WlLoad *load;
    const WlNode *node;
    const WlNeighbourhood *nodes;
    guint64 seed;
    guint64 *sent;
    guint64 charged; /* what packet-hops have added to it */
    GArray *sources;
    WlEngine *engine;
    WlNetwork *network;
    guint32 rails, client;
    WlEventKind due_event;
    gboolean is_stopped;
} Traffic;

static Source *source_at(const Traffic *traffic, guint32 index)
{
    return &g_array_index(traffic->sources, Source, index);
}

/* Above 0 and below 1. */
static double draw_fraction(Source *source)
{
    return wl_random_fraction(source->stream, source->draws++);
}

static guint32 draw_below(Source *source, guint32 bound)
{
    return (guint32)wl_random_below(source->stream, source->draws++, bound);
}

static void send(Traffic *traffic, guint32 index, WlWay way, WlBytes bytes)
{
    WlTransfer transfer = {.client = traffic->client,
                           .sender = index,
                           .via = way.via,
                           .from = way.from,
                           .to = way.to,
                           .from_memory = way.from_memory,
                           .to_memory = way.to_memory,
                           .channel = WL_CHANNEL_BULK,
                           .payload = bytes,
                           .cookie = index,
                           .is_background = TRUE};
    source_at(traffic, index)->in_flight++;
    ++*traffic->sent;
    wl_network_send(traffic->network, wl_engine_now(traffic->engine), &transfer);
}

static void charge_packets(Traffic *traffic)
{
    const WlFabricCounts *counts = wl_network_counts(traffic->network);
    guint64 due = counts ? counts->packet_hops / HOPS_IN_A_TRANSFER : 0;
    *traffic->sent += due - traffic->charged;
    traffic->charged = due;
}

/* Other jobs keep their buffers beside their NICs. */
static void send_message(Traffic *traffic, guint32 index, guint32 from, guint32 to, WlBytes bytes)
{
    const WlNode *node = traffic->node;
    guint32 from_memory = wl_node_nic_socket(node, from % node->nic.count / node->nic.ports);
    guint32 to_memory = wl_node_nic_socket(node, to % node->nic.count / node->nic.ports);
    send(traffic, index, (WlWay){from, to, WL_VIA_FABRIC, (guint8)from_memory, (guint8)to_memory},
         bytes);
    charge_packets(traffic);
}

static void send_copy(Traffic *traffic, guint32 index, WlBytes bytes)
{
    const Source *source = source_at(traffic, index);
    const WlNode *node = traffic->node;
    guint8 device = (guint8)wl_traffic_copier_vertex(node, source->rail);
    guint8 host = (guint8)node->graph->vertices[device].socket;
    gboolean is_out = source->kind == COPY_OUT;
    guint32 port = source->nodes[0] * traffic->rails;
    WlWay way = {port, port, WL_VIA_MEMORY, is_out ? host : device, is_out ? device : host};
    if (!node->accelerator.count) {
        port += source->rail * node->nic.ports;
        way = (WlWay){port, port, is_out ? WL_VIA_SLOT_OUT : WL_VIA_SLOT_IN, host, host};
    }
    send(traffic, index, way, bytes);
}

static void send_among(Traffic *traffic, guint32 index, WlBytes bytes)
{
    Source *source = source_at(traffic, index);
    guint32 victim = draw_below(source, source->count);
    for (guint32 from = 0; from < source->count; from++)
        for (guint32 to = 0; to < source->count; to++)
            if (from != to && (source->kind == ALL_TO_ALL || to == victim))
                send_message(traffic, index, source->nodes[from] * traffic->rails + source->rail,
                             source->nodes[to] * traffic->rails + source->rail, bytes);
}

/* Sends that part of a burst. */
static void burst(Traffic *traffic, guint32 index, double part)
{
    Source *source = source_at(traffic, index);
    const WlLoad *load = traffic->load;
    WlBytes bytes = (WlBytes)ceil(
        part * (double)(source->kind >= COPY_OUT ? load->pcie.copy : load->network.message));
    guint32 port = source->nodes[0] * traffic->rails + source->rail;
    if (source->kind >= COPY_OUT) {
        send_copy(traffic, index, bytes);
    } else if (source->kind == UNIFORM) {
        const GArray *others = traffic->nodes->others;
        const guint32 *peer = &g_array_index(others, guint32, draw_below(source, others->len - 1));
        peer += peer >= source->nodes;
        send_message(traffic, index, port, *peer * traffic->rails + source->rail, bytes);
    } else {
        send_among(traffic, index, bytes);
    }
}

static void wake_at(Traffic *traffic, guint32 index, WlTime time)
{
    if (time < WL_TIME_LIMIT)
        wl_engine_schedule(traffic->engine, MAX(time, wl_engine_now(traffic->engine)),
                           traffic->due_event, index);
}

static void await_burst(Traffic *traffic, guint32 index)
{
    Source *source = source_at(traffic, index);
    if (source->utilisation < 1)
        source->due =
            wl_time_add(source->due, wl_time_round(-log(draw_fraction(source)) * source->interval));
    wake_at(traffic, index, source->due);
}

static guint32 scripted_port(const Traffic *traffic, const Source *source, guint32 port)
{
    return source->nodes[port / traffic->rails] * traffic->rails + port % traffic->rails;
}

static void play(Traffic *traffic, guint32 index)
{
    Source *source = source_at(traffic, index);
    const WlNetworkLoad *load = &traffic->load->network;
    WlTime now = wl_engine_now(traffic->engine);
    for (;;) {
        const WlScripted *next = &g_array_index(load->script.transfers, WlScripted, source->cursor);
        if (source->is_held)
            source->due = now - next->time;
        if (source->due + next->time > now) {
            wake_at(traffic, index, source->due + next->time);
            return;
        }
        source->is_held = source->in_flight >= load->script.most_in_flight;
        if (source->is_held)
            return;
        send_message(traffic, index, scripted_port(traffic, source, next->from),
                     scripted_port(traffic, source, next->to), next->bytes);
        if (++source->cursor == load->script.transfers->len) {
            source->cursor = 0;
            source->due += load->script.length;
        }
    }
}

static gboolean has_room(const Source *source)
{
    return source->in_flight < (source->kind == UNIFORM ? UNIFORM_IN_FLIGHT : 1);
}

static void on_due(void *context, guint32 index)
{
    Traffic *traffic = context;
    Source *source = source_at(traffic, index);
    if (traffic->is_stopped)
        return;
    if (source->kind == SCRIPT) {
        play(traffic, index);
        return;
    }
    source->is_held = !has_room(source);
    if (source->is_held)
        return;
    burst(traffic, index, 1);
    await_burst(traffic, index);
}

static void on_arrived(void *context, guint32 index)
{
    Source *source = source_at(context, index);
    source->in_flight--;
    if (source->is_held)
        on_due(context, index);
}

static void add_source(Traffic *traffic, Source source)
{
    source.stream = wl_random(traffic->seed, traffic->sources->len);
    g_array_append_val(traffic->sources, source);
}

static void add_sources(Traffic *traffic, Source source, guint32 rails)
{
    for (source.rail = 0; source.rail < rails; source.rail++)
        add_source(traffic, source);
}

static void add_neighbours(Traffic *traffic, const WlSystem *system)
{
    const WlNetworkLoad *load = &traffic->load->network;
    const GArray *others = traffic->nodes->others;
    const guint32 *nodes = (const guint32 *)(const void *)others->data;
    if (load->script.transfers) {
        for (guint32 first = 0; first + load->script.nodes <= others->len;
             first += load->script.nodes)
            add_sources(traffic, (Source){SCRIPT, .nodes = nodes + first}, 1);
        return;
    }
    guint64 jobs =
        load->pattern == WL_TRAFFIC_UNIFORM ? others->len : MAX(1, others->len / load->job_nodes);
    for (guint64 job = 0; job < jobs; job++) {
        guint64 first = job * others->len / jobs;
        guint32 count = (guint32)((job + 1) * others->len / jobs - first);
        add_sources(traffic,
                    (Source){(Kind)load->pattern, .nodes = nodes + first, .count = count,
                             .utilisation = load->utilisation,
                             .interval = wl_traffic_interval(traffic->load, system, count)},
                    traffic->rails);
    }
}

static void add_copies(Traffic *traffic, const WlSystem *system)
{
    const GArray *ours = traffic->nodes->ours;
    double utilisation = traffic->load->pcie.utilisation;
    for (guint32 copier = 0; ours->len && copier < wl_traffic_copiers(&system->node); copier++) {
        double time = wl_traffic_copier_time(traffic->load, &system->node, copier);
        for (guint i = 0; time > 0 && i < 2 * ours->len; i++)
            add_source(traffic,
                       (Source){i % 2 ? COPY_IN : COPY_OUT, copier,
                                &g_array_index(ours, guint32, i / 2), .utilisation = utilisation,
                                .interval = time / utilisation});
    }
}

static void start_script(Traffic *traffic, guint32 index)
{
    Source *source = source_at(traffic, index);
    const WlNetworkLoad *load = &traffic->load->network;
    const GArray *transfers = load->script.transfers;
    WlTime phase = (WlTime)(draw_fraction(source) * (double)load->script.length);
    guint32 next = 0;
    for (guint32 end = transfers->len; next < end;) {
        guint32 middle = next + (end - next) / 2;
        if (g_array_index(transfers, WlScripted, middle).time < phase)
            next = middle + 1;
        else
            end = middle;
    }
    source->cursor = next < transfers->len ? next : 0;
    source->due = (next == transfers->len ? load->script.length : 0) - phase;
    play(traffic, index);
}

static void start(WlBackground *self, WlEngine *engine, WlNetwork *network, WlCluster *cluster)
{
    Traffic *traffic = (Traffic *)self;
    traffic->engine = engine;
    traffic->network = network;
    traffic->node = &cluster->system->node;
    traffic->rails = cluster->system->node.nic.count;
    traffic->client = wl_network_add_client(network, on_arrived, traffic);
    traffic->due_event = wl_engine_register(engine, on_due, traffic);
    if (traffic->nodes->others->len)
        add_neighbours(traffic, cluster->system);
    add_copies(traffic, cluster->system);
    for (guint32 index = 0; index < traffic->sources->len; index++) {
        Source *source = source_at(traffic, index);
        if (source->kind == SCRIPT) {
            start_script(traffic, index);
            continue;
        }
        while (has_room(source) && draw_fraction(source) < source->utilisation)
            burst(traffic, index, draw_fraction(source));
        await_burst(traffic, index);
    }
}

static void stop(WlBackground *self)
{
    Traffic *traffic = (Traffic *)self;
    traffic->is_stopped = TRUE;
    if (traffic->nodes->others->len)
        charge_packets(traffic);
}

WlBackground *wl_traffic_new(const WlLoad *load, const WlNeighbourhood *nodes, guint64 seed,
                             guint64 *sent)
{
    Traffic *traffic = g_new(Traffic, 1);
    *traffic = (Traffic){.background = {start, stop},
                         .load = load,
                         .nodes = nodes,
                         .seed = seed,
                         .sources = g_array_new(FALSE, FALSE, sizeof(Source))};
    traffic->sent = sent;
    return &traffic->background;
}

void wl_traffic_free(WlBackground *background)
{
    g_array_unref(((Traffic *)background)->sources);
    g_free(background);
}
