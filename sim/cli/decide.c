#include "cli/decide.h"

#include "base/error.h"
#include "cli/answer.h"
#include "report/decision/decision.h"

gboolean wl_session_decide(WlSession *session, const WlRequest *options, const WlScenario *scenario,
                           GError **error)
{
    if (wl_arguments_flag(session->arguments, "timeline"))
        return wl_refuse(error, "--timeline shows a study's runs, and a decision has others too; "
                                "ask for it in a command of its own");
    g_autoptr(WlDecision) decision = scenario ? wl_scenario_decision(scenario, options, error)
                                              : wl_decision_new(options, NULL, error);
    if (!decision)
        return FALSE;
    if (!wl_decision_run(decision, &session->runner, error)) {
        /* What the reader left out may be why the program is stuck. */
        for (guint i = 0; session->runner.failure && i < decision->warnings->len; i++)
            wl_print_remark("warning: ", decision->warnings->pdata[i]);
        return FALSE;
    }
    g_autoptr(json_t) document = wl_decision_document(decision, session->arguments->command->name);
    g_autoptr(WlSheet) sheet = wl_decision_sheet(decision, document, scenario);
    g_autoptr(GArray) figures = session->folder ? wl_decision_figures(decision) : wl_figures_new();
    return wl_session_deliver(session, document, sheet, figures, error);
}
