/* The pools' links and capacities, and the bytes that each link is taken to carry. */
#include "network/scatter_state.h"

/* A larger pool's links take turns, this many at a time. */
enum { MOST_TOLD = 64 };

static void list_members(WlScatter *scatter, gboolean only_counts)
{
    const WlTopology *topology = scatter->topology;
    for (guint32 link = 0; topology->pools && link < topology->links; link++) {
        guint32 shared[WL_MOST_POOLS];
        guint32 count = wl_topology_is_live(topology, link)
                            ? topology->shape->pool(topology, link, WL_AT_START | WL_AT_END, shared)
                            : 0;
        for (const guint32 *next = shared; next < shared + count; next++) {
            if (*next < topology->links)
                continue;
            guint32 *first = &scatter->first_member[*next - topology->links];
            if (only_counts)
                first[2]++;
            else
                scatter->members[first[1]++] = link;
        }
    }
}

static double cost_of_pool(const WlScatter *scatter, guint32 pool)
{
    const double *costs = scatter->costs + scatter->cluster->first_link;
    guint32 first = scatter->first_member[pool], end = scatter->first_member[pool + 1];
    double slowest = 0, capacity = 0;
    for (guint32 i = first; i < end; i++) {
        slowest = MAX(slowest, costs[scatter->members[i]]);
        capacity += 1 / costs[scatter->members[i]];
    }
    if (first == end)
        return 0;
    return scatter->topology->routing == WL_ROUTE_ADAPTIVE ? 1 / capacity : slowest / (end - first);
}

void wl_scatter_make_pools(WlScatter *scatter)
{
    guint32 pools = scatter->topology->pools;
    scatter->first_pool = wl_cluster_shared(scatter->cluster);
    scatter->resources = scatter->first_pool + pools;
    scatter->first_member = g_new0(guint32, pools + 2);
    scatter->turns = g_new0(guint32, pools);
    list_members(scatter, TRUE);
    for (guint32 pool = 1; pool <= pools; pool++)
        scatter->first_member[pool + 1] += scatter->first_member[pool];
    scatter->members = g_new0(guint32, scatter->first_member[pools + 1] + 1);
    list_members(scatter, FALSE);
    scatter->costs = g_new(double, scatter->resources);
    memcpy(scatter->costs, scatter->cluster->costs, scatter->first_pool * sizeof(double));
    for (guint32 pool = 0; pool < pools; pool++)
        scatter->costs[scatter->first_pool + pool] = cost_of_pool(scatter, pool);
}

static void trace_pool(WlScatter *scatter, guint32 pool, double bytes, WlCrossed crossed,
                       void *context)
{
    const guint32 *members = scatter->members + scatter->first_member[pool];
    guint32 count = scatter->first_member[pool + 1] - scatter->first_member[pool];
    guint32 told = MIN(count, MOST_TOLD);
    guint32 *turn = &scatter->turns[pool];
    double pool_cost = scatter->costs[scatter->first_pool + pool];
    // cppcheck-suppress knownConditionTrueFalse ; it misreads MIN
    for (guint32 i = 0; i < told; i++) {
        guint32 link = members[*turn];
        double share = scatter->topology->routing == WL_ROUTE_ADAPTIVE
                           ? pool_cost / scatter->costs[scatter->cluster->first_link + link] * count
                           : 1;
        crossed(context, link, bytes * share / told);
        *turn = *turn + 1 < count ? *turn + 1 : 0;
    }
}

void wl_scatter_trace(WlScatter *scatter, guint32 flow, double bytes, WlCrossed crossed,
                      void *context)
{
    const WlScattered *own = &g_array_index(scatter->flows, WlScattered, flow);
    for (const WlScatterStrand *next = own->strands; next < own->strands + own->length; next++) {
        if (next->resource < scatter->first_pool)
            crossed(context, next->resource - scatter->cluster->first_link, bytes * next->own);
        else if (next->own > 0)
            trace_pool(scatter, next->resource - scatter->first_pool, bytes * next->own, crossed,
                       context);
    }
}
