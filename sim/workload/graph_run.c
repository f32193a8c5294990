#include "base/hot.h"
#include "base/map.h"
#include "base/pages.h"
#include "base/pool.h"
#include "workload/graph_layout.h"

/* A spilled graph is read through a few pages for each rank. A frame holds a page and the start of
 * the next, so that any item that begins in it is whole. */
enum { PAGES = 4, CACHE_BYTES = 4 << 20, LARGEST_PAGE = 16384 };

/* A step from its first release to its end. Its ops share its index as their ticket. */
typedef struct {
    _Alignas(WL_CACHE_LINE) guint32 next;
    guint32 rank;
    guint32 at; /* its next op or link */
    guint32 untaken;
    guint32 unmet; /* links into it, and once it is ready, ops that have not ended */
    guint8 flags;
    WlPacking packing;
    WlTime ready_at, ended_at;
} Step;

typedef struct {
    WlFifo ready[2];     /* communication, computation */
    const guint8 *bytes; /* all its rank's, or the rank's frames */
    guint32 recent;      /* where in those it read last */
    guint32 unfinished;  /* of a rank's first thread: the rank's steps */
} Thread;

struct WlGraphRun {
    WlPool steps;
    Thread *threads;
    guint32 cores;
    guint page_bits;
    guint32 frames_mask;
    guint32 (*pages)[PAGES]; /* by rank: which page each frame holds, plus 1; NULL if in memory */
    guint8 *frames;
    WlMap partly_released;
    WlGraphReady on_ready;
    void *context;
    const WlGraph *graph;
};

static inline gsize frame_size(const WlGraphRun *run)
{
    return ((gsize)1 << run->page_bits) + WL_GRAPH_LONGEST_ITEM;
}

static inline Thread *first_thread(const WlGraphRun *run, guint32 rank)
{
    return &run->threads[(gsize)rank * run->cores];
}

WL_APART void load_page(WlGraphRun *run, guint32 rank, guint32 page)
{
    const WlGraphRank *stored = &run->graph->ranks[rank];
    guint32 first = page << run->page_bits;
    run->pages[rank][page % PAGES] = page + 1;
    wl_spill_read(run->graph->spill, stored->offset + first,
                  run->frames + (first_thread(run, rank)->bytes - run->frames) +
                      page % PAGES * frame_size(run),
                  MIN(stored->length - first + WL_GRAPH_LONGEST_ITEM, frame_size(run)));
}

/* Where an item is in its rank's `bytes`, until the next call. */
WL_HOT guint32 find_item(WlGraphRun *run, guint32 rank, guint32 offset)
{
    if (!run->pages)
        return offset;
    guint32 page = offset >> run->page_bits;
    if (G_UNLIKELY(run->pages[rank][page % PAGES] != page + 1))
        load_page(run, rank, page);
    return (offset & run->frames_mask) + page % PAGES * WL_GRAPH_LONGEST_ITEM;
}

WL_HOT const guint8 *item_at(WlGraphRun *run, guint32 rank, guint32 offset)
{
    return first_thread(run, rank)->bytes + find_item(run, rank, offset);
}

static inline Step *step_at(const WlGraphRun *run, guint32 ticket)
{
    return (Step *)run->steps.items + ticket;
}

WL_HOT void make_ready(WlGraphRun *run, guint32 ticket, gboolean has_entry)
{
    Step *step = step_at(run, ticket);
    const guint8 *start = item_at(run, step->rank, step->at);
    const guint8 *at = start;
    /* Ranks take turns, too many for the processor to notice that each reads straight on. */
    __builtin_prefetch(start + WL_CACHE_LINE);
    if (has_entry)
        step->packing = wl_step_entry_take(&at);
    WlStepHeading heading = wl_step_heading_take(&at);
    step->at += (guint32)(at - start);
    step->untaken = step->unmet = heading.ops;
    step->flags = heading.flags;
    step->ended_at = 0;
    guint32 thread = step->rank * run->cores + heading.core;
    wl_fifo_push(&run->threads[thread].ready[heading.flags & WL_STEP_COMPUTES], &run->steps,
                 ticket);
    if (run->on_ready)
        run->on_ready(run->context, thread);
}

static void release(WlGraphRun *run, guint32 rank, WlStepLink link, WlTime time)
{
    WlMapSlot *slot =
        link.needs > 1 ? wl_map_claim(&run->partly_released, (WlKey){rank, link.target}) : NULL;
    guint32 ticket = slot ? slot->value : 0;
    if (!ticket) {
        ticket = wl_pool_take(&run->steps);
        *step_at(run, ticket) = (Step){.rank = rank, .at = link.target, .unmet = link.needs};
        if (slot)
            slot->value = ticket;
    }
    Step *step = step_at(run, ticket);
    step->ready_at = MAX(step->ready_at, time);
    if (--step->unmet)
        return;
    if (slot)
        wl_map_remove(&run->partly_released, slot);
    make_ready(run, ticket, TRUE);
}

/* Returns the offset after the links. */
WL_APART guint32 follow_links(WlGraphRun *run, guint32 rank, guint32 offset, WlTime time)
{
    for (WlStepLink link = {0}; !link.is_last;) {
        const guint8 *start = item_at(run, rank, offset);
        const guint8 *at = start;
        link = wl_step_link_take(&at);
        offset += (guint32)(at - start);
        release(run, rank, link, time);
    }
    return offset;
}

