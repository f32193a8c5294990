#include "mpi/collective.h"

#include <math.h>

#include "base/random.h"
#include "mpi/coll/steps.h"

enum { NUMBER_SHIFT = 4 /* in a tag */ };
G_STATIC_ASSERT(WL_COLLECTIVES <= 1 << NUMBER_SHIFT);
G_STATIC_ASSERT(WL_MOST_CHANNELS <= 1 << (31 - WL_CHANNEL_SHIFT));

/* One member's place in a call that is made of stages. */
typedef struct {
    guint32 outer;
    guint32 shared, member;
    guint32 index; /* of the next stage */
} Staging;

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
        .shared = WL_POOL_OF(WlSharedCall),
        .stagings = WL_POOL_OF(Staging),
        .strands = WL_POOL_OF(WlPooledStrand),
        .layouts = g_ptr_array_new_with_free_func((GDestroyNotify)wl_layout_free),
        .boards = wl_boards_new(),
    };
    if (calls->system && wl_nvls_keeps_flowing(system) && !workload->graph &&
        workload->threads == workload->ranks)
        calls->running = g_new0(guint32, workload->ranks);
}

void wl_collective_calls_clear(WlCollectiveCalls *calls)
{
    wl_chooser_free(calls->chooser);
    g_free(calls->on_world);
    wl_map_clear(&calls->on_others);
    wl_pool_clear(&calls->shared);
    wl_pool_clear(&calls->stagings);
    wl_pool_clear(&calls->strands);
    wl_map_clear(&calls->shared_numbers);
    g_ptr_array_unref(calls->layouts);
    wl_map_clear(&calls->layout_numbers);
    g_hash_table_unref(calls->rings);
    g_hash_table_unref(calls->boards);
    g_free(calls->running);
    wl_map_clear(&calls->trains);
}

static WlSharedCall *shared_at(const WlCollectiveCalls *calls, guint32 index)
{
    return (WlSharedCall *)calls->shared.items + index;
}

static Staging *staging_at(const WlCollectiveCalls *calls, guint32 index)
{
    return (Staging *)calls->stagings.items + index;
}

static gboolean is_same_call(const WlCall *a, const WlCall *b)
{
    return a->collective == b->collective && a->size == b->size && a->root == b->root &&
           a->bytes == b->bytes && a->order == b->order && a->counts == b->counts &&
           a->nodes == b->nodes && a->block == b->block && a->ppn == b->ppn &&
           a->is_nonblocking == b->is_nonblocking && a->total == b->total &&
           a->is_inner == b->is_inner && a->is_one_element == b->is_one_element &&
           a->bounds == b->bounds && a->layout == b->layout && a->rings == b->rings &&
           a->rows == b->rows && a->sends_trains == b->sends_trains &&
           wl_choice_equal(&a->choice, &b->choice);
}

static gboolean can_join(const WlSharedCall *shared, const WlSharedCall *own)
{
    return shared->holders && shared->communicator == own->communicator &&
           shared->board == own->board && shared->own_counts == own->own_counts &&
           is_same_call(&shared->call, &own->call);
}

/* Two calls with one digest are told apart afterwards, and only the first is shared. */
static WlKey digest(const WlSharedCall *own)
{
    const WlCall *call = &own->call;
    guint64 shape = wl_random((guint64)call->bytes, (guint64)call->root << 32 | call->size);
    return (WlKey){wl_random(shape, (guint64)own->communicator << 8 | call->collective),
                   wl_random((guintptr)call->order ^ (guintptr)call->counts,
                             (guintptr)call->choice.algorithm + call->is_inner)};
}

static guint32 join_call(WlCollectiveCalls *calls, const WlSharedCall *own)
{
    guint32 index = calls->last_shared;
    if (!index || !can_join(shared_at(calls, index), own)) {
        WlMapSlot *slot = wl_map_claim(&calls->shared_numbers, digest(own));
        index = slot->value;
        if (!index || !can_join(shared_at(calls, index), own)) {
            index = wl_pool_take(&calls->shared);
            *shared_at(calls, index) = *own;
            slot->value = slot->value ? slot->value : index;
        }
    }
    shared_at(calls, index)->holders++;
    return calls->last_shared = index;
}

