/* Runs each thread's program on its core.
 *
 * The library makes progress only while a thread is blocked in it, or tests: it then spins, and
 * handles every packet that has arrived. Between such times nothing that happens elsewhere can
 * change what a thread does, so it runs ahead of the engine without events. A rank that has
 * finished stays in MPI_Finalize, and goes on polling. */
#include "mpi/host.h"

#include "base/random.h"
#include "mpi/deadlock.h"

/* Bounds the messages that a thread which never blocks has in the event queue. */
enum { LONGEST_RUN_AHEAD = 256 };

static void schedule(WlHost *host, guint32 index, WlTime time)
{
    host->threads[index].state = WL_THREAD_SCHEDULED;
    wl_engine_schedule(host->engine, time, host->resume_event, index);
}

static void finish_thread(WlHost *host, WlHostThread *thread)
{
    thread->finished = TRUE;
    if (--host->ranks[thread->rank].unfinished_threads)
        return;
    WlCore main_core =
        host->threads[wl_workload_first_thread(host->job->workload, thread->rank)].core;
    wl_core_wait_until(&main_core, thread->core.clock);
    wl_tally_finish(host->job->tally, thread->rank, &main_core);
}

static void empty_inbox(WlHost *host, guint32 index)
{
    WlFifo *inbox = &host->ranks[host->threads[index].rank].inbox;
    while (inbox->head)
        wl_protocol_handle(host, index, wl_fifo_pop(inbox, &host->packets));
}

static void begin_polling(WlHostThread *thread)
{
    if (!thread->polling)
        thread->polling_since = thread->core.clock;
    thread->polling = TRUE;
}

static void spend(const WlHost *host, WlCore *core, const WlOp *op)
{
    switch (op->kind) {
    case WL_OP_COMPUTE:
        wl_core_work(core, wl_time_round((double)op->amount / host->system->node.cpu.speed),
                     &core->times.compute);
        break;
    case WL_OP_FLOPS:
        wl_core_work(core, wl_time_round((double)op->amount * host->flop_cost),
                     &core->times.compute);
        break;
    case WL_OP_SLEEP:
        wl_core_pass(core, wl_time_add(core->clock, op->amount), &core->times.compute);
        break;
    case WL_OP_REDUCE:
        wl_core_work(core, wl_time_round((double)op->amount * host->reduce_cost),
                     &core->times.overhead);
        break;
    default:
        break;
    }
}

static void perform(WlHost *host, guint32 index, const WlAction *action)
{
    WlHostThread *thread = &host->threads[index];
    WlOpKind kind = action->op.kind;
    /* A collective's own steps are part of the call that the thread is blocked in. */
    if (!(action->op.flags & WL_OP_IN_COLLECTIVE))
        thread->polling = FALSE;
    wl_core_wait_until(&thread->core, action->not_before);
    wl_program_start(host->program, index, action->token, thread->core.clock);
    if (kind == WL_OP_SEND) {
        wl_protocol_send(host, index, action);
    } else if (kind == WL_OP_RECEIVE) {
        wl_protocol_receive(host, index, action);
    } else {
        spend(host, &thread->core, &action->op);
        if (kind == WL_OP_MARK)
            host->job->stream->mark(host->job->stream, index, action->op.tag, &thread->core);
        if (thread->in_lockstep || kind == WL_OP_TEST) {
            thread->held = (guint8)(kind + 1);
            thread->held_token = action->token;
        } else {
            wl_program_end(host->program, index, action->token, thread->core.clock);
        }
    }
}

static void end_held_op(WlHost *host, guint32 index)
{
    WlHostThread *thread = &host->threads[index];
    if (thread->held == WL_OP_TEST + 1) {
        begin_polling(thread);
        empty_inbox(host, index);
    }
    thread->held = 0;
    wl_program_end(host->program, index, thread->held_token, thread->core.clock);
}

static gboolean may_poll(const WlHost *host, guint32 index)
{
    const WlHostThread *thread = &host->threads[index];
    return !thread->finished ||
           index == wl_workload_first_thread(host->job->workload, thread->rank);
}

