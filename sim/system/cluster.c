/* Resources are numbered: the first of every node, the second of every node, and so on, and then
 * the links. So the memory for those that a job leaves alone is never touched. */
#include "system/cluster.h"

#include <math.h>

#include "base/error.h"

/* What the numbers of resources, and the keys of connections, have room for. */
#define MOST_RESOURCES (1U << 29)

/* A route's times for the size that it last carried, which the next message mostly has too. */
struct WlRouteTimes {
    WlBytes size; /* plus 1 */
    double longest;
    double hops[WL_MOST_NODE_HOPS];
};

WlCluster *wl_cluster_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                          GError **error)
{
    const WlNode *node = &system->node;
    const WlLink *link = &system->fabric.link;
    guint32 each = node->graph->resources->len;
    if ((guint64)nodes * MAX(each, node->nic.count * wl_node_memories(node)) >= MOST_RESOURCES) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%u nodes with so many parts are too many to simulate; use fewer", nodes);
        return NULL;
    }
    WlTopology *topology = wl_topology_new(system, nodes, warnings, error);
    if (!topology)
        return NULL;
    WlCluster *cluster = g_new0(WlCluster, 1);
    cluster->system = system;
    cluster->graph = node->graph;
    cluster->topology = topology;
    cluster->warnings = g_ptr_array_ref(warnings);
    cluster->nodes = nodes;
    cluster->ports = nodes * node->nic.count;
    cluster->node_resources = each;
    cluster->first_link = nodes * each;
    cluster->resources = cluster->first_link + topology->links;
    cluster->payload_share = (double)wl_link_payload(link) / (double)(link->mtu + link->framing);
    cluster->lane_share = wl_routing_scatters(topology->routing) ? 1.0 / topology->lanes : 1;
    cluster->costs = g_new(double, cluster->resources);
    cluster->times = g_new0(WlRouteTimes, wl_node_graph_routes(node->graph));
    cluster->link_latencies = g_new(WlTime, topology->links);

    for (guint32 i = 0; i < node->graph->memories * node->graph->cards; i++)
        cluster->has_far_memories |= node->graph->reads[i].reach.latency > node->bus_latency;
    for (guint32 i = 0; i < cluster->first_link; i++)
        cluster->costs[i] = wl_node_resource(node->graph, i / nodes)->cost;
    for (guint32 i = 0; i < topology->links; i++) {
        WlRate bandwidth = 0;
        topology->describe(topology, i, &bandwidth, &cluster->link_latencies[i]);
        cluster->costs[cluster->first_link + i] = wl_picoseconds_per_byte(bandwidth);
    }
    return cluster;
}

void wl_cluster_free(WlCluster *cluster)
{
    wl_topology_free(cluster->topology);
    g_ptr_array_unref(cluster->warnings);
    g_free(cluster->costs);
    g_free(cluster->times);
    g_free(cluster->link_latencies);
    g_free(cluster);
}

void wl_cluster_add_cores(WlCluster *cluster, guint32 cores)
{
    cluster->cores = MAX(cluster->cores, cores);
    cluster->costs = g_renew(double, cluster->costs, wl_cluster_shared(cluster));
    for (guint32 i = cluster->resources; i < wl_cluster_shared(cluster); i++)
        cluster->costs[i] = 1;
}

/* A path's part inside one node. */
typedef struct {
    const WlNodeRoute *route;
    guint32 node;
} Inside;

static inline guint32 node_of(const WlCluster *cluster, guint32 port)
{
    guint32 count = cluster->system->node.nic.count;
    return count == 1 ? port : port / count;
}

/* `routes` are the graph's reads or its writes. */
static inline Inside to_nic(const WlCluster *cluster, const WlNodeRoute *routes, guint32 port,
                            guint32 memory)
{
    const WlNic *nic = &cluster->system->node.nic;
    if (nic->count == 1)
        return (Inside){&routes[memory], port};
    return (Inside){&routes[memory * nic->cards + port % nic->count / nic->ports],
                    port / nic->count};
}

