/* Prefix sums by doubling (Hillis and Steele, 1986). Cost: ceil(log2 P) (latency + n bytes). */
#include "mpi/coll/algorithm.h"

gboolean wl_scan_step(const WlCall *call, guint32 index, WlStep *step)
{
    if (index >= wl_rounds(call->size))
        return FALSE;
    guint32 distance = 1U << index;
    if (call->member + distance < call->size) {
        step->to = (gint32)(call->member + distance);
        step->bytes = call->bytes;
    }
    if (call->member >= distance) {
        step->from = (gint32)(call->member - distance);
        step->reduced = call->bytes;
    }
    return TRUE;
}
