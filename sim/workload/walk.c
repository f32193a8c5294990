#include "workload/walk.h"

#include <stdlib.h>

#include "workload/graph_layout.h"
#include "workload/tape.h"

/* A step's ops, and its links as edges to offsets. */
typedef struct {
    guint32 offset;
    guint32 first_op, end_op;
    guint32 end_link;
} Step;

static void take_links(const guint8 **at, gboolean on_start, GArray *links)
{
    for (WlStepLink link = {0}; !link.is_last;) {
        link = wl_step_link_take(at);
        WlEdge edge = {0, link.target, on_start};
        g_array_append_val(links, edge);
    }
}

static void take_steps(const guint8 *bytes, guint32 count, WlRankGraph *graph, Step *steps,
                       GArray *links)
{
    const guint8 *at = bytes;
    take_links(&at, FALSE, links);
    g_array_set_size(links, 0);
    WlPacking packing = {0};
    WlStepHeading heading = {0};
    for (Step *step = steps; step < steps + count; step++) {
        *step = (Step){.offset = (guint32)(at - bytes), .first_op = graph->ops->len};
        if (!(heading.flags & WL_STEP_LEADS_ON))
            packing = wl_step_entry_take(&at);
        heading = wl_step_heading_take(&at);
        for (guint32 i = 0; i < heading.ops; i++) {
            WlOp op;
            at = wl_op_unpack(at, &packing, &op);
            g_array_append_val(graph->ops, op);
            g_array_append_val(graph->cores, heading.core);
        }
        if (heading.flags & WL_STEP_START_LINKS)
            take_links(&at, TRUE, links);
        if (heading.flags & WL_STEP_END_LINKS)
            take_links(&at, FALSE, links);
        if (heading.flags & WL_STEP_LEADS_ON)
            g_array_append_vals(links, &(WlEdge){.to = (guint32)(at - bytes)}, 1);
        step->end_op = graph->ops->len;
        step->end_link = links->len;
    }
}

static int compare_offsets(const void *offset, const void *step)
{
    guint32 wanted = *(const guint32 *)offset;
    return (wanted > ((const Step *)step)->offset) - (wanted < ((const Step *)step)->offset);
}

/* A link stands for an edge from each op of one step to each op of another. */
static void add_edges(const Step *steps, guint32 count, const GArray *links, GArray *edges)
{
    for (const Step *step = steps; step < steps + count; step++) {
        for (guint32 from = step->first_op; from < step->end_op; from++) {
            for (guint32 i = step > steps ? step[-1].end_link : 0; i < step->end_link; i++) {
                const WlEdge *link = &g_array_index(links, WlEdge, i);
                const Step *target =
                    bsearch(&link->to, steps, count, sizeof *steps, compare_offsets);
                for (guint32 to = target->first_op; to < target->end_op; to++)
                    g_array_append_vals(edges, &(WlEdge){from, to, link->on_start}, 1);
            }
        }
    }
}

static WlRankGraph read_rank(const WlWorkload *trace, guint32 rank, gboolean with_edges)
{
    const WlGraphRank *stored = &trace->graph->ranks[rank];
    WlRankGraph graph = {g_array_new(FALSE, FALSE, sizeof(WlOp)), g_array_new(FALSE, FALSE, 1),
                         g_array_new(FALSE, FALSE, sizeof(WlEdge))};
    if (!stored->steps)
        return graph;
    g_autofree guint8 *bytes = g_malloc(stored->length + WL_GRAPH_LONGEST_ITEM);
    wl_spill_read(trace->graph->spill, stored->offset, bytes,
                  stored->length + WL_GRAPH_LONGEST_ITEM);
    g_autofree Step *steps = g_new(Step, stored->steps);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(WlEdge));
    take_steps(bytes, stored->steps, &graph, steps, links);
    if (with_edges)
        add_edges(steps, stored->steps, links, graph.edges);
    return graph;
}

WlRankGraph wl_rank_graph_read(const WlWorkload *trace, guint32 rank)
{
    return read_rank(trace, rank, TRUE);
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
        g_auto(WlRankGraph) graph = read_rank(trace, rank, FALSE);
        for (guint i = 0; i < graph.ops->len; i++)
            visit(context, rank, first + g_array_index(graph.cores, guint8, i),
                  &g_array_index(graph.ops, WlOp, i));
    }
}
