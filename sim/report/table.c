#include "report/table.h"

#include <math.h>
#include <string.h>

#include "report/inputs.h"
#include "study/fields.h"

enum { GUTTER = 2, LONG_TEXT = 40, MOST_ROWS_ON_A_PAGE = 5000 };

typedef struct {
    const char *heading;
    guint first; /* column */
} Group;

struct WlTable {
    json_t *rows;
    GArray *columns;
    GArray *groups;
    GStringChunk *strings;
};

WlTable *wl_table_new(json_t *rows)
{
    WlTable *table = g_new0(WlTable, 1);
    table->rows = json_incref(rows);
    table->columns = g_array_new(FALSE, FALSE, sizeof(WlColumn));
    table->groups = g_array_new(FALSE, FALSE, sizeof(Group));
    table->strings = g_string_chunk_new(256);
    return table;
}

void wl_table_free(WlTable *table)
{
    g_array_unref(table->columns);
    g_array_unref(table->groups);
    g_string_chunk_free(table->strings);
    json_decref(table->rows);
    g_free(table);
}

static const char *keep_heading(WlTable *table, const char *heading)
{
    g_autofree char *shown = wl_text_printable(heading);
    return g_string_chunk_insert(table->strings, shown);
}

void wl_table_add(WlTable *table, const WlColumn *columns, gsize count)
{
    for (const WlColumn *column = columns; column < columns + count; column++) {
        for (size_t i = 0; i < json_array_size(table->rows); i++) {
            const json_t *value = json_object_get(json_array_get(table->rows, i), column->key);
            if (value && !json_is_null(value)) {
                WlColumn own = {g_string_chunk_insert(table->strings, column->key),
                                keep_heading(table, column->heading), column->style};
                g_array_append_val(table->columns, own);
                break;
            }
        }
    }
}

WlColumn wl_column_of(const char *key)
{
    static const WlCellStyle styles[] = {
        [WL_UNIT_TEXT] = WL_CELL_TEXT,
        [WL_UNIT_COUNT] = WL_CELL_COUNT,
        [WL_UNIT_MICROSECONDS] = WL_CELL_MICROSECONDS,
        [WL_UNIT_BYTES] = WL_CELL_BYTES,
        [WL_UNIT_MEGABYTES_A_SECOND] = WL_CELL_MEGABYTES_A_SECOND,
        [WL_UNIT_DOLLARS] = WL_CELL_DOLLARS,
        [WL_UNIT_FRACTION] = WL_CELL_PERCENT,
        [WL_UNIT_RATIO] = WL_CELL_RATIO,
        [WL_UNIT_NUMBER] = WL_CELL_DECIMAL,
    };
    const WlField *field = wl_field_find(key, NULL);
    return field ? (WlColumn){key, field->heading, styles[field->unit]}
                 : (WlColumn){key, key, WL_CELL_TEXT};
}

void wl_table_begin_group(WlTable *table, const char *heading)
{
    if (table->groups->len &&
        g_array_index(table->groups, Group, table->groups->len - 1).first == table->columns->len)
        g_array_set_size(table->groups, table->groups->len - 1);
    Group group = {keep_heading(table, heading), table->columns->len};
    g_array_append_val(table->groups, group);
}

/* The column after its last. */
static guint end_of(const WlTable *table, guint group)
{
    return group + 1 < table->groups->len ? g_array_index(table->groups, Group, group + 1).first
                                          : table->columns->len;
}

/* Line 0 is the headings. */
static char *cell_at(const WlTable *table, size_t line, const WlColumn *column)
{
    if (!line)
        return g_strdup(column->heading);
    const json_t *row = json_array_get(table->rows, line - 1);
    if (column->style != WL_CELL_MARGIN)
        return wl_row_format(row, column->key, column->style);
    double margin = wl_row_number(row, column->key) / wl_row_number(row, "time_us") - 1;
    return isnan(margin) ? g_strdup("-") : g_strdup_printf("+-%.1f%%", 100 * margin);
}

static int span(const int *widths, guint first, guint end)
{
    int width = 0;
    for (guint i = first; i < end; i++)
        width += widths[i] + GUTTER;
    return width - GUTTER;
}

static int *measure(const WlTable *table)
{
    int *widths = g_new0(int, table->columns->len + 1);
    for (size_t line = 0; line <= json_array_size(table->rows); line++) {
        for (guint i = 0; i < table->columns->len; i++) {
            g_autofree char *cell =
                cell_at(table, line, &g_array_index(table->columns, WlColumn, i));
            widths[i] = MAX(widths[i], wl_text_width(cell));
        }
    }
    for (guint i = 0; i < table->groups->len; i++) {
        const Group *group = &g_array_index(table->groups, Group, i);
        widths[group->first] +=
            MAX(0, wl_text_width(group->heading) - span(widths, group->first, end_of(table, i)));
    }
    return widths;
}

