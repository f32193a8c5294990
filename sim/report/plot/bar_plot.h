/* Stacked bars, one below another. */
#pragma once
#include "report/plot/canvas.h"

#define WL_BAR_PARTS 8

typedef struct {
    const char *name; /* NULL after the last; "" for none in the legend */
    guint32 colour;
} WlBarPart;

typedef struct WlBarPlot WlBarPlot;

/* Borrows the parts. */
WlBarPlot *wl_bar_plot_new(const WlBarPart *parts, WlQuantity quantity);
void wl_bar_plot_free(WlBarPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlBarPlot, wl_bar_plot_free)

/* Starts a panel, which has its own scale. Bars go in the last one. With `as_shares`, every bar
 * is as long as the others. */
void wl_bar_plot_add_panel(WlBarPlot *plot, const char *heading, gboolean as_shares);

/* Takes a value for each part. A bar of another family than the one before is set apart from it. */
void wl_bar_plot_add(WlBarPlot *plot, const char *label, const char *family, const double *parts);

/* Marks a measured value on the bar that was added last. */
void wl_bar_plot_mark(WlBarPlot *plot, double value, gboolean fitted);

WlPicture wl_bar_plot_draw(const WlBarPlot *plot, const char *title, const char *subtitle);
