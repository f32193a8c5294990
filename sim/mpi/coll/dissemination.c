/* The dissemination barrier (Hensgen, Finkel and Manber, 1988). Cost: ceil(log2 P) latencies. */
#include "mpi/coll/algorithm.h"

gboolean wl_dissemination_step(const WlCall *call, guint32 index, WlStep *step)
{
    if (index >= wl_rounds(call->size))
        return FALSE;
    step->to = wl_member_at(call, (gint64)1 << index);
    step->from = wl_member_at(call, -((gint64)1 << index));
    return TRUE;
}
