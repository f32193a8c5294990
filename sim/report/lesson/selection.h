/* Choosing rows of results by a list such as "sizes, far, bytes=4KiB, least time_us".
 *
 * A bare word is a part's name or a case's label. KEY=VALUE compares quantities where both are
 * such. "least FIELD" and "most FIELD" keep one of the rows that the rest leaves. */
#pragma once
#include "report/document.h"

/* Gives the places of the chosen rows, as guint, and fails if there are none. */
GArray *wl_rows_select(const json_t *rows, const char *selection, GError **error);
