/* Events beyond the horizon are in a radix heap, as the engine's are. A bucket that has few events,
 * or only one time, is not filed again: it is sorted whole, and its last time is the horizon. */
#include "mpi/loggops_agenda.h"

#include "base/hot.h"

enum { DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS, LEVELS = 11, CHUNK_EVENTS = 16, FEW = 32 };

typedef struct {
    guint32 next;
    WlDue events[CHUNK_EVENTS];
} Chunk;

typedef struct {
    WlFifo chunks;
    guint32 count;
    WlTime earliest, latest;
} Bucket;

struct WlAgendaHeap {
    WlTime base;
    guint32 levels_in_use;          /* a bit for each level */
    guint64 buckets_in_use[LEVELS]; /* a bit for each bucket */
    WlPool chunks;
    WlDue *spare; /* for sorting */
    gsize spare_capacity;
    Bucket buckets[LEVELS][DIGITS];
};

void wl_agenda_init(WlAgenda *agenda)
{
    *agenda = (WlAgenda){.horizon = -1};
    agenda->next = agenda->end = agenda->start = g_new(WlDue, 4 * FEW);
    agenda->limit = agenda->start + 4 * FEW;
    agenda->later = g_new0(WlAgendaHeap, 1);
    agenda->later->chunks = WL_POOL_OF(Chunk);
}

void wl_agenda_clear(WlAgenda *agenda)
{
    wl_pool_clear(&agenda->later->chunks);
    g_free(agenda->later->spare);
    g_free(agenda->later);
    g_free(agenda->start);
}

static inline Chunk *chunk_at(const WlAgendaHeap *heap, guint32 index)
{
    return (Chunk *)heap->chunks.items + index;
}

static inline gboolean precedes(const WlDue *a, const WlDue *b)
{
    return a->time < b->time || (a->time == b->time && a->order < b->order);
}

WL_APART void add_chunk(WlAgendaHeap *heap, guint level, guint digit)
{
    Bucket *bucket = &heap->buckets[level][digit];
    if (!bucket->count) {
        bucket->earliest = G_MAXINT64;
        heap->buckets_in_use[level] |= (guint64)1 << digit;
        heap->levels_in_use |= 1U << level;
    }
    guint32 fresh = wl_pool_take(&heap->chunks);
    wl_fifo_push(&bucket->chunks, &heap->chunks, fresh);
}

/* Field by field: the compiler's block copies are slow to start, and stall on fresh stores. */
WL_HOT void copy(WlDue *place, WlDue due)
{
    place->time = due.time;
    place->order = due.order;
    place->event = due.event;
    place->thread = due.thread;
}

WL_HOT void file(WlAgendaHeap *heap, WlDue due)
{
    guint level = (guint)(63 - __builtin_clzll((guint64)(due.time ^ heap->base) | 1)) / DIGIT_BITS;
    guint digit = (guint)(due.time >> (level * DIGIT_BITS)) % DIGITS;
    Bucket *bucket = &heap->buckets[level][digit];
    if (bucket->count % CHUNK_EVENTS == 0)
        add_chunk(heap, level, digit);
    copy(&chunk_at(heap, bucket->chunks.tail)->events[bucket->count++ % CHUNK_EVENTS], due);
    bucket->earliest = MIN(bucket->earliest, due.time);
    bucket->latest = MAX(bucket->latest, due.time);
}

/* Makes room for so many events after those that are still to come. */
static void make_room(WlAgenda *agenda, gsize more)
{
    gsize count = (gsize)(agenda->end - agenda->next);
    memmove(agenda->start, agenda->next, count * sizeof(WlDue));
    if (2 * count + more > (gsize)(agenda->limit - agenda->start)) {
        gsize capacity = 2 * count + more + more / 2;
        agenda->start = g_renew(WlDue, agenda->start, capacity);
        agenda->limit = agenda->start + capacity;
    }
    agenda->next = agenda->start;
    agenda->end = agenda->start + count;
}

static inline void insert(const WlDue *first, WlDue *end, WlDue due)
{
    for (; end > first && precedes(&due, end - 1); end--)
        end[0] = end[-1];
    *end = due;
}

/* Inserting into a long list is slow, so the horizon is drawn in to the present. */
WL_APART void draw_in(WlAgenda *agenda, WlTime now)
{
    const WlDue *end = agenda->end;
    while (agenda->end > agenda->next && agenda->end[-1].time > now)
        agenda->end--;
    for (const WlDue *due = agenda->end; due < end; due++)
        file(agenda->later, *due);
    agenda->horizon = now;
}

WL_APART void add_within_horizon(WlAgenda *agenda, WlTime now, WlDue due)
{
    if (G_UNLIKELY(agenda->end == agenda->limit))
        make_room(agenda, 1);
    insert(agenda->next, agenda->end++, due);
    if (G_UNLIKELY(agenda->horizon > now && agenda->end - agenda->next > 2 * FEW))
        draw_in(agenda, now);
}