static void release(WlCollectiveCalls *calls, guint32 index, guint32 member)
{
    WlSharedCall *shared = shared_at(calls, index);
    if (calls->running && !shared->call.is_inner)
        calls->running[shared->members ? shared->members[member] : member]--;
    if (shared->board)
        wl_board_leave(calls->boards, shared->board);
    if (--shared->holders)
        return;
    const WlMapSlot *slot = wl_map_find(&calls->shared_numbers, digest(shared));
    if (slot && slot->value == index)
        wl_map_remove(&calls->shared_numbers, slot);
    g_free(shared->own_counts);
    wl_pool_give(&calls->shared, index);
    calls->last_shared = calls->last_shared == index ? 0 : calls->last_shared;
}

static const WlLayout *layout_of(WlCollectiveCalls *calls, const WlSharedCall *own, guint32 leaders)
{
    WlMapSlot *slot = wl_map_claim(&calls->layout_numbers, (WlKey){own->communicator, leaders});
    if (!slot->value) {
        WlLayout *layout = wl_layout_new(own->call.size, own->members, calls->seats, leaders);
        if (layout->nodes == own->call.size && !calls->system)
            wl_layout_shrink(layout);
        g_ptr_array_add(calls->layouts, layout);
        slot->value = calls->layouts->len;
    }
    return calls->layouts->pdata[slot->value - 1];
}

static const WlRings *rings_of(WlCollectiveCalls *calls, const WlSharedCall *own,
                               const WlLayout *layout)
{
    WlRings *rings = g_hash_table_lookup(calls->rings, layout);
    if (!rings) {
        rings = wl_rings_new(calls->system, layout, own->members, calls->seats);
        g_hash_table_insert(calls->rings, (gpointer)layout, rings);
    }
    return rings;
}

/* Node-aware forms and NCCL's channels follow the placement; the others take no notice of it. */
static void choose(WlCollectiveCalls *calls, WlSharedCall *own, gboolean counted)
{
    WlCall *call = &own->call;
    call->choice = *wl_chooser_choose(calls->chooser, call, counted);
    gboolean is_placed =
        call->choice.is_node_aware || wl_choice_takes(&call->choice, WL_KEY_CHANNELS);
    call->layout = is_placed && call->nodes < call->size
                       ? layout_of(calls, own, wl_setting(call, WL_KEY_LEADERS))
                       : NULL;
}

static WlStageFunction *stages_of(const WlCall *call)
{
    return call->choice.is_node_aware && call->layout ? wl_node_stage
                                                      : call->choice.algorithm->stage;
}

/* Starts the call's strands, or notes that its stages are to come. */
static void enter(WlCollectiveRun *run, const WlSharedCall *own)
{
    WlCollectiveCalls *calls = run->calls;
    guint32 shared = join_call(calls, own);
    if (stages_of(&own->call)) {
        guint32 index = wl_pool_take(&calls->stagings);
        *staging_at(calls, index) = (Staging){run->staging, shared, own->call.member, 0};
        run->staging = index;
    } else {
        run->shared = shared;
        run->member = own->call.member;
        wl_collective_start_strands(run);
    }
}

static void leave_staging(WlCollectiveRun *run)
{
    Staging left = *staging_at(run->calls, run->staging);
    wl_pool_give(&run->calls->stagings, run->staging);
    release(run->calls, left.shared, left.member);
    run->staging = left.outer;
}

static void leave_stage(WlCollectiveRun *run)
{
    if (!run->shared)
        return;
    wl_collective_end_strands(run);
    release(run->calls, run->shared, run->member);
    run->shared = 0;
}

gboolean wl_collective_next_stage(WlCollectiveRun *run)
{
    leave_stage(run);
    while (!run->shared && run->staging) {
        Staging *staging = staging_at(run->calls, run->staging);
        const WlSharedCall *outer = shared_at(run->calls, staging->shared);
        WlSharedCall own = {
            .communicator = outer->communicator, .members = outer->members, .call = outer->call};
        WlCall *call = &own.call;
        call->member = staging->member;
        call->is_inner = TRUE;
        if (!stages_of(call)(call, staging->index++)) {
            leave_staging(run);
        } else if (call->size > 1) {
            call->rings = call->order ? NULL : call->rings;
            wl_call_measure(call);
            if (!call->choice.algorithm)
                choose(run->calls, &own, !run->is_implied);
            enter(run, &own);
        }
    }
    return run->shared != 0;
}

