#include "mpi/caches.h"
#include "mpi/device.h"

enum { PAGE = 4096 };

static void open_sockets(WlHost *host, guint32 a, guint32 b)
{
    if (wl_map_claim(&host->protocols->sockets, (WlKey){MIN(a, b), MAX(a, b)})->value++ == 0) {
        host->ranks[a].sockets++;
        host->ranks[b].sockets++;
    }
}

static inline WlTime time_to_turn(WlHost *host, guint32 rank, gint32 peer)
{
    if (!host->peer_cost)
        return 0;
    guint32 last = host->ranks[rank].last_target;
    host->ranks[rank].last_target = (guint32)peer + 1;
    return last && last != (guint32)peer + 1 ? host->peer_cost : 0;
}

guint32 wl_message_begin(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action)
{
    const WlOp *op = &action->op;
    guint32 index = wl_pool_take(&host->messages);
    WlMessage *message = wl_message(host, index);
    wl_prefetch(wl_message(host, host->messages.first_free), sizeof(WlMessage));
    /* In parts, as compilers clear so large a struct slowly. */
    memset(message, 0, offsetof(WlMessage, post));
    wl_post_set(&message->post, action, actor->rank, owner);
    message->unsent = message->receive_posted = message->excused = message->parked = 0;
    message->holders = 1;
    message->inside_node = host->seats[actor->rank].node == host->seats[op->peer].node;
    message->nic = op->nic;
    message->framing = op->framing;
    message->footprint = op->footprint;
    message->sent = actor->core.clock;
    message->post.item = index;
    if (message->inside_node && host->caches)
        message->distance = (guint8)wl_caches_distance(host, actor->rank, (guint32)op->peer);
    if (G_UNLIKELY(wl_message_transport(host, message)->socket_cost))
        open_sockets(host, actor->rank, (guint32)op->peer);
    if (!wl_message_is_flag(host, message))
        wl_spend(host, actor, host->call_cost + time_to_turn(host, actor->rank, op->peer),
                 WL_WORK_LIBRARY, FALSE);
    return G_LIKELY(!host->devices) || wl_device_prepare(host, actor, index, op) ? index : 0;
}

guint32 wl_packet_new(WlHost *host, guint32 message, WlPacketKind kind, const WlCause *cause,
                      WlTime delay)
{
    guint32 index = wl_pool_take(&host->packets);
    WlPacket *packet = wl_packet(host, index);
    wl_packet_prefetch_end(host, host->packets.first_free);
    WlTime arrived = wl_time_add(cause->time, delay);
    *packet = (WlPacket){.message = message, .kind = kind, .arrived = arrived};
    WlTrail *trail = wl_packet_trail(host, packet);
    if (trail) {
        *trail = cause->trail;
        wl_trail_extend(trail, arrived, WL_PATH_LATENCY);
    }
    wl_message(host, message)->holders++;
    return index;
}

static void show_dispatch(WlObserver *observer, WlPacketKind kind, const WlCause *cause,
                          WlTime left, const WlTransfer *transfer, WlJourney journey)
{
    static const char *const names[] = {"eager", "eager", "request",  "data", "access", "data",
                                        NULL,    "read",  "go-ahead", "done", "reply",  "go-ahead"};
    if (observer->sent)
        observer->sent(observer,
                       &(WlDispatch){transfer->cookie, names[kind], cause->thread, cause->packet,
                                     cause->time, left, *transfer, journey, NULL});
}

/* Waiting behind its message's earlier pieces is part of a packet's transfer. This allows for all
 * that are under way, and its arrival takes back what it did not need. */
WL_APART void allow_for_earlier_pieces(WlHost *host, WlPacket *packet, const WlTransfer *transfer,
                                       WlTime own)
{
    const WlMessage *message = wl_message(host, packet->message);
    const WlTransport *transport = wl_message_transport(host, message);
    gboolean is_eager = packet->kind == WL_PACKET_MORE;
    guint32 ahead =
        is_eager ? message->pieces : (message->pieces - 1) / wl_message_stripes(host, message);
    if (!ahead || !wl_packet_trail(host, packet))
        return;
    WlBytes whole = is_eager ? transport->segment : transport->fragment;
    if (packet->bytes < whole)
        own = wl_network_journey(host->network, transfer, whole).transfer;
    wl_packet_add_journey(host, packet, (WlJourney){0, wl_time_round((double)own * ahead)});
}

