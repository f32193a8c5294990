/* How a message gets from a send to a receive. Up to the eager limit it leaves at once, in
 * segments:
 *
 *   inline       the core writes it to the adapter with the doorbell
 *   copy         the core copies it to a buffer, which the adapter reads
 *   zero copy    the adapter reads it where it lies, so the send lasts until that is acknowledged
 *
 * The receiver's core copies it out, and copies it again if it came before its receive. A
 * synchronous send waits for a DONE from there. Larger messages are in rendezvous.c.
 *
 * Under instant matching a send is matched as it is posted, and DONE does not cross the network. */
#include "mpi/caches.h"
#include "mpi/device.h"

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

void wl_protocol_end_send(WlHost *host, const WlHostThread *actor, const WlMessage *message)
{
    if (!message->is_eager || message->post.holds_sender)
        count_lateness(host, message->post.thread, message->post.token, message->receive_posted,
                       &host->job->tally->late_receiver);
    wl_message_end_action(host, actor, message->post.thread, message->post.token);
}

void wl_protocol_end_receive(WlHost *host, WlHostThread *actor, guint32 message)
{
    const WlMessage *state = wl_message(host, message);
    if (G_UNLIKELY(state->on_device) && state->is_eager)
        wl_device_store_small(host, actor, message);
    if (G_UNLIKELY(state->framing) && state->framing != WL_FRAMING_FLAG && !host->runs_kernels)
        wl_spend(host, actor, host->system->mpi.nccl[state->framing - WL_FRAMING_LL],
                 WL_WORK_LIBRARY, FALSE);
    wl_message_count(host, actor, state->receive_thread, state);
    count_lateness(host, state->receive_thread, state->receive_token, state->sent,
                   &host->job->tally->late_sender);
    if (state->post.holds_sender && !host->matches_instantly)
        wl_packet_post(host, actor, message, WL_PACKET_DONE, 0, 0, FALSE);
    wl_message_end_action(host, actor, state->receive_thread, state->receive_token);
}

static void tell_sender_at_once(WlHost *host, guint32 index, const WlCause *cause)
{
    const WlMessage *message = wl_message(host, index);
    if (message->post.holds_sender)
        wl_host_deliver(host, (guint32)message->post.source,
                        wl_packet_new(host, index, WL_PACKET_DONE, cause, 0),
                        wl_message_transport(host, message));
}

/* `was_parked` if the message came first, and the receive has just found it. */
static void join(WlHost *host, WlHostThread *actor, guint32 index, const WlPost *receive,
                 gboolean was_parked)
{
    WlMessage *message = wl_message(host, index);
    message->matched = TRUE;
    message->receive_thread = receive->thread;
    message->receive_token = receive->token;
    message->receive_posted = receive->posted;
    host->job->tally->truncated += message->post.bytes > receive->bytes;
    if (G_UNLIKELY(host->devices))
        wl_device_match(host, index, receive);
    /* A helper may still be at work on it. */
    if (G_UNLIKELY(host->has_helpers) && !host->matches_instantly)
        wl_core_wait_until(&actor->core, message->parked);
    if (was_parked && (message->arrived || !message->is_eager))
        message->excused += MAX(0, actor->core.clock - message->parked);
    if (!message->is_eager) {
        wl_rendezvous_begin(host, actor, index);
    } else if (message->arrived) {
        if (was_parked && !message->is_direct)
            wl_spend_on_copy(host, actor, message->post.bytes, FALSE);
        wl_protocol_end_receive(host, actor, index);
    }
    if (message->is_eager && message->post.holds_sender && host->matches_instantly) {
        WlCause cause = wl_cause_of_thread(host, actor);
        tell_sender_at_once(host, index, &cause);
    }
}

static inline gboolean meet(WlHost *host, WlHostThread *actor, WlFraming framing,
                            const WlPost *post, WlPost *partner)
{
    return host->protocols->searches && framing != WL_FRAMING_FLAG
               ? wl_search_meet(host, actor, post, partner)
               : wl_matcher_meet(host->matcher, post, partner);
}

