/* Congestion control for each pair of adapters, with the effect that Slingshot is known for: the
 * flows that cause a queue are held back at their sources within a round trip or two, so buffers
 * stay nearly empty for the rest. HPE has not published its rule. This one is a window that aims at
 * a small queueing delay, as FAST TCP's does. Over one round trip it moves to
 *
 *     window * (round trip + target) / (round trip + waited) + a small share of a packet,
 *
 * where the last term makes flows converge to equal rates, or grows by half if nothing queues.
 *
 * A window is at least one packet. Where that is still too much, the switch of the destination
 * knows how many adapters send to it, and each is paced to its share of the link. */
#include "network/packet/control.h"

#define FAIR_SHARE (1.0 / 16)
#define NO_QUEUE 0.25 /* of the target */
#define DRAINING 0.97 /* of the link, which paced flows share */

/* Round trips without traffic, after which a flow is forgotten. */
enum { MEMORY = 1000 };

static double largest_window(const WlWire *wire, const WlFlow *flow)
{
    return (double)(flow->round_trip + wire->settings->link.target_delay) /
               MAX(flow->line_cost, 1e-3) +
           4 * (double)wire->full_packet;
}

static void begin(const WlWire *wire, WlFlow *flow)
{
    flow->window = largest_window(wire, flow);
    flow->sharers = 0;
}

static void sent(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now)
{
    if (flow->in_flight == 0 && now - flow->progress_at > MEMORY * flow->round_trip)
        begin(wire, flow);
    if (flow->sharers)
        flow->next_send =
            now + wl_time_round(packet->bytes * flow->line_cost * flow->sharers / DRAINING);
}

static void acknowledged(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet,
                         G_GNUC_UNUSED WlTime now)
{
    double full = (double)wire->full_packet;
    double target = (double)wire->settings->link.target_delay;
    double waited = (double)packet->waited;
    double round_trip = (double)flow->round_trip;
    double wanted =
        waited < NO_QUEUE * target
            ? 1.5 * flow->window
            : flow->window * (round_trip + target) / (round_trip + waited) + FAIR_SHARE * full;
    gboolean is_used = 2 * (flow->in_flight + packet->bytes) >= flow->window;
    if (wanted < flow->window || is_used)
        flow->window += MIN(1, packet->bytes / flow->window) * (wanted - flow->window);
    double largest = largest_window(wire, flow);
    flow->window = CLAMP(flow->window, full, largest);
    guint32 senders = wire->ports[flow->to].senders;
    gboolean is_crowded = senders * full > largest && (waited > target || flow->sharers);
    flow->sharers = is_crowded ? senders : 0;
}

static void lost(const WlWire *wire, WlFlow *flow, G_GNUC_UNUSED gboolean by_timeout)
{
    flow->window = MAX(flow->window / 2, (double)wire->full_packet);
}

static gboolean is_settled(const WlWire *wire, const WlFlow *flow, double in_flight)
{
    return flow->window == largest_window(wire, flow) && flow->window > in_flight && !flow->sharers;
}

const WlControl wl_per_flow_control = {TRUE, begin, sent, acknowledged, lost, is_settled};
