/* Alltoall as P - 1 exchanges: in step k, to the member k after and from the one k before.
 * Cost: (P - 1) (latency + one block). */
#include "mpi/coll/algorithm.h"

gboolean wl_pairwise_step(const WlCall *call, guint32 index, WlStep *step)
{
    if (index + 1 >= call->size)
        return FALSE;
    step->to = wl_member_at(call, index + 1);
    step->from = wl_member_at(call, -(gint64)index - 1);
    step->bytes = wl_block(call, step->to);
    return TRUE;
}