static void resume(void *context, guint32 index)
{
    WlHost *host = context;
    WlHostThread *thread = &host->threads[index];
    WlTime now = wl_engine_now(host->engine);
    thread->state = WL_THREAD_RUNNING;
    wl_core_wait_until(&thread->core, now);
    for (guint32 actions = 0;; actions++) {
        if (thread->core.clock > now &&
            (thread->in_lockstep || thread->held || actions >= LONGEST_RUN_AHEAD ||
             thread->core.clock >= WL_TIME_LIMIT)) {
            schedule(host, index, thread->core.clock);
            return;
        }
        if (thread->held) {
            end_held_op(host, index);
            continue;
        }
        WlAction action;
        WlPull pull = thread->finished
                          ? WL_PULL_FINISHED
                          : wl_program_pull(host->program, index, thread->core.clock, &action);
        if (pull == WL_PULL_ACTION) {
            perform(host, index, &action);
            continue;
        }
        if (pull == WL_PULL_FINISHED && !thread->finished)
            finish_thread(host, thread);
        begin_polling(thread);
        if (!host->ranks[thread->rank].inbox.head || !may_poll(host, index)) {
            thread->state = WL_THREAD_IDLE;
            return;
        }
        WlTime turn = wl_core_next_turn(&thread->core);
        if (turn > now) {
            schedule(host, index, turn);
            return;
        }
        empty_inbox(host, index);
    }
}

static void wake(void *context, guint32 index)
{
    WlHost *host = context;
    if (host->threads[index].state == WL_THREAD_IDLE)
        schedule(host, index, MAX(wl_engine_now(host->engine), host->threads[index].core.clock));
}

void wl_host_deliver(WlHost *host, guint32 rank, guint32 packet)
{
    const WlWorkload *workload = host->job->workload;
    wl_fifo_push(&host->ranks[rank].inbox, &host->packets, packet);
    for (guint32 index = wl_workload_first_thread(workload, rank);
         index < wl_workload_first_thread(workload, rank + 1); index++) {
        if (host->threads[index].state == WL_THREAD_IDLE && may_poll(host, index)) {
            wake(host, index);
            return;
        }
    }
}

static void start_threads(WlHost *host)
{
    const WlWorkload *workload = host->job->workload;
    host->threads = g_new0(WlHostThread, workload->threads);
    host->ranks = g_new0(WlHostRank, workload->ranks);
    for (guint32 index = 0; index < workload->threads; index++) {
        WlHostThread *thread = &host->threads[index];
        guint32 rank = thread->rank = wl_program_rank(host->program, index);
        guint32 in_rank =
            wl_workload_first_thread(workload, rank + 1) - wl_workload_first_thread(workload, rank);
        thread->in_lockstep = host->matches_instantly || in_rank > 1;
        host->ranks[rank].unfinished_threads = in_rank;
        wl_core_init(&thread->core, host->job->load, wl_random(host->job->seed, index));
        schedule(host, index, 0);
    }
}

gboolean wl_job_run(const WlJob *job, WlCluster *cluster, const WlPlacement *placement,
                    const WlNetworkModel *model, GError **error)
{
    const WlSystem *system = cluster->system;
    g_autoptr(WlEngine) engine = wl_engine_new();
    g_autoptr(WlMatcher) matcher = wl_matcher_new(job->workload);
    WlHost host = {
        .job = job,
        .system = system,
        .seats = placement->seats,
        .engine = engine,
        .matcher = matcher,
        .matches_instantly = system->mpi.matching == WL_MATCH_INSTANTLY,
        .flop_cost = 1e9 / (system->node.cpu.flops * system->node.cpu.speed),
        .reduce_cost = wl_picoseconds_per_byte(system->node.cpu.reduce_bandwidth),
    };
    host.resume_event = wl_engine_register(engine, resume, &host);
    host.network = wl_network_new(model, engine, cluster, wl_protocol_arrived, &host);
    host.program = wl_program_new(job, wake, &host);
    wl_protocol_init(&host);
    start_threads(&host);
    gboolean fine =
        wl_engine_run(engine, error) && wl_deadlock_check(job, host.program, matcher, error);
    wl_protocol_clear(&host);
    wl_program_free(host.program);
    wl_network_free(host.network);
    g_free(host.threads);
    g_free(host.ranks);
    return fine;
}
