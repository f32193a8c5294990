#include "base/map.h"
#include "base/pool.h"
#include "workload/graph_layout.h"

/* A spilled graph is read through a few pages for each rank. */
enum { PAGES = 4, CACHE_BYTES = 8 << 20, SMALLEST_PAGE_BITS = 7, LARGEST_PAGE_BITS = 12 };

/* An op from its first release to its end. */
typedef struct {
    guint32 next;
    guint32 rank;
    guint32 link; /* the word of its next link to follow */
    guint32 unmet;
    WlTime ready_at;
    WlGraphNode node;
    WlGraphLink upcoming; /* a copy of that link, if it has one */
} Live;

typedef struct {
    guint32 unfinished;
    guint32 pages[PAGES]; /* which page each frame holds, plus 1 */
    guint64 *frames;
} Rank;

struct WlGraphRun {
    const WlWorkload *workload;
    const guint8 *memory;
    guint page_bits; /* log2 of a page's words */
    WlPool lives;
    WlMap partly_released;
    Rank *ranks;
    WlFifo *ready; /* two a thread: communication, computation */
    WlGraphReady on_ready;
    void *context;
};

static void load_page(WlGraphRun *run, guint32 rank, guint32 page)
{
    const WlGraphRank *stored = &run->workload->graph->ranks[rank];
    Rank *state = &run->ranks[rank];
    guint32 first = page << run->page_bits;
    if (!state->frames)
        state->frames = g_new(guint64, MIN(stored->words, (guint32)PAGES << run->page_bits));
    state->pages[page % PAGES] = page + 1;
    wl_spill_read(run->workload->graph->spill, stored->offset + first * sizeof(guint64),
                  state->frames + (page % PAGES << run->page_bits),
                  MIN(stored->words - first, 1U << run->page_bits) * sizeof(guint64));
}

static inline void read_words(WlGraphRun *run, guint32 rank, guint32 word, guint32 count, void *out)
{
    if (run->memory) {
        memcpy(out, run->memory + run->workload->graph->ranks[rank].offset + word * sizeof(guint64),
               count * sizeof(guint64));
        return;
    }
    const Rank *state = &run->ranks[rank];
    for (guint32 i = 0; i < count; i++, word++) {
        guint32 page = word >> run->page_bits;
        if (G_UNLIKELY(state->pages[page % PAGES] != page + 1))
            load_page(run, rank, page);
        memcpy((guint64 *)out + i, &state->frames[word & (((guint32)PAGES << run->page_bits) - 1)],
               sizeof(guint64));
    }
}

/* Ranks take turns, so a word is seldom still in the processor's cache when its turn comes. */
static inline void prefetch_word(const WlGraphRun *run, guint32 rank, guint32 word)
{
    if (run->memory)
        __builtin_prefetch(run->memory + run->workload->graph->ranks[rank].offset +
                           word * sizeof(guint64));
    else if (run->ranks[rank].pages[(word >> run->page_bits) % PAGES] ==
             (word >> run->page_bits) + 1)
        __builtin_prefetch(
            &run->ranks[rank].frames[word & (((guint32)PAGES << run->page_bits) - 1)]);
}

static inline Live *live_at(const WlGraphRun *run, guint32 ticket)
{
    return (Live *)run->lives.items + ticket;
}

static inline void look_ahead(WlGraphRun *run, Live *live)
{
    if (live->node.links) {
        read_words(run, live->rank, live->link, 1, &live->upcoming);
        prefetch_word(run, live->rank, live->upcoming.target);
    }
}

