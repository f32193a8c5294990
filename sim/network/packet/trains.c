/* While a flow has its route to itself, and nothing on it is slower than the source, its packets
 * follow each other at a fixed period, and where each is at any time is known. Such a train costs
 * no events. It reserves its links, and anything that wants one of them dissolves it: the packets
 * that have arrived are counted, those on their way are put where they would be, and the rest stay
 * unsent. A train also dissolves before its parcel's last packet, so it has only this one ending.
 */
#include "network/flow.h"
#include "network/packet/buffers.h"
#include "network/packet/control.h"

enum {
    FEWEST_SAVED = 4,   /* packets, beyond those that are on their way when it ends */
    BETWEEN_TRIES = 16, /* packets */
    LONGEST = 1 << 24,
};

static double bytes_in_flight(const WlWire *wire, const WlFlow *flow, WlTime period)
{
    return ((double)flow->round_trip / (double)period + 2) * (double)wire->full_packet;
}

static gboolean is_unhindered(const WlWire *wire, const WlFlow *flow, WlTime period)
{
    return !flow->lost.head && !flow->to_repeat.head &&
           (!wire->control->is_settled ||
            wire->control->is_settled(wire, flow, bytes_in_flight(wire, flow, period)));
}

/* Whether each link is free by the time that the train reaches it, and could keep up with it. */
static gboolean is_route_clear(const WlWire *wire, const WlWirePacket *packet, WlTime time,
                               WlTime period)
{
    for (guint32 hop = 0; hop < packet->length; hop++) {
        const WlLane *lane = wl_wire_lane(wire, packet->lanes[hop]);
        const WlWireLink *link = lane->link;
        WlTime hop_time = wl_links_hop_time(wire, packet, hop);
        double in_use = ((double)(hop_time + link->latency) / (double)period + 2) * packet->bytes;
        if (link->train || link->queued || link->free_at > time || lane->is_paused ||
            lane->behind.head || wl_wire_duration(link, packet->bytes) > period)
            return FALSE;
        if (wire->flow_control != WL_FLOW_CONTROL_NONE &&
            (in_use > (double)wire->buffer || (double)lane->held > 2.0 * packet->bytes))
            return FALSE;
        time += hop_time;
    }
    return TRUE;
}