static void offer(WlHost *host, WlHostThread *actor, guint32 index)
{
    WlMessage *message = wl_message(host, index);
    WlPost other;
    gboolean met = meet(host, actor, message->framing, &message->post, &other);
    message->parked = actor->core.clock;
    if (met) {
        join(host, actor, index, &other, FALSE);
        return;
    }
    message->holders++;
    while (wl_matcher_take_probe(host->matcher, &message->post, &other)) {
        count_lateness(host, other.thread, other.token, message->sent,
                       &host->job->tally->late_sender);
        wl_message_end_action(host, actor, other.thread, other.token);
    }
}

static WlProtocol send_eagerly(WlHost *host, WlHostThread *actor, guint32 index, gboolean buffered)
{
    WlMessage *message = wl_message(host, index);
    const WlTransport *transport = wl_message_transport(host, message);
    WlBytes bytes = message->post.bytes;
    gboolean copies = bytes <= transport->copy_limit || buffered;
    message->is_direct = (guint8)transport->is_direct;
    if (G_UNLIKELY(message->on_device) && wl_device_fetch_small(host, actor, index))
        copies = FALSE;
    if (G_UNLIKELY(wl_channels_carry(host, message))) {
        message->unacked = 1;
        wl_packet_post(host, actor, index, WL_PACKET_EAGER, bytes, 0, transport->has_only_messages);
        return WL_PROTOCOL_ZERO_COPY;
    }
    guint32 more =
        G_UNLIKELY(bytes > transport->segment) ? (guint32)((bytes - 1) / transport->segment) : 0;
    /* NCCL sends from buffers of its own, which stay registered. */
    if (!copies && !message->framing && !buffered) {
        wl_register(host, actor, WL_BUFFER_SENT, bytes);
        message->unacked = message->post.holds_sender ? 0 : more + 1;
    }
    wl_packet_post(host, actor, index, WL_PACKET_EAGER, MIN(bytes, transport->segment), 0, copies);
    for (WlBytes sent = transport->segment; sent < bytes; sent += transport->segment) {
        message->pieces++;
        wl_packet_post(host, actor, index, WL_PACKET_MORE, MIN(bytes - sent, transport->segment), 0,
                       copies);
    }
    return !copies                                                       ? WL_PROTOCOL_ZERO_COPY
           : bytes <= transport->inline_limit && transport->inline_limit ? WL_PROTOCOL_INLINE
                                                                         : WL_PROTOCOL_COPY;
}

void wl_protocol_send(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action)
{
    const WlOp *op = &action->op;
    guint32 index = wl_message_begin(host, actor, owner, action);
    if (G_UNLIKELY(!index))
        return;
    WlMessage *message = wl_message(host, index);
    gboolean buffered = (op->flags & WL_OP_BUFFERED) != 0;
    gboolean in_switches = (op->flags & WL_OP_IN_SWITCHES) != 0;
    WlProtocol protocol = WL_PROTOCOL_RENDEZVOUS;
    WlBytes eager_limit = G_UNLIKELY(host->devices)
                              ? wl_device_eager_limit(host, index)
                              : wl_message_transport(host, message)->eager_limit;
    message->is_input = op->is_input & 1U;
    message->is_eager = op->amount <= eager_limit || in_switches;
    message->post.holds_sender =
        !buffered && (!message->is_eager || (op->flags & WL_OP_SYNCHRONOUS));
    wl_tally_send(host->job->tally, actor->rank, message->post.receiver, op->amount);

    if (buffered)
        wl_spend_on_copy(host, actor, op->amount, FALSE);
    if (G_UNLIKELY(in_switches)) {
        protocol = WL_PROTOCOL_IN_SWITCHES;
        if (message->on_device)
            wl_device_fetch_small(host, actor, index);
        wl_in_switches_send(host, actor, index, op->request);
    } else if (message->is_eager) {
        protocol = send_eagerly(host, actor, index, buffered);
        message = wl_message(host, index); /* a folded job's slice makes others */
    } else {
        wl_rendezvous_ask(host, actor, index);
    }
    if (G_UNLIKELY(op->framing))
        protocol = WL_PROTOCOL_LL + op->framing - WL_FRAMING_LL;
    host->protocols->used[message->inside_node][protocol] += !(op->flags & WL_OP_IMPLIED);
    if (!message->post.holds_sender && !message->unacked)
        wl_program_end(host->program, owner, action->token, actor->core.clock);
    if (host->matches_instantly)
        offer(host, actor, index);
    wl_message_release(host, index);
}

