#include "mpi/coll/layout.h"

#include "base/map.h"

/* Numbers the nodes as they first appear, and counts each one's members. */
static guint32 number_nodes(guint32 size, const guint32 *ranks, const WlSeat *seats,
                            guint32 *node_of, guint32 *counts)
{
    WlMap numbers = {0};
    for (guint32 member = 0; member < size; member++) {
        WlMapSlot *slot =
            wl_map_claim(&numbers, (WlKey){seats[ranks ? ranks[member] : member].node, 0});
        if (!slot->value)
            slot->value = numbers.count;
        node_of[member] = slot->value - 1;
        counts[node_of[member]]++;
    }
    guint32 nodes = numbers.count;
    wl_map_clear(&numbers);
    return nodes;
}

WlLayout *wl_layout_new(guint32 size, const guint32 *ranks, const WlSeat *seats, guint32 leaders)
{
    WlLayout *layout = g_new0(WlLayout, 1);
    layout->order = g_new0(guint32, size);
    layout->bounds = g_new0(guint32, (gsize)size + 1);
    layout->group = g_new0(guint32, size);
    layout->position = g_new0(guint32, size);
    g_autofree guint32 *node_of = g_new0(guint32, size);
    g_autofree guint32 *counts = g_new0(guint32, size);
    g_autofree guint32 *next_free = g_new0(guint32, size);
    layout->nodes = number_nodes(size, ranks, seats, node_of, counts);
    for (guint32 node = 0, start = 0; node < layout->nodes; start += counts[node++]) {
        guint32 groups = MIN(leaders, counts[node]);
        for (guint64 i = 0; i < groups; i++)
            layout->bounds[layout->groups++] = start + (guint32)(i * counts[node] / groups);
        layout->ppn = MAX(layout->ppn, counts[node]);
        next_free[node] = start;
    }
    layout->bounds[layout->groups] = size;
    for (guint32 member = 0; member < size; member++) {
        layout->position[member] = next_free[node_of[member]]++;
        layout->order[layout->position[member]] = member;
    }
    for (guint32 group = 0; group < layout->groups; group++)
        for (guint32 at = layout->bounds[group]; at < layout->bounds[group + 1]; at++)
            layout->group[layout->order[at]] = group;
    return layout;
}

void wl_layout_shrink(WlLayout *layout)
{
    g_clear_pointer(&layout->order, g_free);
    g_clear_pointer(&layout->bounds, g_free);
    g_clear_pointer(&layout->group, g_free);
    g_clear_pointer(&layout->position, g_free);
}

void wl_layout_free(WlLayout *layout)
{
    wl_layout_shrink(layout);
    g_free(layout);
}
