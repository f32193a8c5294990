/* The sparse method's flows: their starts, their ends and their events. */
#include "base/hot.h"
#include "base/pages.h"
#include "resource/sparse_state.h"

enum { MOST_FLOWS = 4095 /* at a resource */, NO_HOP = WL_SPARSE_MOST_HOPS + 1 };

static inline guint32 take_flow(WlSparse *sparse, guint32 length)
{
    guint32 index = sparse->first_free[length];
    if (G_LIKELY(index)) {
        sparse->first_free[length] = wl_sparse_flow(sparse, index)->owner;
        return index;
    }
    index = sparse->cells_used;
    sparse->cells_used += WL_HEADER_CELLS + length;
    if (sparse->cells_used > sparse->cells_room) {
        g_assert(sparse->cells_used <= G_MAXUINT32 / 2);
        sparse->cells_room = MAX(2 * sparse->cells_used, 256);
        sparse->cells = wl_pages_grow(sparse->cells, sparse->cells_room, sizeof(WlSparseHop));
    }
    return index;
}

static inline void give_flow(WlSparse *sparse, guint32 index)
{
    WlSparseFlow *flow = wl_sparse_flow(sparse, index);
    flow->due = WL_NOT_DUE;
    flow->is_changed = FALSE;
    flow->owner = sparse->first_free[flow->length];
    sparse->first_free[flow->length] = index;
    sparse->count--;
}

WL_APART void make_resources(WlSparse *sparse)
{
    sparse->resources = WL_PAGES_OF(WlSparseResource, sparse->setup.resources);
    sparse->dirty.mask = G_MAXUINT32 >> (32 - g_bit_storage(sparse->setup.resources));
    sparse->dirty.items = g_new(guint32, (gsize)sparse->dirty.mask + 1);
}

