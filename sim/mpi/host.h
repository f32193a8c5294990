/* The state of a job on a cluster, shared by the files that run its threads and move its messages:
 *
 *   machine.c    sets up the jobs, and runs them together
 *   scheduler.c  which threads share a core, and how they take turns
 *   host.c       steps a thread through its program
 *   progress.c   when a thread notices a packet, and what it does meanwhile
 *   helper.c     progress threads and adapters that handle packets for a rank
 *   memory.c     work that shares the memory's bandwidth
 *   foresight.c  fetches what coming events need into the processor's cache
 *   caches.h     what data costs to pass between cores
 *   device.h     accelerators
 *   message.h    the rest */
#pragma once
#include "base/hot.h"
#include "base/pool.h"
#include "mpi/matching.h"
#include "mpi/program.h"
#include "mpi/transport.h"
#include "system/node.h"

#define WL_STEADY_CHECKS 32 /* for which a polling rank keeps its phase */

typedef enum {
    WL_THREAD_RUNNING,
    WL_THREAD_SCHEDULED,
    WL_THREAD_IDLE,    /* until a packet comes, or another thread wakes it */
    WL_THREAD_STALLED, /* until it gets its core, or the memory has served it */
} WlThreadState;

typedef enum { WL_ROLE_PROGRAM, WL_ROLE_HELPER, WL_ROLE_ADAPTER, WL_ROLE_KERNEL } WlThreadRole;

/* What a blocked thread does. */
typedef enum { WL_WAIT_SPINS, WL_WAIT_YIELDS, WL_WAIT_CHECKS, WL_WAIT_SLEEPS } WlWaitStyle;

/* Three cache lines. */
typedef struct {
    guint32 rank;
    guint8 state;       /* WlThreadState */
    guint8 in_lockstep; /* it may not run ahead of the engine, as others can see what it does */
    guint8 polling;     /* it is blocked in the library */
    guint8 finished;
    guint8 held;      /* the kind of op, plus 1, that ends when the engine reaches its clock */
    guint8 streaming; /* that op also waits for the memory */
    guint8 role;      /* WlThreadRole */
    guint8 style;     /* WlWaitStyle */
    guint32 held_token;
    WlTime polling_since;
    /* Its wait up to here is counted as a partner's lateness, or cannot be. */
    WlTime unblamed_since;
    WlTime worked_until;
    WlCore core;
    WlTrail trail_base;
} WlHostThread;
G_STATIC_ASSERT(sizeof(WlHostThread) <= 192);

/* The rest of a thread, which is never touched where threads only spin. */
typedef struct {
    guint32 next;         /* in a run queue */
    guint32 run_queue;    /* from 1; 0 if it has none */
    guint32 held_for;     /* the thread whose op it holds */
    guint8 has_own_work;  /* see WlWorkload.first_server */
    guint8 computing;     /* from its clock until `wake_at`, unless it is interrupted */
    guint8 interrupted;   /* its next event is an interrupt */
    guint8 queued;        /* for its core */
    WlTime wake_at;       /* an event at any other time is stale */
    WlTime work_left;     /* of a compute op that is made in stretches */
    WlTime programs_turn; /* with its own work: that work's place in the turns of its core */
    WlTime owed;          /* work that its adapter has left for it */
} WlThreadTurns;

typedef struct {
    WlFifo inbox; /* packets in its memory that no thread has looked at */
    guint32 first_thread;
    guint32 unfinished_threads;
    guint32 buffers_used; /* of its shared receive queue */
    guint32 last_peer;    /* plus 1 */
    guint32 last_target;  /* of a send, plus 1 */
    guint32 sockets;
} WlHostRank;

/* The rest of a rank, which short messages and threads that only spin do not touch. */
typedef struct {
    WlFifo helper_inbox; /* packets that only its helper handles */
    WlTime next_interrupt;
    guint64 registered[3]; /* see wl_register() */
} WlRankAnnex;

/* The jobs that run together. */
typedef struct {
    const WlJob *jobs;
    guint32 count;
    gint64 pending; /* events and packets that may yet make a thread go on */
} WlMachine;

typedef struct WlScheduler WlScheduler;
typedef struct WlProtocols WlProtocols;
typedef struct WlDevices WlDevices;
typedef struct WlCacheModel WlCacheModel;

