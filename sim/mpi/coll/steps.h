/* The algorithms' functions, and the arithmetic that they share. */
#pragma once
#include "mpi/coll/algorithm.h"
#include "workload/op.h"

WlStepFunction wl_linear_barrier_step, wl_double_ring_step, wl_doubling_barrier_step,
    wl_dissemination_step;
WlStepFunction wl_tree_down_step, wl_tree_up_step, wl_in_order_binary_step;
WlStepFunction wl_split_binary_down_step, wl_split_binary_up_step;
WlStepFunction wl_scatter_ring_step, wl_scatter_doubling_step;
WlStepFunction wl_linear_reduce_step, wl_linear_gather_step, wl_handshake_gather_step,
    wl_synchronous_gather_step, wl_linear_scatter_step, wl_synchronous_scatter_step,
    wl_throttled_scatter_step;
WlStepFunction wl_tree_gather_step, wl_tree_scatter_step;
WlStepFunction wl_recursive_doubling_step, wl_rabenseifner_step, wl_halving_step, wl_butterfly_step;
WlStepFunction wl_ring_allreduce_step, wl_ring_reduce_scatter_step, wl_ring_allgather_step;
WlStepFunction wl_bruck_allgather_step, wl_doubling_allgather_step, wl_neighbour_step,
    wl_direct_allgather_step;
WlStepFunction wl_linear_alltoall_step, wl_throttled_alltoall_step, wl_pairwise_step,
    wl_bruck_alltoall_step;
WlStepFunction wl_linear_scan_step, wl_doubling_scan_step;
WlStepFunction wl_double_tree_step, wl_sharp_step, wl_nccl_ring_step, wl_nccl_chain_step,
    wl_nccl_tree_step, wl_nvls_step;

WlStageFunction wl_linear_allreduce_stage, wl_tree_allreduce_stage, wl_reduce_bcast_stage,
    wl_gather_bcast_stage, wl_reduce_scatterv_stage, wl_node_stage;

WlStrandCount wl_split_binary_strands, wl_throttled_alltoall_strands, wl_double_tree_strands,
    wl_nccl_channels, wl_nccl_tree_strands, wl_nvls_channels;

WlPlaceFunction wl_nccl_ring_place, wl_double_tree_place;

WlFallback wl_split_binary_fallback, wl_scatter_allgather_fallback, wl_rabenseifner_fallback,
    wl_ring_fallback, wl_segmented_ring_fallback, wl_doubling_allgather_fallback,
    wl_neighbour_fallback, wl_nvls_fallback;

/* Whether mpi.nccl.trains is on, and an NVLS channel's buffer never makes it wait. */
gboolean wl_nvls_keeps_flowing(const WlSystem *system);

/* The rounds of doubling that it takes to cover that many members. */
static inline guint32 wl_rounds(guint32 size)
{
    return g_bit_storage(size - 1);
}

static inline gboolean wl_is_power_of_two(guint32 size)
{
    return (size & (size - 1)) == 0;
}

/* The member `distance` places after another, round the ring; it may be from -size to size. */
static inline gint32 wl_member_after(const WlCall *call, guint32 member, gint64 distance)
{
    gint64 place = member + distance;
    return (gint32)(place < 0             ? place + call->size
                    : place >= call->size ? place - call->size
                                          : place);
}

static inline gint32 wl_member_at(const WlCall *call, gint64 distance)
{
    return wl_member_after(call, call->member, distance);
}

/* A member's place, counted from the root, and the member at such a place. */
static inline guint32 wl_from_root(const WlCall *call)
{
    return (guint32)wl_member_at(call, -(gint64)call->root);
}

static inline gint32 wl_after_root(const WlCall *call, guint32 place)
{
    return wl_member_after(call, call->root, place);
}

/* The members other than one, in order. */
static inline gint32 wl_other_than(guint32 member, guint32 index)
{
    return (gint32)(index + (index >= member));
}

static inline guint32 wl_setting(const WlCall *call, WlChoiceKey key)
{
    return call->choice.settings[key];
}

static inline guint32 wl_radix(const WlCall *call)
{
    guint32 fixed = call->choice.algorithm->radix;
    return fixed ? fixed : wl_setting(call, WL_KEY_RADIX);
}

/* A vector is cut between elements: 4-byte floats, or bytes if it is no whole number of those. */
static inline WlBytes wl_element(const WlCall *call)
{
    return call->is_one_element ? call->bytes : call->bytes % 4 ? 1 : 4;
}

static inline WlBytes wl_elements(const WlCall *call)
{
    return call->is_one_element ? 1 : call->bytes % 4 ? call->bytes : call->bytes / 4;
}

/* What a library would take for the count, in choosing: a last, short element is one more. */
static inline WlBytes wl_count(const WlCall *call)
{
    return call->is_one_element ? 1 : (call->bytes + 3) / 4;
}

typedef struct {
    WlBytes offset, bytes;
} WlRange;

static inline WlRange wl_vector(const WlCall *call)
{
    return (WlRange){0, call->bytes};
}

/* What there is of a range from `offset` into it, up to `bytes`. */
static inline WlRange wl_range_part(WlRange whole, WlBytes offset, WlBytes bytes)
{
    offset = MIN(offset, whole.bytes);
    return (WlRange){whole.offset + offset, MIN(bytes, whole.bytes - offset)};
}

/* One of the pieces of a range, of which the first ones are longer by an element. */
static inline WlRange wl_piece(WlRange whole, WlBytes element, WlBytes pieces, WlBytes index)
{
    WlBytes count = whole.bytes / element;
    WlBytes least = count / pieces, longer = count % pieces;
    return (WlRange){whole.offset + (least * index + MIN(index, longer)) * element,
                     (least + (index < longer)) * element};
}

/* The segment setting to the nearest element; the whole vector if it is off or less than one. */
WlBytes wl_segment(const WlCall *call, guint32 setting);

/* The bytes in `count` members' blocks from `first` on, counting round. */
WlBytes wl_uneven_blocks(const WlCall *call, guint32 first, guint32 count);

static inline WlBytes wl_blocks(const WlCall *call, guint32 first, guint32 count)
{
    return call->counts || call->bounds ? wl_uneven_blocks(call, first, count)
                                        : call->bytes * count;
}

static inline WlBytes wl_own_block(const WlCall *call)
{
    return wl_blocks(call, call->member, 1);
}

static inline void wl_send_range(WlStep *step, gint32 to, WlRange range)
{
    step->to = to;
    step->offset = range.offset;
    step->bytes = range.bytes;
}

static inline void wl_send_blocks(const WlCall *call, WlStep *step, gint32 to, gint32 first,
                                  guint32 count)
{
    step->to = to;
    step->first = (guint32)first;
    step->blocks = count;
    step->bytes = wl_blocks(call, step->first, count);
}

/* Posts the next receive, if it is from anybody, and waits only for the one before it. */
static inline void wl_receive_ahead(WlCursor *cursor, WlStep *step, gint32 from)
{
    cursor->parity ^= 1;
    step->from = from;
    step->receive_group = WL_GROUP_EVEN + cursor->parity;
    step->spared = (guint8)(WL_SPARE_MAIN | 1 << step->receive_group);
}
