/* Switches and the links that leave them.
 *
 * A packet is ready for its next link a switch's delay after its first bit has come in, or its last
 * if the switch stores it first. A link serves its lanes in turn, a higher class first, and a lane
 * its queues. Until the packet has left, it takes room in the buffer of the lane that it came by:
 *
 *   credits   a lane sends only what it knows to fit, and hears of freed room a cable's delay late
 *   pfc       a buffer that fills pauses the lane, and has headroom for what is already on its way
 *   none      room is counted at the output, and a packet that finds none is dropped
 *
 * Credits are noted with the time at which they are due, and are events only when a lane has run
 * out. */
#include "network/packet/wire.h"

enum { RACED_PLACES = 4 };

static inline WlQueue *queue_at(const WlWire *wire, guint32 index)
{
    return (WlQueue *)wire->queues.items + index;
}

static inline WlCredit *credit_at(const WlWire *wire, guint32 index)
{
    return (WlCredit *)wire->credits.items + index;
}

static inline void wake_link(WlWire *wire, guint32 index, guint line, WlTime time)
{
    WlWireLink *link = &wire->links[index];
    wl_wire_wake(wire, &link->wake_at, line, MAX(time, link->free_at), wire->events.link, index);
}

static inline void collect_credits(WlWire *wire, WlLane *lane, WlTime now)
{
    while (lane->credits.head && credit_at(wire, lane->credits.head)->due <= now) {
        guint32 credit = wl_fifo_pop(&lane->credits, &wire->credits);
        lane->owed -= credit_at(wire, credit)->bytes;
        wl_pool_give(&wire->credits, credit);
    }
}

static inline gboolean may_send(WlWire *wire, WlLane *lane, guint32 bytes, WlTime now)
{
    if (wire->flow_control != WL_FLOW_CONTROL_CREDITS)
        return !lane->is_paused;
    collect_credits(wire, lane, now);
    return lane->owed + bytes <= wire->buffer;
}

static inline void enter_buffer(WlWire *wire, const WlWirePacket *packet)
{
    if (wire->flow_control == WL_FLOW_CONTROL_NONE)
        return;
    guint32 index = packet->lanes[packet->hop - 1];
    WlLane *lane = wl_wire_lane(wire, index);
    lane->held += packet->bytes;
    if (G_UNLIKELY(lane->held > lane->most_held)) {
        WlBytes *most = &wire->counts.links[lane->link].most_held;
        lane->most_held = lane->held;
        *most = MAX(*most, lane->held);
    }
    if (G_LIKELY(lane->held <= wire->buffer) || lane->has_paused ||
        wire->flow_control != WL_FLOW_CONTROL_PFC)
        return;
    const WlWireLink *link = &wire->links[lane->link];
    lane->has_paused = TRUE;
    wire->counts.pauses++;
    wire->counts.links[lane->link].pauses++;
    wl_engine_schedule(wire->engine, wl_engine_now(wire->engine) + link->latency,
                       wire->events.pause, index);
}

static inline void leave_buffer(WlWire *wire, const WlWirePacket *packet, WlTime time)
{
    guint32 index = packet->lanes[packet->hop - 1];
    WlLane *lane = wl_wire_lane(wire, index);
    if (wire->flow_control == WL_FLOW_CONTROL_CREDITS) {
        lane->held -= packet->bytes;
        WlTime due = time + wire->links[lane->link].latency;
        guint32 credit = wl_pool_take(&wire->credits);
        *credit_at(wire, credit) = (WlCredit){.bytes = packet->bytes, .due = due};
        wl_fifo_push(&lane->credits, &wire->credits, credit);
        if (lane->is_starved)
            wake_link(wire, lane->link, WL_LINE_CREDIT, MAX(due, wl_engine_now(wire->engine)));
        lane->is_starved = FALSE;
    } else if (wire->flow_control == WL_FLOW_CONTROL_PFC) {
        lane->held -= packet->bytes;
        if (lane->has_paused && lane->held <= MAX(0, wire->buffer - 2 * wire->full_packet)) {
            lane->has_paused = FALSE;
            wl_engine_schedule(wire->engine,
                               wl_engine_now(wire->engine) + wire->links[lane->link].latency,
                               wire->events.resume, index);
        }
    }
}

