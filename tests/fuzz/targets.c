#include "targets.h"

#include <glib/gstdio.h>
#include <zstd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/warnings.h"
#include "import/machine/machine.h"
#include "import/measurement.h"
#include "mpi/selection_rules.h"
#include "node/load_lists.h"
#include "report/lesson/formula.h"
#include "report/lesson/lesson.h"
#include "study/check.h"
#include "study/env/environment.h"
#include "study/journal.h"
#include "study/ranges.h"
#include "study/rank_file.h"
#include "study/result_record.h"
#include "workload/recording_format.h"
#include "workload/trace.h"
#include "workload/walk.h"

/* In an input for a trace of several files, it stands between those of the ranks. */
#define NEXT_FILE "\nNEXT FILE\n"

enum { MOST_FILES = 4, LARGEST_BUILT = 256 /* nodes */, LARGEST_WALKED = 4096 /* ranks */ };

static char *save_bytes(const FuzzInput *input, const char *name, const void *bytes, gsize length)
{
    char *path = g_build_filename(input->folder, name, NULL);
    if (!g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0600,
                                  NULL))
        g_error("cannot write %s", path);
    return path;
}

static char *save(const FuzzInput *input, const char *name)
{
    return save_bytes(input, name, input->text, input->length);
}

static gboolean read_lines(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "text");
    g_autofree char *text = wl_lines_read_all(path, WL_SCRIPT_LIMIT, error);
    g_assert_true(!text || !strchr(text, '\r'));
    return text != NULL;
}

static gboolean read_quantity(const FuzzInput *input, GError **error)
{
    for (WlQuantity kind = WL_QUANTITY_NUMBER; kind <= WL_QUANTITY_FLOPS; kind++) {
        double value = 0;
        if (wl_quantity_parse(input->text, kind, &value, NULL)) {
            g_assert_true(value >= 0);
            g_free(wl_quantity_format(value, kind));
            return TRUE;
        }
    }
    if (!wl_is_range(input->text))
        return wl_refuse(error, "no range");
    g_auto(GStrv) values = wl_range_expand(input->text, WL_RANGE_AS_ITS_ENDS, 1, error);
    return values != NULL;
}

static gboolean read_system(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "a.cfg");
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autoptr(WlConfig) root = wl_config_load(path, error);
    if (!root)
        return FALSE;
    const char *kind = wl_config_kind(root);
    if (!wl_text_is_one_of(kind, WL_WORDS("system", "load", "scenario"))) {
        g_autofree char *what = wl_check_file(path, warnings, error);
        return what != NULL;
    }
    gboolean is_load = strcmp(kind, "load") == 0;
    g_autoptr(WlSettings) settings = wl_settings_new(is_load ? wl_load_table() : wl_system_table());
    if (!wl_settings_load(settings, path, NULL, error))
        return FALSE;
    g_autoptr(WlLoad) load = is_load ? wl_load_new(settings, error) : NULL;
    g_autoptr(WlSystem) system = is_load ? NULL : wl_system_new(settings, warnings, error);
    if (!system || system->fabric.nodes > LARGEST_BUILT)
        return system || load;
    g_autoptr(WlCluster) cluster = wl_check_system(system, warnings, error);
    return cluster != NULL;
}

static gboolean read_scenario(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "a.cfg");
    gboolean is_lesson = FALSE;
    if (!wl_lesson_check(path, &is_lesson, error) || is_lesson)
        return !*error;
    g_autoptr(WlScenario) scenario = wl_scenario_load(path, error);
    return scenario != NULL;
}

/* Lines of an option's name, a space and its value, over a benchmark that is planned but not run.
 * A load may need a run to be planned, so there is none. */
static gboolean read_options(const FuzzInput *input, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    g_autoptr(WlRequest) given = wl_request_new();
    g_auto(GStrv) lines = g_strsplit(input->text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) halves = g_strsplit(*line, " ", 2);
        for (WlOption option = 0; option < WL_OPTIONS && halves[0] && halves[1]; option++)
            if (strcmp(halves[0], wl_option_info(option)->name) == 0 && option != WL_OPTION_LOAD &&
                !wl_request_add(given, option, halves[1], error))
                return FALSE;
    }
    wl_request_add(request, WL_OPTION_BENCH, "latency", NULL);
    wl_request_add(request, WL_OPTION_ON, "ideal-100g", NULL);
    wl_request_overlay(request, given);
    g_autoptr(WlChanges) changes = wl_changes_new(request, error);
    double runs = changes ? wl_changes_count(changes) : 0;
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        runs *= MAX(request->values[option]->len, 1);
    if (!changes || runs > LARGEST_BUILT)
        return changes != NULL;
    g_autoptr(WlStudy) study = wl_study_new(request, error);
    return study != NULL;
}

