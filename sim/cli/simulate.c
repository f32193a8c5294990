/* bench, explain, replay and run: four ways to ask for a study. */
#include <stdio.h>

#include "base/error.h"
#include "base/warnings.h"
#include "cli/command.h"
#include "cli/page.h"
#include "cli/progress_bar.h"
#include "report/explanation.h"
#include "report/gantt.h"
#include "report/results.h"
#include "report/story.h"
#include "report/summary.h"
#include "report/timeline.h"

typedef struct {
    const json_t *document;
    WlSheet *sheet;       /* NULL if nobody will read it */
    GArray *figures;      /* for -o */
    const WlStudy *study; /* for a timeline */
} Answer;

/* The Gantt plot goes in the folder of -o, or else beside the timeline. */
static gboolean write_files(const WlArguments *arguments, const Answer *answer, GError **error)
{
    GArray *figures = answer->figures;
    guint others = figures->len;
    g_autoptr(json_t) runs = wl_arguments_flag(arguments, "timeline")
                                 ? wl_results_from_study(answer->study, "run")
                                 : NULL;
    if (runs && !wl_timeline_write(wl_arguments_flag(arguments, "timeline"), answer->study, runs,
                                   figures, error))
        return FALSE;
    if (wl_arguments_flag(arguments, "timeline") && figures->len == others)
        wl_print_remark(
            "note: ",
            "there is no Gantt plot, which holds at most " G_STRINGIFY(
                WL_GANTT_MOST_PANELS) " rows of " G_STRINGIFY(WL_GANTT_MOST_LANES) " threads");
    if (arguments->output)
        return wl_write_report(arguments, answer->document, answer->sheet, figures, error);
    g_autofree char *stem =
        figures->len ? g_strconcat(wl_arguments_flag(arguments, "timeline"), ".gantt", NULL) : NULL;
    return !stem || wl_picture_write(stem, &g_array_index(figures, WlFigure, 0).picture, error);
}

static gboolean is_for_people(const WlArguments *arguments)
{
    return !arguments->json && !arguments->csv;
}

static gboolean deliver(const WlArguments *arguments, const Answer *answer, GError **error)
{
    g_autofree char *text = is_for_people(arguments) ? wl_sheet_text(answer->sheet) : NULL;
    gboolean fine = write_files(arguments, answer, error);
    wl_print_answer(arguments, answer->document, text);
    if (fine && text && wl_arguments_flag(arguments, "timeline"))
        (void)printf("\nThe timeline is in %s; open it in Perfetto\n",
                     wl_arguments_flag(arguments, "timeline"));
    if (fine && text && arguments->output)
        (void)printf("\nThe plots, results and report.html are in %s\n", arguments->output);
    return fine;
}

static gboolean report_study(const WlArguments *arguments, const WlStudy *study,
                             const char *command, GError **error)
{
    g_autoptr(json_t) document = wl_results_from_study(study, command);
    g_autoptr(WlSheet) sheet =
        is_for_people(arguments) || arguments->output ? wl_summary_sheet(document) : NULL;
    g_autoptr(GArray) figures = arguments->output ? wl_figures_draw(document) : wl_figures_new();
    return deliver(arguments, &(Answer){document, sheet, figures, study}, error);
}

static const WlStudy *first_study(const WlScenario *scenario)
{
    const WlScenarioPart *part = scenario->parts->pdata[0];
    return ((WlScenarioCase *)part->cases->pdata[0])->study;
}

static gboolean report_story(const WlArguments *arguments, const WlScenario *scenario,
                             GError **error)
{
    g_autoptr(WlStory) story = wl_story_new(scenario);
    g_autoptr(WlSheet) sheet = wl_story_sheet(story);
    g_autoptr(GArray) figures = arguments->output ? wl_story_figures(story) : wl_figures_new();
    return deliver(arguments, &(Answer){story->document, sheet, figures, first_study(scenario)},
                   error);
}

/* Makes the runs of a scenario, or else of a study. */
static gboolean make_runs(const WlArguments *arguments, WlScenario *scenario, WlStudy *study,
                          GError **error)
{
    guint threads = wl_arguments_threads(arguments, error);
    if (!threads || (arguments->output && !wl_folder_prepare(arguments->output, error)))
        return FALSE;
    WlProgressBar bar;
    WlStudyWatcher watcher = wl_progress_bar_init(&bar) ? wl_progress_bar_update : NULL;
    gboolean fine = scenario ? wl_scenario_run(scenario, threads, watcher, &bar, error)
                             : wl_study_run(study, threads, watcher, &bar, error);
    wl_progress_bar_erase(&bar);
    /* What the reader left out may be why the program is stuck. */
    const GPtrArray *warnings = scenario ? scenario->warnings : study->warnings;
    for (guint i = 0; !fine && i < warnings->len; i++)
        wl_print_remark("warning: ", warnings->pdata[i]);
    return fine;
}

