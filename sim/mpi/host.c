/* Runs each thread's program on its core.
 *
 * A thread that is blocked in the library, or tests, handles every packet that has arrived. Where
 * that is the only progress, nothing that happens elsewhere can change what a thread does between
 * such times, so it runs ahead of the engine without events. A rank that has finished stays in
 * MPI_Finalize, and goes on polling. */
#include "mpi/caches.h"
#include "mpi/device.h"

/* Bounds the messages that a thread which never blocks has in the event queue. */
enum { LONGEST_RUN_AHEAD = 256 };

WL_APART void show_advance(const WlHost *host, const WlHostThread *thread, const char *name)
{
    WlObserver *observer = host->observer;
    if (observer->advance && !thread->finished && thread->role == WL_ROLE_PROGRAM)
        observer->advance(observer, wl_host_index(host, thread), name, &thread->core);
}

WL_HOT void note(const WlHost *host, WlHostThread *thread, const char *name)
{
    if (name)
        thread->worked_until = thread->core.clock;
    if (G_UNLIKELY(host->observer))
        show_advance(host, thread, name);
}

void wl_host_note(const WlHost *host, WlHostThread *thread, const char *name)
{
    note(host, thread, name);
}

void wl_host_show_work(const WlHost *host, const WlHostThread *thread, WlWork work,
                       const WlCore *before)
{
    WlObserver *observer = host->observer;
    if (observer && observer->work && thread->core.clock > before->clock)
        observer->work(observer, wl_host_index(host, thread), work, before->clock,
                       thread->core.clock, thread->core.times.stolen - before->times.stolen);
}

void wl_spend_observed(const WlHost *host, WlHostThread *thread, WlTime time, WlWork work,
                       gboolean in_kernel)
{
    WlCore before = thread->core;
    wl_core_spend(&thread->core, time, in_kernel);
    wl_host_show_work(host, thread, work, &before);
}

void wl_spend_one_by_one(const WlHost *host, WlHostThread *thread, const WlCharge *charges,
                         gsize count)
{
    for (gsize i = 0; i < count; i++)
        wl_spend(host, thread, charges[i].time, charges[i].work, charges[i].in_kernel);
}

static inline void wait_until(const WlHost *host, WlHostThread *thread, WlTime until)
{
    if (G_LIKELY(host->only_spins))
        wl_core_wait_until(&thread->core, until);
    else
        wl_progress_wait_until(host, thread, until);
}

void wl_host_finish_thread(WlHost *host, WlHostThread *thread)
{
    WlTally *tally = host->job->tally;
    thread->finished = TRUE;
    if (thread->core.clock > host->path_end) {
        host->path_end = thread->core.clock;
        tally->critical_path = wl_host_trail(thread);
        wl_trail_extend(&tally->critical_path, thread->core.clock, WL_PATH_QUEUEING);
    }
    WlHostRank *rank = &host->ranks[thread->rank];
    WlTime *finish = &tally->finish[thread->rank];
    *finish = MAX(*finish, thread->core.clock);
    if (--rank->unfinished_threads)
        return;
    WlCore main_core = *wl_scheduler_account(host, &host->threads[rank->first_thread]);
    wl_core_wait_until(&main_core, *finish);
    wl_tally_finish(tally, thread->rank, &main_core);
}

/* One look at the inbox, which ends at a transport's limit. */
static inline void look(WlHost *host, WlHostThread *thread)
{
    WlFifo *inbox = &host->ranks[thread->rank].inbox;
    for (guint32 handled = 1; inbox->head; handled++) {
        guint32 limit =
            wl_protocol_handle(host, thread, wl_fifo_pop(inbox, &host->packets))->poll_limit;
        note(host, thread, "progress");
        if (limit && handled >= limit)
            return;
    }
}

void wl_host_empty_inbox(WlHost *host, WlHostThread *thread)
{
    while (host->ranks[thread->rank].inbox.head)
        look(host, thread);
}

static void begin_polling(WlHostThread *thread)
{
    if (!thread->polling)
        thread->polling_since = thread->core.clock;
    thread->polling = TRUE;
}

static inline WlTime work_of(const WlHost *host, const WlOp *op)
{
    switch (op->kind) {
    case WL_OP_COMPUTE:
        return wl_time_round((double)op->amount / host->system->node.cpu.speed);
    case WL_OP_FLOPS:
        return wl_time_round((double)op->amount * host->flop_cost);
    case WL_OP_REDUCE:
        return wl_time_round((double)op->amount * host->reduce_cost);
    case WL_OP_COPY:
        return wl_time_round((double)op->peer * (double)host->system->mpi.block_overhead +
                             (double)op->amount * (op->framing == WL_FRAMING_FLAG && host->caches
                                                       ? wl_caches_common_copy(host)
                                                       : host->copy_cost));
    case WL_OP_WORK:
    case WL_OP_SLEEP:
    case WL_OP_SERVICE:
        return op->amount;
    default:
        return 0;
    }
}

