#include "report/table.h"

#include "base/units.h"

struct WlTable {
    json_t *rows;
    GArray *columns;
};

WlTable *wl_table_new(json_t *rows)
{
    WlTable *table = g_new0(WlTable, 1);
    table->rows = json_incref(rows);
    table->columns = g_array_new(FALSE, FALSE, sizeof(WlColumn));
    return table;
}

void wl_table_free(WlTable *table)
{
    g_array_unref(table->columns);
    json_decref(table->rows);
    g_free(table);
}

void wl_table_add(WlTable *table, const WlColumn *columns, gsize count)
{
    for (const WlColumn *column = columns; column < columns + count; column++) {
        for (size_t i = 0; i < json_array_size(table->rows); i++) {
            const json_t *value = json_object_get(json_array_get(table->rows, i), column->key);
            if (value && !json_is_null(value)) {
                g_array_append_vals(table->columns, column, 1);
                break;
            }
        }
    }
}

static char *with_separators(const char *prefix, double number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", number);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(g_string_prepend(text, prefix), FALSE);
}

char *wl_cell_format(const json_t *value, WlCellStyle style)
{
    if (!value || json_is_null(value))
        return g_strdup("-");
    double number = json_number_value(value);
    switch (json_is_number(value) ? style : WL_CELL_TEXT) {
    case WL_CELL_COUNT:
        return with_separators("", number);
    case WL_CELL_DOLLARS:
        return with_separators("$", number);
    case WL_CELL_MICROSECONDS:
        return wl_quantity_format(number * WL_MICROSECOND, WL_QUANTITY_TIME);
    case WL_CELL_PERCENT:
        return g_strdup_printf("%.1f%%", 100 * number);
    case WL_CELL_RATIO:
        return g_strdup_printf("%.2fx", number);
    case WL_CELL_BYTES:
        return wl_quantity_format(number, WL_QUANTITY_BYTES);
    case WL_CELL_MEGABYTES_A_SECOND:
        return wl_quantity_format(number * 1e6, WL_QUANTITY_RATE);
    default:
        break;
    }
    char *text = wl_json_plain(value);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    return text;
}

/* Line 0 is the headings. */
static char *cell_at(const WlTable *table, size_t line, const WlColumn *column)
{
    return line
               ? wl_cell_format(json_object_get(json_array_get(table->rows, line - 1), column->key),
                                column->style)
               : g_strdup(column->heading);
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += g_unichar_iswide(g_utf8_get_char(text))
                     ? 2
                     : !g_unichar_iszerowidth(g_utf8_get_char(text));
    return width;
}

void wl_table_append_text(const WlTable *table, GString *text)
{
    const WlColumn *columns = (const WlColumn *)(void *)table->columns->data;
    size_t lines = json_array_size(table->rows) + 1;
    g_autofree int *widths = g_new0(int, table->columns->len + 1);
    for (size_t line = 0; line < lines; line++) {
        for (guint i = 0; i < table->columns->len; i++) {
            g_autofree char *cell = cell_at(table, line, &columns[i]);
            widths[i] = MAX(widths[i], width_of(cell));
        }
    }
    for (size_t line = 0; line < lines && table->columns->len; line++) {
        for (guint i = 0; i < table->columns->len; i++) {
            g_autofree char *cell = cell_at(table, line, &columns[i]);
            int padding = widths[i] - width_of(cell);
            int before = columns[i].style == WL_CELL_TEXT ? 0 : padding;
            g_string_append_printf(text, "%*s%s%*s", before, "", cell, padding - before + 2, "");
        }
        while (text->len && text->str[text->len - 1] == ' ')
            g_string_truncate(text, text->len - 1);
        g_string_append_c(text, '\n');
    }
}

void wl_table_append_html(const WlTable *table, GString *html)
{
    g_string_append(html, "<div class=\"table\"><table>\n");
    for (size_t line = 0; line <= json_array_size(table->rows); line++) {
        g_string_append(html, "<tr>");
        for (guint i = 0; i < table->columns->len; i++) {
            const WlColumn *column = &g_array_index(table->columns, WlColumn, i);
            g_autofree char *cell = cell_at(table, line, column);
            g_autofree char *escaped = g_markup_escape_text(cell, -1);
            const char *tag = line ? "td" : "th";
            g_string_append_printf(html, "<%s%s>%s</%s>", tag,
                                   column->style == WL_CELL_TEXT ? " class=\"text\"" : "", escaped,
                                   tag);
        }
        g_string_append(html, "</tr>\n");
    }
    g_string_append(html, "</table></div>\n");
}
