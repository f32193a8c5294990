#include "report/document.h"

#include <math.h>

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

json_t *wl_json_texts(const char *const *texts, guint count)
{
    json_t *list = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(list, wl_json_text(texts[i]));
    return list;
}

char *wl_json_join(const json_t *texts, const char *separator)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(texts); i++)
        g_string_append_printf(text, "%s%s", i ? separator : "",
                               json_string_value(json_array_get(texts, i)));
    return g_string_free(text, FALSE);
}

json_t *wl_document_new(const char *command, const GPtrArray *warnings)
{
    json_t *list = warnings ? wl_json_texts((const char *const *)warnings->pdata, warnings->len)
                            : json_array();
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

gboolean wl_rows_agree(const json_t *row, const json_t *other, const char *key)
{
    const json_t *values[] = {json_object_get(row, key), json_object_get(other, key)};
    return values[0] == values[1] || json_equal(values[0], values[1]);
}

WlExtremes wl_rows_extremes(const json_t *rows, const char *key)
{
    WlExtremes extremes = {INFINITY, 0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        double value = wl_row_number(json_array_get(rows, i), key);
        extremes = (WlExtremes){fmin(extremes.least, value), fmax(extremes.most, value)};
    }
    return extremes;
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
