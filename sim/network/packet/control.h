/* Congestion control sets a flow's `window` and its `next_send`. A new kind is one file, a row in
 * model.c and a word in system/congestion_settings.c. Any of the calls may be NULL. */
#pragma once
#include "network/packet/wire.h"

struct WlControl {
    gboolean joins_ranks; /* a flow is all the traffic between two adapters */
    void (*begin)(const WlWire *wire, WlFlow *flow);
    /* Before the packet is counted as in flight. */
    void (*sent)(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now);
    /* After it has been taken off. */
    void (*acknowledged)(const WlWire *wire, WlFlow *flow, const WlWirePacket *packet, WlTime now);
    /* Once for the losses of one window, before they are taken off. */
    void (*lost)(const WlWire *wire, WlFlow *flow, gboolean by_timeout);
    /* Whether it would stay as it is while that many bytes are in flight and none queues. */
    gboolean (*is_settled)(const WlWire *wire, const WlFlow *flow, double in_flight);
};

extern const WlControl wl_tcp_control, wl_dcqcn_control, wl_per_flow_control;
