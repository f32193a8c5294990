/* When a thread notices a packet, and what its time counts as until then.
 *
 *   spins    at once, while it is blocked
 *   yields   the same, a system call later; but with rivals, only when their slices have ended
 *   checks   at its next check, blocked or computing. Checks have a fixed period and a random phase
 *   sleeps   at an interrupt, blocked or computing. A NIC's interrupts keep a least distance
 *
 * A thread that has just worked looks once before it waits. Checks cost no events: they take their
 * share of any time that passes, and a compute op runs in stretches from one packet to the next. */
#include "base/random.h"
#include "mpi/device.h"

static WlWaitStyle style_of(const WlHost *host, guint32 rank)
{
    const WlWorkload *workload = host->job->workload;
    gboolean is_requester = rank < workload->first_server;
    switch (host->system->mpi.progress.mode) {
    case WL_PROGRESS_YIELD:
        return WL_WAIT_YIELDS;
    case WL_PROGRESS_POLL:
        return is_requester ? WL_WAIT_SPINS : WL_WAIT_CHECKS;
    case WL_PROGRESS_INTERRUPT:
        return WL_WAIT_SLEEPS;
    default:
        return WL_WAIT_SPINS;
    }
}

void wl_progress_init(WlHost *host)
{
    const WlWorkload *workload = host->job->workload;
    host->only_spins = !host->has_helpers && !workload->first_server &&
                       host->system->mpi.progress.mode == WL_PROGRESS_SPIN;
    if (host->only_spins)
        return;
    for (guint32 index = 0; index < workload->threads; index++) {
        WlHostThread *thread = &host->threads[index];
        thread->style = (guint8)style_of(host, thread->rank);
        if (!workload->first_server || thread->rank < workload->first_server)
            continue;
        const WlSeat *seats = host->seats;
        const WlTransport *transport =
            &host->transports[seats[thread->rank].node ==
                              seats[thread->rank - workload->first_server].node];
        if (workload->reads_one_sided && !transport->has_only_messages &&
            !(host->devices && wl_device_target_must_serve(
                                   host, thread->rank - workload->first_server, thread->rank))) {
            thread->style = WL_WAIT_SPINS;
            wl_turns(host, thread)->has_own_work = TRUE;
        } else {
            wl_turns(host, thread)->has_own_work = thread->style >= WL_WAIT_CHECKS;
        }
    }
}

static WlTime check_period(const WlHost *host)
{
    return host->system->mpi.progress.interval + host->system->mpi.check_overhead;
}

/* Moves the checks' share of time that has just gone into a bucket to overhead, and returns it. */
static WlTime charge_checks(const WlHost *host, WlCore *core, WlTime time, WlTime *bucket)
{
    WlTime share = wl_time_round((double)time * (double)host->system->mpi.check_overhead /
                                 (double)check_period(host));
    *bucket -= share;
    core->times.overhead += share;
    return share;
}

static gboolean yields_to_rivals(const WlHostThread *thread)
{
    return thread->style == WL_WAIT_YIELDS && wl_core_has_rivals(&thread->core);
}

void wl_progress_wait_until(const WlHost *host, WlHostThread *thread, WlTime until)
{
    WlCore *core = &thread->core;
    WlTime asleep = core->times.asleep;
    if (until <= core->clock)
        return;
    if (wl_turns(host, thread)->queued) {
        wl_core_pass(core, until, &core->times.stolen);
    } else if (wl_turns(host, thread)->has_own_work) {
        core->in_turn = wl_turns(host, thread)->programs_turn;
        WlTime used = wl_core_run_until(core, until, &core->times.compute);
        if (thread->style == WL_WAIT_CHECKS)
            charge_checks(host, core, used, &core->times.compute);
        wl_turns(host, thread)->programs_turn = core->in_turn;
        core->in_turn = thread->style == WL_WAIT_SLEEPS ? 0 : core->in_turn;
    } else if (yields_to_rivals(thread)) {
        wl_core_pass(core, until, &core->times.stolen);
        core->in_turn = 0;
    } else if (thread->style >= WL_WAIT_CHECKS) {
        wl_core_sleep_until(core, until);
        if (thread->style == WL_WAIT_CHECKS)
            core->times.asleep -=
                charge_checks(host, core, core->times.asleep - asleep, &core->times.wait);
    } else {
        wl_core_wait_until(core, until);
    }
}

/* The first of the times start + k period that is not before `time`. */
static WlTime next_on_grid(WlTime start, WlTime period, WlTime time)
{
    return time <= start ? start : wl_time_add(time, period - 1 - (time - start - 1) % period);
}

/* One interval in every WL_STEADY_CHECKS is cut short at random, so that no two ranks stay in step
 * for a whole run, and no packet waits longer than a period. */
static WlTime next_check(const WlHost *host, guint32 rank, WlTime time)
{
    WlTime period = check_period(host);
    WlTime length = WL_STEADY_CHECKS * period;
    guint64 stream = wl_random(~host->job->seed, rank);
    guint64 epoch = (guint64)(time / length);
    WlTime start = time - time % length;
    WlTime first = start - wl_random_below(stream, epoch, period);
    WlTime next_first = start + length - wl_random_below(stream, epoch + 1, period);
    return time > next_first ? next_on_grid(next_first, period, time)
                             : MIN(next_on_grid(first, period, time), next_first);
}

