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
#include "mpi/message.h"

/* The whole message leaves at once, in a stripe for each rail. */
static void send_stripes(WlHost *host, guint32 index, const WlTrail *trail, WlTime time)
{
    WlMessage *message = wl_message(host, index);
    guint32 rails = message->pieces = wl_message_transport(host, message)->rails;
    message->unsent = 0;
    for (guint32 rail = 0; rail < rails; rail++)
        wl_packet_transmit(host, index, WL_PACKET_DATA,
                           rails == 1 ? message->post.bytes
                                      : wl_pieces(message->post.bytes, rails, rail, 1),
                           rail, trail, time);
}

/* Adds to `total` the time for which a thread has been blocked on an action whose other side had
 * not yet been posted. Where it waits for several at once, no time counts twice. */
static inline void count_lateness(WlHost *host, guint32 thread, guint32 token, WlTime other_posted,
                                  double *total)
{
    WlHostThread *waiter = &host->threads[thread];
    if (waiter->polling && other_posted > waiter->unblamed_since &&
        wl_program_waits_for(host->program, thread, token)) {
        *total += (double)(other_posted - waiter->unblamed_since);
        waiter->unblamed_since = other_posted;
    }
}

static void end_send(WlHost *host, const WlHostThread *thread, const WlMessage *message)
{
    count_lateness(host, message->post.thread, message->post.token, message->receive_posted,
                   &host->job->tally->late_receiver);
    wl_program_end(host->program, message->post.thread, message->post.token, thread->core.clock);
}

static void send_fragments(WlHost *host, WlHostThread *thread, guint32 index)
{
    WlMessage *message = wl_message(host, index);
    WlBytes fragment = MIN(host->system->mpi.tcp.fragment, host->system->mpi.tcp.window);
    while (message->unsent && (message->pieces + 1) * fragment <= host->system->mpi.tcp.window) {
        guint32 rail = (guint32)((message->post.bytes - message->unsent) / fragment %
                                 wl_message_transport(host, message)->rails);
        WlBytes bytes = MIN(fragment, message->unsent);
        message->unsent -= bytes;
        message->pieces++;
        wl_packet_post(host, thread, index, WL_PACKET_DATA, bytes, rail);
    }
    if (!message->unsent && message->post.holds_sender) {
        message->post.holds_sender = FALSE;
        end_send(host, thread, message);
    }
}

static void end_receive(WlHost *host, WlHostThread *thread, guint32 index)
{
    const WlMessage *message = wl_message(host, index);
    wl_message_count(host, (guint32)(thread - host->threads), message);
    count_lateness(host, message->receive_thread, message->receive_token, message->sent,
                   &host->job->tally->late_sender);
    if (message->post.holds_sender && !host->matches_instantly)
        wl_packet_post(host, thread, index, WL_PACKET_DONE, 0, 0);
    wl_program_end(host->program, message->receive_thread, message->receive_token,
                   thread->core.clock);
}

static void tell_sender_at_once(WlHost *host, guint32 index, const WlTrail *trail, WlTime time)
{
    const WlMessage *message = wl_message(host, index);
    if (message->post.holds_sender)
        wl_host_deliver(host, (guint32)message->post.source,
                        wl_packet_new(host, index, WL_PACKET_DONE, trail, time));
}

static void begin_rendezvous(WlHost *host, WlHostThread *thread, guint32 index)
{
    const WlMessage *message = wl_message(host, index);
    WlBulk bulk = wl_message_transport(host, message)->bulk;
    if (!host->matches_instantly && bulk != WL_BULK_ONE_COPY) {
        wl_packet_post(host, thread, index, bulk == WL_BULK_READ ? WL_PACKET_READ : WL_PACKET_GO, 0,
                       0);
        return;
    }
    /* A single copy holds the core, and meanwhile takes its share of the memory's bandwidth. */
    if (!host->matches_instantly)
        wl_spend(thread, host->system->mpi.shm.copy_setup, TRUE);
    WlTrail trail = wl_host_trail(thread);
    send_stripes(host, index, &trail, MAX(thread->core.clock, message->parked));
    if (!host->matches_instantly)
        wl_spend_on_copy(host, thread, message->post.bytes, TRUE);
}

