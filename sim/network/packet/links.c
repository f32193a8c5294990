/* Switches and the links that leave them.
 *
 * A packet is ready for its next link a switch's delay after its first bit has come in, or its last
 * if the switch stores it first. A link serves its lanes in turn, a higher class first, and a lane
 * its queues. buffers.h says when a lane may send. */
#include "network/packet/buffers.h"

WL_HOT WlQueue *queue_at(const WlWire *wire, guint32 index)
{
    return (WlQueue *)wire->queues.items + index;
}

WL_HOT WlTime hop_time(const WlWire *wire, const WlWirePacket *packet, guint32 hop,
                       const WlWireLink *link, WlTime duration)
{
    if (hop + 1 == packet->length)
        return link->latency + duration;
    if (wire->stores_first)
        return link->latency + duration + wire->switch_latency;
    if (G_LIKELY(link->cost <= wire->least_cost))
        return link->latency + wire->switch_latency;
    /* Onto a faster link, the first bit waits so that the last is there in time. */
    WlTime overlap = wl_wire_duration(wl_wire_link_at(wire, packet, hop + 1), packet->bytes);
    return link->latency + MAX(0, duration - overlap) + wire->switch_latency;
}

WlTime wl_links_hop_time(const WlWire *wire, const WlWirePacket *packet, guint32 hop)
{
    const WlWireLink *link = wl_wire_link_at(wire, packet, hop);
    return hop_time(wire, packet, hop, link, wl_wire_duration(link, packet->bytes));
}

WL_HOT void count(WlWire *wire, const WlWirePacket *packet, WlWireLink *link, guint32 packets)
{
    wire->counts.packet_hops += packets;
    link->counts->packets += packets;
    wl_network_count_hop(wire->network, packet->parcel, packet->is_background, link->number,
                         (double)packet->bytes * packets);
}

void wl_links_count(WlWire *wire, const WlWirePacket *packet, guint32 packets)
{
    for (guint32 hop = 0; hop < packet->length; hop++)
        count(wire, packet, wl_wire_link_at(wire, packet, hop), packets);
}

/* Returns when the packet arrives at the far end. */
WL_HOT WlTime cross(WlWire *wire, WlWirePacket *packet, WlLane *lane, WlTime start)
{
    WlWireLink *link = lane->link;
    WlTime duration = wl_wire_duration(link, packet->bytes);
    link->free_at = MAX(link->free_at, start + duration);
    packet->span = MAX(packet->span, (float)duration);
    lane->owed += packet->bytes;
    count(wire, packet, link, 1);
    if (packet->hop)
        wl_buffers_leave(wire, packet, start + duration);
    return start + hop_time(wire, packet, packet->hop++, link, duration);
}

WlTime wl_links_cross_freely(WlWire *wire, guint32 index, WlTime time)
{
    WlWirePacket *packet = wl_wire_packet(wire, index);
    if (packet->hop)
        wl_buffers_enter(wire, packet);
    return cross(wire, packet, wl_wire_lane(wire, packet->lanes[packet->hop]), time);
}

WL_HOT void transmit(WlWire *wire, guint32 index, WlWirePacket *packet, WlLane *lane, WlTime now)
{
    guint32 hop = packet->hop;
    wl_engine_schedule_in_line(wire->engine,
                               hop + 1 == packet->length ? WL_LINE_SINK : WL_LINE_SWITCH,
                               cross(wire, packet, lane, now), wire->events.arrival, index);
    WlTime end = lane->link->free_at;
    if (!hop)
        wl_sources_release(wire, wl_wire_flow(wire, packet->flow)->source,
                           wire->cables_at_once == 1 ? end
                                                     : now + (end - now) / wire->cables_at_once);
    else if (G_UNLIKELY(wire->queueing == WL_QUEUE_INPUT))
        wl_engine_schedule(wire->engine, end, wire->events.crossed, packet->lanes[hop - 1]);
}

WL_HOT WlQueue *find_queue(WlWire *wire, guint32 from, guint32 to, WlLane *lane)
{
    WlLane *input = wl_wire_lane(wire, from);
    guint32 index = from ? input->last_queue : 0;
    if (index && queue_at(wire, index)->to == to && queue_at(wire, index)->from == from)
        return queue_at(wire, index);
    for (index = lane->queues.head; index && queue_at(wire, index)->from != from;)
        index = queue_at(wire, index)->next;
    if (!index) {
        index = wl_pool_take(&wire->queues);
        *queue_at(wire, index) = (WlQueue){.from = from, .to = to};
        wl_fifo_push(&lane->queues, &wire->queues, index);
    }
    if (from)
        input->last_queue = index;
    return queue_at(wire, index);
}

/* The bytes of the packet that the lane would send next. */
WL_HOT guint32 next_bytes(const WlWire *wire, const WlLane *lane)
{
    return wl_wire_packet(wire, queue_at(wire, lane->queues.head)->packets.head)->bytes;
}

