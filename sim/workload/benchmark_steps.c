/* What each benchmark does. Whatever is not the operation itself is implied, and in no count. */
#include <math.h>

#include "base/random.h"
#include "workload/benchmark_state.h"

enum { SIGNAL_TAG = 1, QUIET_GAPS = 100 };

static gboolean leads(const WlBenchmarkPlan *plan, guint32 rank)
{
    return rank < plan->ranks / 2;
}

static gboolean with_partner(const WlBenchmarkPlan *plan, guint32 rank, WlOpKind kind,
                             WlBytes bytes, guint32 request, WlOp *op)
{
    guint32 half = plan->ranks / 2;
    return wl_pattern_message(kind, rank < half ? rank + half : rank - half, 0, bytes, request, op);
}

static gboolean signal_step(const WlBenchmarkPlan *plan, guint32 rank, gboolean sends,
                            WlBytes bytes, WlOp *op)
{
    with_partner(plan, rank, sends ? WL_OP_SEND : WL_OP_RECEIVE, bytes, 0, op);
    op->flags = WL_OP_IMPLIED;
    op->tag = SIGNAL_TAG;
    return TRUE;
}

static gboolean plain(WlOpKind kind, gint64 amount, WlOp *op)
{
    *op = (WlOp){.kind = (guint8)kind, .amount = amount};
    return TRUE;
}

static gboolean mark(WlMark tag, WlOp *op)
{
    *op = (WlOp){.kind = WL_OP_MARK, .tag = (gint32)tag};
    return TRUE;
}

static gboolean window_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    gboolean both_ways = plan->benchmark.shape == WL_WINDOW_BOTH_WAYS;
    guint32 window = plan->bare ? 1 : plan->timing.window;
    guint32 posts = both_ways ? 2 * window : window;
    gboolean sends = both_ways ? step >= window : leads(plan, rank);
    if (step < posts)
        return with_partner(plan, rank, sends ? WL_OP_SEND : WL_OP_RECEIVE, plan->method.bytes,
                            step + 1, op);
    if (step == posts)
        return plain(WL_OP_WAIT_ALL, 0, op);
    return step == posts + 1 && plan->method.reply && !plan->bare &&
           signal_step(plan, rank, !leads(plan, rank), plan->method.reply, op);
}

static gboolean incast_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    if (rank > 0)
        return step == 0 && wl_pattern_message(WL_OP_SEND, 0, 0, plan->method.bytes, 0, op);
    if (step + 1 < plan->ranks)
        return wl_pattern_message(WL_OP_RECEIVE, step + 1, 0, plan->method.bytes, step + 1, op);
    return step < plan->ranks && plain(WL_OP_WAIT_ALL, 0, op);
}

/* What follows the posting of a nonblocking operation: compute, cut by any tests, and the wait. */
static gboolean overlap_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    guint32 pieces = plan->timing.tests + 1;
    guint32 steps = plan->computes ? 2 * pieces + 1 : 0;
    if (step >= steps)
        return step == steps && plain(WL_OP_WAIT_ALL, 0, op);
    if (step == 0 || step == steps - 1)
        return mark(step ? WL_MARK_COMPUTE_END : WL_MARK_COMPUTE_BEGIN, op);
    if (step % 2 == 0)
        return plain(WL_OP_TEST, 0, op);
    WlTime whole = plan->computes[rank];
    return plain(WL_OP_WORK, whole / pieces + (step / 2 < whole % pieces), op);
}

static gboolean one_message_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    if (leads(plan, rank))
        return step == 0 && with_partner(plan, rank, WL_OP_SEND, plan->method.bytes, 0, op);
    return step == 0 ? with_partner(plan, rank, WL_OP_RECEIVE, plan->method.bytes, 1, op)
                     : overlap_step(plan, rank, step - 1, op);
}

/* The place of the rank's iteration in its loop. A warm-up is first in a loop of its own. */
static guint32 place_in_loop(const WlBenchmarkRun *run, guint32 rank)
{
    guint32 iteration = run->ranks[rank].iteration;
    return iteration < run->warm_ups ? 0 : (iteration - run->warm_ups) % run->plan.loop;
}

static gboolean collective_step(const WlBenchmarkRun *run, guint32 rank, guint32 step, WlOp *op)
{
    const WlBenchmarkPlan *plan = &run->plan;
    if (step > 0)
        return plan->benchmark.overlaps && overlap_step(plan, rank, step - 1, op);
    wl_pattern_collective(plan->benchmark.collective, WL_WORLD, rank, plan->method.block, op);
    op->counts = run->blocks;
    op->shared_counts = run->blocks_row;
    op->request = plan->benchmark.overlaps ? 1 : 0;
    if (!plan->bare)
        op->peer = (gint32)(plan->method.rotates ? place_in_loop(run, rank) % plan->ranks
                                                 : plan->method.root);
    return TRUE;
}

