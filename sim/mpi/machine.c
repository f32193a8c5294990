/* Sets up jobs on a cluster, and runs them together. */
#include "base/pages.h"
#include "mpi/deadlock.h"
#include "mpi/fold.h"

void wl_machine_stop(const WlMachine *machine)
{
    for (const WlJob *job = machine->jobs; job < machine->jobs + machine->count; job++)
        if (job->background)
            job->background->stop(job->background);
}

static void start_threads(WlHost *host)
{
    const WlWorkload *workload = host->job->workload;
    host->has_helpers = host->runs_kernels || wl_system_has_helper_threads(host->system) ||
                        host->system->mpi.progress.mode == WL_PROGRESS_OFFLOAD;
    gsize count = workload->threads + (host->has_helpers ? workload->ranks : 0);
    host->threads = WL_PAGES_OF(WlHostThread, count);
    host->turns = WL_PAGES_OF(WlThreadTurns, count);
    host->ranks = WL_PAGES_OF(WlHostRank, workload->ranks + 1);
    host->annexes = WL_PAGES_OF(WlRankAnnex, workload->ranks);
    for (guint32 rank = 0; rank <= workload->ranks; rank++)
        host->ranks[rank].first_thread = wl_workload_first_thread(workload, rank);
    for (guint32 index = 0; index < workload->threads; index++) {
        WlHostThread *thread = &host->threads[index];
        WlHostRank *rank = &host->ranks[thread->rank = wl_program_rank(host->program, index)];
        rank->unfinished_threads = rank[1].first_thread - rank->first_thread;
        thread->in_lockstep =
            host->matches_instantly || rank->unfinished_threads > 1 || host->has_helpers;
    }
    for (guint32 rank = 0; host->has_helpers && rank < workload->ranks; rank++)
        *wl_host_helper(host, rank) = (WlHostThread){
            .rank = rank,
            .state = WL_THREAD_IDLE,
            .in_lockstep = TRUE,
            .polling = TRUE,
            .core.clear_until = WL_TIME_LIMIT,
            .role = host->runs_kernels                           ? WL_ROLE_KERNEL
                    : wl_system_has_helper_threads(host->system) ? WL_ROLE_HELPER
                                                                 : WL_ROLE_ADAPTER,
        };
    wl_progress_init(host);
    for (guint32 index = 0; index < workload->threads; index++)
        wl_host_schedule(host, &host->threads[index], 0);
    host->scheduler = wl_scheduler_new(host);
}

/* A rank with device buffers runs on its accelerator, or is bound to the socket next to it. */
static void find_homes(WlHost *host)
{
    const WlNode *node = &host->system->node;
    host->ppn = wl_job_ppn(host->job);
    host->half = host->job->workload->ranks / 2;
    /* As mpirun does, a job of two ranks keeps to one socket. */
    int mapping = node->caches.mapping;
    guint32 seats =
        (host->job->workload->ranks > 2 && mapping == WL_MAP_AUTO) || mapping == WL_MAP_SPREAD
            ? host->ppn
            : node->cores;
    host->homes = g_new0(guint8, 2 * (gsize)host->ppn);
    for (guint32 i = 0; i < 2 * host->ppn; i++) {
        host->homes[i] =
            (guint8)(mapping == WL_MAP_BY_SOCKET ? i / 2 % node->sockets
                                                 : wl_node_seat_socket(node, i / 2, seats));
        if (!wl_memory_is_device(host->system->mpi.memory, i % 2, 2))
            continue;
        guint32 device = wl_node_device_memory(node, wl_node_seat_accelerator(node, i / 2));
        host->homes[i] =
            (guint8)(node->accelerator.runs_ranks ? device : wl_node_memory_socket(node, device));
    }
}

