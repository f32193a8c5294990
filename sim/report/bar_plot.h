/* CPU time as stacked bars: compute, overhead, wait and stolen. */
#pragma once
#include "report/canvas.h"

#define WL_BAR_PARTS 4

typedef struct WlBarPlot WlBarPlot;

WlBarPlot *wl_bar_plot_new(void);
void wl_bar_plot_free(WlBarPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlBarPlot, wl_bar_plot_free)

/* Starts a panel, which has its own scale. Bars go in the last one. With `as_shares`, every bar
 * is as long as the others. */
void wl_bar_plot_add_panel(WlBarPlot *plot, const char *heading, gboolean as_shares);

/* The parts are picoseconds. A bar of another family than the one before is set apart from it. */
void wl_bar_plot_add(WlBarPlot *plot, const char *label, const char *family,
                     const double parts[WL_BAR_PARTS]);

WlPicture wl_bar_plot_draw(const WlBarPlot *plot, const char *title, const char *subtitle);
