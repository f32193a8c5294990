/* A thread's track is its packed ops (op_packing.h), in one or more stretches of the spill. After a
 * collective comes a byte that says whether its counts follow, as varints. */
#include "workload/tape.h"

#include "base/hot.h"
#include "base/spill.h"
#include "workload/op_packing.h"

enum { CHUNK = 2048, LONGEST_OP = WL_LONGEST_PACKED_OP + 1 };

/* A spilled tape is read through a window for each thread. */
enum { ALL_WINDOWS = 2 << 20, SMALLEST_WINDOW = 1024, LARGEST_WINDOW = 16384 };

typedef struct {
    guint64 from, to;
} Stretch;

/* A thread that is written with no other in between has only its last stretch. */
typedef struct {
    guint8 *unwritten;
    guint32 length, capacity;
    WlPacking packing;
    Stretch last;
    GArray *earlier; /* Stretch; may be NULL */
} Track;

struct WlTape {
    WlSpill *spill;
    GArray *tracks;
    guint8 *spare; /* the buffer of the thread that ended last */
    guint32 spare_capacity;
};

typedef struct {
    const guint8 *at;
    const guint8 *limit; /* an op that starts before this is whole in the window */
    WlPacking packing;
} Head;

/* The rest of a thread's position, which most ops do not touch. */
typedef struct {
    guint8 *window;
    Stretch unread; /* from the window's start */
    guint32 next_stretch;
    WlBytes *counts;
} Reel;

typedef struct {
    WlStream stream;
    Head *heads;
    Reel *reels;
    const WlWorkload *workload;
    gsize window_size;
} TapeStream;

static void clear_track(void *data)
{
    Track *track = data;
    g_clear_pointer(&track->earlier, g_array_unref);
    g_free(track->unwritten);
}

void wl_tape_begin(WlWorkload *workload)
{
    workload->tape = g_new0(WlTape, 1);
    workload->tape->spill = wl_spill_new();
    wl_spill_allow(workload->tape->spill, (guint64)workload->threads * CHUNK);
    workload->tape->tracks = g_array_new(FALSE, TRUE, sizeof(Track));
    g_array_set_clear_func(workload->tape->tracks, clear_track);
}

void wl_tape_free(WlTape *tape)
{
    wl_spill_free(tape->spill);
    g_array_unref(tape->tracks);
    g_free(tape->spare);
    g_free(tape);
}

static inline Track *track_of(WlTape *tape, guint32 thread)
{
    if (G_UNLIKELY(thread >= tape->tracks->len))
        g_array_set_size(tape->tracks, thread + 1);
    return &g_array_index(tape->tracks, Track, thread);
}

static void write_chunk(WlTape *tape, Track *track)
{
    if (!track->length)
        return;
    guint64 offset = wl_spill_append(tape->spill, track->unwritten, track->length);
    if (offset != track->last.to) {
        if (track->last.to && !track->earlier)
            track->earlier = g_array_new(FALSE, FALSE, sizeof(Stretch));
        if (track->last.to)
            g_array_append_val(track->earlier, track->last);
        track->last.from = offset;
    }
    track->last.to = offset + track->length;
    track->length = 0;
}

WL_APART void make_room(WlTape *tape, Track *track, guint32 needed)
{
    if (!track->unwritten) {
        track->unwritten = g_steal_pointer(&tape->spare);
        track->capacity = track->unwritten ? tape->spare_capacity : 0;
    }
    if (track->length >= CHUNK)
        write_chunk(tape, track);
    if (track->length + needed > track->capacity) {
        track->capacity = MAX(track->length + needed, MIN(2 * track->capacity, CHUNK + LONGEST_OP));
        track->unwritten = g_realloc(track->unwritten, track->capacity);
    }
}

WL_APART void add_collective(WlWorkload *workload, Track *track, const WlOp *op)
{
    guint32 counts = op->counts ? wl_workload_communicator(workload, op->communicator)->size : 0;
    make_room(workload->tape, track, LONGEST_OP + counts * WL_VARINT_LONGEST);
    guint8 *at = wl_op_pack(track->unwritten + track->length, &track->packing, op);
    *at++ = counts > 0;
    for (guint32 i = 0; i < counts; i++)
        at = wl_varint_put(at, (guint64)op->counts[i]);
    track->length = (guint32)(at - track->unwritten);
}

void wl_tape_add(WlWorkload *workload, guint32 thread, const WlOp *op)
{
    Track *track = track_of(workload->tape, thread);
    wl_workload_count(workload, op);
    if (op->kind == WL_OP_COLLECTIVE) {
        add_collective(workload, track, op);
        return;
    }
    if (G_UNLIKELY(track->length + LONGEST_OP > track->capacity))
        make_room(workload->tape, track, LONGEST_OP);
    guint8 *start = track->unwritten;
    track->length = (guint32)(wl_op_pack(start + track->length, &track->packing, op) - start);
}

void wl_tape_end_thread(WlWorkload *workload, guint32 thread)
{
    WlTape *tape = workload->tape;
    Track *track = track_of(tape, thread);
    if (!track->unwritten)
        return;
    write_chunk(tape, track);
    g_free(tape->spare);
    tape->spare = g_steal_pointer(&track->unwritten);
    tape->spare_capacity = track->capacity;
    track->capacity = 0;
}

