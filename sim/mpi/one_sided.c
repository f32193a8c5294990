/* Puts and gets: an access goes to the target, and a reply comes back.
 *
 * With RDMA the target's NIC replies by itself, and inside a node the origin's core does the copy.
 * Over TCP, and for any accumulate, the target's core must be in the library.
 *
 * Left out: contention for locks, and striping over several NICs. */
#include "mpi/message.h"

static gboolean uses_sockets(const WlHost *host, const WlMessage *message)
{
    return wl_message_transport(host, message)->bulk == WL_BULK_FRAGMENTS;
}

static WlBytes reply_bytes(const WlMessage *message)
{
    return message->is_get ? message->post.bytes : 0;
}

void wl_one_sided_begin(WlHost *host, guint32 thread, const WlAction *action)
{
    WlHostThread *origin = &host->threads[thread];
    guint32 index = wl_message_begin(host, thread, action);
    WlMessage *message = wl_message(host, index);
    message->is_get = action->op.kind == WL_OP_GET;
    message->accumulates = (action->op.flags & WL_OP_ACCUMULATES) != 0;
    guint32 ends[2] = {origin->rank, message->post.receiver};
    wl_tally_send(host->job->tally, ends[message->is_get], ends[!message->is_get],
                  message->post.bytes);

    /* A get that accumulates carries its operand out, and the old values back. */
    WlBytes outward = message->is_get && !message->accumulates ? 0 : message->post.bytes;
    const WlTransport *transport = wl_message_transport(host, message);
    if (uses_sockets(host, message) || outward <= transport->inline_limit) {
        wl_packet_post(host, origin, index, WL_PACKET_ACCESS, outward, 0);
    } else {
        wl_spend(origin, transport->send_cost, FALSE);
        WlTrail trail = wl_host_trail(origin);
        wl_packet_transmit(host, index, WL_PACKET_ACCESS, outward, 0, &trail,
                           wl_time_add(origin->core.clock, transport->fetch_delay));
    }
    if (message->inside_node)
        wl_spend_on_copy(host, origin, message->post.bytes, FALSE);
    wl_message_release(host, index);
}

gboolean wl_one_sided_arrived(WlHost *host, const WlPacket *packet)
{
    const WlMessage *message = wl_message(host, packet->message);
    if (packet->kind == WL_PACKET_REPLY || message->accumulates || uses_sockets(host, message))
        return FALSE;
    wl_packet_transmit(host, packet->message, WL_PACKET_REPLY, reply_bytes(message), 0,
                       &packet->trail, packet->arrived);
    return TRUE;
}

void wl_one_sided_handle(WlHost *host, guint32 thread, const WlPacket *packet)
{
    WlHostThread *self = &host->threads[thread];
    WlMessage *message = wl_message(host, packet->message);
    const WlTransport *transport = wl_message_transport(host, message);
    wl_spend_on_transport(host, self, transport, transport->receive_cost,
                          uses_sockets(host, message) ? packet->bytes : 0);
    if (packet->kind == WL_PACKET_REPLY) {
        wl_message_count(host, thread, message);
        wl_program_end(host->program, message->post.thread, message->post.token, self->core.clock);
        return;
    }
    if (message->accumulates)
        wl_spend(self, wl_time_round((double)message->post.bytes * host->reduce_cost), FALSE);
    wl_packet_post(host, self, packet->message, WL_PACKET_REPLY, reply_bytes(message), 0);
}