typedef struct {
    const WlJob *job;
    const WlSystem *system;
    WlCluster *cluster;
    WlMachine *machine;
    WlEngine *engine;
    WlNetwork *network;
    WlProgram *program;
    WlMatcher *matcher;
    WlHostThread *threads; /* the workload's, and then each rank's helper if they have any */
    WlThreadTurns *turns;  /* by thread */
    WlHostRank *ranks;     /* and one more, which ends the last one's threads */
    WlRankAnnex *annexes;  /* by rank */
    WlObserver *observer;  /* these two are the job's */
    const WlSeat *seats;
    WlHostThread *running;
    WlEventKind resume_event;
    guint32 client, memory_client; /* of the network */
    gboolean matches_instantly;
    gboolean only_spins; /* every thread does, and none has a helper: progress.c has no part */
    gboolean has_helpers;
    gboolean shares_memory;
    gboolean runs_kernels;  /* see wl_system_runs_kernels() */
    gboolean has_rooflines; /* some op may need roofline.c */
    guint32 ppn;
    guint32 half;    /* the first rank of the second half, whose buffers may be elsewhere */
    guint8 *homes;   /* by seat and half; see wl_host_home() */
    WlTime path_end; /* of the critical path so far */
    WlTime call_cost, peer_cost;
    double flop_cost, reduce_cost,
        copy_cost; /* picoseconds for a thousandth of a flop, and for a byte */
    WlTransport transports[1 + WL_DISTANCES]; /* between nodes, and inside one by distance */
    WlCacheModel *caches;                     /* NULL if they are left out */
    WlPool messages, packets;
    WlScheduler *scheduler;
    WlProtocols *protocols;
    WlDevices *devices; /* NULL unless the job uses accelerators */
} WlHost;

static inline guint32 wl_host_index(const WlHost *host, const WlHostThread *thread)
{
    return (guint32)(thread - host->threads);
}

static inline WlThreadTurns *wl_turns(const WlHost *host, const WlHostThread *thread)
{
    return &host->turns[wl_host_index(host, thread)];
}

static inline WlHostThread *wl_host_helper(const WlHost *host, guint32 rank)
{
    return &host->threads[host->job->workload->threads + rank];
}

/* The memory, among its node's, of the cores that a rank runs on. */
static inline guint8 wl_host_home(const WlHost *host, guint32 rank)
{
    return host->homes[2 * host->seats[rank].core + (rank >= host->half)];
}

static inline void wl_host_schedule(WlHost *host, WlHostThread *thread, WlTime time)
{
    thread->state = WL_THREAD_SCHEDULED;
    if (G_UNLIKELY(!host->only_spins))
        wl_turns(host, thread)->wake_at = time;
    host->machine->pending++;
    wl_engine_schedule(host->engine, time, host->resume_event, wl_host_index(host, thread));
}

void wl_machine_stop(const WlMachine *machine);

/* Ends the handling of something that was counted as pending. */
static inline void wl_host_settle(WlHost *host)
{
    if (G_UNLIKELY(--host->machine->pending == 0))
        wl_machine_stop(host->machine);
}

static inline WlTrail wl_host_trail(const WlHostThread *thread)
{
    return wl_trail_of(&thread->trail_base, &thread->core);
}

/* Tells a thread of something that happened at that time. If it was idle then, that is what it
 * waited for. */
static inline void wl_host_follow(WlHostThread *thread, const WlTrail *cause, WlTime time)
{
    if (time > thread->worked_until && time <= thread->core.clock)
        wl_trail_adopt(&thread->trail_base, &thread->core, cause);
}

/* Tells the observer of work that has brought a thread from `before` to its clock. */
void wl_host_show_work(const WlHost *host, const WlHostThread *thread, WlWork work,
                       const WlCore *before);

void wl_spend_observed(const WlHost *host, WlHostThread *thread, WlTime time, WlWork work,
                       gboolean in_kernel);

static inline void wl_core_spend(WlCore *core, WlTime time, gboolean in_kernel)
{
    WlTime before = core->times.overhead;
    wl_core_work(core, time, &core->times.overhead);
    if (in_kernel)
        core->times.kernel += core->times.overhead - before;
}

/* Spends a thread's time as overhead, from its clock on. */
WL_HOT void wl_spend(const WlHost *host, WlHostThread *thread, WlTime time, WlWork work,
                     gboolean in_kernel)
{
    if (!time)
        return;
    if (G_UNLIKELY(host->observer))
        wl_spend_observed(host, thread, time, work, in_kernel);
    else
        wl_core_spend(&thread->core, time, in_kernel);
}

typedef struct {
    WlTime time;
    WlWork work;
    gboolean in_kernel;
} WlCharge;

/* For wl_spend_on_each(). */
void wl_spend_one_by_one(const WlHost *host, WlHostThread *thread, const WlCharge *charges,
                         gsize count);

