#include "mpi/collective.h"

#include <math.h>

#include "mpi/coll/steps.h"

/* A tag holds the collective, the call's number and the channel. */
enum { NUMBER_SHIFT = 4, CHANNEL_SHIFT = 25 };

struct WlStaging {
    WlStaging *outer;
    WlStageFunction *stage;
    guint32 index;
    WlCall call;
};

void wl_collective_calls_init(WlCollectiveCalls *calls, const WlWorkload *workload,
                              const WlSelection *selection, const WlSeat *seats, GArray *uses)
{
    const WlSystem *system = wl_selection_system(selection);
    *calls = (WlCollectiveCalls){
        .system = system && wl_system_runs_kernels(system) ? system : NULL,
        .rings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)wl_rings_free),
        .workload = workload,
        .chooser = wl_chooser_new(selection, uses),
        .seats = seats,
        .on_world = g_new0(guint32, workload->ranks),
        .strands = WL_POOL_OF(WlStrand),
        .layouts = g_ptr_array_new_with_free_func((GDestroyNotify)wl_layout_free),
        .boards = wl_boards_new(),
    };
}

void wl_collective_calls_clear(WlCollectiveCalls *calls)
{
    wl_chooser_free(calls->chooser);
    g_free(calls->on_world);
    wl_map_clear(&calls->on_others);
    wl_pool_clear(&calls->strands);
    g_ptr_array_unref(calls->layouts);
    wl_map_clear(&calls->layout_numbers);
    g_hash_table_unref(calls->rings);
    g_hash_table_unref(calls->boards);
}

static const WlLayout *layout_of(const WlCollectiveRun *run, guint32 leaders)
{
    WlCollectiveCalls *calls = run->calls;
    WlMapSlot *slot = wl_map_claim(&calls->layout_numbers, (WlKey){run->communicator, leaders});
    if (!slot->value) {
        g_ptr_array_add(calls->layouts,
                        wl_layout_new(run->call.size, run->members, calls->seats, leaders));
        slot->value = calls->layouts->len;
    }
    return calls->layouts->pdata[slot->value - 1];
}

static const WlRings *rings_of(const WlCollectiveRun *run, const WlLayout *layout)
{
    WlCollectiveCalls *calls = run->calls;
    WlRings *rings = g_hash_table_lookup(calls->rings, layout);
    if (!rings) {
        rings = wl_rings_new(calls->system, layout, run->members, calls->seats);
        g_hash_table_insert(calls->rings, (gpointer)layout, rings);
    }
    return rings;
}

static inline void start_strand(WlStrand *strand, guint32 number, guint32 count)
{
    memset(strand->unfinished, 0, sizeof strand->unfinished);
    strand->is_on_last_step = FALSE;
    strand->step = WL_EMPTY_STEP;
    strand->cursor = (WlCursor){.strand = (guint8)number, .strands = (guint8)count};
}

static void start_strands(WlCollectiveRun *run)
{
    const WlAlgorithm *algorithm = run->call.choice.algorithm;
    guint32 count = algorithm->strands ? algorithm->strands(&run->call) : 1;
    run->has_stage = TRUE;
    if (count == 1) {
        start_strand(&run->only, 0, 1);
        return;
    }
    guint32 last = 0;
    for (guint32 number = count; number-- > 0;) {
        guint32 index = wl_pool_take(&run->calls->strands);
        start_strand(wl_collective_pooled(run->calls, index), number, count);
        wl_collective_pooled(run->calls, index)->next = run->pooled;
        run->pooled = index;
        last = last ? last : index;
        wl_collective_pooled(run->calls, last)->next = index;
    }
}

static void end_pooled_strands(WlCollectiveRun *run)
{
    guint32 index = run->pooled;
    do {
        guint32 next = wl_collective_pooled(run->calls, index)->next;
        wl_pool_give(&run->calls->strands, index);
        index = next;
    } while (index != run->pooled);
    run->pooled = 0;
}

