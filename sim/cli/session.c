#include "cli/session.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/answer.h"
#include "cli/save_scenario.h"
#include "cli/shards.h"
#include "cli/slurm.h"
#include "report/study/failures.h"

enum { ABANDONED_AFTER = 30 * 24 * 3600 /* seconds */ };

static gboolean has_flag(const WlSession *session, const char *name)
{
    return wl_arguments_flag(session->arguments, name) != NULL;
}

static gboolean check_flags(const WlSession *session, GError **error)
{
    static const char *const rivals[][3] = {
        {"shard", "slurm", "--slurm makes the shards itself"},
        {"timeline", "shard", "a timeline shows a whole study"},
        {"timeline", "slurm", "a timeline is made on one machine"},
        {"timeline", "dry-run", "a timeline needs the runs"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rivals); i++)
        if (has_flag(session, rivals[i][0]) && has_flag(session, rivals[i][1]))
            return wl_refuse(error, "--%s does not go with --%s, as %s; leave one out",
                             rivals[i][0], rivals[i][1], rivals[i][2]);
    for (const char *const *name = (const char *const[]){"tasks", "sbatch", NULL}; *name; name++)
        if (has_flag(session, *name) && !has_flag(session, "slurm"))
            return wl_refuse(error, "--%s is for --slurm; add that, or leave it out", *name);
    return TRUE;
}

static char *scratch_path(const WlSession *session)
{
    g_autofree char *name = wl_arguments_name(session->arguments);
    g_autofree char *file =
        g_strdup_printf("%s-%u-%u.runs", name, session->runner.shard, session->runner.shards);
    return g_build_filename(g_get_user_cache_dir(), "wirelag", file, NULL);
}

/* With it go any that were left long ago, and their folder if that empties it. */
static void remove_scratch(const char *path)
{
    if (g_unlink(path) != 0)
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *other = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (g_str_has_suffix(name, ".runs") && g_stat(other, &status) == 0 &&
            g_get_real_time() / G_USEC_PER_SEC - status.st_mtime > ABANDONED_AFTER)
            (void)g_unlink(other);
    }
    (void)g_rmdir(folder);
}

static gboolean open_journal(WlSession *session, GError **error)
{
    WlRunner *runner = &session->runner;
    const WlShards *merged = session->arguments->merged;
    runner->is_scratch = !session->folder && !merged;
    g_autofree char *path = session->folder ? g_build_filename(session->folder, WL_SAVED_RUNS, NULL)
                            : merged        ? NULL
                                            : scratch_path(session);
    runner->journal = wl_journal_new(path);
    session->is_quick = path && !runner->shard && !g_file_test(path, G_FILE_TEST_EXISTS);
    if (path && !has_flag(session, "fresh") && !wl_journal_read(runner->journal, path, error))
        return FALSE;
    runner->shards = merged ? merged->count : runner->shards;
    return !merged || wl_shards_read_runs(merged, runner->journal, error);
}

static void say_how_to_resume(int number)
{
    static const char text[] =
        "\nwirelag: stopped; the runs that had ended are saved, and the same command goes on\n";
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    (void)raise(number);
}

static void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = say_how_to_resume, .sa_flags = (int)SA_RESETHAND};
    struct sigaction before;
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        (void)sigaction(SIGINT, &action, NULL);
}

static void watch(void *context, double done, guint total)
{
    WlSession *session = context;
    session->bar.remark = g_atomic_int_get(&session->runner.cannot_save) ? "not saved" : NULL;
    wl_progress_bar_update(&session->bar, done, total);
}

static gboolean print_dry_run(const WlSession *session, const WlRound *round, GError **error)
{
    g_autoptr(json_t) document = wl_document_new(session->arguments->command->name, NULL);
    wl_row_set_count(document, "runs", round->own);
    wl_row_set_count(document, "saved", round->saved);
    g_autofree char *text =
        g_strdup_printf("The input is sound. Runs to make: %u, and saved: %u.\n",
                        round->own - round->saved, round->saved);
    wl_print_answer(session->arguments, document, text);
    return wl_runner_stop(error);
}

/* Bad input has been found by now, so it leaves nothing behind. */
static gboolean begin_writing(WlSession *session, GError **error)
{
    session->began_us = g_get_monotonic_time();
    if (!wl_arguments_save_scenario(session->arguments, error))
        return FALSE;
    if (has_flag(session, "dry-run"))
        return TRUE;
    if (has_flag(session, "fresh"))
        (void)g_unlink(wl_journal_path(session->runner.journal));
    return !session->folder || wl_folder_prepare(session->folder, error);
}

static gboolean begin_first(WlSession *session, const WlRound *round, GError **error)
{
    const WlArguments *arguments = session->arguments;
    WlRunner *runner = &session->runner;
    session->first = *round;
    if (has_flag(session, "slurm"))
        return wl_slurm_submit(arguments, round->runs, error) && wl_runner_stop(error);
    if (has_flag(session, "dry-run"))
        return print_dry_run(session, round, error);
    session->has_made_shard = runner->shard > 0;
    if (round->saved && !arguments->merged)
        (void)fprintf(stderr, "note: %u of %u %s %s saved before, and %s not made again\n",
                      round->saved, round->own, round->own == 1 ? "run" : "runs",
                      round->saved == 1 ? "was" : "were", round->saved == 1 ? "is" : "are");
    else if (round->own && !arguments->merged && !session->has_rounds &&
             wl_journal_count(runner->journal))
        wl_print_remark("note: ", "the saved runs are of other inputs or another build of wirelag, "
                                  "so all are made again");
    return !runner->shard || !session->folder ||
           wl_shard_describe(arguments, runner->shard, runner->shards, round->identity, error);
}