/* As wl_spend() for each of four charges; but in one sum, where nothing can tell. */
WL_HOT void wl_spend_on_each(const WlHost *host, WlHostThread *thread, WlCharge a, WlCharge b,
                             WlCharge c, WlCharge d)
{
    WlCore *core = &thread->core;
    if (G_UNLIKELY(host->observer || core->pace || (a.time | b.time | c.time | d.time) > WL_HOUR ||
                   a.time + b.time + c.time + d.time > core->clear_until - core->clock)) {
        wl_spend_one_by_one(host, thread, (WlCharge[]){a, b, c, d}, 4);
        return;
    }
    WlTime sum = a.time + b.time + c.time + d.time;
    core->clock += sum;
    core->times.overhead += sum;
    core->times.kernel += (a.in_kernel ? a.time : 0) + (b.in_kernel ? b.time : 0) +
                          (c.in_kernel ? c.time : 0) + (d.in_kernel ? d.time : 0);
}

/* host.c */

void wl_host_resume(void *context, guint32 thread);
void wl_host_wake(void *context, guint32 thread);
void wl_host_finish_thread(WlHost *host, WlHostThread *thread);

/* Shows the observer what a thread has just spent its time on; NULL for waiting. */
void wl_host_note(const WlHost *host, WlHostThread *thread, const char *name);

/* `actor` does an action of the thread `owner`. If it `may_hold`, the op may be left for
 * wl_host_end_held(). */
void wl_host_perform(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action,
                     gboolean may_hold);
void wl_host_end_held(WlHost *host, WlHostThread *thread);
void wl_host_empty_inbox(WlHost *host, WlHostThread *thread);

/* Puts a packet in a rank's inbox, and lets a thread that is polling see it. */
void wl_host_deliver(WlHost *host, guint32 rank, guint32 packet, const WlTransport *transport);

/* foresight.c */

void wl_host_foresee_arrivals(void *context, const guint32 *packets, guint32 count);
void wl_host_foresee_threads(void *context, const guint32 *threads, guint32 count);

/* progress.c */

void wl_progress_init(WlHost *host);

/* A blocked thread's time passes in the way of its style. */
void wl_progress_wait_until(const WlHost *host, WlHostThread *thread, WlTime until);

/* Takes a thread's event. Returns whether the thread is to go on with its program. */
gboolean wl_progress_resume(WlHost *host, WlHostThread *thread);

/* Schedules an idle or computing thread for when it will notice what happens at that time. */
void wl_progress_rouse(WlHost *host, WlHostThread *thread, WlTime time, gboolean from_nic);

/* Computes for that long, or if that can be interrupted leaves it as the thread's `work_left`. */
void wl_progress_compute(const WlHost *host, WlHostThread *thread, WlTime duration);
void wl_progress_plan_stretch(WlHost *host, WlHostThread *thread);

/* helper.c */

void wl_helper_rouse(WlHost *host, guint32 rank);
void wl_helper_run(WlHost *host, WlHostThread *helper);

/* Does the next op of a thread's collectives, if they have one. */
gboolean wl_helper_advance(WlHost *host, WlHostThread *actor, guint32 owner, gboolean may_hold);

/* scheduler.c */

/* Gives every thread its core. */
WlScheduler *wl_scheduler_new(WlHost *host);
void wl_scheduler_free(WlScheduler *scheduler);

/* For a thread with a run queue. The first leaves it stalled if another has the core. */
gboolean wl_scheduler_take_core(WlHost *host, WlHostThread *thread);
void wl_scheduler_leave_core(WlHost *host, const WlHostThread *thread);
WlTime wl_scheduler_slice_end(const WlHost *host, const WlHostThread *thread);

/* The core whose account is a thread's rank's, as of the thread's clock. */
const WlCore *wl_scheduler_account(const WlHost *host, const WlHostThread *thread);

/* memory.c */

/* Before the network is made: finds whether the job's cores can fill a node's memory bandwidth. */
gboolean wl_memory_prepare(const WlJob *job, WlCluster *cluster);

/* Starts the traffic of an op that a thread begins at its clock, if it has any. */
void wl_memory_begin(WlHost *host, WlHostThread *thread, const WlOp *op, WlTime work);
void wl_memory_served(void *context, guint32 thread);

/* protocol.c and one_sided.c */

void wl_protocol_init(WlHost *host);
void wl_protocol_clear(WlHost *host);

/* These spend the actor's time, from its clock on, for an action of the thread `owner`. */
void wl_protocol_send(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action);
void wl_protocol_receive(WlHost *host, WlHostThread *actor, guint32 owner,
                         const WlAction *action); /* or probe */
void wl_one_sided_begin(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action);
/* Returns the packet's transport. */
const WlTransport *wl_protocol_handle(WlHost *host, WlHostThread *actor, guint32 packet);

/* The network's handler for a packet whose last byte has arrived. */
void wl_protocol_arrived(void *context, guint32 packet);
