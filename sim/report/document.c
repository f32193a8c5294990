#include "report/document.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

/* Fifteen digits keep picoseconds for a quarter of an hour, and hide binary rounding. */
#define JSON_STYLE (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

json_t *wl_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *wl_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *wl_document_new(const char *command, const GPtrArray *warnings)
{
    json_t *list = json_array();
    for (guint i = 0; warnings && i < warnings->len; i++)
        json_array_append_new(list, wl_json_text(warnings->pdata[i]));
    return json_pack("{s:i, s:s, s:o, s:[]}", "format", WL_RESULTS_FORMAT, "command", command,
                     "warnings", list, "rows");
}

json_t *wl_document_add_row(json_t *document)
{
    json_t *row = json_object();
    json_array_append_new(json_object_get(document, "rows"), row);
    return row;
}

void wl_row_set_text(json_t *row, const char *key, const char *text)
{
    json_object_set_new(row, key, wl_json_text(text));
}

void wl_row_set_number(json_t *row, const char *key, double number)
{
    json_object_set_new(row, key, wl_json_number(number));
}

void wl_row_set_count(json_t *row, const char *key, guint64 count)
{
    json_object_set_new(
        row, key, count > G_MAXINT64 ? json_real((double)count) : json_integer((json_int_t)count));
}

void wl_row_set_time(json_t *row, const char *key, double picoseconds)
{
    wl_row_set_number(row, key, wl_microseconds(picoseconds));
}

double wl_row_number(const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *wl_row_text(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

gboolean wl_rows_reach(const json_t *rows, const char *key)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (wl_row_number(json_array_get(rows, i), key) > 0)
            return TRUE;
    return FALSE;
}

static int compare_rows(const void *a, const void *b, void *key)
{
    double first = fmax(fabs(wl_row_number(*(json_t *const *)a, key)), -1);
    double second = fmax(fabs(wl_row_number(*(json_t *const *)b, key)), -1);
    return (first < second) - (first > second);
}

void wl_rows_sort(json_t *rows, const char *key)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_ptr_array_add(sorted, json_incref(json_array_get(rows, i)));
    g_ptr_array_sort_with_data(sorted, compare_rows, (char *)key);
    for (guint i = 0; i < sorted->len; i++)
        json_array_set_new(rows, i, sorted->pdata[i]);
}

static int append_json(const char *bytes, size_t length, void *text)
{
    g_string_append_len(text, bytes, (gssize)length);
    return 0;
}

static GString *dump(const json_t *value, size_t style)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(value, append_json, text, JSON_STYLE | style);
    return text;
}

char *wl_json_plain(const json_t *value)
{
    if (!value || json_is_null(value))
        return g_strdup("");
    return json_is_string(value) ? g_strdup(json_string_value(value))
                                 : g_string_free(dump(value, JSON_COMPACT), FALSE);
}

char *wl_document_to_json(const json_t *document)
{
    return g_string_free(g_string_append_c(dump(document, 0), '\n'), FALSE);
}

static void append_cell(GString *csv, const json_t *value, gboolean first)
{
    g_autofree char *plain = wl_json_plain(value);
    g_autoptr(GString) cell = g_string_new(plain);
    if (json_is_string(value) && *plain && strchr("=+-@\t\r", *plain))
        g_string_prepend_c(cell, '\'');
    const char *quote = strpbrk(plain, ",;\"\r\n") ? "\"" : "";
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(csv, "%s%s%s%s", first ? "" : ",", quote, cell->str, quote);
}

/* Every key of any row, but for lists of objects, which have no place in a cell. */
static json_t *list_columns(const json_t *rows)
{
    static const char *const nested[] = {"by_size",  "fabric",    "busiest_links",
                                         "settings", "functions", "sizes",
                                         "choices",  "stages",    NULL};
    g_autoptr(json_t) seen = json_object();
    json_t *columns = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
            const char *key = json_object_iter_key(at);
            if (g_strv_contains(nested, key) || json_object_get(seen, key))
                continue;
            json_object_set_new(seen, key, json_true());
            json_array_append_new(columns, json_string(key));
        }
    }
    return columns;
}

/* A row that has stages takes a line for each. */
static json_t *list_lines(const json_t *rows)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const json_t *stages = json_object_get(row, "stages");
        if (!json_array_size(stages))
            json_array_append(lines, row);
        for (size_t j = 0; j < json_array_size(stages); j++) {
            json_t *line = json_copy(row);
            json_object_set(line, "stage", json_object_get(json_array_get(stages, j), "name"));
            json_object_set(line, "stage_us",
                            json_object_get(json_array_get(stages, j), "time_us"));
            json_array_append_new(lines, line);
        }
    }
    return lines;
}

char *wl_document_to_csv(const json_t *document)
{
    g_autoptr(json_t) rows = list_lines(json_object_get(document, "rows"));
    g_autoptr(json_t) columns = list_columns(rows);
    GString *csv = g_string_new(NULL);
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const json_t *key = json_array_get(columns, i);
            append_cell(
                csv,
                line ? json_object_get(json_array_get(rows, line - 1), json_string_value(key))
                     : key,
                i == 0);
        }
        g_string_append_c(csv, '\n');
    }
    return g_string_free(csv, FALSE);
}
