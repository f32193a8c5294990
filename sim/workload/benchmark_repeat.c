/* When a benchmark stops repeating, and whether that was soon enough to matter. */
#include <math.h>

#include "workload/benchmark_state.h"

enum {
    IDLE_BUDGET = 100000,
    LONG_BUDGET = 1000000,
    MOST_BUDGETS = 50,       /* that a run may spend to span the periods, if the user set none */
    MOST_PACKET_BUDGETS = 2, /* likewise, where a period is a million packet-hops */
    TRANSFER_COST = 4, /* messages that take as long to simulate as one of a load's transfers */
    PERIODS = 100,     /* that a random run spans */
    FEWEST_UNSTEADY_ITERATIONS = 32,
    COSTLY_ITERATION = 2000, /* messages; FEWEST_TELLING_ITERATIONS of those are enough */
    FEWEST_RANDOM_ITERATIONS = 100,
    FEWEST_POLLED_READS = 5000, /* give the wait for a check to 2%, however small a part it is */
    FEWEST_TELLING_ITERATIONS = 8,
};

guint64 wl_benchmark_budget(const WlBenchmarkPlan *plan)
{
    if (plan->timing.message_budget)
        return plan->timing.message_budget;
    return plan->is_random || plan->method.loops ? LONG_BUDGET : IDLE_BUDGET;
}

/* With those of the ranks that others stand in for. */
static guint64 count_messages(const WlBenchmarkRun *run)
{
    return *run->plan.messages * run->plan.ranks / run->simulated;
}

/* An iteration that sends nothing still takes time to simulate. */
guint64 wl_benchmark_spent(const WlStream *stream)
{
    const WlBenchmarkRun *run = (const WlBenchmarkRun *)stream;
    return MAX(count_messages(run), (guint64)run->allowed * run->timed_ranks) +
           TRANSFER_COST * *run->plan.traffic;
}

static gboolean has_spent(const WlBenchmarkRun *run, guint64 budgets)
{
    return wl_benchmark_spent(&run->stream) >= budgets * wl_benchmark_budget(&run->plan);
}

static double periods_spanned(const WlBenchmarkRun *run)
{
    WlTime span = run->latest - (run->earliest < WL_TIME_LIMIT ? run->earliest : 0);
    return run->plan.period && span > 0 ? (double)span / (double)run->plan.period
                                        : (double)INFINITY;
}

/* In a large job, many ranks at their own phases stand in for many periods. */
static gboolean has_met_the_load(const WlBenchmarkRun *run)
{
    return periods_spanned(run) * run->plan.ranks >= 2 * PERIODS;
}

static gboolean is_tight(const WlBenchmarkRun *run)
{
    return wl_batches_are_tight(&run->batches, run->plan.timing.precision);
}

gboolean wl_benchmark_is_exact(const WlBenchmarkRun *run)
{
    return !run->plan.is_random &&
           (run->plan.method.loops || run->plan.is_single || run->steady_ranks == run->plan.ranks);
}

static gboolean random_run_wants_more(const WlBenchmarkRun *run, guint32 timed)
{
    if (has_spent(run, 1))
        return !run->plan.timing.message_budget && !has_met_the_load(run) &&
               !has_spent(run, run->plan.is_among_packets ? MOST_PACKET_BUDGETS : MOST_BUDGETS);
    if (run->plan.check_interval && run->plan.benchmark.shape == WL_REMOTE_READ &&
        (guint64)timed * run->timed_ranks < FEWEST_POLLED_READS)
        return TRUE;
    return timed < FEWEST_RANDOM_ITERATIONS || periods_spanned(run) < PERIODS || !is_tight(run);
}

gboolean wl_benchmark_wants_more(const WlBenchmarkRun *run)
{
    const WlBenchmarkPlan *plan = &run->plan;
    if (run->allowed == 0)
        return TRUE;
    guint32 timed = run->allowed - run->warm_ups;
    if (plan->bare || plan->iterations)
        return !plan->bare && timed < plan->iterations;
    if (timed % plan->loop ||
        (timed == 0 && (plan->method.loops || plan->timing.warm_up == WL_YES)))
        return TRUE;
    if (plan->is_random)
        return random_run_wants_more(run, timed);
    if (wl_benchmark_is_exact(run) || has_spent(run, 1) || timed >= plan->method.repetitions)
        return FALSE;
    gboolean is_costly = count_messages(run) > (guint64)COSTLY_ITERATION * run->allowed;
    return timed < (is_costly ? FEWEST_TELLING_ITERATIONS : FEWEST_UNSTEADY_ITERATIONS) ||
           !is_tight(run);
}

static gboolean differ(double one, double other, double fraction)
{
    return fabs(one - other) > fraction * one;
}

/* Whether a loop of half the length gives other times. A start-up cost that is shared among n calls
 * changes the mean by as much from n / 2 to n as from n on. */
static gboolean depends_on_count(const WlBenchmarkRun *run)
{
    guint32 half = run->plan.loop / 2;
    if (half == 0 || run->allowed <= run->warm_ups)
        return TRUE;
    double sums[2] = {0};
    double largest[2] = {0};
    for (guint32 i = run->first_timed; wl_benchmark_times_rank(run, i); i++) {
        double times[2] = {(double)run->ranks[i].elapsed / run->finished,
                           (double)run->first_halves[i] / half};
        for (gsize part = 0; part < 2; part++) {
            sums[part] += times[part];
            largest[part] = MAX(largest[part], times[part]);
        }
    }
    double precision = run->plan.timing.precision;
    return differ(sums[0], sums[1], precision) || differ(largest[0], largest[1], precision);
}

static gboolean cut_a_loop_short(const WlBenchmarkRun *run)
{
    const WlBenchmarkPlan *plan = &run->plan;
    return plan->method.loops && plan->loop < plan->method.repetitions && depends_on_count(run);
}

WlShortfall wl_benchmark_shortfall(const WlBenchmarkRun *run)
{
    if (run->plan.iterations)
        return WL_SHORT_OF_NOTHING;
    if (cut_a_loop_short(run))
        return WL_SHORT_OF_REPETITIONS;
    if (run->plan.is_random && !has_met_the_load(run))
        return WL_SHORT_OF_PERIODS;
    if (wl_benchmark_is_exact(run) || is_tight(run) || !has_spent(run, 1))
        return WL_SHORT_OF_NOTHING;
    return run->plan.is_random || run->finished >= FEWEST_TELLING_ITERATIONS ? WL_SHORT_OF_PRECISION
                                                                             : WL_SHORT_OF_NOTHING;
}
