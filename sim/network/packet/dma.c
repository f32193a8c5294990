/* A packet's way between a memory and its adapter. Those resources are the flow model's, which also
 * has the copies and the cores that use them. A packet that meets no flow books their first-in,
 * first-out clocks; one that does becomes a small flow itself. */
#include "network/flow.h"
#include "network/packet/wire.h"

/* A bus has packets of its own, which are counted over the whole parcel. */
static void find_path(WlWire *wire, guint32 port, WlDmaSide side, WlDmaPath *own)
{
    const WlLink *link = &wire->fabric->link;
    guint8 memory = (guint8)own->memory;
    WlWay way = {port, port, side == WL_DMA_READ ? WL_VIA_SLOT_OUT : WL_VIA_SLOT_IN, memory,
                 memory};
    WlPath path;
    wl_cluster_packet_path(wire->cluster, way, own->whole, 0, &path);
    double share = own->whole <= wl_link_payload(link)
                       ? 1
                       : (double)(own->bytes - link->header - link->framing) / (double)own->whole;
    own->length = (guint16)path.length;
    own->longest = wl_time_round(path.cost * share);
    for (guint32 i = 0; i < path.length; i++)
        own->hops[i] = (WlDmaHop){wl_time_round(path.hops[i].weight * share), path.hops[i].resource,
                                  path.is_aside[i]};
}

const WlDmaPath *wl_dma_path(WlWire *wire, const WlWirePacket *packet, WlDmaSide side)
{
    const WlFlow *flow = wl_wire_flow(wire, packet->flow);
    const WlWireParcel *parcel = &wire->parcels[packet->parcel];
    guint32 port = side == WL_DMA_READ ? flow->from : flow->to;
    WlDmaPath *path = wire->ports[port].paths[side];
    if (G_UNLIKELY(!path))
        path = wire->ports[port].paths[side] = g_new0(WlDmaPath, 1);
    if (path->whole != parcel->bytes || path->bytes != packet->bytes ||
        path->memory != parcel->memories[side]) {
        path->whole = parcel->bytes;
        path->bytes = packet->bytes;
        path->memory = parcel->memories[side];
        find_path(wire, port, side, path);
    }
    return path;
}

/* As the solver takes it: a resource's bytes for each of the packet's. */
static void as_flow(const WlWire *wire, const WlDmaPath *own, WlPath *path)
{
    path->length = 0;
    for (const WlDmaHop *hop = own->hops; hop < own->hops + own->length; hop++) {
        if (!hop->time)
            continue;
        path->is_aside[path->length] = (guint8)hop->is_aside;
        path->hops[path->length++] = (WlHop){
            hop->resource, (double)hop->time / (wire->cluster->costs[hop->resource] * own->bytes)};
    }
}

WlTime wl_dma_wait(const WlWire *wire, const WlDmaPath *path)
{
    if (G_LIKELY(wl_flow_is_idle(wire->inside)))
        return -1;
    WlPath shared;
    as_flow(wire, path, &shared);
    return wl_flow_wait(wire->inside, &shared, wire->fabric->link.mtu);
}

/* It waits for no traffic that merely goes the other way for it, such as read requests. */
static WlTime book(WlWire *wire, const WlDmaPath *path, WlTime start)
{
    WlTime end = start + path->longest;
    for (const WlDmaHop *hop = path->hops; hop < path->hops + path->length; hop++) {
        WlTime *free_at = wl_flow_clock(wire->inside, hop->resource);
        *free_at = MAX(*free_at, start) + hop->time;
        end = MAX(end, hop->is_aside ? 0 : *free_at);
    }
    return end;
}

static gboolean would_slow_a_train(const WlWire *wire, const WlDmaPath *path, double duration)
{
    for (const WlDmaHop *hop = path->hops; hop < path->hops + path->length; hop++) {
        double load = wire->train_load[hop->resource];
        if (load > 1e-9 && load + (double)hop->time / MAX(duration, (double)path->longest) > 1)
            return TRUE;
    }
    return FALSE;
}

static WlTime share_with_flows(WlWire *wire, const WlWirePacket *packet, const WlDmaPath *path,
                               WlTime start, WlTime wait, guint32 guest)
{
    const WlParcel *parcel = wl_parcel(wire->network, packet->parcel);
    WlTime *delay = &wire->parcels[packet->parcel].delay;
    if (parcel->one_packet)
        *delay = MAX(*delay, wait);
    if (parcel->header_only)
        return start + path->longest;
    WlPath shared;
    as_flow(wire, path, &shared);
    wl_flow_start_guest(wire->inside, shared.hops, shared.length, packet->bytes, guest);
    return -1;
}

WlTime wl_dma_move(WlWire *wire, guint32 index, WlDmaSide side, WlTime start, guint32 owner)
{
    WlWirePacket *packet = wl_wire_packet(wire, index);
    const WlFlow *flow = wl_wire_flow(wire, packet->flow);
    const WlDmaPath *path = wl_dma_path(wire, packet, side);
    if (wire->trains && would_slow_a_train(wire, path, packet->bytes * flow->line_cost)) {
        wl_trains_dissolve_at_node(wire, side == WL_DMA_READ ? flow->from : flow->to);
        packet = wl_wire_packet(wire, index);
        path = wl_dma_path(wire, packet, side);
    }
    packet->span = MAX(packet->span, (float)path->longest);
    WlTime wait = wl_dma_wait(wire, path);
    return wait < 0 ? book(wire, path, start)
                    : share_with_flows(wire, packet, path, start, wait, 2 * owner + side);
}

void wl_dma_moved(void *context, guint32 guest)
{
    WlWire *wire = context;
    if (guest % 2 == WL_DMA_READ)
        wl_sources_release(wire, guest / 2, wl_engine_now(wire->engine));
    else
        wl_sinks_written(wire, guest / 2);
}
