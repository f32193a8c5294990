/* One value as people read it, in a table, a sentence or a label. */
#pragma once
#include "report/document.h"

typedef enum {
    WL_CELL_TEXT,
    WL_CELL_COUNT,
    WL_CELL_MICROSECONDS,
    WL_CELL_BYTES,
    WL_CELL_MEGABYTES_A_SECOND,
    WL_CELL_DOLLARS,
    WL_CELL_PERCENT, /* of a fraction */
    WL_CELL_RATIO,
    WL_CELL_DECIMAL,
    WL_CELL_DRAWING, /* text that draws something, which a page leaves to a plot */
    WL_CELL_MARGIN,  /* the top of an interval, as a share of the row's time_us above that */
    WL_CELL_ERROR,   /* a fraction, with its sign */
} WlCellStyle;

/* A value with its unit; "-" for null. Control characters in text become "?". */
char *wl_cell_format(const json_t *value, WlCellStyle style);

/* The same for a row's field, for a number, and for text, which need not be valid UTF-8. */
char *wl_row_format(const json_t *row, const char *key, WlCellStyle style);
char *wl_number_format(double number, WlCellStyle style);
char *wl_text_printable(const char *text);

/* On a terminal. */
int wl_text_width(const char *text);
