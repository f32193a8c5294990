/* A node-aware form runs its algorithm among leaders, each of which stands for a group of members
 * on its node. Before that, data comes in to the leaders, and afterwards it goes out from them:
 * from or to the whole group, or only the root, if that is no leader.
 *
 * SHARP is such a form, in which the switches do the leaders' part. */
#include "mpi/coll/choice.h"
#include "mpi/coll/flow.h"

/* What moves between the leaders and the others. */
typedef enum { ROOT_ONLY, VECTORS, BLOCKS } Traffic;

static const struct {
    Traffic in, out;
} TRAFFIC[WL_COLLECTIVES] = {
    [WL_BARRIER] = {VECTORS, VECTORS},  [WL_BCAST] = {ROOT_ONLY, VECTORS},
    [WL_REDUCE] = {VECTORS, ROOT_ONLY}, [WL_ALLREDUCE] = {VECTORS, VECTORS},
    [WL_GATHER] = {BLOCKS, ROOT_ONLY},  [WL_GATHERV] = {BLOCKS, ROOT_ONLY},
    [WL_SCATTER] = {ROOT_ONLY, BLOCKS}, [WL_SCATTERV] = {ROOT_ONLY, BLOCKS},
    [WL_ALLGATHER] = {BLOCKS, VECTORS}, [WL_ALLGATHERV] = {BLOCKS, VECTORS},
    [WL_ALLTOALL] = {BLOCKS, BLOCKS},   [WL_REDUCE_SCATTER] = {VECTORS, BLOCKS},
};

static gboolean has_vector(const WlCall *call)
{
    return call->collective == WL_BCAST || call->collective == WL_REDUCE;
}

static void send_all(const WlCall *call, WlStep *step, gint32 to, guint32 first, guint32 count)
{
    if (has_vector(call))
        wl_send_range(step, to, wl_vector(call));
    else
        wl_send_blocks(call, step, to, (gint32)first, count);
}

static WlBytes share_of(const WlCall *call, guint32 first, guint32 count)
{
    return has_vector(call) ? call->bytes : wl_blocks(call, first, count);
}

static gboolean root_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    const WlLayout *layout = call->layout;
    guint32 leader = layout->order[layout->bounds[layout->group[call->root]]];
    gboolean goes_in = TRAFFIC[call->collective].in == ROOT_ONLY;
    guint32 source = goes_in ? call->root : leader, target = goes_in ? leader : call->root;
    if (cursor->index || source == target)
        return FALSE;
    if (call->member == source)
        send_all(call, step, (gint32)target, 0, call->size);
    else if (call->member == target)
        step->from = (gint32)source;
    return TRUE;
}

/* Members copy their data into shared memory, all at once, and raise a flag. They wait until the
 * leader has seen it, which keeps them from filling the buffer again too soon. When all flags are
 * up, the leader adds the data where it lies, or copies it out. */
static gboolean shared_in_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    guint32 index = cursor->index, others = call->size - 1;
    step->framing = WL_FRAMING_FLAG;
    if (call->member) {
        send_all(call, step, 0, call->member, 1);
        step->copied = step->bytes;
        step->flags = WL_OP_SYNCHRONOUS;
        return index == 0;
    }
    if (index < others) {
        step->from = (gint32)index + 1;
        step->spared = index + 1 < others ? WL_SPARE_ALL : 0;
    } else if (has_vector(call)) {
        step->reduced = call->bytes * others;
    } else {
        step->copied = share_of(call, 0, call->size);
    }
    return index <= others;
}

/* The leader copies the data into shared memory once, and members copy it out, all at once. */
static gboolean shared_out_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    guint32 index = cursor->index;
    step->framing = WL_FRAMING_FLAG;
    if (call->member) {
        step->from = index ? WL_NOBODY : 0;
        step->copied = index ? share_of(call, call->member, 1) : 0;
        return index < 2;
    }
    if (index + 1 >= call->size)
        return FALSE;
    step->copied = index ? 0 : share_of(call, 0, call->size);
    send_all(call, step, (gint32)index + 1, index + 1, 1);
    step->spared = WL_SPARE_ALL;
    return TRUE;
}

/* An alltoall's leader sorts its group's blocks by where they go, or by whom they are for. */
static gboolean sort_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    const WlLayout *layout = call->layout;
    const guint32 *bounds = &layout->bounds[layout->group[call->member]];
    if (layout->position[call->member] == bounds[0] && bounds[1] - bounds[0] > 1)
        step->copied = call->total * (bounds[1] - bounds[0]);
    return cursor->index == 0;
}

static const WlAlgorithm ROOT = {.step = root_step}, SORT = {.step = sort_step};
static const WlAlgorithm SHARED_IN = {.step = shared_in_step},
                         SHARED_OUT = {.step = shared_out_step};
