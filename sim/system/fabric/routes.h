/* The `routes` topology, as arcs between points. An arc crosses any number of links.
 *
 *   routes_lists.c  reads the lists
 *   routes_paths.c  finds paths
 *   routes.c        checks them, and is the topology */
#pragma once
#include "base/map.h"
#include "system/fabric/shape.h"

typedef enum { WL_LINK_DUPLEX, WL_LINK_SHARED, WL_LINK_UNSHARED } WlLinkSharing;

typedef struct {
    const char *name; /* NULL for a cable of one route */
    guint32 ends[2];  /* of the first route that takes it */
    WlRate bandwidth;
    WlTime latency;
    WlLinkSharing sharing;
    guint32 copies; /* of an unshared link: this and the cables after it, one for each sender */
    gboolean is_copy, is_placed;
} WlRoutedCable;

typedef struct {
    guint32 first, count; /* in `steps` */
} WlSteps;

typedef struct {
    guint32 from, to;
    guint32 cost;
    WlSteps steps;
} WlArc;

typedef struct {
    guint32 hosts;
    GPtrArray *names;  /* by point; the hosts come first */
    GArray *crossings; /* WlSteps, by point: what all traffic there takes */
    GArray *cables;    /* WlRoutedCable */
    GArray *arcs;      /* WlArc */
    GArray *steps;     /* links */
} WlRouteLists;

/* Whether or not it succeeds, the lists are then to be cleared. */
gboolean wl_route_lists_read(WlRouteLists *lists, const WlSystem *system, GError **error);
void wl_route_lists_clear(WlRouteLists *lists);

#define WL_NO_PATH G_MAXUINT16

/* Arcs by the point at one of their ends. */
typedef struct {
    guint32 *first; /* by point, and one more */
    guint32 *arcs;
} WlArcIndex;

typedef struct WlSpur WlSpur;
typedef struct WlCoreExit WlCoreExit;

typedef struct {
    WlTopology topology;
    WlRouteLists lists;
    WlArcIndex exits, entries;
    WlSpur *spurs;          /* by point */
    WlCoreExit *core_exits; /* in the order of `exits` */
    gboolean has_copies;    /* of some link */
    guint32 core_points;
    const guint16 **costs; /* by destination, then by point, both numbered within the core */
    GPtrArray *tables;     /* that those point to */
    WlMap table_numbers;   /* by a digest of a destination's entries */
} WlRoutes;

static inline const WlArc *wl_routes_arc(const WlRoutes *routes, guint32 arc)
{
    return &g_array_index(routes->lists.arcs, WlArc, arc);
}

static inline WlSteps wl_routes_crossing(const WlRoutes *routes, guint32 point)
{
    return g_array_index(routes->lists.crossings, WlSteps, point);
}

static inline const WlRoutedCable *wl_routes_cable(const WlTopology *topology, guint32 link)
{
    return &g_array_index(((const WlRoutes *)topology)->lists.cables, WlRoutedCable, link / 2);
}

/* Whether a cable of any topology only stands for another sender's use of an unshared link. */
static inline gboolean wl_cable_is_copy(const WlTopology *topology, guint32 cable)
{
    return topology->shape == &wl_routes && wl_routes_cable(topology, 2 * cable)->is_copy;
}

/* Indexes every arc. */
void wl_routes_index(WlRoutes *routes);

/* Each point's least cost to the target, or with `exits` from it. `lengths`, if given, gets the
 * most links on such a path. */
guint16 *wl_routes_find_costs(const WlRoutes *routes, const WlArcIndex *index, guint32 target,
                              guint32 *lengths);

/* Prepares to find paths, and leaves only the core's arcs in the indexes. */
void wl_routes_prepare(WlRoutes *routes);
void wl_routes_clear_paths(WlRoutes *routes);

/* Writes the links from one host to another, and returns how many. */
guint32 wl_routes_path(WlRoutes *routes, guint32 sender, guint32 host, guint64 spread,
                       guint32 *links);
