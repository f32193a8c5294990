/* Which threads share a core, and how they take turns.
 *
 * A node's ranks are dealt round its cores, and then their helpers take the cores that are left, or
 * else their own rank's. A load's competitors follow the ranks. A trace's further threads each have
 * a core of their own. Unbound threads that spin are spread evenly over all the cores instead.
 *
 * Threads that spin rotate in whole slices, which needs no events. Ranks that sleep or yield stand
 * in a run queue: each keeps the core until it blocks, or has had a slice while another waits. */
#include <string.h>

#include "base/random.h"
#include "mpi/host.h"

typedef struct {
    WlThieves thieves;
    WlPace pace;
} Conditions;

typedef struct {
    guint32 owner, last_owner; /* threads, from 1 */
    guint32 first, last;       /* of those that wait; likewise */
    WlTime since;
} RunQueue;

struct WlScheduler {
    GPtrArray *conditions;
    RunQueue *run_queues;
    WlCore *servers; /* by rank: where the program of a server goes on beside its progress thread */
};

/* What a thread finds on its core. */
typedef struct {
    double threads; /* the job's that spin there, itself among them */
    guint32 place;  /* among those */
    double competitors;
    gboolean moves;
    guint64 stream;
} Company;

static gboolean leaves_core(const WlSystem *system)
{
    return system->mpi.progress.mode == WL_PROGRESS_YIELD ||
           system->mpi.progress.mode == WL_PROGRESS_INTERRUPT;
}

static gboolean shares_with_helper(const WlSystem *system, guint32 cores, guint32 ranks,
                                   guint32 slot)
{
    return wl_system_has_helper_threads(system) &&
           (system->mpi.progress.place == WL_THREAD_SHARED || ranks + slot >= cores);
}

/* How many threads take turns on a spare core, where each rank has one for each rail. */
static double crowd_of_rails(const WlSystem *system, guint32 cores, guint32 ranks)
{
    if (!system->mpi.tcp.thread_per_rail || !wl_system_uses_tcp(system) ||
        system->mpi.tcp.polling != WL_POLL_IN_THREAD || ranks >= cores)
        return 1;
    guint32 spare = cores - ranks;
    return MAX(1, (double)(MIN(ranks, spare) * system->mpi.adapters) / spare);
}

static const Conditions *keep(const WlScheduler *scheduler, const Conditions *conditions)
{
    GPtrArray *kept = scheduler->conditions;
    /* A false difference in the padding costs only memory. */
    // NOLINTNEXTLINE
    if (!kept->len || memcmp(kept->pdata[kept->len - 1], conditions, sizeof *conditions) != 0)
        g_ptr_array_add(kept, g_memdup2(conditions, sizeof *conditions));
    return kept->pdata[kept->len - 1];
}

static void seat(const WlHost *host, const WlScheduler *scheduler, WlHostThread *thread,
                 Company company)
{
    const WlLoad *load = host->job->load;
    const WlKernel *kernel = &host->system->node.kernel;
    WlTime slice = company.competitors > 0 ? load->time_slice : kernel->time_slice;
    WlTime change = (company.competitors > 0 ? load->context_switch : kernel->context_switch) +
                    (company.moves ? kernel->migration : 0);
    double all = company.threads + (company.moves ? 0 : company.competitors);
    Conditions conditions;
    memset(&conditions, 0, sizeof conditions);
    conditions.thieves = load->noise;
    conditions.pace.slowness =
        1 / wl_system_node_speed(host->system, host->seats[thread->rank].node);
    if (wl_node_is_device(&host->system->node, wl_host_home(host, thread->rank)))
        conditions.pace.slowness /= host->system->node.accelerator.core_speed;
    if (all > 1 && thread->role == WL_ROLE_PROGRAM && leaves_core(host->system)) {
        conditions.pace.slice = slice;
        conditions.pace.absence = wl_time_round(all * (double)(slice + change)) - slice;
    } else if (all > 1) {
        conditions.thieves.each[conditions.thieves.count++] =
            wl_core_rotation(all, company.place, slice, change);
    }
    const Conditions *kept = keep(scheduler, &conditions);
    wl_core_init(&thread->core, &kept->thieves, company.stream);
    if (kept->pace.slowness != 1 || kept->pace.absence)
        thread->core.pace = &kept->pace;
}

