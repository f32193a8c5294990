/* A packet's route is chosen as it leaves its adapter: the pair's fixed one, a random one, or under
 * adaptive routing the quickest of a few by the queues on them at that moment (UGAL-G; Singh,
 * 2005).
 *
 * No routes can deadlock. A link rises or falls, by the numbers of the vertices that it joins, and
 * a packet moves up a layer of lanes at each turn from a falling link to a rising one. Within a
 * layer every route rises and then falls, so its buffers cannot wait for each other in a cycle. A
 * tree needs one layer; a fabric that drops packets has no need of more. As on real dragonflies, a
 * global link also begins a layer, so what enters a group does not wait behind what leaves it. */
#include "base/pages.h"
#include "network/packet/wire.h"

enum { MINIMAL_CANDIDATES = 2, DETOUR_CANDIDATES = 2 };

/* A detour takes twice the bandwidth, so its queues count twice, and it must gain some packets. */
enum { DETOUR_WEIGHT = 2, DETOUR_BIAS = 4 };

static void widen_packets(WlWire *wire, guint32 length)
{
    WlPool *pool = &wire->packets;
    gsize size = sizeof(WlWirePacket) + sizeof(guint32) * (length + length % 2);
    char *items = wl_pages_new(MAX(pool->capacity, 1), size);
    for (gsize i = 1; i < pool->used; i++)
        memcpy(items + i * size, wl_wire_packet(wire, (guint32)i), pool->item_size);
    wl_pages_free(pool->items);
    pool->items = items;
    pool->item_size = (guint32)size;
    wire->longest_route = length + length % 2;
}

static void open_link(WlWire *wire, guint32 index)
{
    const WlCluster *cluster = wire->cluster;
    guint32 from = 0;
    guint32 to = 0;
    wl_topology_ends(cluster->topology, index, &from, &to);
    WlWireLink *link = &wire->links[index];
    link->cost = cluster->costs[cluster->first_link + index];
    link->latency = wl_cluster_link_latency(cluster, index);
    link->rises = to > from;
    link->from_vertex = from;
    link->number = index;
    link->is_global = cluster->topology->global_tier &&
                      wl_topology_tier(cluster->topology, index) == cluster->topology->global_tier;
    link->counts = &wire->counts.links[index];
    wire->least_cost = MIN(wire->least_cost, link->cost);
}

static inline guint32 find_lane(WlWire *wire, guint32 link, guint32 name, guint8 class)
{
    guint32 index = wire->links[link].lanes;
    while (index && wl_wire_lane(wire, index)->name != name)
        index = wl_wire_lane(wire, index)->next;
    if (G_LIKELY(index))
        return index;
    index = wl_pool_take(&wire->lanes);
    *wl_wire_lane(wire, index) = (WlLane){.next = wire->links[link].lanes,
                                          .link = &wire->links[link],
                                          .credit.due = WL_NO_CREDIT,
                                          .name = (guint16)name,
                                          .class = class};
    wire->links[link].lanes = wire->links[link].turn = index;
    return index;
}

static void lay(WlWire *wire, const WlFlow *flow, guint32 index, const guint32 *links,
                guint32 length)
{
    if (G_UNLIKELY(length > wire->longest_route))
        widen_packets(wire, length);
    WlWirePacket *packet = wl_wire_packet(wire, index);
    guint32 layer = 0;
    const WlWireLink *before = NULL;
    for (guint32 hop = 0; hop < length; hop++) {
        const WlWireLink *link = &wire->links[links[hop]];
        if (G_UNLIKELY(!link->lanes))
            open_link(wire, links[hop]);
        layer += before && wire->flow_control != WL_FLOW_CONTROL_NONE &&
                 (before->is_global || (link->rises && !before->rises));
        before = link;
        packet->lanes[hop] =
            find_lane(wire, links[hop], layer << 7 | flow->lane << 3 | flow->class, flow->class);
    }
    packet->length = (guint8)length;
    wire->most_layers = MAX(wire->most_layers, layer + 1);
}

