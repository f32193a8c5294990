/* A message above the eager limit sends its envelope first, and its data after the match. * marks a
 * step that needs a core in the library, or a helper.
 *
 *   read         *ASK -> *READ -> NIC: DATA -> *DONE -> *
 *   write        *ASK -> *GO -> *DATA -> *, and NIC: DONE -> *
 *   fragments    *ASK -> *GO -> *DATA -> *      (each DATA earns a GO, to keep a window in flight)
 *   one copy     *ASK -> *copy, as DATA -> *DONE -> *
 *
 * Under instant matching there is only DATA, and both sides learn at once when it has arrived. */
#include "mpi/caches.h"
#include "mpi/device.h"

static inline gboolean is_rdma(WlBulk bulk)
{
    return bulk == WL_BULK_READ || bulk == WL_BULK_WRITE;
}

/* Lets the other adapter reach a buffer. */
static void expose(WlHost *host, WlHostThread *actor, WlBufferUse use, WlBytes bytes)
{
    if (actor->role != WL_ROLE_ADAPTER)
        wl_spend(host, actor, host->system->mpi.rdma.rendezvous_overhead, WL_WORK_LIBRARY, FALSE);
    wl_register(host, actor, use, bytes);
}

/* The whole message leaves at once, in a stripe for each rail. */
static void send_stripes(WlHost *host, guint32 index, const WlCause *cause, WlTime delay)
{
    WlMessage *message = wl_message(host, index);
    guint32 rails = message->pieces = wl_message_stripes(host, message);
    WlBytes bytes = message->post.bytes;
    message->unsent = 0;
    for (guint32 rail = 0; rail < rails; rail++)
        wl_packet_transmit(host, index, WL_PACKET_DATA,
                           rails == 1 ? bytes : bytes / rails + (rail < bytes % rails), rail, cause,
                           delay);
}

void wl_rendezvous_ask(WlHost *host, WlHostThread *actor, guint32 message)
{
    WlMessage *state = wl_message(host, message);
    const WlTransport *transport = wl_message_transport(host, state);
    state->unsent = state->post.bytes;
    if (host->matches_instantly) {
        wl_spend_on_sending(host, actor, transport, 0);
        return;
    }
    if (is_rdma(transport->bulk))
        expose(host, actor, WL_BUFFER_SENT, state->post.bytes);
    else if (transport->bulk == WL_BULK_ONE_COPY &&
             host->system->mpi.shm.single_copy == WL_SINGLE_COPY_KNEM)
        wl_spend(host, actor,
                 wl_time_add(host->system->node.kernel.system_call,
                             wl_time_to_pin(host, state->post.bytes)),
                 WL_WORK_KERNEL, TRUE);
    wl_packet_post(host, actor, message, WL_PACKET_ASK, 0, 0, FALSE);
}

/* CMA pins the sender's pages for every copy. With knem the sender has done that. XPMEM maps them
 * once, and then needs no kernel. The copy holds the core, and meanwhile takes its share of the
 * memory's bandwidth. */
static void copy_once(WlHost *host, WlHostThread *actor, guint32 index)
{
    const WlShmLayer *shm = &host->system->mpi.shm;
    WlBytes bytes = wl_message(host, index)->post.bytes;
    if (shm->single_copy == WL_SINGLE_COPY_XPMEM)
        wl_register(host, actor, WL_BUFFER_ATTACHED, bytes);
    else
        wl_spend(host, actor,
                 wl_time_add(shm->copy_setup, shm->single_copy == WL_SINGLE_COPY_CMA
                                                  ? wl_time_to_pin(host, bytes)
                                                  : 0),
                 WL_WORK_KERNEL, TRUE);
    WlCause cause = wl_cause_of_thread(host, actor);
    send_stripes(host, index, &cause, 0);
    double cost =
        host->caches ? wl_caches_single_copy(host, wl_message(host, index)) : host->copy_cost;
    wl_spend(host, actor, wl_time_round((double)bytes * cost), WL_WORK_COPY,
             shm->single_copy != WL_SINGLE_COPY_XPMEM);
}

