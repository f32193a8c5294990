#include "workload/goal_block.h"

#include "base/error.h"
#include "workload/plain_text.h"

/* A lower-case letter and a number without a leading zero. */
WL_HOT gboolean take_label(const char **at, WlGoalLabel *label)
{
    const char *text = (*at)++;
    guint64 number = 0;
    if ((guchar)(*text - 'a') > 'z' - 'a' || !wl_plain_number(at, &number))
        return FALSE;
    *label = (WlGoalLabel){text, (gsize)(*at - text), (gint64)number};
    return label->length < WL_GOAL_USUAL_LENGTH && (text[1] != '0' || label->length == 2);
}

WL_HOT gboolean take_option(const char **at, const char *name, guint64 highest, guint64 *value)
{
    return !wl_plain_text(at, name) || (wl_plain_number(at, value) && *value <= highest);
}

/* Returns what wl_goal_block_add_op() does. */
WL_HOT guint32 take_op(WlGoalBlock *block, const char **at, const WlGoalLabel *label, guint32 line)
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
            return 0;
        amount *= WL_NANOSECOND;
    } else if (!wl_plain_number(at, &amount) || amount > WL_BYTES_LIMIT ||
               !(kind == WL_OP_SEND ? wl_plain_text(at, "b to ") : wl_plain_text(at, "b from ")) ||
               !wl_plain_number(at, &peer) || peer >= block->workload->ranks ||
               !take_option(at, " tag ", G_MAXINT32, &tag)) {
        return 0;
    }
    if (**at == ' ' &&
        (!take_option(at, " cpu ", G_MAXUINT8, &core) ||
         (kind != WL_OP_COMPUTE && !take_option(at, " nic ", WL_GOAL_LAST_NIC, &nic))))
        return 0;
    WlOp op = {.kind = kind,
               .nic = (guint8)nic,
               .peer = (gint32)peer,
               .tag = (gint32)tag,
               .place = line,
               .amount = (gint64)amount};
    return wl_plain_line_end(at) ? wl_goal_block_add_op(block, label, &op, (guint8)core) : 0;
}

WL_HOT gboolean take_edge(WlGoalBlock *block, const char **at, const WlGoalLabel *label,
                          guint32 line)
{
    WlGoalLabel needed;
    gboolean on_start = !wl_plain_text(at, " requires ");
    if ((on_start && !wl_plain_text(at, " irequires ")) || !take_label(at, &needed) ||
        !wl_plain_line_end(at))
        return FALSE;
    wl_goal_block_add_edge(block, label, &needed, on_start, line);
    return TRUE;
}

/* Most lines follow an op and say what it requires. Its label is then known by its bytes, and the
 * other one is among the block's usual labels. */
WL_HOT void take_needs(WlGoalBlock *block, WlLinesAhead *ahead, const WlGoalLabel *label,
                       guint32 op)
{
    if (label->length > 8)
        return;
    guint64 mask = G_MAXUINT64 >> (64 - 8 * label->length);
    guint64 own = wl_plain_bytes(label->text, 8);
    const WlGoalLabels *labels = &block->labels;
    WlEdge *edge = block->edges + block->edge_count;
    for (const WlEdge *full = block->edges + block->edge_capacity;
         edge < full && ahead->at < ahead->end && !((wl_plain_bytes(ahead->at, 8) ^ own) & mask);
         ahead->number++) {
        const char *at = ahead->at + label->length;
        guint64 place = 0;
        if (!wl_plain_text(&at, " requires ") || *at++ != labels->letter || *at == '0' ||
            !wl_plain_number(&at, &place) || !wl_plain_line_end(&at))
            break;
        place -= (guint64)labels->first;
        if (place >= labels->usual.count || (gint32)labels->usual.items[place] <= 0)
            break;
        *edge++ = (WlEdge){labels->usual.items[place] - 1, op, FALSE};
        ahead->at = at;
    }
    block->edge_count = (gsize)(edge - block->edges);
}

WL_SCANNER void wl_goal_block_take_plain_lines(WlGoalBlock *block, WlLines *lines)
{
    WlLinesAhead ahead = wl_lines_peek(lines);
    WlGoalLabel label;
    for (const char *at = ahead.at; at < ahead.end && take_label(&at, &label); at = ahead.at) {
        guint32 op = *at == ':' ? take_op(block, &at, &label, ahead.number + 1) : 0;
        if (!op &&
            (label.text[label.length] == ':' || !take_edge(block, &at, &label, ahead.number + 1)))
            break;
        ahead.at = at;
        ahead.number++;
        if (op && block->edges)
            take_needs(block, &ahead, &label, op - 1);
    }
    wl_lines_skip(lines, ahead);
    if (ahead.number - block->shed_line >= WL_SCRATCH_STRETCH) {
        block->shed_line = ahead.number;
        wl_scratch_shed(block->scratch);
    }
}

static guint32 redeem(const WlGoalBlock *block, guint32 op)
{
    return op < WL_GOAL_PROMISED ? op : block->promises.items[op - WL_GOAL_PROMISED];
}

gboolean wl_goal_block_end(WlGoalBlock *block, guint32 rank, GError **error)
{
    WL_SCRATCH_FOR (block->scratch, i, block->promises.count)
        if (block->promises.items[i] >= WL_GOAL_PROMISED)
            return wl_refuse(
                error,
                "%s:%u: a label on this line names no operation of rank %u; check its spelling",
                block->workload->name, block->promises.items[i] - WL_GOAL_PROMISED, rank);
    WL_SCRATCH_FOR (block->scratch, i, block->promises.count ? block->edge_count : 0) {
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

void wl_goal_block_init(WlGoalBlock *block, WlWorkload *workload)
{
    WlScratch *scratch = wl_graph_scratch(workload->graph);
    *block = (WlGoalBlock){.workload = workload, .scratch = scratch, .labels.scratch = scratch};
}

void wl_goal_block_clear(WlGoalBlock *block)
{
    wl_goal_labels_clear(&block->labels);
}
