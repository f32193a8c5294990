/* The queue is a radix heap with 64 buckets a level. A time is read as 6-bit digits, and an event
 * is filed under the highest digit in which its time differs from the clock:
 *
 *     clock  03 17 42      03 17 42 -> present     03 17 50 -> level 0, bucket 50
 *                          03 20 05 -> level 1, bucket 20
 *
 * When the present runs out, the clock jumps to the earliest time of the lowest bucket in use, and
 * that bucket's events are filed again, each at a lower level. Events of one time always share a
 * bucket, so they keep their order. A bucket is a chain of chunks.
 *
 * Small buckets are not filed again, but sorted into a short queue before the heap, `soon`. That
 * takes every event before its `horizon`, so a run with few events never uses the heap.
 *
 * An event in a line moves the clock on without the heap, which keeps its own `base` for filing. */
#include "engine/engine.h"

#include <string.h>

#include "base/error.h"
#include "base/hot.h"
#include "base/memory.h"

enum {
    DIGIT_BITS = 6,
    DIGITS = 1 << DIGIT_BITS,
    LEVELS = 11,
    CHUNK_EVENTS = 30,
    SOON_ROOM = 64,  /* a power of two */
    SOON_TOP_UP = 8, /* while it has fewer, it takes another small bucket */
    FORESEEN_TOGETHER = 24,
    FEWEST_FORESEEN = 4,
    MOST_KINDS = 128,
    LINE_BITS = 3,
};

#define NEVER G_MAXINT64
#define NO_HEAD G_MAXINT64
#define LINES_END (NO_HEAD >> LINE_BITS) /* 13 days; later events go to the heap */

typedef struct {
    WlTime time;
    WlEventKind kind;
    guint32 argument;
} Event;

typedef struct Chunk Chunk;
struct Chunk {
    Chunk *next;
    Event events[CHUNK_EVENTS];
};

typedef struct {
    Event *top, *end; /* of its last chunk; NULL while it is empty */
    Chunk *first;
    WlTime earliest;
} Bucket;

typedef struct {
    Event *ring;
    guint32 first, count, capacity; /* a power of two */
    WlTime last;
} Line;

struct WlEngine {
    WlTime now, base, horizon;
    Event *present;
    gsize present_count;
    gsize present_capacity;
    gsize soon_first, soon_end; /* both only rise */
    guint32 deferred;           /* a bit for each kind */
    guint32 levels_in_use;      /* a bit for each level */
    gboolean has_lines, is_abandoned;
    gboolean foresees;
    guint32 kinds;
    Chunk *spare_chunks;
    guint64 buckets_in_use[LEVELS];     /* a bit for each bucket */
    gint64 line_heads[WL_ENGINE_LINES]; /* a time above LINE_BITS, and the line's number below */
    Line lines[WL_ENGINE_LINES];
    Event soon[SOON_ROOM];
    struct {
        WlHandler run;
        void *context;
    } handlers[MOST_KINDS];
    WlForesee foresee[MOST_KINDS];
    Bucket buckets[LEVELS * DIGITS];
    GPtrArray *chunks;
};

WlEngine *wl_engine_new(void)
{
    WlEngine *engine = g_new0(WlEngine, 1);
    engine->horizon = NEVER;
    engine->chunks = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < WL_ENGINE_LINES; i++)
        engine->line_heads[i] = NO_HEAD;
    return engine;
}

void wl_engine_free(WlEngine *engine)
{
    g_ptr_array_unref(engine->chunks);
    for (int i = 0; i < WL_ENGINE_LINES; i++)
        g_free(engine->lines[i].ring);
    g_free(engine->present);
    g_free(engine);
}

WlEventKind wl_engine_register(WlEngine *engine, WlHandler handler, void *context)
{
    g_assert(engine->kinds < MOST_KINDS);
    engine->handlers[engine->kinds].run = handler;
    engine->handlers[engine->kinds].context = context;
    return engine->kinds++;
}

void wl_engine_foresee(WlEngine *engine, WlEventKind kind, WlForesee foresee)
{
    engine->foresee[kind] = foresee;
}

void wl_engine_begin_foresight(WlEngine *engine)
{
    engine->foresees = TRUE;
}

gboolean wl_engine_foresees_one_instant(const WlEngine *engine)
{
    return engine->present_count > 0;
}

WlTime wl_engine_now(const WlEngine *engine)
{
    return engine->now;
}

