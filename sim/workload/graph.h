/* Each rank's ops as a dependency graph, compiled one rank at a time into a spill (base/spill.h).
 * An op may start when each op that it requires has ended, or has started if the edge says so. */
#pragma once
#include "base/scratch.h"
#include "workload/workload.h"

typedef struct {
    guint32 from, to;  /* ops of one rank, counted from 0 in the order they were added */
    gboolean on_start; /* TRUE or FALSE, and nothing else */
} WlEdge;

/* Gives the workload an empty graph. */
void wl_graph_begin(WlWorkload *workload);
void wl_graph_free(WlGraph *graph);

/* Where the rank in hand is kept, until the graph is sealed. A reader may add arrays of its own. */
WlScratch *wl_graph_scratch(const WlGraph *graph);

/* Adds an op to the rank in hand, counts it, and returns its number. The op has no `counts`.
 * `core` is the thread of its rank that runs it. */
guint32 wl_graph_add_op(WlWorkload *workload, const WlOp *op, guint8 core);

/* Refuses the rank in hand if it has outgrown the limits, with that many edges. A reader that does
 * not hold its ops calls this at least once in each ten million. */
gboolean wl_graph_check_size(const WlWorkload *workload, guint32 rank, gsize edges, GError **error);

/* Stores the ops in hand as a rank's. A cycle fails with WL_ERROR_DEADLOCK, naming its places. */
gboolean wl_graph_end_rank(WlWorkload *workload, guint32 rank, const WlEdge *edges, gsize count,
                           GError **error);

/* Gives every rank as many threads as the highest `core` needs. */
gboolean wl_graph_seal(WlWorkload *workload, GError **error);

/* One run's progress through the graph. Its memory follows the ops that are ready, running or
 * partly released, and not the length of the trace. */
typedef struct WlGraphRun WlGraphRun;

/* Called with the thread of each op that becomes ready. */
typedef void (*WlGraphReady)(void *context, guint32 thread);

WlGraphRun *wl_graph_run_new(const WlWorkload *workload, WlGraphReady ready, void *context);
void wl_graph_run_free(WlGraphRun *run);

/* Takes a thread's next ready op, communication before computation and otherwise in order of
 * release. Returns a ticket for it, which other ops may share, or 0.
 * *ready_at is when the last op that it needs let it go. */
guint32 wl_graph_run_take(WlGraphRun *run, guint32 thread, WlOp *op, WlTime *ready_at);

/* Each op is started, and then ended. */
void wl_graph_run_start(WlGraphRun *run, guint32 ticket, WlTime time);
void wl_graph_run_end(WlGraphRun *run, guint32 ticket, WlTime time);

/* See wl_program_prefetch(). */
void wl_graph_run_prefetch(const WlGraphRun *run, guint32 thread, int depth);

gboolean wl_graph_run_finished(const WlGraphRun *run, guint32 rank);
