/* A collective that runs as one kernel, as NCCL's do. The rank's helper stands for the kernel and
 * its proxy: inside a node it costs no time, and between nodes only the NIC's usual overheads.
 *
 * Each channel is a block of threads that passes over one slice at a time, at
 * node.accelerator.channel_bandwidth. Adding a slice and sending it on, to one peer or several, is
 * one pass. The bytes cross their path meanwhile, and the slice has arrived mpi.nccl.PROTOCOL after
 * both have ended. Channels wait only for the links that they share. */
#include "mpi/collective.h"
#include "mpi/fold.h"
#include "system/node.h"

#define NO_PEER G_MAXUINT32

/* The latest of each channel. */
struct WlChannelPasses {
    struct Pass {
        WlTime start, end;
        WlBytes bytes;
        guint32 peer; /* the first that it was sent to */
    } each[WL_MOST_CHANNELS];
    WlTime end;
};

void wl_channels_adapt_transports(WlHost *host)
{
    WlTransport *inside = &host->transports[TRUE];
    host->call_cost = 0;
    host->transports[FALSE].by_helper = inside->by_helper = TRUE;
    if (host->system->mpi.inside_node != WL_INSIDE_BY_SHM)
        return;
    inside->own_cost = inside->send_cost = inside->receive_cost = 0;
    inside->copy_cost = 0;
    inside->is_direct = TRUE;
}

static const struct Pass *book(WlHost *host, guint32 rank, gint32 tag, WlFraming framing,
                               WlTime now, WlBytes bytes, guint32 peer)
{
    WlChannelPasses **passes = &host->devices->channels[rank];
    if (!*passes)
        *passes = g_new0(WlChannelPasses, 1);
    struct Pass *pass = &(*passes)->each[(guint32)tag >> WL_CHANNEL_SHIFT];
    if (peer == NO_PEER || peer == pass->peer || bytes != pass->bytes || now > pass->end) {
        double cost = wl_picoseconds_per_byte(host->devices->model->channel_bandwidth);
        if (framing == WL_FRAMING_LL || framing == WL_FRAMING_LL128)
            cost /= host->system->mpi.nccl_speeds[framing - WL_FRAMING_LL];
        pass->start = MAX(now, pass->end);
        pass->end = wl_time_add(pass->start, wl_time_round((double)bytes * cost));
        pass->bytes = bytes;
        pass->peer = NO_PEER;
    }
    pass->peer = pass->peer == NO_PEER ? peer : pass->peer;
    (*passes)->end = MAX((*passes)->end, pass->end);
    return pass;
}

void wl_channels_work(WlHost *host, const WlHostThread *actor, const WlOp *op)
{
    book(host, actor->rank, op->tag, op->framing, actor->core.clock, op->amount, NO_PEER);
}

WlTime wl_channels_end(const WlHost *host, guint32 rank)
{
    return host->devices->channels[rank] ? host->devices->channels[rank]->end : 0;
}

/* The send lasts until now, so that a sender stays no further ahead than its buffer allows. */
static void arrive(WlHost *host, guint32 packet)
{
    guint32 index = wl_packet(host, packet)->message;
    if (wl_message(host, index)->unacked) {
        WlCause cause = wl_cause_of_packet(host, packet);
        wl_message(host, index)->unacked = 0;
        wl_device_set_timer(host, index, WL_PACKET_WORKED, &cause, 0, "device kernel",
                            wl_device_deliver);
    }
    gboolean is_folded = host->devices->fold && !wl_message(host, index)->inside_node;
    (is_folded ? wl_fold_accept : wl_protocol_accept)(host, packet);
}

/* A slice that cannot go directly is stored to host memory, or loaded from there, by the kernel.
 * Both are simulated after its crossing, which gives the same sum and the same load on the links.
 */
static void pass_host(WlHost *host, guint32 packet, guint8 end, WlMoveEnded then)
{
    guint32 index = wl_packet(host, packet)->message;
    if (!(wl_flight(host, index)->route.staged & end)) {
        then(host, packet);
        return;
    }
    const WlMessage *message = wl_message(host, index);
    WlDeviceCopy copy = (end == WL_AT_SOURCE ? wl_device_copy_out : wl_device_copy_in)(
        host, wl_message_rank(message, end), wl_message_framed(message, message->post.bytes));
    WlCause cause = wl_cause_of_packet(host, packet);
    WlMove move = {.packet = packet,
                   .has_path = TRUE,
                   .transfer = wl_device_copy_transfer(host, &copy),
                   .ended = then,
                   .stage = end == WL_AT_SOURCE ? "copy to host" : "copy to device"};
    wl_move_start(host, &move, &cause);
}

static void load_from_host(WlHost *host, guint32 packet)
{
    pass_host(host, packet, WL_AT_RECEIVER, arrive);
}

static void store_to_host(WlHost *host, guint32 packet)
{
    pass_host(host, packet, WL_AT_SOURCE, load_from_host);
}

/* A kernel's stores fill only part of a peer link. A sum in the switches also sends the member's
 * share of the result; see coll/nvls.c. */
WlBytes wl_channels_bytes_on_link(const WlHost *host, const WlMessage *message,
                                  const WlTransfer *transfer)
{
    const WlNode *node = &host->system->node;
    if (transfer->via == WL_VIA_MEMORY && transfer->from_memory < node->sockets &&
        transfer->to_memory < node->sockets && wl_message_shares_memory(host, message))
        return 0; /* both accelerators use one buffer */
    if (transfer->via != WL_VIA_MEMORY || !wl_node_is_device(node, transfer->from_memory) ||
        !wl_node_is_device(node, transfer->to_memory) ||
        wl_node_reach(node, transfer->from_memory, transfer->to_memory).kind != WL_ROUTE_LINK)
        return transfer->payload;
    double bytes = (double)transfer->payload / node->accelerator.store_efficiency;
    if (message->framing == WL_FRAMING_NVLS) {
        guint32 members =
            wl_workload_communicator(host->job->workload, message->post.context / 2)->size;
        bytes *= (1 + 1.0 / members) / node->accelerator.switch_efficiency;
    }
    return (WlBytes)MIN(bytes + 0.5, (double)WL_BYTES_LIMIT);
}

WlTime wl_channels_hop_time(const WlLibrary *mpi, const WlMessage *message)
{
    WlTime proxies =
        mpi->nccl_proxy + (message->framing == WL_FRAMING_SIMPLE ? mpi->nccl_flush : 0);
    return mpi->nccl[message->framing - WL_FRAMING_LL] + (message->inside_node ? 0 : proxies);
}

void wl_channels_send(WlHost *host, const WlTransfer *transfer, const WlCause *cause)
{
    WlPacket *packet = wl_packet(host, transfer->cookie);
    const WlMessage *message = wl_message(host, packet->message);
    const struct Pass *pass = book(host, transfer->sender, message->post.tag, message->framing,
                                   cause->time, message->post.bytes, transfer->receiver);
    wl_packet_reach(host, packet, wl_time_add(packet->arrived, MAX(0, pass->start - cause->time)),
                    WL_PATH_TRANSFER);
    WlMove move = {
        .packet = transfer->cookie,
        .has_path = TRUE,
        .transfer = *transfer,
        .earliest = pass->end,
        .after = wl_channels_hop_time(&host->system->mpi, message),
        .ended = store_to_host,
    };
    move.transfer.payload = wl_channels_bytes_on_link(host, message, transfer);
    (host->devices->fold && !message->inside_node ? wl_fold_send : wl_move_start)(host, &move,
                                                                                  cause);
}
