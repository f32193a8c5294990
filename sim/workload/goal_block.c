#include "workload/goal_block.h"

#include "base/error.h"
#include "workload/plain_text.h"

/* A lower-case letter and a number without a leading zero. */
static WL_ALWAYS_INLINE gboolean take_label(const char **at, WlGoalLabel *label)
{
    const char *text = (*at)++;
    guint64 number = 0;
    if ((guchar)(*text - 'a') > 'z' - 'a' || !wl_plain_number(at, &number))
        return FALSE;
    *label = (WlGoalLabel){text, (gsize)(*at - text), (gint64)number};
    return label->length < WL_GOAL_USUAL_LENGTH && (text[1] != '0' || label->length == 2);
}

static WL_ALWAYS_INLINE gboolean take_option(const char **at, const char *name, guint64 highest,
                                             guint64 *value)
{
    return !wl_plain_text(at, name) || (wl_plain_number(at, value) && *value <= highest);
}

static WL_ALWAYS_INLINE gboolean take_op(WlGoalBlock *block, const char **at,
                                         const WlGoalLabel *label, guint32 line)
{
    guint64 amount = 0;
    guint64 peer = 0;
    guint64 tag = 0;
    guint64 core = 0;
    guint64 nic = 0;
    guint8 kind = wl_plain_text(at, ": send ")   ? WL_OP_SEND
                  : wl_plain_text(at, ": recv ") ? WL_OP_RECEIVE
                                                 : WL_OP_COMPUTE;
    if (kind == WL_OP_COMPUTE) {
        if (!wl_plain_text(at, ": calc ") || !wl_plain_number(at, &amount) ||
            amount > WL_GOAL_MOST_NANOSECONDS)
            return FALSE;
        amount *= WL_NANOSECOND;
    } else if (!wl_plain_number(at, &amount) || amount > WL_BYTES_LIMIT ||
               !(kind == WL_OP_SEND ? wl_plain_text(at, "b to ") : wl_plain_text(at, "b from ")) ||
               !wl_plain_number(at, &peer) || peer >= block->workload->ranks ||
               !take_option(at, " tag ", G_MAXINT32, &tag)) {
        return FALSE;
    }
    if (**at == ' ' &&
        (!take_option(at, " cpu ", G_MAXUINT8, &core) ||
         (kind != WL_OP_COMPUTE && !take_option(at, " nic ", WL_GOAL_LAST_NIC, &nic))))
        return FALSE;
    WlOp op = {.kind = kind,
               .nic = (guint8)nic,
               .peer = (gint32)peer,
               .tag = (gint32)tag,
               .place = line,
               .amount = (gint64)amount};
    return wl_plain_line_end(at) && wl_goal_block_add_op(block, label, &op, (guint8)core);
}

static WL_ALWAYS_INLINE gboolean take_line(WlGoalBlock *block, const char **at, guint32 line)
{
    WlGoalLabel label;
    WlGoalLabel needed;
    if (!take_label(at, &label))
        return FALSE;
    if (**at == ':')
        return take_op(block, at, &label, line);
    gboolean on_start = !wl_plain_text(at, " requires ");
    if ((on_start && !wl_plain_text(at, " irequires ")) || !take_label(at, &needed) ||
        !wl_plain_line_end(at))
        return FALSE;
    wl_goal_block_add_edge(block, &label, &needed, on_start, line);
    return TRUE;
}

void wl_goal_block_take_plain_lines(WlGoalBlock *block, WlLines *lines)
{
    WlLinesAhead ahead = wl_lines_peek(lines);
    for (const char *at = ahead.at; at < ahead.end && take_line(block, &at, ahead.number + 1);
         ahead.number++)
        ahead.at = at;
    wl_lines_skip(lines, ahead);
}

static guint32 redeem(const WlGoalBlock *block, guint32 op)
{
    return op < WL_GOAL_PROMISED ? op : block->promises.items[op - WL_GOAL_PROMISED];
}

gboolean wl_goal_block_end(WlGoalBlock *block, guint32 rank, GError **error)
{
    for (guint32 i = 0; i < block->promises.count; i++)
        if (block->promises.items[i] >= WL_GOAL_PROMISED)
            return wl_refuse(
                error,
                "%s:%u: a label on this line names no operation of rank %u; check its spelling",
                block->workload->name, block->promises.items[i] - WL_GOAL_PROMISED, rank);
    for (gsize i = 0; block->promises.count && i < block->edge_count; i++) {
        block->edges[i].from = redeem(block, block->edges[i].from);
        block->edges[i].to = redeem(block, block->edges[i].to);
    }
    if (!wl_graph_end_rank(block->workload, rank, block->edges, block->edge_count, error))
        return FALSE;
    wl_goal_labels_reset(&block->labels);
    block->promises.count = 0;
    block->edge_count = 0;
    return TRUE;
}

void wl_goal_block_clear(WlGoalBlock *block)
{
    wl_goal_labels_clear(&block->labels);
    g_free(block->promises.items);
    g_free(block->edges);
}
