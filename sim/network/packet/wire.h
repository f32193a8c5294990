/* The packet model's state, and the calls among its files.
 *
 *   connections -> flow -> source -> link ... link -> sink -> parcel
 *                   ^                                   |
 *                   +--------- acknowledgement ---------+
 *
 *   model.c      takes parcels; those that stay inside a node go to the flow model
 *   sources.c    an adapter cuts parcels into packets, and serves its flows in turn
 *   routes.c     a packet's links, chosen when it leaves, and its lane on each
 *   links.c      switches: queues and arbitration
 *   buffers.h    credits, pauses, marks and drops
 *   sinks.c      an adapter stores packets, and ends parcels in order
 *   dma.c        the memories and buses at both ends, which are shared with the flow model
 *   feedback.c   acknowledgements, and the recovery of what was dropped
 *   control.h    congestion control: tcp.c, dcqcn.c and per_flow.c
 *   trains.c     many packets as one, while nothing contends
 *
 * Every pool may move when an item is taken from it. */
#pragma once
#include "base/map.h"
#include "base/random.h"
#include "network/counts.h"
#include "network/model.h"

typedef struct {
    guint32 next;
    guint32 parcel, flow;
    guint32 bytes;  /* with its headers */
    guint32 number; /* among its flow's, in the order of sending; one sent again gets a new one */
    guint16 hop;    /* the link that it waits for, or will want next */
    guint8 length;
    guint8 is_marked : 1, is_background : 1;
    WlTime ready;    /* when it joined its queue */
    float span;      /* its longest time on any resource so far */
    float waited;    /* in switches */
    guint32 lanes[]; /* its route */
} WlWirePacket;

/* Packets that wait for one lane; under output queueing they may have come by any. */
typedef struct {
    guint32 next;
    guint32 from, to; /* lanes; `to` is 0 once the queue is given back */
    WlFifo packets;
} WlQueue;

/* Credits on their way upstream. */
typedef struct {
    guint32 next;
    guint32 bytes;
    WlTime due;
} WlCredit;

#define WL_NO_CREDIT G_MAXINT64

typedef struct {
    WlTime free_at;
    WlTime wake_at; /* of its one live event, plus 1; 0 if it has none */
    WlTime latency;
    double cost;   /* picoseconds a byte */
    gint64 queued; /* bytes that wait for it */
    WlLinkCounts *counts;
    WlTime blocked_since; /* plus 1 */
    guint32 number;
    guint32 lanes; /* the first; 0 until the link is used */
    guint32 turn;  /* the lane that it served last */
    guint32 train; /* the source whose train has it */
    WlTime train_from;
    guint32 source;
    guint32 from_vertex;
    guint8 is_global;
    guint8 rises; /* to a vertex with a higher number */
} WlWireLink;

/* A virtual lane of one link, and its buffer at the link's far end. */
typedef struct {
    guint32 next; /* of its link's */
    guint16 name; /* see routes.c */
    guint16 class;
    WlWireLink *link;
    WlFifo queues;          /* that take turns at it */
    gint64 queued;          /* bytes that wait for it */
    gint64 owed;            /* bytes that it has sent, and has had no credit for */
    gint64 held, most_held; /* bytes in its buffer */
    WlCredit credit;        /* the first on its way; due at WL_NO_CREDIT if there is none */
    WlFifo later;           /* the others */
    guint32 last_queue;     /* that a packet from here joined */
    guint16 is_starved;     /* it waits for credits that have not yet left */
    guint16 is_paused;      /* as its sender knows it */
    guint16 has_paused;     /* as its receiver does */
    guint16 is_crossing;    /* input queueing: the first packet of `behind` must wait */
    WlFifo behind;
} WlLane;

typedef struct {
    double rate, target; /* as parts of the line's rate */
    double alpha;
    WlTime cut_at, next_step;
    double counted; /* bytes since the last step that they caused */
    guint32 timer_steps, byte_steps;
} WlDcqcn;

typedef struct {
    double threshold;
    double most_in_flight; /* in the present round trip, or the one before */
    guint32 round_end;
} WlTcp;

