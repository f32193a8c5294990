/* bench, explain, replay and run: four ways to ask for a study. */
#include <stdio.h>

#include "base/error.h"
#include "base/warnings.h"
#include "cli/answer.h"
#include "cli/decide.h"
#include "cli/names.h"
#include "cli/save_scenario.h"
#include "cli/session.h"
#include "report/basis.h"
#include "report/explanation.h"
#include "report/fabric.h"
#include "report/failures.h"
#include "report/gantt.h"
#include "report/results.h"
#include "report/story.h"
#include "report/summary.h"
#include "report/timeline.h"

typedef struct {
    json_t *document;
    WlSheet *sheet;       /* NULL if nobody will read it */
    GArray *figures;      /* for -o */
    const WlStudy *study; /* for a timeline, and for what the page rests on */
} Answer;

/* The Gantt plot goes in the folder of -o, or else beside the timeline. */
static gboolean write_timeline(const WlSession *session, const char *path, const Answer *answer,
                               GError **error)
{
    GArray *figures = answer->figures;
    guint others = figures->len;
    g_autoptr(json_t) runs = wl_results_from_study(answer->study, "run");
    if (!wl_timeline_write(path, answer->study, runs, figures, error))
        return FALSE;
    if (figures->len == others)
        wl_print_remark(
            "note: ",
            "there is no Gantt plot, which holds at most " G_STRINGIFY(
                WL_GANTT_MOST_PANELS) " rows of " G_STRINGIFY(WL_GANTT_MOST_LANES) " threads");
    g_autofree char *stem = g_strconcat(path, ".gantt", NULL);
    return session->folder || !figures->len ||
           wl_picture_write(stem, &g_array_index(figures, WlFigure, 0).picture, error);
}

/* Shards are made for a page, so a merge looks for such runs even if it writes none. */
static gboolean may_have_page(const WlSession *session)
{
    return session->folder || session->arguments->merged;
}

static gboolean has_plots(const WlSession *session)
{
    return session->folder && !session->has_made_shard;
}

static gboolean deliver(WlSession *session, const Answer *answer, GError **error)
{
    const char *timeline = wl_arguments_flag(session->arguments, "timeline");
    if (has_plots(session))
        wl_sheet_rest_on_study(answer->sheet, answer->study);
    gboolean fine = !timeline || write_timeline(session, timeline, answer, error);
    if (!wl_session_deliver(session, answer->document, answer->sheet, answer->figures,
                            fine ? error : NULL))
        return FALSE;
    if (fine && timeline && wl_is_for_people(session->arguments))
        (void)printf("\nThe timeline is in %s; open it in Perfetto\n", timeline);
    return fine;
}

static gboolean report_study(WlSession *session, const WlStudy *study, const char *command,
                             GError **error)
{
    g_autoptr(json_t) document = wl_results_from_study(study, command);
    g_autoptr(WlSheet) sheet = wl_is_for_people(session->arguments) || has_plots(session)
                                   ? wl_summary_sheet(document)
                                   : NULL;
    g_autoptr(GArray) figures = has_plots(session) ? wl_figures_draw(document) : wl_figures_new();
    WlFabricView fabric = {study, document, "", NULL};
    if (sheet)
        wl_sheet_add_fabric(sheet, &fabric);
    if (has_plots(session))
        wl_figures_add_fabric(figures, &fabric);
    return deliver(session, &(Answer){document, sheet, figures, study}, error);
}

static const WlStudy *first_study(const WlScenario *scenario)
{
    const WlScenarioPart *part = scenario->parts->pdata[0];
    return ((WlScenarioCase *)part->cases->pdata[0])->study;
}

static gboolean report_story(WlSession *session, const WlScenario *scenario, GError **error)
{
    g_autoptr(WlStory) story = wl_story_new(scenario, session->has_made_shard);
    g_autoptr(WlSheet) sheet = wl_story_sheet(story);
    g_autoptr(GArray) figures = has_plots(session) ? wl_story_figures(story) : wl_figures_new();
    for (guint i = 0; has_plots(session) && i < scenario->parts->len; i++)
        wl_part_add_fabric(scenario->parts->pdata[i], NULL, figures);
    session->failures_go_last = TRUE;
    return deliver(session, &(Answer){story->document, sheet, figures, first_study(scenario)},
                   error);
}

