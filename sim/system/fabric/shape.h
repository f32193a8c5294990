/* What each kind of topology gives to topology.c, and the helpers that they share. */
#pragma once
#include <math.h>

#include "base/random.h"
#include "system/topology.h"

#define WL_ROUTINGS(routing) (1U << (routing))
#define WL_ROUTINGS_OF_ALL                                                                         \
    (WL_ROUTINGS(WL_ROUTE_ECMP) | WL_ROUTINGS(WL_ROUTE_MINIMAL) | WL_ROUTINGS(WL_ROUTE_SPRAY) |    \
     WL_ROUTINGS(WL_ROUTE_ADAPTIVE))

/* Where a link lies in a route: next to the first or the last endpoint's link. */
enum { WL_AT_START = 1, WL_AT_END = 2 };

/* Marks on what a route counts against: that it lies between switches, and that it is not the
 * narrowest for its link. */
#define WL_POOL_INSIDE 0x80000000U
#define WL_POOL_WIDER 0x40000000U

enum { WL_MOST_POOLS = 4, WL_MOST_DRAWS = 64 };

typedef struct {
    guint32 ends[2]; /* link 2c + i leaves end i */
    guint32 tier;
    guint32 parallel; /* 0 if it alone joins its ends, and otherwise which it is, from 1 */
} WlCable;

/* How a drawing arranges groups: side by side, round a ring, or as planes of a grid. */
typedef enum { WL_LAYOUT_LEVELS, WL_LAYOUT_RING, WL_LAYOUT_GRID } WlLayout;

/* A switch's place in a drawing. Those with the same place stand in the order of their numbers. */
typedef struct {
    guint32 row, group;
} WlSpot;

struct WlShape {
    const char *name;
    int usual_routing;
    guint32 routings;
    const char *const *keys; /* the settings that shape it, without "fabric." */
    WlLayout layout;

    /* Takes wl_topology_new()'s arguments. The route() that it sets chooses by destination; ECMP
     * and Valiant replace it by a draw. */
    WlTopology *(*build)(const WlSystem *, guint32, GPtrArray *, GError **);
    WlCable (*cable)(const WlTopology *topology, guint32 cable);
    char *(*name_switch)(const WlTopology *topology, guint32 index);

    /* The rest may be NULL. */
    void (*clear)(WlTopology *topology);
    char *(*name_endpoint)(const WlTopology *topology, guint32 vertex);
    WlSpot (*spot)(const WlTopology *topology, guint32 index); /* else by distance from nodes */
    guint32 (*adversary)(const WlTopology *topology, guint32 nodes, guint32 node);

    /* A pool is a set of links that scattered packets load evenly, so that the flow model may treat
     * it as one. Writes what a link at that place counts against, narrowest first, and returns how
     * many: itself, or pool p as topology->links + p. At WL_AT_START | WL_AT_END a link names every
     * pool that holds it. */
    guint32 (*pool)(const WlTopology *topology, guint32 link, guint place, guint32 *shared);

    /* A quicker way to what pool() gives for each link of a drawn route in the undamaged fabric,
     * with its marks. */
    guint32 (*draw_pools)(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *shared);

    /* How many successive draws cover a pair's routes, when links are pooled; 1 if NULL. */
    guint32 (*count_draws)(WlTopology *topology, guint32 from, guint32 to, gboolean detour);

    /* Closed forms for the undamaged fabric, in links: a bound on the diameter, and the exact
     * bisection, or 0 where it has none. */
    guint32 (*diameter)(const WlTopology *topology);
    double (*bisection)(const WlTopology *topology);
};

extern const WlShape wl_single_switch, wl_fat_tree, wl_rail_optimised, wl_multi_plane, wl_dragonfly,
    wl_dragonfly_plus, wl_torus, wl_mesh, wl_hyperx, wl_graph, wl_routes;

/* Whether its cables are worked out from settings, and not listed one by one. */
static inline gboolean wl_shape_is_generated(const WlShape *shape)
{
    return shape != &wl_graph && shape != &wl_routes;
}

/* A zeroed struct of `size` bytes that begins with a WlTopology, whose links are all alike and
 * whose endpoints are the ports of that many nodes. */
void *wl_topology_start(gsize size, const WlSystem *system, guint32 nodes);

/* For a topology that lists its nodes: refuses a job, or a fabric.nodes, that does not fit them. */
gboolean wl_listed_nodes_check(const WlTopology *topology, guint32 job_nodes, GError **error);

/* For such a topology: gives a cable between those vertices the figures of the management network,
 * if the job uses that, or else the lower bandwidth that node.groups has for its ends. */
void wl_listed_cable_adjust(const WlSystem *system, guint32 nodes, const guint32 *ends,
                            WlRate *bandwidth, WlTime *latency);

/* Takes the name. */
void wl_topology_add_tier(WlTopology *topology, char *name);

/* Refuses a fabric that is too large to simulate. */
gboolean wl_topology_add_cables(WlTopology *topology, double count, GError **error);

/* Refuses the value of a setting, and returns FALSE. */
gboolean wl_fabric_refuse(const WlSystem *system, const char *key, GError **error,
                          const char *format, ...) G_GNUC_PRINTF(4, 5);

static inline guint32 wl_mark_pools(guint32 *shared, guint32 count, gboolean is_inside)
{
    for (guint32 i = 0; i < count; i++)
        shared[i] |= (is_inside ? WL_POOL_INSIDE : 0) | (i ? WL_POOL_WIDER : 0);
    return count;
}

static inline guint32 wl_divide_up(guint32 a, guint32 b)
{
    return (guint32)(((guint64)a + b - 1) / b);
}

/* A switch's ports, which may be without limit. */
static inline double wl_fabric_radix(const WlFabric *fabric)
{
    return fabric->switches.ports ? (double)fabric->switches.ports : (double)INFINITY;
}

static inline double wl_pairs_of(guint32 count)
{
    return count * (count - 1.0) / 2;
}

/* Numbers the pairs of different things, whichever comes first: 0-1, 0-2, 1-2, 0-3 and so on. */
static inline guint32 wl_pair_index(guint32 a, guint32 b)
{
    return MAX(a, b) * (MAX(a, b) - 1) / 2 + MIN(a, b);
}

static inline void wl_pair_at(guint32 index, guint32 *low, guint32 *high)
{
    *high = (guint32)((1 + sqrt(1 + 8.0 * index)) / 2);
    *low = index - *high * (*high - 1) / 2;
}

/* Of `count` things dealt in turn to `hands`, one that hand `first` got. */
static inline guint32 wl_choose_dealt(guint32 count, guint32 hands, guint32 first, guint32 spread)
{
    return first + spread % ((count - first - 1) / hands + 1) * hands;
}

/* Takes a choice among `count` from the high bits of *bits, and leaves the rest for the next. */
static inline guint32 wl_take_choice(guint64 *bits, guint32 count)
{
    guint32 choice = (guint32)((*bits >> 32) * count >> 32);
    *bits = *bits * 0x5851f42d4c957f2dU + 1;
    return choice;
}
