/* Every flow is held by one of its resources, its bottleneck. To relax a resource is to fill it
 * like water: flows below the water keep their rates, and it holds all the others at the water's
 * level. A new rate makes a flow's other resources dirty if they hold any flow or are overfull.
 * This is Charny's distributed algorithm (1994), and in any fair order it ends at max-min. */
#include <math.h>

#include "resource/sparse_state.h"

enum {
    MOST_RELAXED = 255, /* flows at a resource */
    MOST_FORESEEN = 24,
    DEEPEST_FORESEEN = 16,
};

/* About what another method would spend on a hop, in hops visited. */
#define WORK_A_HOP 36.0

/* Flows that start together and alike are mostly guessed rightly, and fill it evenly. */
static inline gboolean needs_relaxing(const WlSparseResource *resource)
{
    return wl_sparse_is_unsettled(resource) &&
           !(resource->pace > 0 && fabs(resource->load - 1) < WL_NEGLIGIBLE);
}

static inline void change_rate(WlSparse *sparse, guint32 index, double rate, double rise)
{
    WlSparseFlow *flow = wl_sparse_flow(sparse, index);
    if (!flow->is_changed) {
        flow->left = wl_sparse_left(sparse, flow);
        flow->since = wl_engine_now(sparse->setup.engine);
        flow->is_changed = TRUE;
        wl_index_list_add(&sparse->changed, index);
    }
    flow->pace = 1 / rate;
    sparse->work += flow->length;
    WlSparseQueue dirty = sparse->dirty;
    WlSparseResource *resources = sparse->resources;
    for (const WlSparseHop *hop = flow->hops, *end = hop + flow->length; hop < end; hop++) {
        WlSparseResource *resource = &resources[hop->resource];
        resource->load += hop->time * rise;
        resource->pace = 0;
        wl_sparse_mark_dirty_if(&dirty, resource, hop->resource, wl_sparse_is_unsettled(resource));
    }
    sparse->dirty.end = dirty.end;
}

/* Gives the hop's flow the water's level, if it has not that already. */
static inline void hold(WlSparse *sparse, const WlSparseHop *hop, double level)
{
    double rate = 1 / wl_sparse_flow(sparse, hop->flow)->pace;
    if (fabs(level - rate) > WL_NEGLIGIBLE * level)
        change_rate(sparse, hop->flow, level, level - rate);
}

static inline void capture(WlSparse *sparse, WlSparseResource *resource, const WlSparseHop *hop)
{
    WlSparseFlow *flow = wl_sparse_flow(sparse, hop->flow);
    sparse->resources[flow->hops[flow->bottleneck].resource].held--;
    resource->held++;
    flow->bottleneck = (guint8)(hop - flow->hops);
}

/* A flow that another resource holds. */
typedef struct {
    const WlSparseHop *hop;
    double rate;
} Guest;

/* First takes all guests to be under water, and then lowers those that prove to be above it. Each
 * raises the level, so the fastest goes first. */
static void relax(WlSparse *sparse, WlSparseResource *resource)
{
    const WlSparseHop *held[MOST_RELAXED + 1];
    Guest guests[MOST_RELAXED + 1];
    guint32 held_count = 0, guest_count = 0;
    double rising = 0, taken = 0, load = 0, top = 0;
    for (guint32 cell = resource->first_hop; cell; cell = sparse->cells[cell].next) {
        const WlSparseHop *hop = &sparse->cells[cell];
        const WlSparseFlow *flow = wl_sparse_flow(sparse, hop->flow);
        int is_held = flow->hops + flow->bottleneck == hop;
        double rate = 1 / flow->pace, guest_rate = rate * (1 - is_held);
        held[held_count] = hop;
        held_count += (guint32)is_held;
        guests[guest_count] = (Guest){hop, rate};
        guest_count += (guint32)!is_held;
        rising += hop->time * is_held;
        taken += hop->time * guest_rate;
        load += hop->time * rate;
        top = MAX(top, guest_rate);
    }
    resource->load = load; /* so that rounding does not build up */
    sparse->work += resource->flows;
    while (top * rising > (1 - taken) * (1 + WL_OVERLOAD / 2) && wl_sparse_is_unsettled(resource)) {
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
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the count only passes what is set
        hold(sparse, held[i], (1 - taken) / rising);
}

/* Brings the next dirty resources' flows into the cache, and returns the place in the queue after
 * them. Their lists are walked side by side, so that the misses overlap. */
static guint32 foresee_dirty(const WlSparse *sparse)
{
    const WlSparseQueue *dirty = &sparse->dirty;
    guint32 cells[MOST_FORESEEN], lists = 0, place = dirty->first;
    for (; place != dirty->end && place - dirty->first < MOST_FORESEEN; place++) {
        const WlSparseResource *resource = &sparse->resources[dirty->items[place & dirty->mask]];
        cells[lists] = resource->first_hop;
        lists += (guint32)needs_relaxing(resource);
    }
    for (guint32 depth = 0; lists > 1 && depth < DEEPEST_FORESEEN; depth++) {
        guint32 longer = 0;
        for (guint32 i = 0; i < lists; i++) {
            const WlSparseHop *hop = &sparse->cells[cells[i]];
            __builtin_prefetch(wl_sparse_flow(sparse, hop->flow));
            __builtin_prefetch(&sparse->cells[hop->next]);
            cells[longer] = hop->next;
            longer += hop->next != 0;
        }
        lists = longer;
    }
    return place;
}

void wl_sparse_relax(WlSparse *sparse, guint32 few, WlIndexList *too_full)
{
    WlSparseQueue *dirty = &sparse->dirty;
    double most = WORK_A_HOP * (double)(sparse->started_hops + sparse->cells_used);
    sparse->credit += WORK_A_HOP * (double)sparse->started_hops - (double)sparse->work;
    sparse->credit = CLAMP(sparse->credit, 0, most);
    sparse->started_hops = sparse->work = 0;
    for (guint32 foreseen = 0; dirty->first != dirty->end; dirty->first++) {
        if (dirty->first == foreseen && sparse->count > WL_SPARSE_MANY_FLOWS)
            foreseen = foresee_dirty(sparse);
        guint32 index = dirty->items[dirty->first & dirty->mask];
        WlSparseResource *resource = &sparse->resources[index];
        if (needs_relaxing(resource)) {
            if (resource->flows <= ((double)sparse->work < sparse->credit ? MOST_RELAXED : few))
                relax(sparse, resource);
            else
                wl_index_list_add(too_full, index);
        }
        resource->is_dirty = FALSE;
    }
    dirty->first = dirty->end = 0;
}
