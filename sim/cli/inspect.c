#include <stdio.h>

#include "cli/command.h"
#include "cli/page.h"
#include "report/inspection.h"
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
    if (arguments->output) {
        g_autoptr(GArray) figures = wl_inspection_figures(&inspection, document);
        if (!wl_write_report(arguments, document, sheet, figures, error))
            return FALSE;
    }
    g_autofree char *text = wl_sheet_text(sheet);
    wl_print_answer(arguments, document, text);
    if (arguments->output && !arguments->json && !arguments->csv)
        (void)printf("\nThe plots, results and report.html are in %s\n", arguments->output);
    return TRUE;
}

const WlCommand wl_inspect_command = {
    "inspect",
    "TRACE [OTHER]",
    1,
    2,
    WL_OPTION_BIT(WL_OPTION_PER_RANK) | WL_OPTION_BIT(WL_OPTION_PAIRS),
    "DIR",
    "Gives a trace's MPI statistics; with two, what differs",
    "  wirelag inspect app.wlt -o out/app\n  wirelag inspect good.wlt slow.wlt\n",
    .run = inspect,
};
