#include <math.h>

#include "base/error.h"
#include "cli/answer.h"
#include "cli/comparing.h"
#include "report/measured/validation.h"

static void list_points(const WlArguments *arguments, const WlMeasurements *measurements)
{
    static const WlColumn columns[] = {{"series", "series", WL_CELL_TEXT},
                                       {"bytes", "size", WL_CELL_BYTES},
                                       {"measured_us", "measured", WL_CELL_MICROSECONDS},
                                       {"repeats", "repeats", WL_CELL_COUNT}};
    g_autoptr(json_t) document = wl_document_new("validate", measurements->warnings);
    for (guint i = 0; i < measurements->points->len; i++)
        wl_row_set_point(wl_document_add_row(document),
                         &g_array_index(measurements->points, WlPoint, i), NAN);
    wl_print_table(arguments, document, columns, G_N_ELEMENTS(columns));
}

static gboolean validate(const WlArguments *arguments, GError **error)
{
    g_auto(WlComparing) comparing = {0};
    gboolean only_lists = wl_arguments_flag(arguments, "list") != NULL;
    if (only_lists && arguments->output)
        return wl_refuse(error, "--list predicts nothing, so there is no report; leave out -o");
    if (!wl_comparing_begin(&comparing, arguments, error))
        return FALSE;
    if (only_lists) {
        list_points(arguments, comparing.measurements);
        return TRUE;
    }
    g_autoptr(WlValidation) validation =
        wl_validation_new(&comparing.predictor, comparing.measurements, error);
    wl_progress_bar_erase(&comparing.bar);
    if (!validation)
        return FALSE;
    g_autoptr(json_t) document = wl_validation_document(validation);
    g_autoptr(WlSheet) sheet = wl_validation_sheet(validation, document);
    g_autoptr(GArray) figures = arguments->output ? wl_validation_figures(document) : NULL;
    return wl_give_report(arguments, document, sheet, figures, error);
}

const WlCommand wl_validate_command = {
    .name = "validate",
    .summary = "Sets a real machine's benchmark results against a system's predictions",
    .examples =
        "  wirelag validate osu_latency.txt osu_allreduce.txt@4x2 --on ib-hdr\n"
        "  wirelag validate job.log@4x2,allreduce --on mine.cfg --sizes 0:64KiB -o results\n",
    .operands = "FILE...",
    .fewest = 1,
    .most = G_MAXUINT,
    .options = WL_COMPARING_OPTIONS,
    .output = "DIR",
    .run = validate,
    .flags = (const WlFlag[]){{"list", NULL, "Only lists the points that were read", FALSE}, {0}},
    .shared = WL_TAKES_JOBS | WL_TAKES_SCENARIO,
};
