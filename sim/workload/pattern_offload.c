/* Two kernels that work on each other's results, as an eigensolver's sparse and dense products do.
 * If only one runs on the accelerator, its input and its result cross the host link in every step.
 */
#include "workload/pattern.h"

/* Without figures of the user's: a vector of doubles is multiplied by a matrix with 27 entries a
 * row, of 12 bytes each, and the product is made orthogonal to 16 earlier vectors, which are read
 * twice. */
static void suppose_eigensolver(WlPatternSettings *settings, WlBytes vector)
{
    enum { ENTRIES = 27, ENTRY_BYTES = 12, BASIS = 16 };
    WlBytes rows = (vector + 7) / 8;
    settings->work.flops = 2.0 * ENTRIES * (double)rows;
    settings->work.bytes = rows * ENTRIES * ENTRY_BYTES + 2 * vector;
    settings->second.flops = 4.0 * BASIS * (double)rows;
    settings->second.bytes = vector * 2 * BASIS;
}

static void prepare(WlPatternRun *run, G_GNUC_UNUSED WlWorkload *workload)
{
    WlPatternSettings *settings = &run->settings;
    if (!(settings->work.flops + settings->second.flops > 0) && !settings->work.bytes &&
        !settings->second.bytes)
        suppose_eigensolver(settings, run->bytes);
    if (settings->work.on == settings->second.on)
        return;
    WlComputation *away = settings->work.on == WL_ON_DEVICE ? &settings->work : &settings->second;
    away->to_device = away->from_device = run->bytes;
    away->chunks = settings->work.chunks;
}

static gboolean offload_step(const WlPatternRun *run, G_GNUC_UNUSED guint32 rank, guint32 step,
                             WlOp *op)
{
    *op = (WlOp){.kind = WL_OP_KERNEL,
                 .amount = 1,
                 .tag = 1,
                 .computation = step ? &run->settings.second : &run->settings.work};
    return step < 2;
}

const WlPattern wl_offload_pattern = {
    "offload",
    "Two kernels, each on the host or the accelerator, and the copies between them",
    "what each kernel hands to the other",
    64 << 20,
    0,
    "pattern.second.flops pattern.second.bytes pattern.second.on",
    prepare,
    .step = offload_step,
};
