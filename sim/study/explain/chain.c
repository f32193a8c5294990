#include "study/explain/chain.h"

enum { FEWEST_TO_FORGET = 4096 };

typedef struct {
    guint64 last;
    guint64 step_began; /* the number of the first link that its present op or packet could have */
    guint32 receiver, port; /* of its latest fragment */
    WlTime sent_until;      /* when that would have arrived on an empty network */
} Thread;

struct WlChain {
    WlObserver observer;
    GArray *links;
    guint64 first;     /* the number of the first link that is kept */
    guint due_at;      /* links */
    GArray *threads;   /* Thread */
    GArray *packets;   /* guint64: each packet's link, until it is handled */
    GHashTable *rails; /* of WlRail, by the two ends' nodes and memories */
    guint32 ranks, node_ports;
    guint32 running; /* the thread that last worked */
    guint64 taken;   /* the link of the packet that was last handled */
    gboolean is_full;
};

static WlChainLink *link_at(const WlChain *chain, guint64 number)
{
    return number >= chain->first ? &g_array_index(chain->links, WlChainLink, number - chain->first)
                                  : NULL;
}

static Thread *thread_at(WlChain *chain, guint32 thread)
{
    if (thread >= chain->threads->len)
        g_array_set_size(chain->threads, thread + 1);
    return &g_array_index(chain->threads, Thread, thread);
}

static guint64 *packet_at(WlChain *chain, guint32 packet)
{
    if (packet >= chain->packets->len)
        g_array_set_size(chain->packets, packet + 1);
    return &g_array_index(chain->packets, guint64, packet);
}

static guint64 next_number(const WlChain *chain)
{
    return chain->first + chain->links->len;
}

static guint64 add_link(WlChain *chain, WlChainLink link)
{
    chain->is_full |= chain->links->len == WL_LONGEST_CHAIN;
    if (chain->is_full)
        return 0;
    g_array_append_val(chain->links, link);
    return next_number(chain) - 1;
}

/* A rank's thread and its helper pass work to each other unannounced. One that goes on after a
 * pause in which the other worked has waited for it. */
void wl_chain_resume(WlChain *chain, guint32 thread, WlTime time)
{
    guint64 other = thread_at(chain, (thread + chain->ranks) % (2 * chain->ranks))->last;
    const WlChainLink *own = link_at(chain, thread_at(chain, thread)->last);
    const WlChainLink *others = link_at(chain, other);
    if (others && others->to <= time && (!own || own->to < others->to)) {
        guint64 number =
            add_link(chain, (WlChainLink){other, others->to, others->to, .kind = WL_LINK_WAKE});
        thread_at(chain, thread)->last = number;
    }
}

static void advance(WlObserver *observer, guint32 thread, G_GNUC_UNUSED const char *name,
                    G_GNUC_UNUSED const WlCore *core)
{
    WlChain *chain = (WlChain *)observer;
    thread_at(chain, thread)->step_began = next_number(chain);
    chain->running = thread;
}

static void work(WlObserver *observer, guint32 thread, WlWork kind, WlTime from, WlTime to,
                 WlTime stolen)
{
    WlChain *chain = (WlChain *)observer;
    wl_chain_resume(chain, thread, from);
    Thread *worker = thread_at(chain, thread);
    worker->last = add_link(
        chain, (WlChainLink){worker->last, from, to, WL_LINK_WORK, (guint8)kind, .stolen = stolen});
    chain->running = thread;
}

/* The work of the step that sends data, but for taking the packet that set it off. */
static void mark_as_sending(const WlChain *chain, const Thread *sender)
{
    guint64 number = sender->last;
    for (WlChainLink *link = link_at(chain, number);
         link && number >= sender->step_began && link->kind == WL_LINK_WORK && !link->is_send;
         link = link_at(chain, number)) {
        link->is_send = TRUE;
        number = link->cause;
    }
}

