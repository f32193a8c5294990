#include "study/convert.h"

#include "base/error.h"
#include "base/source.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "cli/answer.h"
#include "cli/paths.h"
#include "report/study/results.h"
#include "workload/trace.h"

static const struct {
    const char *name;
    const char *extension;
    gboolean (*write)(const WlWorkload *trace, const char *path, GPtrArray *warnings,
                      GError **error);
} TARGETS[] = {
    {"goal", ".goal", wl_convert_to_goal},
    {"simgrid", ".txt", wl_convert_to_simgrid},
    {"ti", ".ti", wl_convert_to_simgrid},
    {"simgrid-ti", ".ti", wl_convert_to_simgrid},
};

static gboolean choose_target(const WlArguments *arguments, int *target, GError **error)
{
    if (!arguments->output)
        return wl_refuse(error, "convert needs -o FILE, as in -o app.goal");
    if (arguments->output[wl_source_stem_length(arguments->output)])
        return wl_refuse(
            error,
            "%s: convert writes plain text; give -o a plain name, and compress the file afterwards",
            arguments->output);
    const char *to = wl_arguments_flag(arguments, "to");
    if (to)
        return WL_CHOOSE_ROW(to, TARGETS, "format", target, error) || wl_blame(error, "--to: ");
    for (*target = 0; *target < (int)G_N_ELEMENTS(TARGETS); (*target)++)
        if (g_str_has_suffix(arguments->output, TARGETS[*target].extension))
            return TRUE;
    return wl_refuse(
        error,
        "%s: its name tells no format; end it in .goal or .txt, or add --to goal or --to simgrid",
        arguments->output);
}

static gboolean convert(const WlArguments *arguments, GError **error)
{
    int target = 0;
    g_autoptr(WlWorkload) trace = choose_target(arguments, &target, error)
                                      ? wl_trace_read(arguments->operands[0], error)
                                      : NULL;
    if (!trace)
        return FALSE;
    if (wl_trace_has_file(trace, arguments->output))
        return wl_refuse(
            error, "%s is a file of the trace itself, and would be lost; give -o another name",
            arguments->output);
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    wl_warnings_add_all(warnings, trace->warnings);
    if (!TARGETS[target].write(trace, arguments->output, warnings, error))
        return FALSE;
    g_autoptr(json_t) document = wl_document_new("convert", warnings);
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "trace", trace->name);
    wl_row_set_text(row, "output", arguments->output);
    wl_row_set_trace_counts(row, trace);
    g_autofree char *text = g_strdup_printf("Wrote %s\n", arguments->output);
    wl_print_answer(arguments, document, text);
    return TRUE;
}

static const WlFlag FLAGS[] = {
    {"to", "FORMAT", "goal or simgrid (default: by the output's extension)", FALSE},
    {0},
};

const WlCommand wl_convert_command = {
    .name = "convert",
    .summary = "Writes a trace as GOAL or SimGrid TI, for other simulators",
    .examples = "  wirelag convert app.wlt -o app.goal\n"
                "  wirelag convert app.wlt --to simgrid -o app.trace\n",
    .operands = "TRACE",
    .fewest = 1,
    .most = 1,
    .output = "FILE",
    .output_help = "The file to write",
    .run = convert,
    .flags = FLAGS,
};