static gboolean read_collective_rules(const FuzzInput *input, GError **error)
{
    g_autoptr(GArray) rules = wl_rules_parse(WL_ALLREDUCE, input->text, error);
    return rules != NULL;
}

static gboolean read_formula(const FuzzInput *input, GError **error)
{
    g_autoptr(json_t) rows =
        json_pack("[{s:s, s:i, s:f}, {s:s, s:i, s:f}]", "part", "a", "bytes", 8, "time_us", 1.5,
                  "part", "b", "bytes", 4096, "time_us", 2.5);
    g_autoptr(WlFormulas) formulas = wl_formulas_new(rows);
    gboolean holds = FALSE;
    if (wl_formulas_test(formulas, input->text, &holds, NULL))
        return TRUE;
    g_autofree char *text = wl_formulas_fill(formulas, input->text, error);
    return text != NULL;
}

static gboolean read_interruptions(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "list.txt");
    WlThief thief;
    if (!wl_thief_read(&thief, path, WL_MICROSECOND, error))
        return FALSE;
    g_array_unref(thief.list);
    return TRUE;
}

static gboolean read_rank_file(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "ranks");
    g_autoptr(GPtrArray) hosts = wl_rank_file_read(path, error);
    g_autoptr(WlPlacement) placement =
        hosts ? wl_rank_file_place(path, hosts, &(WlFabric){0}, error) : NULL;
    return placement != NULL;
}

/* Each library reads the variables that the script sets for it, and parses their values. */
static gboolean apply_script(const char *path, GError **error)
{
    static const char *const libraries[][2] = {{"I_MPI_", "intel-2021"},
                                               {"MPIR_", "mpich-4"},
                                               {"NCCL_", "nccl-2"},
                                               {"OMPI_MCA_btl_openib", "openmpi-1.5"}};
    g_autoptr(WlRequest) request = wl_request_new();
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    wl_request_add(request, WL_OPTION_ENV_FILE, path, NULL);
    g_autoptr(GPtrArray) variables = wl_environment_read(request, warnings, error);
    if (!variables || !variables->len)
        return variables != NULL;
    g_autoptr(GPtrArray) library = wl_config_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(((WlConfig *)variables->pdata[0])->name, libraries[i][0]))
            g_ptr_array_add(library, wl_config_new_value("mpi", libraries[i][1], "--mpi"));
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(WlChanges) changes = wl_changes_new(request, error);
    g_autoptr(GArray) limits = wl_limits_new();
    return wl_settings_load(settings, "ib-edr", NULL, error) &&
           wl_settings_apply(settings, library, error) &&
           wl_environment_apply(&(WlEnvironment){variables, changes, NULL, NULL}, settings, limits,
                                warnings, error);
}

static gboolean read_script(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "job.sh");
    return apply_script(path, error);
}

static gboolean read_openmpi_rules(const FuzzInput *input, GError **error)
{
    static const char script[] = "coll_tuned_use_dynamic_rules = 1\n"
                                 "coll_tuned_dynamic_rules_filename = rules\n";
    g_free(save(input, "rules"));
    g_autofree char *path = save_bytes(input, "mca-params.conf", script, strlen(script));
    return apply_script(path, error);
}

static gboolean read_measurements(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "out.txt");
    g_autofree char *name = g_strconcat(path, input->length % 4 ? "@2x2" : "", NULL);
    g_autoptr(WlMeasurements) measurements = wl_measurements_read(WL_WORDS(name), NULL, error);
    return measurements != NULL;
}

static gboolean read_description(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "out.txt");
    g_autoptr(WlImport) import = wl_import(&(WlImportRequest){.paths = WL_WORDS(path)}, error);
    return import != NULL;
}

static void pass_over(G_GNUC_UNUSED void *context, G_GNUC_UNUSED guint32 rank,
                      G_GNUC_UNUSED guint32 thread, G_GNUC_UNUSED const WlOp *op)
{
}

/* Makes a file of one rank's part of the input. */
typedef GBytes *Wrapper(const guint8 *bytes, gsize length);

