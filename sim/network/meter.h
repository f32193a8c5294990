/* What a network does over a stretch of a run. */
#pragma once
#include "network/network.h"

typedef struct {
    gboolean are_counted; /* the model has packets */
    guint64 hops, drops, pauses, marks, retransmissions, timeouts;
} WlPacketTotals;

void wl_packet_totals_add(WlPacketTotals *totals, const WlPacketTotals *more);

typedef struct {
    WlUsage *usage; /* to fill as well; may be NULL */
    WlPacketTotals before;
} WlMeter;

/* Beginning again forgets the stretch so far. */
void wl_meter_begin(WlMeter *meter, WlNetwork *network, WlTime now);

/* A link's `most_queued` is that of the whole run. */
WlPacketTotals wl_meter_end(WlMeter *meter, WlNetwork *network);