void wl_routes_fix(WlWire *wire, WlFlow *flow)
{
    WlTopology *topology = wire->cluster->topology;
    guint32 links[WL_LONGEST_ROUTE];
    guint32 length = topology->route(topology, flow->from, flow->to, links);
    flow->lane = (guint8)(wl_random(0, flow->to) % wire->settings->switches.lanes);
    flow->route = wl_pool_take(&wire->packets);
    flow->draw = wl_random(wire->stream, wire->draws++);
    lay(wire, flow, flow->route, links, length);
}

static inline double wait_at(const WlWireLink *link, WlTime now)
{
    return (double)link->queued * link->cost + (double)MAX(0, link->free_at - now);
}

/* The picoseconds that a packet would wait on a route, but for its last link, which all share. */
static double wait_on(const WlWire *wire, const guint32 *links, guint32 length, double packet_time)
{
    WlTime now = wl_engine_now(wire->engine);
    double wait = 0;
    for (guint32 hop = 0; hop + 1 < length; hop++) {
        const WlWireLink *link = &wire->links[links[hop]];
        wait += link->train ? packet_time : wait_at(link, now);
    }
    return wait;
}

static double delay_on(const WlWire *wire, const guint32 *links, guint32 length)
{
    WlTime delay = (length - 1) * wire->switch_latency;
    for (guint32 hop = 0; hop < length; hop++)
        delay += wl_cluster_link_latency(wire->cluster, links[hop]);
    return (double)delay;
}

/* Leaves the best route in `best`, which holds the fixed one, and returns its length. */
static guint32 adapt(WlWire *wire, WlFlow *flow, guint32 *best, guint32 length)
{
    WlTopology *topology = wire->cluster->topology;
    double packet_time = (double)wire->full_packet * flow->line_cost;
    double least = wait_on(wire, best, length, packet_time);
    double shortest = least > 0 ? delay_on(wire, best, length) : 0;
    guint32 candidates = MINIMAL_CANDIDATES + (topology->has_detours ? DETOUR_CANDIDATES : 0);
    for (guint32 i = 0; i < candidates; i++) {
        gboolean detour = i >= MINIMAL_CANDIDATES;
        double bias = detour ? DETOUR_BIAS * packet_time : 0;
        if (least <= bias)
            break;
        guint32 links[WL_LONGEST_ROUTE];
        guint32 count = wl_topology_draw_route(topology, flow->from, flow->to,
                                               wl_random(flow->draw++, 0), detour, links);
        double cost = bias + delay_on(wire, links, count) - shortest +
                      (detour ? DETOUR_WEIGHT : 1) * wait_on(wire, links, count, packet_time);
        if (cost < least) {
            least = cost;
            length = count;
            memcpy(best, links, count * sizeof *links);
        }
    }
    return length;
}

void wl_routes_choose(WlWire *wire, WlFlow *flow, guint32 index)
{
    WlTopology *topology = wire->cluster->topology;
    const WlWirePacket *fixed = wl_wire_packet(wire, flow->route);
    guint32 length = fixed->length;
    if (!wl_routing_scatters(topology->routing)) {
        WlWirePacket *packet = wl_wire_packet(wire, index);
        packet->length = fixed->length;
        for (guint32 hop = 0; hop < length; hop++)
            packet->lanes[hop] = fixed->lanes[hop];
        return;
    }
    guint32 links[WL_LONGEST_ROUTE];
    if (topology->routing == WL_ROUTE_ADAPTIVE && topology->lanes == 1) {
        for (guint32 hop = 0; hop < length; hop++)
            links[hop] = wl_wire_lane(wire, fixed->lanes[hop])->link->number;
    } else {
        length = wl_topology_draw_route(topology, flow->from, flow->to, flow->draw++,
                                        topology->routing == WL_ROUTE_VALIANT, links);
    }
    if (topology->routing == WL_ROUTE_ADAPTIVE)
        length = adapt(wire, flow, links, length);
    lay(wire, flow, index, links, length);
}
