/* A shared receive queue of finite length, and InfiniBand's receiver-not-ready retries.
 *
 * Each packet of eager data holds one of its rank's buffers until a thread has handled it. One that
 * finds none is refused, and its connection stalls: it and all that follow it wait for
 * mpi.rdma.retry_wait. They then come again in order, until the next is refused. A rank's
 * senders share its link's rate for that. Libraries poll the adapter apart from shared memory, so
 * its packets wait behind no backlog there.
 *
 * Left out: queues for each size of buffer, private buffers for a rank's first few peers, and the
 * load that the second sending puts on the links. */
#include "mpi/message.h"

typedef struct {
    guint32 unused; /* the pool's */
    WlFifo packets;
    WlKey key;
} Stall;

struct WlStalls {
    WlPool pool;
    WlMap by_pair;
    WlEventKind retry_event;
    WlTime *link_free_at;  /* by rank */
    guint32 *last_entered; /* likewise */
};

static Stall *stall_at(const WlStalls *stalls, guint32 index)
{
    return (Stall *)stalls->pool.items + index;
}

static gboolean take_buffer(WlHost *host, WlPacket *packet)
{
    const WlMessage *message = wl_message(host, packet->message);
    WlHostRank *rank = &host->ranks[message->post.receiver];
    if (packet->kind == WL_PACKET_ASK ||
        packet->bytes + host->system->mpi.envelope <= host->system->mpi.rdma.credit_limit)
        return TRUE;
    if (rank->buffers_used == wl_message_transport(host, message)->receive_queue)
        return FALSE;
    rank->buffers_used++;
    packet->holds_buffer = TRUE;
    return TRUE;
}

void wl_receive_queue_enter(WlHost *host, guint32 rank, guint32 packet)
{
    WlFifo *inbox = &host->ranks[rank].inbox;
    guint32 *last = &host->protocols->stalls->last_entered[rank];
    gboolean follows =
        inbox->head &&
        wl_message_transport(host, wl_message(host, wl_packet(host, inbox->head)->message))
            ->receive_queue;
    guint32 *link = follows ? &wl_packet(host, *last)->next : &inbox->head;
    wl_packet(host, packet)->next = *link;
    if (!*link)
        inbox->tail = packet;
    *link = *last = packet;
}

void wl_receive_queue_repost(WlHost *host, WlHostThread *actor)
{
    host->ranks[actor->rank].buffers_used--;
    wl_spend(host, actor, host->system->mpi.rdma.repost_overhead, WL_WORK_LIBRARY, FALSE);
}

static void try_again(WlHost *host, guint32 stall, WlTime wait)
{
    host->machine->pending++;
    wl_engine_schedule(host->engine, wl_time_add(wl_engine_now(host->engine), wait),
                       host->protocols->stalls->retry_event, stall);
}

static void refuse(WlHost *host, guint32 stall)
{
    host->job->tally->retries++;
    try_again(host, stall, host->system->mpi.rdma.retry_wait);
}

static WlTime time_on_link(const WlHost *host, const WlPacket *packet)
{
    const WlSystem *system = host->system;
    const WlLink *link = &system->fabric.link;
    WlRate rate = MIN(link->bandwidth, system->node.bus.write);
    WlBytes bytes = packet->bytes + system->mpi.envelope;
    double wire = (double)(bytes + wl_link_packets(link, bytes) * (link->header + link->framing));
    return MAX(system->node.nic.gap, wl_time_round(wire * wl_picoseconds_per_byte(rate)));
}

static void send_again(WlHost *host, guint32 index)
{
    WlStalls *stalls = host->protocols->stalls;
    Stall *stall = stall_at(stalls, index);
    if (!take_buffer(host, wl_packet(host, stall->packets.head))) {
        refuse(host, index);
        return;
    }
    wl_protocol_accept(host, wl_fifo_pop(&stall->packets, &host->packets));
    if (stall->packets.head) {
        const WlPacket *next = wl_packet(host, stall->packets.head);
        WlTime now = wl_engine_now(host->engine);
        WlTime *free_at = &stalls->link_free_at[wl_message(host, next->message)->post.receiver];
        *free_at = wl_time_add(MAX(*free_at, now), time_on_link(host, next));
        try_again(host, index, *free_at - now);
        return;
    }
    wl_map_remove(&stalls->by_pair, wl_map_find(&stalls->by_pair, stall->key));
    wl_pool_give(&stalls->pool, index);
}

static void on_retry(void *context, guint32 stall)
{
    WlHost *host = context;
    send_again(host, stall);
    wl_host_settle(host);
}

gboolean wl_receive_queue_admit(WlHost *host, guint32 packet)
{
    WlStalls *stalls = host->protocols->stalls;
    WlPacket *arrival = wl_packet(host, packet);
    const WlMessage *message = wl_message(host, arrival->message);
    if (arrival->kind > WL_PACKET_ASK || !wl_message_transport(host, message)->receive_queue)
        return TRUE;
    WlKey key = {(guint32)message->post.source, message->post.receiver};
    const WlMapSlot *slot = stalls->by_pair.count ? wl_map_find(&stalls->by_pair, key) : NULL;
    guint32 index = slot ? slot->value : 0;
    if (!index) {
        if (take_buffer(host, arrival))
            return TRUE;
        index = wl_map_claim(&stalls->by_pair, key)->value = wl_pool_take(&stalls->pool);
        *stall_at(stalls, index) = (Stall){.key = key};
        refuse(host, index);
    }
    wl_fifo_push(&stall_at(stalls, index)->packets, &host->packets, packet);
    return FALSE;
}

WlStalls *wl_stalls_new(WlHost *host)
{
    WlStalls *stalls = g_new0(WlStalls, 1);
    stalls->link_free_at = g_new0(WlTime, host->job->workload->ranks);
    stalls->last_entered = g_new0(guint32, host->job->workload->ranks);
    stalls->pool = WL_POOL_OF(Stall);
    stalls->retry_event = wl_engine_register(host->engine, on_retry, host);
    return stalls;
}

void wl_stalls_free(WlStalls *stalls)
{
    wl_pool_clear(&stalls->pool);
    wl_map_clear(&stalls->by_pair);
    g_free(stalls->link_free_at);
    g_free(stalls->last_entered);
    g_free(stalls);
}