void wl_agenda_add(WlAgenda *agenda, WlTime now, WlTime time, guint64 order, guint32 event,
                   guint32 thread)
{
    if (G_LIKELY(time > agenda->horizon))
        file(agenda->later, (WlDue){time, order, event, thread});
    else
        add_within_horizon(agenda, now, (WlDue){time, order, event, thread});
}

static const WlDue *end_of_run(const WlDue *at, const WlDue *end)
{
    if (at == end)
        return end;
    while (at + 1 < end && precedes(at, at + 1))
        at++;
    return at + 1;
}

/* Merges each two neighbouring runs that are in order. Returns how many runs that leaves. */
static gsize merge_runs(const WlDue *from, gsize count, WlDue *to)
{
    gsize runs = 0;
    for (const WlDue *end = from + count; from < end; runs++) {
        const WlDue *middle = end_of_run(from, end);
        const WlDue *last = end_of_run(middle, end);
        const WlDue *other = middle;
        while (from < middle && other < last)
            *to++ = precedes(other, from) ? *other++ : *from++;
        const WlDue *rest = from < middle ? from : other;
        gsize left = (gsize)((middle - from) + (last - other));
        memcpy(to, rest, left * sizeof *to);
        to += left;
        from = last;
    }
    return runs;
}

/* Many events of one time come in a few runs, one for each time at which some were queued. */
static void sort(WlAgendaHeap *heap, WlDue *events, gsize count)
{
    if (count <= FEW) {
        for (WlDue *due = events + 1; due < events + count; due++)
            insert(events, due, *due);
        return;
    }
    if (end_of_run(events, events + count) == events + count)
        return;
    if (count > heap->spare_capacity) {
        g_free(heap->spare);
        heap->spare_capacity = count + count / 2;
        heap->spare = g_new(WlDue, heap->spare_capacity);
    }
    while (merge_runs(events, count, heap->spare) > 1)
        if (merge_runs(heap->spare, count, events) == 1)
            return;
    memcpy(events, heap->spare, count * sizeof *events);
}

static inline Bucket *first_bucket(WlAgendaHeap *heap)
{
    int level = __builtin_ctz(heap->levels_in_use);
    return &heap->buckets[level][__builtin_ctzll(heap->buckets_in_use[level])];
}

static Bucket take_first_bucket(WlAgendaHeap *heap)
{
    Bucket bucket = *first_bucket(heap);
    *first_bucket(heap) = (Bucket){0};
    int level = __builtin_ctz(heap->levels_in_use);
    heap->buckets_in_use[level] &= heap->buckets_in_use[level] - 1;
    if (!heap->buckets_in_use[level])
        heap->levels_in_use &= ~(1U << level);
    return bucket;
}

WL_HOT guint32 pop_chunk(const WlAgendaHeap *heap, Bucket *bucket, guint32 *count)
{
    *count = MIN(bucket->count, CHUNK_EVENTS);
    bucket->count -= *count;
    guint32 chunk = wl_fifo_pop(&bucket->chunks, &heap->chunks);
    for (gsize at = 0; bucket->chunks.head && at < sizeof(Chunk); at += 64)
        __builtin_prefetch((const char *)chunk_at(heap, bucket->chunks.head) + at);
    return chunk;
}

WL_APART void file_again(WlAgendaHeap *heap, Bucket bucket)
{
    while (bucket.count) {
        guint32 count = 0;
        guint32 chunk = pop_chunk(heap, &bucket, &count);
        for (guint32 i = 0; i < count; i++)
            file(heap, chunk_at(heap, chunk)->events[i]);
        wl_pool_give(&heap->chunks, chunk);
    }
}

WL_APART __attribute__((hot)) void take_whole(WlAgenda *agenda, Bucket bucket)
{
    WlAgendaHeap *heap = agenda->later;
    if ((gsize)(agenda->limit - agenda->end) < bucket.count || agenda->next == agenda->end)
        make_room(agenda, bucket.count);
    WlDue *first = agenda->end;
    while (bucket.count) {
        guint32 count = 0;
        guint32 chunk = pop_chunk(heap, &bucket, &count);
        for (guint32 i = 0; i < count; i++)
            copy(&agenda->end[i], chunk_at(heap, chunk)->events[i]);
        agenda->end += count;
        wl_pool_give(&heap->chunks, chunk);
    }
    sort(heap, first, (gsize)(agenda->end - first));
    agenda->horizon = bucket.latest;
}

gsize wl_agenda_gather(WlAgenda *agenda)
{
    WlAgendaHeap *heap = agenda->later;
    while (agenda->next == agenda->end && heap->levels_in_use) {
        Bucket bucket = take_first_bucket(heap);
        heap->base = bucket.earliest;
        if (bucket.count <= FEW || bucket.earliest == bucket.latest)
            take_whole(agenda, bucket);
        else
            file_again(heap, bucket);
    }
    /* These leave the base where it is, as it may not pass the present. */
    while (agenda->end - agenda->next < FEW / 2 && heap->levels_in_use &&
           first_bucket(heap)->count <= FEW)
        take_whole(agenda, take_first_bucket(heap));
    return (gsize)(agenda->end - agenda->next);
}
