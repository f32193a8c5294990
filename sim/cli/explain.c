#include "base/warnings.h"
#include "cli/names.h"
#include "cli/study.h"
#include "report/study/explanation.h"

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
    if (!study || !wl_session_make_runs_of(session, study, error))
        return FALSE;
    g_autoptr(GPtrArray) explanations = wl_study_explain(study, session->runner.threads, error);
    if (!explanations)
        return FALSE;
    if (wl_session_has_plots(session) && explanations->len > WL_MOST_WATERFALLS)
        wl_warn(study->warnings, "only the first %d rows are plotted", WL_MOST_WATERFALLS);
    g_autoptr(json_t) document = wl_explanation_document(study, explanations);
    g_autoptr(WlSheet) sheet = wl_explanation_sheet(document);
    g_autoptr(GArray) figures =
        wl_session_has_plots(session) ? wl_explanation_figures(document) : wl_figures_new();
    return wl_session_deliver_study(session, &(WlStudyAnswer){document, sheet, figures, study},
                                    error);
}

static gboolean explain(const WlArguments *arguments, GError **error)
{
    return wl_session_run(arguments, run_explanation, error);
}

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
