/* The flow model: max-min fair rates over the real routes, with queues for small messages.
 *
 * A message of one packet that meets no flow passes through each resource's first-in, first-out
 * clock. Any other makes its connection a flow, which starts when those clocks are clear, drains
 * its messages in order, and ends when it has none. Either way a lone message takes its size over
 * the slowest rate, so time is continuous across the change.
 *
 * A packet that meets flows first waits for half a packet of each that queues at the most crowded
 * resource, as in a round robin. If it has no payload it then passes without slowing them.
 *
 * A NIC sends on a bounded number of connections; the rest take turns, a message at a time.
 *
 * Where packets choose their own routes, scatter.h divides each flow among them.
 *
 * Left out: buffers, back-pressure, losses and congestion control. */
#include "network/flow.h"

#include "network/scatter.h"
#include "resource/solver.h"

/* A switch arbitrates among its inputs, and not among the flows behind them. */
#define MOST_PACKETS_AHEAD 32U

#define GUEST 0x80000000U

typedef struct {
    guint32 active;
    WlFifo waiting;
} Sender;

typedef struct {
    WlNetwork *network;
    WlSolver *solver;
    WlEventKind start_event;
    WlQueue *queues;    /* by resource */
    Sender *senders;    /* by port; NULL if NICs have no bound */
    WlScatter *scatter; /* NULL if each pair has one route */
    const double *costs;
    WlHandler guest_moved;
    void *host;
} FlowModel;

static inline gboolean scatters(const FlowModel *model, const WlConnection *connection)
{
    return G_UNLIKELY(model->scatter) && connection->way.via == WL_VIA_FABRIC;
}

static void start_scattered(FlowModel *model, guint32 index, const WlPath *path, double bytes)
{
    guint32 length = 0;
    const WlHop *hops = wl_scatter_begin(model->scatter, index,
                                         wl_connection(model->network, index)->way, path, &length);
    wl_solver_start(model->solver, hops, length, wl_scatter_cut(model->scatter, index, bytes),
                    index);
}

/* Starts a connection's flow, or has it wait for a turn at its NIC. */
static void start_flow(FlowModel *model, guint32 index, const WlPath *path)
{
    WlNetwork *network = model->network;
    WlConnection *connection = wl_connection(network, index);
    const WlParcel *first = wl_parcel(network, connection->backlog.head);
    if (model->senders && wl_via_has_nic(connection->way.via) && !first->one_packet) {
        Sender *sender = &model->senders[connection->way.from];
        if (sender->active == network->cluster->system->node.nic.connections) {
            wl_fifo_push(&sender->waiting, &network->connections, index);
            return;
        }
        sender->active++;
        connection->has_turn = TRUE;
    }
    if (scatters(model, connection))
        start_scattered(model, index, path, first->size);
    else
        wl_solver_start(model->solver, path->hops, path->length, first->size, index);
}

static void on_start(void *state, guint32 index)
{
    FlowModel *model = state;
    const WlConnection *connection = wl_connection(model->network, index);
    WlPath path;
    wl_connection_path(model->network, connection, &path);
    start_flow(model, index, &path);
}

/* Returns whether the connection's flow may go on to its next message, if it has one. */
static gboolean keep_turn(FlowModel *model, guint32 index)
{
    WlConnection *connection = wl_connection(model->network, index);
    Sender *sender = &model->senders[connection->way.from];
    if (connection->backlog.head && !sender->waiting.head)
        return TRUE;
    sender->active--;
    connection->has_turn = FALSE;
    if (sender->waiting.head)
        on_start(model, wl_fifo_pop(&sender->waiting, &model->network->connections));
    if (connection->backlog.head)
        on_start(model, index);
    return FALSE;
}

typedef struct {
    WlNetwork *network;
    guint32 parcel;
} Crossing;

static void count_crossing(void *context, guint32 link, double bytes)
{
    const Crossing *crossing = context;
    WlNetwork *network = crossing->network;
    guint32 index = wl_parcel(network, crossing->parcel)->connection;
    if (network->carried && !wl_connection(network, index)->is_background)
        network->carried[network->cluster->first_link + link] += bytes;
    if (network->usage)
        wl_network_count_hop(network, crossing->parcel, link, bytes);
}

