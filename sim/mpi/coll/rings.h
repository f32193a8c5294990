/* NCCL's rings through the accelerators of a communicator, from the node's graph.
 *
 *   one node        as many cycles as its peer links have room for; over PCIe, one
 *   several nodes   one for each port that is nearest to some member. It enters a node at that
 *                   member. It leaves from one that shares the port, or else by the next ring's
 *
 * Without a mesh of peer links to search, members are in the order of their accelerators, which is
 * that of the PCIe tree. A tree's chain inside a node is a ring's.
 *
 * Left out: PXN, by which a member sends through a peer's NIC. */
#pragma once
#include "mpi/coll/layout.h"
#include "mpi/coll/ring_search.h"
#include "system/system.h"

typedef struct {
    guint32 *order;    /* as a layout's, with each node's members in the ring's order */
    guint32 *position; /* by member */
    guint8 nic;        /* counted from a member's usual one */
} WlRing;

typedef struct {
    guint32 count;
    WlRate bandwidth;            /* of them all */
    gboolean keeps_stores_whole; /* it has only peer links, and NICs that reach them by switches */
    gboolean switches_reduce;    /* it is on one node, whose switches add vectors */
    WlRing each[WL_MOST_RINGS];
} WlRings;

/* `ranks` and `seats` are as for the layout, which has one group for each node. */
WlRings *wl_rings_new(const WlSystem *system, const WlLayout *layout, const guint32 *ranks,
                      const WlSeat *seats);
void wl_rings_free(WlRings *rings);
