#include "network/model.h"

/* A flow's weights are those of a long transfer, so a short one's larger share of packet headers
 * counts as more bytes. */
static double size_as_flow(WlCluster *cluster, const WlRoute *route, WlRouteFigures figures,
                           WlBytes bytes, double wire)
{
    if (!cluster->node_resources || route->way.via >= WL_VIA_COMPUTE || !(figures.cost > 0))
        return wire;
    double inside = wl_route_node_time(cluster, route, bytes);
    double outside = wire * figures.fabric_cost;
    return inside <= outside && figures.fabric_cost >= figures.cost
               ? wire
               : MAX(inside, outside) / figures.cost;
}

WL_WHOLE void wl_network_quote(const WlNetwork *network, const WlRoute *route, WlBytes payload,
                               WlQuote *quote)
{
    WlCluster *cluster = network->cluster;
    const WlLink *link = &cluster->system->fabric.link;
    WlRouteFigures figures = wl_route_measure(cluster, route);
    WlVia via = route->way.via;
    gboolean has_nic = wl_via_has_nic(via);
    gboolean is_message =
        has_nic || (via == WL_VIA_MEMORY && !wl_way_is_device_copy(cluster, route->way));
    WlBytes bytes = payload + (is_message ? cluster->system->mpi.envelope : 0);
    gint64 packets = has_nic ? wl_link_packets(link, bytes) : 1 + (bytes > WL_MEMORY_TURN);
    WlBytes wire = bytes + (has_nic ? packets * (link->header + link->framing) : 0);
    double as_flow = size_as_flow(cluster, route, figures, bytes, (double)wire);
    WlTime forwarding =
        wl_time_round((double)MIN(wire, link->mtu + link->framing) * figures.forwarding_cost);
    quote->wire = (double)wire;
    quote->delay = quote->journey.latency =
        figures.latency + forwarding +
        (cluster->has_far_memories ? wl_route_far_fetch(cluster, route, payload) : 0);
    quote->journey.transfer = wl_time_round(as_flow * figures.cost);
    quote->parcel = (WlParcel){
        .bytes = (guint)bytes & 0xffffffU,
        .one_packet = packets == 1,
        .header_only = payload == 0,
        .is_free = !(figures.cost > 0),
        .size = as_flow,
        .duration = quote->journey.transfer,
    };
    if (!network->counts_hops || via != WL_VIA_FABRIC)
        return;
    quote->parcel.wire_share = as_flow > 0 ? (double)wire / as_flow : 0;
    if (network->counts) {
        quote->parcel.size = (double)bytes;
        quote->delay -= figures.fabric_latency + forwarding;
    }
}
