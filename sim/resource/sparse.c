/* Every flow is held by one of its resources, its bottleneck. To relax a resource is to fill it
 * like water: flows below the water keep their rates, and it holds all the others at the water's
 * level. A new rate makes a flow's other resources dirty if they hold any flow or are overfull.
 * This is Charny's distributed algorithm (1994), and in any fair order it ends at max-min.
 *
 * Flows lie in an array of cells, each a header and then its hops. A resource lists its hops:
 *
 *     cells    | header    | hop | hop | hop | header    | hop | hop |
 *                                   ^                       ^ |
 *     resource ---------------------|-----------------------+ |
 *                                   +-------------------------+
 */
#include "resource/sparse.h"

#include <math.h>

#include "base/hot.h"
#include "base/pages.h"
#include "base/pool.h"

enum {
    MOST_FLOWS = 4095,  /* at a resource, */
    MOST_RELAXED = 255, /* and at one that must be relaxed */
    MOST_HOPS = 254,
    NO_HOP = 255
};

/* About what another method would spend on a hop, in hops visited. */
#define WORK_A_HOP 36.0

typedef struct {
    double load; /* the part of its time that is used */
    double pace; /* of all its flows, if they are known to be alike; else 0 */
    guint32 first_hop;
    guint32 flows, held, is_dirty;
} Resource;

