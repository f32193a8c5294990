/* A large message that is not sent straight from or to an accelerator goes in chunks. * marks a
 * step that needs a core in the library.
 *
 *   *ASK -> *ROOM -> *copy out -> *CHUNK -> *copy in -> *ROOM -> *
 *
 * An end whose buffer the wire can reach has no copy. Each chunk holds one of the buffers that two
 * ranks have for that direction, until its ROOM comes back. The pipelined path has
 * mpi.device.chunks of them. The staged path has one, which takes a whole message, so its three
 * steps never overlap, even for several messages.
 *
 * A put needs no ASK, and a get is a ROOM that makes its target the source. Inside a node the
 * direct path is one copy, which the receiver or the origin launches. */
#include "base/warnings.h"
#include "mpi/device.h"
#include "network/excess.h"

gboolean wl_chunks_stay(const WlHost *host, guint32 message)
{
    WlDeviceRoute route = wl_flight(host, message)->route;
    return route.path == WL_WAY_PIPELINED && route.staged == WL_AT_BOTH &&
           wl_message_shares_memory(host, wl_message(host, message));
}

static WlBytes next_chunk(const WlHost *host, guint32 message, WlBytes done)
{
    return MIN(wl_flight(host, message)->chunk, wl_message(host, message)->post.bytes - done);
}

static gboolean cores_copy(const WlHost *host, guint32 message)
{
    const WlMessage *state = wl_message(host, message);
    return wl_message_transport(host, state)->bulk == WL_BULK_FRAGMENTS &&
           !wl_chunks_stay(host, message);
}

static void release_owner(WlHost *host, const WlHostThread *actor, guint32 message)
{
    WlFlight *flight = wl_flight(host, message);
    const WlMessage *state = wl_message(host, message);
    if (!flight->holds_owner)
        return;
    flight->holds_owner = FALSE;
    if (!flight->is_access) {
        wl_protocol_end_send(host, actor, state);
        return;
    }
    wl_message_count(host, actor, state->post.thread, state);
    wl_message_end_action(host, actor, state->post.thread, state->post.token);
}

/* Rails beyond those that a copy can feed would gain nothing, and their equal shares of a common
 * PCI Express link would starve the copy. */
static guint32 useful_rails(const WlHost *host, const WlMessage *message)
{
    guint32 rails = wl_message_stripes(host, message);
    if (rails == 1)
        return 1;
    guint32 rank =
        wl_message_rank(message, message->on_device & WL_AT_SOURCE ? WL_AT_SOURCE : WL_AT_RECEIVER);
    WlRate copy = wl_node_reach(&host->system->node, wl_device_memory(host, rank),
                                wl_device_staging_memory(host, rank))
                      .rate;
    return (guint32)CLAMP(copy / host->system->fabric.link.bandwidth + 0.75, 1, rails);
}

static WlWay way_of_rail(const WlHost *host, const WlMessage *message, guint32 rail)
{
    guint32 source = (guint32)message->post.source, receiver = message->post.receiver;
    return (WlWay){wl_message_port(host, source, message, rail),
                   wl_message_port(host, receiver, message, rail), WL_VIA_FABRIC,
                   (guint8)wl_device_staging_memory(host, source),
                   (guint8)wl_device_staging_memory(host, receiver)};
}

/* Max-min holds a copy to the rate of one rail if the rails fill a link that carries only its
 * requests for reads. A real bus lets those through. */
static void warn_of_starved_copy(const WlHost *host, const WlMessage *message, guint32 rails)
{
    WlDeviceCopy copy = wl_device_copy_in(host, message->post.receiver, message->post.bytes);
    WlTransfer transfer = wl_device_copy_transfer(host, &copy);
    WlPath path;
    wl_cluster_path(host->cluster, wl_transfer_way(&transfer), &path);
    for (const WlHop *hop = path.hops; hop < path.hops + path.length; hop++) {
        double weight = 0;
        for (guint32 rail = 0; hop->weight < 1 && rail < rails; rail++)
            weight += wl_way_weight(host->cluster, way_of_rail(host, message, rail), hop->resource);
        if (weight * wl_cluster_cost(host->cluster, hop->resource) >
            wl_picoseconds_per_byte(host->system->fabric.link.bandwidth))
            wl_warn(host->cluster->warnings,
                    "a pipelined message's rails fill a PCI Express link that its copy to the "
                    "device also needs, and the model then slows that copy more than a real bus "
                    "would; compare mpi.rdma.rails=1");
    }
}

