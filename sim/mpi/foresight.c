/* Brings what a host's coming events need into the cache; see wl_engine_foresee(). Each loop
 * follows the pointers in what the one before has asked for. Nothing here changes any state. */
#include "mpi/message.h"

enum { LONGEST_LOOK = 16 }; /* packets of one inbox */

static inline guint32 main_thread(const WlHost *host, guint32 rank)
{
    const WlWorkload *workload = host->job->workload;
    return workload->threads == workload->ranks ? rank : host->ranks[rank].first_thread;
}

static inline void fetch_whole_thread(const WlHost *host, guint32 thread)
{
    wl_prefetch(&host->threads[thread], sizeof(WlHostThread));
    wl_program_prefetch(host->program, thread, 0);
}

static inline void fetch_packet(const WlHost *host, guint32 packet)
{
    __builtin_prefetch(wl_packet(host, packet));
    wl_packet_prefetch_end(host, packet);
}

static inline const WlMessage *message_of(const WlHost *host, guint32 packet)
{
    return wl_message(host, wl_packet(host, packet)->message);
}

static inline void fetch_match(const WlHost *host, guint32 packet, int depth)
{
    WlPacketKind kind = wl_packet(host, packet)->kind;
    if ((kind == WL_PACKET_EAGER || kind == WL_PACKET_ASK) && !host->matches_instantly)
        wl_matcher_prefetch(host->matcher, &message_of(host, packet)->post, depth);
}

/* Returns how many ranks it has written: those that will learn of the packet. */
static inline guint32 find_ranks(const WlHost *host, guint32 packet, guint32 *ranks)
{
    const WlPost *post = &message_of(host, packet)->post;
    WlPacketKind kind = wl_packet(host, packet)->kind;
    ranks[0] = wl_packet_goes_back(kind) ? (guint32)post->source : post->receiver;
    ranks[1] = (guint32)post->source;
    return kind == WL_PACKET_READ ? 0 : 1U + (kind == WL_PACKET_DATA && host->matches_instantly);
}

void wl_host_foresee_arrivals(void *context, const guint32 *packets, guint32 count)
{
    const WlHost *host = context;
    for (guint32 i = 0; i < count; i++)
        fetch_packet(host, packets[i]);
    for (guint32 i = 0; i < count; i++)
        wl_prefetch(message_of(host, packets[i]), sizeof(WlMessage));
    guint32 ranks[2 * WL_MOST_FORESEEN] = {0}, found = 0;
    for (guint32 i = 0; i < count; i++)
        found += find_ranks(host, packets[i], ranks + found);
    for (guint32 i = 0; i < found; i++) {
        __builtin_prefetch(&host->ranks[ranks[i]]);
        __builtin_prefetch(&host->threads[main_thread(host, ranks[i])]);
    }
    /* Of one instant, the threads go on after all the packets, and are foreseen by themselves. */
    if (wl_engine_foresees_one_instant(host->engine))
        return;
    for (guint32 i = 0; i < found; i++)
        fetch_whole_thread(host, main_thread(host, ranks[i]));
    for (guint32 i = 0; i < count; i++)
        fetch_match(host, packets[i], 0);
    for (guint32 i = 0; i < found; i++)
        wl_program_prefetch(host->program, main_thread(host, ranks[i]), 1);
    for (guint32 i = 0; i < count; i++)
        fetch_match(host, packets[i], 1);
}

/* Overwrites the packets with those that follow them in their inboxes, and returns how many. */
static guint32 foresee_looks(const WlHost *host, guint32 *packets, guint32 count)
{
    for (guint32 i = 0; i < count; i++)
        fetch_packet(host, packets[i]);
    for (guint32 i = 0; i < count; i++)
        wl_prefetch(message_of(host, packets[i]), sizeof(WlMessage));
    for (int depth = 0; depth < 2 && !host->matches_instantly; depth++)
        for (guint32 i = 0; i < count; i++)
            fetch_match(host, packets[i], depth);
    guint32 left = 0;
    for (guint32 i = 0; i < count; i++) {
        packets[left] = wl_packet(host, packets[i])->next;
        left += packets[left] != 0;
    }
    return left;
}

void wl_host_foresee_threads(void *context, const guint32 *threads, guint32 count)
{
    const WlHost *host = context;
    guint32 packets[WL_MOST_FORESEEN], waiting = 0, programs = host->job->workload->threads;
    for (guint32 i = 0; i < count; i++)
        if (threads[i] < programs)
            fetch_whole_thread(host, threads[i]);
    for (guint32 i = 0; i < count; i++) {
        if (threads[i] >= programs)
            continue;
        wl_program_prefetch(host->program, threads[i], 1);
        packets[waiting] = host->ranks[host->threads[threads[i]].rank].inbox.head;
        waiting += packets[waiting] != 0;
    }
    for (int place = 0; waiting && place < LONGEST_LOOK; place++)
        waiting = foresee_looks(host, packets, waiting);
}
