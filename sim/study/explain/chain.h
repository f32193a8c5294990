/* The causes of a run's events, kept as it goes.
 *
 * Each link is a piece of work or a packet's journey, and names the link that had to end before it
 * could begin. A thread's links follow each other, until it waits for a packet or another thread:
 *
 *     rank 0   library <- doorbell                              completion <- copy
 *                            ^                                      |
 *                          packet <- completion <- doorbell <- packet
 *     rank 1
 */
#pragma once
#include "mpi/observer.h"

typedef enum { WL_LINK_WORK, WL_LINK_PACKET, WL_LINK_WAKE } WlChainKind;

typedef struct {
    const char *name;
    WlTime left;
    WlJourney journey;
    WlWay way;
    guint payload : 31; /* or the most that this holds */
    guint is_stage : 1; /* it is an accelerator's work, which `name` names */
} WlChainPacket;

typedef struct {
    guint64 cause; /* a link's number; 0 for none */
    WlTime from, to;
    guint8 kind;    /* WlChainKind */
    guint8 work;    /* WlWork */
    guint8 is_send; /* the work was part of sending data */
    union {
        WlTime stolen; /* of work */
        WlChainPacket packet;
    };
} WlChainLink;

typedef struct WlChain WlChain;

/* For a workload with one thread a rank, on nodes with that many ports each. */
WlChain *wl_chain_new(guint32 ranks, guint32 node_ports);
void wl_chain_free(WlChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlChain, wl_chain_free)

WlObserver *wl_chain_observer(WlChain *chain);

/* Makes ready for another run. */
void wl_chain_clear(WlChain *chain);

/* Says that a thread goes on at that time, though it may have no work to show for it. */
void wl_chain_resume(WlChain *chain, guint32 thread, WlTime time);

/* A thread's latest link, and a link's cause. NULL where there is none, or it is forgotten. They
 * are valid until the run goes on. */
const WlChainLink *wl_chain_last(const WlChain *chain, guint32 thread);
const WlChainLink *wl_chain_cause(const WlChain *chain, const WlChainLink *link);

typedef struct {
    WlWay way;
    double bytes;
} WlRail;

/* The WlRails on which rendezvous data went from a way's memory to its other, in another node. NULL
 * if there were none. */
const GArray *wl_chain_rails(const WlChain *chain, WlWay way);

/* Whether enough links have gathered for wl_chain_forget() to be worth its cost. */
gboolean wl_chain_is_due(const WlChain *chain);

/* Says that nothing up to that time will be asked about. */
void wl_chain_forget(WlChain *chain, WlTime until);

/* It stops growing at this many links, and is then of no use. */
#define WL_LONGEST_CHAIN (12 * 1000 * 1000)
gboolean wl_chain_is_full(const WlChain *chain);
