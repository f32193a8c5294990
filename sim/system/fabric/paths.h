/* Shortest paths over any topology's live links, found by search. Only switches forward.
 *
 * Distances to a vertex are found when it is first a destination. Endpoints with one cable share
 * those of their switch, and so do vertices that are cabled to the same switches, as the leaves of
 * a tree's pod are. */
#pragma once
#include "base/map.h"
#include "system/topology.h"

#define WL_FAR_AWAY G_MAXUINT8

typedef struct {
    guint32 link, vertex;
} WlExit;

typedef struct {
    guint32 first_switch, vertices;
    guint32 *first_exit; /* by vertex, and one more: where its links start in `exits` */
    WlExit *exits;
    const guint8 **distances; /* by destination, then by switch; a switch's own entry is not 0 */
    GPtrArray *tables;        /* that those point to */
    WlMap table_numbers;      /* by a digest of a destination's switches */
} WlPaths;

WlPaths *wl_paths_new(const WlTopology *topology);
void wl_paths_free(WlPaths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlPaths, wl_paths_free)

/* The switch that an endpoint's one cable leads to; otherwise the vertex itself. */
guint32 wl_paths_anchor(const WlPaths *paths, guint32 vertex);

/* The links on a shortest path between two vertices; WL_FAR_AWAY if no route is short enough. */
guint32 wl_paths_distance(WlPaths *paths, guint32 from, guint32 to);

/* Writes the links of a shortest path, which must exist, and returns how many. Where several links
 * lead nearer, the next digit of `spread` chooses. Sets *choices, unless it is NULL, to how many
 * values of `spread` it tells apart. */
guint32 wl_paths_route(WlPaths *paths, guint32 from, guint32 to, guint64 spread, guint32 *links,
                       double *choices);

/* Refuses a fabric in which some endpoint cannot reach another, and names the nodes cut off. */
gboolean wl_paths_check(WlPaths *paths, const WlTopology *topology, GError **error);
