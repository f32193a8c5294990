/* Turns a request into a study's cases: one for each machine and each combination of the axes. */
#include "study/planner.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/warnings.h"
#include "study/accelerators.h"
#include "study/calibrated.h"
#include "study/env/environment.h"
#include "study/forced.h"
#include "study/seating.h"

static gboolean check_pattern_keys(const WlChanges *changes, const WlPattern *pattern,
                                   GError **error)
{
    const WlConfig *any = wl_changes_find(changes, "pattern.");
    if (any && !pattern)
        return wl_refuse(error, "%s: %s is for patterns such as `bench halo`; leave it out",
                         any->origin, any->name);
    const WlSettingTable *table = wl_pattern_table();
    for (const WlSetting *row = table->rows; any && row < table->rows + table->count; row++) {
        const WlConfig *given = wl_changes_find(changes, row->key);
        if (given && !wl_pattern_uses(pattern, row->key))
            return wl_refuse(error, "%s: %s does not use %s; leave it out", given->origin,
                             pattern->name, row->key);
    }
    return TRUE;
}

static void warn_of_another_cpu(WlStudy *study, const WlWorkload *trace)
{
    g_autofree char *recorded =
        trace->recorded_cpu ? g_strdelimit(g_ascii_strdown(trace->recorded_cpu, -1), " ", '-')
                            : NULL;
    for (guint i = 0; recorded && i < study->systems->len; i++) {
        const WlSystem *system = study->systems->pdata[i];
        if (!strstr(recorded, system->node.cpu.model) &&
            !wl_settings_value(system->settings, "node.cpu.speed"))
            wl_warn(study->warnings,
                    "%s: was recorded on the CPU \"%s\", and its compute times are kept for the "
                    "CPU \"%s\"; "
                    "--set node.cpu.speed=FACTOR says how much faster that is",
                    trace->name, trace->recorded_cpu, system->node.cpu.model);
    }
}

static gboolean read_workload(WlStudy *study, WlAxes *axes, WlWorkload *lent, GError **error)
{
    const GPtrArray *given = study->request->values[WL_OPTION_REPLAY];
    guint32 collectives = given->len ? 0 : wl_benchmark_collectives(&axes->common.benchmark);
    for (guint i = 0; i < given->len; i++) {
        WlWorkload *trace =
            lent ? lent : wl_study_read_trace(study->request, given->pdata[i], error);
        if (!trace)
            return FALSE;
        g_ptr_array_add(study->traces, trace);
        wl_warnings_add_all(study->warnings, trace->warnings);
        warn_of_another_cpu(study, trace);
        collectives |= trace->collectives_used;
    }
    return wl_axes_choose_algorithms(axes, study->request, collectives, error);
}

static guint take_digit(guint *number, guint base)
{
    guint digit = *number % base;
    *number /= base;
    return digit;
}

static double count_runs(const WlAxes *axes, double machines)
{
    return machines * axes->nodes->len * axes->ppn->len * axes->seatings->len * axes->models->len *
           MAX(axes->algorithms->len, 1) * axes->seeds->len * axes->sizes->len;
}

static gboolean check_size(double runs, GError **error)
{
    return runs <= WL_RUNS_LIMIT ||
           wl_refuse(error, "the study has %.0f runs, and the limit is %d; sweep fewer values",
                     runs, WL_RUNS_LIMIT);
}

static gboolean check_limits(const WlCase *one, GError **error)
{
    const WlRun *run = &one->run;
    if (!one->limits->len)
        return TRUE;
    g_autoptr(GPtrArray) told_later = wl_warnings_new();
    g_autoptr(GPtrArray) placements = wl_run_place(run, told_later, error);
    for (guint i = 0; placements && i < placements->len; i++) {
        const WlPlacement *job = placements->pdata[i];
        guint32 collectives = run->trace ? ((WlWorkload *)run->traces->pdata[i])->collectives_used
                                         : wl_benchmark_collectives(&run->benchmark);
        if (!wl_limits_check(one->limits, collectives, job->nodes, job->ranks, error))
            return wl_blame(error, "on %s: ", one->system_name);
    }
    return placements != NULL;
}

static gboolean check_case(void *cases, guint index, GError **error)
{
    const WlCase *one = &g_array_index((GArray *)cases, WlCase, index);
    return wl_run_check(&one->run, error) && check_limits(one, error);
}

static gboolean add_cases(const WlPlanner *planner, GError **error)
{
    const WlAxes *axes = planner->axes;
    guint loads = MAX(planner->loads->len, 1);
    const GPtrArray *traces = planner->study->traces;
    double runs = count_runs(axes, planner->machines->len) * MAX(traces->len, 1);
    if (!check_size(runs, error))
        return FALSE;
    g_autoptr(GArray) layouts = g_array_new(FALSE, FALSE, sizeof(WlCase));
    for (guint number = 0; number < (guint)runs; number++) {
        guint rest = number;
        guint trace = take_digit(&rest, MAX(traces->len, 1));
        guint size = take_digit(&rest, axes->sizes->len);
        guint load = take_digit(&rest, loads);
        guint seed = take_digit(&rest, axes->seeds->len);
        guint algorithm = take_digit(&rest, axes->algorithms->len);
        guint model = take_digit(&rest, axes->models->len);
        guint seating = take_digit(&rest, axes->seatings->len);
        guint ppn = take_digit(&rest, axes->ppn->len);
        guint nodes = take_digit(&rest, axes->nodes->len);
        WlCase one = g_array_index(planner->machines, WlCase, rest * loads + load);
        one.run.seed = g_array_index(axes->seeds, guint64, seed);
        one.run.traces = traces;
        one.run.trace_index = trace;
        one.run.trace = traces->len ? traces->pdata[trace] : NULL;
        one.run.seating = g_array_index(axes->seatings, WlSeating, seating);
        one.run.bytes = g_array_index(axes->sizes, WlBytes, size);
        one.run.algorithm = axes->algorithms->pdata[algorithm];
        one.run.model = axes->models->pdata[model];
        one.run.ppn = g_array_index(axes->ppn, guint32, ppn);
        one.run.nodes = g_array_index(axes->nodes, guint32, nodes);
        if (!wl_study_fit_node(planner->study, &one.run, error))
            return FALSE;
        if (trace + size + load + seed + algorithm + model == 0)
            g_array_append_val(layouts, one);
        g_array_append_val(planner->study->cases, one);
    }
    return wl_parallel_for(layouts->len, planner->study->request->threads, check_case, layouts,
                           error);
}

