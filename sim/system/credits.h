/* The buffer that a cable needs. A credit comes back a round trip after its packet left, so with
 * credits a cable carries at most one buffer in that time. */
#pragma once
#include "system/cluster.h"

/* What fabric.switch.buffer=0 gives for a cable of these figures. */
WlBytes wl_buffer_for_cable(const WlSystem *system, WlRate bandwidth, WlTime latency);

/* That of each port and lane. With credits, one that was left open suits every cable. */
WlBytes wl_cluster_buffer(const WlCluster *cluster);

/* Whether credits hold some link below its rate. */
gboolean wl_credits_may_limit(const WlCluster *cluster);

/* For a model without buffers. Warns if credits would add much to the run's time for the bytes that
 * a link has in `carried`. */
void wl_warn_of_short_credits(const WlCluster *cluster, const double *carried, WlTime time);
