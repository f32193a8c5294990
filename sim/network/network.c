#include "base/pages.h"
#include "base/suggest.h"
#include "network/model.h"

/* So many transfers at once, and the ranks behind them, outgrow the nearer caches. */
enum { MANY_PARCELS = 600 };

static const WlNetworkModel *const MODELS[] = {&wl_flow_model, &wl_loggp_model, &wl_packet_model};

const WlNetworkModel *wl_network_model_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(MODELS) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(MODELS); i++)
        names[i] = MODELS[i]->name;
    int index = 0;
    return wl_choose(name, names, "network model", &index, error) ? MODELS[index] : NULL;
}

const char *wl_network_model_name(const WlNetworkModel *model)
{
    return model->name;
}

gboolean wl_network_model_has_packets(const WlNetworkModel *model)
{
    return model == &wl_packet_model;
}

static guint32 hash_of_item(const void *connection)
{
    return wl_connection_hash(connection);
}

WL_HOT gboolean are_the_same(const WlConnection *a, const WlConnection *b)
{
    return a->sender == b->sender && a->receiver == b->receiver && a->channel == b->channel &&
           a->client == b->client && a->way.from == b->way.from && a->way.to == b->way.to &&
           a->way.via == b->way.via && a->way.from_memory == b->way.from_memory &&
           a->way.to_memory == b->way.to_memory;
}

WL_APART void make_room_for_routes(WlNetwork *network)
{
    network->route_room = network->connections.capacity;
    network->routes = wl_pages_grow(network->routes, network->route_room, sizeof(WlRoute));
}

WL_HOT guint32 find_connection(WlNetwork *network, const WlTransfer *transfer)
{
    WlConnection wanted = {.sender = transfer->sender,
                           .receiver = transfer->receiver,
                           .way = wl_transfer_way(transfer),
                           .client = (guint8)transfer->client,
                           .channel = (guint8)transfer->channel,
                           .is_background = (guint8)transfer->is_background};
    const WlTopology *topology = network->cluster->topology;
    if (G_UNLIKELY(topology->networks > 1) && transfer->via == WL_VIA_FABRIC)
        wanted.way.to = wl_topology_meet(topology, transfer->from, transfer->to);
    guint32 hash = wl_connection_hash(&wanted),
            index = *wl_chains_first(&network->open_connections, hash);
    for (; index; index = wl_connection(network, index)->chain)
        if (are_the_same(wl_connection(network, index), &wanted))
            return index;
    index = wl_pool_take(&network->connections);
    *wl_connection(network, index) = wanted;
    wl_chains_add(&network->open_connections, &network->connections, index, hash, hash_of_item);
    if (network->keeps_routes) {
        if (G_UNLIKELY(index >= network->route_room))
            make_room_for_routes(network);
        __builtin_prefetch(&network->routes[network->connections.first_free]);
        wl_route_find(network->cluster, wanted.way, &network->routes[index]);
    }
    return index;
}

/* The links of a connection's route, if they are watched for incasts. */
static inline const WlRoute *watched_route(const WlNetwork *network, guint32 index)
{
    return wl_incasts_watch_links(&network->incasts) ? wl_connection_route(network, index) : NULL;
}

WL_HOT void end_connection(WlNetwork *network, guint32 index)
{
    const WlConnection *connection = wl_connection(network, index);
    if (connection->long_bytes > 0)
        wl_incasts_leave(&network->incasts, network->cluster, connection->way,
                         watched_route(network, index), (double)connection->long_bytes);
    guint32 *link = wl_chains_first(&network->open_connections, wl_connection_hash(connection));
    while (G_UNLIKELY(*link != index))
        link = &wl_connection(network, *link)->chain;
    wl_chains_remove(&network->open_connections, &network->connections, link);
    wl_pool_give(&network->connections, index);
}

void wl_network_add_usage(WlNetwork *network, guint32 parcel, guint32 link, double bytes)
{
    const WlConnection *connection = wl_connection(network, wl_parcel(network, parcel)->connection);
    wl_usage_add(network->usage, link, connection->client, connection->way.from, connection->way.to,
                 bytes);
}

WL_APART void count_within_node(const WlNetwork *network, const WlRoute *route, double bytes)
{
    WlPath path;
    wl_route_lay(network->cluster, route, &path);
    for (const WlHop *hop = path.hops; hop < path.hops + path.length; hop++)
        if (hop->resource < network->cluster->first_link)
            network->carried[hop->resource] += bytes * hop->weight;
}

