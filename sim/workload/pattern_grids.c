/* Patterns of simulations on a grid of ranks. */
#include "workload/pattern.h"

/* The rank one place along an axis; without `periodic`, -1 past the edge. Never the rank itself. */
static gint64 neighbour(const WlPatternRun *run, guint32 rank, guint32 axis, gint64 move,
                        gboolean periodic)
{
    gint64 stride = 1;
    for (guint32 i = 0; i < axis; i++)
        stride *= run->extents[i];
    gint64 extent = run->extents[axis];
    gint64 place = rank / stride % extent;
    if (extent == 1 || (!periodic && (place + move < 0 || place + move >= extent)))
        return -1;
    return rank + ((place + move + extent) % extent - place) * stride;
}

static void prepare_halo(WlPatternRun *run, G_GNUC_UNUSED WlWorkload *workload)
{
    wl_pattern_make_grid(run, run->settings.dimensions);
}

static guint32 halo_steps(const WlPatternRun *run)
{
    const WlPatternSettings *settings = &run->settings;
    return 4 * settings->dimensions + (settings->overlaps ? 2 * settings->tests + 1 : 0) + 1;
}

/* Posts a receive from each side and a send to each, and waits for them all. Before the wait it may
 * do the first of that many `parts` of the step's compute, cut by tests. */
static gboolean exchange_step(const WlPatternRun *run, guint32 rank, guint32 step, guint32 parts,
                              WlOp *op)
{
    guint32 faces = 2 * run->settings.dimensions;
    gboolean is_last = step + 1 == halo_steps(run);
    if (step >= 2 * faces && (is_last || step % 2)) {
        *op = (WlOp){.kind = is_last ? WL_OP_WAIT_ALL : WL_OP_TEST};
        return TRUE;
    }
    if (step >= 2 * faces)
        return wl_pattern_compute(run, step / 2 - faces, parts * (run->settings.tests + 1), op);
    guint32 face = step % faces;
    gboolean sends = step >= faces;
    gint64 peer = neighbour(run, rank, face / 2, (face % 2 == 0) == sends ? 1 : -1, TRUE);
    return wl_pattern_message(sends ? WL_OP_SEND : WL_OP_RECEIVE, peer, (gint32)face, run->bytes,
                              step + 1, op);
}

static gboolean halo_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    if (!run->settings.overlaps && step-- == 0)
        return wl_pattern_compute(run, 0, 1, op);
    return step < halo_steps(run) && exchange_step(run, rank, step, 1, op);
}

const WlPattern wl_halo_pattern = {
    "halo",
    "Compute, then an exchange with each neighbour on a periodic grid",
    "one face",
    64 << 10,
    0,
    "pattern.dimensions pattern.overlap pattern.tests",
    prepare_halo,
    .step = halo_step,
};

/* A product with the matrix and a dot product, then vector updates and another dot product. */
static gboolean cg_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    if (step < halo_steps(run))
        return exchange_step(run, rank, step, 2, op);
    step = step - halo_steps(run) + (run->settings.overlaps ? 1 : 0);
    if (step % 2 == 0)
        return step < 4 && wl_pattern_compute(run, step / 2, 2, op);
    return wl_pattern_collective(WL_ALLREDUCE, WL_WORLD, rank, sizeof(double), op);
}

const WlPattern wl_cg_pattern = {
    "cg",
    "A conjugate-gradient step: a halo exchange and two dot products",
    "one face",
    16 << 10,
    1U << WL_ALLREDUCE,
    "pattern.dimensions pattern.overlap pattern.tests",
    prepare_halo,
    .step = cg_step,
};

static void prepare_plane(WlPatternRun *run, G_GNUC_UNUSED WlWorkload *workload)
{
    wl_pattern_make_grid(run, 2);
}

/* Koch, Baker and Alcouffe's sweep, from each corner in turn: for each block, receive from the two
 * ranks upstream, compute, and send to the two downstream. */
static gboolean wavefront_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    guint32 blocks = 4 * run->settings.stages;
    guint32 block = step / 5;
    guint32 part = step % 5;
    if (block >= blocks || part == 2)
        return block < blocks && wl_pattern_compute(run, block, blocks, op);
    guint32 corner = block / run->settings.stages;
    guint32 axis = part % 3;
    gint64 downstream = ((corner ^ corner >> 1) >> axis & 1) ? -1 : 1;
    gint64 peer = neighbour(run, rank, axis, part < 2 ? -downstream : downstream, FALSE);
    return wl_pattern_message(part < 2 ? WL_OP_RECEIVE : WL_OP_SEND, peer, (gint32)corner,
                              run->bytes, 0, op);
}

const WlPattern wl_wavefront_pattern = {
    "wavefront",
    "A pipelined sweep from each corner of a plane of ranks",
    "one block's edge",
    4 << 10,
    0,
    "pattern.stages",
    prepare_plane,
    .step = wavefront_step,
};

static void prepare_fft(WlPatternRun *run, WlWorkload *workload)
{
    wl_pattern_make_grid(run, 2);
    wl_pattern_add_rows(run, workload, run->extents[0]);
    run->first_column = workload->communicators->len;
    for (guint32 column = 0; column < run->extents[0]; column++)
        wl_pattern_add_strided(workload, column, run->ranks, run->extents[0]);
}

static gboolean fft_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    guint32 width = run->extents[0];
    guint32 height = run->extents[1];
    if (step == 1)
        return wl_pattern_collective(WL_ALLTOALL, run->first_row + rank / width, rank % width,
                                     (run->bytes + width - 1) / width, op);
    if (step == 3)
        return wl_pattern_collective(WL_ALLTOALL, run->first_column + rank % width, rank / width,
                                     (run->bytes + height - 1) / height, op);
    return step < 5 && wl_pattern_compute(run, step / 2, 3, op);
}

const WlPattern wl_fft_pattern = {
    "fft",
    "A 3-D FFT on pencils: transposes along rows and along columns",
    "a rank's share of the array",
    4 << 20,
    1U << WL_ALLTOALL,
    "",
    prepare_fft,
    .step = fft_step,
};
