#include <string.h>

#include "report/sheet_items.h"
#include "study/scenario/values.h"

enum { PROSE_WIDTH = 80, LINE_WIDTH = 100 };

static void clear_item(void *data)
{
    WlSheetItem *item = data;
    g_free(item->text);
    json_decref(item->data);
    if (item->table)
        wl_table_free(item->table);
}

static void add_item(WlSheet *sheet, WlItemKind kind, const char *text, WlTable *table)
{
    WlSheetItem item = {kind, text ? wl_text_printable(text) : NULL, table, NULL,
                        sheet->is_page_only};
    g_array_append_val(sheet->items, item);
}

WlSheet *wl_sheet_new(const char *title)
{
    WlSheet *sheet = g_new0(WlSheet, 1);
    sheet->items = g_array_new(FALSE, FALSE, sizeof(WlSheetItem));
    g_array_set_clear_func(sheet->items, clear_item);
    sheet->assumptions = json_object();
    sheet->inputs = json_array();
    add_item(sheet, WL_ITEM_TITLE, title, NULL);
    return sheet;
}

void wl_sheet_free(WlSheet *sheet)
{
    g_array_unref(sheet->items);
    json_decref(sheet->assumptions);
    json_decref(sheet->inputs);
    g_free(sheet->command);
    g_free(sheet);
}

static void add_formatted(WlSheet *sheet, WlItemKind kind, const char *format, va_list arguments)
    G_GNUC_PRINTF(3, 0);

static void add_formatted(WlSheet *sheet, WlItemKind kind, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    add_item(sheet, kind, text, NULL);
}

void wl_sheet_add_line(WlSheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(sheet, WL_ITEM_LINE, format, arguments);
    va_end(arguments);
}

void wl_sheet_add_answer(WlSheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(sheet, WL_ITEM_ANSWER, format, arguments);
    va_end(arguments);
}

void wl_sheet_add_assumption(WlSheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = wl_text_printable(text);
    json_object_set_new(sheet->assumptions, shown, json_true());
}

json_t *wl_sheet_inputs(WlSheet *sheet)
{
    return sheet->inputs;
}

void wl_sheet_keep_to_page(WlSheet *sheet, gboolean page_only)
{
    sheet->is_page_only = page_only;
}

void wl_sheet_keep_title_to_page(WlSheet *sheet)
{
    g_array_index(sheet->items, WlSheetItem, 0).is_page_only = TRUE;
}

void wl_sheet_set_command(WlSheet *sheet, const char *command)
{
    if (!sheet->command)
        sheet->command = g_utf8_make_valid(command, -1);
}

void wl_sheet_add_widget(WlSheet *sheet, const char *script, json_t *data)
{
    add_item(sheet, WL_ITEM_WIDGET, script, NULL);
    g_array_index(sheet->items, WlSheetItem, sheet->items->len - 1).data = json_incref(data);
}

void wl_sheet_add_paragraph(WlSheet *sheet, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            add_item(sheet, WL_ITEM_PARAGRAPH, g_strdelimit(*line, "\t\r", ' '), NULL);
}

void wl_sheet_add_paragraphs(WlSheet *sheet, const json_t *texts)
{
    for (gsize i = 0; i < json_array_size(texts); i++)
        wl_sheet_add_paragraph(sheet, json_string_value(json_array_get(texts, i)));
}

void wl_sheet_add_written(WlSheet *sheet, const WlConfig *texts)
{
    for (guint i = 0; i < wl_items_count(texts); i++)
        wl_sheet_add_paragraph(sheet, wl_items_at(texts, i)->text);
}

void wl_sheet_add_heading(WlSheet *sheet, const char *text)
{
    add_item(sheet, WL_ITEM_HEADING, text, NULL);
}

void wl_sheet_place_figure(WlSheet *sheet, const char *name)
{
    add_item(sheet, WL_ITEM_FIGURE, name, NULL);
}

