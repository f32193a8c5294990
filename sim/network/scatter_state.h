/* What the files of the flow model's scattering share. */
#pragma once
#include "network/scatter.h"
#include "system/fabric/shape.h"

/* `own` is the part of `weight` for which the resource is the narrowest that the bytes cross. */
typedef struct {
    guint32 resource;
    gboolean is_inside; /* between switches */
    double weight, own;
} WlScatterStrand;

typedef struct {
    WlScatterStrand *strands;
    guint32 length, room;
    gboolean has_choice; /* and adapts */
    double piece;
    double moved, moved_at_look; /* with that piece */
} WlScattered;

typedef struct WlScatterChoice WlScatterChoice;

struct WlScatter {
    WlCluster *cluster;
    WlTopology *topology;
    guint32 first_pool, resources;
    double *costs;
    double *loads;         /* by resource: the weights of the running flows */
    guint32 *first_member; /* by pool, and one more: where its links start in `members` */
    guint32 *members;
    guint32 *turns; /* by pool: the member that is next told of bytes */
    GArray *flows;  /* WlScattered */
    GArray *hops;   /* WlHop */
    WlScatterChoice *choice;
    guint64 draws;
};

/* Sets the resources, costs and members of the pools. */
void wl_scatter_make_pools(WlScatter *scatter);

/* Room to work in while a flow is divided. */
WlScatterChoice *wl_scatter_choice_new(guint32 resources);
void wl_scatter_choice_free(WlScatterChoice *choice);

/* Gives a flow, which has no strands, those of its routes, and adds them to the loads. `neighbours`
 * is how many flows leave its port, with itself. */
void wl_scatter_divide(WlScatter *scatter, WlScattered *flow, WlWay way, guint32 neighbours);

gboolean wl_scatter_is_crowded_inside(const WlScatter *scatter, const WlScattered *flow);

/* The resource of what a shape's pool() wrote. */
static inline guint32 wl_scatter_resource(const WlScatter *scatter, guint32 shared)
{
    guint32 links = scatter->topology->links;
    return shared + (shared < links ? scatter->cluster->first_link : scatter->first_pool - links);
}

/* Loads are sums of fractions. */
#define WL_LOAD_ROUNDING 1e-6

/* Writes what link `index` of a route counts against, as a shape's pool() does. */
static inline guint32 wl_pools_of_link(const WlTopology *topology, const guint32 *links,
                                       guint32 length, guint32 index, guint32 *shared)
{
    guint place = (index == 1 ? WL_AT_START : 0) | (index + 2 == length ? WL_AT_END : 0);
    shared[0] = links[index];
    return topology->shape->pool ? topology->shape->pool(topology, links[index], place, shared) : 1;
}

/* The narrowest of those, as a resource. */
static inline guint32 wl_scatter_pool(const WlScatter *scatter, const guint32 *links,
                                      guint32 length, guint32 index)
{
    guint32 shared[WL_MOST_POOLS];
    wl_pools_of_link(scatter->topology, links, length, index, shared);
    return wl_scatter_resource(scatter, shared[0]);
}

static inline gboolean wl_scatter_is_link(const WlScatter *scatter, guint32 resource)
{
    return resource >= scatter->cluster->first_link && resource < scatter->cluster->resources;
}

static inline guint64 wl_scatter_draw(WlScatter *scatter)
{
    return wl_random(scatter->topology->seed, scatter->draws++) >> 33;
}
