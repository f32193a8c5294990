/* One training step, under each way of dividing a model. The backward pass computes twice as long
 * as the forward pass. */
#include "workload/pattern.h"

static guint32 group_width(const WlPatternRun *run)
{
    return run->settings.group ? MIN(run->settings.group, run->ranks) : run->ranks;
}

static void prepare_groups(WlPatternRun *run, WlWorkload *workload)
{
    wl_pattern_add_rows(run, workload, group_width(run));
}

/* Piece `index` of a forward pass in so many pieces, or from there on of the backward pass. */
static gboolean compute_piece(const WlPatternRun *run, guint32 index, guint32 pieces, WlOp *op)
{
    WlOp second;
    if (index < pieces)
        return wl_pattern_compute(run, index, 3 * pieces, op);
    wl_pattern_compute(run, index, 3 * pieces, op);
    wl_pattern_compute(run, index + pieces, 3 * pieces, &second);
    op->amount += second.amount;
    return TRUE;
}

/* Each bucket of gradients is summed as soon as it is ready, and progress is tested after each. */
static gboolean data_parallel_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    guint32 buckets = run->settings.stages;
    if (step < buckets)
        return compute_piece(run, step, buckets, op);
    guint32 bucket = (step - buckets) / 3;
    guint32 part = (step - buckets) % 3;
    *op = (WlOp){.kind = bucket < buckets ? WL_OP_TEST : WL_OP_WAIT_ALL};
    if (bucket >= buckets || part == 2)
        return bucket < buckets || part == 0;
    if (part == 0)
        return compute_piece(run, buckets + bucket, buckets, op);
    wl_pattern_collective(WL_ALLREDUCE, WL_WORLD, rank,
                          run->bytes / buckets + (bucket < run->bytes % buckets), op);
    op->request = bucket + 1;
    return TRUE;
}

const WlPattern wl_data_parallel_pattern = {
    "data-parallel",
    "A training step that sums gradients in buckets during the backward pass",
    "all the gradients",
    128 << 20,
    1U << WL_ALLREDUCE,
    "pattern.stages",
    NULL,
    .step = data_parallel_step,
};

/* Each layer computes and calls the collective twice in each pass. */
static gboolean layered_step(const WlPatternRun *run, guint32 rank, guint32 step,
                             WlCollective collective, WlOp *op)
{
    guint32 halves = 2 * run->settings.stages;
    guint32 width = group_width(run);
    guint32 members = MIN(width, run->ranks - rank / width * width);
    if (step % 2 == 0)
        return step / 2 < 2 * halves && compute_piece(run, step / 2, halves, op);
    return wl_pattern_collective(
        collective, run->first_row + rank / width, rank % width,
        collective == WL_ALLTOALL ? (run->bytes + members - 1) / members : run->bytes, op);
}

static gboolean tensor_parallel_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    return layered_step(run, rank, step, WL_ALLREDUCE, op);
}

const WlPattern wl_tensor_parallel_pattern = {
    "tensor-parallel",       "A training step with four allreduces a layer in each group",
    "a layer's activations", 16 << 20,
    1U << WL_ALLREDUCE,      "pattern.stages pattern.group",
    prepare_groups,          .step = tensor_parallel_step,
};

static gboolean expert_parallel_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    return layered_step(run, rank, step, WL_ALLTOALL, op);
}

const WlPattern wl_expert_parallel_pattern = {
    "expert-parallel",
    "A training step with four alltoalls a layer in each group",
    "the tokens that a rank routes",
    16 << 20,
    1U << WL_ALLTOALL,
    "pattern.stages pattern.group",
    prepare_groups,
    .step = expert_parallel_step,
};

/* Each of a stage's `tensor` ranks passes on its share of the activations. */
static gboolean pass_activations(const WlPatternRun *run, guint32 rank, gboolean is_forward,
                                 gboolean sends, guint32 tensor, WlOp *op)
{
    guint32 width = group_width(run);
    gint64 peer = is_forward == sends ? (gint64)rank + tensor : (gint64)rank - tensor;
    gboolean in_group = peer >= 0 && peer < run->ranks && peer / width == rank / width;
    return wl_pattern_message(sends ? WL_OP_SEND : WL_OP_RECEIVE, in_group ? peer : -1, 0,
                              (run->bytes + tensor - 1) / tensor, 0, op);
}

