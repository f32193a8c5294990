/* A scattered flow from its start to its end. */
#include "network/scatter_state.h"

/* An adaptive flow looks at the load again when it has moved this much more, and half as much
 * again as it had. */
#define LEAST_PIECE 32768.0

WlScatter *wl_scatter_new(WlCluster *cluster)
{
    if (!wl_routing_scatters(cluster->topology->routing))
        return NULL;
    WlScatter *scatter = g_new0(WlScatter, 1);
    scatter->cluster = cluster;
    scatter->topology = cluster->topology;
    wl_scatter_make_pools(scatter);
    scatter->loads = g_new0(double, scatter->resources);
    scatter->flows = g_array_new(FALSE, TRUE, sizeof(WlScattered));
    scatter->hops = g_array_new(FALSE, FALSE, sizeof(WlHop));
    scatter->choice = wl_scatter_choice_new(scatter->topology->links + scatter->topology->pools);
    return scatter;
}

void wl_scatter_free(WlScatter *scatter)
{
    for (guint i = 0; i < scatter->flows->len; i++)
        g_free(g_array_index(scatter->flows, WlScattered, i).strands);
    g_array_unref(scatter->flows);
    g_array_unref(scatter->hops);
    wl_scatter_choice_free(scatter->choice);
    g_free(scatter->costs);
    g_free(scatter->loads);
    g_free(scatter->first_member);
    g_free(scatter->members);
    g_free(scatter->turns);
    g_free(scatter);
}

const double *wl_scatter_costs(const WlScatter *scatter, guint32 *count)
{
    *count = scatter->resources;
    return scatter->costs;
}

static void give_back(WlScatter *scatter, WlScattered *flow)
{
    for (const WlScatterStrand *next = flow->strands; next < flow->strands + flow->length; next++) {
        double *load = &scatter->loads[next->resource];
        *load = *load - next->weight > WL_LOAD_ROUNDING ? *load - next->weight : 0;
    }
    flow->length = 0;
}

/* The more flows a port has, the fewer routes each needs for their sum to be even. */
static guint32 count_neighbours(const WlScatter *scatter, const WlPath *path)
{
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (wl_scatter_is_link(scatter, hop->resource))
            return (guint32)(scatter->loads[hop->resource] + 0.5) + 1;
    return 1;
}

const WlHop *wl_scatter_begin(WlScatter *scatter, guint32 flow, WlWay way, const WlPath *path,
                              guint32 *length)
{
    if (flow >= scatter->flows->len)
        g_array_set_size(scatter->flows, flow + 1);
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    give_back(scatter, own);
    wl_scatter_divide(scatter, own, way, count_neighbours(scatter, path));
    if (scatter->hops->len < path->length + own->length)
        g_array_set_size(scatter->hops, path->length + own->length);
    WlHop *hops = (WlHop *)(void *)scatter->hops->data;
    *length = 0;
    for (const WlHop *hop = path->hops; hop < path->hops + path->length; hop++)
        if (!wl_scatter_is_link(scatter, hop->resource))
            hops[(*length)++] = *hop;
    for (const WlScatterStrand *next = own->strands; next < own->strands + own->length; next++)
        hops[(*length)++] = (WlHop){next->resource, next->weight};
    return hops;
}

void wl_scatter_end(WlScatter *scatter, guint32 flow)
{
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    give_back(scatter, own);
    own->moved = own->moved_at_look = 0;
}

double wl_scatter_cut(WlScatter *scatter, guint32 flow, double bytes)
{
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    double usual = MAX(LEAST_PIECE, floor(own->moved / 2));
    own->piece = own->has_choice && bytes > 1.5 * usual ? usual : bytes;
    own->moved += own->piece;
    return own->piece;
}

double wl_scatter_piece(const WlScatter *scatter, guint32 flow)
{
    return g_array_index(scatter->flows, WlScattered, flow).piece;
}

gboolean wl_scatter_is_stale(WlScatter *scatter, guint32 flow)
{
    WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    if (!own->has_choice || own->moved - own->moved_at_look < LEAST_PIECE)
        return FALSE;
    own->moved_at_look = own->moved;
    return wl_scatter_is_crowded_inside(scatter, own);
}