static const WlAlgorithm LINEAR_GATHER = {.step = wl_linear_gather_step};
static const WlAlgorithm LINEAR_SCATTER = {.step = wl_linear_scatter_step};
static const WlAlgorithm BINOMIAL_GATHER = {.step = wl_tree_gather_step, .radix = 2};
static const WlAlgorithm BINOMIAL_SCATTER = {.step = wl_tree_scatter_step, .radix = 2};
static const WlAlgorithm KNOMIAL_GATHER = {.step = wl_tree_gather_step};
static const WlAlgorithm KNOMIAL_SCATTER = {.step = wl_tree_scatter_step};

/* By WlInside. */
static const WlAlgorithm *const INSIDE[WL_COLLECTIVES][WL_INSIDES] = {
    [WL_BCAST] = {&WL_BINOMIAL_BCAST, &WL_LINEAR_BCAST, &WL_KNOMIAL_BCAST, &SHARED_OUT,
                  &SHARED_OUT},
    [WL_REDUCE] = {&WL_BINOMIAL_REDUCE, &WL_LINEAR_REDUCE, &WL_KNOMIAL_REDUCE, &SHARED_IN,
                   &WL_KNOMIAL_REDUCE},
    [WL_GATHER] = {&BINOMIAL_GATHER, &LINEAR_GATHER, &KNOMIAL_GATHER, &SHARED_IN, &KNOMIAL_GATHER},
    [WL_SCATTER] = {&BINOMIAL_SCATTER, &LINEAR_SCATTER, &KNOMIAL_SCATTER, &SHARED_OUT, &SHARED_OUT},
};

static void narrow(WlCall *call, const guint32 *order, guint32 size, guint32 member, guint32 root)
{
    call->order = order;
    call->size = call->nodes = size;
    call->member = member;
    call->root = root;
    call->ppn = 1;
    call->layout = NULL;
}

static void become_inside(WlCall *call, Traffic traffic, gboolean goes_in)
{
    if (traffic == ROOT_ONLY) {
        call->choice = (WlChoice){.algorithm = &ROOT};
        return;
    }
    /* A member's blocks together make its vector, or in an alltoall one large block. */
    WlCollective whole = call->collective;
    if (whole == WL_ALLTOALL ||
        (traffic == VECTORS && TRAFFIC[whole].in != TRAFFIC[whole].out && !has_vector(call)))
        call->bytes = call->total;
    call->collective =
        traffic == VECTORS ? (goes_in ? WL_REDUCE : WL_BCAST) : (goes_in ? WL_GATHER : WL_SCATTER);
    call->choice = (WlChoice){INSIDE[call->collective][wl_setting(call, WL_KEY_INSIDE)],
                              .settings[WL_KEY_RADIX] = wl_setting(call, WL_KEY_RADIX)};
    const WlLayout *layout = call->layout;
    const guint32 *bounds = &layout->bounds[layout->group[call->member]];
    narrow(call, layout->order + bounds[0], bounds[1] - bounds[0],
           layout->position[call->member] - bounds[0], 0);
}

static void become_leaders(WlCall *call)
{
    const WlLayout *layout = call->layout;
    guint32 group = layout->group[call->member];
    gboolean leads = layout->position[call->member] == layout->bounds[group];
    gboolean is_rooted =
        TRAFFIC[call->collective].in == ROOT_ONLY || TRAFFIC[call->collective].out == ROOT_ONLY;
    narrow(call, layout->order, leads ? layout->groups : 0, group,
           is_rooted ? layout->group[call->root] : 0);
    call->bounds = layout->bounds;
    if (call->size > 1)
        call->choice = wl_choice_resolve(&call->choice, call);
}

gboolean wl_node_stage(WlCall *call, guint32 index)
{
    enum { IN, SORT_BEFORE, LEADERS, SORT_AFTER, OUT };
    if (index == IN || index == OUT)
        become_inside(call,
                      index == IN ? TRAFFIC[call->collective].in : TRAFFIC[call->collective].out,
                      index == IN);
    else if (index == LEADERS)
        become_leaders(call);
    else if (call->collective == WL_ALLTOALL)
        call->choice = (WlChoice){.algorithm = &SORT};
    else
        call->size = 0;
    return index <= OUT;
}

/* The switches hold each segment until every leader's is in, and each leader gets the sum. */
gboolean wl_sharp_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    if (cursor->phase && cursor->offset >= call->bytes)
        return FALSE;
    WlBytes segment = wl_segment(call, wl_setting(call, WL_KEY_SEGMENT));
    step->from = wl_member_at(call, -1);
    wl_send_range(step, wl_member_at(call, 1),
                  wl_range_part(wl_vector(call), cursor->offset, segment));
    step->flags = WL_OP_IN_SWITCHES;
    cursor->offset += segment;
    cursor->phase = 1;
    return TRUE;
}
