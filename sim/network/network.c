#include "base/suggest.h"
#include "network/model.h"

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

static void count_bytes(const WlNetwork *network, const WlPath *path, double bytes)
{
    guint32 end = network->counts || network->scatters ? network->cluster->first_link
                                                       : network->cluster->resources;
    for (guint32 i = 0; network->carried && i < path->length; i++)
        if (path->hops[i].resource < end)
            network->carried[path->hops[i].resource] += bytes * path->hops[i].weight;
}

/* A connection's first parcel is counted while its path is at hand, and the rest when it ends. */
static guint32 find_connection(WlNetwork *network, const WlTransfer *transfer, double size)
{
    guint32 memories = network->cluster->graph->memories;
    WlKey key = wl_key(transfer->sender * WL_MOST_CLIENTS + transfer->client, transfer->receiver,
                       (transfer->from * memories + transfer->from_memory) << 3 | transfer->via,
                       (transfer->to * memories + transfer->to_memory) << 2 | transfer->channel);
    WlMapSlot *slot = wl_map_claim(&network->connection_by_key, key);
    if (slot->value) {
        wl_connection(network, slot->value)->uncounted += size;
        return slot->value;
    }
    WlPath path;
    if (network->carried)
        wl_cluster_path(network->cluster, wl_transfer_way(transfer), &path);
    else
        wl_cluster_measure(network->cluster, wl_transfer_way(transfer), &path);
    count_bytes(network, &path, size);
    slot->value = wl_pool_take(&network->connections);
    *wl_connection(network, slot->value) = (WlConnection){
        .way = wl_transfer_way(transfer),
        .client = (guint8)transfer->client,
        .channel = (guint8)transfer->channel,
        .class = transfer->is_background
                     ? 0
                     : (guint8)network->cluster->system->fabric.congestion.traffic_class,
        .is_background = (guint8)transfer->is_background,
        .key = key,
        .latency = path.latency,
        .fabric_latency = path.fabric_latency,
        .cost = path.cost,
        .forwarding_cost = path.forwarding_cost,
        .fabric_cost = path.fabric_cost,
    };
    return slot->value;
}

static void end_connection(WlNetwork *network, guint32 index)
{
    const WlConnection *connection = wl_connection(network, index);
    if (network->carried && connection->uncounted > 0) {
        WlPath path;
        wl_connection_path(network, connection, &path);
        count_bytes(network, &path, connection->uncounted);
    }
    if (connection->long_bytes > 0)
        wl_incasts_leave(&network->incasts, network->cluster, connection->way,
                         (double)connection->long_bytes);
    wl_map_remove(&network->connection_by_key,
                  wl_map_find(&network->connection_by_key, connection->key));
    wl_pool_give(&network->connections, index);
}

/* A flow's weights are those of a long transfer, so a short one's larger share of packet headers
 * counts as more bytes. */
static inline double size_as_flow(WlCluster *cluster, const WlConnection *connection, WlBytes bytes,
                                  double wire)
{
    if (!cluster->node_resources || connection->way.via >= WL_VIA_COMPUTE ||
        !(connection->cost > 0))
        return wire;
    double inside = wl_cluster_node_time(cluster, connection->way, bytes);
    double outside = wire * connection->fabric_cost;
    return inside <= outside && connection->fabric_cost >= connection->cost
               ? wire
               : MAX(inside, outside) / connection->cost;
}

static void add_usage(const WlNetwork *network, const WlConnection *connection, double bytes)
{
    const WlCluster *cluster = network->cluster;
    if (network->counts || network->scatters || connection->way.via != WL_VIA_FABRIC)
        return;
    WlPath path;
    wl_connection_path(network, connection, &path);
    for (const WlHop *hop = path.hops; hop < path.hops + path.length; hop++)
        if (hop->resource >= cluster->first_link && hop->resource < cluster->resources)
            wl_usage_add(network->usage, hop->resource - cluster->first_link, connection->client,
                         connection->way.from, connection->way.to, bytes * hop->weight);
}

void wl_network_count_hop(WlNetwork *network, guint32 parcel, guint32 link, double bytes)
{
    const WlConnection *connection = wl_connection(network, wl_parcel(network, parcel)->connection);
    wl_usage_add(network->usage, link, connection->client, connection->way.from, connection->way.to,
                 bytes);
}

