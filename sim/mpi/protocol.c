/* How a message gets from a send to a receive. * marks a step that needs a core in the library.
 *
 *   eager        *EAGER -> *copy out            (*copy again if it came before its receive;
 *                                                *DONE -> * for a synchronous send)
 *   read         *ASK -> *READ -> NIC: DATA -> *DONE -> *
 *   fragments    *ASK -> *GO -> *DATA -> *      (each DATA earns a GO, to keep a window in flight)
 *   one copy     *ASK -> *copy, as DATA -> *DONE -> *
 *
 * Under instant matching there is no ASK, READ or DONE: a send is matched as it is posted, and both
 * sides learn at once when the data has arrived.
 *
 * Left out: memory registration, finite receive queues, and the cost of searching long queues. */
#include "mpi/host.h"

typedef enum { EAGER, ASK, READ, GO, DATA, DONE } PacketKind;

typedef struct {
    guint32 next;
    guint32 message;
    PacketKind kind;
    WlBytes bytes;
    WlTime arrived;
} Packet;

typedef struct {
    guint32 holders; /* its packets, and the matcher */
    guint32 receive_thread, receive_token;
    guint32 pieces; /* of DATA that have been sent and not handled */
    guint8 inside_node, nic, is_eager, matched, arrived;
    WlPost post;
    WlBytes unsent;
    WlTime began;  /* moved later by the time that it only waits for a program */
    WlTime parked; /* when it was left to wait for its receive */
} Message;

static inline Message *message_at(const WlHost *host, guint32 index)
{
    return (Message *)host->messages.items + index;
}

static inline Packet *packet_at(const WlHost *host, guint32 index)
{
    return (Packet *)host->packets.items + index;
}

static inline const WlTransport *transport_of(const WlHost *host, const Message *message)
{
    return &host->transports[message->inside_node];
}

static inline void release(WlHost *host, guint32 index)
{
    if (--message_at(host, index)->holders == 0)
        wl_pool_give(&host->messages, index);
}

static inline void spend(WlCore *core, WlTime work, gboolean in_kernel)
{
    WlTime before = core->times.overhead;
    wl_core_work(core, work, &core->times.overhead);
    if (in_kernel)
        core->times.kernel += core->times.overhead - before;
}

/* Spends the fixed cost of a send or a receive, and that of copying its payload. */
static inline void spend_on_transport(const WlHost *host, WlCore *core,
                                      const WlTransport *transport, WlTime fixed, WlBytes copied)
{
    double work = (double)fixed + (double)copied * transport->copy_cost;
    if (transport->packet_cost)
        work += (double)transport->packet_cost *
                (double)wl_link_packets(&host->system->fabric.link, copied);
    spend(core, wl_time_round(work), transport->in_kernel);
}

static inline guint32 new_packet(WlHost *host, guint32 message, PacketKind kind, WlBytes bytes)
{
    guint32 packet = wl_pool_take(&host->packets);
    *packet_at(host, packet) = (Packet){.message = message, .kind = kind, .bytes = bytes};
    message_at(host, message)->holders++;
    return packet;
}

static inline gboolean goes_back(PacketKind kind)
{
    return kind == READ || kind == GO || kind == DONE;
}

/* A node's ranks take its NICs in turn. */
static inline guint32 port_of(const WlHost *host, guint32 rank, const Message *message,
                              guint32 rail)
{
    guint32 count = host->system->node.nic.count;
    WlSeat seat = host->seats[rank];
    return seat.node * count +
           (count == 1 || message->inside_node ? 0 : (seat.core + message->nic + rail) % count);
}

static void transmit(WlHost *host, guint32 index, PacketKind kind, WlBytes bytes, guint32 rail,
                     WlTime time)
{
    const Message *message = message_at(host, index);
    guint32 ends[2] = {(guint32)message->post.source, message->post.receiver};
    gboolean back = goes_back(kind);
    WlTransfer transfer = {
        .sender = ends[back],
        .receiver = ends[!back],
        .from = port_of(host, ends[back], message, rail),
        .to = port_of(host, ends[!back], message, rail),
        .channel = back           ? WL_CHANNEL_SIGNAL
                   : kind == DATA ? WL_CHANNEL_BULK
                                  : WL_CHANNEL_MATCHED,
        .payload = bytes,
        .cookie = new_packet(host, index, kind, bytes),
    };
    wl_network_send(host->network, time, &transfer);
}

/* A core sends a packet, copying its payload if it has one. */
static void post_packet(WlHost *host, WlCore *core, guint32 index, PacketKind kind, WlBytes bytes,
                        guint32 rail)
{
    const WlTransport *transport = transport_of(host, message_at(host, index));
    spend_on_transport(host, core, transport, transport->send_cost, bytes);
    transmit(
        host, index, kind, bytes, rail,
        wl_time_add(core->clock, bytes > transport->inline_limit ? transport->fetch_delay : 0));
}

