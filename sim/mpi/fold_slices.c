#include "mpi/collective.h"
#include "mpi/fold.h"

/* NULL for a slice inside a cell. */
static WlFoldLink *link_of(const WlHost *host, guint32 packet)
{
    const WlFold *fold = host->devices->fold;
    const WlPost *post = &wl_message(host, wl_packet(host, packet)->message)->post;
    WlFoldLink link = {(guint32)post->source, post->receiver, post->context / 2,
                       (guint32)post->tag >> WL_CHANNEL_SHIFT, .latency = 0};
    const WlMapSlot *slot = wl_map_find(&fold->link_numbers, wl_fold_key(&link));
    return slot ? wl_fold_link(&fold->survey, slot->value) : NULL;
}

static WlFoldLink *follower(const WlHost *host, guint32 number)
{
    return number ? wl_fold_link(&host->devices->fold->survey, number - 1) : NULL;
}

static gboolean is_simulated(const WlHost *host, guint32 rank)
{
    return wl_fold_simulates(host->devices->fold, rank);
}

static void start(WlHost *host, const WlFoldLink *link, WlMove move, const WlCause *cause)
{
    move.after = MAX(0, move.after + link->correction);
    wl_move_start(host, &move, cause);
}

/* The same slice on another link, with no sender that waits for it. */
static WlMove repeat(WlHost *host, const WlFoldLink *link, WlMove move, const WlCause *cause)
{
    guint32 model = wl_packet(host, move.packet)->message;
    guint32 index = wl_pool_take(&host->messages);
    WlMessage *message = wl_message(host, index);
    *message = *wl_message(host, model);
    message->holders = message->unacked = 0;
    message->post.source = (gint32)link->sender;
    message->post.receiver = link->receiver;
    message->post.context = 2 * link->communicator + 1;
    message->post.item = index;
    wl_flight_begin(host, index);
    *wl_flight(host, index) = *wl_flight(host, model);

    guint32 packet = wl_packet_new(host, index, WL_PACKET_EAGER, cause, 0);
    memcpy(wl_packet(host, packet), wl_packet(host, move.packet), host->packets.item_size);
    wl_packet(host, packet)->message = index;
    WlTransfer *transfer = &move.transfer;
    move.packet = transfer->cookie = packet;
    transfer->sender = link->sender;
    transfer->receiver = link->receiver;
    transfer->from = wl_message_port(host, link->sender, message, 0);
    transfer->to = wl_message_port(host, link->receiver, message, 0);
    wl_device_address(host, index, WL_PACKET_EAGER, transfer);
    return move;
}

void wl_fold_send(WlHost *host, const WlMove *move, const WlCause *cause)
{
    const WlFoldLink *link = link_of(host, move->packet);
    if (!link) {
        wl_move_start(host, move, cause);
        return;
    }
    start(host, link, *move, cause);
    for (const WlFoldLink *other = follower(host, link->first_follower); other;
         other = follower(host, other->next_follower))
        start(host, other, repeat(host, other, *move, cause), cause);
}

static void release(WlHost *host, WlFoldLink *link)
{
    for (; link->credits && link->held.head; link->credits--)
        wl_protocol_accept(host, wl_fifo_pop(&link->held, &host->packets));
}

void wl_fold_accept(WlHost *host, guint32 packet)
{
    WlFoldLink *link = link_of(host, packet);
    if (link && !is_simulated(host, link->sender) && is_simulated(host, link->receiver)) {
        wl_fifo_push(&link->held, &host->packets, packet);
        release(host, link);
        return;
    }
    if (!link || is_simulated(host, link->receiver)) {
        wl_protocol_accept(host, packet);
    } else {
        wl_message_release(host, wl_packet(host, packet)->message);
        wl_pool_give(&host->packets, packet);
    }
    for (WlFoldLink *other = link ? follower(host, link->first_follower) : NULL; other;
         other = follower(host, other->next_follower)) {
        other->credits++;
        release(host, other);
    }
}
