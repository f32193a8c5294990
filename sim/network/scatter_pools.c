/* The pools' links and capacities, and the bytes that each link is taken to carry. */
#include "base/warnings.h"
#include "network/scatter_state.h"
#include "system/fabric/damage.h"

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

/* Under other routings a pool is held back by its slowest link, which hides nothing. */
static gboolean is_avoided(const WlTopology *topology, guint32 cable)
{
    double speed = wl_damage_speed(topology, 2 * cable);
    return speed == 0 || (speed < 1 && topology->routing == WL_ROUTE_ADAPTIVE);
}

/* Whether two cables that traffic avoids have no end in common, so that what is left of one leaf's
 * uplinks may not meet what is left of another's. All lose alike by a whole switch at the top. */
static gboolean has_crossed_faults(const WlTopology *topology)
{
    g_autofree guint8 *is_needed = g_new0(guint8, topology->vertices);
    for (guint32 i = 0; i < topology->cables; i++) {
        WlCable cable = topology->shape->cable(topology, i);
        is_needed[MIN(cable.ends[0], cable.ends[1])] = TRUE;
        is_needed[MAX(cable.ends[0], cable.ends[1])] |= !is_avoided(topology, i);
    }
    WlCable first = {0};
    guint common = 3; /* a bit for each end of the first that all the others have */
    for (guint32 i = 0; i < topology->cables && common; i++) {
        WlCable cable = topology->shape->cable(topology, i);
        if (!is_avoided(topology, i) || (!cable.tier && topology->lanes == 1) ||
            !is_needed[MAX(cable.ends[0], cable.ends[1])])
            continue;
        if (first.ends[0] == first.ends[1])
            first = cable;
        for (guint end = 0; end < 2; end++)
            if (first.ends[end] != cable.ends[0] && first.ends[end] != cable.ends[1])
                common &= ~(1U << end);
    }
    return !common;
}

static void warn_of_crossed_faults(const WlScatter *scatter)
{
    const WlTopology *topology = scatter->topology;
    gboolean has_leaves =
        topology->shape->layout == WL_LAYOUT_LEVELS || topology->shape == &wl_dragonfly_plus;
    if (topology->damage && topology->pools && has_leaves && has_crossed_faults(topology))
        wl_warn(
            scatter->cluster->warnings,
            "the flow model lets two leaves use all their sound uplinks, even where faults "
            "leave them few spines in common, so it may be too fast; check with --model packet");
}

void wl_scatter_make_pools(WlScatter *scatter)
{
    warn_of_crossed_faults(scatter);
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