/* In the transport's own fragments, or a stripe for each rail. */
static void send_chunk(WlHost *host, WlHostThread *actor, guint32 message, WlBytes bytes)
{
    const WlTransport *transport = wl_message_transport(host, wl_message(host, message));
    guint32 rails = wl_flight(host, message)->route.path == WL_WAY_PIPELINED
                        ? useful_rails(host, wl_message(host, message))
                        : wl_message_stripes(host, wl_message(host, message));
    gboolean copies = cores_copy(host, message);
    WlBytes piece = copies ? transport->fragment : (bytes + rails - 1) / rails;
    WlFlight *flight = wl_flight(host, message);
    if (rails > 1 && !copies && flight->fetched == flight->chunk &&
        (flight->route.staged & WL_AT_RECEIVER))
        warn_of_starved_copy(host, wl_message(host, message), rails);
    for (WlBytes sent = 0; sent < bytes; sent += piece)
        wl_packet_post(host, actor, message, WL_PACKET_CHUNK, MIN(piece, bytes - sent),
                       (guint32)((flight->fetched + sent) / piece % rails), copies);
    flight->fetched += bytes;
    if (flight->fetched == wl_message(host, message)->post.bytes && !flight->is_access &&
        (copies || (flight->route.staged & WL_AT_SOURCE)))
        release_owner(host, actor, message);
}

static void fill_buffers(WlHost *host, WlHostThread *actor, WlDevicePair *pair)
{
    while (pair->waiting.length) {
        guint32 index = GPOINTER_TO_UINT(g_queue_peek_head(&pair->waiting));
        WlMessage *message = wl_message(host, index);
        WlDeviceRoute route = wl_flight(host, index)->route;
        if (pair->buffers >= (route.path == WL_WAY_STAGED ? 1 : host->system->mpi.device.chunks))
            break;
        WlBytes bytes = next_chunk(host, index, message->post.bytes - message->unsent);
        message->unsent -= bytes;
        pair->buffers++;
        if (route.staged & WL_AT_SOURCE)
            wl_device_launch_copy(host, actor, index, WL_PACKET_FETCHED,
                                  wl_device_copy_out(host, actor->rank, bytes));
        else
            send_chunk(host, actor, index, bytes);
        if (!message->unsent)
            wl_message_release(host, GPOINTER_TO_UINT(g_queue_pop_head(&pair->waiting)));
    }
    wl_device_pair_release(host, pair);
}

static void take_room(WlHost *host, WlHostThread *actor, guint32 message)
{
    WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    if (!flight->route.staged) {
        release_owner(host, actor, message);
        return;
    }
    WlDevicePair *pair = wl_device_pair(host, state);
    if (flight->has_begun) {
        pair->buffers--;
        flight->freed += next_chunk(host, message, flight->freed);
    } else {
        flight->has_begun = TRUE;
        state->holders++;
        g_queue_push_tail(&pair->waiting, GUINT_TO_POINTER(message));
    }
    if (flight->freed == state->post.bytes && !state->is_get)
        release_owner(host, actor, message);
    fill_buffers(host, actor, pair);
}

static void take_stored(WlHost *host, WlHostThread *actor, guint32 message, WlBytes bytes)
{
    const WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    flight->stored += bytes;
    if (state->accumulates)
        wl_device_accumulate(host, actor, state, bytes);
    if (!flight->is_access || flight->route.staged)
        wl_packet_post(host, actor, message, WL_PACKET_ROOM, 0, 0, FALSE);
    if (flight->stored < state->post.bytes)
        return;
    if (!flight->is_access)
        wl_protocol_end_receive(host, actor, message);
    else if (state->is_get)
        release_owner(host, actor, message);
}

static void take_chunk(WlHost *host, WlHostThread *actor, guint32 message, WlBytes bytes)
{
    const WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    gboolean copies = cores_copy(host, message) ||
                      (wl_message_shares_memory(host, state) && !wl_chunks_stay(host, message));
    wl_spend_on_receiving(host, actor, wl_message_transport(host, state), copies ? bytes : 0);
    flight->landed += bytes;
    for (WlBytes whole = next_chunk(host, message, flight->storing);
         whole && flight->storing + whole <= flight->landed;
         whole = next_chunk(host, message, flight->storing)) {
        flight->storing += whole;
        if (flight->route.staged & WL_AT_RECEIVER)
            wl_device_launch_copy(host, actor, message, WL_PACKET_STORED,
                                  wl_device_copy_in(host, actor->rank, whole));
        else
            take_stored(host, actor, message, whole);
    }
}

