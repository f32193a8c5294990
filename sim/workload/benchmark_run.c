#include "base/pages.h"
#include "workload/benchmark_state.h"

enum { FIRST_OPEN_ROOM = 4 };

/* The first rank to reach an iteration decides for all whether it runs. */
static WlBenchmarkPhase phase_after_iteration(WlBenchmarkRun *run, guint32 rank)
{
    if (!wl_benchmark_rank_repeats(run, rank))
        return WL_CLOSING;
    if (run->ranks[rank].iteration == run->allowed) {
        run->closed = run->closed || !wl_benchmark_wants_more(run);
        if (run->closed)
            return WL_CLOSING;
        if (run->rhythms)
            wl_benchmark_skip_ahead(run);
        run->allowed++;
    }
    return WL_PRELUDE;
}

/* A rank that has ended an iteration is in this phase, until it asks for its next op. */
enum { BETWEEN_ITERATIONS = WL_CLOSING + 1 };

static gboolean next(WlStream *stream, guint32 thread, WlOp *op)
{
    WlBenchmarkRun *run = (WlBenchmarkRun *)stream;
    WlBenchmarkRank *rank = &run->ranks[thread];
    for (;;) {
        if (rank->phase == BETWEEN_ITERATIONS) {
            rank->phase = phase_after_iteration(run, thread) & 7U;
            /* Only the iteration that was last allowed can have a sleep before it. */
            WlTime sleep = run->rhythms && rank->iteration + 1 == run->allowed
                               ? wl_benchmark_take_sleep(run, thread)
                               : 0;
            *op = (WlOp){.kind = WL_OP_SLEEP, .amount = sleep};
            if (sleep)
                return TRUE;
        }
        if (wl_benchmark_step(run, thread, rank->step++, op))
            return TRUE;
        WlBenchmarkPhase ended = rank->phase;
        if (ended == WL_CLOSING ||
            (ended == WL_PRELUDE && run->alike && run->alike[thread].is_left_out))
            return FALSE;
        rank->step = 0;
        rank->phase = ended == WL_PRELUDE ? WL_OPERATION : BETWEEN_ITERATIONS;
        if (ended != WL_OPENING) {
            *op = (WlOp){.kind = WL_OP_MARK,
                         .tag = ended == WL_PRELUDE ? WL_MARK_BEGIN : WL_MARK_END};
            return TRUE;
        }
    }
}

/* Without barriers, ranks can be any number of iterations apart. */
static WlOpenIteration *open_iteration(WlBenchmarkRun *run, guint32 iteration)
{
    guint32 room = run->open_room;
    if (iteration - run->finished == room) {
        WlOpenIteration *wider = g_new0(WlOpenIteration, 2 * (gsize)room);
        for (guint32 i = run->finished; i < iteration; i++)
            wider[i & (2 * room - 1)] = run->open[i & (room - 1)];
        g_free(run->open);
        run->open = wider;
        run->open_room = 2 * room;
    }
    return &run->open[iteration & (run->open_room - 1)];
}

/* Pairs are apart from each other, so each one's iteration counts in the percentiles. */
static void add_sample(WlBenchmarkRun *run, guint32 iteration, WlTime began, WlTime duration)
{
    gboolean is_paired = wl_benchmark_is_paired(&run->plan.benchmark);
    if (is_paired)
        wl_histogram_add(run->durations, duration);
    WlOpenIteration *open = open_iteration(run, iteration);
    open->sum += (double)duration;
    open->first_began = open->ranks ? MIN(open->first_began, began) : began;
    open->last_ended = MAX(open->last_ended, began + duration);
    if (++open->ranks < run->timed_ranks)
        return;
    double mean = open->sum / open->ranks;
    run->last_span = open->last_ended - open->first_began;
    run->spans += (double)run->last_span;
    *open = (WlOpenIteration){0};
    run->finished++;
    wl_batches_add(&run->batches, mean);
    if (!is_paired)
        wl_histogram_add(run->durations, wl_time_round(mean));
}

/* `sign` is -1 at an operation's beginning, and 1 at its end. */
static void take_account(WlBenchmarkRun *run, guint32 thread, const WlCpuTimes *times, int sign)
{
    gboolean warm = run->ranks[thread].iteration >= run->warm_ups;
    if (run->stolen)
        run->stolen[thread][warm] += sign * times->stolen;
    if (!wl_benchmark_times_rank(run, thread) && wl_benchmark_is_lopsided(&run->plan.benchmark))
        return;
    WlCpuSums *sums = &run->spent[warm];
    sums->compute += (WlTimeSum)(sign * times->compute);
    sums->overhead += (WlTimeSum)(sign * times->overhead);
    sums->kernel += (WlTimeSum)(sign * times->kernel);
    sums->wait += (WlTimeSum)(sign * times->wait);
    sums->asleep += (WlTimeSum)(sign * times->asleep);
    sums->stolen += (WlTimeSum)(sign * times->stolen);
}