/* What congestion control sees as one: the traffic between two ranks, or between two adapters. */
typedef struct {
    guint32 next;
    guint32 source;
    guint32 route; /* a packet that only holds the fixed route */
    guint32 from, to;
    guint32 users; /* connections */
    WlFifo connections;
    guint8 class, lane, is_listed, is_paced, has_timer;
    guint32 until_train; /* packets */
    guint32 sent;
    guint64 draw;    /* of its next route */
    WlTime feedback; /* from a packet's arrival until its sender could have had the next there */
    WlTime round_trip;
    WlTime next_send;
    WlTime progress_at;
    double window, in_flight; /* bytes */
    double line_cost;         /* of its port */
    WlFifo lost, to_repeat;
    guint32 highest[3];   /* numbers that were acknowledged, the highest first */
    guint32 recovery_end; /* losses up to this number have already cut the window */
    guint32 backoff;
    WlKey key;
    union {
        WlDcqcn dcqcn;
        WlTcp tcp;
        guint32 sharers; /* per-flow control: of its destination, if it is paced */
    };
} WlFlow;

typedef struct {
    guint32 packet; /* the model for all; 0 if there is no train */
    guint32 count;
    WlTime start, period;
    WlTime lead; /* from a packet's turn to its first bit */
} WlTrain;

/* The sending end of an adapter's cable. */
typedef struct {
    guint32 next;
    WlFifo flows;
    WlFifo waiting; /* connections, for one of the adapter's turns */
    guint32 turns;  /* that are taken */
    guint32 holds;  /* its packet is not yet on the wire, or not yet read from memory */
    WlTime free_at, wake_at;
    WlTrain train;
} WlWireSource;

typedef enum { WL_DMA_READ, WL_DMA_WRITE } WlDmaSide;

typedef struct {
    WlTime time; /* for which a packet holds it */
    guint32 resource;
    gboolean is_aside; /* as for a WlNodeHop */
} WlDmaHop;

/* The resources that a packet uses at one end. A port keeps those of its last. */
typedef struct {
    WlBytes whole; /* its parcel's bytes */
    guint32 bytes;
    guint16 memory, length;
    WlTime longest;
    WlDmaHop hops[WL_MOST_NODE_HOPS];
} WlDmaPath;

typedef struct {
    WlDmaPath *paths[2]; /* by side */
    WlFifo storing;      /* packets that wait for a memory or a bus that has flows */
    guint32 trains[2];   /* the sources of the trains that leave and enter */
    guint32 senders;     /* flows that have data for it */
} WlPort;

typedef struct {
    guint32 flow;
    guint32 unsent; /* the first parcel of its backlog that has not wholly left */
} WlWireConnection;

typedef struct {
    WlBytes bytes, unsent; /* without the fabric's headers */
    gint64 missing;        /* packets */
    WlTime delay;          /* behind the flows inside its nodes */
    guint8 is_background;
    guint8 memories[2]; /* by side */
} WlWireParcel;

typedef struct WlControl WlControl;

/* The engine's lines, by the usual delay of their events. */
enum { WL_LINE_SWITCH, WL_LINE_SINK, WL_LINE_SENT, WL_LINE_CREDIT, WL_LINE_FEEDBACK };

typedef struct {
    WlNetwork *network;
    WlEngine *engine;
    WlCluster *cluster;
    const WlFabric *fabric;
    const WlCongestion *settings;
    const WlControl *control;
    void *inside; /* the flow model */
    int flow_control, queueing;
    gboolean stores_first, marks, acknowledges, has_trains;
    WlTime switch_latency;
    WlBytes buffer, full_packet;
    double least_cost;      /* of the links that have been used */
    guint32 longest_route;  /* that a packet has room for */
    guint32 cables_at_once; /* over which a port spreads its packets */
    guint32 most_layers;
    guint64 stream, draws;

    WlPool packets, queues, credits, lanes, flows, sources;
    WlWireLink *links;
    WlPort *ports;
    gint64 *borrowed;   /* by vertex: of its shared buffer */
    double *train_load; /* by resource inside a node: the part of it that trains use */
    guint32 trains;
    WlWireConnection *connections; /* by the network's */
    WlWireParcel *parcels;         /* likewise */
    guint32 connection_room, parcel_room;
    WlMap flow_by_key;
    WlFabricCounts counts;
    struct {
        WlEventKind arrival, link, pause, resume, crossed, source, paced, stored, acknowledged,
            timeout;
    } events;
} WlWire;

static inline WlWirePacket *wl_wire_packet(const WlWire *wire, guint32 index)
{
    return (WlWirePacket *)(void *)((char *)wire->packets.items +
                                    (gsize)index * wire->packets.item_size);
}

static inline WlLane *wl_wire_lane(const WlWire *wire, guint32 index)
{
    return (WlLane *)wire->lanes.items + index;
}

static inline WlFlow *wl_wire_flow(const WlWire *wire, guint32 index)
{
    return (WlFlow *)wire->flows.items + index;
}

static inline WlWireSource *wl_wire_source(const WlWire *wire, guint32 index)
{
    return (WlWireSource *)wire->sources.items + index;
}

