#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/answer.h"
#include "cli/record_launch.h"
#include "workload/recording_file.h"
#include "workload/trace.h"

#define EXAMPLE "  wirelag record -o app.wlt -- mpirun -n 4 ./app\n"

typedef struct {
    const char *output;
    gboolean force;
    char **command;
} Options;

static gboolean parse_options(char **argv, Options *options, GError **error)
{
    char **word = argv + 1;
    for (; *word && (*word)[0] == '-'; word++) {
        if (strcmp(*word, "--") == 0) {
            word++;
            break;
        }
        if (strcmp(*word, "--force") == 0)
            options->force = TRUE;
        else if (g_str_has_prefix(*word, "--output="))
            options->output = *word + strlen("--output=");
        else if (strcmp(*word, "-o") != 0 && strcmp(*word, "--output") != 0)
            return wl_refuse(error,
                             "record has no option %s; it takes -o and --force, and the "
                             "command goes after --",
                             *word);
        else if (word[1] && strcmp(word[1], "--") != 0)
            options->output = *++word;
    }
    options->command = word;
    if (!options->output || !*options->output || !*word)
        return wl_refuse(error, "record needs -o TRACE and a command, as in:\n" EXAMPLE);
    return TRUE;
}

/* A rank that was killed as it began may have left its file empty. */
static gboolean is_rank_file(const char *path)
{
    GStatBuf status;
    if (wl_recording_rank_of(path) < 0 || g_lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return FALSE;
    FILE *file = fopen(path, "rb");
    if (!file)
        return FALSE;
    guint8 bytes[WL_RECORDING_PREAMBLE];
    gsize length = fread(bytes, 1, sizeof bytes, file);
    (void)fclose(file);
    return status.st_size == 0 || wl_recording_has_magic(bytes, length);
}

static gboolean fail(const char *path, const char *deed, GError **error)
{
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "%s: cannot %s: %s; choose another -o", path, deed,
                 g_strerror(errno));
    return FALSE;
}

/* Refuses a folder that holds anything but a recording that may be replaced. */
static gboolean prepare_folder(const Options *options, gboolean *made, GError **error)
{
    const char *folder = options->output;
    *made = !g_file_test(folder, G_FILE_TEST_EXISTS);
    if (*made)
        return g_mkdir_with_parents(folder, 0777) == 0 || fail(folder, "make the folder", error);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return wl_refuse(error, "%s: exists, and is not a recording; choose another -o", folder);
    if (g_access(folder, R_OK | W_OK | X_OK) != 0)
        return fail(folder, "use the folder", error);
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    for (guint i = 0; i < paths->len; i++)
        if (!is_rank_file(paths->pdata[i]))
            return wl_refuse(error,
                             "%s: holds %s, which is no part of a recording; choose another -o",
                             folder, (char *)paths->pdata[i]);
    if (paths->len && !options->force)
        return wl_refuse(
            error, "%s: holds a recording; choose another -o, or replace it with --force", folder);
    return TRUE;
}

static gboolean remove_ranks(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    for (guint i = 0; i < paths->len; i++)
        if (is_rank_file(paths->pdata[i]) && g_unlink(paths->pdata[i]) != 0)
            return fail(paths->pdata[i], "remove it", error);
    return TRUE;
}

/* A full disk ends a rank's trace, and the program goes on to succeed. */
static gboolean is_whole(const char *folder)
{
    g_autoptr(WlWorkload) trace = wl_trace_read(folder, NULL);
    return trace && !trace->is_cut;
}

static gboolean replace_recording(const char *folder, const char *draft, GError **error)
{
    G_GNUC_UNUSED g_auto(WlSignalHold) hold = wl_signals_hold();
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(draft);
    if (!remove_ranks(folder, error))
        return FALSE;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *path = g_strconcat(folder, strrchr(paths->pdata[i], '/'), NULL);
        if (g_rename(paths->pdata[i], path) != 0)
            return fail(paths->pdata[i], "move it", error);
    }
    return TRUE;
}

static guint count_ranks(const char *folder)
{
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    guint ranks = 0;
    for (guint i = 0; i < paths->len; i++)
        ranks += wl_recording_rank_of(paths->pdata[i]) >= 0;
    return ranks;
}

static int report(const Options *options, const char *folder, int status)
{
    guint ranks = count_ranks(folder);
    g_autofree char *text =
        ranks ? g_strdup_printf("recorded %u rank%s in %s", ranks, ranks == 1 ? "" : "s", folder)
        : status
            ? g_strdup_printf("nothing was recorded: %s failed with status %d, and no rank had "
                              "begun to record",
                              options->command[0], status)
            : g_strdup("nothing was recorded. Unless a message above says why, no process called "
                       "MPI_Init, or the program has its MPI linked statically, or the launcher "
                       "drops LD_PRELOAD, or the nodes do not share the trace's folder");
    wl_print_remark("wirelag: ", text);
    return ranks || status ? status : WL_ERROR_ENVIRONMENT;
}

/* The old recording stays until the new one is whole. That is made inside the folder, which every
 * node sees, and is hidden from the readers. */
static int record_over(const Options *options, const char *program, const char *library,
                       GError **error)
{
    g_autofree char *draft = g_build_filename(options->output, ".new", NULL);
    int status = 0;
    if (!remove_ranks(draft, error) ||
        (g_mkdir_with_parents(draft, 0777) != 0 && !fail(draft, "make the folder", error)))
        return WL_ERROR_ENVIRONMENT;
    gboolean ran = wl_record_launch(program, options->command, library, draft, &status, error);
    gboolean replaces = ran && !status && is_whole(draft);
    if (replaces && !replace_recording(options->output, draft, error))
        return WL_ERROR_ENVIRONMENT;
    (void)g_rmdir(draft); /* which succeeds only if it is empty */
    if (!ran)
        return WL_ERROR_INPUT;
    status = report(options, replaces ? options->output : draft, status);
    if (!replaces)
        wl_print_remark("wirelag: ",
                        "the old recording is kept, as the job failed or its trace is not whole");
    return status || replaces ? status : WL_ERROR_ENVIRONMENT;
}

static int record(char **argv, GError **error)
{
    Options options = {0};
    if (!parse_options(argv, &options, error))
        return WL_ERROR_INPUT;
    g_autofree char *program = g_find_program_in_path(options.command[0]);
    if (!program) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: no such program; check its name, and $PATH",
                     options.command[0]);
        return WL_ERROR_INPUT;
    }
    g_autofree char *library = wl_record_find_library(error);
    gboolean made = FALSE;
    int status = 0;
    if (!library || !prepare_folder(&options, &made, error))
        return WL_ERROR_ENVIRONMENT;
    if (count_ranks(options.output))
        return record_over(&options, program, library, error);
    gboolean ran =
        wl_record_launch(program, options.command, library, options.output, &status, error);
    if (made)
        g_rmdir(options.output); /* which succeeds only if it is empty */
    return ran ? report(&options, options.output, status) : WL_ERROR_INPUT;
}

const WlCommand wl_record_command = {
    .name = "record",
    .summary = "Records an unmodified MPI program, for replay",
    .examples = EXAMPLE "  wirelag replay app.wlt --on gige,ib-edr --ppn 1\n",
    .operands = "-- COMMAND",
    .flags = (const WlFlag[]){{"force", NULL, "Replaces TRACE, if it is a recording", FALSE}, {0}},
    .output = "TRACE",
    .output_help = "The folder to write, which every node must see",
    .run_raw = record,
};