void wl_collective_drop(WlCollectiveRun *run)
{
    leave_stage(run);
    while (run->staging)
        leave_staging(run);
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

static void keep_counts(WlSharedCall *own, const WlOp *op)
{
    if (op->counts && (op->flags & WL_OP_PROPORTIONS))
        own->call.counts = own->own_counts =
            divide_in_proportion(op->amount, op->counts, own->call.size);
    else if (op->counts && !op->shared_counts)
        own->call.counts = own->own_counts =
            g_memdup2(op->counts, own->call.size * sizeof *op->counts);
}

/* Returns FALSE if the call sends nothing. */
static gboolean plan_call(WlCollectiveCalls *calls, const WlOp *op, gboolean counted,
                          WlSharedCall *own)
{
    const WlCommunicator *communicator =
        wl_workload_communicator(calls->workload, op->communicator);
    *own = (WlSharedCall){
        .communicator = op->communicator,
        .members = communicator->members,
        .call = {op->collective, communicator->size, op->member, (guint32)op->peer, op->amount,
                 op->counts, communicator->size, .is_nonblocking = op->request != 0, .ppn = 1},
    };
    WlCall *call = &own->call;
    if (call->size < 2)
        return FALSE;
    if (call->collective == WL_BARRIER)
        call->bytes = 0;
    keep_counts(own, op);
    wl_call_measure(call);
    /* Libraries return at once where every member can tell that there is nothing to move. */
    if (!call->total && call->collective != WL_BARRIER && !has_hidden_sizes(call->collective)) {
        g_free(own->own_counts);
        return FALSE;
    }
    if (calls->seats) {
        const WlLayout *layout = layout_of(calls, own, 1);
        call->nodes = layout->nodes;
        call->ppn = layout->ppn;
        call->rings = calls->system ? rings_of(calls, own, layout) : NULL;
    }
    choose(calls, own, counted);
    return TRUE;
}

WlCall wl_collective_foresee(WlCollectiveCalls *calls, const WlOp *op)
{
    WlSharedCall own;
    g_assert(!op->counts);
    plan_call(calls, op, FALSE, &own);
    return own.call;
}

/* Members must agree, so the first to begin a call decides. */
static void decide_on_trains(WlCollectiveCalls *calls, guint32 rank, guint64 key, WlCall *call)
{
    gboolean is_alone = calls->running[rank]++ == 0 && !call->is_nonblocking;
    if (call->choice.algorithm->step != wl_nvls_step)
        return;
    WlMapSlot *slot = wl_map_claim(&calls->trains, (WlKey){key, 0});
    slot->value = (slot->value ? slot->value : 2 * call->size + (guint32)is_alone) - 2;
    call->sends_trains = slot->value & 1;
    if (slot->value < 2)
        wl_map_remove(&calls->trains, slot);
}

void wl_collective_begin(WlCollectiveRun *run, WlCollectiveCalls *calls, guint32 rank,
                         const WlOp *op)
{
    guint32 number =
        op->communicator == WL_WORLD
            ? calls->on_world[rank]++
            : wl_map_claim(&calls->on_others, (WlKey){rank, op->communicator})->value++;
    /* Members that disagree on which collective this is then wait for ever, as they should. */
    guint32 identity = number << NUMBER_SHIFT | op->collective;
    *run = (WlCollectiveRun){
        .calls = calls,
        .place = op->place,
        .tag = (gint32)(identity % (1U << WL_CHANNEL_SHIFT)),
        .collective = op->collective,
        .is_implied = (op->flags & WL_OP_IMPLIED) != 0,
        .reduces = !(op->flags & WL_OP_FREE_REDUCE),
        .copies = TRUE,
    };
    WlSharedCall own;
    if (!plan_call(calls, op, !run->is_implied, &own))
        return;
    WlCall *call = &own.call;
    run->footprint = wl_footprint(bytes_touched(call));
    run->sends_input = sends_only_input(call) != FALSE;
    guint64 key = (guint64)op->communicator << 32 | identity;
    if (calls->running)
        decide_on_trains(calls, rank, key, call);
    if (has_hidden_sizes(call->collective) &&
        (call->choice.algorithm->relays || call->choice.is_node_aware))
        own.board = wl_board_join(calls->boards, key, call);
    enter(run, &own);
    if (!run->shared)
        wl_collective_next_stage(run);
}
