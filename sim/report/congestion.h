/* The rows, tables and plots of the benchmarks that load a fabric: open-loop traffic, and gpcnet.
 */
#pragma once
#include "report/sheet.h"
#include "study/study.h"

/* Adds their own fields to a benchmark's row. */
void wl_row_set_congestion(json_t *row, const WlCase *one);

/* These stand in for a study's usual tables and plots. They return FALSE, and add nothing, if the
 * document is of another workload. */
gboolean wl_sheet_add_congestion(WlSheet *sheet, const json_t *document);
gboolean wl_figures_add_congestion(GArray *figures, const json_t *document);