/* `was_parked` if the message came first, and the receive has just found it. */
static void join(WlHost *host, WlHostThread *thread, guint32 index, const WlPost *receive,
                 gboolean was_parked)
{
    WlMessage *message = wl_message(host, index);
    message->matched = TRUE;
    message->receive_thread = receive->thread;
    message->receive_token = receive->token;
    message->receive_posted = receive->posted;
    host->job->tally->truncated += message->post.bytes > receive->bytes;
    if (was_parked && (message->arrived || !message->is_eager))
        message->excused += MAX(0, thread->core.clock - message->parked);
    if (!message->is_eager) {
        begin_rendezvous(host, thread, index);
    } else if (message->arrived) {
        if (was_parked)
            wl_spend_on_copy(host, thread, message->post.bytes, FALSE);
        end_receive(host, thread, index);
    }
    if (message->is_eager && message->post.holds_sender && host->matches_instantly) {
        WlTrail trail = wl_host_trail(thread);
        tell_sender_at_once(host, index, &trail, thread->core.clock);
    }
}

static void offer(WlHost *host, WlHostThread *thread, guint32 index)
{
    WlMessage *message = wl_message(host, index);
    WlPost other;
    message->parked = thread->core.clock;
    if (wl_matcher_meet(host->matcher, &message->post, &other)) {
        join(host, thread, index, &other, FALSE);
        return;
    }
    message->holders++;
    while (wl_matcher_take_probe(host->matcher, &message->post, &other)) {
        count_lateness(host, other.thread, other.token, message->sent,
                       &host->job->tally->late_sender);
        wl_program_end(host->program, other.thread, other.token, thread->core.clock);
    }
}

void wl_protocol_send(WlHost *host, guint32 thread, const WlAction *action)
{
    const WlOp *op = &action->op;
    WlHostThread *sender = &host->threads[thread];
    guint32 index = wl_message_begin(host, thread, action);
    WlMessage *message = wl_message(host, index);
    const WlTransport *transport = wl_message_transport(host, message);
    gboolean buffered = (op->flags & WL_OP_BUFFERED) != 0;
    message->is_eager = op->amount <= transport->eager_limit;
    message->post.holds_sender =
        !buffered && (!message->is_eager || (op->flags & WL_OP_SYNCHRONOUS));
    wl_tally_send(host->job->tally, sender->rank, message->post.receiver, op->amount);

    if (buffered)
        wl_spend_on_copy(host, sender, op->amount, FALSE);
    if (message->is_eager)
        wl_packet_post(host, sender, index, WL_PACKET_EAGER, op->amount, 0);
    else if (!host->matches_instantly)
        wl_packet_post(host, sender, index, WL_PACKET_ASK, 0, 0);
    else
        wl_spend_on_transport(host, sender, transport, transport->send_cost, 0);
    if (!message->post.holds_sender)
        wl_program_end(host->program, thread, action->token, sender->core.clock);
    if (host->matches_instantly)
        offer(host, sender, index);
    wl_message_release(host, index);
}

void wl_protocol_receive(WlHost *host, guint32 thread, const WlAction *action)
{
    WlHostThread *receiver = &host->threads[thread];
    WlPost receive = wl_post_of(action, receiver->rank, thread);
    WlPost send;
    wl_spend(receiver, host->system->mpi.call_overhead, FALSE);
    receive.posted = receiver->core.clock;
    if (action->op.kind == WL_OP_PROBE) {
        if (wl_matcher_probe(host->matcher, &receive))
            wl_program_end(host->program, thread, action->token, receiver->core.clock);
    } else if (wl_matcher_meet(host->matcher, &receive, &send)) {
        join(host, receiver, send.item, &receive, TRUE);
        wl_message_release(host, send.item);
    }
}

static void handle_eager(WlHost *host, WlHostThread *thread, guint32 index)
{
    WlMessage *message = wl_message(host, index);
    message->arrived = TRUE;
    if (!host->matches_instantly)
        offer(host, thread, index);
    else if (message->matched)
        end_receive(host, thread, index);
    else
        message->parked = thread->core.clock;
}

