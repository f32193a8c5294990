/* A study's results for people: a table, and the lines around it. */
#pragma once
#include "report/table.h"

WlTable *wl_summary_table(const json_t *document);

/* Sentences that help to read the table. */
GPtrArray *wl_summary_notes(const json_t *document);

/* All of it for a terminal, with the per-rank and per-pair lists if the rows have them. */
char *wl_summary_text(const json_t *document);
