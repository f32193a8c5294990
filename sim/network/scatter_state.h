/* What the files of the flow model's scattering share. */
#pragma once
#include "network/scatter.h"
#include "system/fabric/shape.h"

/* `own` is the part of `weight` for which the resource is the narrowest that the bytes cross. */
typedef struct {
    guint32 resource;
    gboolean is_inside; /* between switches */
    double weight, own;
} WlStrand;

typedef struct {
    WlStrand *strands;
    guint32 length, room;
    gboolean has_choice; /* and adapts */
    double piece;
    double moved, moved_at_look; /* with that piece */
} WlScattered;

struct WlScatter {
    WlCluster *cluster;
    WlTopology *topology;
    guint32 first_pool, resources;
    double *costs;
    double *loads;         /* by resource: the weights of the running flows */
    guint32 *first_member; /* by pool, and one more: where its links start in `members` */
    guint32 *members;
    guint32 *turns;  /* by pool: the member that is next told of bytes */
    guint32 *places; /* by resource: its strand in the flow that is being divided, plus 1 */
    GArray *flows;   /* WlScattered */
    GArray *hops;    /* WlHop */
    GArray *routes;  /* WlStrand: those of the candidates, one after another */
    guint64 draws;
};

/* Sets the resources, costs and members of the pools. */
void wl_scatter_make_pools(WlScatter *scatter);

/* Writes the resources that link `index` of a route counts against, narrowest first. */
static inline guint32 wl_scatter_pool(const WlScatter *scatter, const guint32 *links,
                                      guint32 length, guint32 index, guint32 *resources)
{
    const WlTopology *topology = scatter->topology;
    guint place = (index == 1 ? WL_AT_START : 0) | (index + 2 == length ? WL_AT_END : 0);
    resources[0] = links[index];
    guint32 count =
        topology->shape->pool ? topology->shape->pool(topology, links[index], place, resources) : 1;
    for (guint32 i = 0; i < count; i++)
        resources[i] += resources[i] < topology->links ? scatter->cluster->first_link
                                                       : scatter->first_pool - topology->links;
    return count;
}

static inline gboolean wl_scatter_is_link(const WlScatter *scatter, guint32 resource)
{
    return resource >= scatter->cluster->first_link && resource < scatter->cluster->resources;
}

static inline guint64 wl_scatter_draw(WlScatter *scatter)
{
    return wl_random(scatter->topology->seed, scatter->draws++) >> 33;
}
