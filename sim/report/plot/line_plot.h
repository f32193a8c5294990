/* A quantity against message size or another input, as lines. */
#pragma once
#include "report/plot/canvas.h"

typedef struct WlLinePlot WlLinePlot;

WlLinePlot *wl_line_plot_new(WlQuantity quantity);
void wl_line_plot_free(WlLinePlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlLinePlot, wl_line_plot_free)

/* Both axes are logarithmic, and the one across is message size, unless these come before the first
 * point. Another axis across is logarithmic if its values call for that. Names are borrowed. */
void wl_line_plot_set_across(WlLinePlot *plot, const char *name, WlQuantity quantity);
void wl_line_plot_name_values(WlLinePlot *plot, const char *name);
void wl_line_plot_set_linear(WlLinePlot *plot, gboolean as_percent);

/* Adds a point to the line with that label. Lines of one `family` share a colour, and those of one
 * `variant` a dash. A point that a logarithmic axis cannot show is left out.
 * With NAN for x, the value is drawn as a level across the plot. */
void wl_line_plot_add(WlLinePlot *plot, const char *label, const char *family, const char *variant,
                      double x, double value);

/* Adds a measured point, in the colour of the line with that label. */
void wl_line_plot_mark(WlLinePlot *plot, const char *label, double x, double value,
                       gboolean fitted);

WlPicture wl_line_plot_draw(const WlLinePlot *plot, const char *title, const char *subtitle);
