/* The grouped method's flows: their starts, their ends and their events. */
#include "base/pages.h"
#include "resource/grouped_state.h"

enum { SWAMPING_FLOWS = 32768, SWAMPING_SHARE = 16 /* at a resource, on average */ };

void wl_grouped_add(WlGrouped *grouped, const WlNewFlow *added)
{
    if (!grouped->resources)
        grouped->resources = WL_PAGES_OF(WlGroupedResource, grouped->setup.resources);
    guint32 flow = wl_pool_take(&grouped->flows);
    guint32 first = 0;
    for (guint32 i = added->length; i-- > 0;) {
        WlHop given = added->hops[i];
        guint32 hop = wl_pool_take(&grouped->hops);
        *wl_grouped_hop(grouped, hop) =
            (WlGroupedHop){first, flow, given.resource, .weight = given.weight};
        first = hop;
        grouped->resources_in_use += !grouped->resources[given.resource].flows++;
        grouped->resources[given.resource].weight += given.weight;
    }
    *wl_grouped_flow(grouped, flow) =
        (WlGroupedFlow){added->owner, first, .bytes = added->left, .size = added->size};
    grouped->flow_count++;
    grouped->hop_count += added->length;
    wl_index_list_add(&grouped->new_flows, flow);
}

/* Guesses a new flow's bottleneck: the resource whose even split is smallest. */
static void place_flow(WlGrouped *grouped, guint32 index)
{
    guint32 tightest = 0;
    double highest_cost = 0;
    for (guint32 at = wl_grouped_flow(grouped, index)->first_hop; at;
         at = wl_grouped_hop(grouped, at)->next_of_flow) {
        guint32 crossed = wl_grouped_hop(grouped, at)->resource;
        double cost = grouped->resources[crossed].weight * grouped->setup.costs[crossed];
        if (cost > highest_cost) {
            highest_cost = cost;
            tightest = crossed;
        }
    }
    guint32 group = grouped->resources[tightest].group;
    wl_group_join(grouped, index,
                  group ? group : wl_group_open(grouped, tightest, 1 / highest_cost));
}

/* The group must have been touched, and have a flow. */
static inline WlTime until_next_end(const WlGroup *group)
{
    return wl_time_round(MAX(0, group->flows.entries[0].key - group->served) / group->level);
}

static void schedule_touched_groups(WlGrouped *grouped)
{
    for (guint32 i = 0; i < grouped->touched_groups.count; i++) {
        WlGroup *group = wl_group(grouped, grouped->touched_groups.items[i]);
        group->touched = FALSE;
        if (!group->flows.count)
            continue;
        WlTime due = wl_time_add(group->since, until_next_end(group));
        if (group->due == WL_NOT_DUE || due < group->due) {
            group->due = due;
            wl_engine_schedule(grouped->setup.engine, due, grouped->due_event,
                               grouped->touched_groups.items[i]);
        }
    }
    grouped->touched_groups.count = 0;
}

gboolean wl_grouped_settle(WlGrouped *grouped, double *budget)
{
    grouped->work = 0;
    for (guint32 i = 0; i < grouped->new_flows.count; i++)
        place_flow(grouped, grouped->new_flows.items[i]);
    grouped->new_flows.count = 0;
    wl_grouped_relax(grouped, *budget);
    *budget -= (double)grouped->work;
    if (grouped->dirty_resources.count)
        return FALSE;
    schedule_touched_groups(grouped);
    return TRUE;
}

static void end_flow(WlGrouped *grouped, guint32 index)
{
    for (guint32 at = wl_grouped_flow(grouped, index)->first_hop, next; at; at = next) {
        const WlGroupedHop *hop = wl_grouped_hop(grouped, at);
        WlGroupedResource *resource = &grouped->resources[hop->resource];
        resource->weight = --resource->flows ? resource->weight - hop->weight : 0;
        grouped->resources_in_use -= !resource->flows;
        grouped->hop_count--;
        next = hop->next_of_flow;
        wl_pool_give(&grouped->hops, at);
    }
    wl_grouped_flow(grouped, index)->first_hop = 0;
    wl_pool_give(&grouped->flows, index);
    grouped->flow_count--;
}

