#include "cli/measure_launch.h"

#include <gio/gio.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/error.h"
#include "cli/answer.h"
#include "cli/record_launch.h"
#include "import/measurement/own_format.h"

#define MARK "wirelag-measured:"

static const char *find_launcher(const char *const *command)
{
    for (const char *const *word = command; *word; word++) {
        g_autofree char *name = g_path_get_basename(*word);
        if (g_regex_match_simple("^(mpirun|mpiexec|orterun|prterun)([.-]\\w+)?$", name, G_REGEX_RAW,
                                 0) &&
            !g_str_has_suffix(name, ".sh"))
            return *word;
    }
    return "mpirun";
}

/* NULL if the launcher does not say. */
static const char *ask_abi(const char *launcher)
{
    g_autofree char *output = NULL;
    g_autofree char *remarks = NULL;
    if (!g_spawn_sync(NULL, (char *[]){(char *)launcher, (char *)"--version", NULL}, NULL,
                      G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &remarks, NULL, NULL))
        return NULL;
    g_autofree char *said = g_strconcat(output, remarks, NULL);
    return g_regex_match_simple("Open MPI|OpenRTE|Spectrum", said, G_REGEX_RAW, 0)   ? "openmpi"
           : g_regex_match_simple("HYDRA|Intel|MPICH|MVAPICH", said, G_REGEX_RAW, 0) ? "mpich"
                                                                                     : NULL;
}

static char *path_for(const char *abi)
{
    g_autofree char *folder = wl_record_folder();
    return g_strconcat(folder, "/measure-", abi, NULL);
}

char *wl_measure_find_program(const char *const *command, const char *abi, GError **error)
{
    abi = abi ? abi : ask_abi(find_launcher(command));
    g_autofree char *path = path_for(abi ? abi : "mpich");
    if (!abi && !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
        g_free(path);
        path = path_for("openmpi");
    }
    if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        return g_steal_pointer(&path);
    wl_error_set(
        error, WL_ERROR_ENVIRONMENT,
        "%s is missing, as it is built only where there is that MPI; run `make -f "
        "sim/measure/measure.mk MPICC=mpicc` in wirelag's source, and set WIRELAG_RECORDER "
        "to the folder that holds it",
        path);
    return NULL;
}

static void end_with_parent(G_GNUC_UNUSED void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static GSubprocess *start(const char *const *command, const char *program, double seconds,
                          GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *budget = g_strdup_printf("%g", seconds);
    g_strv_builder_addv(builder, (const char **)command);
    g_strv_builder_add_many(builder, program, budget, MARK, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_set_child_setup(launcher, end_with_parent, NULL, NULL);
    g_autoptr(GError) cause = NULL;
    GSubprocess *process =
        g_subprocess_launcher_spawnv(launcher, (const char *const *)words, &cause);
    if (!process)
        wl_error_set(error, WL_ERROR_INPUT, "cannot run %s: %s; check its name, and $PATH",
                     command[0], cause->message);
    return process;
}

static GString *keep_marked_lines(GSubprocess *process)
{
    g_autoptr(GDataInputStream) lines =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(process));
    GString *text = g_string_new(NULL);
    for (char *line; (line = g_data_input_stream_read_line(lines, NULL, NULL, NULL));
         g_free(line)) {
        const char *mark = strstr(g_strchomp(line), MARK);
        /* A launcher may echo its command, which ends in the mark. */
        if (mark && mark[strlen(MARK)] && (text->len || mark[strlen(MARK)] == '#'))
            g_string_append_printf(text, "%s\n", mark + strlen(MARK));
        else
            wl_print_remark("", line);
    }
    return text;
}

char *wl_measure_launch(const char *const *command, const char *program, double seconds,
                        GError **error)
{
    g_autoptr(GSubprocess) process = start(command, program, seconds, error);
    if (!process)
        return NULL;
    g_autoptr(GString) text = keep_marked_lines(process);
    g_autoptr(GError) cause = NULL;
    gboolean succeeded = g_subprocess_wait_check(process, NULL, &cause);
    const char *alone = strstr(text->str, WL_MEASURE_ALONE);
    if (strstr(text->str, WL_MEASURE_END))
        return g_strdup(text->str);
    if (alone && strstr(alone + 1, WL_MEASURE_ALONE))
        wl_error_set(error, WL_ERROR_INPUT,
                     "each rank ran by itself, so %s is built for another MPI than the launcher's; "
                     "choose with --abi openmpi or --abi mpich",
                     program);
    else if (alone)
        wl_error_set(error, WL_ERROR_INPUT,
                     "the job has 1 rank, and needs at least 2; two on each of two nodes measure "
                     "everything, as with `srun -N 2 -n 4`");
    else if (succeeded)
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s did not run the measuring program; give just the launcher and its "
                     "options, as the program is added at their end",
                     command[0]);
    else
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "%s failed, and nothing was measured: %s. Unless it says why above, check "
                     "that every node can run %s",
                     command[0], cause->message, program);
    return NULL;
}
