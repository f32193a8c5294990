/* Alltoalls, and the reduce_scatter that is a pairwise alltoall with additions.
 *
 *   pairwise   (P - 1) (latency + one block)
 *   Bruck      ceil(log2 P) (latency + P / 2 blocks), and copies (Bruck et al., 1997)
 */
#include "mpi/coll/steps.h"

static WlBytes block_between(const WlCall *call, gint32 source, gint32 target)
{
    if (call->rows) {
        const WlSentRow *row = &call->rows[source];
        return row->counts ? row->counts[target] : row->bytes;
    }
    WlBytes senders = call->bounds ? call->bounds[source + 1] - call->bounds[source] : 1;
    return senders * wl_blocks(call, (guint32)target, 1);
}

static void send_block(const WlCall *call, WlStep *step, gint32 to)
{
    step->to = to;
    step->bytes = block_between(call, (gint32)call->member, to);
}

static void copy_own_block(const WlCall *call, const WlCursor *cursor, WlStep *step)
{
    if (cursor->index == 0 && cursor->strand == 0)
        step->copied = block_between(call, (gint32)call->member, (gint32)call->member);
}

/* All receives, and then all sends. An alltoall's members each start at their own neighbours; an
 * alltoallv's all start at member 0. */
gboolean wl_linear_alltoall_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    guint32 others = call->size - 1;
    if (cursor->index >= 2 * others)
        return FALSE;
    gboolean sends = cursor->index >= others;
    guint32 turn = sends ? cursor->index - others : cursor->index;
    gint32 peer = call->collective == WL_ALLTOALLV
                      ? wl_other_than(call->member, turn)
                      : wl_member_at(call, sends ? -(gint64)turn - 1 : turn + 1);
    copy_own_block(call, cursor, step);
    if (sends)
        send_block(call, step, peer);
    else
        step->from = peer;
    step->spared = WL_SPARE_ALL;
    return TRUE;
}

guint32 wl_throttled_alltoall_strands(G_GNUC_UNUSED const WlCall *call)
{
    return 2;
}

/* One strand receives and the other sends; each posts the next when any in its window ends. */
gboolean wl_throttled_alltoall_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    gint64 distance = (gint64)cursor->index + 1;
    if (distance >= call->size)
        return FALSE;
    copy_own_block(call, cursor, step);
    if (cursor->strand)
        send_block(call, step, wl_member_at(call, -distance));
    else
        step->from = wl_member_at(call, distance);
    guint32 window = wl_setting(call, WL_KEY_WINDOW);
    step->slack = window ? window - 1 : G_MAXUINT32;
    return TRUE;
}

/* In step k, to the member k after and from the one k before. */
gboolean wl_pairwise_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    gint64 distance = (gint64)cursor->index + 1;
    if (distance >= call->size)
        return FALSE;
    gint32 to = wl_member_at(call, distance);
    step->from = wl_member_at(call, -distance);
    if (call->collective == WL_REDUCE_SCATTER) {
        wl_send_blocks(call, step, to, to, 1);
        step->reduced = wl_own_block(call);
        step->copied = distance == 1 ? step->reduced : 0;
    } else {
        send_block(call, step, to);
        copy_own_block(call, cursor, step);
    }
    return TRUE;
}

/* The blocks whose whole way has this bit set; they have come as far as its lower bits say. */
static WlBytes bruck_bytes(const WlCall *call, guint32 bit)
{
    if (!call->rows && !call->bounds)
        return call->bytes *
               (call->size / (2 * bit) * bit + MAX(call->size % (2 * bit), bit) - bit);
    WlBytes sum = 0;
    for (guint32 way = bit; way < call->size; way = (way + 1) | bit) {
        gint32 source = wl_member_at(call, -(gint64)(way & (bit - 1)));
        sum += block_between(call, source, wl_member_after(call, (guint32)source, way));
    }
    return sum;
}

/* The blocks are turned before and after, and each round's are packed and unpacked. `end` holds the
 * bytes of the round before, and `segment` those of all the member's blocks. */
gboolean wl_bruck_alltoall_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    guint32 rounds = wl_rounds(call->size);
    if (cursor->index == 0) {
        WlBytes senders =
            call->bounds ? call->bounds[call->member + 1] - call->bounds[call->member] : 1;
        cursor->end = cursor->segment = senders * wl_blocks(call, 0, call->size);
    }
    /* About half of the blocks are unpacked, and half packed. The ends turn them all. */
    step->packed = cursor->index == 0 || cursor->index >= rounds ? call->size * 3 / 2 : call->size;
    if (cursor->index >= rounds) {
        step->copied = cursor->end + cursor->segment;
        return cursor->index == rounds;
    }
    guint32 distance = 1U << cursor->index;
    step->to = wl_member_at(call, distance);
    step->from = wl_member_at(call, -(gint64)distance);
    step->bytes = bruck_bytes(call, distance);
    step->copied = cursor->end + step->bytes;
    cursor->end = step->bytes;
    return TRUE;
}
