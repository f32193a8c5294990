/* bench, replay and run: three ways to ask for a study. */
#include <stdio.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/progress_bar.h"
#include "report/folder.h"
#include "report/gantt.h"
#include "report/results.h"
#include "report/summary.h"
#include "report/timeline.h"

/* The Gantt plot goes in the folder of -o, or else beside the timeline. */
static gboolean write_files(const WlArguments *arguments, const WlStudy *study,
                            const json_t *document, const WlSheet *sheet, GError **error)
{
    g_autoptr(GArray) figures = arguments->output ? wl_figures_draw(document) : wl_figures_new();
    guint others = figures->len;
    if (arguments->timeline &&
        !wl_timeline_write(arguments->timeline, study, document, figures, error))
        return FALSE;
    if (arguments->timeline && figures->len == others)
        wl_print_remark(
            "note: ",
            "there is no Gantt plot, which holds at most " G_STRINGIFY(
                WL_GANTT_MOST_PANELS) " rows of " G_STRINGIFY(WL_GANTT_MOST_LANES) " threads");
    if (arguments->output)
        return wl_folder_write(arguments->output, document, sheet, figures, error);
    g_autofree char *stem = figures->len ? g_strconcat(arguments->timeline, ".gantt", NULL) : NULL;
    return !stem || wl_picture_write(stem, &g_array_index(figures, WlFigure, 0).picture, error);
}

static gboolean run_study(const char *command, const WlArguments *arguments, WlRequest *request,
                          GError **error)
{
    gint64 threads = g_get_num_processors();
    if (arguments->jobs && !wl_count_parse(arguments->jobs, 1, 4096, &threads, error))
        return wl_blame(error, "--jobs: ");
    if (!wl_arguments_fill_request(arguments, request, error))
        return FALSE;
    g_autoptr(WlStudy) study = wl_study_new(request, error);
    if (!study || (arguments->output && !wl_folder_prepare(arguments->output, error)))
        return FALSE;
    WlProgressBar bar;
    gboolean watched = wl_progress_bar_init(&bar);
    gboolean fine =
        wl_study_run(study, (guint)threads, watched ? wl_progress_bar_update : NULL, &bar, error);
    wl_progress_bar_erase(&bar);
    if (!fine) {
        /* What the reader left out may be why the program is stuck. */
        for (guint i = 0; i < study->warnings->len; i++)
            wl_print_remark("warning: ", study->warnings->pdata[i]);
        return FALSE;
    }
    g_autoptr(json_t) document = wl_results_from_study(study, command);
    gboolean for_people = !arguments->json && !arguments->csv;
    g_autoptr(WlSheet) sheet = for_people || arguments->output ? wl_summary_sheet(document) : NULL;
    g_autofree char *text = for_people ? wl_sheet_text(sheet) : NULL;
    fine = write_files(arguments, study, document, sheet, error);
    wl_print_answer(arguments, document, text);
    if (fine && for_people && arguments->timeline)
        (void)printf("\nThe timeline is in %s; open it in Perfetto\n", arguments->timeline);
    if (fine && for_people && arguments->output)
        (void)printf("\nThe plots, results and report.html are in %s\n", arguments->output);
    return fine;
}

static gboolean run_workload(WlOption option, const WlArguments *arguments, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    for (char **operand = arguments->operands; *operand; operand++)
        if (!wl_request_add(request, option, *operand, error))
            return FALSE;
    return run_study(wl_option_info(option)->name, arguments, request, error);
}

static gboolean bench(const WlArguments *arguments, GError **error)
{
    return run_workload(WL_OPTION_BENCH, arguments, error);
}

static gboolean replay(const WlArguments *arguments, GError **error)
{
    return run_workload(WL_OPTION_REPLAY, arguments, error);
}

static gboolean run_scenario(const WlArguments *arguments, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    return wl_request_load(request, arguments->operands[0], error) &&
           run_study("run", arguments, request, error);
}

const WlCommand wl_bench_command = {
    "bench",
    "NAME",
    1,
    1,
    WL_STUDY_OPTIONS,
    "DIR",
    "Simulates a benchmark, a collective or an application pattern",
    "  wirelag bench latency --on gige,ib-hdr --load idle,cpu -o out/latency\n"
    "  wirelag bench allreduce --on ib-edr --nodes 16,64 --ppn 8 --sizes 8:1MiB\n",
    .run = bench,
};

const WlCommand wl_replay_command = {
    "replay",
    "TRACE...",
    1,
    G_MAXUINT,
    WL_STUDY_OPTIONS,
    "DIR",
    "Simulates a trace, or several on one machine; formats are detected",
    "  wirelag replay traces.otf2 --on gige,ib-edr,ib-hdr --load idle,cpu -o out/study\n"
    "  wirelag replay schedule.goal --loggops L=2500,o=1500,g=1000,G=6 --per-rank\n",
    .run = replay,
};

const WlCommand wl_run_command = {
    "run",
    "SCENARIO",
    1,
    1,
    WL_STUDY_OPTIONS,
    "DIR",
    "Runs a study from a file, or a bundled one; options override it",
    "  wirelag run networks -o out/networks\n"
    "  wirelag run my-study.cfg --nodes 256\n",
    .run = run_scenario,
};
