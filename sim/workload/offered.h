/* Open-loop traffic, for latency against offered load.
 *
 * Each port's messages fall due as a Poisson process, whatever has become of the earlier ones, and
 * go to the same rail of another node. They wait in order at their source while it has a window of
 * them in the network, beyond those that fill the wire. A latency runs from when a message fell due
 * to its last byte's arrival in memory.
 *
 *     warm-up   round   round, 3 times as long   ...
 *
 * Only the last round is reported, so a slow approach to the steady state gets a long warm-up. A
 * round is the last if its interval is tight, or its backlog plainly grows, or the budget has no
 * room for another.
 *
 * Left out: cores and the MPI library. The sources stand where a NIC reads its messages. */
#pragma once
#include "base/tail.h"
#include "network/network.h"

typedef struct {
    const guint32 *nodes;
    guint32 count;
    /* By place in `nodes`: the place that it sends to, or its own if it is silent. With NULL, each
     * message goes to any other. */
    const guint32 *partners;
    gboolean converges; /* all partners are one, and the load is a share of its link */
    double load;
    WlBytes bytes;
    double message_time; /* picoseconds on a link, with headers */
    guint32 window;
    guint32 iterations; /* timed messages for each source; 0: as many as it needs */
    guint64 budget;     /* messages */
    double precision;
    guint64 seed;

    /* Called as a round begins, and with TRUE as the last one ends. */
    void (*mark)(void *context, gboolean is_end);
    void *context;
} WlOfferedPlan;

/* Times are picoseconds. */
typedef struct {
    double offered, accepted; /* shares of the links' rate */
    WlRate bandwidth;         /* of payload, over all sources */
    gboolean saturated;       /* some backlog grows without end, and the latencies with it */
    gboolean is_short;        /* of its precision */
    guint64 messages;
    guint32 sources;
    double mean, p50, p99, half_width;
    double queueing; /* the part of the mean that an empty network would not have */
    WlTail tail;
} WlOfferedResult;

typedef struct WlOffered WlOffered;

/* Schedules the first messages. Borrows everything. */
WlOffered *wl_offered_start(const WlOfferedPlan *plan, WlEngine *engine, WlNetwork *network,
                            const WlSystem *system);
void wl_offered_free(WlOffered *offered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOffered, wl_offered_free)

guint32 wl_offered_client(const WlOffered *offered);

/* Once the engine has run. */
WlOfferedResult wl_offered_result(const WlOffered *offered);