gboolean wl_tape_seal(WlWorkload *workload, GError **error)
{
    static const guint8 padding[LONGEST_OP] = {0};
    for (guint32 thread = 0; thread < workload->threads; thread++)
        wl_tape_end_thread(workload, thread);
    g_clear_pointer(&workload->tape->spare, g_free);
    wl_spill_append(workload->tape->spill, padding, sizeof padding);
    return wl_spill_seal(workload->tape->spill, error);
}

static inline gboolean is_at_limit(const Head *head)
{
    return (guintptr)head->at >= (guintptr)head->limit;
}

static gboolean take_stretch(const Track *track, Reel *reel)
{
    guint32 earlier = track->earlier ? track->earlier->len : 0;
    if (reel->next_stretch > earlier)
        return FALSE;
    reel->unread = track->earlier && reel->next_stretch < earlier
                       ? g_array_index(track->earlier, Stretch, reel->next_stretch)
                       : track->last;
    reel->next_stretch++;
    return reel->unread.from < reel->unread.to;
}

/* Brings the next bytes under a head that has reached its limit. FALSE at the track's end. */
WL_APART gboolean wind_on(TapeStream *self, guint32 thread)
{
    const WlTape *tape = self->workload->tape;
    const guint8 *memory = wl_spill_memory(tape->spill);
    Head *head = &self->heads[thread];
    Reel *reel = &self->reels[thread];
    if (reel->window)
        reel->unread.from += (guint64)(head->at - reel->window);
    head->at = head->limit = reel->window;
    if ((memory || reel->unread.from == reel->unread.to) &&
        !take_stretch(&g_array_index(tape->tracks, Track, thread), reel))
        return FALSE;
    gsize length = reel->unread.to - reel->unread.from;
    if (memory) {
        head->at = memory + reel->unread.from;
    } else {
        length = MIN(length, self->window_size);
        if (!reel->window)
            reel->window = g_malloc(self->window_size + LONGEST_OP);
        head->at = reel->window;
        wl_spill_read(tape->spill, reel->unread.from, reel->window, length + LONGEST_OP);
    }
    g_assert(head->at);
    head->limit = head->at + length;
    return TRUE;
}

WL_APART void take_counts(TapeStream *self, guint32 thread, WlOp *op)
{
    Head *head = &self->heads[thread];
    if (!*head->at++) {
        op->counts = self->workload->shared_counts->pdata[op->shared_counts];
        return;
    }
    Reel *reel = &self->reels[thread];
    guint32 size = wl_workload_communicator(self->workload, op->communicator)->size;
    op->counts = reel->counts = g_renew(WlBytes, reel->counts, size);
    for (guint32 i = 0; i < size; i++) {
        if (is_at_limit(head) && !wind_on(self, thread))
            g_assert_not_reached();
        reel->counts[i] = (WlBytes)wl_varint_take(&head->at);
    }
}

WL_HOT void take_op(Head *head, WlOp *op)
{
    const guint8 *at = head->at = wl_op_unpack(head->at, &head->packing, op);
    /* Threads take turns, too many for the processor to notice that each reads straight on. */
    __builtin_prefetch(at + WL_CACHE_LINE);
}

WL_APART gboolean take_any_op(TapeStream *self, guint32 thread, WlOp *op)
{
    Head *head = &self->heads[thread];
    if (is_at_limit(head) && !wind_on(self, thread))
        return FALSE;
    take_op(head, op);
    if (op->kind == WL_OP_COLLECTIVE)
        take_counts(self, thread, op);
    return TRUE;
}

static gboolean next(WlStream *stream, guint32 thread, WlOp *op)
{
    Head *head = &((TapeStream *)stream)->heads[thread];
    if (is_at_limit(head) || wl_packed_op_is_full(head->at))
        return take_any_op((TapeStream *)stream, thread, op);
    take_op(head, op);
    return TRUE;
}

static void prefetch(const WlStream *stream, guint32 thread, int depth)
{
    const Head *head = &((const TapeStream *)stream)->heads[thread];
    __builtin_prefetch(depth == 0 ? (const void *)head : head->at);
}

static void free_stream(WlStream *stream)
{
    TapeStream *self = (TapeStream *)stream;
    for (guint32 thread = 0; thread < self->workload->threads; thread++) {
        g_free(self->reels[thread].window);
        g_free(self->reels[thread].counts);
    }
    g_free(self->heads);
    g_free(self->reels);
    g_free(self);
}

WlStream *wl_tape_open(const WlWorkload *workload)
{
    TapeStream *self = g_new0(TapeStream, 1);
    self->stream = (WlStream){.next = next, .prefetch = prefetch, .free = free_stream};
    self->workload = workload;
    self->heads = g_new0(Head, workload->threads);
    self->reels = g_new0(Reel, workload->threads);
    self->window_size = CLAMP(ALL_WINDOWS / workload->threads, SMALLEST_WINDOW, LARGEST_WINDOW);
    return &self->stream;
}
