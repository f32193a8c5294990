/* Plans one study for each collective: a sweep of its rules over the candidates. */
#include "study/tune/tuning.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "study/env/intel.h"
#include "study/env/openmpi.h"
#include "study/seating.h"
#include "workload/suite.h"

#define USUAL_NODES "4,16"
#define USUAL_SIZES "4,16,64,256,1KiB,4KiB,16KiB,64KiB,256KiB,1MiB,4MiB"

enum { MOST_SEGMENTS = 256 }; /* more than this cost much time to try, and their overhead tells */

static void clear_point(void *point)
{
    g_array_unref(((WlTunedPoint *)point)->cases);
}

static void free_tuned(void *data)
{
    WlTuned *tuned = data;
    g_clear_pointer(&tuned->study, wl_study_free);
    g_clear_pointer(&tuned->candidates, g_array_unref);
    g_array_unref(tuned->points);
    wl_request_free(tuned->request);
    g_free(tuned);
}

void wl_tuning_free(WlTuning *tuning)
{
    g_ptr_array_unref(tuning->tuned);
    g_ptr_array_unref(tuning->warnings);
    g_free(tuning);
}

static gboolean check_options(const WlRequest *options, GError **error)
{
    static const WlOption single[] = {WL_OPTION_ON,     WL_OPTION_MPI,      WL_OPTION_LOAD,
                                      WL_OPTION_MODEL,  WL_OPTION_PROGRESS, WL_OPTION_PLACEMENT,
                                      WL_OPTION_MEMORY, WL_OPTION_PATH,     WL_OPTION_SEED};
    for (gsize i = 0; i < G_N_ELEMENTS(single); i++)
        if (options->values[single[i]]->len > 1)
            return wl_refuse(error, "--%s: one file of settings suits one value; tune each apart",
                             wl_option_info(single[i])->name);
    return TRUE;
}

static gboolean fill_request(WlTuned *tuned, const WlRequest *options, GError **error)
{
    WlRequest *request = tuned->request;
    wl_request_overlay(request, options);
    const WlConfig *placement = wl_request_first(request, WL_OPTION_PLACEMENT);
    gboolean has_size = wl_request_first(request, WL_OPTION_NODES) ||
                        (placement && g_file_test(placement->text, G_FILE_TEST_IS_REGULAR));
    gboolean has_sizes =
        wl_request_first(request, WL_OPTION_SIZES) || tuned->collective == WL_BARRIER;
    return wl_request_add(request, WL_OPTION_BENCH, wl_collective_name(tuned->collective), error) &&
           (has_size || wl_request_add(request, WL_OPTION_NODES, USUAL_NODES, error)) &&
           (has_sizes || wl_request_add(request, WL_OPTION_SIZES, USUAL_SIZES, error));
}

static gboolean read_target(WlTuning *tuning, const WlRun *run, GError **error)
{
    const WlLibrary *library = &run->system->mpi;
    gboolean is_intel = wl_library_reads(library->variables, "intel");
    if (!is_intel && !wl_library_reads(library->variables, "openmpi"))
        return wl_refuse(error,
                         "tune writes settings for Open MPI and Intel MPI, and the library here is "
                         "%s; choose one with --mpi, or compare algorithms with `wirelag bench %s "
                         "--algorithm all`",
                         library->model, run->benchmark.name);
    tuning->target = is_intel ? WL_TUNES_INTEL : WL_TUNES_OPENMPI;
    tuning->version = wl_openmpi_version(library->variables);
    tuning->by_slowest_rank = g_str_has_prefix(wl_suite_name(run->suite), "imb");
    return TRUE;
}

/* Whatever else chooses the algorithm would make the default not the library's, or the winners'
 * times not those of the file. */
static gboolean check_free_choice(const WlSystem *system, WlCollective collective, GError **error)
{
    g_autofree char *own = g_strconcat("mpi.overrides.", wl_collective_name(collective), NULL);
    for (const char *const *key = WL_WORDS(own, "mpi.segment", "mpi.radix", "mpi.leaders"); *key;
         key++)
        if (wl_settings_is_users(system->settings, *key))
            return wl_refuse(error,
                             "%s: sets %s, which tune is to choose; leave it out (--env NAME=unset "
                             "drops a script's variable)",
                             wl_settings_value(system->settings, *key)->origin, *key);
    return TRUE;
}

