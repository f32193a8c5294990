/* What one run measures. Every message counts, the collectives' too.
 *
 * A message's latency runs from the start of its send to the end of its receive, less the time for
 * which it only waited for a program: to post the receive, or to come back into the library. */
#pragma once
#include "base/histogram.h"
#include "base/map.h"
#include "mpi/critical_path.h"
#include "mpi/uses.h"
#include "network/meter.h"

/* Class n holds sizes of n bits: 0, 1, 2 to 3, 4 to 7, and so on. */
#define WL_SIZE_CLASSES 64

typedef struct {
    guint64 messages;
    double bytes;
    double latency; /* summed, in picoseconds */
} WlSizeClass;

typedef struct {
    guint32 source, destination;
    guint64 messages;
    guint64 bytes;
} WlPair;

typedef struct {
    guint32 ranks;
    WlTime *finish;     /* by rank */
    WlTime end;         /* the last of those */
    WlTime machine_end; /* on a cluster: when the last of its jobs ended */
    WlCpuTotals cpu;    /* over the ranks' main threads */
    /* Summed over ranks: time blocked in a receive before its send began, and in a send before its
     * receive was posted. These and the critical path are not found on the abstract machine. */
    double late_sender, late_receiver;
    WlTrail critical_path;
    gboolean in_phase; /* see wl_matcher_is_in_phase() */
    guint64 sent;
    guint64 truncated;      /* messages larger than their receive's buffer */
    guint64 unreceived;     /* eager messages that no receive took */
    guint64 retries;        /* after a receiver was not ready */
    WlPacketTotals packets; /* of all that ran on the machine */
    GArray *uses;           /* WlUse; filled when the run ends */
    WlHistogram *latencies;
    WlSizeClass sizes[WL_SIZE_CLASSES];
    GArray *pairs; /* WlPair, if they are counted */
    WlMap pair_numbers;
} WlTally;

WlTally *wl_tally_new(guint32 ranks, gboolean count_pairs);
void wl_tally_free(WlTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTally, wl_tally_free)

void wl_tally_send(WlTally *tally, guint32 source, guint32 destination, WlBytes bytes);
void wl_tally_arrival(WlTally *tally, WlBytes bytes, WlTime latency);

/* Takes a rank's finish time and CPU times from its main thread's core. */
void wl_tally_finish(WlTally *tally, guint32 rank, const WlCore *core);

/* Pools the latencies of another run of the same workload with this one's. */
void wl_tally_pool_messages(WlTally *tally, const WlTally *other);

/* Sorts the pairs by source and then destination. No more may be counted. */
void wl_tally_sort_pairs(WlTally *tally);

/* Bytes over latency, summed over the large messages; NAN if there are none. Large is from 64 KiB
 * or, if no message is that large, from a quarter of the power of two above the largest. */
WlRate wl_tally_bandwidth(const WlTally *tally, WlBytes *large);
