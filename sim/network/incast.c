#include "network/incast.h"

#include "base/warnings.h"

/* With fewer senders than this, TCP mends its losses without a time-out, and a lossless fabric
 * slows bystanders little. */
enum { HEAVY = 8 };

static gboolean drops(const WlCongestion *congestion)
{
    return congestion->link.flow_control == WL_FLOW_CONTROL_NONE;
}

void wl_incasts_init(WlIncasts *incasts, const WlCluster *cluster, gboolean has_one_route)
{
    const WlCongestion *congestion = &cluster->system->fabric.congestion;
    const WlTopology *topology = cluster->topology;
    gboolean spreads = topology->vertices - topology->first_switch > 1;
    if (congestion->link.control != WL_CONTROL_PER_FLOW && (drops(congestion) || spreads) &&
        cluster->ports > HEAVY)
        incasts->ports = g_new0(WlPortFan, cluster->ports);
    if (incasts->ports && spreads && has_one_route &&
        (drops(congestion) || congestion->link.control == WL_CONTROL_DCQCN))
        incasts->crossing = g_new0(guint32, topology->links);
}

void wl_incasts_clear(WlIncasts *incasts)
{
    g_clear_pointer(&incasts->ports, g_free);
    g_clear_pointer(&incasts->crossing, g_free);
}

/* The bytes that a queue can hold while that many of its switch's are full. */
static double queue_room(const WlCongestion *congestion, guint32 full)
{
    return (double)congestion->switches.buffer +
           (drops(congestion) ? (double)congestion->switches.shared_buffer / (full + 1) : 0);
}

/* Adds `change` to each link between switches on the way. Returns the most that one of them carried
 * before, in senders at their full rate over its own. */
WL_APART double cross(const WlIncasts *incasts, WlCluster *cluster, const WlRoute *route,
                      int change)
{
    const guint32 *links = wl_route_links(cluster, route);
    double own = wl_cluster_cost(cluster, cluster->first_link + links[0]);
    double most = 0;
    for (guint32 hop = 1; hop + 1 < route->link_count; hop++) {
        if (own > 0)
            most = MAX(most, incasts->crossing[links[hop]] *
                                 wl_cluster_cost(cluster, cluster->first_link + links[hop]) / own);
        incasts->crossing[links[hop]] += (guint32)change;
    }
    return most;
}

void wl_incasts_enter(const WlIncasts *incasts, WlCluster *cluster, const WlRoute *route)
{
    incasts->ports[route->way.from].leaving++;
    incasts->ports[route->way.to].entering++;
    if (wl_incasts_watch_links(incasts))
        cross(incasts, cluster, route, 1);
}

void wl_incasts_leave(WlIncasts *incasts, WlCluster *cluster, WlWay way, const WlRoute *route,
                      double bytes)
{
    const WlCongestion *congestion = &cluster->system->fabric.congestion;
    if (route) {
        double load = cross(incasts, cluster, route, -1) / incasts->ports[way.from].leaving;
        /* A leaf's uplinks, up to half of its ports, usually fill together. */
        guint32 full = MAX(1, cluster->system->fabric.switches.ports / 2);
        incasts->overflowed_inside = (load - 1) * bytes > queue_room(congestion, full);
    }
    /* A sender with many receivers gives each only a part of its link. */
    double senders = (double)incasts->ports[way.to].entering-- / incasts->ports[way.from].leaving--;
    if (senders < HEAVY)
        return;
    incasts->overflowed |=
        (drops(congestion) ? senders - 1 : 1) * bytes > queue_room(congestion, 1);
}

void wl_incasts_warn(const WlIncasts *incasts, const WlCluster *cluster, GPtrArray *warnings)
{
    if (incasts->overflowed_inside && !incasts->overflowed)
        wl_warn(warnings,
                "more is sent over a link between switches than it and its buffer can take; this "
                "fabric may %s, which only --model packet shows",
                drops(&cluster->system->fabric.congestion)
                    ? "drop packets and stall on time-outs"
                    : "slow the senders, perhaps far below their fair shares");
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
