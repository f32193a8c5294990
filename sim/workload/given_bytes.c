#include "workload/given_bytes.h"

WlBytes wl_given_bytes(const WlOp *op, guint32 size)
{
    gboolean is_root = (guint32)op->peer == op->member;
    if (op->collective == WL_ALLGATHERV && op->counts)
        return op->counts[op->member];
    WlBytes all = op->counts ? 0 : op->amount * size;
    for (guint32 i = 0; op->counts && i < size; i++)
        all += op->counts[i];
    switch (op->collective) {
    case WL_SCATTER:
    case WL_SCATTERV:
        return is_root ? all : op->amount;
    case WL_ALLTOALL:
    case WL_ALLTOALLV:
    case WL_REDUCE_SCATTER:
        return all;
    default:
        return op->amount;
    }
}
