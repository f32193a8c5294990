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

#include "base/pages.h"
#include "network/scatter.h"
#include "resource/solver.h"

/* A switch arbitrates among its inputs, and not among the flows behind them. */
#define MOST_PACKETS_AHEAD 32U

#define MANY_RESOURCES 20000U

/* A small job stays exact: this much work takes about a quarter of a second. */
#define EXACT_WORK 16e6

#define GUEST 0x80000000U

typedef struct {
    guint32 active;
    WlFifo waiting;
} Sender;

typedef struct {
    WlNetwork *network;
    WlSolver *solver;
    WlEventKind start_event;
    WlTime *free_at;                        /* by resource: its first-in, first-out clock */
    WlTime *promised_until;                 /* by resource: to a flow that waits for the clock */
    WlTime all_free_at, all_promised_until; /* the latest of those */
    Sender *senders;                        /* by port; NULL if NICs have no bound */
    WlScatter *scatter;                     /* NULL if each pair has one route */
    const double *costs;
    WlHandler guest_moved;
    void *host;
} FlowModel;

static inline gboolean scatters(const FlowModel *model, const WlConnection *connection)
{
    return G_UNLIKELY(model->scatter) && connection->way.via == WL_VIA_FABRIC;
}

WL_APART void start_scattered(FlowModel *model, guint32 index, const WlPath *path, double bytes)
{
    guint32 length = 0;
    const WlHop *hops = wl_scatter_begin(model->scatter, index,
                                         wl_connection(model->network, index)->way, path, &length);
    wl_solver_start(model->solver, hops, length, wl_scatter_cut(model->scatter, index, bytes),
                    index);
}

/* Starts a connection's flow, or has it wait for a turn at its NIC. */
WL_HOT void start_flow(FlowModel *model, guint32 index, const WlPath *path)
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

static inline void lay_path(const FlowModel *model, guint32 index, WlPath *path)
{
    wl_route_lay(model->network->cluster, wl_connection_route(model->network, index), path);
}

WL_APART void on_start(void *state, guint32 index)
{
    WlPath path;
    lay_path(state, index, &path);
    start_flow(state, index, &path);
}

/* Whether a connection's flow goes straight on to another message. */
static inline gboolean goes_on(const FlowModel *model, const WlConnection *connection)
{
    return connection->backlog.head &&
           !(connection->has_turn && model->senders[connection->way.from].waiting.head);
}

/* A connection's flow ends. If it had a turn at its NIC, it waits for another. */
static inline void end_turn(FlowModel *model, guint32 index)
{
    WlConnection *connection = wl_connection(model->network, index);
    if (!connection->has_turn)
        return;
    Sender *sender = &model->senders[connection->way.from];
    sender->active--;
    connection->has_turn = FALSE;
    if (sender->waiting.head)
        on_start(model, wl_fifo_pop(&sender->waiting, &model->network->connections));
    if (connection->backlog.head)
        on_start(model, index);
}

typedef struct {
    WlNetwork *network;
    guint32 parcel;
    gboolean is_background;
} Crossing;

static void count_crossing(void *context, guint32 link, double bytes)
{
    const Crossing *crossing = context;
    wl_network_count_hop(crossing->network, crossing->parcel, crossing->is_background, link, bytes);
}

/* Returns what on_drained() does, for a scattered flow that has more to move. */
static double go_on_scattered(FlowModel *model, guint32 index)
{
    const WlConnection *connection = wl_connection(model->network, index);
    double bytes = wl_parcel(model->network, connection->backlog.head)->size;
    if (!wl_scatter_is_stale(model->scatter, index))
        return wl_scatter_cut(model->scatter, index, bytes);
    WlPath path;
    lay_path(model, index, &path);
    start_scattered(model, index, &path, bytes);
    return WL_FLOW_ENDS;
}

/* A scattered flow has moved a piece of its first parcel. */
WL_APART double on_piece_drained(FlowModel *model, guint32 index)
{
    WlNetwork *network = model->network;
    WlConnection *connection = wl_connection(network, index);
    guint32 parcel = connection->backlog.head;
    double piece = wl_scatter_piece(model->scatter, index);
    if (network->carried || network->usage)
        wl_scatter_trace(model->scatter, index, piece * wl_parcel(network, parcel)->wire_share,
                         count_crossing, &(Crossing){network, parcel, connection->is_background});
    if ((wl_parcel(network, parcel)->size -= piece) > 0)
        return go_on_scattered(model, index);
    wl_fifo_pop(&connection->backlog, &network->parcels);
    double more = WL_FLOW_ENDS;
    if (goes_on(model, connection)) {
        more = go_on_scattered(model, index);
    } else {
        wl_scatter_end(model->scatter, index);
        end_turn(model, index);
    }
    wl_network_deliver(network, parcel);
    return more;
}

