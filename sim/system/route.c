#include "system/route.h"

#include <math.h>
#include <string.h>

/* Signals, single packets and longer transfers each have their own times. */
enum { SIZE_CLASSES = 3 };

/* A node route's times for the size that it last carried, which the next mostly has too. */
struct WlRouteTimes {
    WlBytes size; /* plus 1 */
    double longest;
    guint8 is_aside[WL_MOST_NODE_HOPS];
    WlHop hops[WL_MOST_NODE_HOPS]; /* in node 0 */
};

WlRouteTimes *wl_route_times_new(const WlNodeGraph *graph)
{
    return g_new0(WlRouteTimes, SIZE_CLASSES * wl_node_graph_routes(graph));
}

static inline guint32 node_of(const WlCluster *cluster, guint32 port)
{
    guint32 count = cluster->system->node.nic.count;
    return count == 1 ? port : port / count;
}

/* `first` is that of the graph's reads or its writes. */
WL_HOT void join_nic(const WlCluster *cluster, WlRoute *route, guint32 part, guint32 first,
                     guint32 port, guint32 memory)
{
    const WlNic *nic = &cluster->system->node.nic;
    route->nodes[part] = node_of(cluster, port);
    route->insides[part] =
        first + (nic->count == 1 ? memory : memory * nic->cards + port % nic->count / nic->ports);
}

WL_APART void find_one_inside(const WlCluster *cluster, WlRoute *route)
{
    WlWay way = route->way;
    if (way.via == WL_VIA_SLOT_OUT) {
        join_nic(cluster, route, 0, cluster->first_read, way.from, way.from_memory);
    } else if (way.via == WL_VIA_SLOT_IN) {
        join_nic(cluster, route, 0, cluster->first_write, way.from, way.to_memory);
    } else {
        route->nodes[0] = node_of(cluster, way.from);
        route->insides[0] = way.from_memory * cluster->graph->memories +
                            (way.via == WL_VIA_MEMORY ? way.to_memory : way.from_memory);
    }
    route->insides[1] = 0;
    route->inside_count = 1;
    gboolean is_odd = way.via >= WL_VIA_COMPUTE || wl_route_inside(cluster, route, 0)->repeats;
    route->is_unusual = is_odd ? WL_ROUTE_IS_ODD : WL_ROUTE_IS_USUAL;
}

static inline void route_through_fabric(WlCluster *cluster, WlWay way)
{
    cluster->latest.from = way.from;
    cluster->latest.to = way.to;
    cluster->latest.count =
        cluster->topology->route(cluster->topology, way.from, way.to, cluster->latest.links);
}

void wl_route_find(WlCluster *cluster, WlWay way, WlRoute *route)
{
    route->way = way;
    route->link_count = 0;
    if (way.via == WL_VIA_FABRIC) {
        route_through_fabric(cluster, way);
        route->link_count = (guint16)cluster->latest.count;
    } else if (way.via != WL_VIA_ADAPTER) {
        find_one_inside(cluster, route);
        return;
    }
    join_nic(cluster, route, 0, cluster->first_read, way.from, way.from_memory);
    join_nic(cluster, route, 1, cluster->first_write, way.via == WL_VIA_FABRIC ? way.to : way.from,
             way.to_memory);
    route->inside_count = 2;
    if (route->nodes[0] == route->nodes[1])
        route->is_unusual = WL_ROUTE_COMES_BACK;
    else if (wl_route_inside(cluster, route, 0)->repeats ||
             wl_route_inside(cluster, route, 1)->repeats)
        route->is_unusual = WL_ROUTE_IS_ODD;
    else
        route->is_unusual = WL_ROUTE_IS_USUAL;
    memcpy(route->links, cluster->latest.links, sizeof route->links);
}

const guint32 *wl_route_find_links(WlCluster *cluster, const WlRoute *route)
{
    if (cluster->latest.from != route->way.from || cluster->latest.to != route->way.to)
        route_through_fabric(cluster, route->way);
    return cluster->latest.links;
}

/* No resource may be on a path twice, so one that is crossed twice has both weights. */
WL_APART void merge_hops(WlPath *path)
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
        } else {
            first->weight += path->hops[i].weight;
            path->is_aside[first - path->hops] &= path->is_aside[i];
        }
    }
}