/* Returns what on_drained() does, for a scattered flow that has more to move. */
static double go_on_scattered(FlowModel *model, guint32 index)
{
    const WlConnection *connection = wl_connection(model->network, index);
    double bytes = wl_parcel(model->network, connection->backlog.head)->size;
    if (!wl_scatter_is_stale(model->scatter, index))
        return wl_scatter_cut(model->scatter, index, bytes);
    WlPath path;
    wl_connection_path(model->network, connection, &path);
    start_scattered(model, index, &path, bytes);
    return WL_FLOW_ENDS;
}

/* A scattered flow has moved a piece of its first parcel. */
static double on_piece_drained(FlowModel *model, guint32 index)
{
    WlNetwork *network = model->network;
    WlConnection *connection = wl_connection(network, index);
    guint32 parcel = connection->backlog.head;
    double piece = wl_scatter_piece(model->scatter, index);
    if (network->carried || network->usage)
        wl_scatter_trace(model->scatter, index, piece * (double)connection->wire_share,
                         count_crossing, &(Crossing){network, parcel});
    if ((wl_parcel(network, parcel)->size -= piece) > 0)
        return go_on_scattered(model, index);
    wl_fifo_pop(&connection->backlog, &network->parcels);
    gboolean goes_on = connection->backlog.head &&
                       !(connection->has_turn && model->senders[connection->way.from].waiting.head);
    if (!goes_on)
        wl_scatter_end(model->scatter, index);
    if (connection->has_turn)
        keep_turn(model, index);
    double more = goes_on ? go_on_scattered(model, index) : WL_FLOW_ENDS;
    wl_network_deliver(network, parcel);
    return more;
}

static double on_drained(void *state, guint32 index)
{
    FlowModel *model = state;
    if (G_UNLIKELY(index & GUEST)) {
        model->guest_moved(model->host, index & ~GUEST);
        return WL_FLOW_ENDS;
    }
    WlNetwork *network = model->network;
    WlConnection *connection = wl_connection(network, index);
    if (scatters(model, connection))
        return on_piece_drained(model, index);
    guint32 parcel = wl_fifo_pop(&connection->backlog, &network->parcels);
    gboolean goes_on =
        connection->has_turn ? keep_turn(model, index) : connection->backlog.head != 0;
    double more = goes_on ? wl_parcel(network, connection->backlog.head)->size : WL_FLOW_ENDS;
    wl_network_deliver(network, parcel);
    return more;
}

static WlTime pass_through_queues(FlowModel *model, const WlPath *path, WlTime now)
{
    WlTime end = now;
    for (guint32 i = 0; i < path->length; i++) {
        const WlHop *hop = &path->hops[i];
        WlTime *free_at = &model->queues[hop->resource].free_at;

        *free_at = wl_time_add(MAX(*free_at, now), wl_time_round(hop->weight));
        end = MAX(end, *free_at);
    }
    return end;
}

/* How long a packet waits behind flows' packets; -1 if no flow is on its path, or about to be. */
static WlTime wait_behind_flows(const FlowModel *model, const WlPath *path, WlBytes packet,
                                WlTime now)
{
    double longest = -1;
    for (guint32 i = 0; i < path->length; i++) {
        if (path->is_aside[i])
            continue;
        guint32 resource = path->hops[i].resource;
        guint32 ahead = MIN(wl_solver_queue(model->solver, resource), MOST_PACKETS_AHEAD);
        // cppcheck-suppress knownConditionTrueFalse ; it misreads MIN
        if (ahead || model->queues[resource].promised_until > now)
            longest = MAX(longest, ahead * model->costs[resource]);
    }
    return longest < 0 ? -1 : wl_time_round(longest * (double)packet / 2);
}

static void become_flow(FlowModel *model, guint32 index, const WlPath *path, WlTime start)
{
    for (guint32 i = 0; i < path->length; i++)
        start = MAX(start, model->queues[path->hops[i].resource].free_at);
    if (start == wl_engine_now(model->network->engine)) {
        start_flow(model, index, path);
        return;
    }
    for (guint32 i = 0; i < path->length; i++) {
        WlQueue *queue = &model->queues[path->hops[i].resource];
        queue->promised_until = MAX(queue->promised_until, start + 1);
    }
    wl_engine_schedule(model->network->engine, start, model->start_event, index);
}

static void count_packet(const FlowModel *model, guint32 parcel, const WlPath *path, double wire)
{
    WlNetwork *network = model->network;
    const WlCluster *cluster = network->cluster;
    if (!network->carried && !network->usage)
        return;
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (hop->resource >= cluster->first_link && hop->resource < cluster->resources)
            count_crossing(&(Crossing){network, parcel}, hop->resource - cluster->first_link, wire);
}

