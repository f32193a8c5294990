/* A table of text cells, for people: aligned on a terminal, or as HTML. */
#pragma once
#include "report/cell.h"

typedef struct {
    const char *key;
    const char *heading;
    WlCellStyle style;
} WlColumn;

typedef struct WlTable WlTable;

/* Keeps a reference to the rows, a JSON array of objects. */
WlTable *wl_table_new(json_t *rows);
void wl_table_free(WlTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTable, wl_table_free)

/* Adds the columns that have a value in some row. */
void wl_table_add(WlTable *table, const WlColumn *columns, gsize count);
#define WL_TABLE_ADD(table, columns) wl_table_add(table, columns, G_N_ELEMENTS(columns))

/* The column for a field of a study's rows. Any other key, such as a swept one, is its own heading.
 */
WlColumn wl_column_of(const char *key);

/* Puts a heading above the columns that are added from now on. */
void wl_table_begin_group(WlTable *table, const char *heading);

/* On a terminal. */
int wl_table_width(const WlTable *table);

void wl_table_append_text(const WlTable *table, GString *text);
void wl_table_append_html(const WlTable *table, GString *html);
