#include "base/error.h"
#include "base/hot.h"
#include "workload/graph_draft.h"

enum { MOST_THREADS = 4 * WL_RANKS_LIMIT, LONGEST_CYCLE_SHOWN = 8, STORED_AT_ONCE = 512 << 10 };

/* With these, a rank's offsets fit in 32 bits. */
enum { MOST_OPS = 50000000, MOST_EDGES = 200000000, MOST_PACKED = 1 << 30 };

void wl_graph_begin(WlWorkload *workload)
{
    WlGraph *graph = workload->graph = g_new0(WlGraph, 1);
    graph->spill = wl_spill_new();
    wl_spill_allow(graph->spill, (guint64)workload->ranks * WL_GRAPH_RANK_CACHE);
    graph->ranks = g_new0(WlGraphRank, workload->ranks);
    graph->cores = 1;
    graph->draft = g_new0(WlGraphDraft, 1);
    graph->draft->scratch = wl_scratch_new();
}

WlScratch *wl_graph_scratch(const WlGraph *graph)
{
    return graph->draft->scratch;
}

static void free_draft(WlGraphDraft *draft)
{
    wl_scratch_free(draft->scratch);
    g_free(draft);
}

void wl_graph_free(WlGraph *graph)
{
    wl_spill_free(graph->spill);
    g_free(graph->ranks);
    g_clear_pointer(&graph->draft, free_draft);
    g_free(graph);
}

WL_APART void make_room(WlGraphDraft *draft)
{
    if (draft->count + 1 >= draft->capacity) {
        draft->capacity = MAX(256, 2 * draft->capacity);
        draft->ops =
            wl_scratch_grow(draft->scratch, draft->ops, draft->capacity, sizeof *draft->ops);
    }
    if (draft->packed_length + WL_LONGEST_PACKED_OP > draft->packed_capacity) {
        draft->packed_capacity = MAX(4096, 2 * draft->packed_capacity);
        draft->packed = wl_scratch_grow(draft->scratch, draft->packed, draft->packed_capacity, 1);
    }
}

guint32 wl_graph_add_op(WlWorkload *workload, const WlOp *op, guint8 core)
{
    WlGraph *graph = workload->graph;
    WlGraphDraft *draft = graph->draft;
    if (G_UNLIKELY(draft->count + 1 >= draft->capacity ||
                   draft->packed_length + WL_LONGEST_PACKED_OP > draft->packed_capacity))
        make_room(draft);
    wl_workload_count(workload, op);
    graph->cores = MAX(graph->cores, core + 1U);
    guint32 number = draft->count++;
    guint8 *packed = draft->packed;
    draft->ops[number] = (WlDraftOp){.offset = (guint32)draft->packed_length,
                                     .packing = draft->packing,
                                     .core = core,
                                     .flags = op->kind <= WL_OP_SLEEP ? WL_STEP_COMPUTES : 0};
    draft->packed_length =
        (gsize)(wl_op_pack(packed + draft->packed_length, &draft->packing, op) - packed);
    return number;
}

static char *locate(const WlWorkload *workload, guint32 rank, guint32 op)
{
    return wl_workload_locate(workload, rank, workload->graph->draft->ops[op + 1].packing.place);
}

/* Walks back from an op that can never start until the walk repeats, and describes that loop. */
static gboolean refuse_cycle(const WlWorkload *workload, guint32 rank, const WlEdge *edges,
                             gsize count, const guint32 *unmet, GError **error)
{
    guint32 ops = workload->graph->draft->count;
    g_autofree guint32 *waits_for = g_new0(guint32, ops);
    guint32 op = 0;
    for (gsize i = 0; i < count; i++) {
        if (unmet[edges[i].from]) {
            op = edges[i].to;
            waits_for[op] = edges[i].from;
        }
    }
    for (guint32 step = 0; step < ops; step++)
        op = waits_for[op];
    g_autoptr(GString) text = g_string_new(NULL);
    guint32 shown = 0;
    for (guint32 at = op; shown == 0 || (at != op && shown < LONGEST_CYCLE_SHOWN);
         at = waits_for[at], shown++) {
        g_autofree char *here = locate(workload, rank, at);
        g_autofree char *there = locate(workload, rank, waits_for[at]);
        g_string_append_printf(text, "\n  %s waits for %s", here, there);
    }
    wl_error_set(error, WL_ERROR_DEADLOCK,
                 "deadlock: rank %u's dependencies form a cycle; remove one of them%s", rank,
                 text->str);
    return FALSE;
}