/* GPipe's order: every micro-batch forward through the group's ranks, and then every one back. */
static gboolean pipeline_parallel_step(const WlPatternRun *run, guint32 rank, guint32 step,
                                       WlOp *op)
{
    guint32 batches = run->settings.stages;
    guint32 turn = step / 3;
    if (turn >= 2 * batches || step % 3 == 1)
        return turn < 2 * batches && compute_piece(run, turn, batches, op);
    return pass_activations(run, rank, turn < batches, step % 3 == 2, 1, op);
}

const WlPattern wl_pipeline_parallel_pattern = {
    "pipeline-parallel",
    "A training step that passes micro-batches along each group and back",
    "a micro-batch's activations",
    4 << 20,
    0,
    "pattern.stages pattern.group",
    NULL,
    .step = pipeline_parallel_step,
};

static guint32 tensor_width(const WlPatternRun *run)
{
    return MIN(run->settings.tensor, group_width(run));
}

/* A row shares a layer, and a column has one rank of each group. */
static void prepare_hybrid(WlPatternRun *run, WlWorkload *workload)
{
    guint32 width = group_width(run), tensor = tensor_width(run);
    run->first_row = workload->communicators->len;
    for (guint32 group = 0; group < run->ranks; group += width) {
        guint32 end = MIN(group + width, run->ranks);
        for (guint32 first = group; first < end; first += tensor)
            wl_pattern_add_strided(workload, first, MIN(first + tensor, end), 1);
    }
    run->first_column = workload->communicators->len;
    for (guint32 first = 0; first < width; first++)
        wl_pattern_add_strided(workload, first, run->ranks, width);
}

/* A turn takes a micro-batch through the rank's layers, each of two halves that compute and sum.
 * In the last turn a layer's gradients are whole, and their sum begins. */
static gboolean hybrid_parallel_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    enum { IN_LAYER = 4 };
    guint32 batches = run->settings.stages, layers = run->settings.layers;
    guint32 width = group_width(run), tensor = tensor_width(run);
    guint32 turn = MIN(step / (IN_LAYER * layers + 2), 2 * batches - 1);
    guint32 in_layer = IN_LAYER + (turn == 2 * batches - 1);
    step -= turn * (IN_LAYER * layers + 2);
    if (step == 0 || step == in_layer * layers + 1)
        return pass_activations(run, rank, turn < batches, step != 0, tensor, op);
    guint32 layer = (step - 1) / in_layer, part = (step - 1) % in_layer;
    if (layer >= layers) {
        *op = (WlOp){.kind = WL_OP_WAIT_ALL};
        return step == in_layer * layers + 2;
    }
    if (part == IN_LAYER) {
        WlBytes gradients = run->settings.gradients;
        wl_pattern_collective(WL_ALLREDUCE, run->first_column + rank % width, rank / width,
                              gradients / layers + (layer < gradients % layers), op);
        op->request = layer + 1;
        return TRUE;
    }
    if (part % 2 == 0)
        return compute_piece(run, 2 * (turn * layers + layer) + part / 2, 2 * batches * layers, op);
    guint32 row = rank / width * ((width + tensor - 1) / tensor) + rank % width / tensor;
    return wl_pattern_collective(WL_ALLREDUCE, run->first_row + row, rank % width % tensor,
                                 run->bytes, op);
}

const WlPattern wl_hybrid_parallel_pattern = {
    "hybrid-parallel",
    "A training step that is tensor, pipeline and data parallel at once",
    "a micro-batch's activations",
    16 << 20,
    1U << WL_ALLREDUCE,
    "pattern.stages pattern.group pattern.tensor pattern.layers pattern.gradients",
    prepare_hybrid,
    .step = hybrid_parallel_step,
};
