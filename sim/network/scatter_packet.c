/* The route of a message of one packet. Adaptive routing leaves the fixed route only if it has a
 * queue, for another whose wait times its hops is less (UGAL: Singh, 2005). */
#include "network/scatter_state.h"

typedef struct {
    guint32 length;
    guint32 links[WL_LONGEST_ROUTE];
} Route;

/* Between switches, beyond the time at which the packet leaves its NIC. */
static double weigh(const WlScatter *scatter, const Route *route, const WlTime *free_at, WlTime now)
{
    const WlCluster *cluster = scatter->cluster;
    WlTime leaves = MAX(now, free_at[cluster->first_link + route->links[0]]);
    double longest = 0;
    for (guint32 i = 1; i + 1 < route->length; i++) {
        guint32 pool = wl_scatter_pool(scatter, route->links, route->length, i);
        double behind_flows = scatter->loads[pool] * scatter->costs[pool] *
                              (double)cluster->system->fabric.link.mtu / 2;
        WlTime queued = free_at[cluster->first_link + route->links[i]] - leaves;
        longest = MAX(longest, behind_flows + (double)MAX(queued, 0));
    }
    return longest * (route->length - 2);
}

static void draw(WlScatter *scatter, WlWay way, gboolean detour, Route *route)
{
    route->length = wl_topology_draw_route(scatter->topology, way.from, way.to,
                                           wl_scatter_draw(scatter), detour, route->links);
}

/* Returns one of the two routes, which it writes. */
static const Route *adapt(WlScatter *scatter, WlWay way, const WlTime *free_at, WlTime now,
                          Route *best, Route *other)
{
    WlTopology *topology = scatter->topology;
    best->length = topology->route(topology, way.from, way.to, best->links);
    double least = best->length > 2 ? weigh(scatter, best, free_at, now) : 0;
    for (int detour = FALSE; least > 0 && detour <= topology->has_detours; detour++) {
        draw(scatter, way, detour, other);
        double wait = weigh(scatter, other, free_at, now);
        if (wait < least) {
            Route *spare = best;
            best = other;
            other = spare;
            least = wait;
        }
    }
    return best;
}

static void add_hop(const WlScatter *scatter, WlPath *path, guint32 resource, double wire)
{
    if (!(scatter->costs[resource] > 0) || path->length == WL_LONGEST_PATH)
        return;
    path->is_aside[path->length] = FALSE;
    path->hops[path->length++] = (WlHop){resource, scatter->costs[resource] * wire};
}

void wl_scatter_packet(WlScatter *scatter, WlWay way, double wire, const WlTime *free_at,
                       WlTime now, WlPath *path)
{
    Route first, second;
    const Route *route = &first;
    if (scatter->topology->routing == WL_ROUTE_ADAPTIVE)
        route = adapt(scatter, way, free_at, now, &first, &second);
    else
        draw(scatter, way, scatter->topology->routing == WL_ROUTE_VALIANT, &first);
    if (route->length == 2 && scatter->topology->lanes == 1 && scatter->topology->shape->pool)
        return;
    guint32 length = path->length;
    path->length = 0;
    for (guint32 i = 0; i < length; i++) {
        path->is_aside[path->length] = path->is_aside[i];
        path->hops[path->length] = path->hops[i];
        path->length += !wl_scatter_is_link(scatter, path->hops[i].resource);
    }
    for (guint32 i = 0; i < route->length; i++)
        add_hop(scatter, path, scatter->cluster->first_link + route->links[i], wire);
    /* It meets flows at their pools, whose time its own links have already counted. */
    for (guint32 i = 0; i < route->length; i++) {
        guint32 pool = wl_scatter_pool(scatter, route->links, route->length, i);
        if (pool >= scatter->first_pool && scatter->loads[pool] > 0)
            add_hop(scatter, path, pool, 0);
    }
}
