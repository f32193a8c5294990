#include "cli/comparing.h"
#include "cli/page.h"
#include "report/diagnosis.h"

static gboolean diagnose(const WlArguments *arguments, GError **error)
{
    g_auto(WlComparing) comparing = {0};
    if (!wl_comparing_begin(&comparing, arguments, error))
        return FALSE;
    g_autoptr(WlDiagnosis) diagnosis =
        wl_diagnosis_new(&comparing.predictor, comparing.measurements, error);
    wl_progress_bar_erase(&comparing.bar);
    if (!diagnosis)
        return FALSE;
    g_autoptr(json_t) document = wl_diagnosis_document(diagnosis);
    g_autoptr(WlSheet) sheet = wl_diagnosis_sheet(diagnosis, document);
    g_autofree char *text = wl_sheet_text(sheet);
    wl_print_answer(arguments, document, text);
    g_autoptr(GArray) figures = arguments->output ? wl_diagnosis_figures(document) : NULL;
    return !figures || wl_write_report(arguments, document, sheet, figures, error);
}

const WlCommand wl_diagnose_command = {
    "diagnose",
    "FILE...",
    1,
    G_MAXUINT,
    WL_COMPARING_OPTIONS,
    "DIR",
    "Ranks the causes that would explain slow benchmark results",
    "  wirelag diagnose osu_latency.txt osu_bw.txt --on ib-hdr\n"
    "  wirelag diagnose cluster.csv osu_allreduce.txt@16x32 --on mine.cfg -o results\n",
    .run = diagnose,
    .shared = WL_TAKES_JOBS | WL_TAKES_SCENARIO,
};