static void handle_data(WlHost *host, WlHostThread *thread, guint32 index)
{
    WlMessage *message = wl_message(host, index);
    message->pieces--;
    /* The window opens by the kernel's acknowledgement, which costs the receiver no further call.
     */
    if (message->unsent) {
        WlTrail trail = wl_host_trail(thread);
        wl_packet_transmit(host, index, WL_PACKET_GO, 0, 0, &trail, thread->core.clock);
    } else if (!message->pieces) {
        end_receive(host, thread, index);
    }
}

static void handle_two_sided(WlHost *host, WlHostThread *thread, const WlPacket *packet)
{
    const WlMessage *message = wl_message(host, packet->message);
    const WlTransport *transport = wl_message_transport(host, message);
    gboolean copies = packet->kind == WL_PACKET_EAGER ||
                      (transport->bulk == WL_BULK_FRAGMENTS && !host->matches_instantly);
    if (packet->kind != WL_PACKET_DONE || !host->matches_instantly)
        wl_spend_on_transport(host, thread, transport, transport->receive_cost,
                              copies ? packet->bytes : 0);
    switch (packet->kind) {
    case WL_PACKET_EAGER:
        handle_eager(host, thread, packet->message);
        break;
    case WL_PACKET_ASK:
        offer(host, thread, packet->message);
        break;
    case WL_PACKET_GO:
        send_fragments(host, thread, packet->message);
        break;
    case WL_PACKET_DATA:
        handle_data(host, thread, packet->message);
        break;
    default:
        end_send(host, thread, message);
    }
}

static inline gboolean is_one_sided(WlPacketKind kind)
{
    return kind == WL_PACKET_ACCESS || kind == WL_PACKET_REPLY;
}

void wl_protocol_handle(WlHost *host, guint32 thread, guint32 packet)
{
    WlPacket got = *wl_packet(host, packet);
    wl_pool_give(&host->packets, packet);
    WlHostThread *self = &host->threads[thread];
    WlMessage *message = wl_message(host, got.message);
    wl_host_follow(self, &got.trail, got.arrived);
    /* While other pieces are on their way, a late look at this one does not hold the message up. */
    if (got.kind == WL_PACKET_DATA ? message->pieces == 1 && !message->unsent
                                   : message->pieces == 0)
        message->excused += MAX(0, self->polling_since - got.arrived);
    if (G_UNLIKELY(is_one_sided(got.kind)))
        wl_one_sided_handle(host, thread, &got);
    else
        handle_two_sided(host, self, &got);
    wl_message_release(host, got.message);
}

void wl_protocol_arrived(void *context, guint32 packet)
{
    WlHost *host = context;
    WlPacket *arrival = wl_packet(host, packet);
    arrival->arrived = wl_engine_now(host->engine);
    wl_trail_extend(&arrival->trail, arrival->arrived, WL_PATH_QUEUEING);
    WlPacket got = *arrival;
    WlMessage *message = wl_message(host, got.message);
    gboolean is_stripe =
        got.kind == WL_PACKET_DATA &&
        (host->matches_instantly || wl_message_transport(host, message)->bulk != WL_BULK_FRAGMENTS);
    if (got.kind == WL_PACKET_READ) {
        send_stripes(host, got.message, &got.trail, got.arrived);
    } else if (is_stripe && message->pieces > 1) {
        message->pieces--;
    } else if (!is_one_sided(got.kind) || !wl_one_sided_arrived(host, &got)) {
        wl_host_deliver(host,
                        wl_packet_goes_back(got.kind) ? (guint32)message->post.source
                                                      : message->post.receiver,
                        packet);
        if (is_stripe && host->matches_instantly)
            tell_sender_at_once(host, got.message, &got.trail, got.arrived);
        return;
    }
    wl_pool_give(&host->packets, packet);
    wl_message_release(host, got.message);
}

void wl_protocol_init(WlHost *host)
{
    host->transports[FALSE] = wl_transport_between_nodes(host->system);
    host->transports[TRUE] = wl_transport_inside_node(host->system);
    host->messages = WL_POOL_OF(WlMessage);
    host->packets = WL_POOL_OF(WlPacket);
}

void wl_protocol_clear(WlHost *host)
{
    wl_pool_clear(&host->messages);
    wl_pool_clear(&host->packets);
}