static void compute(const WlHost *host, WlHostThread *thread, const WlOp *op, WlTime work)
{
    WlCore *core = &thread->core;
    if (op->kind == WL_OP_SLEEP)
        wl_core_pass(core, wl_time_add(core->clock, work), &core->times.compute);
    else if (host->only_spins && !core->pace)
        wl_core_work(core, work, &core->times.compute);
    else
        wl_progress_compute(host, thread,
                            op->kind == WL_OP_WORK ? work : wl_core_scale(core, work));
}

static gboolean needs_roofline(const WlHost *host, const WlOp *op)
{
    return op->kind == WL_OP_KERNEL || (op->kind == WL_OP_FLOPS && host->devices) ||
           (op->kind == WL_OP_COMPUTE && op->where);
}

WL_APART void perform_locally(WlHost *host, WlHostThread *actor, guint32 owner,
                              const WlAction *action, gboolean may_hold)
{
    const WlOp *op = &action->op;
    WlTime work = work_of(host, op);
    WlOp timed;
    if (G_UNLIKELY(host->has_rooflines) && needs_roofline(host, op)) {
        if (wl_roofline_perform(host, actor, owner, action, &work))
            return;
        timed = (WlOp){.kind = WL_OP_FLOPS};
        op = &timed;
    } else if (G_UNLIKELY(host->devices) && (op->flags & WL_OP_IN_COLLECTIVE) &&
               wl_device_perform(host, actor, owner, action)) {
        return;
    }
    if (G_UNLIKELY(host->shares_memory) && may_hold)
        wl_memory_begin(host, actor, op, work);
    if (op->kind > WL_OP_SLEEP) {
        wl_spend(host, actor, work,
                 op->kind == WL_OP_REDUCE ? WL_WORK_REDUCE
                 : op->kind == WL_OP_COPY ? WL_WORK_COPY
                                          : WL_WORK_SERVICE,
                 FALSE);
    } else if (G_UNLIKELY(host->observer)) {
        WlCore before = actor->core;
        compute(host, actor, op, work);
        wl_host_show_work(host, actor, WL_WORK_COMPUTE, &before);
    } else {
        compute(host, actor, op, work);
    }
    if (op->kind == WL_OP_MARK)
        host->job->stream->mark(host->job->stream, owner, op->tag,
                                wl_scheduler_account(host, actor));
    if (may_hold && (actor->in_lockstep || op->kind == WL_OP_TEST || actor->streaming ||
                     (!host->only_spins && wl_turns(host, actor)->work_left))) {
        actor->held = (guint8)(op->kind + 1);
        actor->held_token = action->token;
        if (!host->only_spins)
            wl_turns(host, actor)->held_for = owner;
    } else {
        wl_program_end(host->program, owner, action->token, actor->core.clock);
    }
}

WL_HOT void perform(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action,
                    gboolean may_hold)
{
    WlOpKind kind = action->op.kind;
    /* A collective's own steps are part of the call that the thread is blocked in. */
    if (!(action->op.flags & WL_OP_IN_COLLECTIVE))
        actor->polling = FALSE;
    wait_until(host, actor, action->not_before);
    note(host, actor, NULL);
    wl_program_start(host->program, owner, action->token, actor->core.clock);
    if (kind == WL_OP_SEND)
        wl_protocol_send(host, actor, owner, action);
    else if (kind == WL_OP_RECEIVE || kind == WL_OP_PROBE)
        wl_protocol_receive(host, actor, owner, action);
    else if (kind == WL_OP_PUT || kind == WL_OP_GET)
        wl_one_sided_begin(host, actor, owner, action);
    else
        perform_locally(host, actor, owner, action, may_hold);
    actor->unblamed_since = actor->core.clock;
    actor->worked_until = actor->core.clock;
    if (G_UNLIKELY(host->observer))
        show_advance(host, actor, wl_op_name(&action->op));
}

void wl_host_perform(WlHost *host, WlHostThread *actor, guint32 owner, const WlAction *action,
                     gboolean may_hold)
{
    perform(host, actor, owner, action, may_hold);
}

static WlTime time_to_check_sockets(const WlHost *host, const WlHostThread *thread)
{
    return host->transports[FALSE].socket_cost * host->ranks[thread->rank].sockets;
}

void wl_host_end_held(WlHost *host, WlHostThread *thread)
{
    if (thread->held == WL_OP_TEST + 1) {
        begin_polling(thread);
        wl_spend(host, thread, time_to_check_sockets(host, thread), WL_WORK_KERNEL, TRUE);
        wl_host_empty_inbox(host, thread);
    }
    thread->held = 0;
    guint32 owner =
        host->only_spins ? wl_host_index(host, thread) : wl_turns(host, thread)->held_for;
    wl_program_end(host->program, owner, thread->held_token, thread->core.clock);
}

/* Returns FALSE if the op needs more time. */
static gboolean finish_held_op(WlHost *host, WlHostThread *thread)
{
    if (!host->only_spins && wl_turns(host, thread)->work_left) {
        wl_progress_plan_stretch(host, thread);
        return FALSE;
    }
    if (thread->streaming) {
        thread->state = WL_THREAD_STALLED;
        return FALSE;
    }
    wl_host_end_held(host, thread);
    return TRUE;
}