void wl_links_enter_buffer(WlWire *wire, const WlWirePacket *packet)
{
    enter_buffer(wire, packet);
}

void wl_links_leave_buffer(WlWire *wire, const WlWirePacket *packet, WlTime time)
{
    leave_buffer(wire, packet, time);
}

static inline WlTime hop_time(const WlWire *wire, const WlWirePacket *packet, guint32 hop,
                              const WlWireLink *link, WlTime duration)
{
    if (hop + 1 == packet->length)
        return link->latency + duration;
    /* Onto a faster link, the first bit waits so that the last is there in time. */
    WlTime overlap = wire->stores_first
                         ? 0
                         : wl_wire_duration(wl_wire_link_at(wire, packet, hop + 1), packet->bytes);
    return link->latency + MAX(0, duration - overlap) + wire->switch_latency;
}

WlTime wl_links_hop_time(const WlWire *wire, const WlWirePacket *packet, guint32 hop)
{
    const WlWireLink *link = wl_wire_link_at(wire, packet, hop);
    return hop_time(wire, packet, hop, link, wl_wire_duration(link, packet->bytes));
}

static inline void count(WlWire *wire, const WlWirePacket *packet, guint32 link, guint32 packets)
{
    wire->counts.packet_hops += packets;
    wire->counts.links[link].packets += packets;
    wire->links[link].carried += packet->is_background ? 0 : (WlBytes)packet->bytes * packets;
    if (G_UNLIKELY(wire->network->usage))
        wl_network_count_hop(wire->network, packet->parcel, link, (double)packet->bytes * packets);
}

void wl_links_count(WlWire *wire, const WlWirePacket *packet, guint32 link, guint32 packets)
{
    count(wire, packet, link, packets);
}

/* Returns when the packet arrives at the far end. */
static inline WlTime cross(WlWire *wire, WlWirePacket *packet, WlLane *lane, WlTime start)
{
    WlWireLink *link = &wire->links[lane->link];
    WlTime duration = wl_wire_duration(link, packet->bytes);
    link->free_at = MAX(link->free_at, start + duration);
    packet->span = MAX(packet->span, (float)duration);
    count(wire, packet, lane->link, 1);
    if (wire->flow_control == WL_FLOW_CONTROL_CREDITS)
        lane->owed += packet->bytes;
    if (packet->hop)
        leave_buffer(wire, packet, start + duration);
    return start + hop_time(wire, packet, packet->hop++, link, duration);
}

WlTime wl_links_cross_freely(WlWire *wire, guint32 index, WlTime time)
{
    WlWirePacket *packet = wl_wire_packet(wire, index);
    WlLane *lane = wl_wire_lane(wire, packet->lanes[packet->hop]);
    if (packet->hop)
        enter_buffer(wire, packet);
    collect_credits(wire, lane, time);
    return cross(wire, packet, lane, time);
}

static inline void transmit(WlWire *wire, guint32 index, WlLane *lane, WlTime now)
{
    WlWirePacket *packet = wl_wire_packet(wire, index);
    guint32 hop = packet->hop;
    wl_engine_schedule_in_line(wire->engine,
                               hop + 1 == packet->length ? WL_LINE_SINK : WL_LINE_SWITCH,
                               cross(wire, packet, lane, now), wire->events.arrival, index);
    WlTime end = wire->links[lane->link].free_at;
    if (!hop)
        wl_sources_release(wire, wl_wire_flow(wire, packet->flow)->source,
                           now + (end - now) / wire->cables_at_once);
    else if (G_UNLIKELY(wire->queueing == WL_QUEUE_INPUT))
        wl_engine_schedule(wire->engine, end, wire->events.crossed, packet->lanes[hop - 1]);
}