WL_HOT void count_bytes(WlNetwork *network, guint32 parcel, gboolean is_background,
                        const WlRoute *route, double bytes)
{
    WlCluster *cluster = network->cluster;
    if (network->carried && cluster->node_resources && !is_background) {
        if (route->way.via == WL_VIA_FABRIC)
            for (int part = 0; part < 2; part++)
                network->carried_inside[(gsize)route->insides[part] * cluster->nodes +
                                        route->nodes[part]] += bytes;
        else
            count_within_node(network, route, bytes);
    }
    if (network->counts_hops)
        return;
    bytes *= cluster->lane_share;
    const guint32 *link = wl_route_links(cluster, route), *end = link + route->link_count;
    /* The first loop is the second, with its tests made once. */
    if (G_LIKELY(cluster->link_cost > 0 && !network->usage && !is_background))
        for (; link < end; link++)
            wl_network_count_hop(network, parcel, FALSE, *link, bytes);
    for (; link < end; link++)
        if (wl_cluster_cost(cluster, cluster->first_link + *link) > 0)
            wl_network_count_hop(network, parcel, is_background, *link, bytes);
}

static void settle_carried_inside(const WlNetwork *network)
{
    const WlCluster *cluster = network->cluster;
    const double *bytes = network->carried_inside;
    for (guint32 inside = 0; inside < wl_node_graph_routes(cluster->graph); inside++)
        for (guint32 node = 0; node < cluster->nodes; node++, bytes++)
            if (*bytes > 0)
                wl_route_count_inside(cluster, inside, node, *bytes, network->carried);
}

WL_HOT const WlQuote *find_quote(WlNetwork *network, const WlRoute *route, WlBytes payload)
{
    guint64 likeness = wl_route_likeness(network->cluster, route);
    guint64 hash = (likeness + (guint64)payload * 0xc2b2ae3d27d4eb4fU) * 0x9e3779b97f4a7c15U;
    WlQuote *quote = &network->quotes[hash >> (64 - WL_QUOTE_BITS)];
    if (!likeness || quote->likeness != likeness || quote->payload != payload) {
        quote->payload = payload;
        quote->likeness = likeness;
        wl_network_quote(network, route, payload, quote);
    }
    return quote;
}

WL_HOT void watch_for_incast(WlNetwork *network, WlConnection *connection, const WlRoute *route,
                             double size)
{
    if (!network->incasts.ports || route->way.via != WL_VIA_FABRIC)
        return;
    if (!(connection->long_bytes > 0))
        wl_incasts_enter(&network->incasts, network->cluster, route);
    connection->long_bytes += (float)size;
}

WL_WHOLE WlJourney wl_network_send(WlNetwork *network, WlTime time, const WlTransfer *transfer)
{
    guint32 parcel = wl_pool_take(&network->parcels), index = find_connection(network, transfer);
    if (G_UNLIKELY(parcel == MANY_PARCELS) && !network->counts)
        wl_engine_begin_foresight(network->engine);
    WlConnection *connection = wl_connection(network, index);
    const WlRoute *route = wl_connection_route(network, index);
    const WlQuote *quote = find_quote(network, route, transfer->payload);
    WlParcel *own = wl_parcel(network, parcel);
    *own = quote->parcel;
    own->connection = index;
    own->cookie = transfer->cookie;
    if (G_UNLIKELY(transfer->misses))
        own->misses = transfer->misses & 3U;
    if (network->carried || network->usage)
        count_bytes(network, parcel, transfer->is_background, route, quote->wire);
    if (!quote->parcel.one_packet)
        watch_for_incast(network, connection, route, quote->wire);
    connection->last_head = MAX(connection->last_head, wl_time_add(time, quote->delay));
    connection->parcels++;
    gboolean takes_turn = network->engines_free && wl_via_has_nic(transfer->via);
    wl_engine_schedule(network->engine, connection->last_head,
                       takes_turn ? network->head_event : network->carry_event, parcel);
    return quote->journey;
}

WlJourney wl_network_journey(WlNetwork *network, const WlTransfer *transfer, WlBytes payload)
{
    const WlRoute *route = wl_connection_route(network, find_connection(network, transfer));
    return find_quote(network, route, payload)->journey;
}

/* Each NIC's engines take one message a gap, first come first served. */
static void on_head(void *context, guint32 parcel)
{
    WlNetwork *network = context;
    const WlConnection *connection = wl_connection(network, wl_parcel(network, parcel)->connection);
    WlTime now = wl_engine_now(network->engine);
    const WlNic *nic = &network->cluster->system->node.nic;
    gsize from = nic->ports == 1 ? connection->way.from : connection->way.from / nic->ports;
    gsize to = nic->ports == 1 ? connection->way.to : connection->way.to / nic->ports;
    WlTime *sending = &network->engines_free[2 * from];
    WlTime *receiving = &network->engines_free[2 * to + 1];
    WlTime turn = MAX(*sending, *receiving);
    guint misses = wl_parcel(network, parcel)->misses;
    *sending = wl_time_add(MAX(now, *sending), nic->gap + (misses & 1 ? nic->cache.stall : 0));
    *receiving = wl_time_add(MAX(now, *receiving), nic->gap + (misses & 2 ? nic->cache.stall : 0));
    if (turn > now)
        wl_engine_schedule(network->engine, turn, network->carry_event, parcel);
    else
        network->model->carry(network->state, parcel);
}

