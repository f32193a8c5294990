/* A message on a cluster, and the packets that carry it and its handshake. For protocol.c and
 * one_sided.c. */
#pragma once
#include "mpi/host.h"

typedef enum {
    WL_PACKET_EAGER,
    WL_PACKET_ASK,
    WL_PACKET_DATA,
    WL_PACKET_ACCESS, /* a put with its data, or a get */
    /* These go back to the sender. */
    WL_PACKET_READ,
    WL_PACKET_GO,
    WL_PACKET_DONE,
    WL_PACKET_REPLY, /* to an access; a get's has the data */
} WlPacketKind;

typedef struct {
    guint32 next;
    guint32 message;
    WlPacketKind kind;
    WlBytes bytes;
    WlTime arrived;
    WlTrail trail;
} WlPacket;

typedef struct {
    guint32 holders; /* its packets, and the matcher */
    guint32 receive_thread, receive_token;
    guint32 pieces; /* of data that have been sent and not handled */
    guint8 inside_node, nic, is_eager, matched, arrived, is_get, accumulates;
    WlPost post;
    WlBytes unsent;
    WlTime sent; /* when its send began */
    WlTime receive_posted;
    WlTime excused; /* the time for which it has only waited for a program */
    WlTime parked;  /* when it was left to wait for its receive */
} WlMessage;

static inline WlMessage *wl_message(const WlHost *host, guint32 index)
{
    return (WlMessage *)host->messages.items + index;
}

static inline WlPacket *wl_packet(const WlHost *host, guint32 index)
{
    return (WlPacket *)host->packets.items + index;
}

static inline const WlTransport *wl_message_transport(const WlHost *host, const WlMessage *message)
{
    return &host->transports[message->inside_node];
}

static inline gboolean wl_packet_goes_back(WlPacketKind kind)
{
    return kind >= WL_PACKET_READ;
}

static inline void wl_message_release(WlHost *host, guint32 index)
{
    if (--wl_message(host, index)->holders == 0)
        wl_pool_give(&host->messages, index);
}

static inline void wl_spend(WlHostThread *thread, WlTime work, gboolean in_kernel)
{
    WlCore *core = &thread->core;
    WlTime before = core->times.overhead;
    wl_core_work(core, work, &core->times.overhead);
    if (in_kernel)
        core->times.kernel += core->times.overhead - before;
}

/* Spends the time of a copy within the rank's own memory. */
static inline void wl_spend_on_copy(const WlHost *host, WlHostThread *thread, WlBytes bytes,
                                    gboolean in_kernel)
{
    wl_spend(thread, wl_time_round((double)bytes * host->transports[TRUE].copy_cost), in_kernel);
}

/* Spends the fixed cost of a send or a receive, and that of copying its payload. */
static inline void wl_spend_on_transport(const WlHost *host, WlHostThread *thread,
                                         const WlTransport *transport, WlTime fixed, WlBytes copied)
{
    double work = (double)fixed + (double)copied * transport->copy_cost;
    if (transport->packet_cost)
        work += (double)transport->packet_cost *
                (double)wl_link_packets(&host->system->fabric.link, copied);
    wl_spend(thread, wl_time_round(work), transport->in_kernel);
}

/* Makes the message of a send, put or get, held once by the caller, and spends the call's time. */
guint32 wl_message_begin(WlHost *host, guint32 thread, const WlAction *action);

/* Makes a packet that is in its rank's memory already. */
guint32 wl_packet_new(WlHost *host, guint32 message, WlPacketKind kind, const WlTrail *trail,
                      WlTime time);

/* A NIC sends a packet at that time, to which the trail leads. */
void wl_packet_transmit(WlHost *host, guint32 message, WlPacketKind kind, WlBytes bytes,
                        guint32 rail, const WlTrail *trail, WlTime time);

/* A core sends a packet, copying its payload if it has one. */
void wl_packet_post(WlHost *host, WlHostThread *thread, guint32 message, WlPacketKind kind,
                    WlBytes bytes, guint32 rail);

/* Counts a message that has reached its end, on that thread. */
void wl_message_count(WlHost *host, guint32 thread, const WlMessage *message);

/* In one_sided.c: an access or a reply has arrived, or a thread looks at it. The first returns
 * FALSE if the NIC cannot deal with it alone. */
gboolean wl_one_sided_arrived(WlHost *host, const WlPacket *packet);
void wl_one_sided_handle(WlHost *host, guint32 thread, const WlPacket *packet);
