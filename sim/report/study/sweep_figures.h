/* The plots of what a study sweeps: time against each number, a heat map of two inputs, and how
 * times are distributed over seeds and over ranks. */
#pragma once
#include "report/plot/figures.h"

void wl_figures_add_sweeps(GArray *figures, const json_t *document);
