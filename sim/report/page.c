#include "report/page.h"

#include <string.h>

#include "base/catalogue.h"
#include "report/sheet_items.h"

#define FIGURE_MARK "<img data-plot=\""

/* The policy has the browser refuse any request, whatever the page were to ask. */
static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n";

static void append_element(GString *html, const char *tag, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(html, "<%s>%s</%s>\n", tag, escaped, tag);
}

/* A script is a module, so that its names are its own. */
static void append_asset(GString *html, const char *name, gboolean is_script)
{
    g_autofree char *path =
        g_strconcat("bundled:sim/report/web/", name, is_script ? ".js" : ".css", NULL);
    g_autofree char *text = wl_catalogue_read(path, NULL);
    g_assert(text);
    g_string_append_printf(
        html, is_script ? "<script type=\"module\">\n%s</script>\n" : "<style>\n%s</style>\n",
        text);
}

static void append_prose(GString *html, const char *class, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_auto(GStrv) pieces = g_strsplit(escaped, "`", -1);
    g_string_append_printf(html, "<p class=\"%s\">", class);
    for (guint i = 0; pieces[i]; i++) {
        if (i % 2 && pieces[i + 1])
            g_string_append_printf(html, "<code>%s</code>", pieces[i]);
        else
            g_string_append_printf(html, "%s%s", i % 2 ? "`" : "", pieces[i]);
    }
    g_string_append(html, "</p>\n");
}

/* As an image, because cairo gives the glyphs of every SVG the same ids. */
static void append_figure(GString *html, const WlFigure *figure)
{
    g_autofree char *title = g_markup_escape_text(figure->title, -1);
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(figure->picture.svg, NULL),
                                               g_bytes_get_size(figure->picture.svg));
    g_string_append_printf(html,
                           "<figure>" FIGURE_MARK
                           "%s\" alt=\"%s\" src=\"data:image/svg+xml;base64,%s\"></figure>\n",
                           figure->name, title, encoded);
}

static guint count_items(const GPtrArray *items, guint end, WlItemKind kind, const char *text)
{
    guint count = 0;
    for (guint i = 0; i < end; i++) {
        const WlSheetItem *item = items->pdata[i];
        count += item->kind == kind && (!text || g_strcmp0(item->text, text) == 0);
    }
    return count;
}

/* Those of that name, or with NULL, those that have no place of their own. */
static void append_figures(GString *html, const GArray *figures, const GPtrArray *items,
                           const char *name)
{
    for (guint i = 0; i < figures->len; i++) {
        const WlFigure *figure = &g_array_index(figures, WlFigure, i);
        if (name ? strcmp(figure->name, name) == 0
                 : !count_items(items, items->len, WL_ITEM_FIGURE, figure->name))
            append_figure(html, figure);
    }
}

static void append_widget(GString *html, const WlSheetItem *item)
{
    g_autofree char *data = wl_json_plain(item->data);
    g_autofree char *escaped = g_markup_escape_text(data, -1);
    g_string_append_printf(html, "<div class=\"widget %s\" data-json=\"%s\"></div>\n", item->text,
                           escaped);
}

static void append_item(GString *html, const WlSheetItem *item)
{
    if (item->kind == WL_ITEM_WIDGET)
        append_widget(html, item);
    else if (wl_item_is_command(item))
        append_element(html, "pre", item->text + strspn(item->text, " "));
    else if (item->kind == WL_ITEM_PARAGRAPH || item->kind == WL_ITEM_ANSWER)
        append_prose(html, item->kind == WL_ITEM_ANSWER ? "answer" : "prose", item->text);
    else if (item->text)
        append_element(html,
                       item->kind == WL_ITEM_TITLE   ? "h1"
                       : item->kind == WL_ITEM_LINE  ? "p"
                       : item->kind == WL_ITEM_TABLE ? "h3"
                                                     : "h2",
                       item->text);
    if (item->table)
        wl_table_append_html(item->table, html);
}