/* Waiting behind a core's own earlier fragments is part of the transfer, and no queueing. */
static WlJourney journey_after_fragments(WlChain *chain, const WlDispatch *dispatch)
{
    const WlTransfer *transfer = &dispatch->transfer;
    WlJourney journey = dispatch->journey;
    if (dispatch->thread == WL_NO_THREAD || dispatch->stage ||
        transfer->channel != WL_CHANNEL_BULK || !transfer->payload)
        return journey;
    Thread *thread = thread_at(chain, dispatch->thread);
    WlTime head = wl_time_add(dispatch->left, journey.latency);
    if (thread->receiver == transfer->receiver && thread->port == transfer->from)
        journey.transfer += MAX(thread->sent_until - head, 0);
    thread->receiver = transfer->receiver;
    thread->port = transfer->from;
    thread->sent_until = wl_time_add(head, journey.transfer);
    return journey;
}

static guint64 key_of_ends(const WlChain *chain, WlWay way)
{
    guint64 from = (guint64)(way.from / chain->node_ports) << 8 | way.from_memory;
    return from << 32 | (guint64)(way.to / chain->node_ports) << 8 | way.to_memory;
}

const GArray *wl_chain_rails(const WlChain *chain, WlWay way)
{
    guint64 key = key_of_ends(chain, way);
    return g_hash_table_lookup(chain->rails, &key);
}

static void count_on_rail(WlChain *chain, WlWay way, WlBytes bytes)
{
    guint64 key = key_of_ends(chain, way);
    GArray *rails = g_hash_table_lookup(chain->rails, &key);
    if (!rails) {
        rails = g_array_new(FALSE, FALSE, sizeof(WlRail));
        g_hash_table_insert(chain->rails, g_memdup2(&key, sizeof key), rails);
    }
    for (guint i = 0; i < rails->len; i++) {
        WlRail *rail = &g_array_index(rails, WlRail, i);
        if (rail->way.from == way.from && rail->way.to == way.to) {
            rail->bytes += (double)bytes;
            return;
        }
    }
    WlRail rail = {way, (double)bytes};
    g_array_append_val(rails, rail);
}

static void sent(WlObserver *observer, const WlDispatch *dispatch)
{
    WlChain *chain = (WlChain *)observer;
    const WlTransfer *transfer = &dispatch->transfer;
    if (chain->node_ports > 1 && transfer->via == WL_VIA_FABRIC &&
        transfer->channel == WL_CHANNEL_BULK)
        count_on_rail(chain, wl_transfer_way(transfer), transfer->payload);
    guint64 cause = 0;
    if (dispatch->thread == WL_NO_THREAD) {
        cause = *packet_at(chain, dispatch->cause);
        WlChainLink *arrival = link_at(chain, cause);
        if (arrival)
            arrival->to = MIN(arrival->to, dispatch->handed);
    } else {
        wl_chain_resume(chain, dispatch->thread, dispatch->handed);
        cause = thread_at(chain, dispatch->thread)->last;
        if (transfer->channel != WL_CHANNEL_SIGNAL)
            mark_as_sending(chain, thread_at(chain, dispatch->thread));
    }
    WlChainLink link = {cause, dispatch->handed, WL_TIME_LIMIT, WL_LINK_PACKET,
                        .packet = {dispatch->stage ? dispatch->stage : dispatch->name,
                                   dispatch->left, journey_after_fragments(chain, dispatch),
                                   wl_transfer_way(transfer),
                                   (guint)MIN(transfer->payload, G_MAXINT32) & G_MAXINT32,
                                   dispatch->stage != NULL}};
    *packet_at(chain, dispatch->packet) = add_link(chain, link);
}

static gboolean is_waking_up(const WlChainLink *link, WlTime since)
{
    return link && link->kind == WL_LINK_WORK && link->from >= since &&
           (link->work == WL_WORK_INTERRUPT || link->work == WL_WORK_KERNEL ||
            link->work == WL_WORK_COMPLETION);
}

/* With instant matching, a sender is released by a packet that is never seen to be sent. That comes
 * when its data has arrived, or else when another thread has posted the receive. */
static guint64 add_release(WlChain *chain, WlTime time)
{
    const WlChainLink *data = link_at(chain, chain->taken);
    guint64 cause =
        data && data->to == time ? chain->taken : thread_at(chain, chain->running)->last;
    return add_link(chain, (WlChainLink){cause, time, time, .kind = WL_LINK_WAKE});
}