static gboolean read_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    WlBytes reply = plan->method.bytes;
    WlBytes request = plan->timing.request_size;
    if (plan->timing.one_sided)
        return step == 0 && with_partner(plan, rank, WL_OP_GET, reply, 0, op);
    if (leads(plan, rank))
        return step < 2 && with_partner(plan, rank, step ? WL_OP_RECEIVE : WL_OP_SEND,
                                        step ? reply : request, 0, op);
    if (step == 1)
        return plain(WL_OP_SERVICE, plan->timing.service, op);
    return step < 3 && with_partner(plan, rank, step ? WL_OP_SEND : WL_OP_RECEIVE,
                                    step ? reply : request, 0, op);
}

gboolean wl_benchmark_operation_step(const WlBenchmarkRun *run, guint32 rank, guint32 step,
                                     WlOp *op)
{
    const WlBenchmarkPlan *plan = &run->plan;
    switch (plan->benchmark.shape) {
    case WL_PING_PONG:
        return step < 2 &&
               with_partner(plan, rank,
                            leads(plan, rank) == (step == 0) ? WL_OP_SEND : WL_OP_RECEIVE,
                            plan->method.bytes, 0, op);
    case WL_REMOTE_READ:
        return read_step(plan, rank, step, op);
    case WL_ONE_MESSAGE:
        return one_message_step(plan, rank, step, op);
    case WL_INCAST:
        return incast_step(plan, rank, step, op);
    case WL_ONE_COLLECTIVE:
        return collective_step(run, rank, step, op);
    case WL_PATTERN:
        return plan->benchmark.pattern->step(&run->pattern, rank, step, op);
    default:
        return window_step(plan, rank, step, op);
    }
}

/* An exponential time, and a uniform part of the check interval. A reply leaves just after a check,
 * so without that part a short gap would put every request at the start of an interval. */
static WlTime draw_gap(const WlBenchmarkPlan *plan, guint32 rank, guint32 iteration)
{
    guint64 stream = wl_random(wl_random(plan->seed, rank), iteration);
    double uniform = wl_random_fraction(stream, 0);
    return wl_time_round(-(double)plan->timing.gap * log(1 - uniform)) +
           (plan->check_interval ? wl_random_below(stream, 1, plan->check_interval) : 0);
}

static guint32 barriers_before(const WlBenchmarkRun *run, guint32 rank)
{
    const WlMethod *method = &run->plan.method;
    if (method->loops && place_in_loop(run, rank) == 0)
        return method->first_barriers;
    return method->barrier ? 1 : 0;
}

static gboolean prelude_step(const WlBenchmarkRun *run, guint32 rank, guint32 step, WlOp *op)
{
    const WlBenchmarkPlan *plan = &run->plan;
    if (plan->benchmark.shape == WL_REMOTE_READ)
        return step == 0 && leads(plan, rank) &&
               plain(WL_OP_WORK, draw_gap(plan, rank, run->ranks[rank].iteration), op);
    /* After a barrier the message could beat the receive, so the receiver tells when to send. */
    if (plan->benchmark.shape == WL_ONE_MESSAGE)
        return step == 0 && signal_step(plan, rank, !leads(plan, rank), 0, op);
    if (step >= barriers_before(run, rank))
        return FALSE;
    if (run->alike && run->ranks[rank].iteration)
        wl_pattern_collective(WL_BARRIER, run->barrier, run->alike[rank].member, 0, op);
    else
        wl_pattern_collective(WL_BARRIER, WL_WORLD, rank, 0, op);
    op->flags = WL_OP_IMPLIED;
    return TRUE;
}

/* A time without requests shows what a target loses to its checks alone. */
static gboolean quiet_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    if (step == (leads(plan, rank) ? 1 : 0))
        return signal_step(plan, rank, leads(plan, rank), 0, op);
    if (!leads(plan, rank))
        return step == 1 && mark(WL_MARK_QUIET_END, op);
    WlTime gap = MAX(plan->timing.gap + plan->check_interval, 100 * WL_MICROSECOND);
    return step == 0 && plain(WL_OP_WORK, QUIET_GAPS * gap, op);
}

/* The target of one-sided reads sees none of them, and has to be told that they are over. */
static gboolean last_step(const WlBenchmarkPlan *plan, guint32 rank, guint32 step, WlOp *op)
{
    guint32 signals = plan->timing.one_sided ? 1 : 0;
    if (step < signals)
        return signal_step(plan, rank, leads(plan, rank), 0, op);
    return step == signals && !leads(plan, rank) && mark(WL_MARK_SERVICE_END, op);
}

gboolean wl_benchmark_step(const WlBenchmarkRun *run, guint32 rank, guint32 step, WlOp *op)
{
    const WlBenchmarkPlan *plan = &run->plan;
    WlBenchmarkPhase phase = run->ranks[rank].phase;
    if (phase == WL_OPERATION)
        return wl_benchmark_operation_step(run, rank, step, op);
    if (phase == WL_PRELUDE)
        return !plan->bare && prelude_step(run, rank, step, op);
    return !plan->bare && plan->benchmark.shape == WL_REMOTE_READ &&
           (phase == WL_OPENING ? quiet_step : last_step)(plan, rank, step, op);
}

gboolean wl_benchmark_rank_repeats(const WlBenchmarkRun *run, guint32 rank)
{
    return !run->plan.timing.one_sided || leads(&run->plan, rank);
}