static gboolean read_trace(const FuzzInput *input, const char *prefix, const char *extension,
                           Wrapper *wrap, GError **error)
{
    g_autofree char *first = NULL;
    gsize mark = strlen(NEXT_FILE);
    for (gsize rank = 0, start = 0; rank < MOST_FILES && start <= input->length; rank++) {
        gsize end = start;
        while (end < input->length &&
               (input->length - end < mark || memcmp(input->text + end, NEXT_FILE, mark) != 0))
            end++;
        g_autoptr(GBytes) file = wrap((const guint8 *)input->text + start, end - start);
        g_autofree char *name = g_strdup_printf("%s%zu%s", prefix, rank, extension);
        g_autofree char *path =
            save_bytes(input, name, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
        first = first ? first : g_steal_pointer(&path);
        start = end + mark;
    }
    g_autoptr(WlWorkload) trace = wl_trace_read(first, error);
    if (trace && trace->ranks <= LARGEST_WALKED)
        wl_trace_walk(trace, pass_over, NULL);
    return trace != NULL;
}

static GBytes *as_it_is(const guint8 *bytes, gsize length)
{
    return g_bytes_new(bytes, length);
}

/* No mutation would get past a recording's length and its compression. */
static GBytes *as_one_frame(const guint8 *bytes, gsize length)
{
    gsize room = ZSTD_compressBound(length);
    guint8 *file = g_malloc(WL_RECORDING_PREAMBLE + room);
    gsize size =
        WL_RECORDING_PREAMBLE + ZSTD_compress(file + WL_RECORDING_PREAMBLE, room, bytes, length, 1);
    memcpy(file, WL_RECORDING_MAGIC, WL_RECORDING_VERSION_AT);
    wl_recording_put_fixed(file + WL_RECORDING_VERSION_AT, WL_RECORDING_VERSION, 4);
    wl_recording_put_fixed(file + WL_RECORDING_LENGTH_AT, size, 8);
    wl_recording_put_fixed(file + WL_RECORDING_COMPLEMENT_AT, ~size, 8);
    return g_bytes_new_take(file, size);
}

static gboolean read_simgrid(const FuzzInput *input, GError **error)
{
    return read_trace(input, "rank-", ".txt", as_it_is, error);
}

static gboolean read_goal(const FuzzInput *input, GError **error)
{
    return read_trace(input, "a", ".goal", as_it_is, error);
}

static gboolean read_dumpi(const FuzzInput *input, GError **error)
{
    return read_trace(input, "app-000", ".bin", as_it_is, error);
}

static gboolean read_chakra(const FuzzInput *input, GError **error)
{
    return read_trace(input, "job.", ".et", as_it_is, error);
}

/* Whole files, or the records of each rank. */
static gboolean read_recording(const FuzzInput *input, GError **error)
{
    gboolean is_whole = input->text[0] == WL_RECORDING_MAGIC[0];
    return read_trace(input, WL_RECORDING_FILE_PREFIX, WL_RECORDING_FILE_SUFFIX,
                      is_whole ? as_it_is : as_one_frame, error);
}

/* As a whole file, and as one record's content, which a checksum would otherwise hide. */
static gboolean read_saved_runs(const FuzzInput *input, GError **error)
{
    g_autofree char *path = save(input, "runs");
    g_autoptr(WlJournal) journal = wl_journal_new(NULL);
    g_autoptr(GBytes) record = g_bytes_new(input->bytes, input->length);
    WlCase one = {0};
    if (input->length)
        (void)wl_case_restore(&one, record);
    g_clear_pointer(&one.result, wl_result_free);
    g_clear_error(&one.failure);
    return wl_journal_read(journal, path, error);
}

const FuzzTarget FUZZ_TARGETS[] = {
    {"lines", read_lines},
    {"quantity", read_quantity},
    {"system", read_system},
    {"scenario", read_scenario},
    {"options", read_options},
    {"collective-rules", read_collective_rules},
    {"formula", read_formula},
    {"interruptions", read_interruptions},
    {"rank-file", read_rank_file},
    {"script", read_script},
    {"openmpi-rules", read_openmpi_rules},
    {"measurements", read_measurements},
    {"description", read_description},
    {"xml", read_description}, /* with seeds and words of its own */
    {"simgrid", read_simgrid},
    {"goal", read_goal},
    {"dumpi", read_dumpi},
    {"chakra", read_chakra},
    {"recording", read_recording},
    {"saved-runs", read_saved_runs},
    {NULL, NULL},
};

gboolean fuzz_try(const FuzzTarget *target, const char *folder, const guint8 *bytes, gsize length)
{
    g_autofree char *text = g_malloc0(length + 1);
    if (length)
        memcpy(text, bytes, length);
    g_autoptr(GError) error = NULL;
    gboolean is_accepted = target->read(&(FuzzInput){folder, bytes, length, text}, &error);
    if (is_accepted)
        g_assert_no_error(error);
    else
        g_assert_true(error && error->domain == WL_ERROR && error->code != WL_ERROR_ENVIRONMENT);
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    for (guint i = 0; i < paths->len; i++)
        (void)g_unlink(paths->pdata[i]);
    return is_accepted;
}
