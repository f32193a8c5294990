#include "network/meter.h"

static WlPacketTotals totals_since(const WlFabricCounts *counts, WlPacketTotals before)
{
    if (!counts)
        return (WlPacketTotals){0};
    return (WlPacketTotals){TRUE,
                            counts->packet_hops - before.hops,
                            counts->drops - before.drops,
                            counts->pauses - before.pauses,
                            counts->marks - before.marks,
                            counts->retransmissions - before.retransmissions,
                            counts->timeouts - before.timeouts};
}

void wl_packet_totals_add(WlPacketTotals *totals, const WlPacketTotals *more)
{
    totals->are_counted |= more->are_counted;
    totals->hops += more->hops;
    totals->drops += more->drops;
    totals->pauses += more->pauses;
    totals->marks += more->marks;
    totals->retransmissions += more->retransmissions;
    totals->timeouts += more->timeouts;
}

void wl_meter_begin(WlMeter *meter, WlNetwork *network, WlTime now)
{
    const WlFabricCounts *counts = wl_network_counts(network);
    WlUsage *usage = meter->usage;
    meter->before = totals_since(counts, (WlPacketTotals){0});
    if (!usage)
        return;
    wl_usage_reset(usage, now);
    wl_network_watch(network, usage);
    if (counts)
        usage->counts = g_memdup2(counts->links, usage->links * sizeof *counts->links);
}

WlPacketTotals wl_meter_end(WlMeter *meter, WlNetwork *network)
{
    const WlFabricCounts *counts = wl_network_counts(network);
    wl_network_watch(network, NULL);
    for (guint32 i = 0; counts && meter->usage && i < meter->usage->links; i++) {
        WlLinkCounts *link = &meter->usage->counts[i];
        WlLinkCounts before = *link;
        *link = counts->links[i];
        link->packets -= before.packets;
        link->waited -= before.waited;
        link->blocked -= before.blocked;
        link->drops -= before.drops;
        link->pauses -= before.pauses;
        link->marks -= before.marks;
    }
    return totals_since(counts, meter->before);
}
