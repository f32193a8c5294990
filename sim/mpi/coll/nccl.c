/* NCCL's rings and trees. The data is divided among channels, which run at once. A connection has a
 * buffer of 8 steps, so a sender goes on until that is full; a message is a step, or for the Simple
 * protocol's rings a slice of two, of which two make a chunk.
 *
 * Sizes and thresholds are those of NCCL 2.27 (src/enqueue.cc, src/graph/tuning.cc). Left out: its
 * split of a tree's traffic over two GPUs. */
#include "mpi/coll/channels.h"
#include "mpi/coll/flow.h"

enum { BUFFER_STEPS = 8, SLICE_STEPS = 2, CHUNK_STEPS = 4, ALIGNMENT = 16, LEAST_SLICE = 32 << 10 };

static const struct {
    WlBytes step;           /* payload */
    WlBytes least_for_each; /* channel: its threads, times the bytes that are worth a thread */
} PROTOCOLS[WL_FRAMINGS] = {
    [WL_FRAMING_LL] = {(512 << 10) / BUFFER_STEPS / 2, (WlBytes)512 * 8},
    [WL_FRAMING_LL128] = {(WlBytes)4915200 / BUFFER_STEPS / 128 * 120, (WlBytes)640 * 8},
    [WL_FRAMING_SIMPLE] = {(4 << 20) / BUFFER_STEPS, (WlBytes)512 * 64},
};

static WlFraming protocol_of(const WlCall *call)
{
    return (WlFraming)wl_setting(call, WL_KEY_PROTOCOL);
}

static guint32 channels_for(const WlCall *call, WlBytes least_for_each)
{
    guint32 most = wl_setting(call, WL_KEY_CHANNELS);
    WlBytes worthwhile = (wl_has_blocks(call) ? call->total : call->bytes) / least_for_each;
    return (guint32)CLAMP(worthwhile, 1, most ? most : WL_CHANNELS_PER_RING);
}

guint32 wl_nccl_channels(const WlCall *call)
{
    return channels_for(call, PROTOCOLS[protocol_of(call)].least_for_each *
                                  (protocol_of(call) == WL_FRAMING_LL ? call->size : 1));
}

guint32 wl_nccl_tree_strands(const WlCall *call)
{
    return 2 * channels_for(call, PROTOCOLS[protocol_of(call)].least_for_each);
}

static WlBytes aligned(WlBytes bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static WlBytes chunk_of(const WlCall *call, guint32 steps)
{
    guint32 setting = wl_setting(call, WL_KEY_SEGMENT);
    return setting ? aligned(setting) : PROTOCOLS[protocol_of(call)].step * steps;
}

/* Among hosts, channel c crosses the network from a node's member c, counting round, and so by NIC
 * c. */
static void put_on_channel(const WlCall *call, guint32 channel, WlCourse course,
                           guint32 message_steps, WlStep *step)
{
    guint32 on_node = wl_node_run(call, wl_node_of(call, call->member)).count;
    step->channel = (guint8)channel;
    step->nic =
        call->rings ? call->rings->each[course.ring].nic : (guint8)(channel - channel % on_node);
    step->framing = (guint8)protocol_of(call);
    if (step->to != WL_NOBODY)
        step->slack = BUFFER_STEPS / message_steps - 1;
}

static gint32 ring_member(const WlCall *call, const WlCursor *cursor, gint64 distance)
{
    WlCourse course = wl_ring_course(call, cursor->strand);
    guint32 position = wl_course_position(call, course, call->member);
    return wl_course_member(call, course, (guint32)wl_member_after(call, position, distance));
}

/* A channel's share of a vector or a block. */
static WlRange share_of(WlBytes bytes, const WlCursor *cursor)
{
    WlBytes each = aligned((bytes + cursor->strands - 1) / cursor->strands);
    return wl_range_part((WlRange){0, bytes}, cursor->strand * each, each);
}

/* A broadcast goes round the ring from the root, and a reduce comes round to it. */
static gint32 chain_child(const WlCall *call, const WlCursor *cursor, G_GNUC_UNUSED guint32 index)
{
    return ring_member(call, cursor, call->collective == WL_BCAST ? 1 : -1);
}

static void locate_in_chain(const WlCall *call, WlCursor *cursor)
{
    cursor->parent = call->member == call->root
                         ? WL_NOBODY
                         : ring_member(call, cursor, call->collective == WL_BCAST ? -1 : 1);
    cursor->children = chain_child(call, cursor, 0) != (gint32)call->root;
}

static const WlTreeShape CHAIN = {.locate = locate_in_chain, .child = chain_child};

gboolean wl_nccl_chain_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    if (!wl_flow_has_begun(cursor))
        wl_flow_begin(call, &CHAIN, cursor, share_of(call->bytes, cursor), chunk_of(call, 1));
    gboolean goes_on = call->collective == WL_BCAST ? wl_flow_down(call, &CHAIN, cursor, step)
                                                    : wl_flow_up(call, &CHAIN, cursor, step);
    put_on_channel(call, cursor->strand, wl_ring_course(call, cursor->strand), 1, step);
    return goes_on;
}

