#include "mpi/tally.h"

#include <math.h>

#include "base/hot.h"

enum { FIRST_LARGE_CLASS = 17 };

WlTally *wl_tally_new(guint32 ranks, gboolean count_pairs)
{
    WlTally *tally = g_new0(WlTally, 1);
    tally->ranks = ranks;
    tally->finish = g_new0(WlTime, ranks);
    tally->uses = wl_uses_new();
    tally->latencies = wl_histogram_new();
    tally->pairs = count_pairs ? g_array_new(FALSE, FALSE, sizeof(WlPair)) : NULL;
    return tally;
}

void wl_tally_free(WlTally *tally)
{
    if (tally->pairs)
        g_array_unref(tally->pairs);
    wl_map_clear(&tally->pair_numbers);
    wl_histogram_free(tally->latencies);
    g_array_unref(tally->uses);
    g_free(tally->finish);
    g_free(tally);
}

WL_APART void count_pair(WlTally *tally, guint32 source, guint32 destination, WlBytes bytes)
{
    WlMapSlot *slot = wl_map_claim(&tally->pair_numbers, (WlKey){source, destination});
    if (!slot->value) {
        WlPair fresh = {.source = source, .destination = destination};
        slot->value = g_array_append_val(tally->pairs, fresh)->len;
    }
    WlPair *pair = &g_array_index(tally->pairs, WlPair, slot->value - 1);
    pair->messages++;
    pair->bytes += (guint64)bytes;
}

void wl_tally_send(WlTally *tally, guint32 source, guint32 destination, WlBytes bytes)
{
    tally->sent++;
    if (G_UNLIKELY(tally->pairs))
        count_pair(tally, source, destination, bytes);
}

void wl_tally_arrival(WlTally *tally, WlBytes bytes, WlTime latency)
{
    WlSizeClass *class = &tally->sizes[bytes ? 64 - __builtin_clzll((guint64)bytes) : 0];
    class->messages++;
    class->bytes += (double)bytes;
    class->latency += (double)latency;
    wl_histogram_add(tally->latencies, latency);
}

void wl_tally_finish(WlTally *tally, guint32 rank, const WlCore *core)
{
    tally->finish[rank] = core->clock;
    tally->end = MAX(tally->end, core->clock);
    wl_cpu_totals_add(&tally->cpu, &(WlCpuTimes){0}, &core->times);
}

void wl_tally_pool_messages(WlTally *tally, const WlTally *other)
{
    wl_histogram_merge(tally->latencies, other->latencies);
    for (gsize i = 0; i < WL_SIZE_CLASSES; i++) {
        tally->sizes[i].messages += other->sizes[i].messages;
        tally->sizes[i].bytes += other->sizes[i].bytes;
        tally->sizes[i].latency += other->sizes[i].latency;
    }
}

static int compare_pairs(const void *a, const void *b)
{
    const WlPair *first = a;
    const WlPair *second = b;
    if (first->source != second->source)
        return first->source < second->source ? -1 : 1;
    return (first->destination > second->destination) - (first->destination < second->destination);
}

void wl_tally_sort_pairs(WlTally *tally)
{
    if (tally->pairs)
        g_array_sort(tally->pairs, compare_pairs);
    wl_map_clear(&tally->pair_numbers);
}

WlRate wl_tally_bandwidth(const WlTally *tally, WlBytes *large)
{
    gsize top = WL_SIZE_CLASSES - 1;
    while (top > 2 && !tally->sizes[top].messages)
        top--;
    gsize first = top >= FIRST_LARGE_CLASS ? FIRST_LARGE_CLASS : top - 1;
    *large = (WlBytes)1 << (first - 1);
    double bytes = 0;
    double latency = 0;
    for (gsize class = first; class < WL_SIZE_CLASSES; class ++) {
        bytes += tally->sizes[class].bytes;
        latency += tally->sizes[class].latency;
    }
    return latency > 0 ? bytes / latency * (double)WL_SECOND : (double)NAN;
}
