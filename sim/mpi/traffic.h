/* The traffic of a load: other jobs' messages, and accelerators' copies to and from their hosts.
 *
 * It comes from sources, each of which makes bursts:
 *
 *   uniform      each port         a message to the same rail of a random other node
 *   all-to-all   each job's rail   a message from each of its nodes to each other one
 *   incast       each job's rail   a message from each of its nodes to a random one of them
 *   pcie         each accelerator  a copy from its socket's memory, and apart from that one to it;
 *                                  without accelerators, a device supposed in each NIC's slot
 *
 * Bursts fall due as a Poisson process, at the rate that fills the source's busiest link to the
 * load's utilisation, and wait for the one before, or if uniform for one of the four before. So a
 * congested source gets its fair share, and no more. At time 0 a source is part of the way through
 * a burst as often as it is later.
 *
 * A trace's source repeats the transfers that the trace made alone, from a random phase. Its clock
 * stops while it has too many in flight.
 *
 * Left out: the other jobs' cores and protocols, and a trace's dependencies. */
#pragma once
#include "mpi/job.h"

/* Nodes, as guint32. */
typedef struct {
    GArray *ours;   /* where the copies run; none if they cannot */
    GArray *others; /* in a random order; the other jobs take them in runs */
} WlNeighbourhood;

/* For one run. Borrows the load and the nodes, and counts its transfers in *sent. Among other
 * jobs, a packet model's hops add to that count what they cost to simulate. */
WlBackground *wl_traffic_new(const WlLoad *load, const WlNeighbourhood *nodes, guint64 seed,
                             guint64 *sent);
void wl_traffic_free(WlBackground *background);