static gboolean run_workload(WlOption option, const WlArguments *arguments, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    for (char **operand = arguments->operands; *operand; operand++)
        if (!wl_request_add(request, option, *operand, error))
            return FALSE;
    g_autoptr(WlStudy) study =
        wl_arguments_fill_request(arguments, request, error) ? wl_study_new(request, error) : NULL;
    return study && make_runs(arguments, NULL, study, error) &&
           report_study(arguments, study, wl_option_info(option)->name, error);
}

static gboolean bench(const WlArguments *arguments, GError **error)
{
    return run_workload(WL_OPTION_BENCH, arguments, error);
}

static gboolean replay(const WlArguments *arguments, GError **error)
{
    return run_workload(WL_OPTION_REPLAY, arguments, error);
}

/* One size, where bench would sweep them. A pattern has its own, and a barrier none. */
static gboolean ask_for_explanation(const WlArguments *arguments, WlRequest *request,
                                    GError **error)
{
    WlBenchmark benchmark;
    if (!wl_request_add(request, WL_OPTION_BENCH, arguments->operands[0], error) ||
        !wl_arguments_fill_request(arguments, request, error) ||
        !wl_request_refuse_if_given(request, WL_OPTION_LOGGOPS,
                                    "gives a machine that has no stages to explain", error) ||
        !wl_benchmark_find(arguments->operands[0], &benchmark, error))
        return FALSE;
    return wl_request_first(request, WL_OPTION_SIZES) || benchmark.pattern ||
           wl_benchmark_calls(&benchmark, WL_BARRIER) ||
           wl_request_add(request, WL_OPTION_SIZES, "8", error);
}

static gboolean explain(const WlArguments *arguments, GError **error)
{
    g_autoptr(WlRequest) request = wl_request_new();
    g_autoptr(WlStudy) study =
        ask_for_explanation(arguments, request, error) ? wl_study_new(request, error) : NULL;
    if (!study || !make_runs(arguments, NULL, study, error))
        return FALSE;
    g_autoptr(GPtrArray) explanations =
        wl_study_explain(study, wl_arguments_threads(arguments, NULL), error);
    if (!explanations)
        return FALSE;
    if (arguments->output && explanations->len > WL_MOST_WATERFALLS)
        wl_warn(study->warnings, "only the first %d rows are plotted", WL_MOST_WATERFALLS);
    g_autoptr(json_t) document = wl_explanation_document(study, explanations);
    g_autoptr(WlSheet) sheet = wl_explanation_sheet(document);
    g_autoptr(GArray) figures =
        arguments->output ? wl_explanation_figures(document) : wl_figures_new();
    return deliver(arguments, &(Answer){document, sheet, figures, study}, error);
}

static gboolean run_scenario(const WlArguments *arguments, GError **error)
{
    g_autoptr(WlRequest) options = wl_request_new();
    g_autoptr(WlScenario) scenario = wl_scenario_load(arguments->operands[0], error);
    if (!scenario || !wl_arguments_fill_request(arguments, options, error) ||
        !wl_scenario_plan(scenario, options, error))
        return FALSE;
    const WlScenarioPart *part = scenario->parts->pdata[0];
    if (wl_arguments_flag(arguments, "timeline") && scenario->parts->len + part->cases->len > 2)
        return wl_refuse(error, "--timeline shows one study, and this scenario has several; choose "
                                "a part that has no cases with --part, or use bench or replay");
    if (!make_runs(arguments, scenario, NULL, error))
        return FALSE;
    return scenario->is_story ? report_story(arguments, scenario, error)
                              : report_study(arguments, first_study(scenario), "run", error);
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
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_WINDOW),
};

const WlCommand wl_explain_command = {
    "explain",
    "NAME",
    1,
    1,
    WL_STUDY_OPTIONS & ~(WL_OPTION_BIT(WL_OPTION_PER_RANK) | WL_OPTION_BIT(WL_OPTION_PAIRS)),
    "DIR",
    "Shows where one operation of a benchmark spends its time, stage by stage",
    "  wirelag explain latency --on ib-hdr --sizes 8,1MiB -o out/explain\n"
    "  wirelag explain remote-read --on 10gbe --progress spin,poll:10us,interrupt\n",
    .run = explain,
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_WINDOW),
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
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_SIZES) | WL_OPTION_BIT(WL_OPTION_ITERATIONS) |
                WL_OPTION_BIT(WL_OPTION_SUITE),
};

const WlCommand wl_run_command = {
    "run",
    "SCENARIO",
    1,
    1,
    WL_STUDY_OPTIONS | WL_OPTION_BIT(WL_OPTION_PART),
    "DIR",
    "Runs a study from a file, or a bundled one; options override it",
    "  wirelag run networks -o out/networks\n"
    "  wirelag run my-study.cfg --nodes 256\n",
    .run = run_scenario,
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
};
