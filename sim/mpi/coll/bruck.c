/* Allgather and alltoall in ceil(log2 P) rounds (Bruck et al., 1997). In round k, allgather sends
 * the blocks that it has, and alltoall those whose distance to go has bit k set. */
#include "mpi/coll/algorithm.h"

gboolean wl_bruck_step(const WlCall *call, guint32 index, WlStep *step)
{
    if (index >= wl_rounds(call->size))
        return FALSE;
    gint64 distance = (gint64)1 << index;
    gint64 size = call->size;
    gboolean gathers = call->collective == WL_ALLGATHER;
    gint64 with_bit = size / (2 * distance) * distance + MAX(0, size % (2 * distance) - distance);
    step->to = wl_member_at(call, gathers ? -distance : distance);
    step->from = wl_member_at(call, gathers ? distance : -distance);
    step->bytes = call->bytes * (gathers ? MIN(distance, size - distance) : with_bit);
    return TRUE;
}
