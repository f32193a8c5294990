/* Every flow is held by one of its resources, its bottleneck. To relax a resource is to fill it
 * like water: flows below the water keep their rates, and it holds all the others at the water's
 * level. A new rate makes a flow's other resources dirty if they hold any flow or are overfull.
 * This is Charny's distributed algorithm (1994), and in any fair order it ends at max-min.
 *
 * Flows lie in an array of cells, each a header and then its hops. A resource has seats, and a seat
 * names a hop's cell:
 *
 *     cells      | header     | hop | hop | hop | header     | hop | hop |
 *                                      ^                        ^
 *     resource                   seats 0 . . . . . . . . . . .  1
 */
#include "resource/sparse.h"

#include <math.h>

#include "base/pages.h"
#include "base/pool.h"

enum { SEATS = 12, MOST_HOPS = 24, NO_HOP = 255 };

typedef struct {
    double load;   /* the part of its time that is used */
    guint16 taken; /* a bit for each seat */
    guint8 flows, held, is_dirty;
    guint32 seats[SEATS];
} Resource;

typedef struct {
    guint32 resource;
    guint16 seat;
    guint16 place; /* among its flow's hops */
    double time;   /* the resource's picoseconds for each of the flow's bytes */
} Hop;

typedef struct {
    guint32 owner; /* or, in a free flow, the next free one of its length */
    guint8 length;
    guint8 bottleneck; /* a hop's place; NO_HOP while it is new */
    guint8 is_changed; /* and so listed */
    double pace;       /* picoseconds a byte */
    double left;       /* bytes, at `since` */
    double size;       /* of the message that it is moving */
    WlTime since;
    WlTime due; /* of its one valid event, which may be early */
    Hop hops[];
} Flow;

enum { HEADER_CELLS = sizeof(Flow) / sizeof(Hop) };
G_STATIC_ASSERT(sizeof(Flow) % sizeof(Hop) == 0);

struct WlSparse {
    WlSolverSetup setup;
    WlEventKind due_event;
    Resource *resources; /* NULL until the first flow */
    Hop *cells;
    guint32 cells_used, cells_room;
    guint32 first_free[MOST_HOPS + 1]; /* by length */
    guint32 count;
    WlIndexList changed, dirty;
    guint64 work;
};

static inline Flow *flow_at(const WlSparse *sparse, guint32 cell)
{
    return (Flow *)(void *)(sparse->cells + cell);
}

static inline guint32 flow_of_hop(const WlSparse *sparse, guint32 cell)
{
    return cell - sparse->cells[cell].place - HEADER_CELLS;
}

static inline guint32 take_flow(WlSparse *sparse, guint32 length)
{
    guint32 index = sparse->first_free[length];
    if (G_LIKELY(index)) {
        sparse->first_free[length] = flow_at(sparse, index)->owner;
        return index;
    }
    index = sparse->cells_used;
    sparse->cells_used += HEADER_CELLS + length;
    if (sparse->cells_used > sparse->cells_room) {
        g_assert(sparse->cells_room <= G_MAXUINT32 / 2);
        sparse->cells_room = MAX(256, 2 * sparse->cells_room);
        sparse->cells = wl_pages_grow(sparse->cells, sparse->cells_room, sizeof(Hop));
    }
    return index;
}

static inline void give_flow(WlSparse *sparse, guint32 index)
{
    Flow *flow = flow_at(sparse, index);
    flow->due = WL_NOT_DUE;
    flow->is_changed = FALSE;
    flow->owner = sparse->first_free[flow->length];
    sparse->first_free[flow->length] = index;
    sparse->count--;
}

gboolean wl_sparse_add(WlSparse *sparse, const WlNewFlow *new)
{
    if (new->length > MOST_HOPS)
        return FALSE;
    if (G_UNLIKELY(!sparse->resources))
        sparse->resources = WL_PAGES_OF(Resource, sparse->setup.resources);
    for (guint32 i = 0; i < new->length; i++)
        if (G_UNLIKELY(sparse->resources[new->hops[i].resource].flows == SEATS))
            return FALSE;
    guint32 index = take_flow(sparse, new->length);
    Flow *flow = flow_at(sparse, index);
    *flow = (Flow){new->owner,
                   (guint8) new->length,
                   NO_HOP,
                   TRUE,
                   .left = new->left,
                   .size = new->size,
                   .since = wl_engine_now(sparse->setup.engine),
                   .due = WL_NOT_DUE};
    for (guint32 i = 0; i < new->length; i++) {
        WlHop hop = new->hops[i];
        Resource *resource = &sparse->resources[hop.resource];
        int seat = __builtin_ctz(~(guint32)resource->taken);
        resource->taken |= 1U << seat;
        resource->flows++;
        resource->seats[seat] = index + HEADER_CELLS + i;
        flow->hops[i] = (Hop){hop.resource, (guint16)seat, (guint16)i,
                              hop.weight * sparse->setup.costs[hop.resource]};
    }
    sparse->count++;
    wl_index_list_add(&sparse->changed, index);
    return TRUE;
}

