/* The few sentences that open a page, worked out from its rows. The terminal does not get them. */
#pragma once
#include "report/sheet.h"

/* For the document of a study. `subject` heads the first sentence, and may be NULL. */
void wl_sheet_answer_study(WlSheet *sheet, const json_t *document, const char *subject);

/* How far the rows that have an `error` are from their measurements; nothing if none has. */
void wl_sheet_answer_errors(WlSheet *sheet, const json_t *rows);

void wl_sheet_answer_explanation(WlSheet *sheet, const json_t *document);
void wl_sheet_answer_inspection(WlSheet *sheet, const json_t *document);