/* Node-aware forms and NCCL's channels follow the placement; the others take no notice of it. */
static void choose(WlCollectiveRun *run)
{
    WlCall *call = &run->call;
    call->choice = *wl_chooser_choose(run->calls->chooser, call, !(run->flags & WL_OP_IMPLIED));
    gboolean is_placed =
        call->choice.is_node_aware || wl_choice_takes(&call->choice, WL_KEY_CHANNELS);
    call->layout = is_placed && call->nodes < call->size
                       ? layout_of(run, wl_setting(call, WL_KEY_LEADERS))
                       : NULL;
}

/* Starts the call's strands, or notes that its stages are to come. */
static void enter(WlCollectiveRun *run)
{
    const WlCall *call = &run->call;
    WlStageFunction *stage =
        call->choice.is_node_aware && call->layout ? wl_node_stage : call->choice.algorithm->stage;
    if (stage)
        run->staging = g_memdup2(&(WlStaging){run->staging, stage, 0, *call}, sizeof(WlStaging));
    else
        start_strands(run);
}

static void leave_staging(WlCollectiveRun *run)
{
    WlStaging *staging = run->staging;
    run->staging = staging->outer;
    g_free(staging);
}

static void find_next_stage(WlCollectiveRun *run)
{
    while (!run->has_stage && run->staging) {
        WlCall *call = &run->call;
        *call = run->staging->call;
        call->is_inner = TRUE;
        if (!run->staging->stage(call, run->staging->index++)) {
            leave_staging(run);
        } else if (call->size > 1) {
            call->rings = call->order ? NULL : call->rings;
            wl_call_measure(call);
            if (!call->choice.algorithm)
                choose(run);
            enter(run);
        }
    }
}

static WlBytes *divide_in_proportion(WlBytes total, const WlBytes *weights, guint32 size)
{
    double all = 0;
    for (guint32 i = 0; i < size; i++)
        all += (double)weights[i];
    WlBytes *parts = g_new0(WlBytes, size);
    double so_far = 0;
    WlBytes given = 0;
    for (guint32 i = 0; i < size && all > 0; i++) {
        so_far += (double)weights[i];
        parts[i] = llround((double)total * so_far / all) - given;
        given += parts[i];
    }
    return parts;
}

static void keep_counts(WlCollectiveRun *run, const WlOp *op)
{
    if (op->counts && (op->flags & WL_OP_PROPORTIONS))
        run->call.counts = run->own_counts =
            divide_in_proportion(op->amount, op->counts, run->call.size);
    else if (op->counts && !op->shared_counts)
        run->call.counts = run->own_counts =
            g_memdup2(op->counts, run->call.size * sizeof *op->counts);
}

static gboolean has_hidden_sizes(WlCollective collective)
{
    return collective == WL_GATHERV || collective == WL_SCATTERV || collective == WL_ALLTOALLV;
}

/* By a member: its input, its result, and a reduction's buffer for what comes in. */
static WlBytes bytes_touched(const WlCall *call)
{
    switch (call->collective) {
    case WL_BCAST:
    case WL_GATHER:
    case WL_SCATTER:
        return call->block;
    case WL_GATHERV:
    case WL_SCATTERV:
        return call->bytes;
    case WL_ALLGATHER:
    case WL_ALLGATHERV:
        return call->total;
    case WL_ALLTOALLV:
        return 2 * MIN(wl_blocks(call, 0, call->size), WL_BYTES_LIMIT);
    case WL_ALLTOALL:
    case WL_REDUCE_SCATTER:
        return 2 * MIN(call->total, WL_BYTES_LIMIT);
    default:
        return 3 * call->block;
    }
}

static gboolean sends_only_input(const WlCall *call)
{
    if (call->collective == WL_ALLTOALL || call->collective == WL_ALLTOALLV)
        return !call->choice.algorithm->relays && !call->choice.is_node_aware;
    return call->member == call->root &&
           (call->collective == WL_BCAST || call->collective == WL_SCATTER);
}

