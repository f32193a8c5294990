/* Acknowledgements, and the recovery of dropped packets.
 *
 * An acknowledgement takes the time of an empty route back, and no bandwidth. A sender learns of a
 * drop when three later packets have been acknowledged, as with selective acknowledgements (RFC
 * 6675), or else at a time-out, which doubles each time that it brings nothing (RFC 6298). Only
 * dropped packets are sent again, so nothing arrives twice.
 *
 * Left out: probes for a lost tail, and time-outs or repeats that a late packet causes. */
#include "network/packet/control.h"

#define LONGEST_TIMEOUT (120 * WL_SECOND)

/* A timer fires on a tick of its clock, so those that start together do not end together. */
#define TIMER_SPREAD 0.02

void wl_feedback_stored(WlWire *wire, guint32 index, WlTime time)
{
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    if (!wire->acknowledges && !packet->is_marked) {
        wl_pool_give(&wire->packets, index);
        return;
    }
    time += wl_wire_flow(wire, packet->flow)->feedback;
    wl_engine_schedule_in_line(wire->engine, WL_LINE_FEEDBACK,
                               MAX(time, wl_engine_now(wire->engine)), wire->events.acknowledged,
                               index);
}

static WlTime deadline(const WlWire *wire, const WlFlow *flow)
{
    WlTime least = wire->control == &wl_tcp_control ? wire->settings->tcp.timeout
                                                    : wire->settings->link.timeout;
    double timeout = (double)(least + flow->round_trip) * (1U << MIN(flow->backoff, 30));
    return wl_time_add(flow->progress_at, wl_time_round(MIN(timeout, (double)LONGEST_TIMEOUT)));
}

static void set_timer(WlWire *wire, guint32 index)
{
    WlFlow *flow = wl_wire_flow(wire, index);
    WlTime due = deadline(wire, flow);
    due = wl_time_add(due, wl_time_round(TIMER_SPREAD * wl_wire_chance(wire) *
                                         (double)(due - flow->progress_at)));
    flow->has_timer = TRUE;
    wl_engine_schedule(wire->engine, MAX(due, wl_engine_now(wire->engine)), wire->events.timeout,
                       index);
}

void wl_feedback_dropped(WlWire *wire, guint32 packet)
{
    guint32 index = wl_wire_packet(wire, packet)->flow;
    WlFlow *flow = wl_wire_flow(wire, index);
    wl_fifo_push(&flow->lost, &wire->packets, packet);
    if (!flow->has_timer)
        set_timer(wire, index);
    wl_trains_review(wire, index);
}

static void cut_window(const WlWire *wire, WlFlow *flow, gboolean by_timeout)
{
    if (wire->control->lost)
        wire->control->lost(wire, flow, by_timeout);
    flow->recovery_end = flow->sent;
}

static void repeat_first_lost(WlWire *wire, WlFlow *flow)
{
    guint32 packet = wl_fifo_pop(&flow->lost, &wire->packets);
    flow->in_flight -= wl_wire_packet(wire, packet)->bytes;
    wl_fifo_push(&flow->to_repeat, &wire->packets, packet);
    wire->counts.retransmissions++;
}

static void on_timeout(void *context, guint32 index)
{
    WlWire *wire = context;
    WlFlow *flow = wl_wire_flow(wire, index);
    WlTime now = wl_engine_now(wire->engine);
    flow->has_timer = FALSE;
    if (!flow->lost.head)
        return;
    if (now < deadline(wire, flow)) {
        set_timer(wire, index);
        return;
    }
    wire->counts.timeouts++;
    cut_window(wire, flow, TRUE);
    flow->backoff++;
    flow->progress_at = now;
    while (flow->lost.head)
        repeat_first_lost(wire, flow);
    wl_sources_resume(wire, index);
}

static void find_losses(WlWire *wire, WlFlow *flow, guint32 acknowledged)
{
    for (guint32 *high = flow->highest; high < flow->highest + 3; high++) {
        guint32 lower = MIN(*high, acknowledged);
        *high = MAX(*high, acknowledged);
        acknowledged = lower;
    }
    while (flow->lost.head && wl_wire_packet(wire, flow->lost.head)->number < flow->highest[2]) {
        if (wl_wire_packet(wire, flow->lost.head)->number > flow->recovery_end)
            cut_window(wire, flow, FALSE);
        repeat_first_lost(wire, flow);
    }
}

static void on_acknowledged(void *context, guint32 index)
{
    WlWire *wire = context;
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    guint32 owner = packet->flow;
    WlFlow *flow = wl_wire_flow(wire, owner);
    WlTime now = wl_engine_now(wire->engine);
    if (wire->acknowledges) {
        flow->in_flight -= packet->bytes;
        flow->progress_at = now;
        flow->backoff = 0;
        find_losses(wire, flow, packet->number);
    }
    if (wire->control->acknowledged)
        wire->control->acknowledged(wire, flow, packet, now);
    wl_pool_give(&wire->packets, index);
    if (wire->trains)
        wl_trains_review(wire, owner);
    wl_sources_resume(wire, owner);
}

void wl_feedback_register(WlWire *wire)
{
    wire->events.acknowledged = wl_engine_register(wire->engine, on_acknowledged, wire);
    wire->events.timeout = wl_engine_register(wire->engine, on_timeout, wire);
}
