/* TCP Reno's window (RFC 5681), counted in bytes: slow start, congestion avoidance, a half after a
 * loss and one segment after a time-out. As in Linux, a window grows only while it is used, and
 * starts again after a time-out's idleness (RFC 2861).
 *
 * Left out: CUBIC's growth, delayed acknowledgements, and the handshake that opens a connection. */
#include <math.h>

#include "network/packet/control.h"

static double initial_window(const WlWire *wire)
{
    return (double)(wire->settings->tcp.initial_window * wire->full_packet);
}

static double largest_window(const WlWire *wire)
{
    return (double)wire->cluster->system->mpi.tcp.window / wire->cluster->payload_share;
}

static void begin(const WlWire *wire, WlFlow *flow)
{
    flow->window = MIN(initial_window(wire), largest_window(wire));
    flow->tcp = (WlTcp){.threshold = INFINITY};
}

static void sent(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now)
{
    WlTcp *tcp = &flow->tcp;
    if (flow->in_flight == 0 && now - flow->progress_at > wire->settings->tcp.timeout) {
        tcp->threshold = MAX(tcp->threshold, 0.75 * flow->window);
        flow->window = MIN(flow->window, initial_window(wire));
    }
    double in_flight = flow->in_flight + packet->bytes;
    if (in_flight > tcp->most_in_flight || flow->highest[0] >= tcp->round_end) {
        tcp->most_in_flight = in_flight;
        tcp->round_end = packet->number;
    }
}

static gboolean would_grow(const WlWire *wire, const WlFlow *flow, double in_flight)
{
    return flow->window < largest_window(wire) &&
           flow->window <= (flow->window < flow->tcp.threshold ? 2 * in_flight : in_flight);
}

static void acknowledged(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet,
                         G_GNUC_UNUSED WlTime now)
{
    gboolean is_slow_start = flow->window < flow->tcp.threshold;
    if (!would_grow(wire, flow, flow->tcp.most_in_flight) ||
        (!is_slow_start && packet->number <= flow->recovery_end))
        return;
    flow->window += packet->bytes * (is_slow_start ? 1 : (double)wire->full_packet / flow->window);
    flow->window = MIN(flow->window, largest_window(wire));
}

static void lost(const WlWire *wire, WlFlow *flow, gboolean by_timeout)
{
    double segment = (double)wire->full_packet;
    if (!flow->backoff)
        flow->tcp.threshold = MAX(flow->window / 2, 2 * segment);
    flow->window = by_timeout ? segment : flow->tcp.threshold;
}

static gboolean is_settled(const WlWire *wire, const WlFlow *flow, double in_flight)
{
    return flow->window > in_flight &&
           !would_grow(wire, flow, in_flight - 2 * (double)wire->full_packet);
}

const WlControl wl_tcp_control = {FALSE, begin, sent, acknowledged, lost, is_settled};
