/* A pattern fitted to one recording, which does the same job on any number of ranks.
 *
 * The ranks are taken to cut a domain into blocks, on the periodic grid that best explains who
 * sends to whom. The rank that sends most gives the script that every rank follows:
 *
 *     { compute   sends to neighbours   a wait for their mirror images   a collective } ...
 *
 * On another grid, compute is divided evenly, and a message grows with its block's border. Where
 * the recorded ranks keep in step, their compute is dealt out in turn, so their imbalance stays.
 *
 * Left out, and counted: messages to others than neighbours, one-sided transfers, and collectives
 * of part of the ranks. Work that does not divide, and the effect of caches, are not known. */
#pragma once
#include "study/decide/grid.h"
#include "workload/workload.h"

typedef struct {
    WlOp op;               /* a send, a wait for all, a collective, or any compute */
    WlDirection direction; /* of a send */
} WlFitStep;

typedef struct {
    const WlWorkload *trace;
    WlGrid grid;
    GArray *script;      /* WlFitStep */
    GPtrArray *computes; /* for some of the ranks, a GArray of WlFitWork for each compute */
    double border_bytes[WL_GRID_DIRECTIONS]; /* that the script sends in each direction */
    WlDirection directions[WL_GRID_DIRECTIONS];
    guint64 calls, calls_left_out; /* of the script's rank */
} WlFit;

/* As the amounts of WL_OP_COMPUTE, WL_OP_FLOPS and WL_OP_SLEEP. */
typedef struct {
    double compute, flops, sleep;
} WlFitWork;

/* Borrows the trace. Refuses one that is not of this shape. */
WlFit *wl_fit_new(const WlWorkload *trace, GError **error);
void wl_fit_free(WlFit *fit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlFit, wl_fit_free)

/* The grid of that many ranks on which the fewest bytes are sent; at its size, the recorded one. */
WlGrid wl_fit_grid(const WlFit *fit, guint32 ranks);

/* The pattern at that size, as a trace. */
WlWorkload *wl_fit_generate(const WlFit *fit, guint32 ranks, GError **error);
