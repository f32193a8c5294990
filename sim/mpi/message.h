/* A message on a cluster, and the packets that carry it and its handshake. For:
 *
 *   protocol.c       sends, receives, and eager messages
 *   rendezvous.c     larger messages
 *   one_sided.c      puts and gets
 *   in_switches.c    sums that the switches make
 *   ports.c          the ports that it takes, and what their adapters add
 *   receive_queue.c  receivers that are not ready
 *   search.c         the time to search the queues of unmatched posts */
#pragma once
#include "mpi/host.h"

typedef enum {
    WL_PACKET_EAGER,
    WL_PACKET_MORE, /* of an eager message's segments */
    WL_PACKET_ASK,
    WL_PACKET_DATA,
    WL_PACKET_ACCESS, /* a put with its data, or a get */
    WL_PACKET_CHUNK,  /* this and the next are device_chunks.c's, */
    WL_PACKET_STORED, /* the end of a copy into the receiver's accelerator */
    /* These go back to the sender. */
    WL_PACKET_READ,
    WL_PACKET_GO,
    WL_PACKET_DONE,
    WL_PACKET_REPLY,   /* to an access; a get's has the data */
    WL_PACKET_ROOM,    /* and so are these: a buffer for a chunk is free, */
    WL_PACKET_FETCHED, /* a copy out of the sender's accelerator has ended, */
    WL_PACKET_WORKED,  /* or that has ended the message's action */
} WlPacketKind;

typedef struct {
    guint32 next;
    guint32 message;
    WlPacketKind kind;
    guint8 holds_buffer; /* of the receive queue */
    guint8 is_early;     /* it has arrived, but perhaps before an earlier envelope */
    WlBytes bytes;
    WlTime arrived;
} WlPacket; /* its trail comes next, unless the job omits those */

typedef struct {
    guint32 holders; /* its packets, and the matcher */
    guint32 receive_thread, receive_token;
    guint32 pieces;  /* of data that have been sent and not handled */
    guint32 unacked; /* packets that must arrive before the sender may use its buffer again */
    guint8 inside_node, nic, framing;
    guint8 is_eager, is_direct, matched, arrived, is_get;
    guint8 accumulates : 1, is_input : 1;
    guint8 on_device; /* the ends whose buffers are; see device.h */
    guint8 distance;  /* WlDistance, inside a node */
    guint8 footprint; /* as for a WlOp */
    WlPost post;
    WlBytes unsent;
    WlTime sent; /* when its send began */
    WlTime receive_posted;
    WlTime excused; /* the time for which it has only waited for a program */
    WlTime parked;  /* when it was left to wait for its receive */
} WlMessage;

/* What a packet is sent in answer to: a thread's work, or another packet's arrival at an adapter.
 */
typedef struct {
    WlTrail trail;
    WlTime time;
    guint32 thread; /* or WL_NO_THREAD */
    guint32 packet;
} WlCause;

typedef struct WlStalls WlStalls;
typedef struct WlSearches WlSearches;
typedef struct WlPorts WlPorts;

typedef struct {
    WlTime began, ended;
    guint32 peer;
} WlSocketWrite;

struct WlProtocols {
    guint64 used[2][WL_PROTOCOLS]; /* messages, by transport */
    WlSocketWrite *writes;         /* by rank: its last, once one can cross another */
    WlMap sockets;                 /* of pairs of ranks */
    WlStalls *stalls;              /* NULL if receive queues have no limit */
    WlSearches *searches;          /* NULL if they take no time */
    WlPorts *ports;                /* NULL for one port with none of ports.c's costs */
    GHashTable *sums;              /* of in_switches.c; made when first needed */
};

static inline WlMessage *wl_message(const WlHost *host, guint32 index)
{
    return (WlMessage *)host->messages.items + index;
}

static inline WlPacket *wl_packet(const WlHost *host, guint32 index)
{
    return (WlPacket *)(void *)wl_pool_link(&host->packets, index);
}

/* NULL if the job omits its critical path. */
static inline WlTrail *wl_packet_trail(const WlHost *host, WlPacket *packet)
{
    return host->packets.item_size > sizeof *packet ? (WlTrail *)(void *)(packet + 1) : NULL;
}

