/* A document's rows as CSV. */
#include <string.h>

#include "report/document.h"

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
            if ((g_strv_contains(nested, key) && !json_is_string(json_object_iter_value(at))) ||
                json_object_get(seen, key))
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