/* LL128 halves its chunks until there are enough to fill the tree. */
static WlBytes tree_chunk(const WlCall *call, guint32 channels)
{
    WlBytes chunk = chunk_of(call, 1);
    if (protocol_of(call) != WL_FRAMING_LL128 || wl_setting(call, WL_KEY_SEGMENT))
        return chunk;
    double ppn = (double)call->size / wl_node_count(call);
    double depth = g_bit_storage(wl_node_count(call)) + 0.1 * ppn;
    for (WlBytes chunks = call->bytes / (channels * chunk);
         chunk > (32 << 10) && (double)chunks < depth * (chunk > (128 << 10) ? 64 : 16) / ppn;
         chunks = call->bytes / (channels * chunk))
        chunk /= 2;
    return aligned(chunk);
}

gboolean wl_nccl_tree_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    WlBytes chunk = wl_flow_has_begun(cursor) ? 0 : tree_chunk(call, cursor->strands / 2U);
    gboolean goes_on = wl_double_tree_flow(call, cursor, step, chunk);
    put_on_channel(call, step->channel, wl_tree_course(call, step->channel), 1, step);
    return goes_on;
}

/* A ring goes over its share in loops, from `offset` to `end`. In each it handles a chunk of
 * `segment` bytes at every `turn`, and `part` is the slice. */
enum { STARTING, RECEIVING, SENDING, OVER };

static gboolean is_simple(const WlCall *call)
{
    return protocol_of(call) == WL_FRAMING_SIMPLE;
}

static guint32 last_turn(const WlCall *call)
{
    return wl_has_blocks(call) ? call->size - 1 : 2 * (call->size - 1);
}

static WlBytes loop_bytes(const WlCall *call, const WlCursor *cursor)
{
    return wl_has_blocks(call) ? cursor->segment : cursor->segment * call->size;
}

static WlBytes slice_bytes(const WlCall *call, const WlCursor *cursor)
{
    return is_simple(call) ? MAX(LEAST_SLICE, aligned(cursor->segment / 2)) : cursor->segment;
}

static void begin_loop(const WlCall *call, WlCursor *cursor)
{
    WlBytes left = cursor->end - cursor->offset;
    WlBytes enough = aligned(wl_has_blocks(call) ? left : (left + call->size - 1) / call->size);
    cursor->segment = MIN(enough, chunk_of(call, is_simple(call) ? CHUNK_STEPS : 1));
    cursor->turn = 0;
    cursor->phase = left > 0 ? SENDING : OVER;
}

static WlBytes longest_share(const WlCall *call, const WlCursor *cursor)
{
    if (!wl_has_blocks(call) || (!call->counts && !call->bounds))
        return share_of(call->bytes, cursor).bytes;
    WlBytes longest = 0;
    for (guint32 member = 0; member < call->size; member++)
        longest = MAX(longest, share_of(wl_blocks(call, member, 1), cursor).bytes);
    return longest;
}