static void warn_of_idle_costs(WlStudy *study, const WlBenchmark *benchmark,
                               const WlChanges *changes)
{
    gboolean may_register = !benchmark->name;
    gboolean may_run_nccl = wl_request_first(study->request, WL_OPTION_ALGORITHM) ||
                            wl_changes_find(changes, "mpi.collectives") ||
                            wl_changes_find(changes, "mpi.overrides.");
    for (guint i = 0; i < study->systems->len; i++) {
        const WlSystem *system = study->systems->pdata[i];
        may_register |= wl_settings_is_users(system->settings, "mpi.rdma.registration_cache");
        may_run_nccl |= system->mpi.device.has_kernels;
    }
    const WlConfig *given = wl_changes_find(changes, "node.nic.registration");
    if (given && !may_register)
        wl_warn(study->warnings,
                "%s: %s has no effect on a benchmark, whose buffers are registered already; "
                "mpi.rdma.registration_cache=0 registers them for every message",
                given->origin, given->name);
    given = wl_changes_find(changes, "mpi.nccl.");
    if (given && !may_run_nccl)
        wl_warn(study->warnings, "%s: %s has no effect without NCCL; add --mpi nccl-2",
                given->origin, given->name);
}

static void warn_of_idle_choices(WlStudy *study, const WlAxes *axes, const WlChanges *changes)
{
    const WlBenchmark *benchmark = &axes->common.benchmark;
    for (const char *const *key = (const char *const[]){"node.cpu.speed", "node.cpu.flops", NULL};
         *key; key++) {
        const WlConfig *given = wl_changes_find(changes, *key);
        if (given && benchmark->name && !benchmark->pattern)
            wl_warn(study->warnings, "%s: %s has no effect on a benchmark, which does not compute",
                    given->origin, *key);
    }
    const WlConfig *sizes = wl_request_first(study->request, WL_OPTION_SIZES);
    if (sizes && g_strcmp0(benchmark->name, "barrier") == 0)
        wl_warn(study->warnings, "%s has no effect on a barrier, which carries no data",
                sizes->origin);
    const WlConfig *rule = wl_changes_find(changes, "mpi.collectives.");
    if (rule && wl_request_first(study->request, WL_OPTION_ALGORITHM))
        wl_warn(study->warnings,
                "%s: %s has no effect where --algorithm names one of that collective's algorithms",
                rule->origin, rule->name);
}

static void warn_of_instant_matching(WlStudy *study, const WlBenchmark *benchmark)
{
    for (guint i = 0; i < study->systems->len; i++) {
        const WlLibrary *mpi = &((WlSystem *)study->systems->pdata[i])->mpi;
        if (mpi->matching == WL_MATCH_INSTANTLY &&
            (benchmark->overlaps || mpi->progress.mode != WL_PROGRESS_SPIN))
            wl_warn(study->warnings,
                    "the library %s matches instantly, so large messages move without any "
                    "progress; for "
                    "real overlap and progress modes, --set mpi.matching=on-arrival",
                    mpi->model);
    }
}

gboolean wl_study_plan(WlStudy *study, WlWorkload *lent, GError **error)
{
    const WlRequest *request = study->request;
    g_autoptr(WlAxes) axes = wl_axes_new(request, error);
    g_autoptr(WlChanges) changes = axes ? wl_changes_new(request, error) : NULL;
    if (!changes || !check_pattern_keys(changes, axes->common.benchmark.pattern, error))
        return FALSE;
    study->seatings = g_array_ref(axes->seatings);
    double machines = wl_changes_count(changes) * MAX(request->values[WL_OPTION_ON]->len, 1) *
                      wl_axes_count_settings(request) *
                      MAX(request->values[WL_OPTION_LOAD]->len, 1);
    if (!check_size(count_runs(axes, machines), error))
        return FALSE;
    for (guint i = 0; i < (guint)wl_changes_count(changes); i++)
        g_ptr_array_add(study->combinations, wl_changes_pick(changes, i));
    warn_of_idle_choices(study, axes, changes);

    g_autoptr(GPtrArray) loads = g_ptr_array_new_with_free_func((GDestroyNotify)wl_settings_free);
    g_autoptr(GArray) planned = g_array_new(FALSE, FALSE, sizeof(WlCase));
    g_autoptr(GPtrArray) scripted = wl_environment_read(request, study->warnings, error);
    if (!scripted)
        return FALSE;
    WlPlanner planner = {study, axes, changes, loads, planned, scripted};
    /* The trace comes last, so that a slip in a setting is not told only after a long read. */
    if (!wl_planner_read_loads(&planner, error) || !wl_planner_read_machines(&planner, error) ||
        !read_workload(study, axes, lent, error) || !add_cases(&planner, error))
        return FALSE;
    warn_of_idle_costs(study, &axes->common.benchmark, changes);
    warn_of_instant_matching(study, &axes->common.benchmark);
    wl_study_warn_of_idle_accelerators(study);
    return wl_study_settle_algorithms(study, error);
}
