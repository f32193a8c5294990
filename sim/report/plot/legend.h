/* How series are told apart, and their key, which lies above the data and never on it. */
#pragma once
#include "report/plot/canvas.h"

/* Series of one family share a colour, and those of one variant a dash. The marker changes with
 * both, so that a plot also reads in grey. */
typedef struct {
    guint family, variant;
    gboolean has_line, has_markers;
} WlPen;

/* Sets the colour, the width and the dash. */
void wl_pen_take(cairo_t *canvas, WlPen pen);
void wl_pen_draw_marker(cairo_t *canvas, WlPen pen, double x, double y, double radius);

typedef enum { WL_KEY_PEN, WL_KEY_MEASURED, WL_KEY_FITTED, WL_KEY_SWATCH, WL_KEY_NOTE } WlKeyKind;

typedef struct {
    const char *name; /* borrowed */
    WlKeyKind kind;
    WlPen pen;
    guint32 colour; /* of a swatch */
} WlLegendKey;

/* A legend is an array of WlLegendKey. */
GArray *wl_legend_new(void);
void wl_legend_add_swatch(GArray *keys, const char *name, guint32 colour);

/* The legend starts under the titles, and wraps in columns. */
double wl_legend_height(const GArray *keys);
void wl_legend_draw(cairo_t *canvas, const GArray *keys);