void wl_packet_transmit(WlHost *host, guint32 message, WlPacketKind kind, WlBytes bytes,
                        guint32 rail, const WlCause *cause, WlTime delay)
{
    const WlMessage *state = wl_message(host, message);
    const WlTransport *transport = wl_message_transport(host, state);
    guint32 ends[2] = {(guint32)state->post.source, state->post.receiver};
    gboolean back = wl_packet_goes_back(kind);
    guint32 from = wl_message_port(host, ends[back], state, rail);
    WlTransfer transfer = {
        .client = host->client,
        .sender = ends[back],
        .receiver = ends[!back],
        .via = transport->via,
        .from = from,
        .to = state->inside_node ? from : wl_message_port(host, ends[!back], state, rail),
        .from_memory = wl_host_home(host, ends[back]),
        .to_memory = wl_host_home(host, ends[!back]),
        .channel = kind <= WL_PACKET_ASK ? WL_CHANNEL_MATCHED
                   : back && !bytes      ? WL_CHANNEL_SIGNAL
                                         : WL_CHANNEL_BULK,
        .is_background = host->job->is_neighbour,
        .payload = G_UNLIKELY(state->framing) ? wl_message_framed(state, bytes) : bytes,
    };
    if (G_UNLIKELY(host->devices) && wl_device_address(host, message, kind, &transfer) &&
        bytes <= transport->inline_limit && cause->thread != WL_NO_THREAD && kind != WL_PACKET_DATA)
        delay += transport->fetch_delay;
    if (state->inside_node && host->caches && !state->on_device)
        transfer.payload = wl_caches_traffic(host, state, transfer.payload);
    else if (transport->buffer_cost > 0)
        delay += wl_time_round(
            transport->buffer_cost *
            (double)MIN(transfer.payload, wl_link_payload(&host->system->fabric.link)));
    if (G_UNLIKELY(host->protocols->ports))
        delay += wl_ports_delay(host, state, kind, cause, &transfer);
    transfer.cookie = wl_packet_new(host, message, kind, cause, delay + transport->delay);
    WlPacket *packet = wl_packet(host, transfer.cookie);
    if (G_UNLIKELY(host->devices) && wl_device_transmit(host, &transfer, bytes, cause))
        return;
    WlJourney journey = wl_network_send(host->network, packet->arrived, &transfer);
    host->machine->pending++;
    packet->bytes = bytes;
    wl_packet_add_journey(host, packet, journey);
    if (G_UNLIKELY(kind == WL_PACKET_MORE || (kind == WL_PACKET_DATA && state->pieces > 1)))
        allow_for_earlier_pieces(host, packet, &transfer, journey.transfer);
    if (G_UNLIKELY(host->observer))
        show_dispatch(host->observer, kind, cause, packet->arrived, &transfer, journey);
}

static guint32 peer_in(const WlMessage *message, guint32 rank)
{
    return rank == message->post.receiver ? (guint32)message->post.source : message->post.receiver;
}

static WlTime time_to_connect(WlHost *host, const WlMessage *message, guint32 rank)
{
    guint32 peer = peer_in(message, rank);
    gboolean turns = host->ranks[rank].last_peer != peer + 1;
    host->ranks[rank].last_peer = peer + 1;
    return turns ? wl_message_transport(host, message)->connect_delay : 0;
}

static WlHostThread *hand_to_socket_thread(const WlHost *host, const WlHostThread *actor)
{
    WlHostThread *helper = wl_host_helper(host, actor->rank);
    WlObserver *observer = host->observer;
    if (observer && observer->woken && helper->core.clock < actor->core.clock)
        observer->woken(observer, wl_host_index(host, helper), wl_host_index(host, actor),
                        actor->core.clock);
    WlTrail trail = wl_host_trail(actor);
    wl_core_wait_until(&helper->core, actor->core.clock);
    wl_host_follow(helper, &trail, actor->core.clock);
    return helper;
}