static inline void wl_packet_add_time(const WlHost *host, WlPacket *packet, WlPathPart part,
                                      WlTime time)
{
    WlTrail *trail = wl_packet_trail(host, packet);
    if (trail)
        trail->parts[part] += time;
}

static inline void wl_packet_add_journey(const WlHost *host, WlPacket *packet, WlJourney journey)
{
    WlTrail *trail = wl_packet_trail(host, packet);
    if (!trail)
        return;
    trail->parts[WL_PATH_LATENCY] += journey.latency;
    trail->parts[WL_PATH_TRANSFER] = wl_time_add(trail->parts[WL_PATH_TRANSFER], journey.transfer);
}

/* Sets its time, and counts all that its trail then lacks as of one kind. */
static inline void wl_packet_reach(const WlHost *host, WlPacket *packet, WlTime time,
                                   WlPathPart part)
{
    WlTrail *trail = wl_packet_trail(host, packet);
    packet->arrived = time;
    if (trail)
        wl_trail_extend(trail, time, part);
}

static inline void wl_packet_prefetch_end(const WlHost *host, guint32 index)
{
    __builtin_prefetch((const char *)wl_packet(host, index + 1) - 1);
}

static inline const WlTransport *wl_message_transport(const WlHost *host, const WlMessage *message)
{
    return &host->transports[message->inside_node + message->distance];
}

/* Where ranks share no memory, a flag is an ordinary message. */
static inline gboolean wl_message_is_flag(const WlHost *host, const WlMessage *message)
{
    return G_UNLIKELY(message->framing == WL_FRAMING_FLAG) &&
           host->system->mpi.inside_node == WL_INSIDE_BY_SHM;
}

/* LL sends a 4-byte flag with each 4 bytes of data, and LL128 one of 8 bytes with each 120. */
static inline WlBytes wl_message_framed(const WlMessage *message, WlBytes bytes)
{
    return message->framing == WL_FRAMING_LL      ? 2 * bytes
           : message->framing == WL_FRAMING_LL128 ? bytes + (bytes + 119) / 120 * 8
                                                  : bytes;
}

static inline gboolean wl_packet_goes_back(WlPacketKind kind)
{
    return kind >= WL_PACKET_READ;
}

static inline gboolean wl_packet_is_devices(WlPacketKind kind)
{
    return kind == WL_PACKET_CHUNK || kind == WL_PACKET_STORED || kind >= WL_PACKET_ROOM;
}

/* Whether it goes through shared memory, and not through an adapter or a socket. */
static inline gboolean wl_message_shares_memory(const WlHost *host, const WlMessage *message)
{
    return message->inside_node && host->system->mpi.inside_node == WL_INSIDE_BY_SHM;
}

/* The memory, among its node's, of the buffer that one of a message's ranks gave. */
static inline guint32 wl_message_memory(const WlHost *host, const WlMessage *message, guint32 rank)
{
    const WlNode *node = &host->system->node;
    return G_UNLIKELY(message->on_device >> (rank != (guint32)message->post.source) & 1)
               ? wl_node_device_memory(node, wl_node_seat_accelerator(node, host->seats[rank].core))
               : wl_host_home(host, rank);
}

static inline void wl_message_release(WlHost *host, guint32 index)
{
    if (--wl_message(host, index)->holders == 0)
        wl_pool_give(&host->messages, index);
}

static inline WlCause wl_cause_of_thread(const WlHost *host, const WlHostThread *thread)
{
    return (WlCause){wl_host_trail(thread), thread->core.clock, wl_host_index(host, thread), 0};
}

static inline WlCause wl_cause_of_packet(const WlHost *host, guint32 packet)
{
    const WlTrail *trail = wl_packet_trail(host, wl_packet(host, packet));
    return (WlCause){trail ? *trail : (WlTrail){{0}}, wl_packet(host, packet)->arrived,
                     WL_NO_THREAD, packet};
}

/* Spends the time of a copy within the rank's own memory. */
static inline void wl_spend_on_copy(const WlHost *host, WlHostThread *thread, WlBytes bytes,
                                    gboolean in_kernel)
{
    wl_spend(host, thread, wl_time_round((double)bytes * host->copy_cost), WL_WORK_COPY, in_kernel);
}

