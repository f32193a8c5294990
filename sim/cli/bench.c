/* bench and replay, which differ only in what their operands name. */
#include "cli/decide.h"
#include "cli/names.h"
#include "cli/study.h"
#include "report/study/fabric.h"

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
    if (study && wl_session_may_have_page(session))
        wl_study_watch_for_page(study);
    return study && wl_session_make_runs_of(session, study, error) &&
           wl_session_report_study(session, study, arguments->command->name, error);
}

static gboolean simulate(const WlArguments *arguments, GError **error)
{
    return wl_session_run(arguments, run_workload, error);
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