static inline void mark_dirty(WlSparse *sparse, Resource *resource, guint32 index)
{
    if (!resource->is_dirty) {
        resource->is_dirty = TRUE;
        wl_index_list_add(&sparse->dirty, index);
    }
}

static inline gboolean is_unsettled(const Resource *resource)
{
    return resource->held || resource->load > 1 + WL_OVERLOAD;
}

/* Guesses a new flow's bottleneck: the resource whose even split is smallest. */
static inline void place(WlSparse *sparse, Flow *flow)
{
    guint32 length = flow->length, tightest = 0;
    double pace = 0;
    for (guint32 i = 0; i < length; i++) {
        double split = flow->hops[i].time * sparse->resources[flow->hops[i].resource].flows;
        tightest = split > pace ? i : tightest;
        pace = MAX(pace, split);
    }
    flow->pace = pace;
    flow->bottleneck = (guint8)tightest;
    sparse->resources[flow->hops[tightest].resource].held++;
    double rate = 1 / pace;
    for (const Hop *hop = flow->hops; hop < flow->hops + length; hop++) {
        Resource *resource = &sparse->resources[hop->resource];
        resource->load += hop->time * rate;
        if (resource->flows > 1 && is_unsettled(resource))
            mark_dirty(sparse, resource, hop->resource);
    }
}

static inline double left_now(const WlSparse *sparse, const Flow *flow)
{
    WlTime passed = wl_engine_now(sparse->setup.engine) - flow->since;
    return passed ? MAX(0, flow->left - (double)passed / flow->pace) : flow->left;
}

static inline void change_rate(WlSparse *sparse, guint32 index, double rate, double rise)
{
    Flow *flow = flow_at(sparse, index);
    if (!flow->is_changed) {
        flow->left = left_now(sparse, flow);
        flow->since = wl_engine_now(sparse->setup.engine);
        flow->is_changed = TRUE;
        wl_index_list_add(&sparse->changed, index);
    }
    flow->pace = 1 / rate;
    sparse->work += flow->length;
    for (const Hop *hop = flow->hops, *end = hop + flow->length; hop < end; hop++) {
        Resource *resource = &sparse->resources[hop->resource];
        resource->load += hop->time * rise;
        if (is_unsettled(resource))
            mark_dirty(sparse, resource, hop->resource);
    }
}

/* A flow at the resource that is being relaxed. */
typedef struct {
    guint32 cell;
    double time, rate;
    double demand; /* its rate, or no limit if this resource holds it */
} Guest;

static inline double water_level(const Guest *guests, guint32 count)
{
    for (double level = 0;;) {
        double taken = 0, rising = 0, lowest_rising = INFINITY;
        for (const Guest *guest = guests; guest < guests + count; guest++) {
            if (guest->demand < level) {
                taken += guest->time * guest->demand;
            } else {
                rising += guest->time;
                lowest_rising = MIN(lowest_rising, guest->demand);
            }
        }
        level = MAX(level, (1 - taken) / rising);
        if (level <= lowest_rising)
            return level;
    }
}

static void relax(WlSparse *sparse, Resource *resource)
{
    Guest guests[SEATS];
    guint32 count = 0;
    double load = 0;
    for (guint32 taken = resource->taken; taken; taken &= taken - 1) {
        guint32 cell = resource->seats[__builtin_ctz(taken)];
        const Hop *hop = &sparse->cells[cell];
        const Flow *flow = flow_at(sparse, flow_of_hop(sparse, cell));
        double rate = 1 / flow->pace;
        guests[count++] = (Guest){cell, hop->time, rate,
                                  flow->bottleneck == hop->place ? (double)INFINITY : rate};
        load += hop->time * rate;
    }
    resource->load = load; /* so that rounding does not build up */
    if (!is_unsettled(resource))
        return;
    sparse->work += count;
    double level = water_level(guests, count);
    for (const Guest *guest = guests; guest < guests + count; guest++) {
        if (guest->demand <= level * (1 + WL_OVERLOAD / 2))
            continue;
        guint32 index = flow_of_hop(sparse, guest->cell);
        Flow *flow = flow_at(sparse, index);
        sparse->resources[flow->hops[flow->bottleneck].resource].held--;
        resource->held++;
        flow->bottleneck = (guint8)sparse->cells[guest->cell].place;
        if (fabs(level - guest->rate) > WL_NEGLIGIBLE * level)
            change_rate(sparse, index, level, level - guest->rate);
    }
}