WL_APART void widen_present(WlEngine *engine)
{
    engine->present_capacity = MAX(256, 2 * engine->present_capacity);
    engine->present = g_renew(Event, engine->present, engine->present_capacity);
}

WL_APART void widen_present_for(WlEngine *engine, Event event)
{
    widen_present(engine);
    engine->present[engine->present_count++] = event;
}

static inline Chunk *last_chunk(const Bucket *bucket)
{
    return (Chunk *)(void *)bucket->end - 1;
}

WL_APART void file_in_new_chunk(WlEngine *engine, guint number, Event event)
{
    Chunk *chunk = engine->spare_chunks;
    if (chunk)
        engine->spare_chunks = chunk->next;
    else
        g_ptr_array_add(engine->chunks, chunk = g_new(Chunk, 1));
    Bucket *bucket = &engine->buckets[number];
    if (bucket->end) {
        last_chunk(bucket)->next = chunk;
        bucket->earliest = MIN(bucket->earliest, event.time);
    } else {
        bucket->first = chunk;
        bucket->earliest = event.time;
        engine->buckets_in_use[number / DIGITS] |= (guint64)1 << number % DIGITS;
        engine->levels_in_use |= 1U << number / DIGITS;
    }
    chunk->events[0] = event;
    bucket->top = chunk->events + 1;
    bucket->end = chunk->events + CHUNK_EVENTS;
}

WL_HOT void file_in_heap(WlEngine *engine, Event event)
{
    guint level = (guint)(63 ^ __builtin_clzll((guint64)(event.time ^ engine->base))) * 43 >> 8;
    G_STATIC_ASSERT(DIGIT_BITS == 6); /* by which that divides */
    guint number = level * DIGITS + (guint)(event.time >> (level * DIGIT_BITS)) % DIGITS;
    Bucket *bucket = &engine->buckets[number];
    if (G_UNLIKELY(bucket->top == bucket->end)) {
        file_in_new_chunk(engine, number, event);
        return;
    }
    bucket->earliest = MIN(bucket->earliest, event.time);
    *bucket->top++ = event;
}

static inline Event *soon_at(WlEngine *engine, gsize place)
{
    return &engine->soon[place % SOON_ROOM];
}

WL_HOT void sort_into_soon(WlEngine *engine, Event event)
{
    gsize place = engine->soon_end++;
    for (gsize first = engine->soon_first;
         place > first && soon_at(engine, place - 1)->time > event.time; place--)
        *soon_at(engine, place) = *soon_at(engine, place - 1);
    *soon_at(engine, place) = event;
}

/* Leaves `soon` only the events that are due. */
WL_APART void overflow_into_heap(WlEngine *engine, Event event)
{
    gsize later = engine->soon_first;
    while (later < engine->soon_end && soon_at(engine, later)->time == engine->now)
        later++;
    for (gsize place = later; place < engine->soon_end; place++)
        file_in_heap(engine, *soon_at(engine, place));
    file_in_heap(engine, event);
    engine->soon_end = later;
    engine->horizon = engine->now;
}

WL_APART void schedule_soon(WlEngine *engine, Event event)
{
    g_assert(event.time > engine->now);
    if (G_UNLIKELY(engine->soon_end - engine->soon_first == SOON_ROOM))
        overflow_into_heap(engine, event);
    else
        sort_into_soon(engine, event);
}

void wl_engine_schedule(WlEngine *engine, WlTime time, WlEventKind kind, guint32 argument)
{
    Event event = {time, kind, argument};
    if (time == engine->now) {
        if (G_UNLIKELY(engine->present_count == engine->present_capacity))
            widen_present_for(engine, event);
        else
            engine->present[engine->present_count++] = event;
    } else if (time < engine->horizon || G_UNLIKELY(time < engine->now)) {
        schedule_soon(engine, event);
    } else {
        file_in_heap(engine, event);
    }
}

WL_APART void schedule_and_make_room(WlEngine *engine, Line *line, Event event)
{
    wl_engine_schedule(engine, event.time, event.kind, event.argument);
    if (line->count < line->capacity)
        return;
    engine->has_lines = TRUE;
    guint32 before = line->capacity;
    line->capacity = MAX(64, 2 * before);
    line->ring = g_renew(Event, line->ring, line->capacity);
    memcpy(line->ring + before, line->ring, line->first * sizeof(Event));
}

