#include "cli/answer.h"
#include "report/trace/inspection.h"
#include "workload/trace.h"

static gboolean inspect(const WlArguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func((GDestroyNotify)wl_workload_free);
    g_autoptr(GPtrArray) statistics =
        g_ptr_array_new_with_free_func((GDestroyNotify)wl_statistics_free);
    WlInspection inspection = {.per_rank = arguments->flags[WL_OPTION_PER_RANK],
                               .pairs = arguments->flags[WL_OPTION_PAIRS]};
    for (char **path = arguments->operands; *path; path++) {
        WlWorkload *trace = wl_trace_read(*path, error);
        if (!trace)
            return FALSE;
        g_ptr_array_add(traces, trace);
        g_ptr_array_add(statistics, wl_statistics_new(trace));
        inspection.traces[inspection.count++] = statistics->pdata[statistics->len - 1];
    }
    g_autoptr(json_t) document = wl_inspection_document(&inspection);
    g_autoptr(WlSheet) sheet = wl_inspection_sheet(&inspection, document);
    g_autoptr(GArray) figures =
        arguments->output ? wl_inspection_figures(&inspection, document) : NULL;
    return wl_give_report(arguments, document, sheet, figures, error);
}

const WlCommand wl_inspect_command = {
    .name = "inspect",
    .summary = "Gives a trace's MPI statistics; with two, what differs",
    .examples = "  wirelag inspect app.wlt -o out/app\n  wirelag inspect good.wlt slow.wlt\n",
    .operands = "TRACE [OTHER]",
    .fewest = 1,
    .most = 2,
    .options = WL_OPTION_BIT(WL_OPTION_PER_RANK) | WL_OPTION_BIT(WL_OPTION_PAIRS),
    .output = "DIR",
    .run = inspect,
};