/* A write to a loopback socket runs both ends of the connection, so two that cross contend. */
static void pay_for_crossing(WlHost *host, WlHostThread *actor, const WlMessage *message,
                             WlTime began)
{
    if (!host->protocols->writes)
        host->protocols->writes = g_new0(WlSocketWrite, host->job->workload->ranks);
    guint32 peer = peer_in(message, actor->rank);
    const WlSocketWrite *other = &host->protocols->writes[peer];
    if (other->peer == actor->rank && other->ended > began && other->began < actor->core.clock)
        wl_spend(host, actor, wl_message_transport(host, message)->crossing_cost, WL_WORK_KERNEL,
                 FALSE);
    host->protocols->writes[actor->rank] = (WlSocketWrite){began, actor->core.clock, peer};
}

void wl_packet_post(WlHost *host, WlHostThread *actor, guint32 message, WlPacketKind kind,
                    WlBytes bytes, guint32 rail, gboolean copies)
{
    const WlTransport *transport = wl_message_transport(host, wl_message(host, message));
    gboolean delegates = G_UNLIKELY(transport->by_helper) && actor->role == WL_ROLE_PROGRAM &&
                         wl_host_helper(host, actor->rank)->role == WL_ROLE_HELPER;
    if (delegates)
        actor = hand_to_socket_thread(host, actor);
    WlTime began = actor->core.clock;
    if (!wl_message_is_flag(host, wl_message(host, message)))
        wl_spend_on_sending(host, actor, transport, copies ? bytes : 0);
    if (G_UNLIKELY(transport->crossing_cost))
        pay_for_crossing(host, actor, wl_message(host, message), began);
    if (delegates)
        wl_host_note(host, actor, "send");
    WlTime delay = bytes > transport->inline_limit ? transport->fetch_delay : 0;
    if (G_UNLIKELY(transport->connect_delay))
        delay += time_to_connect(host, wl_message(host, message), actor->rank);
    WlCause cause = wl_cause_of_thread(host, actor);
    wl_packet_transmit(host, message, kind, bytes, rail, &cause, delay);
}

void wl_message_count(WlHost *host, const WlHostThread *actor, guint32 owner,
                      const WlMessage *message)
{
    WlTime now = actor->core.clock;
    WlObserver *observer = host->observer;
    wl_tally_arrival(host->job->tally, message->post.bytes,
                     MAX(0, now - message->sent - message->excused));
    if (G_UNLIKELY(observer) && observer->message)
        observer->message(observer, message->post.thread, message->sent, owner, now,
                          message->post.bytes);
}

WlTime wl_time_to_pin(const WlHost *host, WlBytes bytes)
{
    gint64 pages = (bytes + PAGE - 1) / PAGE;
    return wl_time_round((double)pages * (double)host->system->node.kernel.page_pin);
}

/* Bit n of a rank's set stands for a buffer of 2^n bytes, so a set is also the sum of their sizes.
 * A cache that is full is emptied. */
static gboolean is_cached(const WlHost *host, WlRankAnnex *rank, WlBufferUse use, WlBytes bytes)
{
    guint64 capacity =
        use == WL_BUFFER_ATTACHED ? G_MAXINT64 : (guint64)host->system->mpi.rdma.registration_cache;
    guint64 buffer = (guint64)1 << g_bit_storage((gulong)MAX(bytes, 2) - 1);
    guint64 *held = rank->registered;
    if ((held[use] & buffer) || (host->job->workload->is_warm && 2 * buffer <= capacity))
        return TRUE;
    if (buffer > capacity)
        return FALSE;
    if (held[WL_BUFFER_SENT] + held[WL_BUFFER_RECEIVED] + buffer > capacity)
        held[WL_BUFFER_SENT] = held[WL_BUFFER_RECEIVED] = 0;
    held[use] |= buffer;
    return FALSE;
}

void wl_register(WlHost *host, WlHostThread *actor, WlBufferUse use, WlBytes bytes)
{
    const WlNic *nic = &host->system->node.nic;
    if (is_cached(host, &host->annexes[actor->rank], use, bytes))
        return;
    WlTime time =
        use == WL_BUFFER_ATTACHED
            ? wl_time_add(host->system->mpi.shm.copy_setup, wl_time_to_pin(host, bytes))
            : wl_time_round((double)nic->registration +
                            (double)bytes * wl_picoseconds_per_byte(nic->registration_bandwidth));
    wl_spend(host, actor, time, WL_WORK_REGISTRATION, TRUE);
}