/* The next lane after the last one served that may send, in the highest class that has one. */
WL_HOT WlLane *arbitrate(WlWire *wire, const WlWireLink *link, WlTime now)
{
    WlLane *best = NULL;
    guint32 index = link->turn;
    do {
        index = wl_wire_lane(wire, index)->next;
        if (!index)
            index = link->lanes;
        WlLane *lane = wl_wire_lane(wire, index);
        if (lane->queues.head &&
            (!best || (wire->settings->switches.arbitration == WL_CLASSES_BY_PRIORITY &&
                       lane->class > best->class)) &&
            wl_buffers_let_send(wire, lane, next_bytes(wire, lane), now))
            best = lane;
    } while (index != link->turn);
    return best;
}

static void await_room(WlWire *wire, WlWireLink *link, WlTime now)
{
    if (!link->blocked_since)
        link->blocked_since = MAX(now, link->free_at) + 1;
    for (guint32 index = link->lanes; index; index = wl_wire_lane(wire, index)->next) {
        WlLane *lane = wl_wire_lane(wire, index);
        if (lane->queues.head && lane->credit.due != WL_NO_CREDIT)
            wl_wire_wake_link(wire, lane, WL_LINE_CREDIT, MAX(now, lane->credit.due));
        else if (lane->queues.head)
            lane->is_starved = TRUE;
    }
}

/* For a link that has packets waiting. If they are all of one lane, and it is known that this will
 * lack credits when the link is free, it is not woken to find that out. */
WL_HOT void await_turn(WlWire *wire, WlLane *lane, WlTime now)
{
    WlWireLink *link = lane->link;
    if (lane->queued != link->queued || lane->owed + wire->full_packet <= wire->buffer ||
        wl_buffers_let_send(wire, lane, next_bytes(wire, lane), MAX(now, link->free_at)))
        wl_wire_wake_link(wire, lane, WL_LINE_SENT, now);
    else
        await_room(wire, link, now);
}

WL_HOT guint32 dequeue(WlWire *wire, WlLane *lane)
{
    guint32 first = lane->queues.head;
    WlQueue *queue = queue_at(wire, first);
    guint32 packet = queue->packets.head;
    guint32 behind = queue->packets.head = wl_wire_packet(wire, packet)->next;
    /* In a long queue, a packet has left the processor's cache by the time that it is wanted. */
    __builtin_prefetch(wl_wire_packet(wire, behind));
    if (behind && !queue->next)
        return packet;
    lane->queues.head = queue->next;
    if (behind) {
        wl_fifo_push(&lane->queues, &wire->queues, first);
    } else {
        queue->to = 0;
        wl_pool_give(&wire->queues, first);
    }
    return packet;
}

WL_HOT void prefetch(const void *item, gsize size)
{
    __builtin_prefetch(item);
    __builtin_prefetch((const char *)item + size - 1);
}

/* A large fabric's state outgrows the processor's caches. The events to come are known, so what
 * they will need is fetched in stages, each of which finds the addresses for the next. */
WL_HOT void prefetch_for_arrivals(const WlWire *wire, guint line)
{
    guint32 far = wl_engine_look_ahead(wire->engine, line, 3, wire->events.arrival);
    if (!far)
        return;
    prefetch(wl_wire_packet(wire, far), wire->packets.item_size);
    const WlWirePacket *packet =
        wl_wire_packet(wire, wl_engine_look_ahead(wire->engine, line, 1, wire->events.arrival));
    prefetch(wl_wire_lane(wire, packet->lanes[packet->hop - 1]), sizeof(WlLane));
    if (line == WL_LINE_SINK) {
        prefetch(wl_wire_flow(wire, packet->flow), 128);
        return;
    }
    prefetch(wl_wire_lane(wire, packet->lanes[packet->hop]), sizeof(WlLane));
    packet =
        wl_wire_packet(wire, wl_engine_look_ahead(wire->engine, line, 0, wire->events.arrival));
    prefetch(wl_wire_link_at(wire, packet, packet->hop), offsetof(WlWireLink, train_from));
}

static void on_link(void *context, guint32 index)
{
    WlWire *wire = context;
    WlWireLink *link = &wire->links[index];
    if (!wl_wire_is_woken(wire, &link->wake_at) || !link->queued)
        return;
    WlTime now = wl_engine_now(wire->engine);
    if (link->free_at > now) {
        wl_wire_wake_link(wire, wl_wire_lane(wire, link->turn), WL_LINE_SENT, now);
        return;
    }
    WlLane *lane = arbitrate(wire, link, now);
    if (!lane) {
        await_room(wire, link, now);
        return;
    }
    if (link->blocked_since)
        link->counts->blocked += now + 1 - link->blocked_since;
    link->blocked_since = 0;
    guint32 first = dequeue(wire, lane);
    WlWirePacket *packet = wl_wire_packet(wire, first);
    link->turn = packet->lanes[packet->hop];
    wl_buffers_add_queued(wire, lane, -(gint64)packet->bytes);
    link->counts->waited += (double)(now - packet->ready);
    packet->waited += (float)(now - packet->ready);
    if (wire->marks && packet->hop)
        wl_buffers_mark(wire, packet, lane);
    transmit(wire, first, packet, lane, now);
    if (link->queued)
        await_turn(wire, lane, now);
}

