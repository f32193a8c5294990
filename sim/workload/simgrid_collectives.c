/* The arguments of SimGrid's collectives, which all span the world. */
#include "base/scan.h"
#include "workload/simgrid_line.h"

static gint32 take_root(WlSimgridLine *line)
{
    return wl_simgrid_has_more(line) ? wl_simgrid_take_rank(line, FALSE) : 0;
}

/* Takes the datatype of `count` elements. That of none may be MPI_DATATYPE_NULL, which is written
 * like a derived one. */
static WlBytes take_bytes(WlSimgridLine *line, gint64 count)
{
    guint64 derived_before = line->derived_types;
    gint64 size = wl_simgrid_take_type_size(line);
    if (!count)
        line->derived_types = derived_before;
    return count * size;
}

/* Takes a count for each rank. `counts` may be NULL. */
static void take_counts(WlSimgridLine *line, WlBytes *counts)
{
    for (guint32 i = 0; i < line->ranks && !line->error; i++) {
        gint64 count = wl_simgrid_take_count(line);
        if (counts)
            counts[i] = count;
    }
}

static void use_counts(const WlSimgridLine *line, WlOp *op, WlBytes *counts, gint64 type_size)
{
    op->counts = counts;
    for (guint32 i = 0; i < line->ranks && !line->error; i++) {
        counts[i] *= type_size;
        op->amount = MAX(op->amount, counts[i]);
    }
}

/* bcast, reduce, allreduce, scan and exscan. */
static gint64 take_vector(WlSimgridLine *line, WlOp *op)
{
    op->amount = wl_simgrid_take_count(line);
    gint64 flops = op->collective == WL_BCAST ? 0 : wl_simgrid_take_flops(line);
    if (op->collective == WL_BCAST || op->collective == WL_REDUCE)
        op->peer = take_root(line);
    op->amount *= wl_simgrid_take_type_size(line);
    return flops;
}

/* SimGrid's tracer writes MPI_Reduce_scatter_block as a 0 for each element of a block, and then the
 * datatype. Takes those zeros and returns their number, or returns 0 for any other line. */
static gint64 take_block_of_zeros(WlSimgridLine *line)
{
    WlSimgridLine rest = *line;
    gint64 zeros = 0;
    for (guint32 left = wl_simgrid_count_words(line); left > 1; left--, zeros++) {
        if (rest.at[0] != '0' || !wl_simgrid_ends_word(rest.at[1]))
            return 0;
        rest.at = wl_skip_spaces(rest.at + 1);
    }
    gboolean is_empty_call = zeros == line->ranks + 1; /* with its counts and flops */
    gint64 type = 0;
    if (is_empty_call || !wl_read_integer(rest.at, &type) || type >= WL_SIMGRID_TYPES)
        return 0;
    line->at = rest.at;
    return zeros;
}

static gint64 take_reduce_scatter(WlSimgridLine *line, WlOp *op, WlBytes *counts)
{
    gint64 block = take_block_of_zeros(line);
    if (block) {
        op->amount = take_bytes(line, block);
        return 0;
    }
    take_counts(line, counts);
    gint64 flops = wl_simgrid_take_flops(line);
    use_counts(line, op, counts, wl_simgrid_take_type_size(line));
    return flops;
}

/* SimGrid's tracer leaves out a RECVCOUNT of 0, and always writes both datatypes. */
static gboolean lacks_receive_count(const WlSimgridLine *line, const WlOp *op, gint64 sent)
{
    gboolean is_rooted = op->collective == WL_GATHER || op->collective == WL_SCATTER;
    if (wl_simgrid_count_words(line) != (is_rooted ? 3 : 2))
        return FALSE;
    gint64 root = 0;
    return !sent || (op->collective == WL_GATHER && wl_read_integer(line->at, &root) &&
                     root < line->ranks && root != op->member);
}

/* gather, scatter, allgather and alltoall. Where only one side's count is given, that holds. */
static void take_blocks(WlSimgridLine *line, WlOp *op)
{
    gint64 sent = wl_simgrid_take_count(line);
    gint64 received = lacks_receive_count(line, op, sent) ? 0 : wl_simgrid_take_count(line);
    if (op->collective == WL_GATHER || op->collective == WL_SCATTER)
        op->peer = take_root(line);
    sent = take_bytes(line, sent);
    received = take_bytes(line, received);
    op->amount = (op->collective == WL_SCATTER ? received == 0 : sent != 0) ? sent : received;
}

static void take_gatherv(WlSimgridLine *line, WlOp *op)
{
    op->amount = wl_simgrid_take_count(line);
    take_counts(line, NULL);
    op->peer = take_root(line);
    op->amount = take_bytes(line, op->amount);
    take_bytes(line, 0);
}

static void take_scatterv(WlSimgridLine *line, WlOp *op, WlBytes *counts)
{
    take_counts(line, counts);
    gint64 received = wl_simgrid_take_count(line);
    op->peer = take_root(line);
    gboolean is_root = (guint32)op->peer == op->member;
    gint64 sent_size = take_bytes(line, is_root);
    received = take_bytes(line, is_root ? 0 : received);
    if (is_root)
        use_counts(line, op, counts, sent_size);
    else
        op->amount = received;
}

/* Both the types and the displacements are optional, so the number of words tells which are here.
 */
static void take_allgatherv(WlSimgridLine *line, WlOp *op, WlBytes *counts)
{
    wl_simgrid_take_count(line);
    take_counts(line, counts);
    guint32 left = wl_simgrid_count_words(line);
    gint64 size = line->usual_type_size;
    if (left == 2 || left != line->ranks) {
        wl_simgrid_take_type_size(line);
        size = wl_simgrid_take_type_size(line);
    }
    if (wl_simgrid_has_more(line))
        take_counts(line, NULL);
    use_counts(line, op, counts, size);
}

static void take_alltoallv(WlSimgridLine *line, WlOp *op, WlBytes *counts)
{
    wl_simgrid_take_count(line);
    take_counts(line, counts);
    wl_simgrid_take_count(line);
    take_counts(line, NULL);
    use_counts(line, op, counts, wl_simgrid_take_type_size(line));
    wl_simgrid_take_type_size(line);
}

gint64 wl_simgrid_take_collective(WlSimgridLine *line, WlOp *op, WlBytes *counts)
{
    switch (op->collective) {
    case WL_BARRIER:
        return 0;
    case WL_GATHER:
    case WL_SCATTER:
    case WL_ALLGATHER:
    case WL_ALLTOALL:
        take_blocks(line, op);
        return 0;
    case WL_GATHERV:
        take_gatherv(line, op);
        return 0;
    case WL_SCATTERV:
        take_scatterv(line, op, counts);
        return 0;
    case WL_ALLGATHERV:
        take_allgatherv(line, op, counts);
        return 0;
    case WL_ALLTOALLV:
        take_alltoallv(line, op, counts);
        return 0;
    case WL_REDUCE_SCATTER:
        return take_reduce_scatter(line, op, counts);
    default:
        return take_vector(line, op);
    }
}
