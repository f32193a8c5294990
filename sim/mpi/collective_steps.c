/* A step becomes a copy, a receive, a send, a wait and a reduce, in that order. */
#include "mpi/collective.h"

enum { WORD_BITS = 64, MOST_IN_BUNDLE = 256 };

/* A stage's several strands. They take turns to send, and one that waits is not looked at until an
 * op of its own has ended. */
struct WlBundle {
    guint64 awake[MOST_IN_BUNDLE / WORD_BITS];
    guint32 count, running;
    guint32 turn;
    guint32 pooled[];
};

static inline void start_strand(WlStrand *strand, guint32 number, guint32 count)
{
    *strand = (WlStrand){.cursor = {.strand = (guint8)number, .strands = (guint8)count},
                         .from = WL_NOBODY,
                         .to = WL_NOBODY};
}

static inline guint64 bit_of(guint32 number)
{
    return (guint64)1 << number % WORD_BITS;
}

void wl_collective_start_strands(WlCollectiveRun *run)
{
    const WlCall *call = &wl_collective_stage(run)->call;
    guint32 count = call->choice.algorithm->strands ? call->choice.algorithm->strands(call) : 1;
    if (count > 1 && run->calls->strands.used + count > WL_MOST_STRANDS)
        run->calls->is_full = TRUE;
    run->is_bundled = count > 1 && !run->calls->is_full;
    if (!run->is_bundled) {
        start_strand(&run->only, 0, 1);
        if (G_UNLIKELY(run->calls->is_full))
            run->only.is_working = TRUE;
        return;
    }
    g_assert(count < MOST_IN_BUNDLE);
    WlBundle *bundle = run->bundle = g_malloc0(sizeof(WlBundle) + count * sizeof(guint32));
    bundle->count = bundle->running = count;
    for (guint32 number = 0; number < count; number++) {
        bundle->pooled[number] = wl_pool_take(&run->calls->strands);
        start_strand(&wl_collective_pooled(run->calls, bundle->pooled[number])->strand, number,
                     count);
        bundle->awake[number / WORD_BITS] |= bit_of(number);
    }
}

void wl_collective_end_strands(WlCollectiveRun *run)
{
    if (!run->is_bundled)
        return;
    for (guint32 number = run->bundle->count; number-- > 0;)
        wl_pool_give(&run->calls->strands, run->bundle->pooled[number]);
    g_free(run->bundle);
    run->is_bundled = FALSE;
}

WlStrand *wl_collective_rouse(WlCollectiveRun *run, guint32 ticket)
{
    WlStrand *strand = &wl_collective_pooled(run->calls, ticket / WL_TICKET_STEP)->strand;
    run->bundle->awake[strand->cursor.strand / WORD_BITS] |= bit_of(strand->cursor.strand);
    return strand;
}

static inline void give(WlCollectiveRun *run, const WlStrand *strand, guint32 ticket, WlOp *op,
                        WlOpKind kind, WlBytes bytes)
{
    *op = (WlOp){
        .kind = (guint8)kind,
        .flags = WL_OP_IN_COLLECTIVE | (run->is_implied ? WL_OP_IMPLIED : 0),
        .collective = run->collective,
        .communicator = wl_collective_stage(run)->communicator,
        .tag = run->tag | strand->channel << WL_CHANNEL_SHIFT,
        .place = run->place,
        .framing = strand->framing,
        .footprint = run->footprint,
        .amount = bytes,
    };
    run->starting = TRUE;
    run->ticket = ticket;
}

static inline WlCollectiveState give_work(WlCollectiveRun *run, WlStrand *strand, guint32 tickets,
                                          WlOp *op, WlOpKind kind, WlBytes bytes)
{
    give(run, strand, tickets + WL_GROUP_LOCAL, op, kind, bytes);
    strand->is_working = TRUE;
    return WL_COLLECTIVE_HAS_OP;
}

/* Takes the peer out of the strand. */
static inline void address(const WlCollectiveRun *run, const WlStrand *strand, gint32 *peer,
                           WlOp *op)
{
    const WlSharedCall *stage = wl_collective_stage(run);
    guint32 place = wl_call_place(&stage->call, (guint32)*peer);
    op->peer = (gint32)(stage->members ? stage->members[place] : place);
    op->nic = strand->nic;
    *peer = WL_NOBODY;
}

static inline WlCollectiveState give_receive(WlCollectiveRun *run, WlStrand *strand,
                                             guint32 tickets, WlOp *op)
{
    give(run, strand, tickets + strand->receive_group, op, WL_OP_RECEIVE, G_MAXINT64);
    strand->unfinished[strand->receive_group]++;
    address(run, strand, &strand->from, op);
    return WL_COLLECTIVE_HAS_OP;
}

static inline WlCollectiveState give_send(WlCollectiveRun *run, WlStrand *strand, guint32 tickets,
                                          WlOp *op)
{
    give(run, strand, tickets + strand->send_group, op, WL_OP_SEND,
         strand->framing == WL_FRAMING_FLAG ? 0 : strand->bytes);
    strand->unfinished[strand->send_group]++;
    address(run, strand, &strand->to, op);
    op->flags |= strand->flags;
    op->is_input = run->sends_input;
    op->request = (strand->flags & WL_OP_IN_SWITCHES) ? wl_collective_stage(run)->call.size : 0;
    return WL_COLLECTIVE_HAS_OP;
}

