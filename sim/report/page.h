/* A command's answer as one HTML page that needs no other file and no network. */
#pragma once
#include "report/plot/figures.h"
#include "report/sheet.h"

char *wl_page_html(const json_t *document, const WlSheet *sheet, const GArray *figures);

/* The names of the figures in such a page. */
GStrv wl_html_figure_names(const char *html);
