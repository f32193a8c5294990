/* What the library chose in each run, and which rule chose it. */
#pragma once
#include "report/sheet.h"
#include "study/study.h"

/* Sets `algorithm`, `rule`, `protocol`, `transport`, `stand_in`, `retries` and the list `choices`.
 */
void wl_row_set_choices(json_t *row, const WlCase *one);

/* Adds a short table of the choices in a document's rows, and a line for each stand-in. Adds
 * nothing if they have none. */
void wl_sheet_add_choices(WlSheet *sheet, const json_t *document);