/* `ranks` are on the rank's node, whose first run queue is `first_queue`. */
static void seat_rank(WlHost *host, const WlScheduler *scheduler, guint32 rank, guint32 ranks,
                      guint32 first_queue)
{
    const WlSystem *system = host->system;
    const WlJob *job = host->job;
    WlSeat at = job->seats[rank];
    guint32 cores = wl_system_usable_cores_of(system, at.node);
    guint32 first = wl_workload_first_thread(job->workload, rank);
    double competitors = rank >= job->load->first_rank && job->load->competitors
                             ? job->load->competitors - 1 + job->load->last_turn
                             : 0;
    guint32 sharers = (ranks - at.core % cores - 1) / cores + 1;
    guint32 each = shares_with_helper(system, cores, ranks, at.core) ? 2 : 1;
    gboolean queues = sharers > 1 && leaves_core(system);
    Company own = {each * (queues ? 1 : sharers), queues ? 0 : each * (at.core / cores),
                   competitors, FALSE,
                   sharers > 1 ? wl_random(~job->seed, (guint64)at.node << 32 | at.core % cores)
                               : wl_random(job->seed, first)};
    Company helper = {crowd_of_rails(system, cores, ranks),
                      .stream = wl_random(job->seed, job->workload->threads + rank)};
    if (system->mpi.binding == WL_UNBOUND && !queues) {
        double crowd =
            (double)ranks * (1.0 + wl_system_has_helper_threads(system) + competitors) / cores;
        own = (Company){MAX(1, crowd), 0, competitors, TRUE, wl_random(job->seed, first)};
        helper = (Company){own.threads, 0, competitors, TRUE, helper.stream};
    } else if (each == 2) {
        helper = own;
        helper.place++;
    }
    seat(host, scheduler, &host->threads[first], own);
    if (queues) {
        host->turns[first].run_queue = first_queue + at.core % cores;
        host->threads[first].in_lockstep = TRUE;
    }
    for (guint32 index = first + 1; index < wl_workload_first_thread(job->workload, rank + 1);
         index++)
        seat(host, scheduler, &host->threads[index],
             (Company){1, 0, competitors, FALSE, wl_random(job->seed, index)});
    if (wl_system_has_helper_threads(system) && !host->runs_kernels)
        seat(host, scheduler, wl_host_helper(host, rank), helper);
}

WlScheduler *wl_scheduler_new(WlHost *host)
{
    const WlJob *job = host->job;
    const WlWorkload *workload = job->workload;
    WlScheduler *scheduler = g_new0(WlScheduler, 1);
    scheduler->conditions = g_ptr_array_new_with_free_func(g_free);
    g_autofree guint32 *on_node = g_new0(guint32, host->cluster->nodes);
    g_autofree guint32 *first_queue = g_new0(guint32, host->cluster->nodes);
    guint32 queues = 1;
    for (guint32 rank = 0; rank < workload->ranks; rank++) {
        guint32 cores = wl_system_usable_cores_of(host->system, job->seats[rank].node);
        if (on_node[job->seats[rank].node]++ == cores) {
            first_queue[job->seats[rank].node] = queues;
            queues += cores;
        }
    }
    scheduler->run_queues = g_new0(RunQueue, queues);
    for (guint32 rank = 0; rank < workload->ranks; rank++)
        seat_rank(host, scheduler, rank, on_node[job->seats[rank].node],
                  first_queue[job->seats[rank].node]);
    if (workload->first_server && !host->runs_kernels &&
        host->system->mpi.progress.mode == WL_PROGRESS_THREAD) {
        scheduler->servers = g_new(WlCore, workload->ranks);
        for (guint32 rank = workload->first_server; rank < workload->ranks; rank++) {
            WlCore *own = &host->threads[wl_workload_first_thread(workload, rank)].core;
            scheduler->servers[rank] = *own;
            *own = wl_host_helper(host, rank)->core;
        }
    }
    return scheduler;
}

