/* How the values of a few series are distributed: the share at or below each. */
#pragma once
#include "report/plot/axis.h"
#include "report/plot/canvas.h"

typedef struct WlDistributionPlot WlDistributionPlot;

/* `things` is what is counted: "seeds", "ranks". */
WlDistributionPlot *wl_distribution_plot_new(WlAxis values, const char *things);
void wl_distribution_plot_free(WlDistributionPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlDistributionPlot, wl_distribution_plot_free)

/* Adds a sample, in any order. One that is not finite is left out. */
void wl_distribution_plot_add(WlDistributionPlot *plot, const char *series, double value);

WlPicture wl_distribution_plot_draw(const WlDistributionPlot *plot, const char *title,
                                    const char *subtitle);
