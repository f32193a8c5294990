/* To relax a resource is to fill it like water, as in sparse.c but with shares for flows: those
 * below the water keep their rates, its own group takes what is left, and the flows of any share
 * above the water move to its own group. */
#include <math.h>

#include "resource/grouped_state.h"

/* Moving one hop to another group costs about as much as looking at this many shares. */
enum { MOVE_WORK = 3 };

/* A group keeps its heaps' memory, and its place among the touched, when it is used again. */
guint32 wl_group_open(WlGrouped *grouped, guint32 resource, double level)
{
    guint32 index = wl_pool_take(&grouped->groups);
    WlGroup *group = wl_group_touch(grouped, index);
    group->resource = resource;
    group->level = level;
    group->served = 0;
    group->due = WL_NOT_DUE;
    grouped->resources[resource].group = index;
    return index;
}

static guint32 find_share(WlGrouped *grouped, guint32 resource, guint32 group)
{
    guint32 first = grouped->resources[resource].first_share;
    for (guint32 index = first; index; index = wl_share(grouped, index)->next) {
        if (wl_share(grouped, index)->group == group)
            return index;
    }
    guint32 index = wl_pool_take(&grouped->shares);
    *wl_share(grouped, index) = (WlShare){.next = first, .resource = resource, .group = group};
    wl_share(grouped, first)->previous = index;
    grouped->resources[resource].first_share = index;
    /* The alarm is set when the resource is relaxed, and a group never alarms its own. */
    wl_heap_push(&wl_group(grouped, group)->shares, WL_SHARE_PLACES(grouped), index, INFINITY);
    return index;
}

static void drop_share(WlGrouped *grouped, guint32 index)
{
    const WlShare *share = wl_share(grouped, index);
    if (share->previous)
        wl_share(grouped, share->previous)->next = share->next;
    else
        grouped->resources[share->resource].first_share = share->next;
    wl_share(grouped, share->next)->previous = share->previous;
    wl_heap_remove(&wl_group(grouped, share->group)->shares, WL_SHARE_PLACES(grouped),
                   share->place);
    wl_pool_give(&grouped->shares, index);
}

/* Writes through a link of 0 land in the pools' unused item 0, which spares a branch. */
void wl_group_join(WlGrouped *grouped, guint32 flow, guint32 index)
{
    WlGroup *group = wl_group_touch(grouped, index);
    wl_grouped_flow(grouped, flow)->group = index;
    wl_heap_push(&group->flows, WL_FLOW_PLACES(grouped), flow,
                 group->served + wl_grouped_flow(grouped, flow)->bytes);
    for (guint32 at = wl_grouped_flow(grouped, flow)->first_hop; at;
         at = wl_grouped_hop(grouped, at)->next_of_flow) {
        WlGroupedHop *hop = wl_grouped_hop(grouped, at);
        grouped->work += MOVE_WORK;
        hop->share = find_share(grouped, hop->resource, index);
        WlShare *share = wl_share(grouped, hop->share);
        share->weight += hop->weight;
        hop->previous = 0;
        hop->next = share->first_hop;
        wl_grouped_hop(grouped, hop->next)->previous = at;
        share->first_hop = at;
        wl_grouped_mark_dirty(grouped, hop->resource);
    }
}

void wl_group_leave(WlGrouped *grouped, guint32 index)
{
    WlGroupedFlow *flow = wl_grouped_flow(grouped, index);
    WlGroup *group = wl_group_touch(grouped, flow->group);
    flow->bytes = group->flows.entries[flow->place].key - group->served;
    wl_heap_remove(&group->flows, WL_FLOW_PLACES(grouped), flow->place);
    for (guint32 at = flow->first_hop; at; at = wl_grouped_hop(grouped, at)->next_of_flow) {
        const WlGroupedHop *hop = wl_grouped_hop(grouped, at);
        WlShare *share = wl_share(grouped, hop->share);
        share->weight -= hop->weight;
        if (hop->previous)
            wl_grouped_hop(grouped, hop->previous)->next = hop->next;
        else
            share->first_hop = hop->next;
        wl_grouped_hop(grouped, hop->next)->previous = hop->previous;
        if (!share->first_hop)
            drop_share(grouped, hop->share);
        if (grouped->resources[hop->resource].group)
            wl_grouped_mark_dirty(grouped, hop->resource);
    }
    if (!group->flows.count) {
        grouped->resources[group->resource].group = 0;
        group->due = WL_NOT_DUE;
        wl_pool_give(&grouped->groups, flow->group);
    }
    flow->group = 0;
}

