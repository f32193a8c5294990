#include "network/incast.h"

#include "base/warnings.h"

/* With fewer senders than this, TCP mends its losses without a time-out, and a lossless fabric
 * slows bystanders little. */
enum { HEAVY = 8 };

static gboolean drops(const WlCongestion *congestion)
{
    return congestion->link.flow_control == WL_FLOW_CONTROL_NONE;
}

void wl_incasts_init(WlIncasts *incasts, const WlCluster *cluster)
{
    const WlCongestion *congestion = &cluster->system->fabric.congestion;
    const WlTopology *topology = cluster->topology;
    gboolean spreads = topology->vertices - topology->first_switch > 1;
    if (congestion->link.control != WL_CONTROL_PER_FLOW && (drops(congestion) || spreads) &&
        cluster->ports > HEAVY)
        incasts->ports = g_new0(WlPortFan, cluster->ports);
}

void wl_incasts_leave(WlIncasts *incasts, const WlCluster *cluster, WlWay way, double bytes)
{
    const WlCongestion *congestion = &cluster->system->fabric.congestion;
    /* A sender with many receivers gives each only a part of its link. */
    double senders = (double)incasts->ports[way.to].entering-- / incasts->ports[way.from].leaving--;
    if (senders < HEAVY)
        return;
    double room = (double)congestion->switches.buffer;
    if (drops(congestion))
        incasts->overflowed |=
            (senders - 1) * bytes > room + (double)congestion->switches.shared_buffer / 2;
    else
        incasts->overflowed |= bytes > room;
}

void wl_incasts_warn(const WlIncasts *incasts, const WlCluster *cluster, GPtrArray *warnings)
{
    if (!incasts->overflowed)
        return;
    wl_warn(warnings,
            "%d or more nodes send to one at once, and more than its switch can hold; %s, "
            "which only --model packet shows",
            HEAVY,
            drops(&cluster->system->fabric.congestion)
                ? "this fabric would drop packets and may stall on time-outs"
                : "on this fabric the full buffers would also slow traffic to other nodes");
}
