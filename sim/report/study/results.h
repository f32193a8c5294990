/* A finished study as a document. */
#pragma once
#include "report/labels.h"
#include "study/study.h"

/* A replay's fields for the parts of its critical path, and then NULL. */
extern const char *const WL_CRITICAL_PATH_KEYS[WL_PATH_PARTS + 1];

json_t *wl_results_from_study(const WlStudy *study, const char *command);

/* Adds what names a run. Of its result, it reads only the job's size. */
void wl_row_set_inputs(json_t *row, const WlCase *one);

/* Adds a trace's counts to a row. */
void wl_row_set_trace_counts(json_t *row, const WlWorkload *trace);

/* An array of WlPair as lists of source, destination, messages and bytes. */
json_t *wl_json_pairs(const GArray *pairs);
