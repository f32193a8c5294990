#include "report/sheet.h"

typedef struct {
    char *text;     /* a line, or a table's heading; may be NULL for a table */
    WlTable *table; /* or NULL */
} Item;

/* The first item is the title. */
struct WlSheet {
    GArray *items;
};

static void clear_item(void *data)
{
    Item *item = data;
    g_free(item->text);
    if (item->table)
        wl_table_free(item->table);
}

static void add_item(WlSheet *sheet, const char *text, WlTable *table)
{
    g_autoptr(json_t) value = wl_json_text(text);
    Item item = {text ? wl_cell_format(value, WL_CELL_TEXT) : NULL, table};
    g_array_append_val(sheet->items, item);
}

WlSheet *wl_sheet_new(const char *title)
{
    WlSheet *sheet = g_new0(WlSheet, 1);
    sheet->items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(sheet->items, clear_item);
    add_item(sheet, title, NULL);
    return sheet;
}

void wl_sheet_free(WlSheet *sheet)
{
    g_array_unref(sheet->items);
    g_free(sheet);
}

void wl_sheet_add_line(WlSheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_item(sheet, text, NULL);
}

WlTable *wl_sheet_add_table(WlSheet *sheet, const char *heading, json_t *rows)
{
    WlTable *table = wl_table_new(rows);
    add_item(sheet, heading, table);
    return table;
}

/* An entry that is no list is the last column's value, and its place in the list is the first's. */
void wl_sheet_add_list(WlSheet *sheet, const char *heading, const json_t *list,
                       const WlColumn *columns, gsize count)
{
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        json_t *row =
            json_pack("{s:I, s:O}", columns[0].key, (json_int_t)i, columns[count - 1].key, entry);
        for (size_t j = 0; j < json_array_size(entry); j++)
            json_object_set(row, columns[j].key, json_array_get(entry, j));
        json_array_append_new(rows, row);
    }
    if (json_array_size(rows))
        wl_table_add(wl_sheet_add_table(sheet, heading, rows), columns, count);
}

void wl_sheet_add_pairs(WlSheet *sheet, const char *heading, const json_t *pairs)
{
    static const WlColumn columns[] = {{"from", "from", WL_CELL_COUNT},
                                       {"to", "to", WL_CELL_COUNT},
                                       {"messages", "messages", WL_CELL_COUNT},
                                       {"bytes", "bytes", WL_CELL_COUNT}};
    wl_sheet_add_list(sheet, heading, pairs, columns, G_N_ELEMENTS(columns));
}

char *wl_sheet_text(const WlSheet *sheet)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < sheet->items->len; i++) {
        const Item *item = &g_array_index(sheet->items, Item, i);
        if (i > 0 && (item->table || item[-1].table))
            g_string_append_c(text, '\n');
        if (item->text)
            g_string_append_printf(text, "%s\n", item->text);
        if (item->table)
            wl_table_append_text(item->table, text);
    }
    return g_string_free(text, FALSE);
}

void wl_html_append_element(GString *html, const char *tag, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(html, "<%s>%s</%s>\n", tag, escaped, tag);
}

void wl_sheet_append_html(const WlSheet *sheet, GString *html)
{
    wl_html_append_element(html, "title", g_array_index(sheet->items, Item, 0).text);
    for (guint i = 0; i < sheet->items->len; i++) {
        const Item *item = &g_array_index(sheet->items, Item, i);
        if (item->text)
            wl_html_append_element(html, i == 0 ? "h1" : item->table ? "h2" : "p", item->text);
        if (item->table)
            wl_table_append_html(item->table, html);
    }
}