/* Works in rounds, so that the list does not outgrow the resources that are dirty at once. */
static void relax_dirty_resources(WlSparse *sparse)
{
    WlIndexList *dirty = &sparse->dirty;
    while (dirty->count) {
        guint32 round = dirty->count;
        for (guint32 i = 0; i < round; i++) {
            Resource *resource = &sparse->resources[dirty->items[i]];
            if (is_unsettled(resource))
                relax(sparse, resource);
            resource->is_dirty = FALSE;
        }
        wl_index_list_drop_first(dirty, round);
    }
}

static inline WlTime end_of(const Flow *flow)
{
    return wl_time_add(flow->since, wl_time_round(flow->left * flow->pace));
}

static inline void schedule(WlSparse *sparse, guint32 index, WlTime due)
{
    flow_at(sparse, index)->due = due;
    wl_engine_schedule(sparse->setup.engine, due, sparse->due_event, index);
}

guint64 wl_sparse_settle(WlSparse *sparse)
{
    const WlIndexList *changed = &sparse->changed;
    sparse->work = 0;
    for (guint32 i = 0; i < changed->count; i++)
        if (flow_at(sparse, changed->items[i])->is_changed)
            place(sparse, flow_at(sparse, changed->items[i]));
    relax_dirty_resources(sparse);
    for (guint32 i = 0; i < changed->count; i++) {
        Flow *flow = flow_at(sparse, changed->items[i]);
        if (flow->is_changed && (guint64)end_of(flow) < (guint64)flow->due)
            schedule(sparse, changed->items[i], end_of(flow));
        flow->is_changed = FALSE;
    }
    sparse->changed.count = 0;
    return sparse->work;
}

static inline void remove_flow(WlSparse *sparse, guint32 index)
{
    const Flow *flow = flow_at(sparse, index);
    double rate = 0;
    if (flow->bottleneck != NO_HOP) {
        rate = 1 / flow->pace;
        sparse->resources[flow->hops[flow->bottleneck].resource].held--;
    }
    for (const Hop *hop = flow->hops, *end = hop + flow->length; hop < end; hop++) {
        Resource *resource = &sparse->resources[hop->resource];
        resource->taken &= ~(1U << hop->seat);
        resource->load = --resource->flows ? resource->load - hop->time * rate : 0;
        if (resource->held)
            mark_dirty(sparse, resource, hop->resource);
    }
    give_flow(sparse, index);
}

static void on_due(void *context, guint32 index)
{
    WlSparse *sparse = context;
    WlTime now = wl_engine_now(sparse->setup.engine);
    Flow *flow = flow_at(sparse, index);
    if (flow->due != now)
        return;
    if (end_of(flow) <= now) {
        double more = sparse->setup.drained(sparse->setup.context, flow->owner);
        if (more < 0) {
            remove_flow(sparse, index);
            if (sparse->dirty.count)
                wl_engine_defer(sparse->setup.engine, sparse->setup.settle_event);
            return;
        }
        flow = flow_at(sparse, index);
        flow->left = flow->size = more;
        flow->since = now;
    }
    schedule(sparse, index, end_of(flow));
}

void wl_sparse_give_up(WlSparse *sparse, guint32 resource, WlTakeFlow take, void *context)
{
    for (const Resource *state = &sparse->resources[resource]; state->taken;) {
        guint32 index = flow_of_hop(sparse, state->seats[__builtin_ctz(state->taken)]);
        const Flow *flow = flow_at(sparse, index);
        WlHop hops[MOST_HOPS];
        for (guint32 i = 0; i < flow->length; i++)
            hops[i] = (WlHop){flow->hops[i].resource,
                              flow->hops[i].time / sparse->setup.costs[flow->hops[i].resource]};
        take(context,
             &(WlNewFlow){hops, flow->length, flow->owner, left_now(sparse, flow), flow->size});
        remove_flow(sparse, index);
    }
}

guint32 wl_sparse_count(const WlSparse *sparse)
{
    return sparse->count;
}

guint32 wl_sparse_queue(const WlSparse *sparse, guint32 resource)
{
    const Resource *state = &sparse->resources[resource];
    return state->held ? state->held : state->flows > 0;
}

WlSparse *wl_sparse_new(const WlSolverSetup *setup)
{
    WlSparse *sparse = g_new0(WlSparse, 1);
    sparse->setup = *setup;
    sparse->due_event = wl_engine_register(setup->engine, on_due, sparse);
    sparse->cells_used = 1;
    return sparse;
}

void wl_sparse_free(WlSparse *sparse)
{
    wl_pages_free(sparse->resources);
    wl_pages_free(sparse->cells);
    g_free(sparse->changed.items);
    g_free(sparse->dirty.items);
    g_free(sparse);
}