/* Returns how many parts the path has inside nodes: its way out and its way in, or only one. */
G_ALWAYS_INLINE static inline guint32 find_insides(const WlCluster *cluster, WlWay way,
                                                   Inside *insides)
{
    const WlNodeGraph *graph = cluster->graph;
    if (G_LIKELY(way.via == WL_VIA_FABRIC) || way.via == WL_VIA_ADAPTER) {
        insides[0] = to_nic(cluster, graph->reads, way.from, way.from_memory);
        insides[1] = to_nic(cluster, graph->writes, way.via == WL_VIA_FABRIC ? way.to : way.from,
                            way.to_memory);
        return 2;
    }
    if (way.via == WL_VIA_SLOT_OUT)
        insides[0] = to_nic(cluster, graph->reads, way.from, way.from_memory);
    else if (way.via == WL_VIA_SLOT_IN)
        insides[0] = to_nic(cluster, graph->writes, way.from, way.to_memory);
    else
        insides[0] =
            (Inside){&graph->copies[way.from_memory * graph->memories +
                                    (way.via == WL_VIA_MEMORY ? way.to_memory : way.from_memory)],
                     node_of(cluster, way.from)};
    return 1;
}

/* A path while it is laid. Its length and cost are kept apart, where they can stay in registers. */
typedef struct {
    WlPath *path;
    gboolean is_packet;   /* its weights are times */
    gboolean is_measured; /* it needs no hops */
    guint32 length;
    double cost;
} Laying;

static inline void add_hop(Laying *laying, guint32 resource, double weight, double cost,
                           guint8 is_aside)
{
    double time = cost * weight;
    laying->cost = MAX(laying->cost, time);
    if (laying->is_measured)
        return;
    laying->path->is_aside[laying->length] = is_aside;
    laying->path->hops[laying->length++] = (WlHop){resource, laying->is_packet ? time : weight};
}

/* No resource may be on a path twice, so one that is crossed twice has both weights. */
static void merge_hops(const WlCluster *cluster, WlPath *path, gboolean is_packet)
{
    guint32 length = path->length;
    path->length = 0;
    for (guint32 i = 0; i < length; i++) {
        WlHop *first = path->hops;
        while (first < path->hops + path->length && first->resource != path->hops[i].resource)
            first++;
        if (first == path->hops + path->length) {
            path->is_aside[path->length] = path->is_aside[i];
            path->hops[path->length++] = path->hops[i];
            continue;
        }
        first->weight += path->hops[i].weight;
        path->is_aside[first - path->hops] &= path->is_aside[i];
        path->cost =
            MAX(path->cost, first->weight * (is_packet ? 1 : cluster->costs[first->resource]));
    }
}

static inline gboolean may_repeat(const Inside *insides, guint32 count)
{
    return insides[0].route->repeats ||
           (count == 2 && (insides[1].route->repeats || insides[0].node == insides[1].node));
}

static void time_route(const WlNodeRoute *route, WlBytes bytes, WlRouteTimes *times)
{
    times->size = bytes + 1;
    times->longest = 0;
    for (guint32 i = 0; i < route->hop_count; i++) {
        times->hops[i] = route->hops[i].cost * wl_node_hop_bytes(&route->hops[i], bytes);
        times->longest = MAX(times->longest, times->hops[i]);
    }
}

static inline const WlRouteTimes *times_of(WlCluster *cluster, const WlNodeRoute *route,
                                           WlBytes bytes)
{
    WlRouteTimes *times = &cluster->times[route - cluster->graph->copies];
    if (times->size != bytes + 1)
        time_route(route, bytes, times);
    return times;
}

G_ALWAYS_INLINE static inline void add_inside(WlCluster *cluster, Laying *laying, WlWay way,
                                              Inside inside, WlBytes bytes)
{
    double share =
        way.via == WL_VIA_FABRIC || way.via == WL_VIA_ADAPTER ? cluster->payload_share : 1;
    if (laying->is_measured) {
        laying->cost = MAX(laying->cost, inside.route->cost * share);
        return;
    }
    const double *times = laying->is_packet ? times_of(cluster, inside.route, bytes)->hops : NULL;
    for (guint32 i = 0; i < inside.route->hop_count; i++) {
        const WlNodeHop *hop = &inside.route->hops[i];
        guint32 resource = hop->resource * cluster->nodes + inside.node;
        if (laying->is_packet)
            add_hop(laying, resource, times[i], 1, hop->is_aside);
        else if (!hop->is_slack || way.via != WL_VIA_FABRIC) /* only links leave slack */
            add_hop(laying, resource, hop->weight * share, hop->cost, hop->is_aside);
    }
}

