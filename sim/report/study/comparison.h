/* Setting rows beside each other: loads beside the idle machine, and cases beside the first. */
#pragma once
#include "report/sheet.h"

/* Sets `target` in each row to its `field` over that of its counterpart: the row whose `group` is
 * `base`, and which agrees with it in `keys`. It is null where there is none. */
void wl_rows_set_ratios(json_t *rows, const GPtrArray *keys, const char *group, const char *base,
                        const char *field, const char *target);

/* Adds a table with a line for each combination of `keys`, and these columns (WlColumn) for each
 * value of `group`. A single column is headed by that value alone. */
WlTable *wl_sheet_add_side_by_side(WlSheet *sheet, const json_t *rows, const GPtrArray *keys,
                                   const char *group, const GArray *columns);
