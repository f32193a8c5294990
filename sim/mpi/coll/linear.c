/* Gather and scatter with one message for each member, all of which the root posts at once. */
#include "mpi/coll/algorithm.h"

gboolean wl_linear_rooted_step(const WlCall *call, guint32 index, WlStep *step)
{
    gboolean is_root = call->member == call->root;
    if (index >= (is_root ? call->size - 1 : 1))
        return FALSE;
    gint32 peer = (gint32)(is_root ? index + (index >= call->root) : call->root);
    if (is_root == (call->collective == WL_SCATTER || call->collective == WL_SCATTERV)) {
        step->to = peer;
        step->bytes = is_root ? wl_block(call, peer) : call->bytes;
    } else {
        step->from = peer;
    }
    step->runs_on = TRUE;
    return TRUE;
}