static gboolean may_poll(const WlHost *host, const WlHostThread *thread)
{
    return !thread->finished ||
           wl_host_index(host, thread) == host->ranks[thread->rank].first_thread;
}

/* For a thread that is blocked. Returns FALSE if there is nothing that it can handle now. */
static inline gboolean poll(WlHost *host, WlHostThread *thread, WlTime now)
{
    begin_polling(thread);
    if (!host->ranks[thread->rank].inbox.head || !may_poll(host, thread)) {
        thread->state = WL_THREAD_IDLE;
        if (!host->only_spins && wl_turns(host, thread)->run_queue)
            wl_scheduler_leave_core(host, thread);
        return FALSE;
    }
    WlTime turn = wl_core_next_turn(&thread->core);
    if (turn > now) {
        wl_host_schedule(host, thread, turn);
        return FALSE;
    }
    look(host, thread);
    return TRUE;
}

static inline void run(WlHost *host, guint32 index)
{
    WlHostThread *thread = &host->threads[index];
    WlTime now = wl_engine_now(host->engine);
    thread->state = WL_THREAD_RUNNING;
    host->running = thread;
    wl_core_wait_until(&thread->core, now);
    note(host, thread, NULL);
    for (guint32 actions = 0;; actions++) {
        if (thread->core.clock > now &&
            (thread->in_lockstep || thread->held || actions >= LONGEST_RUN_AHEAD ||
             thread->core.clock >= WL_TIME_LIMIT)) {
            wl_host_schedule(host, thread, thread->core.clock);
            return;
        }
        if (thread->held) {
            if (!finish_held_op(host, thread))
                return;
            continue;
        }
        WlAction action;
        WlPull pull = thread->finished
                          ? WL_PULL_FINISHED
                          : wl_program_pull(host->program, index, thread->core.clock, &action);
        if (pull == WL_PULL_ACTION) {
            perform(host, thread, index, &action, TRUE);
            continue;
        }
        if (pull == WL_PULL_FINISHED && !thread->finished)
            wl_host_finish_thread(host, thread);
        if (!poll(host, thread, now))
            return;
    }
}

void wl_host_resume(void *context, guint32 thread)
{
    WlHost *host = context;
    if (G_LIKELY(host->only_spins) || wl_progress_resume(host, &host->threads[thread]))
        run(host, thread);
    wl_host_settle(host);
}

WL_APART void wake_sleeper(WlHost *host, guint32 thread)
{
    WlHostThread *sleeper = &host->threads[thread];
    const WlHostThread *waker = host->running;
    WlObserver *observer = host->observer;
    WlTrail cause = wl_host_trail(waker);
    gboolean was_waiting = sleeper->core.clock < waker->core.clock;
    if (waker->role != WL_ROLE_PROGRAM)
        wl_progress_rouse(host, sleeper, MAX(wl_engine_now(host->engine), waker->core.clock),
                          FALSE);
    wait_until(host, sleeper, waker->core.clock);
    wl_host_follow(sleeper, &cause, waker->core.clock);
    if (waker->role == WL_ROLE_PROGRAM)
        wl_host_schedule(host, sleeper, MAX(wl_engine_now(host->engine), sleeper->core.clock));
    if (G_UNLIKELY(observer) && observer->woken && was_waiting)
        observer->woken(observer, thread, wl_host_index(host, waker), waker->core.clock);
}

/* The running thread has ended something that another may be waiting for. */
void wl_host_wake(void *context, guint32 thread)
{
    WlHost *host = context;
    if (host->threads[thread].state == WL_THREAD_IDLE)
        wake_sleeper(host, thread);
}

static inline WlHostThread *find_poller(const WlHost *host, guint32 rank)
{
    for (guint32 index = host->ranks[rank].first_thread; index < host->ranks[rank + 1].first_thread;
         index++)
        if (host->threads[index].state == WL_THREAD_IDLE && may_poll(host, &host->threads[index]))
            return &host->threads[index];
    return NULL;
}

void wl_host_deliver(WlHost *host, guint32 rank, guint32 packet, const WlTransport *transport)
{
    WlTime now = wl_engine_now(host->engine);
    if (G_UNLIKELY(transport->by_helper)) {
        wl_fifo_push(&host->annexes[rank].helper_inbox, &host->packets, packet);
        wl_helper_rouse(host, rank);
        return;
    }
    if (G_UNLIKELY(transport->receive_queue))
        wl_receive_queue_enter(host, rank, packet);
    else
        wl_fifo_push(&host->ranks[rank].inbox, &host->packets, packet);
    WlHostThread *poller = find_poller(host, rank);
    if (G_LIKELY(host->only_spins)) {
        if (poller)
            wl_host_schedule(host, poller, MAX(now, poller->core.clock));
        return;
    }
    WlHostThread *first = &host->threads[host->ranks[rank].first_thread];
    if (poller || wl_turns(host, first)->computing)
        wl_progress_rouse(host, poller ? poller : first, now, transport->via != WL_VIA_MEMORY);
    if (host->system->mpi.progress.mode == WL_PROGRESS_THREAD && (!poller || poller->core.load))
        wl_helper_rouse(host, rank);
}