static void release(WlGraphRun *run, guint32 rank, WlGraphLink link, WlTime time)
{
    WlMapSlot *slot =
        link.needs > 1 ? wl_map_claim(&run->partly_released, (WlKey){rank, link.target}) : NULL;
    guint32 ticket = slot ? slot->value : 0;
    if (!ticket) {
        ticket = wl_pool_take(&run->lives);
        *live_at(run, ticket) =
            (Live){.rank = rank, .link = link.target + WL_GRAPH_NODE_WORDS, .unmet = link.needs};
        if (slot)
            slot->value = ticket;
    }
    Live *live = live_at(run, ticket);
    live->ready_at = MAX(live->ready_at, time);
    if (--live->unmet)
        return;
    if (slot)
        wl_map_remove(&run->partly_released, slot);
    read_words(run, rank, link.target, WL_GRAPH_NODE_WORDS, &live->node);
    look_ahead(run, live);
    guint32 thread = rank * run->workload->graph->cores + live->node.core;
    wl_fifo_push(&run->ready[2 * thread + (live->node.kind <= WL_OP_SLEEP)], &run->lives, ticket);
    if (run->on_ready)
        run->on_ready(run->context, thread);
}

static void follow_links(WlGraphRun *run, guint32 ticket, gboolean only_on_start, WlTime time)
{
    for (Live *live; (live = live_at(run, ticket))->node.links;) {
        WlGraphLink link = live->upcoming;
        if (only_on_start && !link.on_start)
            return;
        live->link++;
        live->node.links--;
        look_ahead(run, live);

        release(run, live->rank, link, time);
    }
}

void wl_graph_run_start(WlGraphRun *run, guint32 ticket, WlTime time)
{
    follow_links(run, ticket, TRUE, time);
}

void wl_graph_run_end(WlGraphRun *run, guint32 ticket, WlTime time)
{
    follow_links(run, ticket, FALSE, time);
    guint32 rank = live_at(run, ticket)->rank;
    wl_pool_give(&run->lives, ticket);
    guint32 cores = run->workload->graph->cores;
    if (--run->ranks[rank].unfinished == 0)
        for (guint32 core = 0; core < cores; core++)
            run->on_ready(run->context, rank * cores + core);
}

guint32 wl_graph_run_take(WlGraphRun *run, guint32 thread, WlOp *op, WlTime *ready_at)
{
    WlFifo *ready = &run->ready[2 * (gsize)thread];
    ready += !ready->head;
    if (!ready->head)
        return 0;
    guint32 ticket = wl_fifo_pop(ready, &run->lives);
    *op = wl_graph_node_op(&live_at(run, ticket)->node);
    *ready_at = live_at(run, ticket)->ready_at;
    return ticket;
}

gboolean wl_graph_run_finished(const WlGraphRun *run, guint32 rank)
{
    return run->ranks[rank].unfinished == 0;
}

WlGraphRun *wl_graph_run_new(const WlWorkload *workload, WlGraphReady ready, void *context)
{
    WlGraphRun *run = g_new0(WlGraphRun, 1);
    run->workload = workload;
    run->memory = wl_spill_memory(workload->graph->spill);
    guint fitting = g_bit_storage(CACHE_BYTES / sizeof(guint64) / PAGES / workload->ranks) - 1;
    run->page_bits = CLAMP(fitting, SMALLEST_PAGE_BITS, LARGEST_PAGE_BITS);
    run->lives = WL_POOL_OF(Live);
    run->ranks = g_new0(Rank, workload->ranks);
    run->ready = g_new0(WlFifo, 2 * (gsize)workload->threads);
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        run->ranks[rank].unfinished = workload->graph->ranks[rank].ops;
        for (guint32 root = 0; root < workload->graph->ranks[rank].roots; root++) {
            WlGraphLink link;
            read_words(run, rank, root, 1, &link);
            release(run, rank, link, 0);
        }
    }
    run->on_ready = ready;
    run->context = context;
    return run;
}

void wl_graph_run_free(WlGraphRun *run)
{
    for (guint32 rank = 0; rank < run->workload->ranks; rank++)
        g_free(run->ranks[rank].frames);
    wl_pool_clear(&run->lives);
    wl_map_clear(&run->partly_released);
    g_free(run->ranks);
    g_free(run->ready);
    g_free(run);
}
