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
 * Left out: buffers, back-pressure, losses and congestion control. */
#include "network/flow.h"

#include "resource/solver.h"

/* A switch arbitrates among its inputs, and not among the flows behind them. */
#define MOST_PACKETS_AHEAD 32U

#define GUEST 0x80000000U

typedef struct {
    WlTime free_at;
    WlTime promised_until; /* to a flow that waits for the clock */
} Queue;

typedef struct {
    guint32 active;
    WlFifo waiting;
} Sender;

typedef struct {
    WlNetwork *network;
    WlSolver *solver;
    WlEventKind start_event;
    Queue *queues;   /* by resource */
    Sender *senders; /* by port; NULL if NICs have no bound */
    WlHandler guest_moved;
    void *host;
} FlowModel;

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

static double on_drained(void *state, guint32 index)
{
    FlowModel *model = state;
    if (G_UNLIKELY(index & GUEST)) {
        model->guest_moved(model->host, index & ~GUEST);
        return WL_FLOW_ENDS;
    }
    WlNetwork *network = model->network;
    WlConnection *connection = wl_connection(network, index);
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
    const WlCluster *cluster = model->network->cluster;
    double longest = -1;
    for (guint32 i = 0; i < path->length; i++) {
        if (path->is_aside[i])
            continue;
        guint32 resource = path->hops[i].resource;
        guint32 ahead = MIN(wl_solver_queue(model->solver, resource), MOST_PACKETS_AHEAD);
        // cppcheck-suppress knownConditionTrueFalse ; it misreads MIN
        if (ahead || model->queues[resource].promised_until > now)
            longest = MAX(longest, ahead * cluster->costs[resource]);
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
        Queue *queue = &model->queues[path->hops[i].resource];
        queue->promised_until = MAX(queue->promised_until, start + 1);
    }
    wl_engine_schedule(model->network->engine, start, model->start_event, index);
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
    WlPath path;
    wl_cluster_packet_path(network->cluster, connection->way, bytes,
                           bytes + (has_nic ? link->header + link->framing : 0), &path);
    WlTime now = wl_engine_now(network->engine);
    WlTime wait = wait_behind_flows(model, &path, has_nic ? link->mtu : WL_MEMORY_TURN, now);
    if (wait < 0 && (connection->clear_at <= now || parcel->header_only)) {
        wl_network_deliver_at(network, index, pass_through_queues(model, &path, now));
        return TRUE;
    }
    *start = MAX(*start, now + wait);
    if (parcel->header_only)
        wl_network_deliver_at(network, index, *start + wl_time_round(path.cost));
    return parcel->header_only != 0;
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
    model->solver = wl_solver_new(network->engine, cluster->costs, wl_cluster_shared(cluster),
                                  on_drained, model);
    wl_solver_allow_lag(model->solver, cluster->system->fabric.rate_lag);
    model->start_event = wl_engine_register(network->engine, on_start, model);
    model->queues = g_new0(Queue, wl_cluster_shared(cluster));
    if (cluster->system->node.nic.connections)
        model->senders = g_new0(Sender, cluster->ports);
    return model;
}

static void destroy(void *state)
{
    FlowModel *model = state;
    wl_solver_free(model->solver);
    g_free(model->queues);
    g_free(model->senders);
    g_free(model);
}

const WlNetworkModel wl_flow_model = {"flow", create, destroy, carry, NULL};
