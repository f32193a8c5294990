/* A finished study as a document, and what the reports need to know of its rows. */
#pragma once
#include "report/document.h"
#include "study/study.h"

json_t *wl_results_from_study(const WlStudy *study, const char *command);

/* Adds a trace's counts to a row. */
void wl_row_set_trace_counts(json_t *row, const WlWorkload *trace);

/* An array of WlPair as lists of source, destination, messages and bytes. */
json_t *wl_json_pairs(const GArray *pairs);

gboolean wl_results_are_replays(const json_t *document);

/* The keys of the inputs, other than the size, that differ between rows; `always` names one to
 * include even if it does not, and `never` one to leave out. Either may be NULL. */
GPtrArray *wl_results_differing_inputs(const json_t *document, const char *always,
                                       const char *never);

/* A row's values for those keys, for a legend: "ib-hdr, 64 nodes". */
char *wl_results_label(const json_t *row, const GPtrArray *keys);

/* One line that names the workload and the inputs that all rows share. */
char *wl_results_heading(const json_t *document);
