#include "system/placement.h"

WlPlacement *wl_placement_new_listed(guint32 ranks, const guint32 *nodes)
{
    WlPlacement *placement = g_new0(WlPlacement, 1);
    placement->ranks = ranks;
    placement->seats = g_new(WlSeat, ranks);
    for (guint32 rank = 0; rank < ranks; rank++)
        placement->span = MAX(placement->span, nodes[rank] + 1);
    g_autofree guint32 *taken = g_new0(guint32, placement->span + 1);
    for (guint32 rank = 0; rank < ranks; rank++) {
        guint32 node = nodes[rank];
        placement->seats[rank] = (WlSeat){node, taken[node]++};
        placement->nodes += taken[node] == 1;
        placement->ppn = MAX(placement->ppn, taken[node]);
    }
    return placement;
}

/* Rank r goes to node floor(r * numerator / denominator). */
static WlPlacement *place_in_ratio(guint32 ranks, guint64 numerator, guint64 denominator)
{
    g_autofree guint32 *nodes = g_new0(guint32, ranks);
    for (guint32 rank = 0; rank < ranks; rank++)
        nodes[rank] = (guint32)(rank * numerator / denominator);
    return wl_placement_new_listed(ranks, nodes);
}

WlPlacement *wl_placement_new_block(guint32 ranks, guint32 ppn)
{
    return place_in_ratio(ranks, 1, ppn);
}

WlPlacement *wl_placement_new_even(guint32 ranks, guint32 nodes)
{
    return place_in_ratio(ranks, nodes, ranks);
}

WlPlacement *wl_placement_new_full(guint32 ranks, const WlSystem *system)
{
    g_autofree guint32 *nodes = g_new0(guint32, ranks);
    for (guint32 rank = 0, node = 0, taken = 0; rank < ranks; rank++) {
        nodes[rank] = node;
        if (++taken == wl_system_node_cores(system, node)) {
            node++;
            taken = 0;
        }
    }
    return wl_placement_new_listed(ranks, nodes);
}

void wl_seats_find_fullest(const WlSeat *seats, guint32 count, const WlSystem *system,
                           guint32 *ranks, guint32 *cores)
{
    *ranks = 0;
    *cores = 1;
    for (const WlSeat *seat = seats; seat < seats + count; seat++) {
        guint32 own = wl_system_usable_cores_of(system, seat->node);
        if ((seat->core + 1ULL) * *cores > (guint64)*ranks * own) {
            *ranks = seat->core + 1;
            *cores = own;
        }
    }
}

void wl_placement_free(WlPlacement *placement)
{
    g_free(placement->seats);
    g_free(placement);
}