static WlBytes rule_size(const WlTuning *tuning, WlCollective collective, guint32 ranks,
                         WlBytes block)
{
    return tuning->target == WL_TUNES_INTEL
               ? wl_intel_rule_size(collective, ranks, block)
               : wl_openmpi_rule_size(tuning->version, collective, ranks, block);
}

static gboolean is_worth_running(const WlTuning *tuning, const WlTunedChoice *candidate,
                                 const WlPlacement *job, WlBytes block)
{
    if (g_str_has_prefix(candidate->choice, "node-") && job->ppn == 1)
        return FALSE;
    if (tuning->target == WL_TUNES_INTEL && *wl_env_enough_elements(candidate->choice) &&
        block / 4 < job->ranks)
        return FALSE;
    return !candidate->segment ||
           (candidate->segment < block && block / candidate->segment <= MOST_SEGMENTS);
}

static int compare_points(const void *left, const void *right)
{
    const WlTunedPoint *a = left;
    const WlTunedPoint *b = right;
    if (a->ranks != b->ranks)
        return a->ranks < b->ranks ? -1 : 1;
    return (a->rule_size > b->rule_size) - (a->rule_size < b->rule_size);
}

/* The library's rules see ranks, and not how they are spread. */
static gboolean check_shape(GHashTable *shapes, const WlPlacement *job, GError **error)
{
    guint32 nodes = GPOINTER_TO_UINT(g_hash_table_lookup(shapes, GUINT_TO_POINTER(job->ranks)));
    g_hash_table_insert(shapes, GUINT_TO_POINTER(job->ranks), GUINT_TO_POINTER(job->nodes));
    if (job->ranks < 2)
        return wl_refuse(error, "a job of one rank has nothing to tune; raise --nodes or --ppn");
    return !nodes || nodes == job->nodes ||
           wl_refuse(error,
                     "jobs of %u and %u nodes both have %u ranks, which the library's rules cannot "
                     "tell apart; give one --ppn",
                     nodes, job->nodes, job->ranks);
}

/* The study has every point for each candidate in turn. Only the runs that could win are kept. */
static gboolean find_points(const WlTuning *tuning, WlTuned *tuned, GError **error)
{
    GArray *cases = tuned->study->cases;
    guint count = cases->len / tuned->candidates->len;
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(WlCase));
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        const WlRun *run = &g_array_index(cases, WlCase, i).run;
        g_autoptr(GPtrArray) placements = wl_run_place(run, tuning->warnings, error);
        if (!placements || !check_shape(shapes, placements->pdata[0], error))
            return FALSE;
        const WlPlacement *job = placements->pdata[0];
        WlBytes block =
            wl_suite_method(run->suite, &run->benchmark, &run->timing, job->ranks, run->bytes)
                .block;
        WlTunedPoint point = {job->ranks, rule_size(tuning, tuned->collective, job->ranks, block),
                              g_array_new(FALSE, FALSE, sizeof(guint)), 0};
        for (guint j = 0; j < tuned->candidates->len; j++) {
            const WlTunedChoice *candidate = &g_array_index(tuned->candidates, WlTunedChoice, j);
            guint place =
                is_worth_running(tuning, candidate, job, block) ? kept->len : WL_NOT_TRIED;
            g_array_append_val(point.cases, place);
            if (place != WL_NOT_TRIED)
                g_array_append_val(kept, g_array_index(cases, WlCase, j * count + i));
        }
        g_array_append_val(tuned->points, point);
    }
    g_array_append_vals(g_array_set_size(cases, 0), kept->data, kept->len);
    g_array_sort(tuned->points, compare_points);
    return TRUE;
}

static gboolean sweep_candidates(WlTuned *tuned, GError **error)
{
    g_autoptr(GString) sweep = g_string_new("mpi.overrides.");
    g_string_append(sweep, wl_collective_name(tuned->collective));
    for (guint i = 0; i < tuned->candidates->len; i++)
        g_string_append_printf(sweep, "%c%s", i ? ';' : '=',
                               g_array_index(tuned->candidates, WlTunedChoice, i).choice);
    if (wl_request_add(tuned->request, WL_OPTION_VARY, sweep->str, error))
        tuned->study = wl_study_new(tuned->request, error);
    return tuned->study != NULL;
}

