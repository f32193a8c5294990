/* A study's results as one HTML page that needs no other file and no network. */
#pragma once
#include "report/figures.h"

char *wl_page_html(const json_t *document, const GArray *figures);
