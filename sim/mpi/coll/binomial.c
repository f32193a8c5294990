/* Collectives on a binomial tree. Counted from the root, a member's parent is itself without its
 * lowest bit, and its children are itself plus each lower bit:
 *
 *     0 - 1
 *     + - 2 - 3
 *     + - 4 - 5
 *         + - 6 - 7
 *
 * Cost: ceil(log2 P) latencies, plus n bytes in each round for bcast and reduce, or (P - 1) n in
 * all for scatter and gather. Scatter with allgather (van de Geijn) moves 2 n (P - 1) / P. */
#include "mpi/coll/algorithm.h"

static guint32 from_root(const WlCall *call)
{
    return (call->member + call->size - call->root) % call->size;
}

static guint32 lowest_bit(guint32 place)
{
    return place & (0 - place);
}

static gboolean has_child(const WlCall *call, guint32 distance)
{
    guint32 place = from_root(call);
    return (place == 0 || distance < lowest_bit(place)) && place + distance < call->size;
}

/* How many members are in the subtree under one that is not the root. */
static guint32 subtree(const WlCall *call, guint32 place)
{
    return MIN(lowest_bit(place), call->size - place);
}

gboolean wl_binomial_down_step(const WlCall *call, guint32 index, WlStep *step)
{
    guint32 rounds = wl_rounds(call->size);
    guint32 place = from_root(call);
    if (index == 0 && place)
        step->from = wl_member_at(call, -(gint64)lowest_bit(place));
    if (index == 0 || index > rounds)
        return index == 0;
    guint32 distance = 1U << (rounds - index);
    if (has_child(call, distance)) {
        step->to = wl_member_at(call, distance);
        step->bytes =
            call->bytes * (call->collective == WL_SCATTER ? subtree(call, place + distance) : 1);
    }
    return TRUE;
}

gboolean wl_binomial_up_step(const WlCall *call, guint32 index, WlStep *step)
{
    guint32 rounds = wl_rounds(call->size);
    guint32 place = from_root(call);
    if (index < rounds && has_child(call, 1U << index)) {
        step->from = wl_member_at(call, (gint64)1 << index);
        step->reduced = call->collective == WL_REDUCE ? call->bytes : 0;
    } else if (index == rounds && place) {
        step->to = wl_member_at(call, -(gint64)lowest_bit(place));
        step->bytes = call->bytes * (call->collective == WL_GATHER ? subtree(call, place) : 1);
    }
    return index <= rounds;
}

gboolean wl_scatter_allgather_step(const WlCall *call, guint32 index, WlStep *step)
{
    guint32 place = from_root(call);
    guint32 rounds = wl_rounds(call->size);
    if (wl_binomial_down_step(call, index, step)) {
        guint32 child = step->to == WL_NOBODY ? 0 : place + (1U << (rounds - index));
        step->bytes = wl_pieces(call->bytes, call->size, child, subtree(call, child));
        return TRUE;
    }
    guint32 lap = index - rounds - 1;
    if (lap >= call->size - 1)
        return FALSE;
    step->to = wl_member_at(call, 1);
    step->from = wl_member_at(call, -1);
    step->bytes = wl_pieces(call->bytes, call->size, (place + call->size - lap) % call->size, 1);
    return TRUE;
}