void wl_protocol_receive(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action)
{
    WlPost receive, send;
    wl_post_set(&receive, action, actor->rank, owner);
    if (action->op.framing != WL_FRAMING_FLAG)
        wl_spend(host, actor, host->call_cost, WL_WORK_LIBRARY, FALSE);
    if (G_UNLIKELY(host->devices))
        receive.on_device = wl_device_holds(host, actor->rank, &action->op) != 0;
    receive.posted = actor->core.clock;
    if (action->op.kind == WL_OP_PROBE) {
        if (wl_matcher_probe(host->matcher, &receive))
            wl_program_end(host->program, owner, action->token, actor->core.clock);
    } else if (meet(host, actor, action->op.framing, &receive, &send)) {
        join(host, actor, send.item, &receive, TRUE);
        wl_message_release(host, send.item);
    }
}

static void handle_eager(WlHost *host, WlHostThread *actor, guint32 index, gboolean is_first)
{
    WlMessage *message = wl_message(host, index);
    message->pieces -= !is_first;
    message->arrived = message->pieces == 0;
    if (is_first && !host->matches_instantly)
        offer(host, actor, index);
    else if (message->arrived && message->matched)
        wl_protocol_end_receive(host, actor, index);
    else
        message->parked = actor->core.clock;
}

static void handle_two_sided(WlHost *host, WlHostThread *actor, const WlPacket *packet)
{
    const WlMessage *message = wl_message(host, packet->message);
    const WlTransport *transport = wl_message_transport(host, message);
    gboolean copies = message->is_eager
                          ? !message->is_direct
                          : transport->bulk == WL_BULK_FRAGMENTS && !host->matches_instantly;
    if (packet->kind != WL_PACKET_DONE || !host->matches_instantly)
        wl_spend_on_receiving(host, actor, transport, copies ? packet->bytes : 0);
    switch (packet->kind) {
    case WL_PACKET_EAGER:
    case WL_PACKET_MORE:
        handle_eager(host, actor, packet->message, packet->kind == WL_PACKET_EAGER);
        break;
    case WL_PACKET_ASK:
        offer(host, actor, packet->message);
        break;
    case WL_PACKET_GO:
        wl_rendezvous_handle_go(host, actor, packet->message);
        break;
    case WL_PACKET_DATA:
        wl_rendezvous_handle_data(host, actor, packet->message);
        break;
    default:
        wl_protocol_end_send(host, actor, message);
    }
}

static inline gboolean is_one_sided(WlPacketKind kind)
{
    return kind == WL_PACKET_ACCESS || kind == WL_PACKET_REPLY;
}

const WlTransport *wl_protocol_handle(WlHost *host, WlHostThread *actor, guint32 packet)
{
    WlPacket got = *wl_packet(host, packet);
    WlObserver *observer = host->observer;
    if (G_UNLIKELY(observer) && observer->handled)
        observer->handled(observer, wl_host_index(host, actor), packet, got.arrived,
                          actor->core.clock);
    const WlTrail *trail = wl_packet_trail(host, wl_packet(host, packet));
    if (trail)
        wl_host_follow(actor, trail, got.arrived);
    wl_pool_give(&host->packets, packet);
    WlMessage *message = wl_message(host, got.message);
    if (got.holds_buffer)
        wl_receive_queue_repost(host, actor);
    /* While other pieces are on their way, a late look at this one does not hold the message up. */
    gboolean is_piece = got.kind == WL_PACKET_DATA || got.kind == WL_PACKET_MORE;
    if (is_piece ? message->pieces == 1 && !message->unsent
                 : message->pieces == 0 && got.kind != WL_PACKET_DONE)
        message->excused += MAX(0, actor->polling_since - got.arrived);
    if (G_UNLIKELY(is_one_sided(got.kind)))
        wl_one_sided_handle(host, actor, &got);
    else if (G_UNLIKELY(wl_packet_is_devices(got.kind)))
        wl_chunks_handle(host, actor, &got);
    else
        handle_two_sided(host, actor, &got);
    const WlTransport *transport = wl_message_transport(host, wl_message(host, got.message));
    wl_message_release(host, got.message);
    return transport;
}