WL_WHOLE void wl_network_deliver(WlNetwork *network, guint32 parcel)
{
    guint32 index = wl_parcel(network, parcel)->connection;
    guint32 cookie = wl_parcel(network, parcel)->cookie;
    WlConnection *connection = wl_connection(network, index);
    guint32 client = connection->client;
    if (G_UNLIKELY(network->usage))
        network->usage->ended = wl_engine_now(network->engine);
    if (--connection->parcels == 0)
        end_connection(network, index);
    wl_pool_give(&network->parcels, parcel);
    network->clients[client].arrived(network->clients[client].context, cookie);
}

static void on_deliver(void *context, guint32 parcel)
{
    wl_network_deliver(context, parcel);
}

void wl_network_deliver_at(WlNetwork *network, guint32 parcel, WlTime time)
{
    WlConnection *connection = wl_connection(network, wl_parcel(network, parcel)->connection);
    connection->clear_at = MAX(connection->clear_at, time);
    wl_engine_schedule(network->engine, connection->clear_at, network->deliver_event, parcel);
}

static void on_carry(void *context, guint32 parcel)
{
    const WlNetwork *network = context;
    network->model->carry(network->state, parcel);
}

WlNetwork *wl_network_new(const WlNetworkModel *model, WlEngine *engine, WlCluster *cluster,
                          double *carried)
{
    WlNetwork *network = g_new0(WlNetwork, 1);
    network->model = model;
    network->engine = engine;
    network->cluster = cluster;
    network->parcels = WL_POOL_OF(WlParcel);
    network->connections = WL_POOL_OF(WlConnection);
    if (cluster->system->node.nic.gap || cluster->system->node.nic.cache.stall)
        network->engines_free = WL_PAGES_OF(WlTime, 2 * (gsize)cluster->ports);
    wl_chains_init(&network->open_connections);
    network->routes = WL_PAGES_OF(WlRoute, 1);
    network->carried = carried;
    if (carried && cluster->node_resources)
        network->carried_inside =
            WL_PAGES_OF(double, wl_node_graph_routes(cluster->graph) * cluster->nodes);
    if (model != &wl_loggp_model)
        wl_cluster_list_costs(cluster);
    network->state = model->create(network);
    if (!network->counts)
        wl_incasts_init(&network->incasts, cluster, !network->counts_hops);
    network->head_event = wl_engine_register(engine, on_head, network);
    network->carry_event = wl_engine_register(engine, on_carry, network);
    network->deliver_event = wl_engine_register(engine, on_deliver, network);
    wl_engine_foresee(engine, network->head_event, wl_network_foresee_carrying);
    wl_engine_foresee(engine, network->carry_event, wl_network_foresee_carrying);
    wl_engine_foresee(engine, network->deliver_event, wl_network_foresee_deliveries);
    return network;
}

guint32 wl_network_add_client(WlNetwork *network, WlHandler arrived, void *context)
{
    g_assert(network->client_count < WL_MOST_CLIENTS);
    network->clients[network->client_count].arrived = arrived;
    network->clients[network->client_count].context = context;
    return network->client_count++;
}

void wl_network_foresee(WlNetwork *network, guint32 client, WlForesee foresee)
{
    network->clients[client].foresee = foresee;
}

void wl_network_watch(WlNetwork *network, WlUsage *usage)
{
    network->usage = usage;
}

const WlFabricCounts *wl_network_counts(const WlNetwork *network)
{
    return network->counts;
}

void wl_network_free(WlNetwork *network)
{
    wl_incasts_warn(&network->incasts, network->cluster, network->cluster->warnings);
    wl_incasts_clear(&network->incasts);
    if (network->model->warn)
        network->model->warn(network->state, network->cluster->warnings);
    network->model->destroy(network->state);
    wl_pool_clear(&network->parcels);
    wl_pool_clear(&network->connections);
    if (network->carried_inside)
        settle_carried_inside(network);
    wl_chains_clear(&network->open_connections);
    wl_pages_free(network->carried_inside);
    wl_pages_free(network->routes);
    wl_pages_free(network->engines_free);
    g_free(network);
}
