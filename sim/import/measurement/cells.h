/* A line of CSV, as programs and spreadsheets write it. */
#pragma once
#include <glib.h>

/* The commonest of comma, semicolon and tab in a line; 0 if it has none. */
char wl_cells_delimiter(const char *line);

/* The cells, without their quotes and the spaces round them. */
GStrv wl_cells_split(const char *line, char delimiter);

/* A name in lower case with only its letters and digits, and u for micro, so that its
 * spellings compare equal. */
char *wl_name_squeeze(const char *name);