static inline guint32 find_queue(WlWire *wire, guint32 from, guint32 to)
{
    WlLane *lane = wl_wire_lane(wire, to);
    guint32 index = from ? wl_wire_lane(wire, from)->last_queue : 0;
    if (index && queue_at(wire, index)->to == to && queue_at(wire, index)->from == from)
        return index;
    for (index = lane->queues.head; index && queue_at(wire, index)->from != from;)
        index = queue_at(wire, index)->next;
    if (!index) {
        index = wl_pool_take(&wire->queues);
        *queue_at(wire, index) = (WlQueue){.from = from, .to = to};
        wl_fifo_push(&lane->queues, &wire->queues, index);
    }
    if (from)
        wl_wire_lane(wire, from)->last_queue = index;
    return index;
}

/* Keeps account of a lane's queue, and of what it borrows from its switch. */
static inline void add_queued(WlWire *wire, WlLane *lane, gint64 bytes)
{
    WlWireLink *link = &wire->links[lane->link];
    if (G_UNLIKELY(wire->borrowed))
        wire->borrowed[link->from_vertex] +=
            MAX(0, lane->queued + bytes - wire->buffer) - MAX(0, lane->queued - wire->buffer);
    lane->queued += bytes;
    link->queued += bytes;
}

/* A queue may borrow as much as is still free: Choudhury and Hahne's dynamic threshold. With exact
 * clocks one sender would win every race for the last place (Floyd and Jacobson, 1992), so the last
 * few are given by chance. */
static inline gboolean has_room(WlWire *wire, gint64 queued, const WlWireLink *link, guint32 bytes)
{
    gint64 room = wire->buffer - queued - bytes;
    if (wire->borrowed && link)
        room += wire->settings->switches.shared_buffer - wire->borrowed[link->from_vertex];
    gint64 by_chance = MIN(RACED_PLACES * wire->full_packet, queued);
    return room >= by_chance || (double)room >= wl_wire_chance(wire) * (double)by_chance;
}

static void mark(WlWire *wire, WlWirePacket *packet, const WlLane *lane)
{
    WlBytes low = wire->settings->link.ecn.low;
    WlBytes high = wire->settings->link.ecn.high;
    if (packet->is_marked || lane->queued <= low ||
        (lane->queued <= high &&
         wl_wire_chance(wire) * (double)(high - low) >=
             wire->settings->link.ecn.probability * (double)(lane->queued - low)))
        return;
    packet->is_marked = TRUE;
    wire->counts.marks++;
    wire->counts.links[lane->link].marks++;
}

static inline guint32 first_packet(const WlWire *wire, const WlLane *lane)
{
    return queue_at(wire, lane->queues.head)->packets.head;
}

/* The next lane after the last one served that may send, in the highest class that has one. */
static inline guint32 arbitrate(WlWire *wire, const WlWireLink *link, WlTime now)
{
    guint32 best = 0;
    guint32 index = link->turn;
    do {
        index = wl_wire_lane(wire, index)->next;
        if (!index)
            index = link->lanes;
        WlLane *lane = wl_wire_lane(wire, index);
        if (lane->queues.head &&
            (!best || (wire->settings->switches.arbitration == WL_CLASSES_BY_PRIORITY &&
                       lane->class > wl_wire_lane(wire, best)->class)) &&
            may_send(wire, lane, wl_wire_packet(wire, first_packet(wire, lane))->bytes, now))
            best = index;
    } while (index != link->turn);
    return best;
}

