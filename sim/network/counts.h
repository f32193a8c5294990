/* What the packet model counts as it goes. */
#pragma once
#include "base/units.h"

/* Of one link, and the queue of packets that wait for it. */
typedef struct {
    guint64 packets; /* that it carried, acknowledgements apart */
    double waited;   /* picoseconds, summed over them */
    WlBytes most_queued;
    WlBytes most_held; /* on a lossless fabric: by one of its lanes, in the buffer at its far end */
    WlTime blocked;    /* idle with packets waiting, for lack of credits or under a pause */
    guint32 drops, pauses, marks;
} WlLinkCounts;

typedef struct {
    guint64 packet_hops;
    guint64 drops, pauses, marks;
    guint64 retransmissions, timeouts;
    WlLinkCounts *links; /* by the topology's link */
} WlFabricCounts;
