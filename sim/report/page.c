#include "report/page.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body { font: 15px/1.45 sans-serif; color: #222; max-width: 72em; margin: 2em auto; padding: 0 "
    "1em; }\n"
    "h1 { font-size: 1.3em; } h2 { font-size: 1.1em; } h1, p, li { overflow-wrap: anywhere; }\n"
    ".table { overflow-x: auto; } table { border-collapse: collapse; font-variant-numeric: "
    "tabular-nums; }\n"
    "th, td { padding: .25em .6em; text-align: right; white-space: nowrap; border-bottom: 1px "
    "solid #ddd; }\n"
    ".text { text-align: left; } p { color: #555; margin: .4em 0; }\n"
    "img { display: block; width: 100%; margin: 1.5em 0; break-inside: avoid; }\n</style>\n";

char *wl_page_html(const json_t *document, const WlSheet *sheet, const GArray *figures)
{
    GString *html = g_string_new(HEAD);
    wl_sheet_append_html(sheet, html);
    const json_t *warnings = json_object_get(document, "warnings");
    if (json_array_size(warnings)) {
        g_string_append(html, "<h2>Warnings</h2>\n<ul>\n");
        for (size_t i = 0; i < json_array_size(warnings); i++)
            wl_html_append_element(html, "li", json_string_value(json_array_get(warnings, i)));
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
