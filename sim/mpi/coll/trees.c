/* Broadcast and reduce on trees. Places count from the root.
 *
 *   chains (radix 2)   binary         k-nomial (radix 2)   doubling
 *   0 - 1 - 2 - 3      0 - 1 - 3      0 - 1                0 - 1 - 3 - 7
 *   + - 4 - 5 - 6      |   + - 5      + - 2 - 3            |   + - 5
 *                      + - 2 - 4      + - 4 - 5            + - 2 - 6
 *                          + - 6          + - 6 - 7        + - 4
 *
 * Cost with m segments: (P - 2 + m) (latency + segment) for one chain. Unsegmented, a binomial tree
 * takes ceil(log2 P) (latency + n bytes). */
#include "mpi/coll/flow.h"

static void locate_flat(const WlCall *call, WlCursor *cursor)
{
    gboolean is_root = call->member == call->root;
    cursor->parent = is_root ? WL_NOBODY : (gint32)call->root;
    cursor->children = is_root ? call->size - 1 : 0;
}

static gint32 flat_child(const WlCall *call, G_GNUC_UNUSED const WlCursor *cursor, guint32 index)
{
    return wl_other_than(call->root, index);
}

/* The first chains are longer by one, if the members do not divide evenly. */
static gboolean heads_a_chain(const WlCall *call, guint32 place)
{
    guint32 chains = MIN(wl_radix(call), call->size - 1);
    guint32 least = (call->size - 1) / chains;
    guint32 in_longer = (call->size - 1) % chains * (least + 1);
    return place - 1 < in_longer ? (place - 1) % (least + 1) == 0
                                 : (place - 1 - in_longer) % least == 0;
}

static void locate_in_chains(const WlCall *call, WlCursor *cursor)
{
    guint32 place = wl_from_root(call);
    if (place == 0) {
        cursor->parent = WL_NOBODY;
        cursor->children = MIN(wl_radix(call), call->size - 1);
    } else {
        cursor->parent = wl_after_root(call, heads_a_chain(call, place) ? 0 : place - 1);
        cursor->children = !heads_a_chain(call, place + 1);
    }
}

static gint32 chain_child(const WlCall *call, const WlCursor *cursor, guint32 index)
{
    if (index == 0)
        return wl_member_at(call, 1);
    return wl_member_at(call,
                        wl_piece((WlRange){1, call->size - 1}, 1, cursor->children, index).offset);
}

static guint32 highest_bit(guint32 number)
{
    return 1U << (g_bit_storage(number) - 1);
}

static void locate_in_binary(const WlCall *call, WlCursor *cursor)
{
    guint32 place = wl_from_root(call);
    guint32 width = highest_bit(place + 1); /* of its level */
    guint32 up = place + 1 - width < width / 2 ? width / 2 : width;
    cursor->parent = place ? wl_after_root(call, place - up) : WL_NOBODY;
    cursor->children = MIN(2, (call->size - 1 - place) / width);
}

static gint32 binary_child(const WlCall *call, G_GNUC_UNUSED const WlCursor *cursor, guint32 index)
{
    return wl_member_at(call, (gint64)highest_bit(wl_from_root(call) + 1) * (index + 1));
}

static gint64 first_doubling(guint32 place)
{
    return place ? 2 * (gint64)highest_bit(place) : 1;
}

static void locate_in_doubling(const WlCall *call, WlCursor *cursor)
{
    guint32 place = wl_from_root(call);
    cursor->parent = place ? wl_after_root(call, place - highest_bit(place)) : WL_NOBODY;
    cursor->children = 0;
    while (place + (first_doubling(place) << cursor->children) < call->size)
        cursor->children++;
}

static gint32 doubling_child(const WlCall *call, G_GNUC_UNUSED const WlCursor *cursor,
                             guint32 index)
{
    return wl_member_at(call, first_doubling(wl_from_root(call)) << index);
}

/* The value of the lowest digit of a place that is not 0, when it is written in the radix. */
static guint32 lowest_weight(guint32 place, guint32 radix)
{
    guint32 weight = 1;
    for (; place % radix == 0; place /= radix)
        weight *= radix;
    return weight;
}

guint32 wl_knomial_subtree(const WlCall *call, guint32 place)
{
    return place ? MIN(lowest_weight(place, wl_radix(call)), call->size - place) : call->size;
}

static void locate_in_knomial(const WlCall *call, WlCursor *cursor)
{
    guint32 place = wl_from_root(call), radix = wl_radix(call);
    guint32 subtree = wl_knomial_subtree(call, place);
    cursor->parent = WL_NOBODY;
    if (place) {
        guint32 weight = lowest_weight(place, radix);
        cursor->parent = wl_after_root(call, place - place / weight % radix * weight);
    }
    cursor->children = 0;
    for (guint32 farthest = subtree - 1; farthest; farthest /= radix)
        cursor->children += MIN(radix - 1, farthest);
}

static gint32 near_child(const WlCall *call, G_GNUC_UNUSED const WlCursor *cursor, guint32 index)
{
    guint32 radix = wl_radix(call);
    gint64 weight = 1;
    for (; index >= radix - 1; index -= radix - 1)
        weight *= radix;
    return wl_member_at(call, weight * (index + 1));
}

