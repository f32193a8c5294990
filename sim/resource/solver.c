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
 * to 0, since any change moves its own level.
 *
 * To relax a resource is to fill it like water: shares below the water keep their rates, its own
 * group takes what is left, and the flows of any share above the water move to its own group. This
 * is Charny's distributed algorithm (1994) on groups, and in any fair order it ends at max-min.
 *
 * A flow that is alone on all its resources skips all this until another meets it.
 *
 * Where every group crosses every resource, as in a linear alltoall, each start and end changes all
 * the rates a little. With a lag, such a change is made at once only on the flow's own resources,
 * and its wider effects are solved together a short time later. */
#include "resource/solver.h"

#include <math.h>

#include "base/heap.h"
#include "base/pool.h"

#define OVERLOAD 1e-9    /* the fraction by which a resource may be overfull */
#define NEGLIGIBLE 1e-13 /* a change of level, as a fraction, that is only rounding */
#define NOT_DUE (-1)
#define CHEAP_WORK 256 /* shares that a change may visit and still be solved at once */

typedef struct {
    double weight; /* of all its flows */
    guint32 flows;
    guint32 first_share;
    guint32 group;     /* if it is a bottleneck */
    guint32 lone_flow; /* if that has it to itself */
    guint8 dirty, postponed;
} Resource;

typedef struct {
    guint32 first_hop;
    guint32 owner;
    guint32 group; /* 0 while it is new or alone */
    guint32 place; /* in its group's heap */
    double bytes;  /* left to move, while it has no group */
    double size;   /* of the message that it is moving */
    double cost;   /* of a byte, while it is alone */
    WlTime since;  /* when `bytes` held, while it is alone */
    WlTime due;    /* NOT_DUE unless it is alone */
} Flow;

typedef struct {
    guint32 next_of_flow;
    guint32 flow;
    guint32 resource;
    guint32 share;
    guint32 previous, next; /* in its share */
    double weight;
} Hop;

typedef struct {
    guint32 previous, next; /* at its resource */
    guint32 resource;
    guint32 group;
    guint32 place; /* in its group's heap */
    guint32 first_hop;
    double weight;
} Share;

typedef struct {
    guint32 resource;
    gboolean touched; /* its next end may have moved */
    double level;     /* bytes a picosecond, for each flow */
    double served;    /* the virtual clock, at `since` */
    WlTime since;
    WlTime due; /* of its one valid event, which may be early */
    WlHeap flows;
    WlHeap shares;
} Group;

struct WlSolver {
    WlEngine *engine;
    WlEventKind solve_event, group_event, lone_event, catch_up_event;
    WlDrained drained;
    void *context;
    const double *costs;
    Resource *resources;
    WlPool flows, hops, shares, groups;
    WlIndexList new_flows, dirty_resources, postponed_resources, touched_groups;
    double lag;
    WlTime catch_up_at; /* NOT_DUE if nothing is postponed */
    guint64 work;
    guint32 flow_count;
};

static inline Flow *flow_at(const WlSolver *solver, guint32 index)
{
    return (Flow *)solver->flows.items + index;
}

static inline Hop *hop_at(const WlSolver *solver, guint32 index)
{
    return (Hop *)solver->hops.items + index;
}

static inline Share *share_at(const WlSolver *solver, guint32 index)
{
    return (Share *)solver->shares.items + index;
}

static inline Group *group_at(const WlSolver *solver, guint32 index)
{
    return (Group *)solver->groups.items + index;
}

#define FLOW_PLACES(solver) WL_HEAP_PLACES((solver)->flows.items, Flow, place)
#define SHARE_PLACES(solver) WL_HEAP_PLACES((solver)->shares.items, Share, place)

static inline void mark_dirty(WlSolver *solver, guint32 resource)
{
    if (!solver->resources[resource].dirty) {
        solver->resources[resource].dirty = TRUE;
        wl_index_list_add(&solver->dirty_resources, resource);
    }
}

/* Brings a group's clock up to now, before anything about the group changes. */
static inline Group *touch(WlSolver *solver, guint32 index)
{
    Group *group = group_at(solver, index);
    if (!group->touched) {
        WlTime now = wl_engine_now(solver->engine);
        group->served += group->level * (double)(now - group->since);
        group->since = now;
        group->touched = TRUE;
        wl_index_list_add(&solver->touched_groups, index);
    }
    return group;
}

