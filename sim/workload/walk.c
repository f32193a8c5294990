#include "workload/walk.h"

#include <string.h>

#include "workload/graph_layout.h"
#include "workload/tape.h"

static guint64 *read_words(const WlGraph *graph, const WlGraphRank *stored)
{
    guint64 *words = g_new(guint64, stored->words + 1);
    const guint8 *memory = wl_spill_memory(graph->spill);
    if (memory)
        memcpy(words, memory + stored->offset, stored->words * sizeof *words);
    else
        wl_spill_read(graph->spill, stored->offset, words, stored->words * sizeof *words);
    return words;
}

WlRankGraph wl_rank_graph_read(const WlWorkload *trace, guint32 rank)
{
    const WlGraphRank *stored = &trace->graph->ranks[rank];
    WlRankGraph graph = {g_array_new(FALSE, FALSE, sizeof(WlOp)), g_array_new(FALSE, FALSE, 1),
                         g_array_new(FALSE, FALSE, sizeof(WlEdge))};
    g_autofree guint64 *words = read_words(trace->graph, stored);
    g_autofree guint32 *op_at = g_new(guint32, stored->words + 1);
    for (guint32 at = stored->roots; at < stored->words;) {
        WlGraphNode node;
        memcpy(&node, &words[at], sizeof node);
        WlOp op = wl_graph_node_op(&node);
        op_at[at] = graph.ops->len;
        at += WL_GRAPH_NODE_WORDS;
        for (guint32 i = 0; i < node.links; i++) {
            WlGraphLink link;
            memcpy(&link, &words[at++], sizeof link);
            WlEdge edge = {graph.ops->len, link.target, link.on_start != 0};
            g_array_append_val(graph.edges, edge);
        }
        g_array_append_val(graph.ops, op);
        g_array_append_val(graph.cores, node.core);
    }
    for (guint i = 0; i < graph.edges->len; i++)
        g_array_index(graph.edges, WlEdge, i).to = op_at[g_array_index(graph.edges, WlEdge, i).to];
    return graph;
}

void wl_rank_graph_clear(WlRankGraph *graph)
{
    g_array_unref(graph->ops);
    g_array_unref(graph->cores);
    g_array_unref(graph->edges);
}

void wl_trace_walk(const WlWorkload *trace, WlOpVisitor visit, void *context)
{
    g_autoptr(WlStream) stream = trace->tape ? wl_tape_open(trace) : NULL;
    for (guint32 rank = 0; rank < trace->ranks; rank++) {
        guint32 first = wl_workload_first_thread(trace, rank);
        if (stream) {
            for (guint32 thread = first; thread < wl_workload_first_thread(trace, rank + 1);
                 thread++)
                for (WlOp op; stream->next(stream, thread, &op);)
                    visit(context, rank, thread, &op);
            continue;
        }
        g_auto(WlRankGraph) graph = wl_rank_graph_read(trace, rank);
        for (guint i = 0; i < graph.ops->len; i++)
            visit(context, rank, first + g_array_index(graph.cores, guint8, i),
                  &g_array_index(graph.ops, WlOp, i));
    }
}