/* Leaves in the studies the runs that ended well, and stops the command if there is none. */
static gboolean make_runs(WlSession *session, const GPtrArray *studies, GError **error)
{
    const WlStudy *first = studies->pdata[0];
    if ((wl_arguments_flag(session->arguments, "timeline") ||
         session->arguments->command == &wl_explain_command) &&
        !wl_benchmark_check_followed(&g_array_index(first->cases, WlCase, 0).run.benchmark, error))
        return FALSE;
    g_autoptr(GError) stop = NULL;
    if (!wl_runner_run(&session->runner, studies, &stop) &&
        !(wl_runner_has_stopped(stop) && session->has_made_shard)) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return FALSE;
    }
    wl_progress_bar_erase(&session->bar);
    session->failed_rows = json_array();
    guint finished = 0;
    for (guint i = 0; i < studies->len; i++) {
        WlStudy *study = studies->pdata[i];
        wl_failed_rows(study, session->failed_rows);
        wl_study_keep_finished(study);
        finished += study->cases->len;
    }
    /* What the reader left out may be why the program is stuck. */
    const WlStudy *failed = finished ? NULL : session->runner.failed_study;
    for (guint i = 0; failed && i < failed->warnings->len; i++)
        wl_print_remark("warning: ", failed->warnings->pdata[i]);
    return finished || wl_runner_stop(error);
}

static gboolean make_runs_of(WlSession *session, WlStudy *study, GError **error)
{
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, study);
    return make_runs(session, studies, error);
}

static gboolean run_workload(WlSession *session, GError **error)
{
    const WlArguments *arguments = session->arguments;
    WlOption option = arguments->command == &wl_bench_command ? WL_OPTION_BENCH : WL_OPTION_REPLAY;
    g_autoptr(WlRequest) request = wl_request_new();
    for (char **operand = arguments->operands; *operand; operand++)
        if (!wl_request_add(request, option, *operand, error))
            return FALSE;
    if (!wl_arguments_fill_request(arguments, request, error))
        return FALSE;
    if (wl_request_decides(request))
        return wl_session_decide(session, request, NULL, error);
    g_autoptr(WlStudy) study = wl_study_new(request, error);
    if (study && may_have_page(session))
        wl_study_watch_for_page(study);
    return study && make_runs_of(session, study, error) &&
           report_study(session, study, arguments->command->name, error);
}

static gboolean simulate(const WlArguments *arguments, GError **error)
{
    return wl_session_run(arguments, run_workload, error);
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
           wl_benchmark_loads_fabric(&benchmark) || wl_benchmark_calls(&benchmark, WL_BARRIER) ||
           wl_request_add(request, WL_OPTION_SIZES, "8", error);
}

static gboolean run_explanation(WlSession *session, GError **error)
{
    const WlArguments *arguments = session->arguments;
    g_autoptr(WlRequest) request = wl_request_new();
    g_autoptr(WlStudy) study =
        ask_for_explanation(arguments, request, error) ? wl_study_new(request, error) : NULL;
    if (!study || !make_runs_of(session, study, error))
        return FALSE;
    g_autoptr(GPtrArray) explanations = wl_study_explain(study, session->runner.threads, error);
    if (!explanations)
        return FALSE;
    if (has_plots(session) && explanations->len > WL_MOST_WATERFALLS)
        wl_warn(study->warnings, "only the first %d rows are plotted", WL_MOST_WATERFALLS);
    g_autoptr(json_t) document = wl_explanation_document(study, explanations);
    g_autoptr(WlSheet) sheet = wl_explanation_sheet(document);
    g_autoptr(GArray) figures =
        has_plots(session) ? wl_explanation_figures(document) : wl_figures_new();
    return deliver(session, &(Answer){document, sheet, figures, study}, error);
}

static gboolean explain(const WlArguments *arguments, GError **error)
{
    return wl_session_run(arguments, run_explanation, error);
}

static gboolean run_parts(WlSession *session, GError **error)
{
    WlScenario *scenario = session->data;
    g_autoptr(WlRequest) options = wl_request_new();
    if (!wl_arguments_fill_request(session->arguments, options, error))
        return FALSE;
    if (wl_scenario_decides(scenario, options))
        return wl_session_decide(session, options, scenario, error);
    if (!wl_scenario_plan(scenario, options, error))
        return FALSE;
    g_autoptr(GPtrArray) studies = wl_scenario_studies(scenario);
    if (wl_arguments_flag(session->arguments, "timeline") && studies->len > 1)
        return wl_refuse(error, "--timeline shows one study, and this scenario has several; choose "
                                "a part that has no cases with --part, or use bench or replay");
    if (may_have_page(session) && !scenario->is_story)
        wl_study_watch_for_page(studies->pdata[0]);
    if (!make_runs(session, studies, error))
        return FALSE;
    wl_scenario_conclude(scenario);
    return scenario->is_story ? report_story(session, scenario, error)
                              : report_study(session, first_study(scenario), "run", error);
}