/* Returns how many hops it has set. */
WL_APART guint32 stream_to_core(const WlCluster *cluster, const WlRoute *route, double weight,
                                WlHop *hops)
{
    const WlCpu *cpu = &cluster->system->node.cpu;
    const WlNodeRoute *inside = wl_route_inside(cluster, route, 0);
    WlRate rate = route->way.via == WL_VIA_COMPUTE ? cpu->compute_traffic
                  : route->way.via == WL_VIA_COPY  ? WL_COPY_STREAMS * cpu->copy_bandwidth
                                                   : WL_REDUCE_STREAMS * cpu->reduce_bandwidth;
    guint32 count = 0;
    if (isfinite(rate))
        hops[count++] =
            (WlHop){cluster->resources + route->nodes[0] * cluster->cores + route->way.to,
                    weight * wl_picoseconds_per_byte(rate)};
    if (inside->hop_count)
        hops[count++] = (WlHop){inside->hops->resource * cluster->nodes + route->nodes[0], weight};
    return count;
}

static inline double share_inside(const WlCluster *cluster, const WlRoute *route)
{
    return route->inside_count == 2 ? cluster->payload_share : 1;
}

/* These lay hops from `next` on, and return where they end. */
WL_HOT WlHop *lay_inside(const WlCluster *cluster, const WlRoute *route, guint32 part, WlHop *next)
{
    const WlNodeRoute *inside = wl_route_inside(cluster, route, part);
    double share = share_inside(cluster, route);
    guint32 nodes = cluster->nodes, node = route->nodes[part];
    guint8 leaves_slack = route->way.via == WL_VIA_FABRIC; /* only links do */
    for (const WlNodeHop *hop = inside->hops, *end = hop + inside->hop_count; hop < end; hop++)
        if (!(hop->is_slack & leaves_slack))
            *next++ = (WlHop){hop->resource * nodes + node, hop->weight * share};
    return next;
}

/* A link's weight is `weight`, times its cost if `are_times`. */
WL_HOT WlHop *lay_links(WlCluster *cluster, const WlRoute *route, double weight, gboolean are_times,
                        WlHop *next)
{
    const guint32 *link = wl_route_links(cluster, route), *end = link + route->link_count;
    guint32 first = cluster->first_link;
    if (G_LIKELY(cluster->link_cost > 0)) {
        for (weight *= are_times ? cluster->link_cost : 1; link < end; link++)
            *next++ = (WlHop){first + *link, weight};
        return next;
    }
    for (; link < end; link++) {
        double cost = wl_cluster_cost(cluster, first + *link);
        if (cost > 0)
            *next++ = (WlHop){first + *link, are_times ? weight * cost : weight};
    }
    return next;
}

void wl_route_lay(WlCluster *cluster, const WlRoute *route, WlPath *path)
{
    if (G_UNLIKELY(route->way.via >= WL_VIA_COMPUTE)) {
        path->length = stream_to_core(cluster, route, 1, path->hops);
        return;
    }
    WlHop *next = path->hops;
    if (cluster->node_resources)
        next = lay_inside(cluster, route, 0, next);
    next = lay_links(cluster, route, cluster->lane_share, FALSE, next);
    if (cluster->node_resources && route->inside_count == 2)
        next = lay_inside(cluster, route, 1, next);
    path->length = (guint32)(next - path->hops);
    if (G_UNLIKELY(route->is_unusual)) {
        memset(path->is_aside, 0, path->length);
        merge_hops(path);
    }
}

WL_APART void time_inside(const WlCluster *cluster, const WlNodeRoute *inside, WlBytes bytes,
                          WlRouteTimes *times)
{
    times->size = bytes + 1;
    times->longest = 0;
    for (guint32 i = 0; i < inside->hop_count; i++) {
        const WlNodeHop *hop = &inside->hops[i];
        times->is_aside[i] = hop->is_aside;
        times->hops[i] =
            (WlHop){hop->resource * cluster->nodes, hop->cost * wl_node_hop_bytes(hop, bytes)};
        times->longest = MAX(times->longest, times->hops[i].weight);
    }
}