/* A group keeps its heaps' memory, and its place among the touched, when it is used again. */
static guint32 open_group(WlSolver *solver, guint32 resource, double level)
{
    guint32 index = wl_pool_take(&solver->groups);
    Group *group = touch(solver, index);
    group->resource = resource;
    group->level = level;
    group->served = 0;
    group->due = NOT_DUE;
    solver->resources[resource].group = index;
    return index;
}

static guint32 find_share(WlSolver *solver, guint32 resource, guint32 group)
{
    guint32 first = solver->resources[resource].first_share;
    for (guint32 index = first; index; index = share_at(solver, index)->next)
        if (share_at(solver, index)->group == group)
            return index;
    guint32 index = wl_pool_take(&solver->shares);
    *share_at(solver, index) = (Share){.next = first, .resource = resource, .group = group};
    share_at(solver, first)->previous = index;
    solver->resources[resource].first_share = index;
    /* The alarm is set when the resource is relaxed, and a group never alarms its own. */
    wl_heap_push(&group_at(solver, group)->shares, SHARE_PLACES(solver), index, INFINITY);
    return index;
}

static void drop_share(WlSolver *solver, guint32 index)
{
    const Share *share = share_at(solver, index);
    if (share->previous)
        share_at(solver, share->previous)->next = share->next;
    else
        solver->resources[share->resource].first_share = share->next;
    share_at(solver, share->next)->previous = share->previous;
    wl_heap_remove(&group_at(solver, share->group)->shares, SHARE_PLACES(solver), share->place);
    wl_pool_give(&solver->shares, index);
}

/* Writes through a link of 0 land in the pools' unused item 0, which spares a branch. */
static void join_group(WlSolver *solver, guint32 flow, guint32 index)
{
    Group *group = touch(solver, index);
    flow_at(solver, flow)->group = index;
    wl_heap_push(&group->flows, FLOW_PLACES(solver), flow,
                 group->served + flow_at(solver, flow)->bytes);
    for (guint32 at = flow_at(solver, flow)->first_hop; at; at = hop_at(solver, at)->next_of_flow) {
        Hop *hop = hop_at(solver, at);
        hop->share = find_share(solver, hop->resource, index);
        Share *share = share_at(solver, hop->share);
        share->weight += hop->weight;
        hop->previous = 0;
        hop->next = share->first_hop;
        hop_at(solver, hop->next)->previous = at;
        share->first_hop = at;
        mark_dirty(solver, hop->resource);
    }
}

static void leave_group(WlSolver *solver, guint32 index)
{
    Flow *flow = flow_at(solver, index);
    Group *group = touch(solver, flow->group);
    flow->bytes = group->flows.entries[flow->place].key - group->served;
    wl_heap_remove(&group->flows, FLOW_PLACES(solver), flow->place);
    for (guint32 at = flow->first_hop; at; at = hop_at(solver, at)->next_of_flow) {
        const Hop *hop = hop_at(solver, at);
        Share *share = share_at(solver, hop->share);
        share->weight -= hop->weight;
        if (hop->previous)
            hop_at(solver, hop->previous)->next = hop->next;
        else
            share->first_hop = hop->next;
        hop_at(solver, hop->next)->previous = hop->previous;
        if (!share->first_hop)
            drop_share(solver, hop->share);
        if (solver->resources[hop->resource].group)
            mark_dirty(solver, hop->resource);
    }
    if (!group->flows.count) {
        solver->resources[group->resource].group = 0;
        group->due = NOT_DUE;
        wl_pool_give(&solver->groups, flow->group);
    }
    flow->group = 0;
}

static void sound_alarms(WlSolver *solver, const Group *group, guint32 place)
{
    if (place < group->shares.count && group->shares.entries[place].key < group->level) {
        mark_dirty(solver, share_at(solver, group->shares.entries[place].item)->resource);
        sound_alarms(solver, group, 2 * place + 1);
        sound_alarms(solver, group, 2 * place + 2);
    }
}

static inline void set_alarm(WlSolver *solver, const Share *share, double level)
{
    wl_heap_rekey(&group_at(solver, share->group)->shares, SHARE_PLACES(solver), share->place,
                  level);
}