/* Of the kernel or the library, for each of the link's packets. */
WL_HOT WlCharge wl_charge_for_packets(const WlHost *host, const WlTransport *transport,
                                      WlBytes copied)
{
    return (WlCharge){
        transport->packet_cost
            ? wl_time_round((double)transport->packet_cost *
                            (double)wl_link_packets(&host->system->fabric.link, copied))
            : 0,
        transport->in_kernel ? WL_WORK_KERNEL : WL_WORK_LIBRARY, transport->in_kernel};
}

WL_HOT WlCharge wl_charge_for_copy(const WlTransport *transport, WlBytes copied)
{
    return (WlCharge){copied ? wl_time_round((double)copied * transport->copy_cost) : 0,
                      WL_WORK_COPY, transport->in_kernel};
}

/* These spend what it takes to send or receive a packet, of which that many bytes are copied. An
 * adapter that does the work itself copies nothing. */
WL_HOT void wl_spend_on_sending(const WlHost *host, WlHostThread *thread,
                                const WlTransport *transport, WlBytes copied)
{
    if (transport->is_free || G_UNLIKELY(thread->role == WL_ROLE_ADAPTER))
        return;
    WlTime doorbell = transport->send_cost;
    if (copied && copied <= transport->inline_limit)
        doorbell = wl_time_add(doorbell, wl_time_round((double)copied * transport->inline_cost));
    wl_spend_on_each(host, thread, (WlCharge){transport->own_cost, WL_WORK_LIBRARY, FALSE},
                     wl_charge_for_packets(host, transport, copied),
                     wl_charge_for_copy(transport, copied),
                     (WlCharge){doorbell, transport->in_kernel ? WL_WORK_KERNEL : WL_WORK_DOORBELL,
                                transport->in_kernel});
}

WL_HOT void wl_spend_on_receiving(const WlHost *host, WlHostThread *thread,
                                  const WlTransport *transport, WlBytes copied)
{
    if (G_UNLIKELY(thread->role == WL_ROLE_ADAPTER)) {
        wl_spend(host, thread, host->system->node.nic.match_latency, WL_WORK_OFFLOAD, FALSE);
        return;
    }
    if (transport->is_free)
        return;
    WlTime completion = transport->receive_cost;
    if (G_UNLIKELY(transport->socket_cost))
        completion += transport->socket_cost * host->ranks[thread->rank].sockets;
    wl_spend_on_each(
        host, thread,
        (WlCharge){completion, transport->in_kernel ? WL_WORK_KERNEL : WL_WORK_COMPLETION,
                   transport->in_kernel},
        wl_charge_for_packets(host, transport, copied), wl_charge_for_copy(transport, copied),
        (WlCharge){transport->own_cost, WL_WORK_LIBRARY, FALSE});
}

/* message.c */

/* Makes the message of a send, put or get, held once by the caller, and spends the call's time.
 * Returns 0 if its buffer does not fit an accelerator. */
guint32 wl_message_begin(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action);

/* Makes a packet that is in its rank's memory already, that long after its cause. */
guint32 wl_packet_new(WlHost *host, guint32 message, WlPacketKind kind, const WlCause *cause,
                      WlTime delay);

/* Puts a packet on the network, that long after its cause. */
void wl_packet_transmit(WlHost *host, guint32 message, WlPacketKind kind, WlBytes bytes,
                        guint32 rail, const WlCause *cause, WlTime delay);

/* A core sends a packet. It copies the payload, unless the adapter is to read it where it lies. */
void wl_packet_post(WlHost *host, WlHostThread *actor, guint32 message, WlPacketKind kind,
                    WlBytes bytes, guint32 rail, gboolean copies);

/* Counts a message that has reached its end on a thread, as one for the thread `owner`. */
void wl_message_count(WlHost *host, const WlHostThread *actor, guint32 owner,
                      const WlMessage *message);

/* Ends an action of the thread `owner` at the actor's clock. */
static inline void wl_message_end_action(WlHost *host, const WlHostThread *actor, guint32 owner,
                                         guint32 token)
{
    if (G_UNLIKELY(actor->role == WL_ROLE_ADAPTER))
        host->turns[owner].owed += host->transports[FALSE].receive_cost;
    wl_program_end(host->program, owner, token, actor->core.clock);
}

