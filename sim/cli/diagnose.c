#include "cli/answer.h"
#include "cli/comparing.h"
#include "report/measured/diagnosis.h"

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
    g_autoptr(GArray) figures = arguments->output ? wl_diagnosis_figures(document) : NULL;
    return wl_give_report(arguments, document, sheet, figures, error);
}

const WlCommand wl_diagnose_command = {
    .name = "diagnose",
    .summary = "Ranks the causes that would explain slow benchmark results",
    .examples = "  wirelag diagnose osu_latency.txt osu_bw.txt --on ib-hdr\n"
                "  wirelag diagnose cluster.csv osu_allreduce.txt@4x2 --on mine.cfg -o results\n",
    .operands = "FILE...",
    .fewest = 1,
    .most = G_MAXUINT,
    .options = WL_COMPARING_OPTIONS,
    .output = "DIR",
    .run = diagnose,
    .shared = WL_TAKES_JOBS | WL_TAKES_SCENARIO,
};