G_ALWAYS_INLINE static inline void cross_fabric(WlCluster *cluster, Laying *laying, WlWay way,
                                                double weight)
{
    const WlSwitch *switches = &cluster->system->fabric.switches;
    guint32 links[WL_LONGEST_ROUTE];
    guint32 length = cluster->topology->route(cluster->topology, way.from, way.to, links);
    WlTime latency = (length - 1) * switches->latency;
    double slowest = 0;
    for (guint32 i = 0; i < length; i++) {
        double cost = cluster->costs[cluster->first_link + links[i]];
        if (cost > 0)
            add_hop(laying, cluster->first_link + links[i],
                    laying->is_packet ? weight : weight * cluster->lane_share, cost, FALSE);
        if (laying->is_packet)
            continue;
        latency += cluster->link_latencies[links[i]];
        slowest = MAX(slowest, cost);
        if (i > 0 && switches->forwarding == WL_STORE_AND_FORWARD)
            laying->path->forwarding_cost += cost;
    }
    laying->path->latency += latency;
    laying->path->fabric_latency = latency;
    laying->path->fabric_cost = slowest * cluster->lane_share;
}

G_ALWAYS_INLINE static inline void stream_to_core(const WlCluster *cluster, Laying *laying,
                                                  WlWay way, Inside inside, double weight)
{
    const WlCpu *cpu = &cluster->system->node.cpu;
    const WlNodeHop *memory = inside.route->hops;
    WlRate rate = way.via == WL_VIA_COMPUTE ? cpu->compute_traffic
                  : way.via == WL_VIA_COPY  ? WL_COPY_STREAMS * cpu->copy_bandwidth
                                            : WL_REDUCE_STREAMS * cpu->reduce_bandwidth;
    if (isfinite(rate))
        add_hop(laying, cluster->resources + inside.node * cluster->cores + way.to,
                weight * wl_picoseconds_per_byte(rate), 1, FALSE);
    if (inside.route->hop_count)
        add_hop(laying, memory->resource * cluster->nodes + inside.node, weight, memory->cost,
                FALSE);
}

/* Returns whether the path may cross a resource twice. */
G_ALWAYS_INLINE static inline gboolean lay_path(WlCluster *cluster, Laying laying, WlWay way,
                                                WlBytes bytes, double wire)
{
    WlPath *path = laying.path;
    Inside insides[2];
    guint32 count = find_insides(cluster, way, insides);
    path->forwarding_cost = path->fabric_cost = 0;
    path->fabric_latency = 0;
    path->latency = insides[0].route->reach.latency;
    if (way.via >= WL_VIA_COMPUTE)
        stream_to_core(cluster, &laying, way, insides[0], wire);
    else
        add_inside(cluster, &laying, way, insides[0], bytes);
    if (G_LIKELY(way.via == WL_VIA_FABRIC))
        cross_fabric(cluster, &laying, way, wire);
    if (count == 2) {
        path->latency += 2 * cluster->system->node.nic.latency + insides[1].route->reach.latency;
        add_inside(cluster, &laying, way, insides[1], bytes);
    } else if (way.via == WL_VIA_MEMORY && !wl_way_is_device_copy(cluster, way)) {
        path->latency += cluster->system->mpi.shm.latency;
    }
    path->length = laying.length;
    path->cost = laying.cost;
    if (G_LIKELY(!may_repeat(insides, count)))
        return FALSE;
    if (!laying.is_measured)
        merge_hops(cluster, path, laying.is_packet);
    return TRUE;
}

void wl_cluster_path(WlCluster *cluster, WlWay way, WlPath *path)
{
    lay_path(cluster, (Laying){.path = path}, way, 0, 1);
}

void wl_cluster_measure(WlCluster *cluster, WlWay way, WlPath *path)
{
    if (lay_path(cluster, (Laying){.path = path, .is_measured = TRUE}, way, 0, 1))
        wl_cluster_path(cluster, way, path);
}

