/* Broadcast and reduce in which each side of a binary tree carries half of the vector. The members
 * at odd places have the first half, and each swaps with its neighbour, which has the second. If
 * the last has no neighbour, it deals with the root. A reduce is the broadcast run backwards. */
#include "mpi/coll/flow.h"

static WlRange half(const WlCall *call, guint32 side)
{
    return wl_piece(wl_vector(call), wl_element(call), 2, side);
}

static guint32 own_side(const WlCall *call)
{
    return (wl_from_root(call) + 1) % 2;
}

static WlBytes segment_of(const WlCall *call)
{
    WlBytes setting = wl_setting(call, WL_KEY_SEGMENT), element = wl_element(call);
    return setting ? MAX(1, setting / element) * element : call->bytes;
}

static gboolean is_unpaired(const WlCall *call)
{
    return call->size % 2 == 0 && wl_from_root(call) == call->size - 1;
}

static gint32 partner(const WlCall *call)
{
    return wl_member_at(call, own_side(call) ? -1 : 1);
}

const char *wl_split_binary_fallback(const WlCall *call, const WlChoice *choice)
{
    gboolean is_short =
        wl_count(call) < 2 || choice->settings[WL_KEY_SEGMENT] > half(call, 1).bytes;
    return is_short ? "pipeline" : NULL;
}

/* The root's next segment of either half, in turn. Returns FALSE when both are through. */
static gboolean deal(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    if (cursor->offset >= half(call, 0).bytes)
        return FALSE;
    guint32 side = cursor->turn;
    WlRange segment = wl_range_part(half(call, side), cursor->offset, segment_of(call));
    if (segment.bytes && side + 1 < call->size)
        wl_send_range(step, wl_member_at(call, side + 1), segment);
    cursor->offset += side * segment_of(call);
    cursor->turn ^= 1;
    return TRUE;
}

gboolean wl_split_binary_down_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    gboolean is_root = call->member == call->root;
    if (!is_root && !wl_flow_has_begun(cursor))
        wl_flow_begin(call, &WL_SHAPE_BINARY_IN_TURN, cursor, half(call, own_side(call)),
                      segment_of(call));
    if (is_root ? deal(call, cursor, step)
                : wl_flow_down(call, &WL_SHAPE_BINARY_IN_TURN, cursor, step))
        return TRUE;
    if (cursor->part++ || (is_root && call->size % 2))
        return FALSE;
    if (!is_unpaired(call))
        wl_send_range(step, partner(call), half(call, own_side(call)));
    if (!is_root)
        step->from = partner(call);
    return TRUE;
}

/* The root takes each half in a strand of its own. */
guint32 wl_split_binary_strands(const WlCall *call)
{
    return call->member == call->root && call->size > 2 ? 2 : 1;
}

static void locate_side(G_GNUC_UNUSED const WlCall *call, WlCursor *cursor)
{
    cursor->parent = WL_NOBODY;
    cursor->children = 1;
}

static gint32 side_child(const WlCall *call, const WlCursor *cursor, G_GNUC_UNUSED guint32 index)
{
    return wl_member_at(call, cursor->strand + 1);
}

static const WlTreeShape ONE_SIDE = {.locate = locate_side, .child = side_child};

gboolean wl_split_binary_up_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    gboolean is_root = call->member == call->root;
    const WlTreeShape *shape = is_root ? &ONE_SIDE : &WL_SHAPE_BINARY;
    if (wl_flow_has_begun(cursor))
        return wl_flow_up(call, shape, cursor, step);
    wl_flow_begin(call, shape, cursor, half(call, is_root ? cursor->strand : own_side(call)),
                  segment_of(call));
    if (!is_root)
        wl_send_range(step, partner(call), half(call, 1 - own_side(call)));
    if (is_root ? call->size % 2 == 0 && cursor->strand == 0 : !is_unpaired(call)) {
        step->from = partner(call);
        step->reduced = half(call, own_side(call)).bytes;
    }
    return TRUE;
}