void wl_scheduler_free(WlScheduler *scheduler)
{
    g_ptr_array_unref(scheduler->conditions);
    g_free(scheduler->run_queues);
    g_free(scheduler->servers);
    g_free(scheduler);
}

/* A server's ops are its progress thread's, while the program computes on the rank's own core. */
const WlCore *wl_scheduler_account(const WlHost *host, const WlHostThread *thread)
{
    if (!host->scheduler->servers || thread->rank < host->job->workload->first_server)
        return &thread->core;
    WlCore *program = &host->scheduler->servers[thread->rank];
    wl_core_run_until(program, thread->core.clock, &program->times.compute);
    return program;
}

void wl_scheduler_leave_core(WlHost *host, const WlHostThread *thread)
{
    RunQueue *queue = &host->scheduler->run_queues[wl_turns(host, thread)->run_queue];
    queue->owner = queue->first;
    if (!queue->owner)
        return;
    WlHostThread *next = &host->threads[queue->owner - 1];
    queue->first = wl_turns(host, next)->next;
    queue->since = thread->core.clock;
    wl_host_schedule(host, next, MAX(thread->core.clock, next->core.clock));
}

WlTime wl_scheduler_slice_end(const WlHost *host, const WlHostThread *thread)
{
    WlTime slice = host->system->node.kernel.time_slice;
    WlTime since = host->scheduler->run_queues[wl_turns(host, thread)->run_queue].since;
    return wl_time_add(thread->core.clock, slice - (thread->core.clock - since) % slice);
}

gboolean wl_scheduler_take_core(WlHost *host, WlHostThread *thread)
{
    RunQueue *queue = &host->scheduler->run_queues[wl_turns(host, thread)->run_queue];
    const WlKernel *kernel = &host->system->node.kernel;
    guint32 self = wl_host_index(host, thread) + 1;
    if (queue->owner == self && queue->first &&
        thread->core.clock - queue->since >= kernel->time_slice)
        wl_scheduler_leave_core(host, thread);
    if (!queue->owner) {
        queue->owner = self;
        queue->since = thread->core.clock;
    }
    wl_turns(host, thread)->queued = queue->owner != self;
    if (wl_turns(host, thread)->queued) {
        thread->state = WL_THREAD_STALLED;
        wl_turns(host, thread)->next = 0;
        *(queue->first ? &host->turns[queue->last - 1].next : &queue->first) = self;
        queue->last = self;
        return FALSE;
    }
    if (queue->last_owner && queue->last_owner != self &&
        !(wl_turns(host, thread)->interrupted && thread->style == WL_WAIT_SLEEPS))
        wl_spend(host, thread, kernel->context_switch, WL_WORK_KERNEL, TRUE);
    if (queue->last_owner != self)
        queue->since = thread->core.clock;
    queue->last_owner = self;
    return TRUE;
}

guint32 wl_job_ppn(const WlJob *job)
{
    guint32 ppn = 1;
    for (guint32 rank = 0; job->seats && rank < job->workload->ranks; rank++)
        ppn = MAX(ppn, job->seats[rank].core + 1);
    return ppn;
}

WlTime wl_job_period(const WlJob *job, const WlSystem *system)
{
    WlTime period = wl_load_period(job->load);
    if (!system)
        return period;
    guint32 ppn = wl_job_ppn(job), cores = wl_system_usable_cores(system);
    if (system->node.groups.count)
        wl_seats_find_fullest(job->seats, job->workload->ranks, system, &ppn, &cores);
    guint32 threads = (leaves_core(system) ? 1 : (ppn - 1) / cores + 1) *
                      (shares_with_helper(system, cores, ppn, ppn - 1) ? 2 : 1);
    WlTime slice = job->load->competitors ? job->load->time_slice : system->node.kernel.time_slice;
    if (threads > 1)
        period =
            MAX(period, wl_time_round((double)(threads + job->load->competitors) * (double)slice));
    if (crowd_of_rails(system, cores, ppn) > 1)
        period = MAX(period, wl_time_round(crowd_of_rails(system, cores, ppn) * (double)slice));
    return MAX(period, WL_STEADY_CHECKS * system->mpi.progress.interval);
}
