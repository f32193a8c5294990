/* Every flow belongs to the group of its bottleneck, and a group's flows all run at its level.
 *
 * A group has a virtual clock: the bytes served to each of its flows so far. A flow ends when that
 * clock reaches its tag, so a change of level touches no flow, and a heap gives the next to end.
 *
 * A share is all that one group takes from one resource. Resources see only shares:
 *
 *     group ---- heap of flows, by tag ------ flow -- hops --+
 *       |                                                    |
 *       +------- heap of shares, by alarm --- share ---------+
 *                                               |
 *     resource -------------- list of shares ---+
 *
 * A share's alarm is the level up to which its group may rise without the resource being looked at
 * again. A resource with room divides that room among its shares' alarms. A bottleneck sets them
 * to 0, since any change moves its own level. */
#pragma once
#include "base/heap.h"
#include "base/pool.h"
#include "resource/grouped.h"

typedef struct {
    double weight; /* of all its flows */
    guint32 flows;
    guint32 first_share;
    guint32 group; /* if it is a bottleneck */
    gboolean dirty;
} WlGroupedResource;

typedef struct {
    guint32 owner;
    guint32 first_hop; /* 0 once it has ended */
    guint32 group;     /* 0 while it is new */
    guint32 place;     /* in its group's heap */
    double bytes;      /* left to move, while it has no group */
    double size;       /* of the message that it is moving */
} WlGroupedFlow;

typedef struct {
    guint32 next_of_flow;
    guint32 flow;
    guint32 resource;
    guint32 share;
    guint32 previous, next; /* in its share */
    double weight;
} WlGroupedHop;

typedef struct {
    guint32 previous, next; /* at its resource */
    guint32 resource;
    guint32 group;
    guint32 place; /* in its group's heap */
    guint32 first_hop;
    double weight;
} WlShare;

typedef struct {
    guint32 resource;
    gboolean touched; /* its next end may have moved */
    double level;     /* bytes a picosecond, for each flow */
    double served;    /* the virtual clock, at `since` */
    WlTime since;
    WlTime due; /* of its one valid event, which may be early */
    WlHeap flows;
    WlHeap shares;
} WlGroup;

struct WlGrouped {
    WlSolverSetup setup;
    WlEventKind due_event;
    WlGroupedResource *resources; /* NULL until the first flow */
    WlPool flows, hops, shares, groups;
    WlIndexList new_flows, dirty_resources, touched_groups;
    guint32 flow_count, resources_in_use;
    guint64 hop_count;
    guint64 work;
    gboolean is_draining; /* so its pools are in use */
};

static inline WlGroupedFlow *wl_grouped_flow(const WlGrouped *grouped, guint32 index)
{
    return (WlGroupedFlow *)grouped->flows.items + index;
}

static inline WlGroupedHop *wl_grouped_hop(const WlGrouped *grouped, guint32 index)
{
    return (WlGroupedHop *)grouped->hops.items + index;
}

static inline WlShare *wl_share(const WlGrouped *grouped, guint32 index)
{
    return (WlShare *)grouped->shares.items + index;
}

static inline WlGroup *wl_group(const WlGrouped *grouped, guint32 index)
{
    return (WlGroup *)grouped->groups.items + index;
}

#define WL_FLOW_PLACES(grouped) WL_HEAP_PLACES((grouped)->flows.items, WlGroupedFlow, place)
#define WL_SHARE_PLACES(grouped) WL_HEAP_PLACES((grouped)->shares.items, WlShare, place)

static inline void wl_grouped_mark_dirty(WlGrouped *grouped, guint32 resource)
{
    if (!grouped->resources[resource].dirty) {
        grouped->resources[resource].dirty = TRUE;
        wl_index_list_add(&grouped->dirty_resources, resource);
    }
}

/* Brings a group's clock up to now, before anything about the group changes. */
static inline WlGroup *wl_group_touch(WlGrouped *grouped, guint32 index)
{
    WlGroup *group = wl_group(grouped, index);
    if (!group->touched) {
        WlTime now = wl_engine_now(grouped->setup.engine);
        group->served += group->level * (double)(now - group->since);
        group->since = now;
        group->touched = TRUE;
        wl_index_list_add(&grouped->touched_groups, index);
    }
    return group;
}

guint32 wl_group_open(WlGrouped *grouped, guint32 resource, double level);
void wl_group_join(WlGrouped *grouped, guint32 flow, guint32 index);
void wl_group_leave(WlGrouped *grouped, guint32 index);

/* Relaxes the dirty resources until none is left, or `work` passes that much. */
void wl_grouped_relax(WlGrouped *grouped, double most_work);
