/* A collective on device buffers runs in one of three ways:
 *
 *   on the host    the whole input is copied there first, and the whole result back afterwards
 *   by messages    which take the path of any other; each reduction or copy is a kernel of its own
 *   as one kernel  launched once, and run by the rank's helper; see device_channels.c */
#include "mpi/device.h"

typedef struct {
    double given, got;
} Buffers;

static double sum_blocks(const WlOp *op, guint32 size)
{
    if (op->flags & WL_OP_PROPORTIONS)
        return (double)op->amount;
    double all = op->counts ? 0 : (double)op->amount * size;
    for (guint32 i = 0; op->counts && i < size; i++)
        all += (double)op->counts[i];
    return all;
}

/* A member of a v-collective that is not told the others' blocks takes them to be like its own. */
static Buffers buffers_of(const WlOp *op, guint32 size)
{
    double all = sum_blocks(op, size);
    double own = (op->flags & WL_OP_PROPORTIONS) ? all / size
                 : op->counts                    ? (double)op->counts[op->member]
                                                 : (double)op->amount;
    gboolean is_root = (guint32)op->peer == op->member;
    switch (op->collective) {
    case WL_BARRIER:
        return (Buffers){0};
    case WL_BCAST:
        return (Buffers){is_root ? own : 0, is_root ? 0 : own};
    case WL_REDUCE:
        return (Buffers){own, is_root ? own : 0};
    case WL_GATHER:
    case WL_GATHERV:
        return (Buffers){own, is_root ? all : 0};
    case WL_SCATTER:
    case WL_SCATTERV:
        return (Buffers){is_root ? all : 0, own};
    case WL_ALLGATHER:
    case WL_ALLGATHERV:
        return (Buffers){own, all};
    case WL_ALLTOALL:
    case WL_ALLTOALLV:
        return (Buffers){all, all};
    case WL_REDUCE_SCATTER:
        return (Buffers){all, own};
    default:
        return (Buffers){own, own};
    }
}

static WlDeviceReason reason_to_stage(const WlLibrary *mpi)
{
    return mpi->path == WL_WAY_STAGED                          ? WL_BECAUSE_FORCED
           : mpi->path == WL_WAY_AUTO && !mpi->device.is_aware ? WL_BECAUSE_UNAWARE
                                                               : WL_BECAUSE_HOST_REDUCES;
}

WlWrapping wl_device_wrap_collective(void *context, guint32 rank, const WlOp *op)
{
    WlHost *host = context;
    guint32 size = wl_workload_communicator(host->job->workload, op->communicator)->size;
    if (!wl_device_holds(host, rank, op))
        return (WlWrapping){WL_WRAP_NOTHING, 0, 0};
    Buffers buffers = buffers_of(op, size);
    if (!wl_device_fits(host, rank, buffers.given + buffers.got,
                        wl_collective_name(op->collective)))
        return (WlWrapping){WL_WRAP_IN_COPIES, 0, 0};
    if (host->runs_kernels)
        return (WlWrapping){WL_WRAP_IN_KERNEL, 0, 0};
    if (size < 2 || buffers.given + buffers.got < 1 ||
        !wl_device_stages_whole(host, op->collective))
        return (WlWrapping){WL_WRAP_NOTHING, 0, 0};
    wl_device_count(host, WL_WHOLE_CALLS,
                    (WlDeviceRoute){WL_WAY_STAGED, reason_to_stage(&host->system->mpi), 0});
    return (WlWrapping){WL_WRAP_IN_COPIES, (WlBytes)buffers.given, (WlBytes)buffers.got};
}

static WlTime time_to_stream(const WlHost *host, guint32 rank, WlOpKind kind, WlBytes bytes)
{
    return wl_time_round((double)bytes *
                         (kind == WL_OP_REDUCE ? WL_REDUCE_STREAMS : WL_COPY_STREAMS) *
                         wl_device_of(host, rank)->ranks *
                         wl_picoseconds_per_byte(host->devices->model->memory_bandwidth));
}

static void stream(WlHost *host, WlHostThread *actor, WlOpKind kind, WlBytes bytes)
{
    wl_device_run_kernel(host, actor, time_to_stream(host, actor->rank, kind, bytes),
                         kind == WL_OP_REDUCE ? WL_WORK_REDUCE : WL_WORK_DEVICE,
                         &actor->core.times.overhead);
}

void wl_device_accumulate(WlHost *host, WlHostThread *actor, const WlMessage *message,
                          WlBytes bytes)
{
    if ((message->on_device & WL_AT_RECEIVER) && !host->devices->model->runs_ranks)
        stream(host, actor, WL_OP_REDUCE, bytes);
    else
        wl_spend(host, actor, wl_time_round((double)bytes * host->reduce_cost), WL_WORK_REDUCE,
                 FALSE);
}

static void end_after(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action,
                      WlTime until)
{
    guint32 work = wl_device_begin_work(host, actor, owner, action);
    WlCause cause = wl_cause_of_thread(host, actor);
    wl_device_set_timer(host, work, WL_PACKET_WORKED, &cause, until, "device kernel",
                        wl_device_deliver);
    wl_message_release(host, work);
}

static void perform_in_kernel(WlHost *host, WlHostThread *actor, guint32 owner,
                              const WlAction *action)
{
    const WlAccelerator *model = host->devices->model;
    const WlOp *op = &action->op;
    WlTime now = actor->core.clock;
    if (op->kind == WL_OP_ENTER) {
        wl_device_spend(host, actor, model->launch, WL_WORK_LAUNCH);
        end_after(host, actor, owner, action, 0);
    } else if (op->kind == WL_OP_LEAVE) {
        end_after(host, actor, owner, action,
                  wl_time_add(MAX(now, wl_channels_end(host, actor->rank)), model->synchronise));
    } else if (op->framing) {
        wl_channels_work(host, actor, op);
        wl_program_end(host->program, owner, action->token, now);
    } else {
        end_after(host, actor, owner, action,
                  wl_time_add(now, time_to_stream(host, actor->rank, op->kind, op->amount)));
    }
}

static void copy_whole(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action)
{
    const WlOp *op = &action->op;
    if (!op->amount) {
        wl_program_end(host->program, owner, action->token, actor->core.clock);
        return;
    }
    const WlDeviceLayer *layer = &host->system->mpi.device;
    wl_spend(host, actor,
             wl_time_round((double)layer->staging_overhead +
                           (double)op->amount * wl_picoseconds_per_byte(layer->staging_bandwidth)),
             WL_WORK_DEVICE_COPY, FALSE);
    guint32 work = wl_device_begin_work(host, actor, owner, action);
    wl_device_launch_copy(host, actor, work, WL_PACKET_WORKED,
                          (op->kind == WL_OP_ENTER ? wl_device_copy_out : wl_device_copy_in)(
                              host, actor->rank, op->amount));
    wl_message_release(host, work);
}

gboolean wl_device_perform(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action)
{
    const WlOp *op = &action->op;
    gboolean wraps = op->kind == WL_OP_ENTER || op->kind == WL_OP_LEAVE;
    if (host->devices->misfit)
        return TRUE;
    if (!wraps && (host->devices->model->runs_ranks || !wl_device_holds(host, actor->rank, op)))
        return FALSE;
    if (host->runs_kernels) {
        perform_in_kernel(host, actor, owner, action);
    } else if (wraps) {
        copy_whole(host, actor, owner, action);
    } else {
        stream(host, actor, op->kind, op->amount);
        wl_program_end(host->program, owner, action->token, actor->core.clock);
    }
    return TRUE;
}
