/* The GOAL block in hand: its labels and dependencies. Its ops go straight to the workload's graph.
 * A zeroed WlGoalBlock may be cleared. */
#pragma once
#include "base/lines.h"
#include "workload/goal_labels.h"
#include "workload/graph.h"

/* Schedgen gives collectives' messages tags from here up, and loses their communicator. A receive
 * with any tag could then take one, as it never could in MPI. If each has a receive of its own,
 * that would starve one of them, so keeping them apart changes no run that can finish. */
#define WL_GOAL_COLLECTIVE_TAGS 1000000

#define WL_GOAL_MOST_NANOSECONDS (WL_TIME_LIMIT / WL_NANOSECOND)
#define WL_GOAL_LAST_NIC (G_MAXUINT8 - 1)

/* A label's value is its op's number plus 1. Until it has an op, it is this plus a promise's. */
#define WL_GOAL_PROMISED 0x80000000U

typedef struct {
    WlWorkload *workload;
    WlScratch *scratch; /* the graph's, which owns the arrays */
    guint32 shed_line;  /* where that was last shed */
    WlGoalLabels labels;
    WlIndexList promises; /* each one's op; until then, WL_GOAL_PROMISED plus its first line */
    WlEdge *edges;
    gsize edge_count, edge_capacity;
    guint64 converted[2]; /* in all blocks: receives and sends with converted collectives' tags */
} WlGoalBlock;

/* The workload has begun its graph. */
void wl_goal_block_init(WlGoalBlock *block, WlWorkload *workload);
void wl_goal_block_clear(WlGoalBlock *block);

/* Returns the op's number plus 1, or does nothing and returns 0 if its label is taken. `label` is
 * NULL for an op without one. */
WL_HOT guint32 wl_goal_block_add_op(WlGoalBlock *block, const WlGoalLabel *label, const WlOp *op,
                                    guint8 core)
{
    guint32 unlabelled = 0;
    guint32 *value = label ? wl_goal_labels_claim(&block->labels, label) : &unlabelled;
    if (G_UNLIKELY(*value && *value < WL_GOAL_PROMISED))
        return 0;
    if (G_UNLIKELY(op->tag >= WL_GOAL_COLLECTIVE_TAGS))
        block->converted[op->kind == WL_OP_SEND]++;
    guint32 number = wl_graph_add_op(block->workload, op, core);
    if (G_UNLIKELY(*value))
        block->promises.items[*value - WL_GOAL_PROMISED] = number;
    *value = number + 1;
    return number + 1;
}

/* A label's op, or WL_GOAL_PROMISED plus its promise. */
WL_HOT guint32 wl_goal_block_refer(WlGoalBlock *block, const WlGoalLabel *label, guint32 line)
{
    guint32 *value = wl_goal_labels_claim(&block->labels, label);
    if (G_LIKELY((gint32)*value > 0))
        return *value - 1;
    if (!*value) {
        *value = WL_GOAL_PROMISED + block->promises.count;
        wl_scratch_list_add(block->scratch, &block->promises, WL_GOAL_PROMISED | line);
    }
    return *value;
}

WL_HOT void wl_goal_block_add_edge(WlGoalBlock *block, const WlGoalLabel *label,
                                   const WlGoalLabel *needed, gboolean on_start, guint32 line)
{
    if (G_UNLIKELY(block->edge_count == block->edge_capacity)) {
        block->edge_capacity = MAX(256, 2 * block->edge_capacity);
        block->edges =
            wl_scratch_grow(block->scratch, block->edges, block->edge_capacity, sizeof(WlEdge));
    }
    guint32 from = wl_goal_block_refer(block, needed, line);
    guint32 to = wl_goal_block_refer(block, label, line);
    block->edges[block->edge_count++] = (WlEdge){from, to, on_start};
}

/* Takes the statements in the read buffer for as long as they are plain and faultless, as nearly
 * all are. */
void wl_goal_block_take_plain_lines(WlGoalBlock *block, WlLines *lines);

/* Stores the block as a rank's, and empties it. Its errors name their own lines. */
gboolean wl_goal_block_end(WlGoalBlock *block, guint32 rank, GError **error);