/* The command borrows all of run's arguments but the operands. */
static gboolean run_command(const WlArguments *arguments, const WlScenario *scenario,
                            GError **error)
{
    g_auto(GStrv) operands = wl_scenario_operands(scenario);
    WlArguments inner = *arguments;
    inner.command = wl_command_find(scenario->command->name, NULL);
    inner.operands = operands;
    inner.outer = arguments;
    inner.under = scenario->options;
    if (!wl_arguments_check(&inner, error))
        return wl_blame(error, "%s: ", scenario->command->origin);
    return inner.command->run(&inner, error) && ((inner.command->shared & WL_TAKES_SESSION) ||
                                                 wl_arguments_save_scenario(arguments, error));
}

static gboolean run_scenario(const WlArguments *arguments, GError **error)
{
    g_autoptr(WlScenario) scenario = wl_scenario_load(arguments->operands[0], error);
    if (!scenario)
        return FALSE;
    if (scenario->command)
        return run_command(arguments, scenario, error);
    return wl_session_run_with(arguments, run_parts, scenario, error);
}

const WlCommand wl_bench_command = {
    .name = "bench",
    .summary = "Simulates a benchmark, a collective or an application pattern",
    .examples = "  wirelag bench latency --on gige,ib-hdr -o out/latency\n"
                "  wirelag bench allreduce --on ib-edr --nodes 4,8 --ppn 2 --sizes 8:4KiB\n"
                "  wirelag bench bandwidth --on ib-hdr --sizes 1MiB --vary "
                "node.nic.slot=pcie3-x8,pcie4-x16\n",
    .operands = "NAME",
    .fewest = 1,
    .most = 1,
    .options = WL_STUDY_OPTIONS | WL_DECISION_OPTIONS,
    .output = "DIR",
    .names = wl_benchmark_names,
    .names_are = "NAME is one of",
    .run = simulate,
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_WINDOW) | WL_OPTION_BIT(WL_OPTION_RECORDINGS) |
                WL_OPTION_BIT(WL_OPTION_FIT) | WL_OPTION_BIT(WL_OPTION_WEIGHTS),
};

const WlCommand wl_explain_command = {
    .name = "explain",
    .summary = "Shows where one operation of a benchmark spends its time, stage by stage",
    .examples = "  wirelag explain latency --on ib-hdr --sizes 8,1MiB -o out/explain\n"
                "  wirelag explain remote-read --on 10gbe --progress spin,poll:10us,interrupt\n",
    .operands = "NAME",
    .fewest = 1,
    .most = 1,
    .options =
        WL_STUDY_OPTIONS & ~(WL_OPTION_BIT(WL_OPTION_PER_RANK) | WL_OPTION_BIT(WL_OPTION_PAIRS) |
                             WL_OPTION_BIT(WL_OPTION_FABRIC)),
    .output = "DIR",
    .names = wl_benchmark_names,
    .run = explain,
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_WINDOW),
};

const WlCommand wl_replay_command = {
    .name = "replay",
    .summary = "Simulates a trace, or several on one machine; formats are detected",
    .examples =
        "  wirelag replay bundled:scenarios/traces/lammps-melt.wlt --on gige,ib-hdr --ppn 1\n"
        "  wirelag replay app.wlt --on gige,ib-edr --ppn 1 --load idle,cpu -o out/study\n"
        "  wirelag replay app.wlt --on roce-100,ib-hdr --ppn 1 --budget 100k --sensitivity\n"
        "  wirelag replay app.goal --loggops L=2500,o=1500,g=1000,G=6 --per-rank\n",
    .operands = "TRACE...",
    .fewest = 1,
    .most = G_MAXUINT,
    .options = WL_STUDY_OPTIONS | WL_DECISION_OPTIONS,
    .output = "DIR",
    .run = simulate,
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
    .unlisted = WL_OPTION_BIT(WL_OPTION_SIZES) | WL_OPTION_BIT(WL_OPTION_ITERATIONS) |
                WL_OPTION_BIT(WL_OPTION_SUITE) | WL_OPTION_BIT(WL_OPTION_SIZED_FOR) |
                WL_OPTION_BIT(WL_OPTION_WEIGHTS),
};

const WlCommand wl_run_command = {
    .name = "run",
    .summary = "Runs a study from a file, or a bundled one; options override it",
    .examples = "  wirelag run networks -o out/networks\n"
                "  wirelag run my-study.cfg --nodes 8\n",
    .operands = "SCENARIO",
    .fewest = 1,
    .most = 1,
    .options = WL_STUDY_OPTIONS | WL_DECISION_OPTIONS | WL_OPTION_BIT(WL_OPTION_PART),
    .output = "DIR",
    .names = wl_scenario_names,
    .names_are = "SCENARIO is a file, or one of",
    .run = run_scenario,
    .shared = WL_TAKES_JOBS | WL_TAKES_TIMELINE | WL_TAKES_SESSION,
};
