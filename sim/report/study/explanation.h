/* Explained operations as a document, a sheet and figures. */
#pragma once
#include "report/sheet.h"
#include "study/explain/explain.h"

/* `explanations` has one for each of the study's cases. */
json_t *wl_explanation_document(const WlStudy *study, const GPtrArray *explanations);

WlSheet *wl_explanation_sheet(const json_t *document);

/* An array of WlFigure: a waterfall for each of the first WL_MOST_WATERFALLS rows. */
#define WL_MOST_WATERFALLS 24
GArray *wl_explanation_figures(const json_t *document);

/* The list that a row has as `stages`, and the name of a stage's `kind`. */
json_t *wl_explanation_stages(const WlExplanation *explanation);
const char *wl_spent_name(WlSpent kind);