/* The whole message leaves at once, in a stripe for each rail. */
static void send_stripes(WlHost *host, guint32 index, WlTime time)
{
    Message *message = message_at(host, index);
    guint32 rails = message->pieces = transport_of(host, message)->rails;
    message->unsent = 0;
    for (guint32 rail = 0; rail < rails; rail++)
        transmit(host, index, DATA,
                 rails == 1 ? message->post.bytes : wl_pieces(message->post.bytes, rails, rail, 1),
                 rail, time);
}

static void send_fragments(WlHost *host, WlCore *core, guint32 index)
{
    Message *message = message_at(host, index);
    WlBytes fragment = MIN(host->system->mpi.tcp.fragment, host->system->mpi.tcp.window);
    if (!message->unsent)
        return;
    while (message->unsent && (message->pieces + 1) * fragment <= host->system->mpi.tcp.window) {
        guint32 rail = (guint32)((message->post.bytes - message->unsent) / fragment %
                                 transport_of(host, message)->rails);
        WlBytes bytes = MIN(fragment, message->unsent);
        message->unsent -= bytes;
        message->pieces++;
        post_packet(host, core, index, DATA, bytes, rail);
    }
    if (!message->unsent && message->post.holds_sender) {
        message->post.holds_sender = FALSE;
        wl_program_end(host->program, message->post.thread, message->post.token, core->clock);
    }
}

static void complete_receive(WlHost *host, WlCore *core, guint32 index)
{
    const Message *message = message_at(host, index);
    wl_tally_arrival(host->job->tally, message->post.bytes, core->clock - message->began);
    if (message->post.holds_sender && !host->matches_instantly)
        post_packet(host, core, index, DONE, 0, 0);
    wl_program_end(host->program, message->receive_thread, message->receive_token, core->clock);
}

static void tell_sender_at_once(WlHost *host, guint32 index)
{
    const Message *message = message_at(host, index);
    if (message->post.holds_sender)
        wl_host_deliver(host, (guint32)message->post.source, new_packet(host, index, DONE, 0));
}

static void begin_rendezvous(WlHost *host, WlCore *core, guint32 index)
{
    const Message *message = message_at(host, index);
    const WlTransport *transport = transport_of(host, message);
    if (host->matches_instantly) {
        send_stripes(host, index, MAX(core->clock, message->parked));
    } else if (transport->bulk == WL_BULK_ONE_COPY) {
        /* The copy holds the core, and meanwhile takes its share of the memory's bandwidth. */
        spend(core, host->system->mpi.shm.copy_setup, TRUE);
        send_stripes(host, index, core->clock);
        spend(core, wl_time_round((double)message->post.bytes * transport->copy_cost), TRUE);
    } else {
        post_packet(host, core, index, transport->bulk == WL_BULK_READ ? READ : GO, 0, 0);
    }
}

/* `was_parked` if the message came first, and the receive has just found it. */
static void join(WlHost *host, WlCore *core, guint32 index, const WlPost *receive,
                 gboolean was_parked)
{
    Message *message = message_at(host, index);
    message->matched = TRUE;
    message->receive_thread = receive->thread;
    message->receive_token = receive->token;
    host->job->tally->truncated += message->post.bytes > receive->bytes;
    if (was_parked && (message->arrived || !message->is_eager))
        message->began += MAX(0, core->clock - message->parked);
    if (!message->is_eager) {
        begin_rendezvous(host, core, index);
    } else if (message->arrived) {
        if (was_parked)
            spend(core,
                  wl_time_round((double)message->post.bytes * host->transports[TRUE].copy_cost),
                  FALSE);
        complete_receive(host, core, index);
    }
    if (message->is_eager && host->matches_instantly)
        tell_sender_at_once(host, index);
}

static void offer(WlHost *host, WlCore *core, guint32 index)
{
    Message *message = message_at(host, index);
    WlPost receive;
    message->parked = core->clock;
    if (wl_matcher_meet(host->matcher, &message->post, &receive))
        join(host, core, index, &receive, FALSE);
    else
        message->holders++;
}

