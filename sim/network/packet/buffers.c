#include "network/packet/buffers.h"

enum { RACED_PLACES = 4 };

void wl_buffers_note_fill(WlWire *wire, guint32 index)
{
    WlLane *lane = wl_wire_lane(wire, index);
    WlLinkCounts *counts = lane->link->counts;
    counts->most_held = MAX(counts->most_held, lane->held);
    lane->most_held = MIN(lane->held, wire->buffer);
    if (lane->held <= wire->buffer || lane->has_paused || wire->flow_control != WL_FLOW_CONTROL_PFC)
        return;
    lane->has_paused = TRUE;
    wire->counts.pauses++;
    counts->pauses++;
    wl_engine_schedule(wire->engine, wl_engine_now(wire->engine) + lane->link->latency,
                       wire->events.pause, index);
}

void wl_buffers_resume(WlWire *wire, guint32 index)
{
    WlLane *lane = wl_wire_lane(wire, index);
    lane->has_paused = FALSE;
    wl_engine_schedule(wire->engine, wl_engine_now(wire->engine) + lane->link->latency,
                       wire->events.resume, index);
}

/* A queue may borrow as much as is still free: Choudhury and Hahne's dynamic threshold. With exact
 * clocks one sender would win every race for the last place (Floyd and Jacobson, 1992), so the last
 * few are given by chance. */
gboolean wl_buffers_have_room(WlWire *wire, gint64 queued, const WlWireLink *link, guint32 bytes)
{
    gint64 room = wire->buffer - queued - bytes;
    if (wire->borrowed && link)
        room += wire->settings->switches.shared_buffer - wire->borrowed[link->from_vertex];
    gint64 by_chance = MIN(RACED_PLACES * wire->full_packet, queued);
    return room >= by_chance || (double)room >= wl_wire_chance(wire) * (double)by_chance;
}

void wl_buffers_mark(WlWire *wire, WlWirePacket *packet, const WlLane *lane)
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
    lane->link->counts->marks++;
}

static void on_pause(void *context, guint32 index)
{
    WlWire *wire = context;
    WlLane *lane = wl_wire_lane(wire, index);
    if (lane->link->train)
        wl_trains_dissolve(wire, lane->link->train);
    lane->is_paused = TRUE;
}

static void on_resume(void *context, guint32 index)
{
    WlWire *wire = context;
    WlLane *lane = wl_wire_lane(wire, index);
    lane->is_paused = FALSE;
    wl_wire_wake_link(wire, lane, WL_LINE_SENT, wl_engine_now(wire->engine));
}

void wl_buffers_register(WlWire *wire)
{
    wire->events.pause = wl_engine_register(wire->engine, on_pause, wire);
    wire->events.resume = wl_engine_register(wire->engine, on_resume, wire);
}
