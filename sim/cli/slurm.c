/* No text of the user's goes in an #SBATCH line, and in the scripts all of it is quoted. */
#include "cli/slurm.h"

#include <gio/gio.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "cli/answer.h"
#include "cli/shards.h"

enum { USUAL_TASKS = 16 };

typedef struct {
    const WlArguments *arguments;
    guint tasks;
    char *shown;        /* the folder, as the user would name it */
    char *folder;       /* absolute */
    char *scripts;      /* the folder of those, and of the logs */
    GPtrArray *options; /* the user's, for sbatch */
} Submission;

static void clear_submission(Submission *submission)
{
    g_free(submission->shown);
    g_free(submission->folder);
    g_free(submission->scripts);
    g_ptr_array_unref(submission->options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Submission, clear_submission)

static gboolean writes_a_file(const WlArguments *arguments)
{
    return !wl_command_writes_folder(arguments->command);
}

static gboolean read_options(Submission *submission, GError **error)
{
    const char *const *given = wl_arguments_flag_values(submission->arguments, "sbatch");
    for (; given && *given; given++) {
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(*given, NULL, &words, NULL) || **words != '-')
            return wl_refuse(error,
                             "--sbatch: \"%.80s\" is not sbatch's options; write them as for a "
                             "shell, as in --sbatch '--time=30 -p short'",
                             *given);
        for (char **word = words; *word; word++) {
            if (g_str_has_prefix(*word, "--array") || g_str_has_prefix(*word, "-a"))
                return wl_refuse(error, "--sbatch: wirelag sets --array; size it with --tasks N");
            g_ptr_array_add(submission->options, g_strdup(*word));
        }
    }
    return TRUE;
}

static gboolean read_tasks(Submission *submission, guint runs, GError **error)
{
    const char *given = wl_arguments_flag(submission->arguments, "tasks");
    gint64 tasks = USUAL_TASKS;
    if (given && !wl_count_parse(given, 1, WL_SHARDS_LIMIT, &tasks, error))
        return wl_blame(error, "--tasks: ");
    submission->tasks = MIN((guint)tasks, runs);
    return TRUE;
}

static void append_quoted(GString *script, const char *before, const char *word, const char *after)
{
    g_autofree char *quoted = wl_shell_line(word, (const char *const[]){NULL});
    g_string_append_printf(script, "%s%s%s", before, quoted, after);
}

/* Up to the end of the program's words. `directives` are more #SBATCH lines. */
static GString *begin_script(const Submission *submission, const char *directives,
                             const char *const *words)
{
    GString *script = g_string_new("#!/bin/sh\n#SBATCH --nodes=1\n#SBATCH --ntasks=1\n");
    if (wl_arguments_flag(submission->arguments, "jobs"))
        g_string_append_printf(script, "#SBATCH --cpus-per-task=%u\n",
                               wl_arguments_threads(submission->arguments, NULL));
    g_string_append_printf(script, "%sset -eu\n", directives);
    g_autofree char *directory = g_get_current_dir();
    append_quoted(script, "cd ", directory, "\n");
    const char *search = g_getenv("WIRELAG_PATH");
    if (search)
        append_quoted(script, "export WIRELAG_PATH=", search, "\n");
    append_quoted(script, "out=", submission->folder, "\n");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *line = wl_shell_line(program ? program : "wirelag", words);
    g_string_append_printf(
        script, "exec %s \\\n    --jobs \"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\" ",
        line);
    return script;
}

static gboolean write_script(const Submission *submission, const char *name, const GString *script,
                             GError **error)
{
    g_autofree char *path = g_build_filename(submission->scripts, name, NULL);
    return wl_file_write(path, script->str, script->len, error);
}

static gboolean write_scripts(const Submission *submission, GError **error)
{
    guint tasks = submission->tasks;
    g_auto(GStrv) words = wl_arguments_words(submission->arguments);
    g_autofree char *directives =
        g_strdup_printf("#SBATCH --job-name=wirelag\n#SBATCH --array=1-%u\n", tasks);
    g_autoptr(GString) array = begin_script(submission, directives, (const char *const *)words);
    g_string_append_printf(array,
                           "%s\\\n    --shard \"$SLURM_ARRAY_TASK_ID/%u\" "
                           "-o \"$out/shards/$SLURM_ARRAY_TASK_ID-of-%u\"\n",
                           wl_arguments_flag(submission->arguments, "fresh") ? "--fresh " : "",
                           tasks, tasks);
    g_autoptr(GString) merge = begin_script(submission, "#SBATCH --job-name=wirelag-merge\n",
                                            (const char *const[]){"merge", NULL});
    g_string_append_printf(merge, "\\\n    \"$out\"/shards/*-of-%u", tasks);
    if (!writes_a_file(submission->arguments))
        g_string_append(merge, " -o \"$out\"\n");
    else if (submission->arguments->output)
        append_quoted(merge, " -o ", submission->arguments->output, "\n");
    return wl_folder_prepare(submission->scripts, error) &&
           write_script(submission, "array.sh", array, error) &&
           write_script(submission, "merge.sh", merge, error);
}