/* Writes through a link of 0 land in the unused cell 0, which spares a branch. */
gboolean wl_sparse_add(WlSparse *sparse, const WlNewFlow *added)
{
    guint32 length = added->length;
    if (G_UNLIKELY(!sparse->resources))
        make_resources(sparse);
    for (guint32 i = 0; G_UNLIKELY(sparse->has_filled) && i < length; i++)
        if (sparse->resources[added->hops[i].resource].flows == MOST_FLOWS)
            return FALSE;
    if (length > WL_SPARSE_MOST_HOPS)
        return FALSE;
    guint32 index = take_flow(sparse, length);
    WlSparseHop *cells = sparse->cells;
    *wl_sparse_flow(sparse, index) = (WlSparseFlow){added->owner,
                                                    (guint8)length,
                                                    NO_HOP,
                                                    TRUE,
                                                    .left = added->left,
                                                    .size = added->size,
                                                    .since = wl_engine_now(sparse->setup.engine),
                                                    .due = WL_NOT_DUE};
    guint32 cell = index + WL_HEADER_CELLS;
    for (const WlHop *hop = added->hops, *end = hop + length; hop < end; hop++, cell++) {
        WlSparseResource *resource = &sparse->resources[hop->resource];
        cells[cell] = (WlSparseHop){hop->resource, index, 0, resource->first_hop,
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

/* Guesses a new flow's bottleneck: the resource whose even split is smallest. */
static inline void place(WlSparse *sparse, WlSparseFlow *flow)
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
    for (const WlSparseHop *hop = flow->hops; hop < flow->hops + length; hop++) {
        WlSparseResource *resource = &sparse->resources[hop->resource];
        resource->pace = resource->load == 0 || resource->pace == pace ? pace : 0;
        resource->load += hop->time * rate;
        if (resource->flows > 1)
            wl_sparse_mark_dirty_if(&sparse->dirty, resource, hop->resource,
                                    wl_sparse_is_unsettled(resource));
    }
}

static inline WlTime end_of(const WlSparseFlow *flow)
{
    return wl_time_add(flow->since, wl_time_round(flow->left * flow->pace));
}

static inline void schedule(WlSparse *sparse, guint32 index, WlTime due)
{
    wl_sparse_flow(sparse, index)->due = due;
    wl_engine_schedule(sparse->setup.engine, due, sparse->due_event, index);
}

/* Starts to fetch the flows that are listed well after that place, and the nearer ones' resources.
 */
static inline void foresee_changed(const WlSparse *sparse, guint32 place, gboolean with_resources)
{
    enum { AHEAD = 8 };
    const WlIndexList *changed = &sparse->changed;
    if (changed->count < WL_SPARSE_MANY_FLOWS || place + 2 * AHEAD >= changed->count)
        return;
    wl_prefetch(wl_sparse_flow(sparse, changed->items[place + 2 * AHEAD]),
                with_resources ? 4 * WL_CACHE_LINE : 2 * WL_CACHE_LINE);
    const WlSparseFlow *flow = wl_sparse_flow(sparse, changed->items[place + AHEAD]);
    for (guint32 hop = 0; with_resources && hop < flow->length; hop++)
        __builtin_prefetch(&sparse->resources[flow->hops[hop].resource]);
}

void wl_sparse_settle(WlSparse *sparse, guint32 few, WlIndexList *too_full)
{
    const WlIndexList *changed = &sparse->changed;
    for (guint32 i = 0; i < changed->count; i++) {
        foresee_changed(sparse, i, TRUE);
        if (wl_sparse_flow(sparse, changed->items[i])->is_changed)
            place(sparse, wl_sparse_flow(sparse, changed->items[i]));
    }
    if (sparse->dirty.end)
        wl_sparse_relax(sparse, few, too_full);
    for (guint32 i = 0; i < changed->count; i++) {
        foresee_changed(sparse, i, FALSE);
        WlSparseFlow *flow = wl_sparse_flow(sparse, changed->items[i]);
        if (flow->is_changed && (guint64)end_of(flow) < (guint64)flow->due)
            schedule(sparse, changed->items[i], end_of(flow));
        flow->is_changed = FALSE;
    }
    sparse->changed.count = 0;
}

static inline void remove_flow(WlSparse *sparse, guint32 index)
{
    const WlSparseFlow *flow = wl_sparse_flow(sparse, index);
    double rate = 0;
    if (flow->bottleneck != NO_HOP) {
        rate = 1 / flow->pace;
        sparse->resources[flow->hops[flow->bottleneck].resource].held--;
    }
    for (const WlSparseHop *hop = flow->hops, *end = hop + flow->length; hop < end; hop++) {
        WlSparseResource *resource = &sparse->resources[hop->resource];
        *(hop->previous ? &sparse->cells[hop->previous].next : &resource->first_hop) = hop->next;
        sparse->cells[hop->next].previous = hop->previous;
        resource->load = --resource->flows ? resource->load - hop->time * rate : 0;
        if (resource->held)
            wl_sparse_mark_dirty_if(&sparse->dirty, resource, hop->resource, TRUE);
    }
    give_flow(sparse, index);
}

static void on_due(void *context, guint32 index)
{
    WlSparse *sparse = context;
    WlTime now = wl_engine_now(sparse->setup.engine);
    WlSparseFlow *flow = wl_sparse_flow(sparse, index);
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
        flow = wl_sparse_flow(sparse, index);
        flow->left = flow->size = more;
        flow->since = now;
    }
    schedule(sparse, index, end_of(flow));
}

void wl_sparse_prefetch(const WlSparse *sparse, guint32 resource)
{
    if (sparse->count)
        __builtin_prefetch(&sparse->resources[resource]);
}

static void foresee_due(void *context, const guint32 *flows, guint32 count)
{
    const WlSparse *sparse = context;
    for (guint32 i = 0; i < count; i++)
        wl_prefetch(wl_sparse_flow(sparse, flows[i]), 4 * WL_CACHE_LINE);
    guint32 owners[WL_MOST_FORESEEN], ending = 0;
    for (guint32 i = 0; i < count; i++) {
        const WlSparseFlow *flow = wl_sparse_flow(sparse, flows[i]);
        if (flow->due == WL_NOT_DUE || end_of(flow) > flow->due)
            continue;
        owners[ending++] = flow->owner;
        for (const WlSparseHop *hop = flow->hops; hop < flow->hops + flow->length; hop++) {
            __builtin_prefetch(&sparse->resources[hop->resource]);
            __builtin_prefetch(&sparse->cells[hop->previous]);
            __builtin_prefetch(&sparse->cells[hop->next]);
        }
    }
    sparse->foresee_owners(sparse->setup.context, owners, ending);
}

void wl_sparse_foresee(WlSparse *sparse, WlForesee foresee)
{
    sparse->foresee_owners = foresee;
    wl_engine_foresee(sparse->setup.engine, sparse->due_event, foresee_due);
}

void wl_sparse_give_up(WlSparse *sparse, guint32 resource, WlTakeFlow take, void *context)
{
    for (const WlSparseResource *state = &sparse->resources[resource]; state->first_hop;) {
        guint32 index = sparse->cells[state->first_hop].flow;
        const WlSparseFlow *flow = wl_sparse_flow(sparse, index);
        WlHop hops[WL_SPARSE_MOST_HOPS];
        for (guint32 i = 0; i < flow->length; i++)
            hops[i] = (WlHop){flow->hops[i].resource,
                              flow->hops[i].time / sparse->setup.costs[flow->hops[i].resource]};
        take(context, &(WlNewFlow){hops, flow->length, flow->owner, wl_sparse_left(sparse, flow),
                                   flow->size});
        remove_flow(sparse, index);
    }
}

guint32 wl_sparse_count(const WlSparse *sparse)
{
    return sparse->count;
}

guint32 wl_sparse_queue(const WlSparse *sparse, guint32 resource)
{
    const WlSparseResource *state = &sparse->resources[resource];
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