void wl_engine_schedule_in_line(WlEngine *engine, guint line, WlTime time, WlEventKind kind,
                                guint32 argument)
{
    Line *own = &engine->lines[line];
    if (G_UNLIKELY(time < own->last || time >= LINES_END || own->count == own->capacity)) {
        schedule_and_make_room(engine, own, (Event){time, kind, argument});
        return;
    }
    own->ring[(own->first + own->count++) & (own->capacity - 1)] = (Event){time, kind, argument};
    own->last = time;
    engine->line_heads[line] = MIN(engine->line_heads[line], time << LINE_BITS | line);
}

guint32 wl_engine_look_ahead(const WlEngine *engine, guint line, guint32 ahead, WlEventKind kind)
{
    const Line *own = &engine->lines[line];
    if (ahead >= own->count)
        return 0;
    const Event *event = &own->ring[(own->first + ahead) & (own->capacity - 1)];
    return event->kind == kind ? event->argument : 0;
}

void wl_engine_defer(WlEngine *engine, WlEventKind kind)
{
    engine->deferred |= 1U << kind;
}

/* The heap must have an event. */
static inline Bucket *lowest_bucket(WlEngine *engine)
{
    int level = __builtin_ctz(engine->levels_in_use);
    return &engine->buckets[level * DIGITS + __builtin_ctzll(engine->buckets_in_use[level])];
}

static inline WlTime earliest_in_heap(WlEngine *engine)
{
    return engine->levels_in_use ? lowest_bucket(engine)->earliest : NEVER;
}

static inline Bucket take_lowest_bucket(WlEngine *engine)
{
    Bucket *lowest = lowest_bucket(engine), taken = *lowest;
    lowest->top = lowest->end = NULL;
    int level = __builtin_ctz(engine->levels_in_use);
    engine->buckets_in_use[level] &= engine->buckets_in_use[level] - 1;
    if (!engine->buckets_in_use[level])
        engine->levels_in_use &= ~(1U << level);
    return taken;
}

static inline void give_chunk(WlEngine *engine, Chunk *chunk)
{
    chunk->next = engine->spare_chunks;
    engine->spare_chunks = chunk;
}

static inline gboolean is_small(const Bucket *bucket)
{
    return bucket->first == last_chunk(bucket);
}

/* Shows each kind its own among the events `first` to `end`, whose places are masked. */
WL_HOT void foresee(const WlEngine *engine, const Event *events, gsize first, gsize end, gsize mask)
{
    G_STATIC_ASSERT(SOON_ROOM <= WL_MOST_FORESEEN && FORESEEN_TOGETHER + CHUNK_EVENTS <= SOON_ROOM);
    for (guint64 left = G_MAXUINT64 >> (64 - (end - first)); left;) {
        gsize place = (gsize)__builtin_ctzll(left);
        WlEventKind kind = events[(first + place) & mask].kind;
        guint32 arguments[WL_MOST_FORESEEN], count = 0;
        for (; first + place < end; place++) {
            const Event *event = &events[(first + place) & mask];
            arguments[count] = event->argument;
            count += event->kind == kind;
            left &= ~((guint64)(event->kind == kind) << place);
        }
        if (engine->foresee[kind])
            engine->foresee[kind](engine->handlers[kind].context, arguments, count);
    }
}

static void sort_small_buckets(WlEngine *engine)
{
    gsize enough = engine->foresees ? FORESEEN_TOGETHER : SOON_TOP_UP;
    do {
        Bucket bucket = take_lowest_bucket(engine);
        for (const Event *event = bucket.first->events; event < bucket.top; event++)
            sort_into_soon(engine, *event);
        give_chunk(engine, bucket.first);
    } while (engine->soon_end - engine->soon_first < enough && engine->levels_in_use &&
             is_small(lowest_bucket(engine)));
    engine->horizon = earliest_in_heap(engine);
    if (engine->foresees && engine->soon_end - engine->soon_first >= FEWEST_FORESEEN)
        foresee(engine, engine->soon, engine->soon_first, engine->soon_end, SOON_ROOM - 1);
}

