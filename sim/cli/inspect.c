#include "cli/command.h"
#include "report/results.h"
#include "workload/trace.h"

static gboolean inspect(const WlArguments *arguments, GError **error)
{
    static const WlColumn columns[] = {
        {"trace_format", "format", WL_CELL_TEXT},
        {"ranks", "ranks", WL_CELL_COUNT},
        {"messages", "messages", WL_CELL_COUNT},
        {"bytes_sent", "bytes sent", WL_CELL_COUNT},
        {"collectives", "collectives", WL_CELL_COUNT},
        {"skipped", "left out", WL_CELL_COUNT},
        {"recorded_time_us", "recorded time", WL_CELL_MICROSECONDS},
    };
    g_autoptr(WlWorkload) trace = wl_trace_read(arguments->operands[0], error);
    if (!trace)
        return FALSE;
    g_autoptr(json_t) document = wl_document_new("inspect", trace->warnings);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "trace", trace->name);
    wl_row_set_text(row, "trace_format", trace->format);
    wl_row_set_trace_counts(row, trace);
    wl_print_table(arguments, document, columns, G_N_ELEMENTS(columns));
    return TRUE;
}

const WlCommand wl_inspect_command = {
    "inspect",
    "TRACE",
    1,
    1,
    0,
    NULL,
    "Counts what a trace holds, without simulating it",
    "  wirelag inspect traces.otf2\n",
    inspect,
};
