/* The packet model: every packet crosses every link, with the queues, buffers, flow control and
 * congestion control that it meets there. wire.h lists the files.
 *
 * It replaces only the fabric. The rest of a path's latency has passed when a parcel comes here,
 * and memories and buses are shared by the flow model, which also carries whatever stays inside a
 * node. */
#include "base/warnings.h"
#include "network/flow.h"
#include "network/packet/buffers.h"
#include "network/packet/control.h"
#include "system/credits.h"

/* InfiniBand's data lanes, and Ethernet's priorities. */
enum { CREDIT_LANES = 15, PFC_LANES = 8 };

static const WlControl NO_CONTROL = {0};
static const WlControl *const CONTROLS[] = {
    [WL_CONTROL_NONE] = &NO_CONTROL,
    [WL_CONTROL_DCQCN] = &wl_dcqcn_control,
    [WL_CONTROL_PER_FLOW] = &wl_per_flow_control,
    [WL_CONTROL_TCP] = &wl_tcp_control,
};

static void carry(void *state, guint32 index)
{
    WlWire *wire = state;
    const WlNetwork *network = wire->network;
    const WlParcel *parcel = wl_parcel(network, index);
    const WlConnection *connection = wl_connection(network, parcel->connection);
    const WlWay *way = &connection->way;
    if (way->via != WL_VIA_FABRIC) {
        if (wire->trains && !parcel->header_only && wire->cluster->node_resources)
            wl_trains_dissolve_at_node(wire, way->from);
        wl_flow_model.carry(wire->inside, index);
        return;
    }
    if (wire->parcel_room < network->parcels.capacity)
        wire->parcels =
            g_renew(WlWireParcel, wire->parcels, wire->parcel_room = network->parcels.capacity);
    if (wire->connection_room < network->connections.capacity)
        wire->connections = g_renew(WlWireConnection, wire->connections,
                                    wire->connection_room = network->connections.capacity);
    WlBytes bytes = (WlBytes)parcel->size;
    wire->parcels[index] = (WlWireParcel){bytes,
                                          bytes,
                                          wl_link_packets(&wire->fabric->link, bytes),
                                          0,
                                          connection->is_background,
                                          {way->from_memory, way->to_memory}};
    wl_sources_add(wire, index);
}

static void read_settings(WlWire *wire)
{
    const WlFabric *fabric = wire->fabric;
    const WlCongestion *settings = wire->settings = &fabric->congestion;
    const WlTopology *topology = wire->cluster->topology;
    int control = settings->link.control;
    wire->control = CONTROLS[control];
    wire->flow_control = settings->link.flow_control;
    wire->queueing = settings->switches.queueing;
    wire->stores_first = fabric->switches.forwarding == WL_STORE_AND_FORWARD;
    wire->marks = control == WL_CONTROL_DCQCN;
    wire->acknowledges = wire->flow_control == WL_FLOW_CONTROL_NONE || control == WL_CONTROL_TCP ||
                         control == WL_CONTROL_PER_FLOW;
    wire->cables_at_once = wl_routing_scatters(topology->routing) ? topology->lanes : 1;
    wire->has_trains =
        settings->trains && topology->routing != WL_ROUTE_VALIANT && wire->cables_at_once == 1;
    wire->switch_latency = fabric->switches.latency;
    wire->buffer = wl_cluster_buffer(wire->cluster);
    wire->full_packet = fabric->link.mtu + fabric->link.framing;
}

static void *create(WlNetwork *network)
{
    WlCluster *cluster = network->cluster;
    WlWire *wire = g_new(WlWire, 1);
    *wire = (WlWire){
        .network = network,
        .engine = network->engine,
        .cluster = cluster,
        .fabric = &cluster->system->fabric,
        .least_cost = G_MAXDOUBLE,
        .inside = wl_flow_model.create(network),
        .stream = wl_random(cluster->topology->seed, 0),
        .packets = WL_POOL_OF(WlWirePacket),
        .queues = WL_POOL_OF(WlQueue),
        .credits = WL_POOL_OF(WlCredit),
        .lanes = WL_POOL_OF(WlLane),
        .flows = WL_POOL_OF(WlFlow),
        .sources = WL_POOL_OF(WlWireSource),
        .links = g_new0(WlWireLink, cluster->topology->links),
        .ports = g_new0(WlPort, cluster->ports),
        .train_load = g_new0(double, cluster->first_link),
        .counts.links = g_new0(WlLinkCounts, cluster->topology->links),
    };
    read_settings(wire);
    if (wire->flow_control == WL_FLOW_CONTROL_NONE && wire->settings->switches.shared_buffer)
        wire->borrowed = g_new0(gint64, cluster->topology->vertices);
    network->counts = &wire->counts;
    network->counts_hops = TRUE;
    wl_flow_admit_guests(wire->inside, wl_dma_moved, wire);
    wl_links_register(wire);
    wl_buffers_register(wire);
    wl_sources_register(wire);
    wl_sinks_register(wire);
    wl_feedback_register(wire);
    return wire;
}

static void warn(const void *state, GPtrArray *warnings)
{
    const WlWire *wire = state;
    guint32 lanes = wire->most_layers * wire->settings->switches.lanes;
    guint32 most = wire->flow_control == WL_FLOW_CONTROL_PFC ? PFC_LANES : CREDIT_LANES;
    if (wire->counts.timeouts && wire->control == &wl_tcp_control)
        wl_warn(warnings, "TCP timed out, which turns on chance, and which Linux since 3.10 often "
                          "avoids by a probe that is not modelled; compare seeds, or try --set "
                          "node.kernel.tcp.timeout=5ms");
    if (lanes > most)
        wl_warn(warnings,
                "to be free of deadlock these routes were given more than %u virtual lanes, each "
                "with a buffer, which real switches do not have",
                most);
}

static void destroy(void *state)
{
    WlWire *wire = state;
    wl_flow_model.destroy(wire->inside);
    WlPool *pools[] = {&wire->packets, &wire->queues, &wire->credits,
                       &wire->lanes,   &wire->flows,  &wire->sources};
    for (gsize i = 0; i < G_N_ELEMENTS(pools); i++)
        wl_pool_clear(pools[i]);
    wl_map_clear(&wire->flow_by_key);
    for (const WlPort *port = wire->ports; port < wire->ports + wire->cluster->ports; port++) {
        g_free(port->paths[WL_DMA_READ]);
        g_free(port->paths[WL_DMA_WRITE]);
    }
    g_free(wire->links);
    g_free(wire->ports);
    g_free(wire->borrowed);
    g_free(wire->train_load);
    g_free(wire->connections);
    g_free(wire->parcels);
    g_free(wire->counts.links);
    g_free(wire);
}

const WlNetworkModel wl_packet_model = {"packet", create, destroy, carry, warn, NULL};
