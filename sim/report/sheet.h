/* An answer for people: a title, then lines and tables, for a terminal or a page. */
#pragma once
#include "report/table.h"

typedef struct WlSheet WlSheet;

WlSheet *wl_sheet_new(const char *title);
void wl_sheet_free(WlSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSheet, wl_sheet_free)

void wl_sheet_add_line(WlSheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a table of these rows, and returns it to be given columns. `heading` may be NULL. */
WlTable *wl_sheet_add_table(WlSheet *sheet, const char *heading, json_t *rows);

/* The same for a list whose entries are lists of the columns' values. Does nothing if it is empty.
 */
void wl_sheet_add_list(WlSheet *sheet, const char *heading, const json_t *list,
                       const WlColumn *columns, gsize count);

/* A table of pairs, as wl_json_pairs() lists them. */
void wl_sheet_add_pairs(WlSheet *sheet, const char *heading, const json_t *pairs);

char *wl_sheet_text(const WlSheet *sheet);
void wl_sheet_append_html(const WlSheet *sheet, GString *html);

/* Appends an element whose content is this text, and never markup. */
void wl_html_append_element(GString *html, const char *tag, const char *text);
