/* A packet's way between a memory and its adapter. Those resources are the flow model's, which also
 * has the copies and the cores that use them. A packet that meets no flow books their first-in,
 * first-out clocks; one that does becomes a small flow itself. */
#include "network/flow.h"
#include "network/packet/wire.h"

void wl_dma_path(WlWire *wire, const WlWirePacket *packet, WlDmaSide side, WlPath *path)
{
    const WlLink *link = &wire->fabric->link;
    const WlWay *way =
        &wl_connection(wire->network, wl_parcel(wire->network, packet->parcel)->connection)->way;
    WlWay inside = side == WL_DMA_READ
                       ? (WlWay){way->from, way->from, WL_VIA_SLOT_OUT, way->from_memory, 0}
                       : (WlWay){way->to, way->to, WL_VIA_SLOT_IN, 0, way->to_memory};
    /* A bus has packets of its own, which are counted over the whole parcel. */
    WlBytes whole = wire->parcels[packet->parcel].bytes;
    wl_cluster_packet_path(wire->cluster, inside, whole, 0, path);
    if (whole <= wl_link_payload(link))
        return;
    double share = (double)(packet->bytes - link->header - link->framing) / (double)whole;
    for (guint32 i = 0; i < path->length; i++)
        path->hops[i].weight *= share;
    path->cost *= share;
}

/* It waits for no traffic that merely goes the other way for it, such as read requests. */
static WlTime book(WlWire *wire, const WlPath *path, WlTime start)
{
    WlTime end = start + wl_time_round(path->cost);
    for (guint32 i = 0; i < path->length; i++) {
        WlTime *free_at = wl_flow_clock(wire->inside, path->hops[i].resource);
        *free_at = MAX(*free_at, start) + wl_time_round(path->hops[i].weight);
        if (!path->is_aside[i])
            end = MAX(end, *free_at);
    }
    return end;
}

static gboolean would_slow_a_train(const WlWire *wire, const WlPath *path, double duration)
{
    for (guint32 i = 0; i < path->length; i++) {
        double load = wire->train_load[path->hops[i].resource];
        if (load > 1e-9 && load + path->hops[i].weight / MAX(duration, path->cost) > 1)
            return TRUE;
    }
    return FALSE;
}

WlTime wl_dma_move(WlWire *wire, guint32 index, WlDmaSide side, WlTime start, guint32 owner)
{
    WlWirePacket *packet = wl_wire_packet(wire, index);
    const WlFlow *flow = wl_wire_flow(wire, packet->flow);
    WlPath path;
    wl_dma_path(wire, packet, side, &path);
    packet->span = MAX(packet->span, (float)path.cost);
    if (wire->trains && would_slow_a_train(wire, &path, packet->bytes * flow->line_cost)) {
        wl_trains_dissolve_at_node(wire, side == WL_DMA_READ ? flow->from : flow->to);
        packet = wl_wire_packet(wire, index);
    }
    WlTime wait = wl_flow_wait(wire->inside, &path, wire->fabric->link.mtu);
    if (G_LIKELY(wait < 0) || !(path.cost > 0))
        return book(wire, &path, start);

    const WlParcel *parcel = wl_parcel(wire->network, packet->parcel);
    WlTime *delay = &wire->parcels[packet->parcel].delay;
    if (parcel->one_packet)
        *delay = MAX(*delay, wait);
    if (parcel->header_only)
        return start + wl_time_round(path.cost);
    guint32 length = 0;
    for (guint32 i = 0; i < path.length; i++) {
        WlHop hop = path.hops[i];
        hop.weight /= wire->cluster->costs[hop.resource] * packet->bytes;
        if (hop.weight > 0)
            path.hops[length++] = hop;
    }
    wl_flow_start_guest(wire->inside, path.hops, length, packet->bytes, 2 * owner + side);
    return -1;
}

void wl_dma_moved(void *context, guint32 guest)
{
    WlWire *wire = context;
    if (guest % 2 == WL_DMA_READ)
        wl_sources_release(wire, guest / 2, wl_engine_now(wire->engine));
    else
        wl_sinks_written(wire, guest / 2);
}
