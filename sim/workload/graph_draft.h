/* The rank that a graph has in hand. Its arrays are used again for each rank. */
#pragma once
#include "workload/graph_layout.h"

/* A successor is twice an op's number, plus 1 if it waits only for the start. */
#define WL_NO_SUCCESSOR G_MAXUINT32

typedef struct {
    _Alignas(
        16) guint32 offset; /* in `packed`; once a step is laid out, its first op has the step's */
    WlPacking packing;      /* before the op */
    guint32 needs;          /* edges into it */
    guint32 successors;     /* where its list starts */
    /* At first, the edges into it that directly follow one from the same op into the op before.
     * Once steps are found, the links into the step that it begins. */
    guint32 tally;
    guint8 core;
    guint8 flags; /* WL_STEP_COMPUTES and WL_STEP_START_LINKS */
    guint8 begins_step;
} WlDraftOp;

struct WlGraphDraft {
    WlScratch *scratch; /* owns the arrays */
    WlDraftOp *ops;     /* and one more, for the end */
    guint32 count, capacity;
    guint8 *packed;
    gsize packed_length, packed_capacity;
    WlPacking packing;
    WlIndexList successors;   /* each op's, in the order of the edges, and then WL_NO_SUCCESSOR */
    WlIndexList steps;        /* each one's first op, and then the end */
    WlIndexList links;        /* where they are in `laid_out` */
    WlIndexList unmet, ready; /* for the check for a cycle */
    guint8 *laid_out;
    gsize laid_out_capacity;
};

/* Fills in the ops' `needs`, `successors` and `tally`. Returns whether all edges lead forward. */
gboolean wl_graph_draft_link(WlGraphDraft *draft, const WlEdge *edges, gsize count);

/* Puts a draft that is linked, and has no cycle, into `laid_out`. Returns the length. */
guint32 wl_graph_draft_lay_out(WlGraphDraft *draft);
