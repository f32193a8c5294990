/* The fields, tables and plots of gpcnet. */
#pragma once
#include "report/sheet.h"
#include "study/study.h"

void wl_row_set_victims(json_t *row, const WlGpcnetResult *result);

/* For a document whose rows have `victim_nodes`, in place of a study's usual tables and plots. */
void wl_sheet_add_victims(WlSheet *sheet, const json_t *document);
void wl_figures_add_victims(GArray *figures, const json_t *document);