static void sound_alarms(WlGrouped *grouped, const WlGroup *group, guint32 place)
{
    if (place < group->shares.count && group->shares.entries[place].key < group->level) {
        wl_grouped_mark_dirty(grouped,
                              wl_share(grouped, group->shares.entries[place].item)->resource);
        sound_alarms(grouped, group, 2 * place + 1);
        sound_alarms(grouped, group, 2 * place + 2);
    }
}

static inline void set_alarm(WlGrouped *grouped, const WlShare *share, double level)
{
    wl_heap_rekey(&wl_group(grouped, share->group)->shares, WL_SHARE_PLACES(grouped), share->place,
                  level);
}

/* Divides a resource's room among its shares' alarms. Returns FALSE if it is overfull. */
static gboolean divide_room(WlGrouped *grouped, guint32 resource)
{
    guint32 first = grouped->resources[resource].first_share;
    double load = 0;
    for (guint32 at = first; at; at = wl_share(grouped, at)->next)
        load +=
            wl_share(grouped, at)->weight * wl_group(grouped, wl_share(grouped, at)->group)->level;
    double headroom = (1 + WL_OVERLOAD) / (load * grouped->setup.costs[resource]);
    if (headroom < 1)
        return FALSE;
    for (guint32 at = first; at; at = wl_share(grouped, at)->next) {
        const WlShare *share = wl_share(grouped, at);
        grouped->work++;
        set_alarm(grouped, share, wl_group(grouped, share->group)->level * headroom);
    }
    return TRUE;
}

static double water_level(const WlGrouped *grouped, guint32 index)
{
    const WlGroupedResource *resource = &grouped->resources[index];
    double capacity = 1 / grouped->setup.costs[index];
    for (double level = 0;;) {
        double taken = 0;
        double rising = 0;
        double lowest_rising = INFINITY;
        for (guint32 at = resource->first_share; at; at = wl_share(grouped, at)->next) {
            const WlShare *share = wl_share(grouped, at);
            double rate = share->group == resource->group ? (double)INFINITY
                                                          : wl_group(grouped, share->group)->level;
            if (rate < level) {
                taken += share->weight * rate;
            } else {
                rising += share->weight;
                lowest_rising = MIN(lowest_rising, rate);
            }
        }
        level = MAX(level, (capacity - taken) / rising);
        if (level <= lowest_rising)
            return level;
    }
}

static void relax(WlGrouped *grouped, guint32 index)
{
    const WlGroupedResource *resource = &grouped->resources[index];
    if (!resource->first_share || (!resource->group && divide_room(grouped, index)))
        return;
    double level = water_level(grouped, index);
    guint32 own = resource->group ? resource->group : wl_group_open(grouped, index, level);
    if (fabs(level - wl_group(grouped, own)->level) > WL_NEGLIGIBLE * level) {
        wl_group_touch(grouped, own)->level = level;
        sound_alarms(grouped, wl_group(grouped, own), 0);
    }
    for (guint32 at = resource->first_share, next; at; at = next) {
        const WlShare *share = wl_share(grouped, at);
        next = share->next;
        grouped->work++;
        if (share->group == own)
            continue;
        if (wl_group(grouped, share->group)->level <= level * (1 + WL_OVERLOAD / 2)) {
            set_alarm(grouped, share, 0);
            continue;
        }
        for (guint32 hop = share->first_hop, next_hop; hop; hop = next_hop) {
            guint32 flow = wl_grouped_hop(grouped, hop)->flow;
            next_hop = wl_grouped_hop(grouped, hop)->next;
            wl_group_leave(grouped, flow);
            wl_group_join(grouped, flow, own);
        }
    }
}

/* Works in rounds, so that the list does not outgrow the resources that are dirty at once. */
void wl_grouped_relax(WlGrouped *grouped, double most_work)
{
    WlIndexList *dirty = &grouped->dirty_resources;
    while (dirty->count && (double)grouped->work <= most_work) {
        guint32 round = dirty->count;
        for (guint32 i = 0; i < round; i++) {
            guint32 resource = dirty->items[i];
            relax(grouped, resource);
            grouped->resources[resource].dirty = FALSE;
        }
        dirty->count -= round;
        memmove(dirty->items, dirty->items + round, dirty->count * sizeof *dirty->items);
    }
}