static inline void watch_for_incast(WlNetwork *network, WlConnection *connection, WlBytes size)
{
    if (!network->incasts.ports || connection->way.via != WL_VIA_FABRIC)
        return;
    if (!(connection->long_bytes > 0))
        wl_incasts_enter(&network->incasts, network->cluster, connection->way);
    connection->long_bytes += (float)size;
}

WlJourney wl_network_send(WlNetwork *network, WlTime time, const WlTransfer *transfer)
{
    const WlSystem *system = network->cluster->system;
    const WlLink *link = &system->fabric.link;
    WlTransfer in_one_plane;
    if (G_UNLIKELY(network->cluster->topology->networks > 1) && transfer->via == WL_VIA_FABRIC) {
        in_one_plane = *transfer;
        in_one_plane.to =
            wl_topology_meet(network->cluster->topology, transfer->from, transfer->to);
        transfer = &in_one_plane;
    }
    gboolean is_message = transfer->via <= WL_VIA_ADAPTER &&
                          !wl_way_is_device_copy(network->cluster, wl_transfer_way(transfer));
    WlBytes bytes = transfer->payload + (is_message ? system->mpi.envelope : 0);
    gint64 packets = wl_link_packets(link, bytes);
    WlBytes size =
        bytes + (wl_via_has_nic(transfer->via) ? packets * (link->header + link->framing) : 0);

    guint32 index = find_connection(network, transfer, transfer->is_background ? 0 : (double)size);
    WlConnection *connection = wl_connection(network, index);
    if (G_UNLIKELY(network->usage))
        add_usage(network, connection, (double)size);
    double as_flow = size_as_flow(network->cluster, connection, bytes, (double)size);
    if (G_UNLIKELY(network->scatters) && as_flow > 0)
        connection->wire_share = (float)((double)size / as_flow);
    if (packets > 1)
        watch_for_incast(network, connection, size);
    gboolean is_cut = network->counts && transfer->via == WL_VIA_FABRIC;
    guint32 parcel = wl_pool_take(&network->parcels);
    *wl_parcel(network, parcel) = (WlParcel){
        .connection = index,
        .cookie = transfer->cookie,
        .one_packet = !wl_via_has_nic(transfer->via) ? size <= WL_MEMORY_TURN : packets == 1,
        .header_only = transfer->payload == 0,
        .misses = transfer->misses & 3U,
        .bytes = (guint)bytes & 0xffffffU,
        .size = is_cut ? (double)bytes : as_flow,
    };
    double first_packet = (double)MIN(size, link->mtu + link->framing);
    WlTime forwarding = wl_time_round(first_packet * connection->forwarding_cost);
    WlTime head = wl_time_add(time, connection->latency + forwarding);
    if (network->cluster->has_far_memories)
        head = wl_time_add(
            head, wl_cluster_far_fetch(network->cluster, connection->way, transfer->payload));
    connection->last_head =
        MAX(connection->last_head, is_cut ? head - connection->fabric_latency - forwarding : head);
    connection->parcels++;
    wl_engine_schedule(network->engine, connection->last_head,
                       network->engines_free && wl_via_has_nic(transfer->via)
                           ? network->head_event
                           : network->carry_event,
                       parcel);
    return (WlJourney){head - time, wl_time_round(as_flow * connection->cost)};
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

void wl_network_deliver(WlNetwork *network, guint32 parcel)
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
        network->engines_free = g_new0(WlTime, 2 * (gsize)cluster->ports);
    network->carried = carried;
    network->state = model->create(network);
    if (!network->counts)
        wl_incasts_init(&network->incasts, cluster, !network->scatters);
    network->head_event = wl_engine_register(engine, on_head, network);
    network->carry_event = wl_engine_register(engine, model->carry, network->state);
    network->deliver_event = wl_engine_register(engine, on_deliver, network);
    return network;
}

guint32 wl_network_add_client(WlNetwork *network, WlHandler arrived, void *context)
{
    g_assert(network->client_count < WL_MOST_CLIENTS);
    network->clients[network->client_count].arrived = arrived;
    network->clients[network->client_count].context = context;
    return network->client_count++;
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
    wl_map_clear(&network->connection_by_key);
    g_free(network->engines_free);
    g_free(network);
}