WL_HOT void offer(WlWire *wire, guint32 index, WlWirePacket *packet, WlTime now)
{
    guint32 to = packet->lanes[packet->hop];
    WlLane *lane = wl_wire_lane(wire, to);
    WlWireLink *link = lane->link;
    if (G_UNLIKELY(link->train) &&
        (now + wl_wire_duration(link, packet->bytes) > link->train_from || link->free_at > now ||
         !wl_buffers_let_send(wire, lane, packet->bytes, now))) {
        wl_trains_dissolve(wire, link->train);
        packet = wl_wire_packet(wire, index);
    }
    if (!link->queued && link->free_at <= now &&
        wl_buffers_let_send(wire, lane, packet->bytes, now)) {
        transmit(wire, index, packet, lane, now);
        return;
    }
    guint32 from =
        packet->hop && wire->queueing != WL_QUEUE_OUTPUT ? packet->lanes[packet->hop - 1] : 0;
    gboolean is_first = !lane->queued;
    wl_fifo_push(&find_queue(wire, from, to, lane)->packets, &wire->packets, index);
    wl_buffers_add_queued(wire, lane, packet->bytes);
    link->counts->most_queued = MAX(link->counts->most_queued, link->queued);
    if (is_first)
        await_turn(wire, lane, now);
}

static void drop(WlWire *wire, guint32 index)
{
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    wire->counts.drops++;
    wl_wire_link_at(wire, packet, packet->hop)->counts->drops++;
    wl_feedback_dropped(wire, index);
}

static void offer_from_input(WlWire *wire, guint32 index)
{
    offer(wire, index, wl_wire_packet(wire, index), wl_engine_now(wire->engine));
}

/* Under input queueing, only the first packet of an input's lane asks for its output. */
static void queue_at_input(WlWire *wire, guint32 index)
{
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    WlLane *input = wl_wire_lane(wire, packet->lanes[packet->hop - 1]);
    if (!input->is_crossing) {
        input->is_crossing = TRUE;
        offer_from_input(wire, index);
        return;
    }
    if (wire->flow_control == WL_FLOW_CONTROL_NONE) {
        if (!wl_buffers_have_room(wire, input->held, NULL, packet->bytes)) {
            drop(wire, index);
            return;
        }
        input->held += packet->bytes;
    }
    wl_fifo_push(&input->behind, &wire->packets, index);
    if (input->link->train)
        wl_trains_dissolve(wire, input->link->train);
}

static void on_crossed(void *context, guint32 index)
{
    WlWire *wire = context;
    WlLane *input = wl_wire_lane(wire, index);
    input->is_crossing = input->behind.head != 0;
    if (!input->is_crossing)
        return;
    guint32 packet = wl_fifo_pop(&input->behind, &wire->packets);
    if (wire->flow_control == WL_FLOW_CONTROL_NONE)
        input->held -= wl_wire_packet(wire, packet)->bytes;
    offer_from_input(wire, packet);
}

void wl_links_arrive(void *context, guint32 index)
{
    WlWire *wire = context;
    WlWirePacket *packet = wl_wire_packet(wire, index);
    WlTime now = packet->ready = wl_engine_now(wire->engine);
    if (packet->hop) {
        prefetch_for_arrivals(wire, packet->hop == packet->length ? WL_LINE_SINK : WL_LINE_SWITCH);
        wl_buffers_enter(wire, packet);
        if (packet->hop == packet->length) {
            wl_sinks_arrive(wire, index);
            return;
        }
        if (G_UNLIKELY(wire->queueing == WL_QUEUE_INPUT)) {
            queue_at_input(wire, index);
            return;
        }
        const WlLane *lane = wl_wire_lane(wire, packet->lanes[packet->hop]);
        if (wire->flow_control == WL_FLOW_CONTROL_NONE &&
            !wl_buffers_have_room(wire, lane->queued, lane->link, packet->bytes)) {
            drop(wire, index);
            return;
        }
    }
    offer(wire, index, packet, now);
}

void wl_links_register(WlWire *wire)
{
    wire->events.arrival = wl_engine_register(wire->engine, wl_links_arrive, wire);
    wire->events.link = wl_engine_register(wire->engine, on_link, wire);
    wire->events.crossed = wl_engine_register(wire->engine, on_crossed, wire);
}
