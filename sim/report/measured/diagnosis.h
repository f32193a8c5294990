/* A diagnosis as JSON, a sheet and plots. */
#pragma once
#include "report/sheet.h"
#include "study/diagnose/diagnosis.h"

/* Has a row for each cause, best first, with `verdict`, `answer`, `untested` and `points`. */
json_t *wl_diagnosis_document(const WlDiagnosis *diagnosis);

WlSheet *wl_diagnosis_sheet(const WlDiagnosis *diagnosis, const json_t *document);
GArray *wl_diagnosis_figures(const json_t *document);