static void await_room(WlWire *wire, guint32 index, WlTime now)
{
    WlWireLink *link = &wire->links[index];
    if (!link->blocked_since)
        link->blocked_since = MAX(now, link->free_at) + 1;
    for (guint32 at = link->lanes; at; at = wl_wire_lane(wire, at)->next) {
        WlLane *lane = wl_wire_lane(wire, at);
        if (lane->queues.head && lane->credits.head)
            wake_link(wire, index, WL_LINE_CREDIT, credit_at(wire, lane->credits.head)->due);
        else if (lane->queues.head)
            lane->is_starved = TRUE;
    }
}

/* For a link that has packets waiting. If they are all of one lane, and it is known that this will
 * lack credits when the link is free, it is not woken to find that out. */
static inline void await_turn(WlWire *wire, WlLane *lane, WlTime now)
{
    const WlWireLink *link = &wire->links[lane->link];
    if (link->wake_at && link->wake_at <= link->free_at + 1)
        return;
    if (lane->queued != link->queued) {
        wake_link(wire, lane->link, WL_LINE_SENT, now);
        return;
    }
    if (link->blocked_since && lane->queued > wl_wire_packet(wire, first_packet(wire, lane))->bytes)
        return;
    if (may_send(wire, lane, wl_wire_packet(wire, first_packet(wire, lane))->bytes,
                 MAX(now, link->free_at)))
        wake_link(wire, lane->link, WL_LINE_SENT, now);
    else
        await_room(wire, lane->link, now);
}

static inline guint32 dequeue(WlWire *wire, WlLane *lane)
{
    guint32 first = lane->queues.head;
    WlQueue *queue = queue_at(wire, first);
    guint32 packet = wl_fifo_pop(&queue->packets, &wire->packets);
    /* In a long queue, a packet has left the processor's cache by the time that it is wanted. */
    if (queue->packets.head)
        __builtin_prefetch(wl_wire_packet(wire, wl_wire_packet(wire, queue->packets.head)->next));
    if (queue->packets.head && !queue->next)
        return packet;
    wl_fifo_pop(&lane->queues, &wire->queues);
    if (queue->packets.head) {
        wl_fifo_push(&lane->queues, &wire->queues, first);
    } else {
        queue->to = 0;
        wl_pool_give(&wire->queues, first);
    }
    return packet;
}

static void on_link(void *context, guint32 index)
{
    WlWire *wire = context;
    WlWireLink *link = &wire->links[index];
    if (!wl_wire_is_woken(wire, &link->wake_at) || !link->queued)
        return;
    WlTime now = wl_engine_now(wire->engine);
    if (link->free_at > now) {
        wake_link(wire, index, WL_LINE_SENT, now);
        return;
    }
    guint32 chosen = arbitrate(wire, link, now);
    if (!chosen) {
        await_room(wire, index, now);
        return;
    }
    WlLinkCounts *counts = &wire->counts.links[index];
    if (link->blocked_since)
        counts->blocked += now + 1 - link->blocked_since;
    link->blocked_since = 0;
    link->turn = chosen;
    WlLane *lane = wl_wire_lane(wire, chosen);
    guint32 first = dequeue(wire, lane);
    WlWirePacket *packet = wl_wire_packet(wire, first);
    add_queued(wire, lane, -(gint64)packet->bytes);
    counts->waited += (double)(now - packet->ready);
    packet->waited += (float)(now - packet->ready);
    if (wire->marks && packet->hop)
        mark(wire, packet, lane);
    transmit(wire, first, lane, now);
    if (link->queued)
        await_turn(wire, lane, now);
}

