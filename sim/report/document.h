/* A command's answer, as the JSON object that --json prints. Every other form of report is made
 * from it. Its "rows" are flat objects, but for a few lists. */
#pragma once
#include <glib.h>
#include <jansson.h>

/* The version of results.json and of --json. */
#define WL_RESULTS_FORMAT 1

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* `warnings` may be NULL. */
json_t *wl_document_new(const char *command, const GPtrArray *warnings);

/* Appends an empty row, which the document owns. */
json_t *wl_document_add_row(json_t *document);

/* NULL text, and a number that is not finite, become null. Text need not be valid UTF-8. */
json_t *wl_json_text(const char *text);
json_t *wl_json_number(double number);
void wl_row_set_text(json_t *row, const char *key, const char *text);
void wl_row_set_number(json_t *row, const char *key, double number);
void wl_row_set_count(json_t *row, const char *key, guint64 count);

json_t *wl_json_texts(const char *const *texts, guint count);

/* The strings of such a list, with a separator between them. */
char *wl_json_join(const json_t *texts, const char *separator);

/* Sets a field, whose key ends in _us, from picoseconds. */
void wl_row_set_time(json_t *row, const char *key, double picoseconds);

/* NAN if the field is not a number. */
double wl_row_number(const json_t *row, const char *key);

/* NULL if the field is not text. */
const char *wl_row_text(const json_t *row, const char *key);

/* Whether two rows have the same value for that field, or both lack it. */
gboolean wl_rows_agree(const json_t *row, const json_t *other, const char *key);

typedef struct {
    double least, most;
} WlExtremes;

/* Of a field that is not negative. If no row has it, they are infinity and 0. */
WlExtremes wl_rows_extremes(const json_t *rows, const char *key);

/* Whether that field is above 0 in any row. */
gboolean wl_rows_reach(const json_t *rows, const char *key);

/* Sorts an array of rows by the size of a number, largest first and nulls last. Ties keep their
 * order. */
void wl_rows_sort(json_t *rows, const char *key);

/* A value as a CSV cell would hold it: text as it is, null as nothing, and the rest as JSON. */
char *wl_json_plain(const json_t *value);

char *wl_document_to_json(const json_t *document);

/* One line a row, or a stage. Text that a spreadsheet would take for a formula gets a ' before it.
 */
char *wl_document_to_csv(const json_t *document);
