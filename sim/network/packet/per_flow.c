/* Congestion control for each pair of adapters, with the effect that Slingshot is known for: the
 * flows that cause a queue are held back at their sources within a round trip or two, so buffers
 * stay nearly empty for the rest. HPE has not published its rule. This one is a window that aims at
 * a small queueing delay, as FAST TCP's does. Over one round trip it moves to
 *
 *     window * (round trip + target) / (round trip + waited) + a small share of a packet,
 *
 * where the last term makes flows converge to equal rates. A window below one packet is paced. */
#include "network/packet/control.h"

#define FAIR_SHARE (1.0 / 16)
#define GAIN 0.5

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
}

static void sent(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now)
{
    if (flow->in_flight == 0 && now - flow->progress_at > MEMORY * flow->round_trip)
        begin(wire, flow);
    if (flow->window < largest_window(wire, flow))
        flow->next_send =
            now + wl_time_round(packet->bytes * (double)flow->round_trip / flow->window);
}

static void acknowledged(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet,
                         G_GNUC_UNUSED WlTime now)
{
    double round_trip = (double)flow->round_trip;
    double share = FAIR_SHARE * (double)wire->full_packet;
    double wanted = flow->window * (round_trip + (double)wire->settings->link.target_delay) /
                        MAX(round_trip + (double)packet->waited, 1) +
                    share * GAIN;
    double weight = MIN(1, packet->bytes / flow->window);
    flow->window += weight * (wanted > flow->window ? GAIN : 1) * (wanted - flow->window);
    flow->window = MIN(flow->window, largest_window(wire, flow));
}

static void lost(G_GNUC_UNUSED const WlWire *wire, WlFlow *flow, G_GNUC_UNUSED gboolean by_timeout)
{
    flow->window = MAX(flow->window / 2, FAIR_SHARE * (double)wire->full_packet);
}

static gboolean is_settled(const WlWire *wire, const WlFlow *flow, double in_flight)
{
    return flow->window == largest_window(wire, flow) && flow->window > in_flight;
}

const WlControl wl_per_flow_control = {TRUE, begin, sent, acknowledged, lost, is_settled};
