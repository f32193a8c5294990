/* A plot's axis: its range, where a value lies along it, and its ticks. */
#pragma once
#include "base/units.h"
#include "report/cell.h"

typedef enum {
    WL_SCALE_AUTO, /* logarithmic if all values are above 0 and span a factor of 8, or linear */
    WL_SCALE_FROM_ZERO, /* linear */
    WL_SCALE_LOG,
} WlScale;

/* Values are in the style's unit, as in a row: microseconds, MB/s, dollars, a fraction. */
typedef struct {
    const char *name;
    WlCellStyle style;
    WlScale scale;
} WlAxis;

/* A value with its unit, as short as a tick wants: "20 us", "$1.5M", "4 KiB". */
char *wl_axis_format(double value, WlCellStyle style);

/* The style for a quantity, and how many of the quantity's unit make the style's. */
WlCellStyle wl_axis_style(WlQuantity quantity, double *unit);

typedef struct {
    WlAxis axis;
    double least, most; /* of the values; least > most while there is none */
    gboolean is_log;
    double low, high; /* the ends; logarithms if is_log */
    double from, to;  /* where those lie on the canvas */
} WlRuler;

/* The name is interned. */
WlRuler wl_ruler_new(WlAxis axis);

/* Whether the value is finite, and above 0 if the scale is WL_SCALE_LOG. */
gboolean wl_ruler_can_show(const WlRuler *ruler, double value);

/* Widens the range to a value, if it can be shown. */
void wl_ruler_cover(WlRuler *ruler, double value);

/* Chooses the scale and the ends, once all values are covered. */
void wl_ruler_fit(WlRuler *ruler, double from, double to);

double wl_ruler_place(const WlRuler *ruler, double value);

/* Round values, as doubles, at least `spacing` apart on the canvas. */
GArray *wl_ruler_ticks(const WlRuler *ruler, double spacing);
