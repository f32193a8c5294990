/* The room in switches. Until a packet has left, it takes room in the buffer of the lane that it
 * came by:
 *
 *   credits   a lane sends only what it knows to fit, and hears of freed room a cable's delay late
 *   pfc       a buffer that fills pauses the lane, and has headroom for what is already on its way
 *   none      room is counted at the output, and a packet that finds none is dropped
 *
 * Credits are noted with the time at which they are due, and are events only when a lane has run
 * out. What every packet does is here, and the rest is in buffers.c. */
#pragma once
#include "base/hot.h"
#include "network/packet/wire.h"

void wl_buffers_register(WlWire *wire);

/* For a lane that holds more than it ever has, or than its buffer. */
void wl_buffers_note_fill(WlWire *wire, guint32 lane_index);
void wl_buffers_resume(WlWire *wire, guint32 lane_index);

/* On a fabric that drops, whether a queue of that length takes the packet. It may borrow from the
 * switch that `link` leaves, unless that is NULL. */
gboolean wl_buffers_have_room(WlWire *wire, gint64 queued, const WlWireLink *link, guint32 bytes);

/* Marks a packet that leaves a long queue, as RED does. */
void wl_buffers_mark(WlWire *wire, WlWirePacket *packet, const WlLane *lane);

WL_HOT WlCredit *wl_wire_credit(const WlWire *wire, guint32 index)
{
    return (WlCredit *)wire->credits.items + index;
}

WL_HOT void wl_wire_wake_link(WlWire *wire, const WlLane *lane, guint line, WlTime time)
{
    WlWireLink *link = lane->link;
    wl_wire_wake(wire, &link->wake_at, line, MAX(time, link->free_at), wire->events.link,
                 link->number);
}

WL_HOT void wl_buffers_collect_credits(WlWire *wire, WlLane *lane, WlTime now)
{
    if (lane->credit.due > now)
        return;
    lane->owed -= lane->credit.bytes;
    for (guint32 index = lane->later.head; index; index = lane->later.head) {
        WlCredit *credit = wl_wire_credit(wire, index);
        lane->credit = *credit;
        lane->later.head = credit->next;
        wl_pool_give(&wire->credits, index);
        if (lane->credit.due > now)
            return;
        lane->owed -= lane->credit.bytes;
    }
    lane->credit.due = WL_NO_CREDIT;
}

WL_HOT gboolean wl_buffers_let_send(WlWire *wire, WlLane *lane, guint32 bytes, WlTime now)
{
    if (wire->flow_control != WL_FLOW_CONTROL_CREDITS)
        return !lane->is_paused;
    if (lane->owed + bytes <= wire->buffer)
        return TRUE;
    wl_buffers_collect_credits(wire, lane, now);
    return lane->owed + bytes <= wire->buffer;
}

WL_HOT void wl_buffers_enter(WlWire *wire, const WlWirePacket *packet)
{
    if (wire->flow_control == WL_FLOW_CONTROL_NONE)
        return;
    guint32 index = packet->lanes[packet->hop - 1];
    WlLane *lane = wl_wire_lane(wire, index);
    lane->held += packet->bytes;
    if (G_UNLIKELY(lane->held > lane->most_held))
        wl_buffers_note_fill(wire, index);
}

WL_HOT void wl_buffers_return_credit(WlWire *wire, WlLane *lane, guint32 bytes, WlTime time)
{
    WlTime now = wl_engine_now(wire->engine);
    WlCredit credit = {.bytes = bytes, .due = time + lane->link->latency};
    wl_buffers_collect_credits(wire, lane, now);
    if (lane->credit.due == WL_NO_CREDIT) {
        lane->credit = credit;
    } else {
        guint32 index = wl_pool_take(&wire->credits);
        *wl_wire_credit(wire, index) = credit;
        wl_fifo_push(&lane->later, &wire->credits, index);
    }
    if (lane->is_starved) {
        lane->is_starved = FALSE;
        wl_wire_wake_link(wire, lane, WL_LINE_CREDIT, MAX(credit.due, now));
    }
}

/* The packet's last bit leaves at that time. */
WL_HOT void wl_buffers_leave(WlWire *wire, const WlWirePacket *packet, WlTime time)
{
    if (wire->flow_control == WL_FLOW_CONTROL_NONE)
        return;
    guint32 index = packet->lanes[packet->hop - 1];
    WlLane *lane = wl_wire_lane(wire, index);
    lane->held -= packet->bytes;
    if (wire->flow_control == WL_FLOW_CONTROL_CREDITS)
        wl_buffers_return_credit(wire, lane, packet->bytes, time);
    else if (lane->has_paused && lane->held <= MAX(0, wire->buffer - 2 * wire->full_packet))
        wl_buffers_resume(wire, index);
}

/* Keeps account of a lane's queue, and of what it borrows from its switch. */
WL_HOT void wl_buffers_add_queued(WlWire *wire, WlLane *lane, gint64 bytes)
{
    if (G_UNLIKELY(wire->borrowed))
        wire->borrowed[lane->link->from_vertex] +=
            MAX(0, lane->queued + bytes - wire->buffer) - MAX(0, lane->queued - wire->buffer);
    lane->queued += bytes;
    lane->link->queued += bytes;
}