/* Level by level from the farthest, which alone may be short, and in rising order within each. */
static gint32 far_child(const WlCall *call, const WlCursor *cursor, guint32 index)
{
    guint32 in_level = wl_radix(call) - 1;
    guint32 level_start = (cursor->children - 1) / in_level * in_level;
    guint32 in_farthest = cursor->children - level_start;
    if (index >= in_farthest) {
        level_start -= ((index - in_farthest) / in_level + 1) * in_level;
        index = (index - in_farthest) % in_level;
    }
    return near_child(call, cursor, level_start + index);
}

/* The last of a run of members is its top. Under it are the later half of the rest and then the
 * earlier half, so that sums keep the members' order. `part` holds the second child. */
static void locate_in_order(const WlCall *call, WlCursor *cursor)
{
    guint32 first = 0, count = call->size;
    cursor->parent = WL_NOBODY;
    while (call->member != first + count - 1) {
        cursor->parent = (gint32)(first + count - 1);
        gboolean is_later = call->member >= first + count / 2;
        first += is_later ? count / 2 : 0;
        count = is_later ? count - count / 2 - 1 : count / 2;
    }
    cursor->children = MIN(2, count - 1);
    cursor->part = first + count / 2 - 1;
}

static gint32 in_order_child(const WlCall *call, const WlCursor *cursor, guint32 index)
{
    return (gint32)(index ? cursor->part : call->member - 1);
}

const WlTreeShape WL_SHAPE_FLAT = {.locate = locate_flat, .child = flat_child};
const WlTreeShape WL_SHAPE_CHAINS = {.locate = locate_in_chains, .child = chain_child};
const WlTreeShape WL_SHAPE_BINARY = {.locate = locate_in_binary, .child = binary_child};
const WlTreeShape WL_SHAPE_BINARY_IN_TURN = {locate_in_binary, binary_child, .sends_in_turn = TRUE};
const WlTreeShape WL_SHAPE_DOUBLING = {.locate = locate_in_doubling, .child = doubling_child};
const WlTreeShape WL_SHAPE_NEAR_FIRST = {.locate = locate_in_knomial, .child = near_child};
const WlTreeShape WL_SHAPE_FAR_FIRST = {.locate = locate_in_knomial, .child = far_child};
const WlTreeShape WL_SHAPE_FAR_FIRST_IN_TURN = {locate_in_knomial, far_child,
                                                .sends_in_turn = TRUE};
static const WlTreeShape IN_ORDER = {.locate = locate_in_order, .child = in_order_child};

const WlAlgorithm WL_LINEAR_BCAST = {.step = wl_tree_down_step, .shape = &WL_SHAPE_FLAT};
const WlAlgorithm WL_LINEAR_REDUCE = {.step = wl_linear_reduce_step};
const WlAlgorithm WL_BINOMIAL_BCAST = {
    .step = wl_tree_down_step, .shape = &WL_SHAPE_FAR_FIRST_IN_TURN, .radix = 2};
const WlAlgorithm WL_BINOMIAL_REDUCE = {
    .step = wl_tree_up_step, .shape = &WL_SHAPE_NEAR_FIRST, .radix = 2};
const WlAlgorithm WL_KNOMIAL_BCAST = {.step = wl_tree_down_step, .shape = &WL_SHAPE_FAR_FIRST};
const WlAlgorithm WL_KNOMIAL_REDUCE = {.step = wl_tree_up_step, .shape = &WL_SHAPE_NEAR_FIRST};

static void begin(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor)
{
    if (!wl_flow_has_begun(cursor))
        wl_flow_begin(call, shape, cursor, wl_vector(call),
                      wl_segment(call, wl_setting(call, WL_KEY_SEGMENT)));
}

gboolean wl_tree_down_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    begin(call, call->choice.algorithm->shape, cursor);
    return wl_flow_down(call, call->choice.algorithm->shape, cursor, step);
}

/* A leaf with more segments than the window keeps that many synchronous sends under way. */
static gboolean go_up(const WlCall *call, const WlTreeShape *shape, WlCursor *cursor, WlStep *step)
{
    begin(call, shape, cursor);
    if (!wl_flow_up(call, shape, cursor, step))
        return FALSE;
    guint32 window = wl_setting(call, WL_KEY_WINDOW);
    if (window && !cursor->children && call->bytes &&
        (call->bytes - 1) / cursor->segment >= window) {
        step->flags = WL_OP_SYNCHRONOUS;
        step->slack = window - 1;
    }
    return TRUE;
}

gboolean wl_tree_up_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    return go_up(call, call->choice.algorithm->shape, cursor, step);
}

/* The sum ends at the last member, which hands it to the root. */
gboolean wl_in_order_binary_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    if (go_up(call, &IN_ORDER, cursor, step))
        return TRUE;
    guint32 top = call->size - 1;
    if (call->root == top || cursor->turn++)
        return FALSE;
    if (call->member == top)
        wl_send_range(step, (gint32)call->root, wl_vector(call));
    else if (call->member == call->root)
        step->from = (gint32)top;
    return TRUE;
}