static WlRange this_slice(const WlCall *call, const WlCursor *cursor, WlStep *step)
{
    gboolean gathers = call->collective == WL_ALLGATHER || call->collective == WL_ALLGATHERV;
    gint64 behind = (cursor->turn + !gathers) % call->size;
    guint32 owner = (guint32)ring_member(call, cursor, -behind);
    WlRange chunk;
    if (wl_has_blocks(call)) {
        step->first = owner;
        step->blocks = 1;
        chunk = wl_range_part(share_of(wl_blocks(call, owner, 1), cursor), cursor->offset,
                              cursor->segment);
    } else {
        chunk = wl_range_part(share_of(call->bytes, cursor),
                              cursor->offset + owner * cursor->segment, cursor->segment);
    }
    return wl_range_part(chunk, cursor->part * slice_bytes(call, cursor),
                         slice_bytes(call, cursor));
}

static void next_slice(const WlCall *call, WlCursor *cursor)
{
    if (++cursor->part * slice_bytes(call, cursor) >= cursor->segment) {
        cursor->part = 0;
        cursor->turn++;
    }
    cursor->phase = cursor->turn ? RECEIVING : SENDING;
    if (cursor->turn > last_turn(call)) {
        cursor->offset += loop_bytes(call, cursor);
        begin_loop(call, cursor);
    }
}

/* A kernel's stores to a peer hold it until the link has taken them. So the last turn, which sends
 * nothing, cannot begin before that, and leaves the link idle. Between nodes a proxy sends instead.
 */
static gboolean waits_for_stores(const WlCall *call, const WlCursor *cursor)
{
    return call->rings && cursor->turn == last_turn(call) &&
           wl_node_of(call, (guint32)ring_member(call, cursor, 1)) ==
               wl_node_of(call, call->member);
}

static void receive_slice(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    gboolean adds = call->collective == WL_REDUCE_SCATTER ||
                    (call->collective == WL_ALLREDUCE && cursor->turn < call->size);
    /* A kernel's last turn takes a pass to move the slice out of the buffer, and sends nothing. */
    gboolean passes = adds || (call->rings && cursor->turn == last_turn(call));
    step->reduced = passes ? this_slice(call, cursor, step).bytes : 0;
    gboolean waits = waits_for_stores(call, cursor);
    if (cursor->turn == last_turn(call))
        next_slice(call, cursor);
    else
        cursor->phase = SENDING;
    wl_receive_ahead(cursor, step, cursor->phase == OVER ? WL_NOBODY : cursor->parent);
    if (waits)
        step->spared &= (guint8)~WL_SPARE_MAIN;
}

gboolean wl_nccl_ring_step(const WlCall *call, WlCursor *cursor, WlStep *step)
{
    if (cursor->phase == OVER)
        return FALSE;
    if (cursor->phase == STARTING) {
        cursor->end = longest_share(call, cursor);
        cursor->parent = ring_member(call, cursor, -1);
        begin_loop(call, cursor);
        wl_receive_ahead(cursor, step, cursor->phase == OVER ? WL_NOBODY : cursor->parent);
    } else if (cursor->phase == RECEIVING) {
        receive_slice(call, cursor, step);
    } else {
        wl_send_range(step, ring_member(call, cursor, 1), this_slice(call, cursor, step));
        step->spared = WL_SPARE_AHEAD;
        next_slice(call, cursor);
    }
    put_on_channel(call, cursor->strand, wl_ring_course(call, cursor->strand),
                   is_simple(call) ? SLICE_STEPS : 1, step);
    return TRUE;
}

/* Every second node has its members in reverse. An odd ring therefore has a seam, where it changes
 * rails, and that holds up the next few nodes. */
guint64 wl_nccl_ring_place(const WlCall *call)
{
    enum { NEAR_SEAM = 3 };
    if (!call->layout)
        return 0;
    guint32 node = wl_node_of(call, call->member);
    gboolean has_seam = wl_node_count(call) % 2 && call->size > wl_node_count(call);
    return has_seam && node < NEAR_SEAM ? 2 + node : node % 2;
}
