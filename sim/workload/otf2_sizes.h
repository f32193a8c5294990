/* Recovers a collective's arguments from the bytes that OTF2 says a rank sent and received.
 *
 * Score-P counts a block once for each member that gets it, so a 4-byte allreduce on 8 ranks reads
 * 32. It gives only totals for the v collectives, so those calls get a row of the workload's shared
 * counts, which each member fills in as it is read. */
#pragma once
#include <otf2/otf2.h>

#include "base/map.h"
#include "workload/workload.h"

typedef struct {
    WlWorkload *workload;
    gboolean from_scorep;
    WlMap calls_so_far; /* by rank and communicator */
    WlMap rows;         /* by communicator and call */
    guint64 estimated;  /* alltoallv calls, whose sizes by peer are estimates */
} WlOtf2Sizes;

/* Completes an op that has its communicator, member and root. The operation is one of MPI's
 * collectives, and not the making of a handle. Returns what wl_given_bytes() would. */
WlBytes wl_otf2_sizes_fill(WlOtf2Sizes *sizes, guint32 rank, OTF2_CollectiveOp operation,
                           WlBytes sent, WlBytes received, WlOp *op);
void wl_otf2_sizes_clear(WlOtf2Sizes *sizes);
