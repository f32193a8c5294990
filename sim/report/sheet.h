/* An answer for people, on a terminal or a page: a title, the answer in a few sentences, and then
 * headings, lines and tables in the order given. A page also has plots, and ends with what the
 * answer rests on and the command that reproduces it. All text is plain, never markup. */
#pragma once
#include "base/config.h"
#include "report/plot/figures.h"
#include "report/table.h"

typedef struct WlSheet WlSheet;

WlSheet *wl_sheet_new(const char *title);
void wl_sheet_free(WlSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSheet, wl_sheet_free)

/* Adds a sentence or two to the answer, which follows the title whenever this is called. */
void wl_sheet_add_answer(WlSheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a sentence to the page's assumptions, unless it is there. See also report/basis.h. */
void wl_sheet_add_assumption(WlSheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The array in which report/basis.c lists the figures that went in. */
json_t *wl_sheet_inputs(WlSheet *sheet);

/* Sets the command that reproduces the page, unless it has one. */
void wl_sheet_set_command(WlSheet *sheet, const char *command);

/* While this is on, what is added is left off the terminal. */
void wl_sheet_keep_to_page(WlSheet *sheet, gboolean page_only);

/* Leaves the title off the terminal, which has shown it already. */
void wl_sheet_keep_title_to_page(WlSheet *sheet);

/* Has the page run sim/report/web/SCRIPT.js on this data, here. Keeps a reference to the data. */
void wl_sheet_add_widget(WlSheet *sheet, const char *script, json_t *data);

void wl_sheet_add_line(WlSheet *sheet, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A paragraph of prose. One that starts with a space is a command, and is shown as it is. On a
 * page, text between backquotes is code. */
void wl_sheet_add_paragraph(WlSheet *sheet, const char *text);

/* One for each string of a JSON array, or for each text of a scenario's setting. Either may be
 * NULL. */
void wl_sheet_add_paragraphs(WlSheet *sheet, const json_t *texts);
void wl_sheet_add_written(WlSheet *sheet, const WlConfig *texts);

void wl_sheet_add_heading(WlSheet *sheet, const char *text);

/* Marks where on a page the figure of that name goes. Others go before the first table. */
void wl_sheet_place_figure(WlSheet *sheet, const char *name);

/* Adds a table of these rows, and returns it to be given columns. `heading` may be NULL. */
WlTable *wl_sheet_add_table(WlSheet *sheet, const char *heading, json_t *rows);

/* The same, with a column for each of these inputs to begin with. */
WlTable *wl_sheet_add_keyed_table(WlSheet *sheet, const char *heading, json_t *rows,
                                  const GPtrArray *keys);

/* The same for a list whose entries are lists of the columns' values. Does nothing if it is empty.
 */
void wl_sheet_add_list(WlSheet *sheet, const char *heading, const json_t *list,
                       const WlColumn *columns, gsize count);

/* A table of pairs, as wl_json_pairs() lists them. */
void wl_sheet_add_pairs(WlSheet *sheet, const char *heading, const json_t *pairs);

char *wl_sheet_text(const WlSheet *sheet);