static gboolean fits_in_node(WlWire *wire, const WlDmaPath *path, WlTime period)
{
    WlTime now = wl_engine_now(wire->engine);
    for (const WlDmaHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (wire->train_load[hop->resource] + (double)hop->time / (double)period > 1 + 1e-9 ||
            *wl_flow_clock(wire->inside, hop->resource) > now + period)
            return FALSE;
    return wl_dma_wait(wire, path) < 0;
}

static void load_node(WlWire *wire, const WlDmaPath *path, double share)
{
    for (const WlDmaHop *hop = path->hops; hop < path->hops + path->length; hop++)
        wire->train_load[hop->resource] += (double)hop->time * share;
}

/* Reserves what the train uses for a source, or with 0 frees it. */
static void reserve(WlWire *wire, const WlWirePacket *packet, const WlWireSource *source,
                    guint32 owner)
{
    const WlFlow *flow = wl_wire_flow(wire, packet->flow);
    WlTime time = source->train.start + source->train.lead;
    for (guint32 hop = 0; hop < packet->length; hop++) {
        WlWireLink *link = wl_wire_link_at(wire, packet, hop);
        link->train = owner;
        link->train_from = time;
        time += wl_links_hop_time(wire, packet, hop);
    }
    wire->ports[flow->from].trains[WL_DMA_READ] = wire->ports[flow->to].trains[WL_DMA_WRITE] =
        owner;
    for (WlDmaSide side = WL_DMA_READ; side <= WL_DMA_WRITE; side++)
        load_node(wire, wl_dma_path(wire, packet, side),
                  (owner ? 1 : -1) / (double)source->train.period);
    wire->trains = owner ? wire->trains + 1 : wire->trains - 1;
}

static gboolean is_alone(const WlWire *wire, const WlFlow *flow)
{
    const WlPort *sink = &wire->ports[flow->to];
    return !wl_wire_source(wire, flow->source)->flows.head &&
           flow->connections.head == flow->connections.tail &&
           !wire->ports[flow->from].trains[WL_DMA_READ] && !sink->trains[WL_DMA_WRITE] &&
           !sink->storing.head;
}

gboolean wl_trains_start(WlWire *wire, guint32 index, guint32 first)
{
    WlWirePacket *packet = wl_wire_packet(wire, first);
    WlFlow *flow = wl_wire_flow(wire, packet->flow);
    if (flow->until_train) {
        flow->until_train--;
        return FALSE;
    }
    WlBytes payload = wl_link_payload(&wire->fabric->link);
    WlBytes unsent = wire->parcels[packet->parcel].unsent;
    if (unsent <= FEWEST_SAVED * payload || !wire->has_trains)
        return FALSE;
    flow->until_train = BETWEEN_TRIES;
    if (!is_alone(wire, flow))
        return FALSE;

    const WlDmaPath *read = wl_dma_path(wire, packet, WL_DMA_READ);
    const WlDmaPath *write = wl_dma_path(wire, packet, WL_DMA_WRITE);
    WlTime now = wl_engine_now(wire->engine);
    WlTime duration = wl_wire_duration(wl_wire_link_at(wire, packet, 0), packet->bytes);
    WlTime period = MAX(duration, read->longest);
    gint64 count = MIN((unsent - 1) / payload, LONGEST);
    if (!period || count < flow->round_trip / period + FEWEST_SAVED ||
        !is_unhindered(wire, flow, period) ||
        !is_route_clear(wire, packet, now + period - duration, period) ||
        !fits_in_node(wire, read, period) || !fits_in_node(wire, write, period))
        return FALSE;

    WlWireSource *source = wl_wire_source(wire, index);
    packet->span = (float)period;
    source->train = (WlTrain){first, (guint32)count, now, period, period - duration};
    source->holds = 1;
    reserve(wire, packet, source, index);
    WlTime end = wl_time_add(now, wl_time_round((double)period * (double)(count - 1)));
    source->wake_at = end + 1;
    wl_engine_schedule(wire->engine, end, wire->events.source, index);
    return TRUE;
}

/* Takes a packet as far as it has come since its turn at the source. */
static void put_in_place(WlWire *wire, const WlTrain *train, WlTime turn, WlTime now)
{
    guint32 index = wl_pool_take(&wire->packets);
    WlWirePacket *packet = wl_wire_packet(wire, index);
    memcpy(packet, wl_wire_packet(wire, train->packet), wire->packets.item_size);
    wl_sources_note_sent(wire, wl_wire_flow(wire, packet->flow), packet, turn);
    /* The first link is its own, even if its first bit is still to be read from memory. */
    WlTime time = wl_links_cross_freely(wire, index, turn + train->lead);
    while (time <= now && packet->hop < packet->length)
        time = wl_links_cross_freely(wire, index, time);
    if (time > now) {
        wl_engine_schedule(wire->engine, time, wire->events.arrival, index);
        return;
    }
    wl_buffers_enter(wire, packet);
    wl_sinks_store(wire, index, time);
}

void wl_trains_dissolve(WlWire *wire, guint32 index)
{
    WlWireSource *source = wl_wire_source(wire, index);
    const WlTrain train = source->train;
    const WlWirePacket *packet = wl_wire_packet(wire, train.packet);
    guint32 owner = packet->flow;
    WlFlow *flow = wl_wire_flow(wire, owner);
    WlTime now = wl_engine_now(wire->engine);
    reserve(wire, packet, source, 0);
    source->train.packet = 0;
    source->wake_at = 0;

    WlTime journey = train.lead + flow->feedback;
    for (guint32 hop = 0; hop < packet->length; hop++)
        journey += wl_links_hop_time(wire, packet, hop);
    guint32 sent = (guint32)MIN(train.count, (now - train.start) / train.period + 1);
    guint32 done = (guint32)CLAMP((now - train.start - journey) / train.period, 0, sent - 1);
    wl_links_count(wire, packet, done);
    WlWireParcel *parcel = &wire->parcels[packet->parcel];
    parcel->missing -= done;
    parcel->unsent -= sent * wl_link_payload(&wire->fabric->link);
    if (done)
        flow->progress_at = now;
    WlTime last_turn = train.start + (sent - 1) * train.period;
    for (guint32 i = done; i < sent; i++)
        put_in_place(wire, &train, train.start + i * train.period, now);

    wl_pool_give(&wire->packets, train.packet);
    wl_sources_resume(wire, owner);
    wl_sources_release(wire, index, last_turn + train.period);
}

void wl_trains_dissolve_at_node(WlWire *wire, guint32 port)
{
    guint32 count = wire->cluster->system->node.nic.count;
    const WlPort *first = &wire->ports[port - port % count];
    for (const WlPort *own = first; own < first + count; own++)
        for (WlDmaSide side = WL_DMA_READ; side <= WL_DMA_WRITE; side++)
            if (own->trains[side])
                wl_trains_dissolve(wire, own->trains[side]);
}

void wl_trains_review(WlWire *wire, guint32 index)
{
    const WlFlow *flow = wl_wire_flow(wire, index);
    const WlTrain *train = &wl_wire_source(wire, flow->source)->train;
    if (train->packet && wl_wire_packet(wire, train->packet)->flow == index &&
        !is_unhindered(wire, flow, train->period))
        wl_trains_dissolve(wire, flow->source);
}
