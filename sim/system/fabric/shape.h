/* What each kind of topology gives to topology.c, and the helpers that they share. */
#pragma once
#include "base/random.h"
#include "system/topology.h"

#define WL_ROUTINGS(routing) (1U << (routing))
#define WL_ROUTINGS_OF_ALL                                                                         \
    (WL_ROUTINGS(WL_ROUTE_ECMP) | WL_ROUTINGS(WL_ROUTE_MINIMAL) | WL_ROUTINGS(WL_ROUTE_SPRAY) |    \
     WL_ROUTINGS(WL_ROUTE_ADAPTIVE))

/* Where a link lies in a route: next to the first or the last endpoint's link, or on a detour. */
enum { WL_AT_START = 1, WL_AT_END = 2, WL_ON_DETOUR = 4 };

enum { WL_MOST_POOLS = 4, WL_MOST_DRAWS = 64 };

typedef struct {
    guint32 ends[2]; /* link 2c + i leaves end i */
    guint32 tier;
    guint32 parallel; /* 0 if it alone joins its ends, and otherwise which it is, from 1 */
} WlCable;

/* A switch's place in a drawing. Groups stand side by side, and rows above each other. */
typedef struct {
    guint32 row, group;
} WlSpot;

struct WlShape {
    const char *name;
    int usual_routing;
    guint32 routings;
    const char *const *keys; /* the settings that shape it, without "fabric." */

    /* Takes wl_topology_new()'s arguments. */
    WlTopology *(*build)(const WlSystem *, guint32, GPtrArray *, GError **);
    WlCable (*cable)(const WlTopology *topology, guint32 cable);
    char *(*name_switch)(const WlTopology *topology, guint32 index);

    /* The rest may be NULL. */
    void (*clear)(WlTopology *topology);
    char *(*name_endpoint)(const WlTopology *topology, guint32 vertex);
    guint32 (*adversary)(const WlTopology *topology, guint32 nodes, guint32 node);

    /* A pool is a set of links that scattered packets load evenly, so that the flow model may treat
     * it as one. Writes what a link at that place counts against, narrowest first, and returns how
     * many: itself, or pool p as topology->links + p. At WL_AT_START | WL_AT_END a link names every
     * pool that holds it. */
    guint32 (*pool)(const WlTopology *topology, guint32 link, guint place, guint32 *shared);

    /* How many successive draws cover a pair's routes, when links are pooled; 1 if NULL. */
    guint32 (*count_draws)(WlTopology *topology, guint32 from, guint32 to, gboolean detour);

    /* Closed forms for the undamaged fabric, in links; 0 where there is none. */
    guint32 (*diameter)(const WlTopology *topology);
    double (*bisection)(const WlTopology *topology);
};

extern const WlShape wl_single_switch, wl_fat_tree, wl_rail_optimised, wl_multi_plane, wl_graph;

/* A zeroed struct of `size` bytes that begins with a WlTopology, whose links are all alike and
 * whose endpoints are the ports of that many nodes. */
void *wl_topology_start(gsize size, const WlSystem *system, guint32 nodes);

/* Takes the name. */
void wl_topology_add_tier(WlTopology *topology, char *name);

/* Refuses the value of a setting, and returns FALSE. */
gboolean wl_fabric_refuse(const WlSystem *system, const char *key, GError **error,
                          const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A number for choosing a pair of ports' fixed route among equal ones: a hash of both, or else
 * `destination`. */
static inline guint32 wl_topology_spread(const WlTopology *topology, guint32 from, guint32 to,
                                         guint32 destination)
{
    return topology->routing == WL_ROUTE_ECMP
               ? (guint32)wl_random(topology->seed, (guint64)from << 32 | to)
               : destination;
}

static inline guint32 wl_divide_up(guint32 a, guint32 b)
{
    return (guint32)(((guint64)a + b - 1) / b);
}

/* Takes a choice among `count` from the high bits of *bits, and leaves the rest for the next. */
static inline guint32 wl_take_choice(guint64 *bits, guint32 count)
{
    guint32 choice = (guint32)((*bits >> 32) * count >> 32);
    *bits = *bits * 0x5851f42d4c957f2dU + 1;
    return choice;
}