static void append_body(GString *html, const GPtrArray *items, const GArray *figures)
{
    gboolean has_plots = FALSE;
    for (guint i = 0; i < items->len; i++) {
        const WlSheetItem *item = items->pdata[i];
        if (!has_plots && (item->kind == WL_ITEM_TABLE || item->kind == WL_ITEM_HEADING)) {
            append_figures(html, figures, items, NULL);
            has_plots = TRUE;
        }
        if (item->kind == WL_ITEM_FIGURE)
            append_figures(html, figures, items, item->text);
        else
            append_item(html, item);
    }
    if (!has_plots)
        append_figures(html, figures, items, NULL);
}

/* Folded, as a system has a hundred figures. */
static void append_inputs(GString *html, const json_t *inputs)
{
    static const WlColumn columns[] = {{"key", "setting", WL_CELL_TEXT},
                                       {"value", "value", WL_CELL_TEXT},
                                       {"basis", "basis", WL_CELL_TEXT},
                                       {"note", "note", WL_CELL_TEXT}};
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        g_autoptr(WlTable) table = wl_table_new(json_object_get(input, "figures"));
        WL_TABLE_ADD(table, columns);
        append_element(g_string_append(html, "<details>"), "summary",
                       wl_row_text(input, "summary"));
        wl_table_append_html(table, html);
        g_string_append(html, "</details>\n");
    }
}

static void append_basis(GString *html, const json_t *document, const WlSheet *sheet)
{
    const json_t *warnings = json_object_get(document, "warnings");
    if (json_array_size(warnings)) {
        g_string_append(html, "<h2 id=\"warnings\">Warnings</h2>\n<ul>\n");
        for (size_t i = 0; i < json_array_size(warnings); i++)
            append_element(html, "li", json_string_value(json_array_get(warnings, i)));
        g_string_append(html, "</ul>\n");
    }
    json_t *assumptions = sheet->assumptions;
    if (json_object_size(assumptions) || json_array_size(sheet->inputs)) {
        g_string_append(html, "<h2>Assumptions and estimates</h2>\n<ul>\n");
        for (void *at = json_object_iter(assumptions); at;
             at = json_object_iter_next(assumptions, at))
            append_element(html, "li", json_object_iter_key(at));
        append_inputs(g_string_append(html, "</ul>\n"), sheet->inputs);
    }
    if (sheet->command) {
        g_string_append(html, "<h2>To reproduce this</h2>\n<div id=\"command\">");
        append_element(html, "pre", sheet->command);
        g_string_append(html, "</div>\n");
    }
}

char *wl_page_html(const json_t *document, const WlSheet *sheet, const GArray *figures)
{
    GString *html = g_string_new(HEAD);
    g_autoptr(GPtrArray) items = wl_sheet_list_items(sheet);
    append_element(html, "title", ((const WlSheetItem *)items->pdata[0])->text);
    append_asset(html, "page", FALSE);
    if (count_items(items, items->len, WL_ITEM_WIDGET, NULL))
        append_asset(html, "widgets", FALSE);
    append_body(html, items, figures);
    append_basis(html, document, sheet);
    append_asset(html, "page", TRUE);
    for (guint i = 0; i < items->len; i++) {
        const WlSheetItem *item = items->pdata[i];
        if (item->kind == WL_ITEM_WIDGET && !count_items(items, i, WL_ITEM_WIDGET, item->text))
            append_asset(html, item->text, TRUE);
    }
    return g_string_free(g_string_append(html, "</html>\n"), FALSE);
}

GStrv wl_html_figure_names(const char *html)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *at = strstr(html, FIGURE_MARK); at; at = strstr(at, FIGURE_MARK)) {
        at += strlen(FIGURE_MARK);
        g_autofree char *name = g_strndup(at, strspn(at, G_CSET_a_2_z G_CSET_DIGITS "-_."));
        if (*name && at[strlen(name)] == '"')
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}
