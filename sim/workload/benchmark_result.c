/* The figures of a benchmark's finished run. */
#include <math.h>

#include "workload/benchmark_state.h"

/* A warm-up that spent the whole budget is the run's only iteration, and is reported. */
static gboolean got_warm(const WlBenchmarkRun *run)
{
    return run->allowed > run->warm_ups;
}

static guint32 count_iterations(const WlBenchmarkRun *run)
{
    return got_warm(run) ? run->allowed - run->warm_ups + run->skipped : 1;
}

double wl_benchmark_operations(const WlBenchmarkPlan *plan)
{
    if (plan->benchmark.shape == WL_PING_PONG)
        return 2;
    if (plan->benchmark.pattern && plan->benchmark.pattern->copies)
        return plan->benchmark.pattern->copies;
    return wl_benchmark_has_window(&plan->benchmark) ? plan->timing.window : 1;
}

static double bytes_per_operation(const WlBenchmarkPlan *plan)
{
    double bytes = (double)plan->method.bytes;
    if (plan->benchmark.overlaps || wl_benchmark_calls(&plan->benchmark, WL_BARRIER))
        return NAN;
    switch (plan->benchmark.shape) {
    case WL_ONE_COLLECTIVE:
        return bytes;
    case WL_PATTERN:
        return plan->benchmark.pattern->copies ? bytes : (double)NAN;
    case WL_INCAST:
        return bytes * (plan->ranks - 1);
    case WL_WINDOW_BOTH_WAYS:
        return bytes * plan->ranks;
    default:
        return bytes * plan->ranks / 2;
    }
}

static WlTime elapsed_on(const WlBenchmarkRun *run, guint32 rank)
{
    return got_warm(run) ? run->ranks[rank].elapsed : run->ranks[rank].last_duration;
}

static WlCpuTotals total_spent(const WlBenchmarkRun *run)
{
    const WlCpuSums *sums = &run->spent[got_warm(run)];
    const WlCpuTotals *more = &run->spent_in_skipped;
    return (WlCpuTotals){
        (double)sums->compute + more->compute, (double)sums->overhead + more->overhead,
        (double)sums->kernel + more->kernel,   (double)sums->wait + more->wait,
        (double)sums->asleep + more->asleep,   (double)sums->stolen,
    };
}

static void set_times(const WlBenchmarkRun *run, WlBenchmarkResult *result)
{
    gboolean warm = got_warm(run);
    double in_iteration = wl_benchmark_operations(&run->plan);
    double operations = in_iteration * result->iterations;
    result->time_min = INFINITY;
    for (guint32 rank = run->first_timed; wl_benchmark_times_rank(run, rank); rank++) {
        double time = (double)elapsed_on(run, rank) / operations;
        result->time += time / run->timed_ranks;
        result->time_min = MIN(result->time_min, time);
        if (time > result->time_max)
            result->slowest_rank = rank;
        result->time_max = MAX(result->time_max, time);
    }
    result->p50 = result->p99 = result->time;
    if (warm) {
        result->p50 = (double)wl_histogram_percentile(run->durations, 0.50) / in_iteration;
        result->p99 = (double)wl_histogram_percentile(run->durations, 0.99) / in_iteration;
    }
    result->half_width =
        wl_benchmark_is_exact(run) ? 0 : wl_batches_half_width(&run->batches) / in_iteration;
    guint32 ranks =
        wl_benchmark_is_lopsided(&run->plan.benchmark) ? run->timed_ranks : run->plan.ranks;
    WlCpuTotals spent = total_spent(run);
    result->cpu = wl_cpu_totals_over(&spent, operations * ranks);
    result->computing =
        result->cpu.compute + (double)run->spent[warm].stolen_compute / (operations * ranks);
}

static double own_time(const WlCpuTotals *totals)
{
    return totals->compute + totals->overhead + totals->wait;
}

/* The quiet time gives the share of its core that a target works with when no request comes, and
 * the rest of the run what each request takes from that. A program that both reads and serves needs
 * a gap's work, one request's loss and one read's stall for each gap's work that it does. */
static void set_useful_work(const WlBenchmarkRun *run, WlBenchmarkResult *result)
{
    double requests = (double)run->allowed * run->timed_ranks;
    double own = own_time(&run->served) - own_time(&run->quiet);
    double elapsed = own + run->served.stolen - run->quiet.stolen;
    double work = run->served.compute - run->quiet.compute;
    result->target_useful = work / elapsed;
    result->target_overhead = (run->served.overhead - run->quiet.overhead) / requests;

    double undisturbed = run->quiet.compute / own_time(&run->quiet);
    double lost = MAX(0, undisturbed * own - work) / requests;
    double pace = undisturbed * own / elapsed;
    double gap = (double)run->plan.timing.gap;
    result->useful_work = pace > 0 ? gap / ((gap + lost) / pace + result->time) : 0;
}

WlBenchmarkResult wl_benchmark_result(const WlStream *stream)
{
    const WlBenchmarkRun *run = (const WlBenchmarkRun *)stream;
    const WlBenchmarkPlan *plan = &run->plan;
    WlBenchmarkResult result = {
        .suite = wl_suite_name(plan->method.suite),
        .iterations = count_iterations(run),
        .suite_iterations = plan->method.repetitions,
        .is_random = plan->is_random,
        .shortfall = wl_benchmark_shortfall(run),
        .bytes_per_operation = bytes_per_operation(plan),
        .pure = NAN,
        .overlap = NAN,
        .target_useful = NAN,
        .target_overhead = NAN,
        .useful_work = NAN,
    };
    set_times(run, &result);
    result.rate_time = result.time;
    if (wl_benchmark_has_window(&plan->benchmark) && run->timed_ranks > 1)
        result.rate_time = got_warm(run)
                               ? run->spans / result.iterations / wl_benchmark_operations(plan)
                               : result.time_max;
    if (!plan->method.loops)
        result.suite_iterations =
            wl_method_repetitions(&plan->method, result.time_max * wl_benchmark_operations(plan));
    if (plan->benchmark.shape == WL_REMOTE_READ && !plan->bare)
        set_useful_work(run, &result);
    wl_method_figures(&plan->method, &plan->benchmark, plan->ranks, result.time, result.time_max,
                      result.figures);
    return result;
}

WlBenchmarkResult wl_benchmark_result_blank(void)
{
    return (WlBenchmarkResult){
        .is_random = TRUE,
        .time_min = NAN,
        .time_max = NAN,
        .half_width = NAN,
        .cpu = {.compute = NAN,
                .overhead = NAN,
                .kernel = NAN,
                .wait = NAN,
                .asleep = NAN,
                .stolen = NAN},
    };
}

double wl_benchmark_skip_factor(const WlStream *stream)
{
    const WlBenchmarkRun *run = (const WlBenchmarkRun *)stream;
    return 1 + (double)run->skipped / MAX(run->allowed, 1);
}

void wl_benchmark_own_times(const WlStream *stream, WlTime *times)
{
    const WlBenchmarkRun *run = (const WlBenchmarkRun *)stream;
    gboolean warm = got_warm(run);
    for (guint32 i = 0; i < run->plan.ranks; i++)
        times[i] = wl_time_round((double)(elapsed_on(run, i) - run->stolen[i][warm]) /
                                 count_iterations(run));
}
