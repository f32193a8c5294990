/* Which of a study's fields are worth a column. Each function adds WlColumn to an array, and leaves
 * out a field that is 0 in every row or that repeats another. */
#pragma once
#include "report/table.h"

GArray *wl_columns_new(void);
void wl_columns_add(GArray *columns, const char *key);

/* The time, and how it spreads over ranks and iterations. */
void wl_columns_add_times(GArray *columns, const json_t *rows);

/* A sentence that says what the column "large msgs" is; NULL if the columns lack it. */
char *wl_columns_explain_large(const GArray *columns, const json_t *rows);

/* Bandwidth, and what only some workloads have. */
void wl_columns_add_figures(GArray *columns, const json_t *rows);

/* The CPU buckets. Overhead and wait are split where there is kernel time or sleep. */
void wl_columns_add_cpu(GArray *columns, const json_t *rows);

void wl_table_add_columns(WlTable *table, const GArray *columns);
