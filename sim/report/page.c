#include "report/page.h"

#include "report/results.h"
#include "report/summary.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body { font: 15px/1.45 sans-serif; color: #222; max-width: 62em; margin: 2em auto; padding: 0 "
    "1em; }\n"
    "h1 { font-size: 1.3em; } h2 { font-size: 1.1em; } h1, p, li { overflow-wrap: anywhere; }\n"
    ".table { overflow-x: auto; } table { border-collapse: collapse; font-variant-numeric: "
    "tabular-nums; }\n"
    "th, td { padding: .25em .6em; text-align: right; white-space: nowrap; border-bottom: 1px "
    "solid #ddd; }\n"
    ".text { text-align: left; } p { color: #555; margin: .4em 0; }\n"
    "img { display: block; width: 100%; margin: 1.5em 0; break-inside: avoid; }\n</style>\n";

static void append_element(GString *html, const char *tag, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(html, "<%s>%s</%s>\n", tag, escaped, tag);
}

char *wl_page_html(const json_t *document, const GArray *figures)
{
    GString *html = g_string_new(HEAD);
    g_autofree char *heading = wl_results_heading(document);
    const char *description = json_string_value(json_object_get(document, "description"));
    append_element(html, "title", description ? description : heading);
    append_element(html, "h1", description ? description : heading);
    if (description)
        append_element(html, "p", heading);
    g_autoptr(WlTable) table = wl_summary_table(document);
    wl_table_append_html(table, html);
    g_autoptr(GPtrArray) notes = wl_summary_notes(document);
    for (guint i = 0; i < notes->len; i++)
        append_element(html, "p", notes->pdata[i]);

    const json_t *warnings = json_object_get(document, "warnings");
    if (json_array_size(warnings)) {
        g_string_append(html, "<h2>Warnings</h2>\n<ul>\n");
        for (size_t i = 0; i < json_array_size(warnings); i++)
            append_element(html, "li", json_string_value(json_array_get(warnings, i)));
        g_string_append(html, "</ul>\n");
    }
    /* As images, because cairo gives the glyphs of every SVG the same ids. */
    for (guint i = 0; i < figures->len; i++) {
        const WlFigure *figure = &g_array_index(figures, WlFigure, i);
        g_autofree char *encoded = g_base64_encode(g_bytes_get_data(figure->picture.svg, NULL),
                                                   g_bytes_get_size(figure->picture.svg));
        g_string_append_printf(html, "<img alt=\"%s\" src=\"data:image/svg+xml;base64,%s\">\n",
                               figure->title, encoded);
    }
    return g_string_free(g_string_append(html, "</html>\n"), FALSE);
}
