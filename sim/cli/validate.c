#include "cli/comparing.h"
#include "cli/page.h"
#include "report/validation.h"

static gboolean validate(const WlArguments *arguments, GError **error)
{
    g_auto(WlComparing) comparing = {0};
    if (!wl_comparing_begin(&comparing, arguments, error))
        return FALSE;
    g_autoptr(WlValidation) validation =
        wl_validation_new(&comparing.predictor, comparing.measurements, error);
    wl_progress_bar_erase(&comparing.bar);
    if (!validation)
        return FALSE;
    g_autoptr(json_t) document = wl_validation_document(validation);
    g_autoptr(WlSheet) sheet = wl_validation_sheet(validation, document);
    g_autofree char *text = wl_sheet_text(sheet);
    wl_print_answer(arguments, document, text);
    g_autoptr(GArray) figures = arguments->output ? wl_validation_figures(document) : NULL;
    return !figures || wl_write_report(arguments, document, sheet, figures, error);
}

const WlCommand wl_validate_command = {
    "validate",
    "FILE...",
    1,
    G_MAXUINT,
    WL_COMPARING_OPTIONS,
    "DIR",
    "Sets a real machine's benchmark results against a system's predictions",
    "  wirelag validate osu_latency.txt osu_allreduce.txt@16x32 --on ib-hdr\n"
    "  wirelag validate job.log@8x4,allreduce --on mine.cfg --sizes 0:64KiB -o results\n",
    .run = validate,
    .shared = WL_TAKES_JOBS,
};
