/* Tests of the benchmark suites that are neither pairs nor collectives, so that their published
 * results can be predicted. */
#include "workload/pattern.h"

/* Receives from `sides` neighbours in the ring of all ranks, and sends to as many. */
static gboolean ring_step(const WlPatternRun *run, guint32 rank, guint32 step, guint32 sides,
                          WlOp *op)
{
    if (step == 0)
        return wl_pattern_compute(run, 0, 1, op);
    *op = (WlOp){.kind = WL_OP_WAIT_ALL};
    if (step > 2 * sides)
        return step == 2 * sides + 1;
    gboolean sends = step > sides;
    guint32 side = (step - 1) % sides;
    gint64 peer = ((gint64)rank + run->ranks + ((side == 0) == sends ? 1 : -1)) % run->ranks;
    return wl_pattern_message(sends ? WL_OP_SEND : WL_OP_RECEIVE, run->ranks > 1 ? peer : -1,
                              (gint32)side, run->bytes, step, op);
}

static gboolean sendrecv_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    return ring_step(run, rank, step, 1, op);
}

static gboolean exchange_step(const WlPatternRun *run, guint32 rank, guint32 step, WlOp *op)
{
    return ring_step(run, rank, step, 2, op);
}

const WlPattern wl_sendrecv_pattern = {
    "sendrecv",
    "Each rank sends to the next and receives from the one before, as in IMB and nccl-tests",
    "one message",
    64 << 10,
    .settings = "",
    .step = sendrecv_step,
    .paces_itself = TRUE,
};

const WlPattern wl_exchange_pattern = {
    "exchange",
    "Each rank exchanges messages with both of its neighbours, as in IMB and HPCC's rings",
    "one message",
    64 << 10,
    .settings = "",
    .step = exchange_step,
    .paces_itself = TRUE,
};

enum { COPIES = 16 };

static void prepare_to_device(WlPatternRun *run, G_GNUC_UNUSED WlWorkload *workload)
{
    run->settings.work.to_device = COPIES * run->bytes;
}

static void prepare_from_device(WlPatternRun *run, G_GNUC_UNUSED WlWorkload *workload)
{
    run->settings.work.from_device = COPIES * run->bytes;
}

static gboolean copy_step(const WlPatternRun *run, G_GNUC_UNUSED guint32 rank, guint32 step,
                          WlOp *op)
{
    *op = (WlOp){.kind = WL_OP_KERNEL, .amount = 1, .tag = 1, .computation = &run->settings.work};
    return step == 0;
}

const WlPattern wl_to_device_pattern = {
    "to-device",
    "A stream of copies from the host to an accelerator, as in CUDA's bandwidthTest",
    "one copy",
    32 << 20,
    .settings = "",
    .prepare = prepare_to_device,
    .step = copy_step,
    .paces_itself = TRUE,
    .copies = COPIES,
};

const WlPattern wl_from_device_pattern = {
    "from-device",     "The same from an accelerator to the host",
    "one copy",        32 << 20,
    .settings = "",    .prepare = prepare_from_device,
    .step = copy_step, .paces_itself = TRUE,
    .copies = COPIES,
};