void wl_collective_begin(WlCollectiveRun *run, WlCollectiveCalls *calls, guint32 rank,
                         const WlOp *op)
{
    const WlCommunicator *communicator =
        wl_workload_communicator(calls->workload, op->communicator);
    guint32 number =
        op->communicator == WL_WORLD
            ? calls->on_world[rank]++
            : wl_map_claim(&calls->on_others, (WlKey){rank, op->communicator})->value++;
    /* Members that disagree on which collective this is then wait for ever, as they should. */
    guint32 identity = number << NUMBER_SHIFT | op->collective;
    *run = (WlCollectiveRun){
        .calls = calls,
        .members = communicator->members,
        .communicator = op->communicator,
        .place = op->place,
        .tag = (gint32)(identity % (1U << CHANNEL_SHIFT)),
        .collective = op->collective,
        .flags = WL_OP_IN_COLLECTIVE | (op->flags & WL_OP_IMPLIED),
        .reduces = !(op->flags & WL_OP_FREE_REDUCE),
        .copies = TRUE,
        .call = {op->collective, communicator->size, op->member, (guint32)op->peer, op->amount,
                 op->counts, communicator->size, .is_nonblocking = op->request != 0, .ppn = 1},
    };
    WlCall *call = &run->call;
    if (call->size < 2)
        return;
    if (call->collective == WL_BARRIER)
        call->bytes = 0;
    keep_counts(run, op);
    wl_call_measure(call);
    /* Libraries return at once where every member can tell that there is nothing to move. */
    if (!call->total && call->collective != WL_BARRIER && !has_hidden_sizes(call->collective))
        return;
    run->footprint = wl_footprint(bytes_touched(call));
    if (calls->seats) {
        const WlLayout *layout = layout_of(run, 1);
        call->nodes = layout->nodes;
        call->ppn = layout->ppn;
        call->rings = calls->system ? rings_of(run, layout) : NULL;
    }
    choose(run);
    run->sends_input = (guint8)sends_only_input(call);
    if (has_hidden_sizes(call->collective) &&
        (call->choice.algorithm->relays || call->choice.is_node_aware))
        run->board = wl_board_join(calls->boards, (guint64)op->communicator << 32 | identity, call);
    enter(run);
    find_next_stage(run);
}

void wl_collective_drop(WlCollectiveRun *run)
{
    while (run->staging)
        leave_staging(run);
    g_free(run->own_counts);
    run->own_counts = NULL;
}

static inline guint32 ticket_of(const WlCollectiveRun *run, guint32 group)
{
    return group + (run->pooled ? run->pooled * WL_TICKET_STEP + WL_TICKET_POOLED
                                : run->owner * WL_TICKET_STEP);
}

static inline WlCollectiveState give(WlCollectiveRun *run, WlStrand *strand, guint32 group,
                                     WlOp *op, WlOpKind kind, WlBytes bytes)
{
    *op = (WlOp){
        .kind = (guint8)kind,
        .flags = run->flags,
        .collective = run->collective,
        .communicator = run->communicator,
        .tag = run->tag | strand->step.channel << CHANNEL_SHIFT,
        .place = run->place,
        .framing = strand->step.framing,
        .footprint = run->footprint,
        .amount = bytes,
    };
    strand->unfinished[group]++;
    run->starting = TRUE;
    run->ticket = ticket_of(run, group);
    return WL_COLLECTIVE_HAS_OP;
}

static inline WlCollectiveState give_work(WlCollectiveRun *run, WlStrand *strand, WlOp *op,
                                          WlOpKind kind, WlBytes *bytes)
{
    give(run, strand, WL_GROUP_LOCAL, op, kind, *bytes);
    *bytes = 0;
    op->peer = (gint32)strand->step.packed;
    return WL_COLLECTIVE_HAS_OP;
}

/* Takes the peer out of the step.  */
static inline void address(const WlCollectiveRun *run, const WlStep *step, gint32 *peer, WlOp *op)
{
    guint32 place = wl_call_place(&run->call, (guint32)*peer);
    op->peer = (gint32)(run->members ? run->members[place] : place);
    op->nic = step->nic;
    *peer = WL_NOBODY;
}

