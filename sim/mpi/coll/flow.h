/* Segments that flow down a tree, or up it and are added on the way.
 *
 * A member keeps one receive posted beyond the one that it waits for. Going down, it passes each
 * segment to its children; going up, it adds each child's segment to its own and sends the sum. A
 * member with nothing to receive sends back to back. */
#pragma once
#include "mpi/coll/steps.h"

struct WlTreeShape {
    void (*locate)(const WlCall *call, WlCursor *cursor); /* sets `parent` and `children` */
    gint32 (*child)(const WlCall *call, const WlCursor *cursor, guint32 index);
    gboolean sends_in_turn; /* a send to one child ends before the next begins */
    gboolean reflects;      /* going up, the root sends each sum down again */
};

/* Sets a cursor to carry that part of the vector. */
void wl_flow_begin(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlRange range,
                   WlBytes segment);

static inline gboolean wl_flow_has_begun(const WlCursor *cursor)
{
    return cursor->phase != 0;
}

/* Both return FALSE, and go on doing so, once the range is through. */
gboolean wl_flow_down(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlStep *step);
gboolean wl_flow_up(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlStep *step);

/* The trees of trees.c. */
extern const WlTreeShape WL_SHAPE_FLAT, WL_SHAPE_CHAINS, WL_SHAPE_BINARY, WL_SHAPE_BINARY_IN_TURN,
    WL_SHAPE_DOUBLING, WL_SHAPE_NEAR_FIRST, WL_SHAPE_FAR_FIRST, WL_SHAPE_FAR_FIRST_IN_TURN;

/* How many members a k-nomial tree has under a place, with that place itself. */
guint32 wl_knomial_subtree(const WlCall *call, guint32 place);

/* An allreduce on two binary trees. Each channel has two strands: one goes up, and one down. */
gboolean wl_double_tree_flow(const WlCall *call, WlCursor *cursor, WlStep *step, WlBytes segment);

/* Algorithms that serve as stages of others. */
extern const WlAlgorithm WL_LINEAR_BCAST, WL_LINEAR_REDUCE, WL_BINOMIAL_BCAST, WL_BINOMIAL_REDUCE,
    WL_KNOMIAL_BCAST, WL_KNOMIAL_REDUCE;
