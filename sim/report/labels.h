/* How the reports tell the rows of a study's document apart. */
#pragma once
#include "report/document.h"

/* Whether the rows have that field. */
gboolean wl_results_have(const json_t *document, const char *key);

gboolean wl_results_are_replays(const json_t *document);

gboolean wl_results_differ(const json_t *document, const char *key);

/* The keys of the inputs, other than the size, that differ between rows; `always` names one to
 * include even if it does not, and `never` one to leave out. Either may be NULL. Where
 * rows have a "case", that comes first, and stands for all that differs only between cases. */
GPtrArray *wl_results_differing_inputs(const json_t *document, const char *always,
                                       const char *never);

/* The same, and then the size: always, or if it differs and is not `never`. */
GPtrArray *wl_results_inputs_and_size(const json_t *document, const char *always,
                                      const char *never);
GPtrArray *wl_results_all_differing(const json_t *document, const char *always, const char *never);

/* A row's values for those keys, for a legend: "ib-hdr, 64 nodes". */
char *wl_results_label(const json_t *row, const GPtrArray *keys);

/* An object that has, for each such label in the order of its first row, the list of its rows. */
json_t *wl_results_group(const json_t *rows, const GPtrArray *keys);

/* One line that names the workload and the inputs that all rows share. */
char *wl_results_heading(const json_t *document);

/* The same, with the size if they share that. */
char *wl_results_subtitle(const json_t *document);