void wl_cluster_packet_path(WlCluster *cluster, WlWay way, WlBytes bytes, WlBytes wire,
                            WlPath *path)
{
    lay_path(cluster, (Laying){.path = path, .is_packet = TRUE}, way, bytes, (double)wire);
}

double wl_cluster_node_time(WlCluster *cluster, WlWay way, WlBytes bytes)
{
    Inside insides[2];
    guint32 count = find_insides(cluster, way, insides);
    if (G_UNLIKELY(may_repeat(insides, count))) {
        WlPath path;
        wl_cluster_packet_path(cluster, way, bytes, 0, &path);
        return path.cost;
    }
    double out = times_of(cluster, insides[0].route, bytes)->longest;
    double in = count == 2 ? times_of(cluster, insides[1].route, bytes)->longest : 0;
    return MAX(out, in);
}

WlTime wl_cluster_far_fetch(const WlCluster *cluster, WlWay way, WlBytes payload)
{
    const WlNode *node = &cluster->system->node;
    if ((way.via != WL_VIA_FABRIC && way.via != WL_VIA_ADAPTER) ||
        payload <= (wl_node_is_device(node, way.from_memory) ? 0 : node->nic.inline_limit))
        return 0;
    WlTime latency =
        to_nic(cluster, cluster->graph->reads, way.from, way.from_memory).route->reach.latency;
    return 2 * MAX(latency - node->bus_latency, 0);
}

guint32 wl_cluster_slowest(const WlCluster *cluster, const WlPath *path)
{
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (cluster->costs[hop->resource] * hop->weight >= path->cost)
            return hop->resource;
    return 0;
}

static void add_leg(GArray *legs, WlLegKind kind, guint32 resource, WlTime delay)
{
    WlLeg leg = {kind, resource, delay};
    g_array_append_val(legs, leg);
}

static void add_node_legs(GArray *legs, const WlNodeRoute *route, gboolean is_inwards)
{
    static const WlLegKind outwards[WL_NODE_DELAYS] = {
        WL_LEG_HOST_LINK, WL_LEG_PEER_LINK, WL_LEG_SOCKETS, WL_LEG_BUS, WL_LEG_BUS_SWITCH};
    for (int i = 0; i < WL_NODE_DELAYS; i++) {
        WlLegKind kind = outwards[is_inwards ? WL_NODE_DELAYS - 1 - i : i];
        if (route->delays[kind])
            add_leg(legs, kind, 0, route->delays[kind]);
    }
}

GArray *wl_cluster_legs(WlCluster *cluster, WlWay way)
{
    const WlSystem *system = cluster->system;
    GArray *legs = g_array_new(FALSE, FALSE, sizeof(WlLeg));
    Inside insides[2];
    guint32 count = find_insides(cluster, way, insides);
    add_node_legs(legs, insides[0].route, FALSE);
    if (way.via == WL_VIA_MEMORY && !wl_way_is_device_copy(cluster, way))
        add_leg(legs, WL_LEG_MEMORY, 0, system->mpi.shm.latency);
    if (count == 1)
        return legs;
    guint32 links[WL_LONGEST_ROUTE];
    guint32 length = way.via == WL_VIA_FABRIC
                         ? cluster->topology->route(cluster->topology, way.from, way.to, links)
                         : 0;
    add_leg(legs, WL_LEG_NIC, 0, system->node.nic.latency);
    for (guint32 i = 0; i < length; i++) {
        if (i > 0)
            add_leg(legs, WL_LEG_SWITCH, 0, system->fabric.switches.latency);
        add_leg(legs, WL_LEG_LINK, cluster->first_link + links[i],
                cluster->link_latencies[links[i]]);
    }
    add_leg(legs, WL_LEG_NIC, 0, system->node.nic.latency);
    add_node_legs(legs, insides[1].route, TRUE);
    return legs;
}

char *wl_cluster_name(const WlCluster *cluster, guint32 resource)
{
    if (resource >= cluster->first_link)
        return cluster->topology->name(cluster->topology, resource - cluster->first_link);
    return g_strdup_printf("node %u %s", resource % cluster->nodes,
                           wl_node_resource(cluster->graph, resource / cluster->nodes)->name);
}