void wl_protocol_send(WlHost *host, guint32 thread, const WlAction *action)
{
    const WlOp *op = &action->op;
    WlCore *core = &host->threads[thread].core;
    guint32 rank = host->threads[thread].rank;
    guint32 index = wl_pool_take(&host->messages);
    Message *message = message_at(host, index);
    *message = (Message){
        .holders = 1,
        .inside_node = host->seats[rank].node == host->seats[op->peer].node,
        .nic = op->nic,
        .post = wl_post_of(op, rank, thread, action->token),
        .unsent = op->amount,
        .began = core->clock,
    };
    const WlTransport *transport = transport_of(host, message);
    gboolean buffered = (op->flags & WL_OP_BUFFERED) != 0;
    message->is_eager = op->amount <= transport->eager_limit;
    message->post.item = index;
    message->post.holds_sender =
        !buffered && (!message->is_eager || (op->flags & WL_OP_SYNCHRONOUS));
    wl_tally_send(host->job->tally, rank, message->post.receiver, op->amount);

    spend(core, host->system->mpi.call_overhead, FALSE);
    if (buffered)
        spend(core, wl_time_round((double)op->amount * host->transports[TRUE].copy_cost), FALSE);
    if (message->is_eager)
        post_packet(host, core, index, EAGER, op->amount, 0);
    else if (!host->matches_instantly)
        post_packet(host, core, index, ASK, 0, 0);
    else
        spend_on_transport(host, core, transport, transport->send_cost, 0);
    if (!message->post.holds_sender)
        wl_program_end(host->program, thread, action->token, core->clock);
    if (host->matches_instantly)
        offer(host, core, index);
    release(host, index);
}

void wl_protocol_receive(WlHost *host, guint32 thread, const WlAction *action)
{
    WlCore *core = &host->threads[thread].core;
    WlPost receive = wl_post_of(&action->op, host->threads[thread].rank, thread, action->token);
    WlPost send;
    spend(core, host->system->mpi.call_overhead, FALSE);
    if (wl_matcher_meet(host->matcher, &receive, &send)) {
        join(host, core, send.item, &receive, TRUE);
        release(host, send.item);
    }
}

static void handle_eager(WlHost *host, WlCore *core, guint32 index)
{
    Message *message = message_at(host, index);
    message->arrived = TRUE;
    if (!host->matches_instantly)
        offer(host, core, index);
    else if (message->matched)
        complete_receive(host, core, index);
    else
        message->parked = core->clock;
}

static void handle_data(WlHost *host, WlCore *core, guint32 index)
{
    Message *message = message_at(host, index);
    message->pieces--;
    /* The window opens by the kernel's acknowledgement, which costs the receiver no further call.
     */
    if (message->unsent)
        transmit(host, index, GO, 0, 0, core->clock);
    else if (!message->pieces)
        complete_receive(host, core, index);
}

void wl_protocol_handle(WlHost *host, guint32 thread, guint32 packet)
{
    Packet got = *packet_at(host, packet);
    wl_pool_give(&host->packets, packet);
    WlCore *core = &host->threads[thread].core;
    Message *message = message_at(host, got.message);
    const WlTransport *transport = transport_of(host, message);

    /* While other pieces are on their way, a late look at this one does not hold the message up. */
    if (got.kind == DATA ? message->pieces == 1 && !message->unsent : message->pieces == 0)
        message->began += MAX(0, host->threads[thread].polling_since - got.arrived);
    gboolean copies =
        got.kind == EAGER || (transport->bulk == WL_BULK_FRAGMENTS && !host->matches_instantly);
    if (got.kind != DONE || !host->matches_instantly)
        spend_on_transport(host, core, transport, transport->receive_cost, copies ? got.bytes : 0);
    switch (got.kind) {
    case EAGER:
        handle_eager(host, core, got.message);
        break;
    case ASK:
        offer(host, core, got.message);
        break;
    case GO:
        send_fragments(host, core, got.message);
        break;
    case DATA:
        handle_data(host, core, got.message);
        break;
    default:
        wl_program_end(host->program, message->post.thread, message->post.token, core->clock);
    }
    release(host, got.message);
}

void wl_protocol_arrived(void *context, guint32 packet)
{
    WlHost *host = context;
    Packet *arrival = packet_at(host, packet);
    guint32 index = arrival->message;
    PacketKind kind = arrival->kind;
    Message *message = message_at(host, index);
    arrival->arrived = wl_engine_now(host->engine);
    gboolean is_stripe = kind == DATA && (host->matches_instantly ||
                                          transport_of(host, message)->bulk != WL_BULK_FRAGMENTS);
    if (kind == READ || (is_stripe && message->pieces > 1)) {
        if (kind == READ)
            send_stripes(host, index, arrival->arrived);
        else
            message->pieces--;
        wl_pool_give(&host->packets, packet);
        release(host, index);
        return;
    }
    wl_host_deliver(host, goes_back(kind) ? (guint32)message->post.source : message->post.receiver,
                    packet);
    if (is_stripe && host->matches_instantly)
        tell_sender_at_once(host, index);
}

void wl_protocol_init(WlHost *host)
{
    host->transports[FALSE] = wl_transport_between_nodes(host->system);
    host->transports[TRUE] = wl_transport_inside_node(host->system);
    host->messages = WL_POOL_OF(Message);
    host->packets = WL_POOL_OF(Packet);
}

void wl_protocol_clear(WlHost *host)
{
    wl_pool_clear(&host->messages);
    wl_pool_clear(&host->packets);
}
