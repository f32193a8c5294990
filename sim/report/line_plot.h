/* A quantity against message size, on logarithmic axes, with the legend beside the data. */
#pragma once
#include "report/canvas.h"

typedef struct WlLinePlot WlLinePlot;

WlLinePlot *wl_line_plot_new(WlQuantity quantity);
void wl_line_plot_free(WlLinePlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlLinePlot, wl_line_plot_free)

/* Adds a point to the line with that label. Lines of one `family` share a colour, and those of one
 * `variant` a dash and a marker. A point that a logarithmic axis cannot show is left out. */
void wl_line_plot_add(WlLinePlot *plot, const char *label, const char *family, const char *variant,
                      double bytes, double value);

WlPicture wl_line_plot_draw(const WlLinePlot *plot, const char *title, const char *subtitle);
