/* The route that a way takes: its parts inside nodes, and the fabric's links. It is found once, and
 * then measured or laid out as a path as often as need be. */
#pragma once
#include "base/hot.h"
#include "system/cluster.h"

#define WL_KEPT_LINKS 8

/* Why a route's figures are not simply those of its parts. */
enum {
    WL_ROUTE_IS_USUAL,
    WL_ROUTE_IS_ODD,    /* it is a core's own traffic, or one part crosses a resource twice */
    WL_ROUTE_COMES_BACK /* both parts are in one node, and may share resources */
};

typedef struct {
    WlWay way;
    guint8 inside_count; /* 2: its way out and its way in; or only 1 */
    guint8 is_unusual;   /* one of the above */
    guint16 link_count;
    guint32 insides[2]; /* among the node graph's routes */
    guint32 nodes[2];
    guint32 links[WL_KEPT_LINKS]; /* use wl_route_links() */
} WlRoute;

/* Of a long transfer. */
typedef struct {
    WlTime latency;         /* of the first bit, from memory to memory */
    WlTime fabric_latency;  /* the part of it in links and switches */
    double cost;            /* picoseconds a byte at the slowest resource */
    double forwarding_cost; /* picoseconds a byte of one packet, in store-and-forward switches */
    double fabric_cost;     /* picoseconds a byte at the slowest link */
} WlRouteFigures;

void wl_route_find(WlCluster *cluster, WlWay way, WlRoute *route);

/* For wl_route_links(). */
const guint32 *wl_route_find_links(WlCluster *cluster, const WlRoute *route);

/* The topology's links, until another route is used. */
static inline const guint32 *wl_route_links(WlCluster *cluster, const WlRoute *route)
{
    return G_LIKELY(route->link_count <= WL_KEPT_LINKS) ? route->links
                                                        : wl_route_find_links(cluster, route);
}

static inline const WlNodeRoute *wl_route_inside(const WlCluster *cluster, const WlRoute *route,
                                                 guint32 part)
{
    return &cluster->node_routes[route->insides[part]];
}

/* Routes with the same number, unless that is 0, give every transfer the same times. */
static inline guint64 wl_route_likeness(const WlCluster *cluster, const WlRoute *route)
{
    G_STATIC_ASSERT(WL_LONGEST_ROUTE < 1 << 8 && WL_VIA_REDUCE < 1 << 5);
    if (route->link_count && (!(cluster->link_cost > 0) || cluster->link_latencies))
        return 0;
    return (guint64)route->insides[1] << 40 | (guint64)route->insides[0] << 16 |
           (guint64)route->link_count << 8 | (guint64)route->way.via << 3 |
           (guint64)route->is_unusual << 1 | 1;
}

/* Sets the hops of a long transfer's path, and none of its figures. */
void wl_route_lay(WlCluster *cluster, const WlRoute *route, WlPath *path);

/* As wl_cluster_packet_path(). */
void wl_route_lay_packet(WlCluster *cluster, const WlRoute *route, WlBytes bytes, WlBytes wire,
                         WlPath *path);

WlRouteFigures wl_route_measure(WlCluster *cluster, const WlRoute *route);

/* The picoseconds that one transfer takes at the slowest resource inside its nodes, with each bus's
 * packets counted exactly. Not for a core's own traffic. */
double wl_route_node_time(WlCluster *cluster, const WlRoute *route, WlBytes bytes);

/* As wl_cluster_far_fetch(). */
WlTime wl_route_far_fetch(const WlCluster *cluster, const WlRoute *route, WlBytes payload);

/* Adds to `carried`, by resource, what bytes that cross the fabric load inside one of its nodes. */
void wl_route_count_inside(const WlCluster *cluster, guint32 inside, guint32 node, double bytes,
                           double *carried);

/* For cluster.c. */
WlRouteTimes *wl_route_times_new(const WlNodeGraph *graph);