static void file_bucket_again(WlEngine *engine)
{
    Bucket bucket = take_lowest_bucket(engine);
    const Chunk *last = last_chunk(&bucket);
    for (Chunk *chunk = bucket.first, *next; chunk; chunk = next) {
        if (engine->present_capacity - engine->present_count < CHUNK_EVENTS)
            widen_present(engine);
        Event *present = engine->present + engine->present_count;
        const Event *end = chunk == last ? bucket.top : chunk->events + CHUNK_EVENTS;
        for (const Event *event = chunk->events; event < end; event++) {
            if (event->time == bucket.earliest)
                *present++ = *event;
            else
                file_in_heap(engine, *event);
        }
        engine->present_count = (gsize)(present - engine->present);
        next = chunk == last ? NULL : chunk->next;
        give_chunk(engine, chunk);
    }
    engine->horizon = engine->now;
}

/* Moves the clock on to the next event. Returns FALSE if there is none. */
static inline gboolean advance(WlEngine *engine)
{
    if (engine->soon_first < engine->soon_end) {
        engine->now = soon_at(engine, engine->soon_first)->time;
        return TRUE;
    }
    if (!engine->levels_in_use)
        return FALSE;
    const Bucket *lowest = lowest_bucket(engine);
    engine->now = engine->base = lowest->earliest;
    if (is_small(lowest))
        sort_small_buckets(engine);
    else
        file_bucket_again(engine);
    return TRUE;
}

static inline WlTime next_outside_lines(WlEngine *engine)
{
    return engine->soon_first < engine->soon_end ? soon_at(engine, engine->soon_first)->time
                                                 : earliest_in_heap(engine);
}

static inline void run_event(const WlEngine *engine, Event event)
{
    engine->handlers[event.kind].run(engine->handlers[event.kind].context, event.argument);
}

WL_HOT void run_present(WlEngine *engine)
{
    for (gsize next = 0; next < engine->present_count;) {
        gsize end = MIN(engine->present_count, next + FORESEEN_TOGETHER);
        if (engine->foresees && end - next >= FEWEST_FORESEEN)
            foresee(engine, engine->present, next, end, G_MAXSIZE);
        while (next < end)
            run_event(engine, engine->present[next++]);
    }
    engine->present_count = 0;
}

/* Runs the lines' events while no other is due. */
static void run_lines(WlEngine *engine)
{
    while (!engine->present_count && !engine->deferred) {
        gint64 head = engine->line_heads[0];
        for (int i = 1; i < WL_ENGINE_LINES; i++)
            head = MIN(head, engine->line_heads[i]);
        WlTime time = head >> LINE_BITS;
        gint64 next = head & ((1 << LINE_BITS) - 1);
        if (head == NO_HEAD || time >= next_outside_lines(engine))
            return;
        Line *line = &engine->lines[next];
        Event event = line->ring[line->first];
        line->first = (line->first + 1) & (line->capacity - 1);
        engine->line_heads[next] =
            --line->count ? line->ring[line->first].time << LINE_BITS | next : NO_HEAD;
        engine->now = time;
        run_event(engine, event);
    }
}

static gboolean run_events(WlEngine *engine, GError **error)
{
    for (;;) {
        while (engine->soon_first < engine->soon_end &&
               soon_at(engine, engine->soon_first)->time == engine->now)
            run_event(engine, *soon_at(engine, engine->soon_first++));
        run_present(engine);
        if (engine->deferred) {
            int kind = __builtin_ctz(engine->deferred);
            engine->deferred &= engine->deferred - 1;
            engine->handlers[kind].run(engine->handlers[kind].context, 0);
            continue;
        }
        if (engine->has_lines) {
            run_lines(engine);
            if (engine->present_count || engine->deferred)
                continue;
        }
        if (!advance(engine))
            return TRUE;
        if (engine->now >= WL_TIME_LIMIT)
            return wl_refuse(error, "the run lasts 100 days or more, which is the clock's limit; "
                                    "check the sizes, speeds and compute times");
    }
}

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED guint32 argument)
{
}

/* The queue then drains, and the loop over events needs no test for this. */
static void abandon(void *context)
{
    WlEngine *engine = context;
    engine->is_abandoned = TRUE;
    for (guint32 kind = 0; kind < engine->kinds; kind++)
        engine->handlers[kind].run = ignore;
}

gboolean wl_engine_run(WlEngine *engine, GError **error)
{
    wl_memory_when_spent(abandon, engine);
    gboolean fine = run_events(engine, error);
    wl_memory_when_spent(NULL, NULL);
    return fine && (!engine->is_abandoned || wl_memory_fail(error));
}