static void end_iteration(WlBenchmarkRun *run, guint32 thread, const WlCore *core)
{
    WlBenchmarkRank *rank = &run->ranks[thread];
    WlTime duration = core->clock - rank->began;
    gboolean warm = rank->iteration >= run->warm_ups;
    gboolean is_timed = wl_benchmark_times_rank(run, thread);
    take_account(run, thread, &core->times, 1);
    rank->elapsed += warm ? duration : 0;
    if (warm && is_timed) {
        add_sample(run, rank->iteration - run->warm_ups, rank->began, duration);
        run->earliest = MIN(run->earliest, rank->began);
    }
    if (is_timed)
        run->latest = MAX(run->latest, core->clock);
    if (is_timed && run->plan.watcher)
        run->plan.watcher->timed(run->plan.watcher, thread, warm, rank->began, core->clock);

    run->steady_ranks -= rank->steady;
    rank->steady = rank->iteration > 0 && duration == rank->last_duration;
    run->steady_ranks += rank->steady;
    rank->last_duration = duration;
    if (run->rhythms)
        wl_benchmark_note_rhythm(run, thread, core);
    if (++rank->iteration == run->warm_ups + run->plan.loop / 2 && run->first_halves)
        run->first_halves[thread] = rank->elapsed;
}

static void mark_rank(WlBenchmarkRun *run, guint32 thread, gint32 tag, const WlCore *core)
{
    WlBenchmarkRank *rank = &run->ranks[thread];
    if (tag == WL_MARK_BEGIN) {
        rank->began = core->clock;
        take_account(run, thread, &core->times, -1);
        if (run->rhythms)
            wl_benchmark_begin_rhythm(run, thread, core);
    } else if (tag == WL_MARK_END) {
        end_iteration(run, thread, core);
    } else if (tag == WL_MARK_COMPUTE_BEGIN || tag == WL_MARK_COMPUTE_END) {
        run->spent[rank->iteration >= run->warm_ups].stolen_compute +=
            tag == WL_MARK_COMPUTE_END ? core->times.stolen : -core->times.stolen;
    } else {
        wl_cpu_totals_add(tag == WL_MARK_QUIET_END ? &run->quiet : &run->served, &(WlCpuTimes){0},
                          &core->times);
    }
}

static void mark(WlStream *stream, guint32 thread, gint32 tag, const WlCore *core)
{
    WlBenchmarkRun *run = (WlBenchmarkRun *)stream;
    for (guint32 each = thread + 1; each; each = run->alike ? run->alike[each - 1].next : 0)
        mark_rank(run, each - 1, tag, core);
}

static void free_run(WlStream *stream)
{
    WlBenchmarkRun *run = (WlBenchmarkRun *)stream;
    wl_histogram_free(run->durations);
    g_free(run->open);
    g_free(run->rhythms);
    g_free(run->stolen);
    g_free(run->first_halves);
    g_free(run->alike);
    wl_pages_free(run->ranks);
    g_free(run);
}

static void share_uneven_blocks(WlBenchmarkRun *run, WlWorkload *workload)
{
    const WlBenchmarkPlan *plan = &run->plan;
    guint32 full = plan->ranks - plan->method.short_blocks;
    WlBytes *blocks = g_new(WlBytes, plan->ranks);
    for (guint32 i = 0; i < plan->ranks; i++)
        blocks[i] = plan->method.block - (i < full ? 0 : WL_FLOAT_BYTES);
    run->blocks = blocks;
    run->blocks_row = workload->shared_counts->len;
    g_ptr_array_add(workload->shared_counts, blocks);
}

WlStream *wl_benchmark_open(const WlBenchmarkPlan *plan, WlWorkload *workload)
{
    const WlBenchmark *benchmark = &plan->benchmark;
    WlBenchmarkRun *run = g_new(WlBenchmarkRun, 1);
    *run = (WlBenchmarkRun){
        .stream = {next, mark, free_run},
        .plan = *plan,
        .pattern = {plan->pattern, plan->ranks, .bytes = plan->method.bytes},
        .workload = workload,
        .ranks = WL_PAGES_OF(WlBenchmarkRank, plan->ranks),
        .stolen = benchmark->overlaps ? g_malloc0_n(plan->ranks, sizeof *run->stolen) : NULL,
        .first_halves = plan->loop > 1 ? g_new0(WlTime, plan->ranks) : NULL,
        .simulated = plan->ranks,
        .first_timed = benchmark->shape == WL_ONE_MESSAGE ? plan->ranks / 2 : 0,
        .timed_ranks = benchmark->shape == WL_INCAST       ? 1
                       : wl_benchmark_is_paired(benchmark) ? plan->ranks / 2
                                                           : plan->ranks,
        .warm_ups = plan->method.warms_up && !plan->bare,
        .earliest = WL_TIME_LIMIT,
        .open = g_new0(WlOpenIteration, FIRST_OPEN_ROOM),
        .open_room = FIRST_OPEN_ROOM,
        .durations = wl_histogram_new(),
        .rhythms =
            plan->may_skip && !plan->watcher && !plan->bare ? wl_rhythms_new(plan->ranks) : NULL,
    };
    run->plan.loop = MAX(plan->loop, 1);
    if (plan->watcher)
        plan->watcher->begin(plan->watcher, run->first_timed, run->timed_ranks,
                             wl_benchmark_operations(plan));
    workload->is_warm = TRUE;
    workload->has_flops = wl_pattern_has_roofline(&plan->pattern);
    workload->offloads = wl_pattern_offloads(&plan->pattern);
    workload->reads_one_sided = plan->timing.one_sided;
    if (benchmark->shape == WL_REMOTE_READ)
        workload->first_server = plan->ranks / 2;
    if (plan->method.short_blocks)
        share_uneven_blocks(run, workload);
    if (benchmark->pattern && benchmark->pattern->prepare)
        benchmark->pattern->prepare(&run->pattern, workload);
    return &run->stream;
}
