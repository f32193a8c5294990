/* The fabric's cables and switches, and the routes through them.
 *
 * A port is one NIC's place on the fabric: node * NICs a node + NIC. Links 2c and 2c + 1 are the
 * two directions of cable c. A vertex is an endpoint (a port, or in a graph a whole node) or a
 * switch. A new topology is one file in fabric/ that defines a WlShape, and one row in topology.c.
 *
 * Routing may fill caches, so a topology belongs to one thread. */
#pragma once
#include "system/system.h"

#define WL_LONGEST_ROUTE 200
#define WL_MOST_TIERS 30

typedef struct WlTopology WlTopology;
typedef struct WlShape WlShape;
typedef struct WlDamage WlDamage;

struct WlTopology {
    const WlSystem *system;
    const WlShape *shape;
    guint32 nodes;
    guint32 switches; /* to be bought: one vertex may stand for a chassis of several */
    guint32 cables;
    guint32 links;
    guint32 first_switch; /* the vertices below it are endpoints */
    guint32 vertices;     /* in a tree, a higher level has higher numbers */
    guint32 lanes;        /* how many cables share one port's bandwidth and price; mostly 1 */
    guint32 networks;     /* port p reaches only those equal to it modulo this; mostly 1 */
    guint32 pools;        /* see fabric/shape.h */
    int routing;          /* WL_ROUTE_..., and never WL_ROUTE_AUTO */
    gboolean has_detours; /* whether a drawn detour differs from a minimal route */
    guint32 tier_count;
    guint32 global_tier;             /* between a dragonfly's groups; 0 if there is none */
    char *tier_names[WL_MOST_TIERS]; /* tier 0 is the links of endpoints */
    char *summary;                   /* for people */
    guint64 seed;                    /* of hashed routes */
    WlDamage *damage;                /* NULL if nothing is slowed or removed */

    void (*describe)(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency);
    /* NULL, or what describe() was before groups of nodes were given their own bandwidths. */
    void (*unmixed)(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency);

    /* Writes the links of the pair of ports' one fixed route, and returns how many. A switch stands
     * between each two. Under Valiant routing it is a detour. */
    guint32 (*route)(WlTopology *topology, guint32 from, guint32 to, guint32 *links);

    /* See wl_topology_draw_route(). */
    guint32 (*draw)(WlTopology *topology, guint32 from, guint32 to, guint64 draw, gboolean detour,
                    guint32 *links);

    /* For people. */
    char *(*name)(const WlTopology *topology, guint32 link);
};

/* Sets fabric->shape and fabric->routing from their names. Returns the key at fault, or NULL. */
const char *wl_topology_choose(WlSystem *system, GError **error);

/* Whether the fabric has that topology, given by its usual name. */
gboolean wl_fabric_is(const WlFabric *fabric, const char *topology);

const char *wl_routing_name(int routing);

/* Whether one message's packets take several routes. */
static inline gboolean wl_routing_scatters(int routing)
{
    return routing >= WL_ROUTE_SPRAY;
}

/* A topology with room for a job of that many nodes. It borrows the system. */
WlTopology *wl_topology_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                            GError **error);
void wl_topology_free(WlTopology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTopology, wl_topology_free)

/* The vertices that a link leaves and enters. */
void wl_topology_ends(const WlTopology *topology, guint32 link, guint32 *from, guint32 *to);

/* As route(), but one of the minimal routes, chosen by the random number `draw`; or with `detour`,
 * a route through a random intermediate (Valiant). Successive numbers give different routes. */
static inline guint32 wl_topology_draw_route(WlTopology *topology, guint32 from, guint32 to,
                                             guint64 draw, gboolean detour, guint32 *links)
{
    return topology->draw(topology, from, to, draw, detour, links);
}

/* The port at which a route from `from` to `to` ends: `to`, unless that is in another plane. */
static inline guint32 wl_topology_meet(const WlTopology *topology, guint32 from, guint32 to)
{
    return to - to % topology->networks + from % topology->networks;
}

guint32 wl_topology_tier(const WlTopology *topology, guint32 link);

/* The node that `node` sends to in this topology's worst permutation of the first `nodes`. */
guint32 wl_topology_adversary(const WlTopology *topology, guint32 nodes, guint32 node);

/* Whether the link has not been removed. No route uses one that has. */
gboolean wl_topology_is_live(const WlTopology *topology, guint32 link);

/* For people, and for naming failures. */
char *wl_topology_name_vertex(const WlTopology *topology, guint32 vertex);