static WlTime time_to_notice(const WlHost *host, const WlHostThread *thread, WlTime time,
                             gboolean from_nic)
{
    const WlCore *core = &thread->core;
    switch (thread->style) {
    case WL_WAIT_YIELDS:
        return yields_to_rivals(thread) ? next_on_grid(core->clock, core->pace->absence, time)
                                        : time + host->system->node.kernel.system_call / 2;
    case WL_WAIT_CHECKS:
        return next_check(host, thread->rank, time);
    case WL_WAIT_SLEEPS:
        return from_nic ? MAX(time, host->annexes[thread->rank].next_interrupt) : time;
    default:
        return time;
    }
}

void wl_progress_rouse(WlHost *host, WlHostThread *thread, WlTime time, gboolean from_nic)
{
    if (!wl_turns(host, thread)->computing && time <= thread->core.clock) {
        wl_host_schedule(host, thread, thread->core.clock);
        return;
    }
    if (wl_turns(host, thread)->computing && thread->style < WL_WAIT_CHECKS)
        return;
    WlTime notice = time_to_notice(host, thread, MAX(time, thread->core.clock), from_nic);
    if (wl_turns(host, thread)->computing && notice >= wl_turns(host, thread)->wake_at)
        return;
    wl_turns(host, thread)->interrupted = TRUE;
    wl_host_schedule(host, thread, notice);
}

void wl_progress_compute(const WlHost *host, WlHostThread *thread, WlTime duration)
{
    if (thread->style == WL_WAIT_CHECKS)
        wl_turns(host, thread)->work_left =
            wl_time_round((double)duration * (double)check_period(host) /
                          (double)host->system->mpi.progress.interval);
    else if (thread->style == WL_WAIT_SLEEPS || wl_turns(host, thread)->run_queue)
        wl_turns(host, thread)->work_left = duration;
    else
        wl_core_run(&thread->core, duration, &thread->core.times.compute);
}

void wl_progress_plan_stretch(WlHost *host, WlHostThread *thread)
{
    WlCore trial = thread->core;
    wl_core_run(&trial, wl_turns(host, thread)->work_left, &trial.times.compute);
    wl_turns(host, thread)->computing = TRUE;
    wl_host_schedule(host, thread,
                     wl_turns(host, thread)->run_queue
                         ? MIN(trial.clock, wl_scheduler_slice_end(host, thread))
                         : trial.clock);
    if (host->ranks[thread->rank].inbox.head)
        wl_progress_rouse(host, thread, thread->core.clock, TRUE);
}

static void end_stretch(const WlHost *host, WlHostThread *thread, WlTime now)
{
    WlCore *core = &thread->core;
    WlCore before = *core;
    WlTime used = wl_core_run_until(core, now, &core->times.compute);
    if (thread->style == WL_WAIT_CHECKS)
        charge_checks(host, core, used, &core->times.compute);
    wl_turns(host, thread)->work_left = MAX(0, wl_turns(host, thread)->work_left - used);
    wl_turns(host, thread)->computing = FALSE;
    thread->unblamed_since = now;
    wl_host_show_work(host, thread, WL_WORK_COMPUTE, &before);
    wl_host_note(host, thread, "compute");
}

/* A sleeper must be woken. A core that is busy changes to it and back, and an idle one only to it.
 * TCP's receive_overhead has the interrupt itself already. */
static void take_interrupt(WlHost *host, WlHostThread *thread, gboolean was_busy)
{
    const WlKernel *kernel = &host->system->node.kernel;
    WlCore *core = &thread->core;
    host->annexes[thread->rank].next_interrupt = core->clock + host->system->node.nic.coalescing;
    if (!host->transports[FALSE].in_kernel)
        wl_spend(host, thread, kernel->interrupt, WL_WORK_INTERRUPT, TRUE);
    if (!was_busy)
        wl_core_sleep_until(core, wl_time_add(core->clock, kernel->wake_up));
    wl_spend(host, thread,
             (was_busy || wl_core_has_rivals(&thread->core) ? 2 : 1) * kernel->context_switch +
                 kernel->system_call,
             WL_WORK_INTERRUPT, TRUE);
}

static void look_up(WlHost *host, WlHostThread *thread)
{
    WlCore *core = &thread->core;
    gboolean computes = thread->held != 0;
    gboolean was_busy = computes || wl_turns(host, thread)->has_own_work;
    WlTime in_turn = core->in_turn;
    if (thread->style == WL_WAIT_SLEEPS) {
        /* The handler does not wait for the program's turn. */
        core->in_turn = computes ? 0 : in_turn;
        take_interrupt(host, thread, was_busy);
    }
    if (!computes)
        return;
    wl_host_empty_inbox(host, thread);
    while (wl_helper_advance(host, thread, wl_host_index(host, thread), FALSE)) {
        /* Each call does one op. */
    }
    core->in_turn = in_turn;
}

gboolean wl_progress_resume(WlHost *host, WlHostThread *thread)
{
    WlTime now = wl_engine_now(host->engine);
    if (thread->state != WL_THREAD_SCHEDULED || wl_turns(host, thread)->wake_at != now)
        return FALSE;
    thread->state = WL_THREAD_RUNNING;
    host->running = thread;
    if (thread->role != WL_ROLE_PROGRAM) {
        wl_helper_run(host, thread);
        return FALSE;
    }
    if (wl_turns(host, thread)->computing)
        end_stretch(host, thread, now);
    wl_progress_wait_until(host, thread, now);
    wl_host_note(host, thread, NULL);
    if (wl_turns(host, thread)->run_queue && !wl_scheduler_take_core(host, thread))
        return FALSE;
    if (wl_turns(host, thread)->interrupted) {
        wl_turns(host, thread)->interrupted = FALSE;
        look_up(host, thread);
    }
    wl_spend(host, thread, wl_turns(host, thread)->owed, WL_WORK_COMPLETION, FALSE);
    wl_turns(host, thread)->owed = 0;
    return TRUE;
}