/* --parsable prints "JOB" or "JOB;CLUSTER", after whatever a site's wrapper has to say. */
static guint64 find_job(char *printed)
{
    const char *line = strrchr(g_strstrip(printed), '\n');
    line = line ? line + 1 : printed;
    return g_ascii_strtoull(line + strcspn(line, G_CSET_DIGITS), NULL, 10);
}

/* Gives the job's number, or 0. sbatch's own complaints go straight to standard error. */
static guint64 submit(const Submission *submission, const char *name, guint64 after, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(words, g_strdup("sbatch"));
    g_ptr_array_add(words, g_strdup("--parsable"));
    /* Slurm expands a % in the log's folder too. */
    g_autoptr(GString) logs = g_string_new(submission->scripts);
    g_string_replace(logs, "%", "%%", 0);
    g_ptr_array_add(
        words, g_strconcat("--output=", logs->str, after ? "/merge.log" : "/shard-%a.log", NULL));
    for (guint i = 0; i < submission->options->len; i++)
        g_ptr_array_add(words, g_strdup(submission->options->pdata[i]));
    /* After any end, so that a failed task is named by the merge, and leaves no job waiting. */
    if (after)
        g_ptr_array_add(words, g_strdup_printf("--dependency=afterany:%" G_GUINT64_FORMAT, after));
    g_ptr_array_add(words, g_build_filename(submission->scripts, name, NULL));
    g_autofree char *printed = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed,
                      NULL, &status, NULL)) {
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "cannot run sbatch; use --slurm where Slurm is, or --shard without it. The "
                     "scripts are in %s/slurm",
                     submission->shown);
        return 0;
    }
    guint64 job = g_spawn_check_wait_status(status, NULL) ? find_job(printed) : 0;
    if (!job)
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "sbatch did not take %s/slurm/%s; give what it needs with --sbatch",
                     submission->shown, name);
    return job;
}

static void print_jobs(const Submission *submission, guint runs, guint64 array, guint64 merge)
{
    g_autoptr(json_t) document = wl_document_new(submission->arguments->command->name, NULL);
    json_t *row = wl_document_add_row(document);
    wl_row_set_count(row, "runs", runs);
    wl_row_set_count(row, "tasks", submission->tasks);
    json_object_set_new(row, "array_job", array ? json_integer((json_int_t)array) : json_null());
    json_object_set_new(row, "merge_job", merge ? json_integer((json_int_t)merge) : json_null());
    wl_row_set_text(row, "folder", submission->shown);
    g_autofree char *of_runs = g_strdup_printf("%u run%s", runs, runs == 1 ? "" : "s");
    g_autofree char *of_tasks =
        g_strdup_printf("%u task%s", submission->tasks, submission->tasks == 1 ? "" : "s");
    g_autofree char *text =
        array ? g_strdup_printf("Submitted %s as job %" G_GUINT64_FORMAT ", an array of %s"
                                ", and job %" G_GUINT64_FORMAT " to merge them.\n"
                                "The results will be in %s, and the logs in %s/slurm\n",
                                of_runs, array, of_tasks, merge,
                                submission->arguments->output ? submission->arguments->output
                                                              : submission->shown,
                                submission->shown)
              : g_strdup_printf("Nothing is submitted. The scripts for %s in %s are in "
                                "%s/slurm\n",
                                of_runs, of_tasks, submission->shown);
    wl_print_answer(submission->arguments, document, text);
}

gboolean wl_slurm_submit(const WlArguments *arguments, guint runs, GError **error)
{
    g_auto(Submission) submission = {arguments, .options = g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *name = wl_arguments_name(arguments);
    submission.shown =
        arguments->output
            ? g_strconcat(arguments->output, writes_a_file(arguments) ? ".jobs" : "", NULL)
            : g_strdup_printf("wirelag-%.8s", name);
    submission.folder = g_canonicalize_filename(submission.shown, NULL);
    submission.scripts = g_build_filename(submission.folder, "slurm", NULL);
    if (strchr(submission.folder, '\\'))
        return wl_refuse(
            error,
            "%s: Slurm cannot write logs under a name with a backslash; give -o another folder",
            submission.folder);
    if (!read_options(&submission, error) || !read_tasks(&submission, runs, error) ||
        !write_scripts(&submission, error))
        return FALSE;
    guint64 array = 0;
    guint64 merge = 0;
    if (!wl_arguments_flag(arguments, "dry-run")) {
        array = submit(&submission, "array.sh", 0, error);
        if (!array)
            return FALSE;
        merge = submit(&submission, "merge.sh", array, error);
        if (!merge)
            return wl_blame(error, "job %" G_GUINT64_FORMAT " makes the shards, but ", array);
    }
    print_jobs(&submission, runs, array, merge);
    return TRUE;
}
