/* Compute that is given as flops and bytes takes the longer of the two (Williams et al., 2009):
 *
 *   time = max(flops / peak flops, bytes / memory bandwidth)
 *
 * On the host a rank has its share of the node's cores and memory bandwidth, and no more bandwidth
 * than those cores can stream. On an accelerator it has its share of both, and pays a launch and a
 * synchronisation.
 *
 * A kernel whose data is on the host is cut into pieces. The core launches each piece's copy in,
 * kernel and copy out, and they then follow each other without it, so one piece's copies overlap
 * another's kernel.
 *
 * Left out: caches, and the memory bandwidth that messages take meanwhile. */
#include "mpi/device.h"

static double roofline(const WlComputation *work, double flops, WlRate bandwidth)
{
    return MAX(work->flops / flops * (double)WL_SECOND,
               (double)work->bytes * wl_picoseconds_per_byte(bandwidth));
}

static WlTime time_on_host(const WlHost *host, const WlComputation *work)
{
    const WlNode *node = &host->system->node;
    double cores = MAX(1.0, (double)wl_system_usable_cores(host->system) / host->ppn);
    return wl_time_round(roofline(work, cores * node->cpu.flops * node->cpu.speed,
                                  MIN(cores * WL_COPY_STREAMS * node->cpu.copy_bandwidth,
                                      node->sockets * node->cpu.memory_bandwidth / host->ppn)));
}

static double time_on_whole_device(const WlHost *host, const WlComputation *work)
{
    return roofline(work, host->devices->model->flops, host->devices->model->memory_bandwidth);
}

/* Piece `index` of so many bytes. */
static WlBytes piece_of(WlBytes bytes, guint32 index, guint32 pieces)
{
    return bytes / pieces + (index < bytes % pieces);
}

/* A packet that no core will handle. */
static void drop(WlHost *host, guint32 packet)
{
    guint32 message = wl_packet(host, packet)->message;
    wl_pool_give(&host->packets, packet);
    wl_message_release(host, message);
}

static void on_returned(WlHost *host, guint32 packet)
{
    guint32 work = wl_packet(host, packet)->message;
    WlCause cause = wl_cause_of_packet(host, packet);
    if (--wl_flight(host, work)->offload.left == 0)
        wl_device_set_timer(host, work, WL_PACKET_WORKED, &cause,
                            wl_time_add(cause.time, host->devices->model->synchronise),
                            "synchronisation", wl_device_deliver);
    drop(host, packet);
}

static void on_computed(WlHost *host, guint32 packet)
{
    guint32 work = wl_packet(host, packet)->message;
    WlFlight *flight = wl_flight(host, work);
    WlDeviceCopy copy = wl_device_copy_out(
        host, wl_message(host, work)->post.receiver,
        piece_of(flight->offload.back, flight->offload.computed++, flight->offload.pieces));
    if (!copy.bytes) {
        on_returned(host, packet);
        return;
    }
    WlCause cause = wl_cause_of_packet(host, packet);
    wl_device_queue_copy(host, work, WL_PACKET_WORKED, &copy, &cause, on_returned);
    drop(host, packet);
}

static void on_loaded(WlHost *host, guint32 packet)
{
    guint32 work = wl_packet(host, packet)->message;
    WlDevice *device = wl_device_of(host, wl_message(host, work)->post.receiver);
    WlCause cause = wl_cause_of_packet(host, packet);
    device->kernels_end =
        wl_time_add(MAX(cause.time, device->kernels_end), wl_flight(host, work)->offload.kernel);
    wl_device_set_timer(host, work, WL_PACKET_WORKED, &cause, device->kernels_end, "device kernel",
                        on_computed);
    drop(host, packet);
}

static WlTime spinning(const WlCore *core)
{
    return core->times.wait - core->times.asleep;
}

static void offload(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action,
                    const WlComputation *computation)
{
    guint32 work = wl_device_begin_work(host, actor, owner, action);
    guint32 pieces = computation->chunks;
    WlFlight *flight = wl_flight(host, work);
    flight->offload.kernel = wl_time_round(time_on_whole_device(host, computation) / pieces);
    flight->offload.waited = spinning(&actor->core);
    flight->offload.back = computation->from_device;
    flight->offload.pieces = flight->offload.left = pieces;
    WlTime delay = computation->only_copies ? 0 : host->devices->model->kernel_delay;
    for (guint32 i = 0; i < pieces; i++) {
        WlDeviceCopy copy =
            wl_device_copy_in(host, actor->rank, piece_of(computation->to_device, i, pieces));
        int launches = !computation->only_copies + (copy.bytes > 0) +
                       (piece_of(computation->from_device, i, pieces) > 0);
        wl_device_spend(host, actor, launches * host->devices->model->launch, WL_WORK_LAUNCH);
        WlCause cause = wl_cause_of_thread(host, actor);
        if (copy.bytes)
            wl_device_queue_copy(host, work, WL_PACKET_WORKED, &copy, &cause, on_loaded);
        else
            wl_device_set_timer(host, work, WL_PACKET_WORKED, &cause,
                                wl_time_add(cause.time, delay), "device kernel", on_loaded);
    }
    wl_message_release(host, work);
}

/* The thread's trail has the kernels already. */
void wl_roofline_account(const WlHost *host, WlHostThread *actor, guint32 message)
{
    const WlFlight *flight = wl_flight(host, message);
    if (!flight->offload.pieces ||
        wl_host_index(host, actor) != wl_message(host, message)->post.thread)
        return;
    WlTime moved = MIN(flight->offload.kernel * flight->offload.pieces,
                       spinning(&actor->core) - flight->offload.waited);
    actor->core.times.wait -= moved;
    actor->core.times.compute += moved;
    actor->trail_base.parts[WL_PATH_COMPUTE] -= moved;
}

static gboolean is_for_device(const WlHost *host, guint32 rank, const WlOp *op, int on)
{
    if (!host->devices)
        return FALSE;
    if (op->kind != WL_OP_KERNEL && host->devices->model->compute_on != WL_ON_AUTO)
        return host->devices->model->compute_on == WL_ON_DEVICE;
    if (on != WL_ON_AUTO)
        return on == WL_ON_DEVICE;
    return op->kind == WL_OP_KERNEL && wl_device_holds(host, rank, op);
}

gboolean wl_roofline_perform(WlHost *host, WlHostThread *actor, guint32 owner,
                             const WlAction *action, WlTime *time)
{
    const WlOp *op = &action->op;
    WlComputation work = wl_op_computation(op);
    if (!is_for_device(host, actor->rank, op, work.on)) {
        gboolean lacks_device = work.on == WL_ON_DEVICE && op->kind != WL_OP_KERNEL &&
                                host->system->node.accelerator.compute_on == WL_ON_AUTO;
        *time = op->kind == WL_OP_FLOPS ? wl_time_round((double)op->amount * host->flop_cost)
                : lacks_device          ? 0
                                        : time_on_host(host, &work);
        return FALSE;
    }
    if (!wl_device_fits(host, actor->rank, (double)MAX(work.to_device, work.from_device),
                        "offloaded data"))
        return TRUE;
    if (work.to_device || work.from_device) {
        offload(host, actor, owner, action, &work);
        return TRUE;
    }
    wl_device_run_kernel(
        host, actor,
        wl_time_round(time_on_whole_device(host, &work) * wl_device_of(host, actor->rank)->ranks),
        WL_WORK_COMPUTE, &actor->core.times.compute);
    wl_program_end(host->program, owner, action->token, actor->core.clock);
    return TRUE;
}
