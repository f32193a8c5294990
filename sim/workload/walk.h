/* Goes through a trace's ops as they are stored, without running them. */
#pragma once
#include "workload/graph.h"

/* A rank's graph, in the order in which its ops were added. */
typedef struct {
    GArray *ops;   /* WlOp */
    GArray *cores; /* guint8 */
    GArray *edges; /* WlEdge, in order of `from` */
} WlRankGraph;

WlRankGraph wl_rank_graph_read(const WlWorkload *trace, guint32 rank);
void wl_rank_graph_clear(WlRankGraph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlRankGraph, wl_rank_graph_clear)

typedef void (*WlOpVisitor)(void *context, guint32 rank, guint32 thread, const WlOp *op);

/* Visits every op of a tape or a graph, rank by rank. */
void wl_trace_walk(const WlWorkload *trace, WlOpVisitor visit, void *context);