static void on_group_due(void *context, guint32 index)
{
    WlGrouped *grouped = context;
    if (index >= grouped->groups.used ||
        wl_group(grouped, index)->due != wl_engine_now(grouped->setup.engine))
        return;
    WlGroup *group = wl_group_touch(grouped, index);
    group->due = WL_NOT_DUE;
    grouped->is_draining = TRUE;
    while (group->flows.count && until_next_end(group) == 0) {
        WlHeapEntry first = group->flows.entries[0];
        double more = grouped->setup.drained(grouped->setup.context,
                                             wl_grouped_flow(grouped, first.item)->owner);
        if (more >= 0) {
            wl_grouped_flow(grouped, first.item)->size = more;
            wl_heap_rekey(&group->flows, WL_FLOW_PLACES(grouped), 0, first.key + more);
        } else {
            wl_group_leave(grouped, first.item);
            end_flow(grouped, first.item);
        }
    }
    grouped->is_draining = FALSE;
    if (grouped->flow_count)
        wl_engine_defer(grouped->setup.engine, grouped->setup.settle_event);
    else
        schedule_touched_groups(grouped);
}

static void clear(WlGrouped *grouped)
{
    for (guint32 index = 1; index < grouped->groups.used; index++) {
        g_free(wl_group(grouped, index)->flows.entries);
        g_free(wl_group(grouped, index)->shares.entries);
    }
    wl_pool_clear(&grouped->flows);
    wl_pool_clear(&grouped->hops);
    wl_pool_clear(&grouped->shares);
    wl_pool_clear(&grouped->groups);
    wl_pages_free(grouped->resources);
    grouped->resources = NULL;
    grouped->new_flows.count = grouped->dirty_resources.count = grouped->touched_groups.count = 0;
    grouped->flow_count = grouped->resources_in_use = 0;
    grouped->hop_count = 0;
}

void wl_grouped_give_up(WlGrouped *grouped, WlTakeFlow take, void *context)
{
    g_autoptr(GArray) hops = g_array_new(FALSE, FALSE, sizeof(WlHop));
    for (guint32 index = 1; index < grouped->flows.used; index++) {
        const WlGroupedFlow *flow = wl_grouped_flow(grouped, index);
        if (!flow->first_hop)
            continue;
        guint32 length = 0;
        for (guint32 at = flow->first_hop; at; at = wl_grouped_hop(grouped, at)->next_of_flow) {
            if (length == hops->len)
                g_array_set_size(hops, length + 1);
            g_array_index(hops, WlHop, length++) =
                (WlHop){wl_grouped_hop(grouped, at)->resource, wl_grouped_hop(grouped, at)->weight};
        }
        double left = flow->bytes;
        if (flow->group) {
            const WlGroup *group = wl_group_touch(grouped, flow->group);
            left = MAX(0, group->flows.entries[flow->place].key - group->served);
        }
        take(context,
             &(WlNewFlow){&g_array_index(hops, WlHop, 0), length, flow->owner, left, flow->size});
    }
    clear(grouped);
}

guint32 wl_grouped_count(const WlGrouped *grouped)
{
    return grouped->flow_count;
}

guint64 wl_grouped_hops(const WlGrouped *grouped)
{
    return grouped->hop_count;
}

gboolean wl_grouped_is_swamped(const WlGrouped *grouped)
{
    return grouped->flow_count >= SWAMPING_FLOWS && !grouped->is_draining &&
           grouped->hop_count >= (guint64)SWAMPING_SHARE * grouped->resources_in_use;
}

guint32 wl_grouped_queue(const WlGrouped *grouped, guint32 resource)
{
    const WlGroupedResource *state = &grouped->resources[resource];
    return state->group ? wl_group(grouped, state->group)->flows.count : state->flows > 0;
}

WlGrouped *wl_grouped_new(const WlSolverSetup *setup)
{
    WlGrouped *grouped = g_new0(WlGrouped, 1);
    grouped->setup = *setup;
    grouped->due_event = wl_engine_register(setup->engine, on_group_due, grouped);
    grouped->flows = WL_POOL_OF(WlGroupedFlow);
    grouped->hops = WL_POOL_OF(WlGroupedHop);
    grouped->shares = WL_POOL_OF(WlShare);
    grouped->groups = WL_POOL_OF(WlGroup);
    return grouped;
}

void wl_grouped_free(WlGrouped *grouped)
{
    clear(grouped);
    g_free(grouped->new_flows.items);
    g_free(grouped->dirty_resources.items);
    g_free(grouped->touched_groups.items);
    g_free(grouped);
}