/* Kernel time, for a copy between processes. */
WlTime wl_time_to_pin(const WlHost *host, WlBytes bytes);

typedef enum { WL_BUFFER_SENT, WL_BUFFER_RECEIVED, WL_BUFFER_ATTACHED } WlBufferUse;

/* Spends the time to register a buffer of the actor's rank, unless its cache has it. Traces give no
 * addresses, so a rank is taken to have one buffer of each use for each power of two in size. */
void wl_register(WlHost *host, WlHostThread *actor, WlBufferUse use, WlBytes bytes);

/* protocol.c */

/* A packet has left the network, and the receive queue may yet refuse it. */
void wl_protocol_admit(WlHost *host, guint32 packet);

/* A packet is in its rank's memory, or its adapter deals with it. */
void wl_protocol_accept(WlHost *host, guint32 packet);
void wl_protocol_end_send(WlHost *host, const WlHostThread *actor, const WlMessage *message);
void wl_protocol_end_receive(WlHost *host, WlHostThread *actor, guint32 message);

/* rendezvous.c */

void wl_rendezvous_ask(WlHost *host, WlHostThread *actor, guint32 message);
void wl_rendezvous_begin(WlHost *host, WlHostThread *actor, guint32 message); /* once matched */
void wl_rendezvous_handle_go(WlHost *host, WlHostThread *actor, guint32 message);
void wl_rendezvous_handle_data(WlHost *host, WlHostThread *actor, guint32 message);

/* Both return TRUE if the adapter has dealt with the packet, and no core need see it. */
gboolean wl_rendezvous_arrived(WlHost *host, guint32 packet);
gboolean wl_one_sided_arrived(WlHost *host, guint32 packet);

void wl_one_sided_handle(WlHost *host, WlHostThread *actor, const WlPacket *packet);

/* in_switches.c: holds a leader's message until that many leaders have sent theirs. */
void wl_in_switches_send(WlHost *host, WlHostThread *actor, guint32 message, guint32 leaders);

/* ports.c */

WlPorts *wl_ports_new(const WlHost *host);
void wl_ports_free(WlPorts *ports);

guint32 wl_ports_choose(const WlHost *host, guint32 rank, const WlMessage *message, guint32 rail);
guint32 wl_ports_stripes(const WlHost *host, const WlMessage *message);

/* What the adapters add to a packet's way. Marks the transfer's misses. */
WlTime wl_ports_delay(WlHost *host, const WlMessage *message, WlPacketKind kind,
                      const WlCause *cause, WlTransfer *transfer);

/* A rank's port for one rail of a message. */
static inline guint32 wl_message_port(const WlHost *host, guint32 rank, const WlMessage *message,
                                      guint32 rail)
{
    guint32 count = host->system->node.nic.count, node = host->seats[rank].node;
    return count == 1 ? node : node * count + wl_ports_choose(host, rank, message, rail);
}

/* The rails that a rendezvous takes. */
static inline guint32 wl_message_stripes(const WlHost *host, const WlMessage *message)
{
    return wl_message_transport(host, message)->rails == 1 ? 1 : wl_ports_stripes(host, message);
}

/* receive_queue.c */

WlStalls *wl_stalls_new(WlHost *host);
void wl_stalls_free(WlStalls *stalls);

/* Returns FALSE if the packet is refused; it is then accepted later. */
gboolean wl_receive_queue_admit(WlHost *host, guint32 packet);

/* Puts an adapter's packet in a rank's inbox, ahead of those from shared memory. */
void wl_receive_queue_enter(WlHost *host, guint32 rank, guint32 packet);

/* Puts back the buffer of a packet that the actor handles. */
void wl_receive_queue_repost(WlHost *host, WlHostThread *actor);

/* search.c */

WlSearches *wl_searches_new(void);
void wl_searches_free(WlSearches *searches);

/* As wl_matcher_meet(), and spends the time of the search. */
gboolean wl_search_meet(WlHost *host, WlHostThread *actor, const WlPost *post, WlPost *partner);