WL_HOT const WlRouteTimes *times_of(WlCluster *cluster, const WlRoute *route, guint32 part,
                                    WlBytes bytes)
{
    const WlSystem *system = cluster->system;
    guint32 class = (guint32)(bytes > system->mpi.envelope) + (bytes > system->fabric.link.mtu);
    WlRouteTimes *times = &cluster->times[SIZE_CLASSES * route->insides[part] + class];
    if (G_UNLIKELY(times->size != bytes + 1))
        time_inside(cluster, wl_route_inside(cluster, route, part), bytes, times);
    return times;
}

/* Adds to the path, and may raise its cost. */
WL_HOT void lay_packet_inside(WlCluster *cluster, const WlRoute *route, guint32 part, WlBytes bytes,
                              WlPath *path)
{
    guint32 count = wl_route_inside(cluster, route, part)->hop_count, node = route->nodes[part];
    const WlRouteTimes *times = times_of(cluster, route, part, bytes);
    WlHop *hops = path->hops + path->length;
    for (guint32 i = 0; i < count; i++)
        hops[i] = (WlHop){times->hops[i].resource + node, times->hops[i].weight};
    memcpy(path->is_aside + path->length, times->is_aside, sizeof times->is_aside);
    path->length += count;
    path->cost = MAX(path->cost, times->longest);
}

static void raise_cost_to_longest_time(WlPath *path)
{
    for (guint32 i = 0; i < path->length; i++)
        path->cost = MAX(path->cost, path->hops[i].weight);
}

WL_APART void lay_packet_to_core(const WlCluster *cluster, const WlRoute *route, double wire,
                                 WlPath *path)
{
    path->length = stream_to_core(cluster, route, wire, path->hops);
    for (guint32 i = 0; i < path->length; i++) {
        path->is_aside[i] = FALSE;
        path->hops[i].weight *= wl_cluster_cost(cluster, path->hops[i].resource);
    }
    raise_cost_to_longest_time(path);
}

void wl_route_lay_packet(WlCluster *cluster, const WlRoute *route, WlBytes bytes, WlBytes wire,
                         WlPath *path)
{
    path->length = 0;
    path->cost = 0;
    if (G_UNLIKELY(route->way.via >= WL_VIA_COMPUTE)) {
        lay_packet_to_core(cluster, route, (double)wire, path);
        return;
    }
    if (cluster->node_resources)
        lay_packet_inside(cluster, route, 0, bytes, path);
    if (route->link_count) {
        if (G_LIKELY(route->link_count <= WL_KEPT_LINKS))
            memset(path->is_aside + path->length, FALSE, WL_KEPT_LINKS);
        else
            memset(path->is_aside + path->length, FALSE, route->link_count);
        const WlHop *end = lay_links(cluster, route, (double)wire, TRUE, path->hops + path->length);
        path->length = (guint32)(end - path->hops);
        path->cost = MAX(path->cost, (double)wire * cluster->link_cost);
    }
    if (cluster->node_resources && route->inside_count == 2)
        lay_packet_inside(cluster, route, 1, bytes, path);
    if (G_UNLIKELY(route->is_unusual))
        merge_hops(path);
    if (G_UNLIKELY(route->is_unusual || !(cluster->link_cost > 0)))
        raise_cost_to_longest_time(path);
}

static double cost_of_slowest(const WlCluster *cluster, const WlPath *path)
{
    double cost = 0;
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        cost = MAX(cost, wl_cluster_cost(cluster, hop->resource) * hop->weight);
    return cost;
}

WL_APART double cost_when_laid(WlCluster *cluster, const WlRoute *route)
{
    WlPath path;
    wl_route_lay(cluster, route, &path);
    return cost_of_slowest(cluster, &path);
}

