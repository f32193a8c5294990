/* The queue is a radix heap with 64 buckets a level. A time is read as 6-bit digits, and an event
 * is filed under the highest digit in which its time differs from the clock:
 *
 *     clock  03 17 42      03 17 42 -> present     03 17 50 -> level 0, bucket 50
 *                          03 20 05 -> level 1, bucket 20
 *
 * When the present runs out, the clock jumps to the earliest time of the lowest bucket in use, and
 * that bucket's events are filed again, each at a lower level. Events of one time always share a
 * bucket, so they keep their order. A bucket is a chain of pooled chunks.
 *
 * An event in a line moves the clock on without the heap, which keeps its own `base` for filing. */
#include "engine/engine.h"

#include "base/error.h"
#include "base/pool.h"

enum {
    DIGIT_BITS = 6,
    DIGITS = 1 << DIGIT_BITS,
    LEVELS = 11,
    CHUNK_EVENTS = 15,
    MOST_KINDS = 128,
    LINE_BITS = 3,
};

#define NO_HEAD G_MAXINT64
#define LINES_END (NO_HEAD >> LINE_BITS) /* 13 days; later events go to the heap */

typedef struct {
    WlTime time;
    WlEventKind kind;
    guint32 argument;
} Event;

typedef struct {
    guint32 next;
    guint32 count;
    Event events[CHUNK_EVENTS];
} Chunk;

typedef struct {
    WlFifo chunks;
    WlTime earliest;
} Bucket;

typedef struct {
    Event *ring;
    guint32 first, count, capacity; /* a power of two */
    WlTime last;
} Line;

struct WlEngine {
    WlTime now, base;
    gboolean has_lines;
    gint64 line_heads[WL_ENGINE_LINES]; /* a time above LINE_BITS, and the line's number below */
    Line lines[WL_ENGINE_LINES];
    Event *present;
    gsize present_count;
    gsize present_capacity;
    guint32 deferred;               /* a bit for each kind */
    guint32 levels_in_use;          /* a bit for each level */
    guint64 buckets_in_use[LEVELS]; /* a bit for each bucket */
    WlPool chunks;
    struct {
        WlHandler run;
        void *context;
    } handlers[MOST_KINDS];
    guint32 kinds;
    Bucket buckets[LEVELS][DIGITS];
};

WlEngine *wl_engine_new(void)
{
    WlEngine *engine = g_new0(WlEngine, 1);
    engine->chunks = WL_POOL_OF(Chunk);
    for (int i = 0; i < WL_ENGINE_LINES; i++)
        engine->line_heads[i] = NO_HEAD;
    return engine;
}

void wl_engine_free(WlEngine *engine)
{
    wl_pool_clear(&engine->chunks);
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

WlTime wl_engine_now(const WlEngine *engine)
{
    return engine->now;
}

static inline Chunk *chunk_at(const WlEngine *engine, guint32 index)
{
    return (Chunk *)engine->chunks.items + index;
}

static inline void add_to_present(WlEngine *engine, Event event)
{
    if (G_UNLIKELY(engine->present_count == engine->present_capacity)) {
        engine->present_capacity = MAX(256, 2 * engine->present_capacity);
        engine->present = g_renew(Event, engine->present, engine->present_capacity);
    }
    engine->present[engine->present_count++] = event;
}

static inline void file_event(WlEngine *engine, Event event)
{
    if (event.time == engine->now) {
        add_to_present(engine, event);
        return;
    }
    guint level = (guint)(63 - __builtin_clzll((guint64)(event.time ^ engine->base))) / DIGIT_BITS;
    guint digit = (guint)(event.time >> (level * DIGIT_BITS)) % DIGITS;
    Bucket *bucket = &engine->buckets[level][digit];
    if (!bucket->chunks.head) {
        bucket->earliest = event.time;
        engine->buckets_in_use[level] |= (guint64)1 << digit;
        engine->levels_in_use |= 1U << level;
    }
    if (!bucket->chunks.head || chunk_at(engine, bucket->chunks.tail)->count == CHUNK_EVENTS) {
        guint32 fresh = wl_pool_take(&engine->chunks);
        chunk_at(engine, fresh)->count = 0;
        wl_fifo_push(&bucket->chunks, &engine->chunks, fresh);
    }
    Chunk *tail = chunk_at(engine, bucket->chunks.tail);
    tail->events[tail->count++] = event;
    bucket->earliest = MIN(bucket->earliest, event.time);
}

void wl_engine_schedule(WlEngine *engine, WlTime time, WlEventKind kind, guint32 argument)
{
    g_assert(time >= engine->now);
    file_event(engine, (Event){time, kind, argument});
}

/* Kept apart, so that the usual case is short. */
G_GNUC_NO_INLINE static void schedule_and_make_room(WlEngine *engine, Line *line, Event event)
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

static void advance(WlEngine *engine)
{
    int level = __builtin_ctz(engine->levels_in_use);
    Bucket *bucket = &engine->buckets[level][__builtin_ctzll(engine->buckets_in_use[level])];
    engine->buckets_in_use[level] &= engine->buckets_in_use[level] - 1;
    if (!engine->buckets_in_use[level])
        engine->levels_in_use &= ~(1U << level);
    engine->now = engine->base = bucket->earliest;
    while (bucket->chunks.head) {
        guint32 chunk = wl_fifo_pop(&bucket->chunks, &engine->chunks);
        for (guint32 i = 0, count = chunk_at(engine, chunk)->count; i < count; i++)
            file_event(engine, chunk_at(engine, chunk)->events[i]);
        wl_pool_give(&engine->chunks, chunk);
    }
}

static inline WlTime earliest_in_heap(const WlEngine *engine)
{
    if (!engine->levels_in_use)
        return LINES_END;
    int level = __builtin_ctz(engine->levels_in_use);
    return engine->buckets[level][__builtin_ctzll(engine->buckets_in_use[level])].earliest;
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
        if (head == NO_HEAD || time >= earliest_in_heap(engine))
            return;
        Line *line = &engine->lines[next];
        Event event = line->ring[line->first];
        line->first = (line->first + 1) & (line->capacity - 1);
        engine->line_heads[next] =
            --line->count ? line->ring[line->first].time << LINE_BITS | next : NO_HEAD;
        engine->now = time;
        engine->handlers[event.kind].run(engine->handlers[event.kind].context, event.argument);
    }
}

gboolean wl_engine_run(WlEngine *engine, GError **error)
{
    for (;;) {
        for (gsize i = 0; i < engine->present_count; i++) {
            Event event = engine->present[i];
            engine->handlers[event.kind].run(engine->handlers[event.kind].context, event.argument);
        }
        engine->present_count = 0;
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
        if (!engine->levels_in_use)
            return TRUE;
        advance(engine);
        if (engine->now >= WL_TIME_LIMIT)
            return wl_refuse(error, "the run lasts 100 days or more, which is the clock's limit; "
                                    "check the sizes, speeds and compute times");
    }
}
