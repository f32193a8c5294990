/* The runs of a study that failed. The other reports are made without them, and then told. */
#pragma once
#include "report/sheet.h"
#include "study/study.h"

/* Appends to an array a row for each run that failed, with its inputs and the reason in `failed`,
 * and a null for each that has a result. */
void wl_failed_rows(const WlStudy *study, json_t *rows);

/* For the document of the runs that ended well. */
void wl_sheet_add_failures(WlSheet *sheet, const json_t *document, const json_t *failed);

/* Puts the rows in their places among the document's, or else after them. */
void wl_document_add_failures(json_t *document, const json_t *failed, gboolean at_the_end);