/* Divides a resource's room among its shares' alarms. Returns FALSE if it is overfull. */
static gboolean divide_room(WlSolver *solver, guint32 resource)
{
    guint32 first = solver->resources[resource].first_share;
    double load = 0;
    for (guint32 at = first; at; at = share_at(solver, at)->next)
        load += share_at(solver, at)->weight * group_at(solver, share_at(solver, at)->group)->level;
    double headroom = (1 + OVERLOAD) / (load * solver->costs[resource]);
    if (headroom < 1)
        return FALSE;
    for (guint32 at = first; at; at = share_at(solver, at)->next) {
        const Share *share = share_at(solver, at);
        set_alarm(solver, share, group_at(solver, share->group)->level * headroom);
    }
    return TRUE;
}

static double water_level(const WlSolver *solver, guint32 index)
{
    const Resource *resource = &solver->resources[index];
    double capacity = 1 / solver->costs[index];
    for (double level = 0;;) {
        double taken = 0;
        double rising = 0;
        double lowest_rising = INFINITY;
        for (guint32 at = resource->first_share; at; at = share_at(solver, at)->next) {
            const Share *share = share_at(solver, at);
            double rate = share->group == resource->group ? (double)INFINITY
                                                          : group_at(solver, share->group)->level;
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

static void relax(WlSolver *solver, guint32 index)
{
    const Resource *resource = &solver->resources[index];
    if (!resource->first_share || (!resource->group && divide_room(solver, index)))
        return;
    double level = water_level(solver, index);
    guint32 own = resource->group ? resource->group : open_group(solver, index, level);
    if (fabs(level - group_at(solver, own)->level) > NEGLIGIBLE * level) {
        touch(solver, own)->level = level;
        sound_alarms(solver, group_at(solver, own), 0);
    }
    for (guint32 at = resource->first_share, next; at; at = next) {
        const Share *share = share_at(solver, at);
        next = share->next;
        solver->work++;
        if (share->group == own)
            continue;
        if (group_at(solver, share->group)->level <= level * (1 + OVERLOAD / 2)) {
            set_alarm(solver, share, 0);
            continue;
        }
        for (guint32 hop = share->first_hop, next_hop; hop; hop = next_hop) {
            guint32 flow = hop_at(solver, hop)->flow;
            next_hop = hop_at(solver, hop)->next;
            leave_group(solver, flow);
            join_group(solver, flow, own);
        }
    }
}

static void run_alone(WlSolver *solver, guint32 index)
{
    Flow *flow = flow_at(solver, index);
    flow->since = wl_engine_now(solver->engine);
    flow->due = wl_time_add(flow->since, wl_time_round(flow->bytes * flow->cost));
    wl_engine_schedule(solver->engine, flow->due, solver->lone_event, index);
}

static void mark_lone_flow(WlSolver *solver, const Flow *flow, guint32 mark)
{
    for (guint32 at = flow->first_hop; at; at = hop_at(solver, at)->next_of_flow)
        solver->resources[hop_at(solver, at)->resource].lone_flow = mark;
}

static void end_solitude(WlSolver *solver, guint32 index)
{
    Flow *flow = flow_at(solver, index);
    flow->bytes =
        MAX(0, flow->bytes - (double)(wl_engine_now(solver->engine) - flow->since) / flow->cost);
    flow->due = NOT_DUE;
    mark_lone_flow(solver, flow, 0);
    wl_index_list_add(&solver->new_flows, index);
}

/* Guesses a new flow's bottleneck: the resource whose even split is smallest. */
static void place_flow(WlSolver *solver, guint32 index)
{
    Flow *flow = flow_at(solver, index);
    guint32 tightest = 0;
    double highest_cost = 0;
    gboolean alone = TRUE;
    for (guint32 at = flow->first_hop; at; at = hop_at(solver, at)->next_of_flow) {
        guint32 crossed = hop_at(solver, at)->resource;
        const Resource *resource = &solver->resources[crossed];
        alone &= resource->flows == 1;
        if (resource->lone_flow)
            end_solitude(solver, resource->lone_flow);
        if (resource->weight * solver->costs[crossed] > highest_cost) {
            highest_cost = resource->weight * solver->costs[crossed];
            tightest = crossed;
        }
    }
    if (alone) {
        flow->cost = highest_cost;
        mark_lone_flow(solver, flow, index);
        run_alone(solver, index);
        return;
    }
    guint32 group = solver->resources[tightest].group;
    join_group(solver, index, group ? group : open_group(solver, tightest, 1 / highest_cost));
}

/* The group must have been touched, and have a flow. */
static inline WlTime until_next_end(const Group *group)
{
    return wl_time_round(MAX(0, group->flows.entries[0].key - group->served) / group->level);
}

/* Puts the dirty resources off by a part of the shortest time that a changed group's next message
 * takes in all. Returns FALSE if that is no time. */
static gboolean postpone(WlSolver *solver)
{
    double shortest = INFINITY;
    for (guint32 i = 0; i < solver->touched_groups.count; i++) {
        const Group *group = group_at(solver, solver->touched_groups.items[i]);
        if (group->flows.count)
            shortest =
                MIN(shortest, flow_at(solver, group->flows.entries[0].item)->size / group->level);
    }
    WlTime wait = isinf(shortest) ? 0 : wl_time_round(solver->lag * shortest);
    if (!wait)
        return FALSE;
    for (guint32 i = 0; i < solver->dirty_resources.count; i++) {
        Resource *resource = &solver->resources[solver->dirty_resources.items[i]];
        if (!resource->postponed)
            wl_index_list_add(&solver->postponed_resources, solver->dirty_resources.items[i]);
        resource->postponed = TRUE;
        resource->dirty = FALSE;
    }
    solver->dirty_resources.count = 0;
    WlTime due = wl_time_add(wl_engine_now(solver->engine), wait);
    if (solver->catch_up_at == NOT_DUE || due < solver->catch_up_at) {
        solver->catch_up_at = due;
        wl_engine_schedule(solver->engine, due, solver->catch_up_event, 0);
    }
    return TRUE;
}

static gboolean take_up_postponed(WlSolver *solver)
{
    if (solver->catch_up_at != wl_engine_now(solver->engine))
        return FALSE;
    for (guint32 i = 0; i < solver->postponed_resources.count; i++) {
        solver->resources[solver->postponed_resources.items[i]].postponed = FALSE;
        mark_dirty(solver, solver->postponed_resources.items[i]);
    }
    solver->postponed_resources.count = 0;
    solver->catch_up_at = NOT_DUE;
    return TRUE;
}

static void on_catch_up(void *context, G_GNUC_UNUSED guint32 unused)
{
    const WlSolver *solver = context;
    wl_engine_defer(solver->engine, solver->solve_event);
}

/* Works in rounds, so that the list does not outgrow the resources that are dirty at once. */
static void relax_dirty_resources(WlSolver *solver)
{
    WlIndexList *dirty = &solver->dirty_resources;
    gboolean may_lag = solver->lag > 0 && !take_up_postponed(solver);
    guint32 relaxed = 0;
    for (solver->work = 0; dirty->count;) {
        guint32 round = dirty->count;
        if (may_lag && relaxed &&
            solver->work * (relaxed + round) > (guint64)CHEAP_WORK * relaxed && postpone(solver))
            return;
        relaxed += round;
        for (guint32 i = 0; i < round; i++) {
            guint32 resource = dirty->items[i];
            relax(solver, resource);
            solver->resources[resource].dirty = FALSE;
        }
        dirty->count -= round;
        memmove(dirty->items, dirty->items + round, dirty->count * sizeof *dirty->items);
    }
}

static void on_solve(void *context, G_GNUC_UNUSED guint32 unused)
{
    WlSolver *solver = context;
    for (guint32 i = 0; i < solver->new_flows.count; i++)
        place_flow(solver, solver->new_flows.items[i]);
    solver->new_flows.count = 0;
    relax_dirty_resources(solver);
    for (guint32 i = 0; i < solver->touched_groups.count; i++) {
        Group *group = group_at(solver, solver->touched_groups.items[i]);
        group->touched = FALSE;
        if (!group->flows.count)
            continue;
        WlTime due = wl_time_add(group->since, until_next_end(group));
        if (group->due == NOT_DUE || due < group->due) {
            group->due = due;
            wl_engine_schedule(solver->engine, due, solver->group_event,
                               solver->touched_groups.items[i]);
        }
    }
    solver->touched_groups.count = 0;
}

static void end_flow(WlSolver *solver, guint32 index)
{
    for (guint32 at = flow_at(solver, index)->first_hop, next; at; at = next) {
        const Hop *hop = hop_at(solver, at);
        Resource *resource = &solver->resources[hop->resource];
        resource->weight = --resource->flows ? resource->weight - hop->weight : 0;
        resource->lone_flow = 0;
        next = hop->next_of_flow;
        wl_pool_give(&solver->hops, at);
    }
    flow_at(solver, index)->due = NOT_DUE;
    wl_pool_give(&solver->flows, index);
    solver->flow_count--;
}

static void on_group_due(void *context, guint32 index)
{
    WlSolver *solver = context;
    if (group_at(solver, index)->due != wl_engine_now(solver->engine))
        return;
    Group *group = touch(solver, index);
    group->due = NOT_DUE;
    while (group->flows.count && until_next_end(group) == 0) {
        WlHeapEntry first = group->flows.entries[0];
        double more = solver->drained(solver->context, flow_at(solver, first.item)->owner);
        if (more >= 0) {
            flow_at(solver, first.item)->size = more;
            wl_heap_rekey(&group->flows, FLOW_PLACES(solver), 0, first.key + more);
        } else {
            leave_group(solver, first.item);
            end_flow(solver, first.item);
        }
    }
    wl_engine_defer(solver->engine, solver->solve_event);
}

static void on_lone_flow_due(void *context, guint32 index)
{
    WlSolver *solver = context;
    if (flow_at(solver, index)->due != wl_engine_now(solver->engine))
        return;
    double more = solver->drained(solver->context, flow_at(solver, index)->owner);
    if (more >= 0) {
        flow_at(solver, index)->bytes = flow_at(solver, index)->size = more;
        run_alone(solver, index);
    } else {
        end_flow(solver, index);
    }
}

void wl_solver_start(WlSolver *solver, const WlHop *hops, guint32 length, double bytes,
                     guint32 owner)
{
    guint32 flow = wl_pool_take(&solver->flows);
    solver->flow_count++;
    guint32 first = 0;
    for (guint32 i = length; i-- > 0;) {
        guint32 hop = wl_pool_take(&solver->hops);
        *hop_at(solver, hop) = (Hop){first, flow, hops[i].resource, .weight = hops[i].weight};
        first = hop;
        solver->resources[hops[i].resource].flows++;
        solver->resources[hops[i].resource].weight += hops[i].weight;
    }
    *flow_at(solver, flow) =
        (Flow){.first_hop = first, .owner = owner, .bytes = bytes, .size = bytes, .due = NOT_DUE};
    wl_index_list_add(&solver->new_flows, flow);
    wl_engine_defer(solver->engine, solver->solve_event);
}

guint32 wl_solver_queue(const WlSolver *solver, guint32 resource)
{
    const Resource *state = &solver->resources[resource];
    return state->group ? group_at(solver, state->group)->flows.count : state->flows > 0;
}

gboolean wl_solver_is_idle(const WlSolver *solver)
{
    return solver->flow_count == 0;
}

WlSolver *wl_solver_new(WlEngine *engine, const double *costs, guint32 resources, WlDrained drained,
                        void *context)
{
    WlSolver *solver = g_new0(WlSolver, 1);
    solver->engine = engine;
    solver->solve_event = wl_engine_register(engine, on_solve, solver);
    solver->group_event = wl_engine_register(engine, on_group_due, solver);
    solver->lone_event = wl_engine_register(engine, on_lone_flow_due, solver);
    solver->catch_up_event = wl_engine_register(engine, on_catch_up, solver);
    solver->catch_up_at = NOT_DUE;
    solver->drained = drained;
    solver->context = context;
    solver->costs = costs;
    solver->resources = g_new0(Resource, resources);
    solver->flows = WL_POOL_OF(Flow);
    solver->hops = WL_POOL_OF(Hop);
    solver->shares = WL_POOL_OF(Share);
    solver->groups = WL_POOL_OF(Group);
    return solver;
}

void wl_solver_allow_lag(WlSolver *solver, double lag)
{
    solver->lag = lag;
}

void wl_solver_free(WlSolver *solver)
{
    for (guint32 index = 1; index < solver->groups.used; index++) {
        g_free(group_at(solver, index)->flows.entries);
        g_free(group_at(solver, index)->shares.entries);
    }
    wl_pool_clear(&solver->flows);
    wl_pool_clear(&solver->hops);
    wl_pool_clear(&solver->shares);
    wl_pool_clear(&solver->groups);
    g_free(solver->new_flows.items);
    g_free(solver->dirty_resources.items);
    g_free(solver->postponed_resources.items);
    g_free(solver->touched_groups.items);
    g_free(solver->resources);
    g_free(solver);
}