WL_WHOLE static double on_drained(void *state, guint32 index)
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
    double more = WL_FLOW_ENDS;
    if (goes_on(model, connection))
        more = wl_parcel(network, connection->backlog.head)->size;
    else
        end_turn(model, index);
    wl_network_deliver(network, parcel);
    return more;
}

static inline WlTime pass_through_queues(FlowModel *model, const WlPath *path, WlTime now)
{
    WlTime end = now, *clocks = model->free_at;
    for (const WlHop *hop = path->hops, *last = hop + path->length; hop < last; hop++) {
        WlTime *free_at = &clocks[hop->resource];
        *free_at = wl_time_add(MAX(*free_at, now), wl_time_round(hop->weight));
        end = MAX(end, *free_at);
    }
    model->all_free_at = MAX(model->all_free_at, end);
    return end;
}

static inline gboolean is_promised(const FlowModel *model, const WlPath *path, WlTime now)
{
    if (model->all_promised_until <= now)
        return FALSE;
    for (guint32 i = 0; i < path->length; i++)
        if (model->promised_until[path->hops[i].resource] > now && !path->is_aside[i])
            return TRUE;
    return FALSE;
}

/* How long a packet waits behind flows' packets; -1 if no flow is on its path, or about to be. */
static inline WlTime wait_behind_flows(const FlowModel *model, const WlPath *path, WlBytes packet,
                                       WlTime now)
{
    double longest = -1;
    for (guint32 i = 0, length = wl_solver_is_idle(model->solver) ? 0 : path->length; i < length;
         i++) {
        guint32 resource = path->hops[i].resource;
        guint32 ahead = path->is_aside[i] ? 0 : wl_solver_queue(model->solver, resource);
        if (ahead)
            longest = MAX(longest, MIN(ahead, MOST_PACKETS_AHEAD) * model->costs[resource]);
    }
    if (longest < 0)
        return is_promised(model, path, now) ? 0 : -1;
    return wl_time_round(longest * (double)packet / 2);
}

static inline void become_flow(FlowModel *model, guint32 index, WlTime start)
{
    WlPath path;
    lay_path(model, index, &path);
    if (model->all_free_at > start)
        for (guint32 i = 0; i < path.length; i++)
            start = MAX(start, model->free_at[path.hops[i].resource]);
    if (start == wl_engine_now(model->network->engine)) {
        start_flow(model, index, &path);
        return;
    }
    for (guint32 i = 0; i < path.length; i++) {
        WlTime *until = &model->promised_until[path.hops[i].resource];
        *until = MAX(*until, start + 1);
    }
    model->all_promised_until = MAX(model->all_promised_until, start + 1);
    wl_engine_schedule(model->network->engine, start, model->start_event, index);
}

WL_APART void count_packet(WlNetwork *network, guint32 parcel, gboolean is_background,
                           const WlPath *path, double wire)
{
    const WlCluster *cluster = network->cluster;
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (hop->resource >= cluster->first_link && hop->resource < cluster->resources)
            wl_network_count_hop(network, parcel, is_background,
                                 hop->resource - cluster->first_link, wire);
}

WL_APART void scatter_packet(const FlowModel *model, WlWay way, WlBytes wire, WlPath *path)
{
    wl_scatter_packet(model->scatter, way, (double)wire, model->free_at,
                      wl_engine_now(model->network->engine), path);
}

/* Delivers a packet that need not become a flow, and returns whether it did. Otherwise it may
 * put off *start. */
