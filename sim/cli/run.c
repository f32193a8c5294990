#include "base/error.h"
#include "cli/decide.h"
#include "cli/names.h"
#include "cli/save_scenario.h"
#include "cli/study.h"
#include "report/story/story.h"
#include "report/study/fabric.h"

static const WlStudy *first_study(const WlScenario *scenario)
{
    const WlScenarioPart *part = scenario->parts->pdata[0];
    return ((WlScenarioCase *)part->cases->pdata[0])->study;
}

static gboolean report_story(WlSession *session, const WlScenario *scenario, GError **error)
{
    g_autoptr(WlStory) story = wl_story_new(scenario, session->has_made_shard);
    g_autoptr(WlSheet) sheet = wl_story_sheet(story);
    g_autoptr(GArray) figures =
        wl_session_has_plots(session) ? wl_story_figures(story) : wl_figures_new();
    for (guint i = 0; wl_session_has_plots(session) && i < scenario->parts->len; i++)
        wl_part_add_fabric(scenario->parts->pdata[i], NULL, figures);
    session->failures_go_last = TRUE;
    return wl_session_deliver_study(
        session, &(WlStudyAnswer){story->document, sheet, figures, first_study(scenario)}, error);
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
    if (wl_session_may_have_page(session) && !scenario->is_story)
        wl_study_watch_for_page(studies->pdata[0]);
    if (!wl_session_make_runs(session, studies, error))
        return FALSE;
    wl_scenario_conclude(scenario);
    return scenario->is_story
               ? report_story(session, scenario, error)
               : wl_session_report_study(session, first_study(scenario), "run", error);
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
