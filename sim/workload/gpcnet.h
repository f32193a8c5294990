/* Victims and congestors, after GPCNeT's network_load_test (Chunduri et al., SC 2019).
 *
 * Each role is a job of its own. Inside one, the ranks in the same seat of each node work together,
 * so no message stays in a node. The victims go through three tests, each in rounds that begin with
 * a barrier:
 *
 *   latency     8 bytes to and from both neighbours in a random ring; half of that time
 *   bandwidth   8 messages of 128 KiB to and from both, and a barrier among the ring
 *   allreduce   8 bytes
 *
 * The congestors repeat until the victims have finished:
 *
 *   all-to-all  a pairwise exchange
 *   incast      sends to the first node, with a window of them unmatched
 *   put incast  one put to it at a time
 *   broadcast   one get from it at a time
 *
 * GPCNeT's incast has plain sends, which only a library's credits or send queue hold back. The
 * window stands for those. Its root takes the messages as they come, and not from each sender in
 * turn: the windows would otherwise come to rest in its unexpected queue, and leave the fabric
 * idle. */
#pragma once
#include "base/tail.h"
#include "workload/workload.h"

typedef enum { WL_RING_LATENCY, WL_RING_BANDWIDTH, WL_VICTIMS_SUM, WL_VICTIM_TESTS } WlVictimTest;

typedef enum {
    WL_VICTIMS,
    WL_CONGEST_ALL_TO_ALL,
    WL_CONGEST_BY_SENDS,
    WL_CONGEST_BY_PUTS,
    WL_CONGEST_BY_GETS,
    WL_GPCNET_ROLES
} WlGpcnetRole;

/* A fifth are victims, and each role needs two. */
#define WL_GPCNET_FEWEST_NODES 10

/* What a rank sends in an iteration of the bandwidth test. */
#define WL_RING_BYTES ((WlBytes)16 << 17)

typedef struct {
    guint32 nodes, ppn;
    WlBytes bytes; /* of a congestor's message */
    guint32 window;
    WlTime head_start; /* of the congestors */
    guint64 budget;    /* messages of a page each, after which tests have fewer rounds */
    guint64 seed;
} WlGpcnetPlan;

/* Picoseconds, over every rank's iterations. NAN if the test had none. */
typedef struct {
    double mean, p50, p99;
    WlTail tail;
} WlVictimTimes;

typedef struct {
    WlVictimTimes alone[WL_VICTIM_TESTS], congested[WL_VICTIM_TESTS];
    guint32 victim_nodes;
} WlGpcnetResult;

typedef struct WlGpcnet WlGpcnet;

guint32 wl_gpcnet_nodes(guint32 all_nodes, WlGpcnetRole role);

/* Zeroed, it has none. */
typedef struct {
    guint64 count;
    double sum;
    WlHistogram *histogram;
} WlVictimSamples;

/* Frees the samples. */
WlVictimTimes wl_victim_samples_finish(WlVictimSamples *samples);

/* For one run, of all the roles or of the victims alone, which adds to the samples of each test. If
 * `like` is not NULL, it has the rounds of that finished run. */
WlGpcnet *wl_gpcnet_new(const WlGpcnetPlan *plan, WlVictimSamples samples[WL_VICTIM_TESTS],
                        const WlGpcnet *like);
void wl_gpcnet_free(WlGpcnet *gpcnet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlGpcnet, wl_gpcnet_free)

/* A role's ranks fill its nodes in order. The run owns both. */
const WlWorkload *wl_gpcnet_workload(const WlGpcnet *gpcnet, WlGpcnetRole role);
WlStream *wl_gpcnet_stream(WlGpcnet *gpcnet, WlGpcnetRole role);

/* Whether the congestors had to stop before the victims, for the run to end. */
gboolean wl_gpcnet_gave_up(const WlGpcnet *gpcnet);