static inline gboolean pass_packet(FlowModel *model, guint32 index, WlTime *start)
{
    WlNetwork *network = model->network;
    const WlParcel *parcel = wl_parcel(network, index);
    const WlConnection *connection = wl_connection(network, parcel->connection);
    const WlLink *link = &network->cluster->system->fabric.link;
    gboolean has_nic = wl_via_has_nic(connection->way.via);
    WlBytes bytes = parcel->bytes;
    WlBytes wire = bytes + (has_nic ? link->header + link->framing : 0);
    WlPath path;
    wl_route_lay_packet(network->cluster, wl_connection_route(network, parcel->connection), bytes,
                        wire, &path);
    if (scatters(model, connection))
        scatter_packet(model, connection->way, wire, &path);
    WlTime now = wl_engine_now(network->engine), end = 0;
    WlTime wait = wait_behind_flows(model, &path, has_nic ? link->mtu : WL_MEMORY_TURN, now);
    if (wait < 0 && (connection->clear_at <= now || parcel->header_only)) {
        end = pass_through_queues(model, &path, now);
    } else {
        *start = MAX(*start, now + wait);
        if (!parcel->header_only)
            return FALSE;
        end = *start + wl_time_round(path.cost);
    }
    if (scatters(model, connection) && (network->carried || network->usage))
        count_packet(network, index, connection->is_background, &path, (double)wire);
    wl_network_deliver_at(network, index, end);
    return TRUE;
}

WL_WHOLE static void carry(void *state, guint32 index)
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
    if (parcel->is_free) {
        wl_network_deliver_at(network, index, start);
    } else if (!parcel->one_packet || !pass_packet(model, index, &start)) {
        wl_fifo_push(&connection->backlog, &network->parcels, index);
        become_flow(model, parcel->connection, start);
    }
}

static inline void fetch_resource(const FlowModel *model, guint32 resource, gboolean has_clock)
{
    wl_solver_prefetch(model->solver, resource);
    if (has_clock)
        __builtin_prefetch(&model->free_at[resource]);
}

WL_WHOLE static void foresee_carrying(void *state, const guint32 *parcels, guint32 count)
{
    const FlowModel *model = state;
    const WlNetwork *network = model->network;
    const WlCluster *cluster = network->cluster;
    /* The resources of a small cluster stay in the cache. */
    for (guint32 i = 0; cluster->resources > MANY_RESOURCES && i < count; i++) {
        const WlParcel *parcel = wl_parcel(network, parcels[i]);
        const WlRoute *route = &network->routes[parcel->connection];
        gboolean has_clocks = model->all_free_at > 0;
        for (guint32 hop = 0; hop < MIN(route->link_count, WL_KEPT_LINKS); hop++)
            fetch_resource(model, cluster->first_link + route->links[hop], has_clocks);
        for (guint32 part = 0; cluster->node_resources && part < route->inside_count; part++) {
            const WlNodeRoute *inside = wl_route_inside(cluster, route, part);
            for (guint32 hop = 0; hop < inside->hop_count; hop++)
                fetch_resource(model,
                               inside->hops[hop].resource * cluster->nodes + route->nodes[part],
                               has_clocks);
        }
    }
}

static void foresee_draining(void *state, const guint32 *connections, guint32 count)
{
    WlNetwork *network = ((FlowModel *)state)->network;
    guint32 parcels[WL_MOST_FORESEEN];
    for (guint32 i = 0; i < count; i++)
        __builtin_prefetch(wl_connection(network, connections[i]));
    for (guint32 i = 0; i < count; i++)
        parcels[i] = wl_connection(network, connections[i])->backlog.head;
    wl_network_foresee_deliveries(network, parcels, count);
}

WlTime *wl_flow_clock(void *model, guint32 resource)
{
    return &((FlowModel *)model)->free_at[resource];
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
    network->counts_hops = model->scatter != NULL;
    network->keeps_routes = TRUE;
    model->solver = wl_solver_new(network->engine, model->costs, resources, on_drained, model);
    wl_solver_allow_lag(model->solver, cluster->system->fabric.rate_lag, EXACT_WORK);
    if (network->model == &wl_flow_model)
        wl_solver_foresee(model->solver, foresee_draining);
    model->start_event = wl_engine_register(network->engine, on_start, model);
    model->free_at = WL_PAGES_OF(WlTime, resources);
    model->promised_until = WL_PAGES_OF(WlTime, resources);
    /* Another model may book the clocks unseen. */
    model->all_free_at = network->model == &wl_flow_model ? 0 : G_MAXINT64;
    if (cluster->system->node.nic.connections)
        model->senders = g_new0(Sender, cluster->ports);
    return model;
}

static void destroy(void *state)
{
    FlowModel *model = state;
    wl_solver_free(model->solver);
    g_clear_pointer(&model->scatter, wl_scatter_free);
    wl_pages_free(model->free_at);
    wl_pages_free(model->promised_until);
    g_free(model->senders);
    g_free(model);
}

const WlNetworkModel wl_flow_model = {"flow", create, destroy, carry, NULL, foresee_carrying};
