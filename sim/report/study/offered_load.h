/* The fields, tables and plots of open-loop traffic. */
#pragma once
#include "report/sheet.h"
#include "study/study.h"

void wl_row_set_offered_load(json_t *row, const WlOfferedResult *offered);

/* For a document whose rows have `offered_load`, in place of a study's usual tables and plots. */
void wl_sheet_add_offered_load(WlSheet *sheet, const json_t *document);
void wl_figures_add_offered_load(GArray *figures, const json_t *document);
