/* A finished decision: as a document, in words, and in plots. */
#pragma once
#include "report/sheet.h"
#include "study/decide/asking.h"

/* A row for each candidate, and lists of their "parts" and "workloads". */
json_t *wl_decision_document(const WlDecision *decision, const char *command);

/* The scenario, which may be NULL, gives a title and text. */
WlSheet *wl_decision_sheet(const WlDecision *decision, const json_t *document,
                           const WlScenario *scenario);

/* An array of WlFigure. */
GArray *wl_decision_figures(const WlDecision *decision);