void wl_chunks_handle(WlHost *host, WlHostThread *actor, const WlPacket *packet)
{
    const WlMessage *message = wl_message(host, packet->message);
    switch (packet->kind) {
    case WL_PACKET_ROOM:
        wl_spend_on_receiving(host, actor, wl_message_transport(host, message), 0);
        take_room(host, actor, packet->message);
        break;
    case WL_PACKET_FETCHED:
        send_chunk(host, actor, packet->message, packet->bytes);
        break;
    case WL_PACKET_CHUNK:
        take_chunk(host, actor, packet->message, packet->bytes);
        break;
    case WL_PACKET_STORED:
        take_stored(host, actor, packet->message, packet->bytes);
        break;
    default:
        wl_roofline_account(host, actor, packet->message);
        if (wl_flight(host, packet->message)->is_access)
            release_owner(host, actor, packet->message);
        else
            wl_message_end_action(host, actor, message->post.thread, message->post.token);
    }
}

/* Whether the data is copied inside the node, from one rank's buffer to the other's. Ranks on the
 * cores of one accelerator share its memory in the usual way. */
static gboolean is_one_copy(const WlHost *host, guint32 index)
{
    const WlMessage *message = wl_message(host, index);
    return !wl_flight(host, index)->route.staged && wl_message_shares_memory(host, message) &&
           !(host->devices->model->runs_ranks &&
             wl_host_home(host, (guint32)message->post.source) ==
                 wl_host_home(host, message->post.receiver));
}

/* The engine is that of the actor's accelerator, if it has the data at either end. */
static void copy_once(WlHost *host, WlHostThread *actor, guint32 index, WlPacketKind kind)
{
    const WlMessage *message = wl_message(host, index);
    guint32 source = (guint32)message->post.source;
    guint32 receiver = message->post.receiver;
    WlDeviceCopy copy = {message->on_device == WL_AT_BOTH     ? actor->rank
                         : message->on_device == WL_AT_SOURCE ? source
                                                              : receiver,
                         wl_message_memory(host, message, source),
                         wl_message_memory(host, message, receiver), message->post.bytes};
    if (message->is_get)
        copy = (WlDeviceCopy){copy.rank, copy.to_memory, copy.from_memory, copy.bytes};
    wl_device_launch_copy(host, actor, index, kind, copy);
}

/* Counts the path. Returns FALSE if the message is not for this file. */
static gboolean take_over(WlHost *host, guint32 index, gboolean holds_owner)
{
    WlMessage *message = wl_message(host, index);
    WlFlight *flight = wl_flight(host, index);
    wl_device_count(host, message->inside_node, flight->route);
    if (!flight->route.staged && (!is_one_copy(host, index) || message->accumulates))
        return FALSE;
    flight->holds_owner = (guint8)holds_owner;
    flight->chunk = flight->route.path == WL_WAY_PIPELINED ? host->system->mpi.device.chunk
                                                           : message->post.bytes;
    message->post.holds_sender = FALSE;
    message->unsent = message->post.bytes;
    message->pieces = 1;
    return TRUE;
}

gboolean wl_chunks_begin_rendezvous(WlHost *host, WlHostThread *actor, guint32 message)
{
    if (!take_over(host, message, wl_message(host, message)->post.holds_sender != 0))
        return FALSE;
    const WlMessage *state = wl_message(host, message);
    gboolean is_staged = wl_flight(host, message)->route.staged != 0;
    /* It was counted as it was sent, before its receiver's memory was certain. */
    if (!state->framing) {
        guint64 *used = host->protocols->used[state->inside_node];
        used[WL_PROTOCOL_RENDEZVOUS]--;
        used[is_staged ? WL_PROTOCOL_CHUNKS : WL_PROTOCOL_DEVICE_COPY]++;
    }
    if (is_staged)
        wl_packet_post(host, actor, message, WL_PACKET_ROOM, 0, 0, FALSE);
    else
        copy_once(host, actor, message, WL_PACKET_STORED);
    return TRUE;
}

static guint8 swap_ends(guint8 ends)
{
    return (guint8)((ends & WL_AT_SOURCE) << 1 | ends >> 1);
}

gboolean wl_chunks_begin_access(WlHost *host, WlHostThread *actor, guint32 message)
{
    WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    if (!take_over(host, message, TRUE))
        return FALSE;
    flight->is_access = TRUE;
    if (!flight->route.staged) {
        copy_once(host, actor, message, WL_PACKET_WORKED);
    } else if (state->is_get) {
        state->post.source = (gint32)state->post.receiver;
        state->post.receiver = actor->rank;
        state->on_device = swap_ends(state->on_device);
        flight->route.staged = swap_ends(flight->route.staged);
        wl_packet_post(host, actor, message, WL_PACKET_ROOM, 0, 0, FALSE);
    } else {
        take_room(host, actor, message);
    }
    return TRUE;
}