static inline WlCollectiveState give_receive(WlCollectiveRun *run, WlStrand *strand, WlOp *op)
{
    WlStep *step = &strand->step;
    give(run, strand, step->receive_group, op, WL_OP_RECEIVE, G_MAXINT64);
    address(run, step, &step->from, op);
    return WL_COLLECTIVE_HAS_OP;
}

static inline WlCollectiveState give_send(WlCollectiveRun *run, WlStrand *strand, WlOp *op)
{
    WlStep *step = &strand->step;
    give(run, strand, step->send_group, op, WL_OP_SEND,
         step->framing == WL_FRAMING_FLAG ? 0 : step->bytes);
    address(run, step, &step->to, op);
    op->flags |= step->flags;
    op->is_input = run->sends_input;
    op->request = (step->flags & WL_OP_IN_SWITCHES) ? run->call.size : 0;
    return WL_COLLECTIVE_HAS_OP;
}

static inline gboolean must_wait(WlCollectiveRun *run, const WlStrand *strand)
{
    for (guint32 group = 0; group < WL_MESSAGE_GROUPS; group++) {
        if (strand->unfinished[group] > strand->step.slack && !(strand->step.spared >> group & 1)) {
            run->ticket = ticket_of(run, group);
            return TRUE;
        }
    }
    return FALSE;
}

static inline WlCollectiveState advance_strand(WlCollectiveRun *run, WlStrand *strand, WlOp *op)
{
    if (strand->unfinished[WL_GROUP_LOCAL])
        return WL_COLLECTIVE_WAITS;
    for (WlStep *step = &strand->step;; strand->cursor.index++) {
        if (step->copied && run->copies)
            return give_work(run, strand, op, WL_OP_COPY, &step->copied);
        if (step->from != WL_NOBODY)
            return give_receive(run, strand, op);
        if (step->to != WL_NOBODY)
            return give_send(run, strand, op);
        if (must_wait(run, strand))
            return WL_COLLECTIVE_WAITS;
        if (step->reduced && run->reduces)
            return give_work(run, strand, op, WL_OP_REDUCE, &step->reduced);
        if (strand->is_on_last_step)
            return WL_COLLECTIVE_IS_OVER;
        *step = WL_EMPTY_STEP;
        if (!run->call.choice.algorithm->step(&run->call, &strand->cursor, step)) {
            strand->is_on_last_step = TRUE;
            *step = WL_EMPTY_STEP;
        }
    }
}

/* Strands take turns to send. */
static G_GNUC_NO_INLINE WlCollectiveState advance_pooled(WlCollectiveRun *run, WlOp *op)
{
    WlCollectiveState state = WL_COLLECTIVE_IS_OVER;
    guint32 first = run->pooled;
    do {
        WlStrand *strand = wl_collective_pooled(run->calls, run->pooled);
        strand->owner = run->owner;
        WlCollectiveState own = advance_strand(run, strand, op);
        if (own != WL_COLLECTIVE_HAS_OP || op->kind == WL_OP_SEND)
            run->pooled = strand->next;
        if (own == WL_COLLECTIVE_HAS_OP)
            return own;
        state = own == WL_COLLECTIVE_WAITS ? own : state;
    } while (run->pooled != first);
    if (state == WL_COLLECTIVE_IS_OVER)
        end_pooled_strands(run);
    return state;
}

WlCollectiveState wl_collective_advance(WlCollectiveRun *run, WlOp *op)
{
    if (run->starting)
        return WL_COLLECTIVE_WAITS;
    while (run->has_stage) {
        WlCollectiveState state =
            run->pooled ? advance_pooled(run, op) : advance_strand(run, &run->only, op);
        if (state != WL_COLLECTIVE_IS_OVER)
            return state;
        run->has_stage = FALSE;
        find_next_stage(run);
    }
    if (run->board)
        wl_board_leave(run->calls->boards, g_steal_pointer(&run->board));
    wl_collective_drop(run);
    return WL_COLLECTIVE_IS_OVER;
}