void wl_rendezvous_begin(WlHost *host, WlHostThread *actor, guint32 message)
{
    const WlMessage *state = wl_message(host, message);
    WlBulk bulk = wl_message_transport(host, state)->bulk;
    if (G_UNLIKELY(state->on_device) && wl_chunks_begin_rendezvous(host, actor, message))
        return;
    if (host->matches_instantly) {
        WlCause cause = wl_cause_of_thread(host, actor);
        send_stripes(host, message, &cause, MAX(0, state->parked - cause.time));
    } else if (bulk == WL_BULK_ONE_COPY) {
        copy_once(host, actor, message);
    } else {
        if (is_rdma(bulk))
            expose(host, actor, WL_BUFFER_RECEIVED, state->post.bytes);
        wl_packet_post(host, actor, message, bulk == WL_BULK_READ ? WL_PACKET_READ : WL_PACKET_GO,
                       0, 0, FALSE);
    }
}

static void send_fragments(WlHost *host, WlHostThread *actor, guint32 index)
{
    WlMessage *message = wl_message(host, index);
    const WlTransport *transport = wl_message_transport(host, message);
    while (message->unsent && (message->pieces + 1) * transport->fragment <= transport->window) {
        guint32 rail = (guint32)((message->post.bytes - message->unsent) / transport->fragment %
                                 wl_message_stripes(host, message));
        WlBytes bytes = MIN(transport->fragment, message->unsent);
        message->unsent -= bytes;
        message->pieces++;
        wl_packet_post(host, actor, index, WL_PACKET_DATA, bytes, rail, TRUE);
    }
    if (!message->unsent && message->post.holds_sender) {
        message->post.holds_sender = FALSE;
        wl_protocol_end_send(host, actor, message);
    }
}

void wl_rendezvous_handle_go(WlHost *host, WlHostThread *actor, guint32 message)
{
    const WlTransport *transport = wl_message_transport(host, wl_message(host, message));
    if (transport->bulk == WL_BULK_FRAGMENTS) {
        send_fragments(host, actor, message);
        return;
    }
    wl_spend_on_sending(host, actor, transport, 0);
    WlCause cause = wl_cause_of_thread(host, actor);
    send_stripes(host, message, &cause, transport->fetch_delay);
}

void wl_rendezvous_handle_data(WlHost *host, WlHostThread *actor, guint32 message)
{
    WlMessage *state = wl_message(host, message);
    state->pieces--;
    /* The window opens by an acknowledgement, which costs the receiver no further call. */
    if (state->unsent) {
        WlCause cause = wl_cause_of_thread(host, actor);
        wl_packet_transmit(host, message, WL_PACKET_GO, 0, 0, &cause, 0);
    } else if (!state->pieces) {
        wl_protocol_end_receive(host, actor, message);
    }
}

gboolean wl_rendezvous_arrived(WlHost *host, guint32 packet)
{
    WlCause cause = wl_cause_of_packet(host, packet);
    guint32 index = wl_packet(host, packet)->message;
    WlMessage *message = wl_message(host, index);
    const WlTransport *transport = wl_message_transport(host, message);
    if (wl_packet(host, packet)->kind == WL_PACKET_READ) {
        send_stripes(host, index, &cause, transport->read_delay);
        return TRUE;
    }
    if (transport->bulk == WL_BULK_FRAGMENTS && !host->matches_instantly)
        return FALSE;
    if (message->pieces > 1) {
        message->pieces--;
        return TRUE;
    }
    if (transport->bulk == WL_BULK_WRITE && message->post.holds_sender &&
        !host->matches_instantly) {
        message->post.holds_sender = FALSE;
        wl_packet_transmit(host, index, WL_PACKET_DONE, 0, 0, &cause, 0);
    }
    return FALSE;
}
