/* Allreduce on two binary trees, each with half of the vector (Sanders, Speck and Traeff, 2009).
 * Sums go up while results come down. The first tree has its leaves at the odd nodes:
 *
 *     0 - 4 - 2 - 1
 *         |   + - 3
 *         + - 6 - 5
 *             + - 7
 *
 * The second is its mirror image, or is moved along by one if the count is odd, so that a node
 * sends and receives 2 n bytes at most. If the call has a layout, a node's members hang in a chain
 * from the one that is in the tree. Even channels use the first tree, and odd ones the second. */
#include "base/random.h"
#include "mpi/coll/channels.h"
#include "mpi/coll/flow.h"

static guint32 channel_of(const WlCursor *cursor)
{
    return cursor->strand / 2U;
}

static guint32 place_of(guint32 nodes, guint32 channel, guint32 node)
{
    return channel % 2 == 0 ? node : nodes % 2 ? (node + nodes - 1) % nodes : nodes - 1 - node;
}

static guint32 node_at(guint32 nodes, guint32 channel, guint32 place)
{
    return channel % 2 == 0 ? place : nodes % 2 ? (place + 1) % nodes : nodes - 1 - place;
}

static gint32 head_at(const WlCall *call, guint32 channel, guint32 place)
{
    guint32 node = node_at(wl_node_count(call), channel, place);
    return wl_course_member(call, wl_tree_course(call, channel), wl_node_run(call, node).start);
}

/* Lists a member's children, the next in its node first. Returns their number. */
static guint32 list_children(const WlCall *call, guint32 channel, gint32 children[3])
{
    guint32 nodes = wl_node_count(call), node = wl_node_of(call, call->member), count = 0;
    guint32 position = wl_course_position(call, wl_tree_course(call, channel), call->member);
    WlNodeRun run = wl_node_run(call, node);
    if (position + 1 < run.start + run.count)
        children[count++] = wl_course_member(call, wl_tree_course(call, channel), position + 1);
    if (position > run.start || nodes == 1)
        return count;
    guint32 place = place_of(nodes, channel, node);
    guint32 reach = (place ? place & (0 - place) : 1U << wl_rounds(nodes)) / 2;
    if (place && reach)
        children[count++] = head_at(call, channel, place - reach);
    while (place + reach >= nodes)
        reach /= 2;
    if (reach)
        children[count++] = head_at(call, channel, place + reach);
    return count;
}

static guint32 place_above(guint32 nodes, guint32 place)
{
    guint32 bit = place & (0 - place), above = (place ^ bit) | 2 * bit;
    return above < nodes ? above : place ^ bit;
}

static gint32 parent_of(const WlCall *call, guint32 channel)
{
    guint32 nodes = wl_node_count(call), node = wl_node_of(call, call->member);
    guint32 position = wl_course_position(call, wl_tree_course(call, channel), call->member);
    if (position > wl_node_run(call, node).start)
        return wl_course_member(call, wl_tree_course(call, channel), position - 1);
    guint32 place = place_of(nodes, channel, node);
    return place ? head_at(call, channel, place_above(nodes, place)) : WL_NOBODY;
}

static void locate(const WlCall *call, WlCursor *cursor)
{
    gint32 children[3];
    cursor->parent = parent_of(call, channel_of(cursor));
    cursor->children = list_children(call, channel_of(cursor), children);
}

static gint32 child(const WlCall *call, const WlCursor *cursor, guint32 index)
{
    gint32 children[3] = {WL_NOBODY, WL_NOBODY, WL_NOBODY};
    list_children(call, channel_of(cursor), children);
    return children[index];
}

static const WlTreeShape SHAPE = {locate, child, .reflects = TRUE};

gboolean wl_double_tree_flow(const WlCall *call, WlCursor *cursor, WlStep *step, WlBytes segment)
{
    if (!wl_flow_has_begun(cursor))
        wl_flow_begin(
            call, &SHAPE, cursor,
            wl_piece(wl_vector(call), wl_element(call), cursor->strands / 2, channel_of(cursor)),
            segment);
    step->channel = (guint8)channel_of(cursor);
    if (cursor->strand % 2 == 0)
        return wl_flow_up(call, &SHAPE, cursor, step);
    return cursor->parent != WL_NOBODY && wl_flow_down(call, &SHAPE, cursor, step);
}

guint32 wl_double_tree_strands(const WlCall *call)
{
    return wl_elements(call) > 1 ? 4 : 2;
}

gboolean wl_double_tree_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    return wl_double_tree_flow(call, cursor, step,
                               wl_segment(call, wl_setting(call, WL_KEY_SEGMENT)));
}

/* In each tree: the node's depth, and the number of nodes under it. A root has one child, and so
 * more of its NIC to spare as a leaf of the other tree. That sets the nodes near it apart, and
 * those above it. */
guint64 wl_double_tree_place(const WlCall *call)
{
    enum { NEAR_ROOT = 4 };
    guint32 nodes = wl_node_count(call), node = wl_node_of(call, call->member);
    guint64 digest = node < NEAR_ROOT || node + NEAR_ROOT >= nodes ? node + 1 : 0;
    for (guint32 tree = 0; tree < 2; tree++) {
        guint32 place = place_of(nodes, tree, node);
        guint32 reach = place & (0 - place), depth = 0;
        guint64 under = place ? reach - 1 + MIN(reach - 1, nodes - 1 - place) : nodes - 1;
        guint32 root = place_of(nodes, tree, node_at(nodes, !tree, 0));
        gboolean is_above_root = root + reach > place && root < place + reach;
        for (; place; place = place_above(nodes, place))
            depth++;
        digest = wl_random(digest, under << 32 | depth << 1 | (guint32)is_above_root);
    }
    return digest;
}