WlTable *wl_sheet_add_table(WlSheet *sheet, const char *heading, json_t *rows)
{
    WlTable *table = wl_table_new(rows);
    add_item(sheet, WL_ITEM_TABLE, heading, table);
    return table;
}

WlTable *wl_sheet_add_keyed_table(WlSheet *sheet, const char *heading, json_t *rows,
                                  const GPtrArray *keys)
{
    WlTable *table = wl_sheet_add_table(sheet, heading, rows);
    for (guint i = 0; i < keys->len; i++)
        wl_table_add(table, (WlColumn[]){wl_column_of(keys->pdata[i])}, 1);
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

/* A line does not end between a number and its unit. */
static int width_with_unit(char *const *word)
{
    static const char *const units[] = {"ps",  "ns",  "us",  "ms",   "s",    "B",
                                        "KiB", "MiB", "GiB", "MB/s", "GB/s", NULL};
    gsize length = strlen(*word);
    g_autofree char *next = word[1] ? g_strndup(word[1], strcspn(word[1], ".,;:)")) : NULL;
    gboolean has_unit =
        next && length && g_ascii_isdigit((*word)[length - 1]) && g_strv_contains(units, next);
    return wl_text_width(*word) + (has_unit ? 1 + wl_text_width(word[1]) : 0);
}

static void append_wrapped(GString *text, const char *words, int room)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    int used = 0;
    for (char **word = list; *word; word++) {
        int width = wl_text_width(*word);
        if (word > list) {
            gboolean fits = used + 1 + width_with_unit(word) <= room;
            g_string_append_c(text, fits ? ' ' : '\n');
            used = fits ? used + 1 : 0;
        }
        g_string_append(text, *word);
        used += width;
    }
    g_string_append_c(text, '\n');
}

static gboolean stands_apart(const WlSheetItem *item, const WlSheetItem *before)
{
    if (item->kind == WL_ITEM_LINE)
        return before->kind != WL_ITEM_TITLE && before->kind != WL_ITEM_LINE;
    if (item->kind == WL_ITEM_ANSWER)
        return before->kind != WL_ITEM_ANSWER;
    return !wl_item_is_command(item) || !wl_item_is_command(before);
}

static void append_item(GString *text, const WlSheetItem *item)
{
    if (item->kind == WL_ITEM_LINE || item->kind == WL_ITEM_ANSWER)
        append_wrapped(text, item->text, LINE_WIDTH);
    else if (item->kind == WL_ITEM_PARAGRAPH && !wl_item_is_command(item))
        append_wrapped(text, item->text, PROSE_WIDTH);
    else if (item->text)
        g_string_append_printf(text, "%s\n", item->text);
    if (item->kind == WL_ITEM_HEADING) {
        g_autofree char *rule = g_strnfill((gsize)wl_text_width(item->text), '=');
        g_string_append_printf(text, "%s\n", rule);
    }
    if (item->table)
        wl_table_append_text(item->table, text);
}

GPtrArray *wl_sheet_list_items(const WlSheet *sheet)
{
    GPtrArray *list = g_ptr_array_new();
    gint opening = 0;
    for (guint i = 0; i < sheet->items->len; i++) {
        WlSheetItem *item = &g_array_index(sheet->items, WlSheetItem, i);
        gboolean opens = item->kind == WL_ITEM_TITLE || item->kind == WL_ITEM_ANSWER;
        g_ptr_array_insert(list, opens ? opening++ : -1, item);
    }
    return list;
}

char *wl_sheet_text(const WlSheet *sheet)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) items = wl_sheet_list_items(sheet);
    const WlSheetItem *before = NULL;
    for (guint i = 0; i < items->len; i++) {
        const WlSheetItem *item = items->pdata[i];
        if (item->is_page_only || item->kind == WL_ITEM_FIGURE || item->kind == WL_ITEM_WIDGET)
            continue;
        if (before && stands_apart(item, before))
            g_string_append_c(text, '\n');
        append_item(text, item);
        before = item;
    }
    return g_string_free(text, FALSE);
}