static gboolean begin(void *context, const WlRound *round, GError **error)
{
    WlSession *session = context;
    const WlShards *merged = session->arguments->merged;
    gboolean is_first = !session->first.runs;
    wl_progress_bar_begin_round(&session->bar);
    if ((is_first && merged && !wl_shards_check(merged, round, error)) ||
        (!session->began_us && !begin_writing(session, error)) ||
        (is_first && !begin_first(session, round, error)))
        return FALSE;
    session->has_rounds = TRUE;
    if (round->own > 1 && wl_journal_path(session->runner.journal))
        catch_interrupts();
    return TRUE;
}

static void mark_shard(const WlSession *session, json_t *document, WlSheet *sheet)
{
    const WlRunner *runner = &session->runner;
    wl_row_set_count(document, "shard", runner->shard);
    wl_row_set_count(document, "shards", runner->shards);
    g_autofree char *study = wl_digest_text(session->first.identity);
    wl_row_set_text(document, "study", study);
    if (sheet)
        wl_sheet_add_line(sheet, "This is shard %u of %u, with %u of the study's %u run%s.",
                          runner->shard, runner->shards, session->first.own, session->first.runs,
                          session->first.runs == 1 ? "" : "s");
}

/* Plots and pages know only of the runs that ended well, and a shard has none. */
gboolean wl_session_deliver(WlSession *session, json_t *document, WlSheet *sheet,
                            const GArray *figures, GError **error)
{
    const WlArguments *arguments = session->arguments;
    const char *folder = session->folder;
    gboolean is_shard = session->has_made_shard;
    gboolean has_failures = session->failed_rows && session->runner.failures;
    wl_progress_bar_erase(&session->bar);
    session->has_delivered = TRUE;
    session->is_quick &= g_get_monotonic_time() - session->began_us < G_TIME_SPAN_SECOND;
    /* A reader such as head may end the process while it prints. */
    if (session->is_quick && session->runner.is_scratch)
        remove_scratch(wl_journal_path(session->runner.journal));
    /* With nothing to show, the first failure is the command's own. */
    if (has_failures && !is_shard && !json_array_size(json_object_get(document, "rows")))
        return TRUE;
    if (has_failures && sheet)
        wl_sheet_add_failures(sheet, document, session->failed_rows);
    if (is_shard)
        mark_shard(session, document, sheet);
    gboolean fine =
        !folder || is_shard || wl_write_report(arguments, document, sheet, figures, error);
    if (has_failures)
        wl_document_add_failures(document, session->failed_rows, session->failures_go_last);
    if (fine && folder && (is_shard || has_failures))
        fine = wl_folder_write_tables(folder, document, error);
    g_autofree char *text = wl_is_for_people(arguments) ? wl_sheet_text(sheet) : NULL;
    wl_print_answer(arguments, document, text);
    if (fine && folder && !is_shard)
        wl_print_report_place(arguments);
    else if (fine && folder && text)
        (void)printf("\nThe shard is in %s, for `wirelag merge`\n", folder);
    return fine;
}

static gboolean deliver_bare_shard(WlSession *session, GError **error)
{
    g_autoptr(json_t) document = wl_document_new(session->arguments->command->name, NULL);
    g_autoptr(WlSheet) sheet = wl_sheet_new("A shard of a study");
    return wl_session_deliver(session, document, sheet, NULL, error);
}

static gboolean report_failures(WlSession *session, GError **error)
{
    WlRunner *runner = &session->runner;
    if (!runner->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&runner->failure));
    if (session->first.own > 1)
        g_prefix_error(error, "%u %s failed%s: ", runner->failures,
                       runner->failures > 1 ? "runs" : "run",
                       runner->failures > 1 ? ", such as this" : "");
    return FALSE;
}

static gboolean run_body(WlSession *session, WlSessionBody body, GError **error)
{
    g_autoptr(GError) stop = NULL;
    gboolean fine = body(session, &stop);
    wl_progress_bar_erase(&session->bar);
    if (!fine && !wl_runner_has_stopped(stop)) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return FALSE;
    }
    if (session->has_made_shard && !session->has_delivered && !deliver_bare_shard(session, error))
        return FALSE;
    /* The saved runs are kept for as long as the answer may not have arrived. */
    gboolean is_over = fine || session->has_made_shard || session->runner.failure;
    if (is_over && fflush(stdout) == 0 && !ferror(stdout)) {
        if (session->runner.is_scratch)
            remove_scratch(wl_journal_path(session->runner.journal));
        else if (session->is_quick && session->has_delivered)
            (void)g_unlink(wl_journal_path(session->runner.journal));
        else
            wl_journal_tidy(session->runner.journal);
    }
    return report_failures(session, error);
}

gboolean wl_session_run(const WlArguments *arguments, WlSessionBody body, GError **error)
{
    return wl_session_run_with(arguments, body, NULL, error);
}

gboolean wl_session_run_with(const WlArguments *arguments, WlSessionBody body, void *data,
                             GError **error)
{
    WlSession session = {.arguments = arguments, .data = data};
    WlRunner *runner = &session.runner;
    if (wl_command_writes_folder(arguments->command) || has_flag(&session, "shard"))
        session.folder = arguments->output;
    wl_progress_bar_init(&session.bar);
    *runner = (WlRunner){.threads = wl_arguments_threads(arguments, error),
                         .watcher = watch,
                         .begin = begin,
                         .context = &session};
    gboolean fine = runner->threads && check_flags(&session, error) &&
                    wl_shard_parse(wl_arguments_flag(arguments, "shard"), &runner->shard,
                                   &runner->shards, error) &&
                    open_journal(&session, error) && run_body(&session, body, error);
    g_clear_pointer(&runner->journal, wl_journal_free);
    wl_runner_clear(runner);
    json_decref(session.failed_rows);
    return fine;
}