/* Whether its trail allows for more time than it took. */
static gboolean is_early(const WlHost *host, WlPacket *packet, WlTime now)
{
    const WlTrail *trail = wl_packet_trail(host, packet);
    for (gsize i = 0; trail && i < WL_PATH_PARTS; i++)
        now -= trail->parts[i];
    return now < 0;
}

void wl_protocol_accept(WlHost *host, guint32 packet)
{
    WlPacket *arrival = wl_packet(host, packet);
    WlPacketKind kind = arrival->kind;
    WlTime now = wl_engine_now(host->engine);
    wl_packet_reach(host, arrival, now,
                    (kind == WL_PACKET_MORE || kind == WL_PACKET_DATA) &&
                            is_early(host, arrival, now)
                        ? WL_PATH_TRANSFER
                        : WL_PATH_QUEUEING);
    guint32 index = arrival->message;
    if (kind == WL_PACKET_DATA || kind == WL_PACKET_READ
            ? wl_rendezvous_arrived(host, packet)
            : is_one_sided(kind) && wl_one_sided_arrived(host, packet)) {
        wl_pool_give(&host->packets, packet);
        wl_message_release(host, index);
        return;
    }
    WlMessage *message = wl_message(host, index);
    wl_host_deliver(
        host, wl_packet_goes_back(kind) ? (guint32)message->post.source : message->post.receiver,
        packet, wl_message_transport(host, message));
    if (kind == WL_PACKET_DATA && host->matches_instantly) {
        WlCause cause = wl_cause_of_packet(host, packet);
        tell_sender_at_once(host, index, &cause);
    } else if (message->unacked && --message->unacked == 0) {
        WlCause cause = wl_cause_of_packet(host, packet);
        wl_packet_transmit(host, index, WL_PACKET_DONE, 0, 0, &cause, 0);
    }
}

void wl_protocol_admit(WlHost *host, guint32 packet)
{
    if (!host->protocols->stalls || wl_receive_queue_admit(host, packet))
        wl_protocol_accept(host, packet);
}

void wl_protocol_arrived(void *context, guint32 packet)
{
    WlHost *host = context;
    if (G_UNLIKELY(host->devices))
        wl_device_arrived(host, packet);
    else
        wl_protocol_admit(host, packet);
    wl_host_settle(host);
}

void wl_protocol_init(WlHost *host)
{
    const WlSystem *system = host->system;
    host->transports[FALSE] = wl_transport_between_nodes(system, host->job->workload->ranks);
    host->transports[TRUE] = wl_transport_inside_node(system, host->job->workload->ranks);
    host->peer_cost = system->node.caches.peer_overhead;
    wl_caches_init(host);
    if (host->runs_kernels)
        wl_channels_adapt_transports(host);
    for (gsize i = 0; i < G_N_ELEMENTS(host->transports); i++)
        wl_transport_settle(&host->transports[i]);
    host->messages = WL_POOL_OF(WlMessage);
    host->packets = WL_POOL_OF(WlPacket);
    if (!host->job->omits_critical_path)
        host->packets.item_size += sizeof(WlTrail);
    host->protocols = g_new0(WlProtocols, 1);
    host->protocols->stalls = host->transports[FALSE].receive_queue ? wl_stalls_new(host) : NULL;
    host->protocols->ports = wl_ports_new(host);
    host->protocols->searches = system->mpi.match_overhead ? wl_searches_new() : NULL;
}

void wl_protocol_clear(WlHost *host)
{
    WlProtocols *protocols = host->protocols;
    for (gboolean inside = FALSE; inside <= TRUE; inside++)
        wl_transport_report(&host->transports[inside], host->system,
                            inside ? "inside a node" : "between nodes", protocols->used[inside],
                            host->job->tally->uses);
    g_clear_pointer(&protocols->stalls, wl_stalls_free);
    g_clear_pointer(&protocols->ports, wl_ports_free);
    g_clear_pointer(&protocols->searches, wl_searches_free);
    g_clear_pointer(&protocols->sums, g_hash_table_unref);
    wl_map_clear(&protocols->sockets);
    g_free(protocols->writes);
    wl_caches_clear(host);
    g_free(protocols);
    wl_pool_clear(&host->messages);
    wl_pool_clear(&host->packets);
}
