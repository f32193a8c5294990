/* The plots of a study's results. A loaded machine is drawn beside the same machine idle. */
#pragma once
#include "report/document.h"
#include "report/plot/figures.h"

GArray *wl_study_figures(const json_t *document);

/* The colour of a field that is one part of a stacked bar, at that place in it. */
guint32 wl_figures_colour(const char *key, guint place);
