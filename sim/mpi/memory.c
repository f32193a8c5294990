/* Work that shares a node's memory bandwidth: a collective's reductions and copies that outgrow the
 * cache, and compute at node.cpu.compute_traffic.
 *
 * The op's traffic is a flow, no faster than its core. It shares the memory with the other cores'
 * and with messages, and the op ends when both the core and the flow have finished. */
#include "mpi/caches.h"

gboolean wl_memory_prepare(const WlJob *job, WlCluster *cluster)
{
    const WlNode *node = &cluster->system->node;
    const WlCpu *cpu = &node->cpu;
    guint32 ppn = wl_job_ppn(job);
    guint32 on_socket = ppn > node->cores ? (ppn - 1) / node->sockets + 1
                                          : MIN(ppn, (node->cores - 1) / node->sockets + 1);
    WlRate core = MAX(cpu->compute_traffic, MAX(WL_COPY_STREAMS * cpu->copy_bandwidth,
                                                WL_REDUCE_STREAMS * cpu->reduce_bandwidth));
    if (on_socket * core + 2 * node->nic.count * cluster->system->fabric.link.bandwidth <=
        cpu->memory_bandwidth)
        return FALSE;
    wl_cluster_add_cores(cluster, ppn);
    return TRUE;
}

void wl_memory_begin(WlHost *host, WlHostThread *thread, const WlOp *op, WlTime work)
{
    const WlNode *node = &host->system->node;
    WlVia via = op->kind == WL_OP_REDUCE ? WL_VIA_REDUCE
                : op->kind == WL_OP_COPY ? WL_VIA_COPY
                                         : WL_VIA_COMPUTE;
    double bytes = via == WL_VIA_REDUCE ? WL_REDUCE_STREAMS * (double)op->amount
                   : via == WL_VIA_COPY ? WL_COPY_STREAMS * (double)op->amount
                   : op->kind <= WL_OP_WORK
                       ? (double)work / (double)WL_SECOND * node->cpu.compute_traffic
                       : 0;
    if (via != WL_VIA_COMPUTE)
        bytes *=
            host->caches ? wl_caches_misses(host, op->footprint) : bytes > (double)node->cpu.cache;
    if (bytes < 1)
        return;
    WlSeat seat = host->seats[thread->rank];
    guint32 index = wl_host_index(host, thread);
    WlTransfer transfer = {
        .client = host->memory_client,
        .sender = index,
        .via = via,
        .from = seat.node * node->nic.count,
        .to = seat.core,
        .from_memory = wl_host_home(host, thread->rank),
        .to_memory = wl_host_home(host, thread->rank),
        .payload = (WlBytes)MIN(bytes, (double)WL_BYTES_LIMIT * WL_RANKS_LIMIT),
        .cookie = index,
    };
    thread->streaming = TRUE;
    host->machine->pending++;
    wl_network_send(host->network, thread->core.clock, &transfer);
}

void wl_memory_served(void *context, guint32 thread)
{
    WlHost *host = context;
    WlHostThread *served = &host->threads[thread];
    WlCore *core = &served->core;
    served->streaming = FALSE;
    if (served->state == WL_THREAD_STALLED &&
        (host->only_spins || !wl_turns(host, served)->queued)) {
        gboolean computes = served->held <= WL_OP_WORK + 1;
        WlWork work = computes                         ? WL_WORK_COMPUTE
                      : served->held == WL_OP_COPY + 1 ? WL_WORK_COPY
                                                       : WL_WORK_REDUCE;
        WlCore before = *core;
        wl_core_pass(core, wl_engine_now(host->engine),
                     computes ? &core->times.compute : &core->times.overhead);
        wl_host_show_work(host, served, work, &before);
        wl_host_note(host, served, computes ? "compute" : "memory");
        served->unblamed_since = core->clock;
        wl_host_schedule(host, served, core->clock);
    }
    wl_host_settle(host);
}
