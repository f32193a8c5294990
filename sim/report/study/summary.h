/* A study's results, for people. */
#pragma once
#include "report/sheet.h"

WlSheet *wl_summary_sheet(const json_t *document);

/* Adds a line with the counts that wl_row_set_trace_counts() put in a row. */
void wl_summary_add_trace_counts(WlSheet *sheet, const char *name, const json_t *row);

/* Adds what --per-rank and --pairs ask for. */
void wl_summary_add_details(WlSheet *sheet, const json_t *document);