int wl_table_width(const WlTable *table)
{
    g_autofree int *widths = measure(table);
    return span(widths, 0, table->columns->len);
}

/* Dashes show how far each heading reaches. */
static void append_groups(const WlTable *table, const int *widths, GString *text)
{
    for (guint i = 0; i < table->groups->len; i++) {
        const Group *group = &g_array_index(table->groups, Group, i);
        if (group->first == table->columns->len)
            break;
        int spare = span(widths, group->first, end_of(table, i)) - wl_text_width(group->heading);
        g_string_append_printf(text, "%*s", GUTTER + (i ? 0 : span(widths, 0, group->first)), "");
        for (; spare > 0; spare--)
            g_string_append_c(text, spare > 1 ? '-' : ' ');
        g_string_append(text, group->heading);
    }
    if (table->groups->len)
        g_string_append_c(text, '\n');
}

void wl_table_append_text(const WlTable *table, GString *text)
{
    const WlColumn *columns = (const WlColumn *)(void *)table->columns->data;
    size_t lines = json_array_size(table->rows) + 1;
    g_autofree int *widths = measure(table);
    append_groups(table, widths, text);
    for (size_t line = 0; line < lines && table->columns->len; line++) {
        for (guint i = 0; i < table->columns->len; i++) {
            g_autofree char *cell = cell_at(table, line, &columns[i]);
            int padding = widths[i] - wl_text_width(cell);
            int before = columns[i].style == WL_CELL_TEXT || columns[i].style == WL_CELL_DRAWING
                             ? 0
                             : padding;
            g_string_append_printf(text, "%*s%s%*s", before, "", cell, padding - before + GUTTER,
                                   "");
        }
        while (text->len && text->str[text->len - 1] == ' ')
            g_string_truncate(text, text->len - 1);
        g_string_append_c(text, '\n');
    }
}

static void append_groups_html(const WlTable *table, GString *html)
{
    g_string_append(html, "<tr>");
    for (guint i = 0; i < g_array_index(table->groups, Group, 0).first; i++)
        g_string_append(html, "<th></th>");
    for (guint i = 0; i < table->groups->len; i++) {
        const Group *group = &g_array_index(table->groups, Group, i);
        g_autofree char *escaped = g_markup_escape_text(group->heading, -1);
        if (group->first < table->columns->len)
            g_string_append_printf(html, "<th class=\"group\" colspan=\"%u\">%s</th>",
                                   end_of(table, i) - group->first, escaped);
    }
    g_string_append(html, "</tr>\n");
}

/* A swept value is text, such as "25 Gbit/s". NAN if the cell holds no number. */
static double number_of(const json_t *row, const WlColumn *column)
{
    double number = NAN;
    for (WlQuantity tried = WL_QUANTITY_NUMBER; isnan(number) && tried <= WL_QUANTITY_FLOPS;
         tried++)
        number = wl_input_number(json_object_get(row, column->key), tried);
    return column->style == WL_CELL_MARGIN ? number / wl_row_number(row, "time_us") : number;
}

/* A cell holds its number too, so that "900 ns" sorts before "1.2 us". */
static void append_cell_html(const WlTable *table, size_t line, const WlColumn *column,
                             GString *html)
{
    g_autofree char *cell = cell_at(table, line, column);
    g_autofree char *escaped = g_markup_escape_text(cell, -1);
    double number = line ? number_of(json_array_get(table->rows, line - 1), column) : (double)NAN;
    const char *tag = line ? "td" : "th";
    g_string_append_printf(html, "<%s", tag);
    if (isfinite(number))
        g_string_append_printf(html, " data-n=\"%.10g\"", number);
    if (column->style == WL_CELL_TEXT)
        g_string_append_printf(html, " class=\"%stext\"", strlen(cell) > LONG_TEXT ? "long " : "");
    g_string_append_printf(html, ">%s</%s>", escaped, tag);
}

void wl_table_append_html(const WlTable *table, GString *html)
{
    size_t rows = json_array_size(table->rows);
    g_string_append(html, "<div class=\"table\"><table>\n<thead>");
    if (table->groups->len)
        append_groups_html(table, html);
    for (size_t line = 0; line <= MIN(rows, MOST_ROWS_ON_A_PAGE); line++) {
        g_string_append(html, "<tr>");
        for (guint i = 0; i < table->columns->len; i++)
            if (g_array_index(table->columns, WlColumn, i).style != WL_CELL_DRAWING)
                append_cell_html(table, line, &g_array_index(table->columns, WlColumn, i), html);
        g_string_append(html, line ? "</tr>\n" : "</tr></thead>\n<tbody>\n");
    }
    g_string_append(html, "</tbody></table></div>\n");
    if (rows > MOST_ROWS_ON_A_PAGE)
        g_string_append_printf(html,
                               "<p>These are the first %d of %zu rows; results.json has all.</p>\n",
                               MOST_ROWS_ON_A_PAGE, rows);
}
