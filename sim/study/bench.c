/* A benchmark can need more than one run: a single operation, to learn how many fit the budget,
 * and for overlap the operation alone, to learn how long to compute. */
#include "study/bench.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "base/warnings.h"
#include "study/congestors.h"
#include "study/fabric_report.h"
#include "study/offered_load.h"

enum { LARGE_OPERATION = 500000 /* messages */, MOST_RANKS_TO_SKIP = 256 };
#define GAP_STREAM G_MAXUINT64

typedef struct {
    WlWorkload *workload;
    WlStream *stream;
    WlTally *tally;
} Trial;

static void clear_trial(Trial *trial)
{
    g_clear_pointer(&trial->tally, wl_tally_free);
    g_clear_pointer(&trial->stream, wl_stream_free);
    g_clear_pointer(&trial->workload, wl_workload_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, clear_trial)

static guint32 count_ranks(const WlStage *stage)
{
    return ((WlPlacement *)stage->placements->pdata[0])->ranks;
}

static double sum_speeds(const WlStage *stage)
{
    const WlPlacement *placement = stage->placements->pdata[0];
    const WlSystem *system = stage->run->system;
    double sum = 0;
    for (guint32 rank = 0; rank < placement->ranks; rank++)
        sum += system ? wl_system_node_speed(system, placement->seats[rank].node) : 1;
    return sum;
}

static WlTime find_period(const WlStage *stage)
{
    const WlRun *run = stage->run;
    if (!run->system)
        return wl_load_period(&run->load);
    g_autoptr(WlWorkload) workload = wl_workload_new("", "benchmark", count_ranks(stage));
    WlJob job = wl_stage_job(stage, 0, workload, 0);
    return wl_job_period(&job, run->system);
}

static gboolean may_skip(const WlRun *run, const WlBenchmarkPlan *plan)
{
    const WlSystem *system = run->system;
    return system && plan->period && !plan->iterations && plan->timing.skip != WL_NO &&
           plan->ranks <= MOST_RANKS_TO_SKIP && system->mpi.progress.mode == WL_PROGRESS_SPIN &&
           !wl_system_has_helper_threads(system) && !wl_load_has_neighbours(&run->load) &&
           run->load.pcie.utilisation == 0 && !plan->method.loops && !plan->method.rotates &&
           !plan->benchmark.overlaps && plan->benchmark.shape != WL_REMOTE_READ;
}

/* Ranks leave a real barrier at different times, and a real suite's figure has that skew in it. A
 * machine that stands for a textbook has none. */
static gboolean is_single(const WlRun *run, const WlBenchmarkPlan *plan)
{
    return (!run->system || run->system->mpi.matching == WL_MATCH_INSTANTLY) && !plan->is_random &&
           !plan->iterations && plan->benchmark.shape == WL_ONE_COLLECTIVE &&
           !plan->benchmark.overlaps && !plan->method.loops && !plan->method.rotates &&
           plan->timing.warm_up != WL_YES && plan->timing.barrier != WL_YES;
}

static WlBenchmarkPlan make_plan(const WlStage *stage)
{
    const WlRun *run = stage->run;
    gboolean polls = run->system && run->system->mpi.progress.mode == WL_PROGRESS_POLL;
    WlBenchmarkPlan plan = {
        .benchmark = run->benchmark,
        .pattern = run->pattern,
        .timing = run->timing,
        .method = wl_suite_method(run->suite, &run->benchmark, &run->timing, count_ranks(stage),
                                  run->bytes),
        .ranks = count_ranks(stage),
        .iterations = run->iterations,
        .is_among_packets =
            run->system && stage->nodes.others->len && wl_network_model_has_packets(run->model),
        .seed = wl_random(run->seed, GAP_STREAM),
        .period = find_period(stage),
        .check_interval = polls ? run->system->mpi.progress.interval : 0,
    };
    plan.is_random = plan.period || polls || run->benchmark.shape == WL_REMOTE_READ;
    if (plan.method.loops)
        plan.loop = run->iterations ? run->iterations : plan.method.repetitions;
    plan.may_skip = may_skip(run, &plan);
    plan.is_single = is_single(run, &plan);
    if (plan.is_single) {
        plan.iterations = 1;
        plan.method.warms_up = plan.method.barrier = FALSE;
    }
    return plan;
}

/* Returns NULL if the run is not to be folded. */
static const WlFolding *offer_folding(const WlStage *stage, WlStream *stream, WlFolding *folding)
{
    const WlRun *run = stage->run;
    if (!run->system || run->timing.fold == WL_NO ||
        (run->benchmark.shape != WL_ONE_COLLECTIVE && run->benchmark.shape != WL_PATTERN))
        return NULL;
    *folding = wl_benchmark_folding(stream);
    folding->shares_links = wl_run_shares_links(run);
    if (wl_network_model_has_packets(run->model))
        folding->obstacle = "packets are followed one by one";
    if (stage->nodes.ours->len || stage->nodes.others->len)
        folding->obstacle = "other traffic shares its links";
    return folding;
}

/* Only a run that `is_shown` counts pairs. It has the observer, as a watched one does. */
static gboolean try_plan(const WlStage *stage, WlBenchmarkPlan plan, gboolean is_shown,
                         Trial *trial, GError **error)
{
    clear_trial(trial);
    trial->workload = wl_workload_new(plan.benchmark.name, "benchmark", plan.ranks);
    trial->tally = wl_tally_new(plan.ranks, is_shown && stage->run->pairs);
    plan.messages = &trial->tally->sent;
    plan.traffic = stage->traffic_sent;
    *stage->traffic_sent = 0;
    trial->stream = wl_benchmark_open(&plan, trial->workload);
    WlJob job = wl_stage_job(stage, 0, trial->workload, 0);
    job.stream = trial->stream;
    job.tally = trial->tally;
    job.omits_critical_path = TRUE;
    WlFolding folding;
    job.folding = offer_folding(stage, trial->stream, &folding);
    if (!is_shown && !plan.watcher)
        job.observer = NULL;
    return wl_stage_run(stage, &job, 1, NULL, error);
}

/* Without barriers a rank can begin every call of a loop before the others have sent much, so the
 * loop's length is settled beforehand. If one large operation is all that fits, it is not made
 * twice: the plan is left bare, and the trial holds its run. */
static gboolean fit_loop(const WlStage *stage, WlBenchmarkPlan *plan, Trial *trial, GError **error)
{
    if (plan->iterations || plan->loop <= 1)
        return TRUE;
    WlBenchmarkPlan one = *plan;
    one.bare = TRUE;
    one.loop = 1;
    if (!try_plan(stage, one, FALSE, trial, error))
        return FALSE;
    plan->method.repetitions =
        wl_method_repetitions(&plan->method, wl_benchmark_result(trial->stream).time_max);
    double barrier = plan->method.barrier ? plan->ranks * ceil(log2(plan->ranks)) : 0;
    double each = (double)wl_benchmark_spent(trial->stream) + barrier;
    double fitting = floor((double)wl_benchmark_budget(plan) / each);
    plan->loop = (guint32)CLAMP(fitting, 1, plan->method.repetitions);
    plan->bare = plan->loop == 1 && each > LARGE_OPERATION && !plan->is_random &&
                 !plan->benchmark.overlaps && plan->method.root == 0 &&
                 plan->timing.warm_up != WL_YES;
    return TRUE;
}

/* Times the operation with no compute beside it. */
static gboolean time_alone(const WlStage *stage, WlBenchmarkPlan *plan, Trial *trial,
                           GError **error)
{
    return fit_loop(stage, plan, trial, error) &&
           (plan->bare || try_plan(stage, *plan, FALSE, trial, error));
}

static WlTime *computes_like(const Trial *alone)
{
    WlTime *computes = g_new(WlTime, alone->workload->ranks);
    wl_benchmark_own_times(alone->stream, computes);
    return computes;
}

static gboolean may_share_with_progress_thread(const WlSystem *system)
{
    return system && system->mpi.progress.mode == WL_PROGRESS_THREAD &&
           system->mpi.progress.place != WL_THREAD_DEDICATED;
}

/* As OSU has it: the share of the operation's own time that the compute hid. What a load steals
 * from the compute would be lost in any case, but what a progress thread steals is the operation's
 * cost. */
static void set_overlap(const WlRun *run, WlBenchmarkResult *result, const WlBenchmarkResult *alone)
{
    double exposed =
        result->time -
        (may_share_with_progress_thread(run->system) ? result->cpu.compute : result->computing);
    result->pure = alone->time;
    result->overlap = alone->time > 0 ? CLAMP(1 - exposed / alone->time, 0, 1) : (double)NAN;
    if (!result->shortfall)
        result->shortfall = alone->shortfall;
}

static void warn_of_method(const WlRun *run, const WlMethod *method, GPtrArray *warnings)
{
    const char *library = wl_suite_library(method->suite);
    if (method->suite != run->suite)
        wl_warn(warnings, "the suite %s has no %s, so it is timed as osu would time it",
                wl_suite_name(run->suite), run->benchmark.name);
    if (library && run->system && !strstr(run->system->mpi.model, library))
        wl_warn(warnings,
                "--suite %s only times and counts, and the library is %s; the real suite runs on "
                "%s, which --mpi chooses",
                wl_suite_name(run->suite), run->system->mpi.model, library);
    if (run->timing.one_sided && run->timing.describes_request)
        wl_warn(warnings, "bench.service and bench.request_size have no effect on one-sided reads");
    if (run->bytes && !method->bytes)
        wl_warn(warnings,
                "--suite nccl divides the size into a block of whole 16 bytes for each rank, so "
                "sizes under 16 bytes a rank send nothing");
}

static void warn_of_shortfall(const WlRun *run, WlShortfall shortfall, GPtrArray *warnings)
{
    static const char cure[] = "those rows have converged = false; raise bench.message_budget";
    if (shortfall == WL_SHORT_OF_REPETITIONS)
        wl_warn(warnings,
                "the budget allowed fewer repetitions than the suite makes, and the times depend "
                "on their number; %s",
                cure);
    else if (shortfall == WL_SHORT_OF_PERIODS)
        wl_warn(warnings,
                "the budget ran out before 100 time slices or periods of the load had passed, so "
                "rare delays may be missing; %s",
                cure);
    else if (shortfall == WL_SHORT_OF_PRECISION)
        wl_warn(warnings,
                "the budget ran out before the 95%% interval was within %g%% of the mean; %s",
                100 * run->timing.precision, cure);
    else if (shortfall == WL_SHORT_OF_SAMPLES)
        wl_warn(warnings,
                "the victims were so slow that the congestors spent 20 budgets and stopped, so the "
                "congested figures are too good or missing; %s",
                cure);
}

static WlTally *run_bare(const WlStage *stage, WlBenchmarkPlan plan, GError **error)
{
    g_auto(Trial) trial = {0};
    plan.bare = TRUE;
    return try_plan(stage, plan, TRUE, &trial, error) ? g_steal_pointer(&trial.tally) : NULL;
}

gboolean wl_stage_check_benchmark(const WlStage *stage, GError **error)
{
    const WlRun *run = stage->run;
    guint32 nodes = ((WlPlacement *)stage->placements->pdata[0])->nodes;
    if (!wl_benchmark_check_nodes(&run->benchmark, nodes, error))
        return FALSE;
    if (run->benchmark.shape == WL_OFFERED)
        return wl_stage_check_offered_load(stage, error);
    guint32 root = run->timing.root;
    return root < count_ranks(stage) ||
           wl_refuse(error,
                     "bench.root is %u, and the job's last rank is %u; choose one of its ranks",
                     root, count_ranks(stage) - 1);
}

static gboolean load_fabric(const WlStage *stage, WlResult *result, GError **error)
{
    const WlRun *run = stage->run;
    if (!wl_stage_check_benchmark(stage, error) ||
        !(run->benchmark.shape == WL_OFFERED ? wl_stage_offer_load
                                             : wl_stage_congest)(stage, result, error))
        return FALSE;
    if (!wl_run_shares_links(run))
        wl_warn(result->warnings,
                "--model loggp shares no links, so %s meets no congestion but at "
                "its NICs",
                run->benchmark.name);
    else if (run->benchmark.shape == WL_GPCNET && !wl_network_model_has_packets(run->model))
        wl_warn(result->warnings, "the flow model shares links fairly and has no buffers to fill, "
                                  "so it understates what congestors do; use --model packet");
    warn_of_shortfall(run, result->benchmark.shortfall, result->warnings);
    return TRUE;
}

gboolean wl_stage_benchmark(const WlStage *stage, WlBenchmarkWatcher *watcher, WlResult *result,
                            GError **error)
{
    const WlRun *run = stage->run;
    if (wl_benchmark_loads_fabric(&run->benchmark))
        return watcher ? wl_benchmark_check_followed(&run->benchmark, error)
                       : load_fabric(stage, result, error);
    WlBenchmarkPlan plan = make_plan(stage);
    plan.watcher = watcher;
    g_auto(Trial) trial = {0};
    if (!wl_stage_check_benchmark(stage, error) || !time_alone(stage, &plan, &trial, error))
        return FALSE;
    result->benchmark = wl_benchmark_result(trial.stream);
    g_autofree WlTime *computes = run->benchmark.overlaps ? computes_like(&trial) : NULL;
    if (computes) {
        WlBenchmarkResult alone = result->benchmark;
        plan.computes = computes;
        if (!try_plan(stage, plan, FALSE, &trial, error))
            return FALSE;
        result->benchmark = wl_benchmark_result(trial.stream);
        set_overlap(run, &result->benchmark, &alone);
    }
    if (plan.bare) {
        result->benchmark.suite_iterations = plan.method.repetitions;
        if (plan.method.repetitions == 1)
            result->benchmark.shortfall = WL_SHORT_OF_NOTHING;
    }
    result->speed = sum_speeds(stage);
    wl_result_keep_choices(result, trial.tally);
    wl_stage_report_job(stage, trial.tally, wl_benchmark_skip_factor(trial.stream), result);
    warn_of_method(run, &plan.method, result->warnings);
    warn_of_shortfall(run, result->benchmark.shortfall, result->warnings);
    if (!run->per_rank && !run->pairs)
        return TRUE;
    g_autoptr(WlTally) one_operation = run_bare(stage, plan, error);
    if (one_operation)
        wl_stage_keep_details(stage, one_operation, result);
    return one_operation != NULL;
}

WlTally *wl_stage_one_operation(const WlStage *stage, GError **error)
{
    if (!wl_benchmark_check_followed(&stage->run->benchmark, error))
        return NULL;
    WlBenchmarkPlan plan = make_plan(stage);
    g_auto(Trial) trial = {0};
    if (plan.benchmark.overlaps && !time_alone(stage, &plan, &trial, error))
        return NULL;
    g_autofree WlTime *computes = plan.benchmark.overlaps ? computes_like(&trial) : NULL;
    plan.computes = computes;
    return run_bare(stage, plan, error);
}
