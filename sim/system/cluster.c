/* Resources are numbered: the first of every node, the second of every node, and so on, and then
 * the links. So the memory for those that a job leaves alone is never touched. */
#include "system/cluster.h"

#include "base/error.h"
#include "base/pages.h"
#include "system/route.h"

/* What the numbers of resources have room for. */
#define MOST_RESOURCES (1U << 29)

/* Returns whether all have one cost. */
static gboolean describe_links(WlCluster *cluster)
{
    gboolean are_alike = TRUE;
    const WlTopology *topology = cluster->topology;
    for (guint32 i = 0; i < topology->links; i++) {
        WlRate bandwidth = 0;
        WlTime latency = 0;
        topology->describe(topology, i, &bandwidth, &latency);
        double cost = wl_picoseconds_per_byte(bandwidth);
        if (i == 0) {
            cluster->link_cost = cost;
            cluster->link_latency = latency;
        }
        are_alike &= cost == cluster->link_cost;
        if (latency != cluster->link_latency && !cluster->link_latencies) {
            cluster->link_latencies = g_new(WlTime, topology->links);
            for (guint32 before = 0; before < i; before++)
                cluster->link_latencies[before] = cluster->link_latency;
            cluster->link_latency = 0;
        }
        if (cluster->link_latencies)
            cluster->link_latencies[i] = latency;
    }
    return are_alike;
}

void wl_cluster_list_costs(WlCluster *cluster)
{
    if (cluster->costs)
        return;
    double *costs = WL_PAGES_OF(double, wl_cluster_shared(cluster));
    for (guint32 i = 0; i < wl_cluster_shared(cluster); i++)
        costs[i] = wl_cluster_cost(cluster, i);
    cluster->costs = costs;
}

static void list_unlike_links(WlCluster *cluster)
{
    const WlTopology *topology = cluster->topology;
    cluster->link_cost = 0;
    wl_cluster_list_costs(cluster);
    for (guint32 i = 0; i < topology->links; i++) {
        WlRate bandwidth = 0;
        WlTime latency = 0;
        topology->describe(topology, i, &bandwidth, &latency);
        cluster->costs[cluster->first_link + i] = wl_picoseconds_per_byte(bandwidth);
    }
}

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
    cluster->node_routes = node->graph->copies;
    cluster->first_read = (guint32)(node->graph->reads - node->graph->copies);
    cluster->first_write = (guint32)(node->graph->writes - node->graph->copies);
    cluster->times = wl_route_times_new(node->graph);

    for (guint32 i = 0; i < node->graph->memories * node->graph->cards; i++)
        cluster->has_far_memories |= node->graph->reads[i].reach.latency > node->bus_latency;
    if (!describe_links(cluster))
        list_unlike_links(cluster);
    return cluster;
}

void wl_cluster_free(WlCluster *cluster)
{
    wl_topology_free(cluster->topology);
    g_ptr_array_unref(cluster->warnings);
    wl_pages_free(cluster->costs);
    g_free(cluster->times);
    g_free(cluster->link_latencies);
    g_free(cluster);
}

void wl_cluster_add_cores(WlCluster *cluster, guint32 cores)
{
    cluster->cores = MAX(cluster->cores, cores);
    if (!cluster->costs)
        return;
    cluster->costs = wl_pages_grow(cluster->costs, wl_cluster_shared(cluster), sizeof(double));
    for (guint32 i = cluster->resources; i < wl_cluster_shared(cluster); i++)
        cluster->costs[i] = 1;
}

guint32 wl_cluster_slowest(const WlCluster *cluster, const WlPath *path)
{
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (wl_cluster_cost(cluster, hop->resource) * hop->weight >= path->cost)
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
    WlRoute route;
    wl_route_find(cluster, way, &route);
    add_node_legs(legs, wl_route_inside(cluster, &route, 0), FALSE);
    if (way.via == WL_VIA_MEMORY && !wl_way_is_device_copy(cluster, way))
        add_leg(legs, WL_LEG_MEMORY, 0, system->mpi.shm.latency);
    if (route.inside_count == 1)
        return legs;
    const guint32 *links = wl_route_links(cluster, &route);
    add_leg(legs, WL_LEG_NIC, 0, system->node.nic.latency);
    for (guint32 i = 0; i < route.link_count; i++) {
        if (i > 0)
            add_leg(legs, WL_LEG_SWITCH, 0, system->fabric.switches.latency);
        add_leg(legs, WL_LEG_LINK, cluster->first_link + links[i],
                wl_cluster_link_latency(cluster, links[i]));
    }
    add_leg(legs, WL_LEG_NIC, 0, system->node.nic.latency);
    add_node_legs(legs, wl_route_inside(cluster, &route, 1), TRUE);
    return legs;
}

char *wl_cluster_name(const WlCluster *cluster, guint32 resource)
{
    if (resource >= cluster->first_link)
        return cluster->topology->name(cluster->topology, resource - cluster->first_link);
    return g_strdup_printf("node %u %s", resource % cluster->nodes,
                           wl_node_resource(cluster->graph, resource / cluster->nodes)->name);
}