WL_HOT void measure_fabric(WlCluster *cluster, const WlRoute *route, WlRouteFigures *figures)
{
    const WlSwitch *switches = &cluster->system->fabric.switches;
    guint32 count = route->link_count;
    gboolean stores = switches->forwarding == WL_STORE_AND_FORWARD;
    double slowest = cluster->link_cost;
    figures->fabric_latency = (count - 1) * switches->latency + count * cluster->link_latency;
    if (G_UNLIKELY(stores || !(slowest > 0) || cluster->link_latencies)) {
        const guint32 *links = wl_route_links(cluster, route);
        for (guint32 i = 0; i < count; i++) {
            double cost = wl_cluster_cost(cluster, cluster->first_link + links[i]);
            slowest = MAX(slowest, cost);
            if (stores && i > 0)
                figures->forwarding_cost += cost;
            if (cluster->link_latencies)
                figures->fabric_latency += cluster->link_latencies[links[i]];
        }
    }
    figures->fabric_cost = slowest * cluster->lane_share;
}

WlRouteFigures wl_route_measure(WlCluster *cluster, const WlRoute *route)
{
    const WlNodeRoute *out = wl_route_inside(cluster, route, 0);
    WlRouteFigures figures = {.latency = out->reach.latency, .cost = out->cost};
    if (route->inside_count == 2) {
        const WlNodeRoute *in = wl_route_inside(cluster, route, 1);
        if (route->way.via == WL_VIA_FABRIC)
            measure_fabric(cluster, route, &figures);
        figures.latency +=
            figures.fabric_latency + 2 * cluster->system->node.nic.latency + in->reach.latency;
        double inside = MAX(out->cost, in->cost) * cluster->payload_share;
        figures.cost = MAX(inside, figures.fabric_cost);
    } else if (route->way.via == WL_VIA_MEMORY && !wl_way_is_device_copy(cluster, route->way)) {
        figures.latency += cluster->system->mpi.shm.latency;
    }
    if (G_UNLIKELY(route->is_unusual))
        figures.cost = cost_when_laid(cluster, route);
    return figures;
}

WL_APART double node_time_when_laid(WlCluster *cluster, const WlRoute *route, WlBytes bytes)
{
    WlPath path;
    wl_route_lay_packet(cluster, route, bytes, 0, &path);
    return path.cost;
}

double wl_route_node_time(WlCluster *cluster, const WlRoute *route, WlBytes bytes)
{
    if (G_UNLIKELY(route->is_unusual))
        return node_time_when_laid(cluster, route, bytes);
    double out = times_of(cluster, route, 0, bytes)->longest;
    double in = route->inside_count == 2 ? times_of(cluster, route, 1, bytes)->longest : 0;
    return MAX(out, in);
}

WlTime wl_route_far_fetch(const WlCluster *cluster, const WlRoute *route, WlBytes payload)
{
    const WlNode *node = &cluster->system->node;
    if (route->inside_count == 1 ||
        payload <= (wl_node_is_device(node, route->way.from_memory) ? 0 : node->nic.inline_limit))
        return 0;
    return 2 * MAX(wl_route_inside(cluster, route, 0)->reach.latency - node->bus_latency, 0);
}

void wl_route_count_inside(const WlCluster *cluster, guint32 inside, guint32 node, double bytes,
                           double *carried)
{
    WlRoute route = {.way.via = WL_VIA_FABRIC, .inside_count = 2, .insides = {inside}};
    WlHop hops[WL_MOST_NODE_HOPS];
    for (const WlHop *hop = hops, *end = lay_inside(cluster, &route, 0, hops); hop < end; hop++)
        carried[hop->resource + node] += bytes * hop->weight;
}

void wl_cluster_path(WlCluster *cluster, WlWay way, WlPath *path)
{
    WlRoute route;
    wl_route_find(cluster, way, &route);
    wl_route_lay(cluster, &route, path);
    WlRouteFigures figures = wl_route_measure(cluster, &route);
    path->latency = figures.latency;
    path->cost = cost_of_slowest(cluster, path);
}

void wl_cluster_packet_path(WlCluster *cluster, WlWay way, WlBytes bytes, WlBytes wire,
                            WlPath *path)
{
    WlRoute route;
    wl_route_find(cluster, way, &route);
    wl_route_lay_packet(cluster, &route, bytes, wire, path);
}

WlTime wl_cluster_far_fetch(WlCluster *cluster, WlWay way, WlBytes payload)
{
    WlRoute route;
    wl_route_find(cluster, way, &route);
    return wl_route_far_fetch(cluster, &route, payload);
}
