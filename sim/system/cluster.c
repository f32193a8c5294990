/* Resources are numbered: each node's memory, then each port's slot (read, write), then links. */
#include "system/cluster.h"

WlCluster *wl_cluster_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                          GError **error)
{
    WlTopology *topology = wl_topology_new(system, nodes, warnings, error);
    if (!topology)
        return NULL;
    const WlNode *node = &system->node;
    const WlLink *link = &system->fabric.link;
    WlCluster *cluster = g_new0(WlCluster, 1);
    cluster->system = system;
    cluster->topology = topology;
    cluster->nodes = nodes;
    cluster->ports = nodes * node->nic.count;
    cluster->first_link = nodes + 2 * cluster->ports;
    cluster->resources = cluster->first_link + topology->links;
    cluster->payload_share = (double)wl_link_payload(link) / (double)(link->mtu + link->framing);
    cluster->costs = g_new(double, cluster->resources);
    cluster->link_latencies = g_new(WlTime, topology->links);

    for (guint32 i = 0; i < nodes; i++)
        cluster->costs[i] = wl_picoseconds_per_byte(node->sockets * node->cpu.memory_bandwidth);
    for (guint32 port = 0; port < cluster->ports; port++) {
        cluster->costs[nodes + 2 * port] = wl_picoseconds_per_byte(node->bus.read);
        cluster->costs[nodes + 2 * port + 1] = wl_picoseconds_per_byte(node->bus.write);
    }
    cluster->nodes_limit = wl_picoseconds_per_byte(MIN(node->cpu.memory_bandwidth,
                                                       MIN(node->bus.read, node->bus.write))) > 0;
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
    g_free(cluster->costs);
    g_free(cluster->link_latencies);
    g_free(cluster);
}

static inline void add_hop(const WlCluster *cluster, WlPath *path, guint32 resource, double weight)
{
    double cost = cluster->costs[resource] * weight;
    if (cost > 0) {
        path->hops[path->length++] = (WlHop){resource, weight};
        path->cost = MAX(path->cost, cost);
    }
}

void wl_cluster_path(WlCluster *cluster, guint32 from, guint32 to, WlPath *restrict path)
{
    const WlSystem *system = cluster->system;
    const WlNode *node = &system->node;
    path->length = 0;
    path->cost = path->forwarding_cost = 0;
    if (from == to) {
        path->latency = system->mpi.shm.latency;
        add_hop(cluster, path, from / node->nic.count, 2);
        return;
    }
    guint32 links[WL_LONGEST_ROUTE];
    guint32 length = cluster->topology->route(cluster->topology, from, to, links);
    path->latency = 2 * (node->bus_latency + node->nic.latency) +
                    (length - 1) * system->fabric.switches.latency;
    if (cluster->nodes_limit) {
        add_hop(cluster, path, from / node->nic.count, cluster->payload_share);
        add_hop(cluster, path, cluster->nodes + 2 * from, cluster->payload_share);
    }
    for (guint32 i = 0; i < length; i++) {
        path->latency += cluster->link_latencies[links[i]];
        add_hop(cluster, path, cluster->first_link + links[i], 1);
        if (i > 0 && system->fabric.switches.forwarding == WL_STORE_AND_FORWARD)
            path->forwarding_cost += cluster->costs[cluster->first_link + links[i]];
    }
    if (cluster->nodes_limit) {
        add_hop(cluster, path, cluster->nodes + 2 * to + !node->bus.half_duplex,
                cluster->payload_share);
        add_hop(cluster, path, to / node->nic.count, cluster->payload_share);
    }
}

double wl_cluster_price(const WlCluster *cluster, guint32 nodes)
{
    const WlSystem *system = cluster->system;
    const WlTopology *topology = cluster->topology;
    double fabric = topology->cables * system->fabric.link.price;
    if (topology->switches)
        fabric += topology->switches * system->fabric.switches.price;
    return nodes * (system->node.price + system->node.nic.count * system->node.nic.price +
                    fabric / topology->nodes);
}

char *wl_cluster_name(const WlCluster *cluster, guint32 resource)
{
    if (resource < cluster->nodes)
        return g_strdup_printf("node %u memory", resource);
    if (resource >= cluster->first_link)
        return cluster->topology->name(cluster->topology, resource - cluster->first_link);
    const WlNode *node = &cluster->system->node;
    guint32 port = (resource - cluster->nodes) / 2;
    return g_strdup_printf("node %u NIC %u slot%s", port / node->nic.count, port % node->nic.count,
                           node->bus.half_duplex             ? ""
                           : (resource - cluster->nodes) % 2 ? ", in"
                                                             : ", out");
}
