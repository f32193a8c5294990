#include <stdio.h>
#include <string.h>

#include "cli/answer.h"
#include "cli/names.h"
#include "cli/paths.h"
#include "cli/session.h"
#include "report/study/tuning.h"

/* Fails before the runs, and leaves nothing behind if they are interrupted. */
static gboolean check_output(const char *path, const WlRequest *options, GError **error)
{
    return wl_request_reads_file(options, path) ? wl_refuse_lost_input(path, error)
                                                : wl_prepare_file(path, error);
}

static gboolean add_plot(GPtrArray *outputs, const char *path, const char *ending,
                         WlPicture picture, GError **error)
{
    g_autofree char *stem = g_strconcat(path, ending, NULL);
    gboolean fine = wl_outputs_add_picture(outputs, stem, &picture, error);
    wl_picture_clear(&picture);
    return fine;
}

static gboolean write_files(const char *path, const WlTuning *tuning, json_t *document,
                            GError **error)
{
    g_autofree char *text = wl_tuning_text(tuning);
    g_autoptr(GPtrArray) outputs = wl_outputs_new();
    wl_row_set_text(document, "file", path);
    return wl_outputs_add(outputs, path, text, strlen(text), error) &&
           add_plot(outputs, path, ".winners", wl_tuning_draw_winners(document), error) &&
           add_plot(outputs, path, ".gain", wl_tuning_draw_gains(document), error) &&
           wl_outputs_commit(outputs, error);
}

static char *explain_use(const char *path, const WlTuning *tuning)
{
    if (!path)
        return g_strdup("\n-o FILE writes these as the library's settings, and plots them.\n");
    g_autofree char *full = g_canonicalize_filename(path, NULL);
    g_autofree char *quoted = g_shell_quote(full);
    gboolean is_openmpi = tuning->target == WL_TUNES_OPENMPI;
    return g_strdup_printf("\nThe plots are %s.winners.png and %s.gain.png, with SVG beside them.\n"
                           "To use the settings, put this in the job script:\n\n  %s%s\n",
                           path, path,
                           is_openmpi ? "export OMPI_MCA_coll_tuned_use_dynamic_rules=1\n"
                                        "  export OMPI_MCA_coll_tuned_dynamic_rules_filename="
                                      : "source ",
                           quoted);
}

static gboolean find_winners(WlSession *session, GError **error)
{
    const WlArguments *arguments = session->arguments;
    g_autoptr(WlRequest) options = wl_request_new();
    if (!wl_arguments_fill_request(arguments, options, error))
        return FALSE;
    g_autofree char *joined = g_strjoinv(",", arguments->operands);
    g_auto(GStrv) names = *joined ? g_strsplit(joined, ",", -1) : g_strdupv(arguments->operands);
    g_autoptr(WlTuning) tuning = wl_tuning_new(options, (const char *const *)names, error);
    if (!tuning ||
        (arguments->output && !session->folder && !check_output(arguments->output, options, error)))
        return FALSE;
    if (!wl_tuning_run(tuning, &session->runner, error))
        return FALSE;
    wl_progress_bar_erase(&session->bar);
    g_autoptr(json_t) document = wl_tuning_document(tuning);
    gboolean fine = !arguments->output || write_files(arguments->output, tuning, document, error);
    g_autofree char *summary = wl_tuning_summary(document);
    g_autofree char *use = fine ? explain_use(arguments->output, tuning) : NULL;
    g_autofree char *text = g_strconcat(summary, use, NULL);
    wl_print_answer(arguments, document, text);
    return fine;
}

static gboolean tune(const WlArguments *arguments, GError **error)
{
    return wl_session_run(arguments, find_winners, error);
}

const WlCommand wl_tune_command = {
    .name = "tune",
    .summary = "Finds a collective's best algorithms, and writes the library's settings",
    .examples = "  wirelag tune allreduce --on ib-hdr --nodes 4 --sizes 8:64KiB -o rules.conf\n"
                "  wirelag tune bcast reduce --on ib-edr --mpi intel-2021 --nodes 4 --sizes "
                "8,64KiB -o adjust.sh\n",
    .operands = "NAME...",
    .fewest = 1,
    .most = WL_COLLECTIVES,
    .options =
        WL_STUDY_OPTIONS & ~(WL_OPTION_BIT(WL_OPTION_LOGGOPS) | WL_OPTION_BIT(WL_OPTION_ALGORITHM) |
                             WL_OPTION_BIT(WL_OPTION_VARY) | WL_OPTION_BIT(WL_OPTION_PER_RANK) |
                             WL_OPTION_BIT(WL_OPTION_PAIRS) | WL_OPTION_BIT(WL_OPTION_FABRIC)),
    .output = "FILE",
    .names = wl_collective_names,
    .names_are = "NAME is one of",
    .output_help = "Writes the library's settings there, and plots beside it",
    .run = tune,
    .shared = WL_TAKES_JOBS | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_WINDOW),
};
