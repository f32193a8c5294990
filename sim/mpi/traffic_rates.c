#include "mpi/traffic_rates.h"

#include <math.h>

#include "system/node_graph.h"

/* A run samples a trace once it spans 100 periods: as many passes, or 20,000 transfers. */
enum { TRANSFERS_IN_A_PERIOD = 200 };

static double at_least_a_nanosecond(double time)
{
    return time < (double)WL_NANOSECOND ? 0 : time;
}

double wl_traffic_link_time(const WlSystem *system, WlBytes payload)
{
    const WlLink *link = &system->fabric.link;
    WlBytes bytes = payload + system->mpi.envelope;
    bytes += wl_link_packets(link, bytes) * (link->header + link->framing);
    return at_least_a_nanosecond((double)bytes * wl_picoseconds_per_byte(link->bandwidth));
}

double wl_traffic_message_time(const WlLoad *load, const WlSystem *system)
{
    return load->network.utilisation > 0 ? wl_traffic_link_time(system, load->network.message) : 0;
}

guint32 wl_traffic_copiers(const WlNode *node)
{
    return node->accelerator.count ? node->accelerator.count : node->nic.cards;
}

guint32 wl_traffic_copier_vertex(const WlNode *node, guint32 copier)
{
    return node->sockets + copier;
}

double wl_traffic_copier_time(const WlLoad *load, const WlNode *node, guint32 copier)
{
    const WlNodeGraph *graph = node->graph;
    guint32 device = wl_traffic_copier_vertex(node, copier);
    guint32 host = graph->vertices[device].socket;
    const WlNodeEdge *slot = wl_node_edge(graph, graph->vertices[device].uplink);
    if (isinf(slot->bandwidth))
        return 0;
    WlRate rate = fmin(wl_node_route(graph, host, device)->reach.rate,
                       wl_node_route(graph, device, host)->reach.rate);
    return at_least_a_nanosecond((double)load->pcie.copy * (slot->bus.half_duplex ? 2 : 1) *
                                 wl_picoseconds_per_byte(rate));
}

double wl_traffic_copy_time(const WlLoad *load, const WlSystem *system)
{
    double longest = 0;
    for (guint32 i = 0; load->pcie.utilisation > 0 && i < wl_traffic_copiers(&system->node); i++)
        longest = fmax(longest, wl_traffic_copier_time(load, &system->node, i));
    return longest;
}

double wl_traffic_interval(const WlLoad *load, const WlSystem *system, guint32 job_nodes)
{
    double time = wl_traffic_message_time(load, system);
    guint32 on_busiest_link = load->network.pattern == WL_TRAFFIC_UNIFORM ? 1 : job_nodes - 1;
    return time > 0 ? time * on_busiest_link / load->network.utilisation : 0;
}

WlTime wl_traffic_period(const WlLoad *load, const WlSystem *system)
{
    const WlNetworkLoad *network = &load->network;
    double copy = wl_traffic_copy_time(load, system);
    double copies = copy > 0 ? copy / fmin(1, load->pcie.utilisation) : 0;
    double messages =
        network->script.transfers
            ? (double)network->script.length *
                  fmin(1, (double)TRANSFERS_IN_A_PERIOD / network->script.transfers->len)
            : wl_traffic_interval(load, system, network->job_nodes) * fmax(1, network->utilisation);
    return wl_load_sampled_period(load, fmax(copies, messages));
}
