/* Points on two axes, in series that may be joined: the ground of line and distribution plots too.
 * All text is copied. What an axis cannot show is left out. */
#pragma once
#include "report/plot/axis.h"
#include "report/plot/canvas.h"

typedef struct WlScatterPlot WlScatterPlot;

WlScatterPlot *wl_scatter_plot_new(WlAxis across, WlAxis up);
void wl_scatter_plot_free(WlScatterPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlScatterPlot, wl_scatter_plot_free)

typedef enum {
    WL_JOIN_NONE,
    WL_JOIN_LINE,  /* from left to right */
    WL_JOIN_STEPS, /* level, and then up or down to the next point: a Pareto front */
    WL_JOIN_CURVE, /* a line without markers */
} WlJoin;

/* Starts a series, unless it exists. Those of one `family` share a colour, and those of one
 * `variant` a dash; NULL gives a colour of its own, and a solid line. One named "" has no key. */
void wl_scatter_plot_series(WlScatterPlot *plot, const char *name, WlJoin join, const char *family,
                            const char *variant);

typedef enum { WL_DOT_SIMULATED, WL_DOT_MEASURED, WL_DOT_FITTED } WlDotKind;

typedef struct {
    double x, y; /* NAN for x draws a level across the plot, or a measured mark in its middle */
    double y_low, y_high; /* an error bar, drawn where low is below high */
    const char *label;    /* or NULL; shown where it covers nothing, earliest first */
    WlDotKind kind;       /* measured dots are never joined */
} WlDot;

/* Adds a point. A new name starts a series that is not joined. */
void wl_scatter_plot_add(WlScatterPlot *plot, const char *series, WlDot dot);

/* A dashed line with a label: upright at x if y is NAN, level at y if x is, and y = x if both are.
 */
void wl_scatter_plot_rule(WlScatterPlot *plot, double x, double y, const char *label);

/* Makes the ticks across the points' own values, as suits a sweep. */
void wl_scatter_plot_tick_at_points(WlScatterPlot *plot);

WlPicture wl_scatter_plot_draw(const WlScatterPlot *plot, const char *title, const char *subtitle);