/* For a host that has its job, its cluster and its machine. */
static void start_host(WlHost *host, WlEngine *engine, WlNetwork *network)
{
    const WlJob *job = host->job;
    const WlSystem *system = host->system = host->cluster->system;
    const WlCpu *cpu = &system->node.cpu;
    host->observer = job->observer;
    host->seats = job->seats;
    host->engine = engine;
    host->network = network;
    host->client = wl_network_add_client(network, wl_protocol_arrived, host);
    if (host->shares_memory)
        host->memory_client = wl_network_add_client(network, wl_memory_served, host);
    host->program = wl_program_new(job, wl_host_wake, host);
    host->matcher = wl_matcher_new(job->workload);
    host->resume_event = wl_engine_register(engine, wl_host_resume, host);
    wl_engine_foresee(engine, host->resume_event, wl_host_foresee_threads);
    host->matches_instantly = system->mpi.matching == WL_MATCH_INSTANTLY;
    host->call_cost =
        system->mpi.call_overhead +
        (system->mpi.progress.mode == WL_PROGRESS_THREAD ? system->mpi.lock_overhead : 0);
    host->flop_cost = 1e9 / (cpu->flops * cpu->speed);
    host->reduce_cost = wl_picoseconds_per_byte(cpu->reduce_bandwidth);
    host->copy_cost = wl_picoseconds_per_byte(cpu->copy_bandwidth);
    find_homes(host);
    host->runs_kernels = wl_system_runs_kernels(system);
    host->devices = wl_devices_new(host);
    host->has_rooflines = job->workload->has_flops;
    if (host->devices)
        wl_program_wrap_collectives(host->program, wl_device_wrap_collective);
    /* An accelerator's transfers have cookies of their own. */
    if (!host->devices)
        wl_network_foresee(network, host->client, wl_host_foresee_arrivals);
    wl_protocol_init(host);
    WlFold *fold = job->folding ? wl_fold_new(host) : NULL;
    if (fold)
        host->devices->fold = fold;
    start_threads(host);
    if (job->background)
        job->background->start(job->background, engine, network, host->cluster);
}

/* In a trace that was cut short, a thread that is stuck ends where it is. */
static gboolean end_host(WlHost *host, GError **error)
{
    if (host->devices && host->devices->misfit) {
        g_propagate_error(error, g_steal_pointer(&host->devices->misfit));
        return FALSE;
    }
    if (!wl_deadlock_check(host->job, host->program, host->matcher, error))
        return FALSE;
    for (guint32 index = 0; index < host->job->workload->threads; index++)
        if (!host->threads[index].finished)
            wl_host_finish_thread(host, &host->threads[index]);
    return TRUE;
}

static void clear_host(WlHost *host)
{
    wl_protocol_clear(host);
    if (host->devices) {
        if (host->devices->fold)
            wl_fold_end(host->devices->fold, host);
        wl_device_report(host);
        wl_devices_free(host);
    }
    wl_scheduler_free(host->scheduler);
    wl_program_free(host->program);
    wl_matcher_free(host->matcher);
    wl_pages_free(host->threads);
    wl_pages_free(host->turns);
    wl_pages_free(host->ranks);
    wl_pages_free(host->annexes);
    g_free(host->homes);
}

gboolean wl_jobs_run(const WlJob *jobs, guint32 count, WlCluster *cluster,
                     const WlNetworkModel *model, double *carried, GError **error)
{
    g_autofree WlHost *hosts = g_new(WlHost, count);
    WlMachine machine = {jobs, count, 0};
    for (guint32 i = 0; i < count; i++)
        hosts[i] = (WlHost){.job = &jobs[i],
                            .cluster = cluster,
                            .machine = &machine,
                            .shares_memory = wl_memory_prepare(&jobs[i], cluster)};
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(WlNetwork) network = wl_network_new(model, engine, cluster, carried);
    WlMeter meter = {.usage = jobs->usage};
    wl_meter_begin(&meter, network, 0);
    for (guint32 i = 0; i < count; i++) {
        start_host(&hosts[i], engine, network);
        if (meter.usage)
            wl_usage_name_client(meter.usage, hosts[i].client, jobs[i].workload->name);
    }
    gboolean fine = wl_engine_run(engine, error);
    WlTime end = 0;
    for (WlHost *host = hosts; host < hosts + count; host++) {
        fine = fine && end_host(host, error);
        end = MAX(end, host->job->tally->end);
        clear_host(host);
    }
    WlPacketTotals packets = wl_meter_end(&meter, network);
    if (meter.usage)
        meter.usage->ended = MAX(meter.usage->ended, end);
    for (guint32 i = 0; i < count; i++) {
        jobs[i].tally->machine_end = end;
        jobs[i].tally->packets = packets;
    }
    return fine;
}
