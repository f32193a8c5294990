/* Bars on one scale, one below another, each with a note and perhaps a whisker. A bar may be
 * negative. All text is copied. */
#pragma once
#include "report/plot/axis.h"
#include "report/plot/canvas.h"

typedef struct {
    const char *label, *note;
    double value;
    double low, high; /* the whisker, drawn where low is below high */
    guint32 colour;
} WlInterval;

typedef struct WlIntervalPlot WlIntervalPlot;

WlIntervalPlot *wl_interval_plot_new(WlAxis axis);
void wl_interval_plot_free(WlIntervalPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlIntervalPlot, wl_interval_plot_free)

void wl_interval_plot_add_heading(WlIntervalPlot *plot, const char *heading);
void wl_interval_plot_add(WlIntervalPlot *plot, WlInterval bar);

WlPicture wl_interval_plot_draw(const WlIntervalPlot *plot, const char *title,
                                const char *subtitle);