typedef struct {
    guint32 resource;
    guint32 flow;
    guint32 previous, next; /* at its resource */
    double time;            /* the resource's picoseconds for each of the flow's bytes */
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

/* A ring with room for every resource. It starts again when it is empty, so little of it is used.
 */
typedef struct {
    guint32 *items;
    guint32 first, end, mask;
} Queue;

struct WlSparse {
    WlSolverSetup setup;
    WlEventKind due_event;
    Resource *resources; /* NULL until the first flow */
    Hop *cells;
    guint32 cells_used, cells_room;
    guint32 first_free[MOST_HOPS + 1]; /* by length */
    guint32 count;
    WlIndexList changed;
    Queue dirty;
    gboolean has_filled;        /* whether a resource has ever had the most flows */
    guint64 started_hops, work; /* since `credit` was counted */
    double credit;              /* work that it may do on resources with many flows */
};

static inline Flow *flow_at(const WlSparse *sparse, guint32 cell)
{
    return (Flow *)(void *)(sparse->cells + cell);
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
        g_assert(sparse->cells_used <= G_MAXUINT32 / 2);
        sparse->cells_room = MAX(2 * sparse->cells_used, 256);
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

WL_APART void make_resources(WlSparse *sparse)
{
    sparse->resources = WL_PAGES_OF(Resource, sparse->setup.resources);
    sparse->dirty.mask = G_MAXUINT32 >> (32 - g_bit_storage(sparse->setup.resources));
    sparse->dirty.items = g_new(guint32, (gsize)sparse->dirty.mask + 1);
}

/* Writes through a link of 0 land in the unused cell 0, which spares a branch. */
gboolean wl_sparse_add(WlSparse *sparse, const WlNewFlow *new)
{
    guint32 length = new->length;
    if (G_UNLIKELY(!sparse->resources))
        make_resources(sparse);
    for (guint32 i = 0; G_UNLIKELY(sparse->has_filled) && i < length; i++)
        if (sparse->resources[new->hops[i].resource].flows == MOST_FLOWS)
            return FALSE;
    if (length > MOST_HOPS)
        return FALSE;
    guint32 index = take_flow(sparse, length);
    Hop *cells = sparse->cells;
    *flow_at(sparse, index) = (Flow){new->owner,
                                     (guint8)length,
                                     NO_HOP,
                                     TRUE,
                                     .left = new->left,
                                     .size = new->size,
                                     .since = wl_engine_now(sparse->setup.engine),
                                     .due = WL_NOT_DUE};
    guint32 cell = index + HEADER_CELLS;
    for (const WlHop *hop = new->hops, *end = hop + length; hop < end; hop++, cell++) {
        Resource *resource = &sparse->resources[hop->resource];
        cells[cell] = (Hop){hop->resource, index, 0, resource->first_hop,
                            hop->weight * sparse->setup.costs[hop->resource]};
        cells[resource->first_hop].previous = cell;
        resource->first_hop = cell;
        if (G_UNLIKELY(++resource->flows == MOST_FLOWS))
            sparse->has_filled = TRUE;
    }
    sparse->count++;
    sparse->started_hops += length;
    wl_index_list_add(&sparse->changed, index);
    return TRUE;
}

/* Without a branch, which could not be predicted. */
static inline void mark_dirty_if(Queue *dirty, Resource *resource, guint32 index, guint32 is_so)
{
    dirty->items[dirty->end & dirty->mask] = index;
    dirty->end += is_so & ~resource->is_dirty;
    resource->is_dirty |= is_so;
}

static inline gboolean is_unsettled(const Resource *resource)
{
    return (resource->held != 0) | (resource->load > 1 + WL_OVERLOAD);
}

/* Flows that start together and alike are mostly guessed rightly. */
static inline gboolean is_evenly_full(const Resource *resource)
{
    return resource->pace > 0 && fabs(resource->load - 1) < WL_NEGLIGIBLE;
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
        resource->pace = resource->load == 0 || resource->pace == pace ? pace : 0;
        resource->load += hop->time * rate;
        if (resource->flows > 1)
            mark_dirty_if(&sparse->dirty, resource, hop->resource, is_unsettled(resource));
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
    Queue dirty = sparse->dirty;
    Resource *resources = sparse->resources;
    for (const Hop *hop = flow->hops, *end = hop + flow->length; hop < end; hop++) {
        Resource *resource = &resources[hop->resource];
        resource->load += hop->time * rise;
        resource->pace = 0;
        mark_dirty_if(&dirty, resource, hop->resource, is_unsettled(resource));
    }
    sparse->dirty.end = dirty.end;
}

/* Gives the hop's flow the water's level, if it has not that already. */
static inline void hold(WlSparse *sparse, const Hop *hop, double level)
{
    double rate = 1 / flow_at(sparse, hop->flow)->pace;
    if (fabs(level - rate) > WL_NEGLIGIBLE * level)
        change_rate(sparse, hop->flow, level, level - rate);
}

static inline void capture(WlSparse *sparse, Resource *resource, const Hop *hop)
{
    Flow *flow = flow_at(sparse, hop->flow);
    sparse->resources[flow->hops[flow->bottleneck].resource].held--;
    resource->held++;
    flow->bottleneck = (guint8)(hop - flow->hops);
}

/* A flow that another resource holds. */
typedef struct {
    const Hop *hop;
    double rate;
} Guest;

/* First takes all guests to be under water, and then lowers those that prove to be above it. Each
 * raises the level, so the fastest goes first. */
static void relax(WlSparse *sparse, Resource *resource)
{
    const Hop *held[MOST_RELAXED + 1];
    Guest guests[MOST_RELAXED + 1];
    guint32 held_count = 0, guest_count = 0;
    double rising = 0, taken = 0, load = 0, top = 0;
    for (guint32 cell = resource->first_hop; cell; cell = sparse->cells[cell].next) {
        const Hop *hop = &sparse->cells[cell];
        const Flow *flow = flow_at(sparse, hop->flow);
        int is_held = flow->hops + flow->bottleneck == hop;
        double rate = 1 / flow->pace, guest_rate = rate * (1 - is_held);
        held[held_count] = hop;
        held_count += is_held;
        guests[guest_count] = (Guest){hop, rate};
        guest_count += 1 - is_held;
        rising += hop->time * is_held;
        taken += hop->time * guest_rate;
        load += hop->time * rate;
        top = MAX(top, guest_rate);
    }
    resource->load = load; /* so that rounding does not build up */
    sparse->work += resource->flows;
    while (top * rising > (1 - taken) * (1 + WL_OVERLOAD / 2) && is_unsettled(resource)) {
        double cut = top;
        guint32 kept = 0;
        taken = top = 0;
        for (const Guest *guest = guests; guest < guests + guest_count; guest++) {
            if (guest->rate == cut) {
                capture(sparse, resource, held[held_count++] = guest->hop);
                rising += guest->hop->time;
                continue;
            }
            taken += guest->hop->time * guest->rate;
            top = MAX(top, guest->rate);
            guests[kept++] = *guest;
        }
        sparse->work += guest_count;
        guest_count = kept;
    }
    for (guint32 i = 0; i < held_count; i++)
        hold(sparse, held[i], (1 - taken) / rising);
}

static void relax_dirty_resources(WlSparse *sparse, guint32 few, WlIndexList *too_full)
{
    Queue *dirty = &sparse->dirty;
    double most = WORK_A_HOP * (double)(sparse->started_hops + sparse->cells_used);
    sparse->credit += WORK_A_HOP * (double)sparse->started_hops - (double)sparse->work;
    sparse->credit = CLAMP(sparse->credit, 0, most);
    sparse->started_hops = sparse->work = 0;
    for (; dirty->first != dirty->end; dirty->first++) {
        guint32 index = dirty->items[dirty->first & dirty->mask];
        Resource *resource = &sparse->resources[index];
        if (is_unsettled(resource) && !is_evenly_full(resource)) {
            if (resource->flows <= ((double)sparse->work < sparse->credit ? MOST_RELAXED : few))
                relax(sparse, resource);
            else
                wl_index_list_add(too_full, index);
        }
        resource->is_dirty = FALSE;
    }
    dirty->first = dirty->end = 0;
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

void wl_sparse_settle(WlSparse *sparse, guint32 few, WlIndexList *too_full)
{
    const WlIndexList *changed = &sparse->changed;
    for (guint32 i = 0; i < changed->count; i++)
        if (flow_at(sparse, changed->items[i])->is_changed)
            place(sparse, flow_at(sparse, changed->items[i]));
    if (sparse->dirty.end)
        relax_dirty_resources(sparse, few, too_full);
    for (guint32 i = 0; i < changed->count; i++) {
        Flow *flow = flow_at(sparse, changed->items[i]);
        if (flow->is_changed && (guint64)end_of(flow) < (guint64)flow->due)
            schedule(sparse, changed->items[i], end_of(flow));
        flow->is_changed = FALSE;
    }
    sparse->changed.count = 0;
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
        *(hop->previous ? &sparse->cells[hop->previous].next : &resource->first_hop) = hop->next;
        sparse->cells[hop->next].previous = hop->previous;
        resource->load = --resource->flows ? resource->load - hop->time * rate : 0;
        if (resource->held)
            mark_dirty_if(&sparse->dirty, resource, hop->resource, TRUE);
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
        for (guint32 i = 0; i < flow->length; i++)
            __builtin_prefetch(&sparse->resources[flow->hops[i].resource]);
        double more = sparse->setup.drained(sparse->setup.context, flow->owner);
        if (more < 0) {
            remove_flow(sparse, index);
            if (sparse->dirty.end)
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
    for (const Resource *state = &sparse->resources[resource]; state->first_hop;) {
        guint32 index = sparse->cells[state->first_hop].flow;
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