static inline WlWireLink *wl_wire_link_at(const WlWire *wire, const WlWirePacket *packet,
                                          guint32 hop)
{
    return wl_wire_lane(wire, packet->lanes[hop])->link;
}

static inline WlTime wl_wire_duration(const WlWireLink *link, guint32 bytes)
{
    return (WlTime)(bytes * link->cost + 0.5);
}

/* From 0 up to 1. */
static inline double wl_wire_chance(WlWire *wire)
{
    return wl_random_fraction(wire->stream, wire->draws++);
}

/* Keeps one live event for something that may be woken many times: the earliest. */
static inline void wl_wire_wake(WlWire *wire, WlTime *wake_at, guint line, WlTime time,
                                WlEventKind kind, guint32 index)
{
    if (*wake_at && *wake_at <= time + 1)
        return;
    *wake_at = time + 1;
    wl_engine_schedule_in_line(wire->engine, line, time, kind, index);
}

/* Whether this event is the live one. */
static inline gboolean wl_wire_is_woken(const WlWire *wire, WlTime *wake_at)
{
    if (*wake_at != wl_engine_now(wire->engine) + 1)
        return FALSE;
    *wake_at = 0;
    return TRUE;
}

/* routes.c. Each may move the packets and the lanes. */
void wl_routes_fix(WlWire *wire, WlFlow *flow);
void wl_routes_choose(WlWire *wire, WlFlow *flow, guint32 packet_index);

/* links.c */
void wl_links_register(WlWire *wire);
/* A packet reaches the start of the link at its `hop`, or the adapter after the last. */
void wl_links_arrive(void *context, guint32 packet_index);
/* Sends it over that link at a time when nothing was in its way, and returns when it arrives. */
WlTime wl_links_cross_freely(WlWire *wire, guint32 packet_index, WlTime time);
/* From its first bit's start on a link to its arrival at the next. */
WlTime wl_links_hop_time(const WlWire *wire, const WlWirePacket *packet, guint32 hop);
/* Counts that many packets like it as having crossed every link of its route. */
void wl_links_count(WlWire *wire, const WlWirePacket *packet, guint32 packets);

/* sources.c */
void wl_sources_register(WlWire *wire);
void wl_sources_add(WlWire *wire, guint32 parcel);
/* Lets a flow take turns again, if it has something to send. */
void wl_sources_resume(WlWire *wire, guint32 flow);
/* Ends one of a source's holds. It may send again from that time. */
void wl_sources_release(WlWire *wire, guint32 source_index, WlTime time);
void wl_sources_end_connection(WlWire *wire, guint32 connection);
void wl_sources_note_sent(WlWire *wire, WlFlow *flow, WlWirePacket *packet, WlTime time);

/* sinks.c */
void wl_sinks_register(WlWire *wire);
void wl_sinks_arrive(WlWire *wire, guint32 packet);
void wl_sinks_written(WlWire *wire, guint32 port);
/* The packet was in memory at that time, which is not in the future. */
void wl_sinks_store(WlWire *wire, guint32 packet_index, WlTime time);

/* dma.c */
/* Valid until the next call for that port and side. */
const WlDmaPath *wl_dma_path(WlWire *wire, const WlWirePacket *packet, WlDmaSide side);
/* How long it would wait behind flows; -1 if it meets none. */
WlTime wl_dma_wait(const WlWire *wire, const WlDmaPath *path);
/* Books them from `start`, and returns when the packet has moved. Where it meets flows it becomes
 * one, for `owner`, a source or a port, and returns -1. */
WlTime wl_dma_move(WlWire *wire, guint32 packet_index, WlDmaSide side, WlTime start, guint32 owner);
void wl_dma_moved(void *context, guint32 guest);

/* feedback.c. Both take over the packet. */
void wl_feedback_register(WlWire *wire);
void wl_feedback_stored(WlWire *wire, guint32 packet_index, WlTime time);
void wl_feedback_dropped(WlWire *wire, guint32 packet);

/* trains.c */
/* Sends a routed packet and the full ones after it in its parcel as a train, if it can. */
gboolean wl_trains_start(WlWire *wire, guint32 source_index, guint32 first_packet);
/* Turns the packets that are on their way now into single ones, and leaves the rest unsent. */
void wl_trains_dissolve(WlWire *wire, guint32 source_index);
void wl_trains_dissolve_at_node(WlWire *wire, guint32 port);
/* Dissolves the flow's train if its congestion control would now hold it back. */
void wl_trains_review(WlWire *wire, guint32 flow_index);