/* WL_MESSAGE_GROUPS if it need not wait. */
static inline guint32 awaited_group(const WlStrand *strand)
{
    guint32 group = 0;
    while (group < WL_MESSAGE_GROUPS &&
           (strand->unfinished[group] <= strand->slack || (strand->spared >> group & 1)))
        group++;
    return group;
}

/* After the last step comes an empty one, which waits for everything. */
static inline const WlStep *take_step(const WlCollectiveRun *run, WlStrand *strand)
{
    const WlCall *call = &wl_collective_stage(run)->call;
    WlStep *step = &run->calls->step;
    *step = WL_EMPTY_STEP;
    if (!call->choice.algorithm->step(call, &strand->cursor, step)) {
        strand->is_on_last_step = TRUE;
        *step = WL_EMPTY_STEP;
    }
    strand->cursor.index++;
    strand->bytes = step->bytes;
    strand->reduced = step->reduced;
    strand->from = step->from;
    strand->to = step->to;
    strand->slack = step->slack;
    strand->flags = step->flags;
    strand->channel = step->channel;
    strand->nic = step->nic;
    strand->framing = step->framing;
    strand->spared = step->spared;
    strand->receive_group = step->receive_group;
    strand->send_group = step->send_group;
    return step;
}

/* `tickets` is that of the strand's first group. */
static inline WlCollectiveState advance_strand(WlCollectiveRun *run, WlStrand *strand,
                                               guint32 tickets, WlOp *op)
{
    if (strand->is_working)
        return WL_COLLECTIVE_WAITS;
    for (;;) {
        if (strand->from != WL_NOBODY)
            return give_receive(run, strand, tickets, op);
        if (strand->to != WL_NOBODY)
            return give_send(run, strand, tickets, op);
        guint32 group = awaited_group(strand);
        if (group < WL_MESSAGE_GROUPS) {
            run->ticket = tickets + group;
            return WL_COLLECTIVE_WAITS;
        }
        if (strand->reduced && run->reduces) {
            give_work(run, strand, tickets, op, WL_OP_REDUCE, strand->reduced);
            strand->reduced = 0;
            return WL_COLLECTIVE_HAS_OP;
        }
        if (strand->is_on_last_step)
            return WL_COLLECTIVE_IS_OVER;
        const WlStep *step = take_step(run, strand);
        if (step->copied && run->copies) {
            give_work(run, strand, tickets, op, WL_OP_COPY, step->copied);
            op->peer = (gint32)step->packed;
            return WL_COLLECTIVE_HAS_OP;
        }
    }
}

/* The first strand that is awake, counting round from the turn; MOST_IN_BUNDLE if none. */
static guint32 find_awake(const WlBundle *bundle)
{
    guint32 words = (bundle->count + WORD_BITS - 1) / WORD_BITS;
    guint32 word = bundle->turn / WORD_BITS;
    guint64 bits = bundle->awake[word] & -bit_of(bundle->turn);
    for (guint32 tried = 0; !bits; bits = bundle->awake[word]) {
        if (tried++ == words)
            return MOST_IN_BUNDLE;
        word = word + 1 < words ? word + 1 : 0;
    }
    return word * WORD_BITS + (guint32)__builtin_ctzll(bits);
}

static guint32 tickets_of(guint32 pooled)
{
    return pooled * WL_TICKET_STEP + WL_TICKET_POOLED;
}

static G_GNUC_NO_INLINE WlCollectiveState advance_bundle(WlCollectiveRun *run, WlOp *op)
{
    WlBundle *bundle = run->bundle;
    for (guint32 number; (number = find_awake(bundle)) < MOST_IN_BUNDLE;) {
        WlPooledStrand *pooled = wl_collective_pooled(run->calls, bundle->pooled[number]);
        pooled->owner = run->owner;
        WlCollectiveState state =
            advance_strand(run, &pooled->strand, tickets_of(bundle->pooled[number]), op);
        if (state == WL_COLLECTIVE_HAS_OP) {
            number += op->kind == WL_OP_SEND;
            bundle->turn = number < bundle->count ? number : 0;
            return state;
        }
        bundle->awake[number / WORD_BITS] &= ~bit_of(number);
        bundle->running -= state == WL_COLLECTIVE_IS_OVER;
    }
    return bundle->running ? WL_COLLECTIVE_WAITS : WL_COLLECTIVE_IS_OVER;
}

WlCollectiveState wl_collective_advance(WlCollectiveRun *run, WlOp *op)
{
    if (run->starting)
        return WL_COLLECTIVE_WAITS;
    if (G_UNLIKELY(!run->shared))
        return WL_COLLECTIVE_IS_OVER;
    WlCollectiveState state = WL_COLLECTIVE_IS_OVER;
    do {
        state = run->is_bundled ? advance_bundle(run, op)
                                : advance_strand(run, &run->only, run->owner * WL_TICKET_STEP, op);
    } while (state == WL_COLLECTIVE_IS_OVER && wl_collective_next_stage(run));
    return state;
}

guint32 wl_collective_end_awaited(WlCollectiveRun *run)
{
    WlStrand *strand = &run->only;
    if (run->is_bundled) {
        const WlBundle *bundle = run->bundle;
        guint32 number = bundle->turn;
        do {
            number = (number ? number : bundle->count) - 1;
            strand = &wl_collective_pooled(run->calls, bundle->pooled[number])->strand;
        } while (awaited_group(strand) == WL_MESSAGE_GROUPS);
        wl_collective_rouse(run, tickets_of(bundle->pooled[number]));
    }
    guint32 group = awaited_group(strand);
    g_assert(group < WL_MESSAGE_GROUPS);
    strand->unfinished[group] = 0;
    return group;
}
