/* Blocks passed to the next member, P - 1 times. Allgather passes on what it got; reduce_scatter
 * adds to it first; allreduce is one and then the other, on pieces of the vector.
 *
 * Cost of a lap: (P - 1) (latency + one block). */
#include "mpi/coll/algorithm.h"

static WlBytes block_behind(const WlCall *call, guint32 distance)
{
    gint32 owner = wl_member_at(call, -(gint64)distance);
    return call->collective == WL_ALLREDUCE ? wl_pieces(call->bytes, call->size, (guint32)owner, 1)
                                            : wl_block(call, owner);
}

gboolean wl_ring_step(const WlCall *call, guint32 index, WlStep *step)
{
    guint32 lap = call->size - 1;
    if (index >= (call->collective == WL_ALLREDUCE ? 2 * lap : lap))
        return FALSE;
    step->to = wl_member_at(call, 1);
    step->from = wl_member_at(call, -1);
    if (call->collective == WL_REDUCE_SCATTER ||
        (call->collective == WL_ALLREDUCE && index < lap)) {
        step->bytes = block_behind(call, index + 1);
        step->reduced = block_behind(call, index + 2);
    } else {
        step->bytes = block_behind(call, index % lap);
    }
    return TRUE;
}