/* Kahn's algorithm. */
static gboolean check_for_cycle(const WlWorkload *workload, guint32 rank, const WlEdge *edges,
                                gsize count, GError **error)
{
    WlGraphDraft *draft = workload->graph->draft;
    guint32 *unmet = wl_scratch_list_resize(draft->scratch, &draft->unmet, draft->count);
    guint32 *ready = wl_scratch_list_resize(draft->scratch, &draft->ready, draft->count);
    guint32 released = 0;
    WL_SCRATCH_FOR (draft->scratch, op, draft->count) {
        unmet[op] = draft->ops[op].needs;
        if (!unmet[op])
            ready[released++] = (guint32)op;
    }
    for (guint32 done = 0; done < released; done++) {
        if ((done + 1) % WL_SCRATCH_STRETCH == 0)
            wl_scratch_shed(draft->scratch);
        for (const guint32 *next = &draft->successors.items[draft->ops[ready[done]].successors];
             *next != WL_NO_SUCCESSOR; next++)
            if (--unmet[*next / 2] == 0)
                ready[released++] = *next / 2;
    }
    return released == draft->count || refuse_cycle(workload, rank, edges, count, unmet, error);
}

static WlGraphRank store_draft(WlGraph *graph)
{
    WlGraphDraft *draft = graph->draft;
    guint32 length = wl_graph_draft_lay_out(draft);
    WlGraphRank stored = {wl_spill_size(graph->spill), length, draft->steps.count};
    for (guint32 done = 0; done < length; done += STORED_AT_ONCE) {
        if (done)
            wl_scratch_shed(draft->scratch);
        wl_spill_append(graph->spill, draft->laid_out + done, MIN(length - done, STORED_AT_ONCE));
    }
    return stored;
}

gboolean wl_graph_check_size(const WlWorkload *workload, guint32 rank, gsize edges, GError **error)
{
    const WlGraphDraft *draft = workload->graph->draft;
    const char *excess = draft->count > MOST_OPS              ? "50 million operations"
                         : edges > MOST_EDGES                 ? "200 million dependencies"
                         : draft->packed_length > MOST_PACKED ? "1 GiB of packed operations"
                                                              : NULL;
    return !excess || wl_refuse(error, "%s: rank %u has over %s; shorten the trace", workload->name,
                                rank, excess);
}

gboolean wl_graph_end_rank(WlWorkload *workload, guint32 rank, const WlEdge *edges, gsize count,
                           GError **error)
{
    WlGraph *graph = workload->graph;
    WlGraphDraft *draft = graph->draft;
    if (!draft->count)
        return TRUE;
    if (!wl_graph_check_size(workload, rank, count, error))
        return FALSE;
    draft->ops[draft->count] =
        (WlDraftOp){.offset = (guint32)draft->packed_length, .packing = draft->packing};
    if (!wl_graph_draft_link(draft, edges, count) &&
        !check_for_cycle(workload, rank, edges, count, error))
        return FALSE;
    graph->ranks[rank] = store_draft(graph);
    draft->packed_length = draft->count = 0;
    return wl_scratch_check(draft->scratch, error);
}

gboolean wl_graph_seal(WlWorkload *workload, GError **error)
{
    static const guint8 padding[WL_GRAPH_LONGEST_ITEM] = {0};
    WlGraph *graph = workload->graph;
    g_clear_pointer(&graph->draft, free_draft);
    if ((guint64)graph->cores * workload->ranks > MOST_THREADS)
        return wl_refuse(error, "%s: %u ranks of %u cpus each is more than the limit of %d in all",
                         workload->name, workload->ranks, graph->cores, MOST_THREADS);
    if (graph->cores > 1) {
        workload->threads = graph->cores * workload->ranks;
        workload->first_thread = g_new(guint32, workload->ranks + 1);
        for (guint32 rank = 0; rank <= workload->ranks; rank++)
            workload->first_thread[rank] = rank * graph->cores;
    }
    wl_spill_append(graph->spill, padding, sizeof padding);
    return wl_spill_seal(graph->spill, error);
}