/* A packet is what a thread waited for, unless the thread was still at work when it arrived. */
static void handled(WlObserver *observer, guint32 thread, guint32 packet, WlTime arrived,
                    G_GNUC_UNUSED WlTime time)
{
    WlChain *chain = (WlChain *)observer;
    guint64 number = *packet_at(chain, packet);
    *packet_at(chain, packet) = 0;
    if (number)
        chain->taken = number;
    else
        number = add_release(chain, arrived);
    if (!link_at(chain, number))
        return;
    link_at(chain, number)->to = arrived;
    Thread *handler = thread_at(chain, thread);
    handler->step_began = next_number(chain);
    guint64 *before = &handler->last;
    while (is_waking_up(link_at(chain, *before), arrived))
        before = &link_at(chain, *before)->cause;
    if (!link_at(chain, *before) || link_at(chain, *before)->to < arrived)
        *before = number;
}

static void woken(WlObserver *observer, guint32 thread, guint32 waker, WlTime time)
{
    WlChain *chain = (WlChain *)observer;
    guint64 number = add_link(
        chain, (WlChainLink){thread_at(chain, waker)->last, time, time, .kind = WL_LINK_WAKE});
    thread_at(chain, thread)->last = number;
}

static guint hash_of_ends(const void *key)
{
    return (guint)(*(const guint64 *)key * 0x9e3779b97f4a7c15U >> 32);
}

static void free_rails(void *rails)
{
    g_array_unref(rails);
}

WlChain *wl_chain_new(guint32 ranks, guint32 node_ports)
{
    WlChain *chain = g_new0(WlChain, 1);
    chain->node_ports = node_ports;
    chain->rails = g_hash_table_new_full(hash_of_ends, g_int64_equal, g_free, free_rails);
    chain->ranks = ranks;
    chain->observer = (WlObserver){
        .advance = advance, .work = work, .sent = sent, .handled = handled, .woken = woken};
    chain->links = g_array_new(FALSE, FALSE, sizeof(WlChainLink));
    chain->threads = g_array_new(FALSE, TRUE, sizeof(Thread));
    chain->packets = g_array_new(FALSE, TRUE, sizeof(guint64));
    wl_chain_clear(chain);
    return chain;
}

void wl_chain_free(WlChain *chain)
{
    g_array_unref(chain->links);
    g_array_unref(chain->threads);
    g_array_unref(chain->packets);
    g_hash_table_unref(chain->rails);
    g_free(chain);
}

WlObserver *wl_chain_observer(WlChain *chain)
{
    return &chain->observer;
}

void wl_chain_clear(WlChain *chain)
{
    g_array_set_size(chain->links, 0);
    g_array_set_size(chain->threads, 0);
    g_array_set_size(chain->packets, 0);
    g_hash_table_remove_all(chain->rails);
    chain->first = 1;
    chain->taken = 0;
    chain->due_at = FEWEST_TO_FORGET;
    chain->is_full = FALSE;
}

const WlChainLink *wl_chain_last(const WlChain *chain, guint32 thread)
{
    return thread < chain->threads->len
               ? link_at(chain, g_array_index(chain->threads, Thread, thread).last)
               : NULL;
}

const WlChainLink *wl_chain_cause(const WlChain *chain, const WlChainLink *link)
{
    return link_at(chain, link->cause);
}

gboolean wl_chain_is_due(const WlChain *chain)
{
    return chain->links->len >= chain->due_at;
}

/* A packet that no thread handles has no end. It counts as in flight until its number is reused. */
static guint64 first_in_flight(const WlChain *chain)
{
    guint64 first = next_number(chain);
    for (guint i = 0; i < chain->packets->len; i++) {
        guint64 number = g_array_index(chain->packets, guint64, i);
        if (link_at(chain, number) && link_at(chain, number)->to == WL_TIME_LIMIT)
            first = MIN(first, number);
    }
    return first;
}

void wl_chain_forget(WlChain *chain, WlTime until)
{
    guint64 kept = chain->first;
    for (guint64 end = first_in_flight(chain); kept < end; kept++)
        if (link_at(chain, kept)->to > until && link_at(chain, kept)->to < WL_TIME_LIMIT)
            break;
    g_array_remove_range(chain->links, 0, (guint)(kept - chain->first));
    chain->first = kept;
    chain->due_at = MAX(FEWEST_TO_FORGET, chain->links->len + chain->links->len / 2);
}

gboolean wl_chain_is_full(const WlChain *chain)
{
    return chain->is_full;
}