/* Delivers a packet that need not become a flow, and returns whether it did. Otherwise it may
 * put off *start. */
static gboolean pass_packet(FlowModel *model, guint32 index, WlTime *start)
{
    WlNetwork *network = model->network;
    const WlParcel *parcel = wl_parcel(network, index);
    const WlConnection *connection = wl_connection(network, parcel->connection);
    const WlLink *link = &network->cluster->system->fabric.link;
    gboolean has_nic = wl_via_has_nic(connection->way.via);
    WlBytes bytes = parcel->bytes;
    WlBytes wire = bytes + (has_nic ? link->header + link->framing : 0);
    WlPath path;
    wl_cluster_packet_path(network->cluster, connection->way, bytes, wire, &path);
    WlTime now = wl_engine_now(network->engine);
    if (scatters(model, connection))
        wl_scatter_packet(model->scatter, connection->way, (double)wire, model->queues, now, &path);
    WlTime wait = wait_behind_flows(model, &path, has_nic ? link->mtu : WL_MEMORY_TURN, now);
    gboolean is_clear = wait < 0 && (connection->clear_at <= now || parcel->header_only);
    if (!is_clear)
        *start = MAX(*start, now + wait);
    if (!is_clear && !parcel->header_only)
        return FALSE;
    if (scatters(model, connection))
        count_packet(model, index, &path, (double)wire);
    wl_network_deliver_at(network, index,
                          is_clear ? pass_through_queues(model, &path, now)
                                   : *start + wl_time_round(path.cost));
    return TRUE;
}

static void carry(void *state, guint32 index)
{
    FlowModel *model = state;
    WlNetwork *network = model->network;
    const WlParcel *parcel = wl_parcel(network, index);
    WlConnection *connection = wl_connection(network, parcel->connection);
    if (connection->backlog.head) {
        wl_fifo_push(&connection->backlog, &network->parcels, index);
        return;
    }
    WlTime start = MAX(wl_engine_now(network->engine), connection->clear_at);
    if (!(connection->cost > 0)) {
        wl_network_deliver_at(network, index, start);
        return;
    }
    if (parcel->one_packet && pass_packet(model, index, &start))
        return;
    WlPath path;
    wl_connection_path(network, connection, &path);
    wl_fifo_push(&connection->backlog, &network->parcels, index);
    become_flow(model, parcel->connection, &path, start);
}

WlTime *wl_flow_clock(void *model, guint32 resource)
{
    return &((FlowModel *)model)->queues[resource].free_at;
}

gboolean wl_flow_is_idle(const void *model)
{
    return wl_solver_is_idle(((const FlowModel *)model)->solver);
}

WlTime wl_flow_wait(const void *model, const WlPath *path, WlBytes packet)
{
    const FlowModel *flows = model;
    return wait_behind_flows(flows, path, packet, wl_engine_now(flows->network->engine));
}

void wl_flow_admit_guests(void *model, WlHandler moved, void *context)
{
    FlowModel *flows = model;
    flows->guest_moved = moved;
    flows->host = context;
}

void wl_flow_start_guest(void *model, const WlHop *hops, guint32 length, double bytes,
                         guint32 guest)
{
    wl_solver_start(((FlowModel *)model)->solver, hops, length, bytes, guest | GUEST);
}

static void *create(WlNetwork *network)
{
    const WlCluster *cluster = network->cluster;
    FlowModel *model = g_new0(FlowModel, 1);
    model->network = network;
    guint32 resources = wl_cluster_shared(cluster);
    model->scatter = network->model == &wl_flow_model ? wl_scatter_new(network->cluster) : NULL;
    model->costs = model->scatter ? wl_scatter_costs(model->scatter, &resources) : cluster->costs;
    network->scatters = model->scatter != NULL;
    model->solver = wl_solver_new(network->engine, model->costs, resources, on_drained, model);
    wl_solver_allow_lag(model->solver, cluster->system->fabric.rate_lag);
    model->start_event = wl_engine_register(network->engine, on_start, model);
    model->queues = g_new0(WlQueue, resources);
    if (cluster->system->node.nic.connections)
        model->senders = g_new0(Sender, cluster->ports);
    return model;
}

static void destroy(void *state)
{
    FlowModel *model = state;
    wl_solver_free(model->solver);
    g_clear_pointer(&model->scatter, wl_scatter_free);
    g_free(model->queues);
    g_free(model->senders);
    g_free(model);
}

const WlNetworkModel wl_flow_model = {"flow", create, destroy, carry, NULL};