void wl_graph_run_start(WlGraphRun *run, guint32 ticket, WlTime time)
{
    Step *step = step_at(run, ticket);
    if (G_LIKELY(!(step->flags & WL_STEP_START_LINKS)))
        return;
    step->flags &= (guint8)~WL_STEP_START_LINKS;
    guint32 after = follow_links(run, step->rank, step->at, time);
    step_at(run, ticket)->at = after;
}

WL_APART void end_step(WlGraphRun *run, guint32 ticket)
{
    Step *step = step_at(run, ticket);
    guint32 rank = step->rank;
    first_thread(run, rank)->unfinished--;
    if (step->flags & WL_STEP_LEADS_ON) {
        step->ready_at = step->ended_at;
        make_ready(run, ticket, FALSE);
        return;
    }
    wl_graph_run_start(run, ticket, step->ended_at);
    step = step_at(run, ticket);
    if (step->flags & WL_STEP_END_LINKS)
        follow_links(run, rank, step->at, step->ended_at);
    wl_pool_give(&run->steps, ticket);
    for (guint32 core = 0; core < run->cores && !first_thread(run, rank)->unfinished; core++)
        run->on_ready(run->context, rank * run->cores + core);
}

void wl_graph_run_end(WlGraphRun *run, guint32 ticket, WlTime time)
{
    Step *step = step_at(run, ticket);
    step->ended_at = MAX(step->ended_at, time);
    if (--step->unmet == 0)
        end_step(run, ticket);
}

guint32 wl_graph_run_take(WlGraphRun *run, guint32 thread, WlOp *op, WlTime *ready_at)
{
    Thread *own = &run->threads[thread];
    WlFifo *ready = own->ready;
    ready += !ready->head;
    guint32 ticket = ready->head;
    if (!ticket)
        return 0;
    Step *step = step_at(run, ticket);
    if (--step->untaken == 0)
        ready->head = step->next;
    *ready_at = step->ready_at;
    own->recent = find_item(run, step->rank, step->at);
    const guint8 *start = own->bytes + own->recent;
    step->at += (guint32)(wl_op_unpack(start, &step->packing, op) - start);
    return ticket;
}

void wl_graph_run_prefetch(const WlGraphRun *run, guint32 thread, int depth)
{
    const Thread *own = &run->threads[thread];
    if (depth == 0) {
        __builtin_prefetch(own);
        return;
    }
    __builtin_prefetch(step_at(run, own->ready[0].tail));
    __builtin_prefetch(own->bytes + own->recent + sizeof(guint64));
}

gboolean wl_graph_run_finished(const WlGraphRun *run, guint32 rank)
{
    return first_thread(run, rank)->unfinished == 0;
}

/* A short rank gets only the frames that it can fill. */
static gsize frames_of(const WlGraphRun *run, guint32 rank)
{
    guint32 length = run->graph->ranks[rank].length;
    gsize pages = (length >> run->page_bits) + 1;
    return MIN(PAGES * frame_size(run), length + pages * WL_GRAPH_LONGEST_ITEM);
}

static void make_frames(WlGraphRun *run, guint32 ranks)
{
    guint32 page = CLAMP(CACHE_BYTES / ranks, WL_GRAPH_RANK_CACHE, PAGES * LARGEST_PAGE) / PAGES;
    run->page_bits = g_bit_storage(page) - 1;
    run->frames_mask = ((guint32)PAGES << run->page_bits) - 1;
    run->pages = g_malloc0_n(ranks, sizeof *run->pages);
    gsize size = 0;
    for (guint32 rank = 0; rank < ranks; rank++)
        size += frames_of(run, rank);
    const guint8 *at = run->frames = g_malloc(size);
    for (guint32 rank = 0; rank < ranks; at += frames_of(run, rank++))
        first_thread(run, rank)->bytes = at;
}

WlGraphRun *wl_graph_run_new(const WlWorkload *workload, WlGraphReady ready, void *context)
{
    WlGraphRun *run = g_new0(WlGraphRun, 1);
    const WlGraph *graph = run->graph = workload->graph;
    run->cores = graph->cores;
    run->steps = WL_POOL_OF(Step);
    run->threads = WL_PAGES_OF(Thread, workload->threads);
    const guint8 *memory = wl_spill_memory(graph->spill);
    if (!memory)
        make_frames(run, workload->ranks);
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        if (memory)
            first_thread(run, rank)->bytes = memory + graph->ranks[rank].offset;
        for (guint32 core = 1; core < run->cores; core++)
            first_thread(run, rank)[core].bytes = first_thread(run, rank)->bytes;
        first_thread(run, rank)->unfinished = graph->ranks[rank].steps;
        if (graph->ranks[rank].steps)
            follow_links(run, rank, 0, 0);
    }
    run->on_ready = ready;
    run->context = context;
    return run;
}

void wl_graph_run_free(WlGraphRun *run)
{
    wl_pool_clear(&run->steps);
    wl_map_clear(&run->partly_released);
    g_free(run->pages);
    g_free(run->frames);
    wl_pages_free(run->threads);
    g_free(run);
}