static gboolean plan(WlTuning *tuning, WlTuned *tuned, GError **error)
{
    WlCollective collective = tuned->collective;
    g_autoptr(WlStudy) untuned = wl_study_new(tuned->request, error);
    const WlRun *run = untuned ? &g_array_index(untuned->cases, WlCase, 0).run : NULL;
    if (!run || !read_target(tuning, run, error) ||
        !check_free_choice(run->system, collective, error))
        return FALSE;
    wl_warnings_add_all(tuning->warnings, untuned->warnings);
    tuned->candidates = wl_candidates_new(tuning, run->system, collective);
    if (tuned->candidates->len < 2)
        return wl_refuse(error,
                         "%s has no setting that chooses an algorithm for %s; `wirelag bench %s "
                         "--algorithm all` shows what another would give",
                         run->system->mpi.model, run->benchmark.name, run->benchmark.name);
    tuned->ignores_size =
        rule_size(tuning, collective, 2, 4) == rule_size(tuning, collective, 2, 8);
    if (tuned->ignores_size && collective != WL_BARRIER)
        wl_warn(tuning->warnings,
                "the rules of %s do not see the size of a %s, so one algorithm serves all sizes, "
                "and wins only if it loses at none; give --sizes those that matter",
                run->system->mpi.model, run->benchmark.name);
    return sweep_candidates(tuned, error) && find_points(tuning, tuned, error);
}

static gboolean add_collective(WlTuning *tuning, const WlRequest *options, const char *name,
                               GError **error)
{
    const char *names[WL_COLLECTIVES + 1] = {NULL};
    for (WlCollective each = 0; each < WL_COLLECTIVES; each++)
        names[each] = wl_collective_name(each);
    int index = 0;
    if (!wl_choose(name, names, "collective", &index, error))
        return FALSE;
    for (guint i = 0; i < tuning->tuned->len; i++)
        if (((WlTuned *)tuning->tuned->pdata[i])->collective == (WlCollective)index)
            return wl_refuse(error, "%s is given twice; keep one", names[index]);
    WlTuned *tuned = g_new0(WlTuned, 1);
    g_ptr_array_add(tuning->tuned, tuned);
    tuned->collective = (WlCollective)index;
    tuned->request = wl_request_new();
    tuned->points = g_array_new(FALSE, FALSE, sizeof(WlTunedPoint));
    g_array_set_clear_func(tuned->points, clear_point);
    return fill_request(tuned, options, error) && plan(tuning, tuned, error);
}

WlTuning *wl_tuning_new(const WlRequest *options, const char *const *collectives, GError **error)
{
    g_autoptr(WlTuning) tuning = g_new0(WlTuning, 1);
    tuning->tuned = g_ptr_array_new_with_free_func(free_tuned);
    tuning->warnings = wl_warnings_new();
    if (!check_options(options, error))
        return NULL;
    for (const char *const *name = collectives; *name; name++)
        if (!add_collective(tuning, options, *name, error))
            return NULL;
    return g_steal_pointer(&tuning);
}

/* What a losing candidate warns of does not concern the user. */
static void keep_warnings(WlTuning *tuning, const WlTuned *tuned)
{
    for (guint i = 0; i < tuned->points->len; i++) {
        const WlTunedPoint *point = &g_array_index(tuned->points, WlTunedPoint, i);
        const guint shown[] = {0, point->winner};
        for (gsize j = 0; j < G_N_ELEMENTS(shown); j++) {
            guint place = g_array_index(point->cases, guint, shown[j]);
            wl_warnings_add_all(tuning->warnings,
                                g_array_index(tuned->study->cases, WlCase, place).result->warnings);
        }
    }
}

gboolean wl_tuning_run(WlTuning *tuning, WlRunner *runner, GError **error)
{
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    for (guint i = 0; i < tuning->tuned->len; i++)
        g_ptr_array_add(studies, ((WlTuned *)tuning->tuned->pdata[i])->study);
    /* A winner can be named only if all its rivals ran. */
    if (!wl_runner_run(runner, studies, error) || (runner->failure && !wl_runner_stop(error)))
        return FALSE;
    for (guint i = 0; i < tuning->tuned->len; i++) {
        WlTuned *tuned = tuning->tuned->pdata[i];
        wl_tuning_find_winners(tuning, tuned);
        keep_warnings(tuning, tuned);
    }
    return TRUE;
}
