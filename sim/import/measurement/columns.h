/* Which column of a CSV file holds what. Beside our own headings it knows those that people give
 * to tables of OSU's and IMB's results. */
#pragma once
#include <glib.h>

typedef enum {
    WL_COLUMN_BENCHMARK,
    WL_COLUMN_NODES,
    WL_COLUMN_PPN,
    WL_COLUMN_RANKS,
    WL_COLUMN_BYTES,
    WL_COLUMN_TIME,
    WL_COLUMN_TIME_MAX,
    WL_COLUMN_BANDWIDTH,
    WL_COLUMN_SUITE,
    WL_COLUMN_LIBRARY,
    WL_COLUMN_PROGRESS,
    WL_COLUMN_PATH,
    WL_COLUMN_MEMORY,
    WL_COLUMN_ALGORITHM,
    WL_COLUMN_RULE,
    WL_COLUMN_PLACEMENT,
    WL_COLUMN_LOAD,
    WL_COLUMN_SYSTEM,
    WL_COLUMN_MEASURED,
    WL_COLUMN_ROLES,
} WlColumnRole;

typedef struct {
    char delimiter;
    GStrv headings;
    int place[WL_COLUMN_ROLES];  /* -1 where there is no such column */
    char *unit[WL_COLUMN_ROLES]; /* of a size or a result, where its heading has a foreign one */
    const char *repeated;        /* a heading that stands twice, or NULL */
} WlCsvColumns;

/* Returns FALSE if the line is not a heading of measurements. Either way, clear the columns. */
gboolean wl_csv_columns_read(WlCsvColumns *columns, const char *line);
void wl_csv_columns_clear(WlCsvColumns *columns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WlCsvColumns, wl_csv_columns_clear)

static inline gboolean wl_csv_columns_have(const WlCsvColumns *columns, WlColumnRole role)
{
    return columns->place[role] >= 0;
}