static inline void offer(WlWire *wire, guint32 index, WlTime now)
{
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    guint32 to = packet->lanes[packet->hop];
    WlLane *lane = wl_wire_lane(wire, to);
    const WlWireLink *link = &wire->links[lane->link];
    if (G_UNLIKELY(link->train) && now + wl_wire_duration(link, packet->bytes) > link->train_from) {
        wl_trains_dissolve(wire, link->train);
        packet = wl_wire_packet(wire, index);
    }
    if (!link->queued && link->free_at <= now && may_send(wire, lane, packet->bytes, now)) {
        transmit(wire, index, lane, now);
        return;
    }
    if (G_UNLIKELY(link->train)) {
        wl_trains_dissolve(wire, link->train);
        packet = wl_wire_packet(wire, index);
    }
    guint32 from =
        packet->hop && wire->queueing != WL_QUEUE_OUTPUT ? packet->lanes[packet->hop - 1] : 0;
    guint32 queue = find_queue(wire, from, to);
    wl_fifo_push(&queue_at(wire, queue)->packets, &wire->packets, index);
    add_queued(wire, lane, packet->bytes);
    WlLinkCounts *counts = &wire->counts.links[lane->link];
    counts->most_queued = MAX(counts->most_queued, link->queued);
    await_turn(wire, lane, now);
}

static void drop(WlWire *wire, guint32 packet, guint32 link)
{
    wire->counts.drops++;
    wire->counts.links[link].drops++;
    wl_feedback_dropped(wire, packet);
}

/* Under input queueing, only the first packet of an input's lane asks for its output. */
static void queue_at_input(WlWire *wire, guint32 index, WlTime now)
{
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    WlLane *input = wl_wire_lane(wire, packet->lanes[packet->hop - 1]);
    if (!input->is_crossing) {
        input->is_crossing = TRUE;
        offer(wire, index, now);
        return;
    }
    if (wire->flow_control == WL_FLOW_CONTROL_NONE) {
        if (!has_room(wire, input->held, NULL, packet->bytes)) {
            drop(wire, index, wl_wire_lane(wire, packet->lanes[packet->hop])->link);
            return;
        }
        input->held += packet->bytes;
    }
    wl_fifo_push(&input->behind, &wire->packets, index);
    if (wire->links[input->link].train)
        wl_trains_dissolve(wire, wire->links[input->link].train);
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
    offer(wire, packet, wl_engine_now(wire->engine));
}

void wl_links_arrive(void *context, guint32 index)
{
    WlWire *wire = context;
    WlWirePacket *packet = wl_wire_packet(wire, index);
    WlTime now = packet->ready = wl_engine_now(wire->engine);
    if (packet->hop) {
        enter_buffer(wire, packet);
        if (packet->hop == packet->length) {
            wl_sinks_arrive(wire, index);
            return;
        }
        if (G_UNLIKELY(wire->queueing == WL_QUEUE_INPUT)) {
            queue_at_input(wire, index, now);
            return;
        }
        const WlLane *lane = wl_wire_lane(wire, packet->lanes[packet->hop]);
        if (wire->flow_control == WL_FLOW_CONTROL_NONE &&
            !has_room(wire, lane->queued, &wire->links[lane->link], packet->bytes)) {
            drop(wire, index, lane->link);
            return;
        }
    }
    offer(wire, index, now);
}

static void on_pause(void *context, guint32 index)
{
    WlWire *wire = context;
    WlLane *lane = wl_wire_lane(wire, index);
    if (wire->links[lane->link].train)
        wl_trains_dissolve(wire, wire->links[lane->link].train);
    lane->is_paused = TRUE;
}

static void on_resume(void *context, guint32 index)
{
    WlWire *wire = context;
    WlLane *lane = wl_wire_lane(wire, index);
    lane->is_paused = FALSE;
    wake_link(wire, lane->link, WL_LINE_SENT, wl_engine_now(wire->engine));
}

void wl_links_register(WlWire *wire)
{
    wire->events.arrival = wl_engine_register(wire->engine, wl_links_arrive, wire);
    wire->events.link = wl_engine_register(wire->engine, on_link, wire);
    wire->events.crossed = wl_engine_register(wire->engine, on_crossed, wire);
    wire->events.pause = wl_engine_register(wire->engine, on_pause, wire);
    wire->events.resume = wl_engine_register(wire->engine, on_resume, wire);
}
