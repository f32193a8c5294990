#include "report/plot/line_plot.h"

#include <math.h>

#include "report/plot/scatter_plot.h"

struct WlLinePlot {
    WlAxis across, up;
    double across_unit, up_unit; /* of each axis, in its quantity's */
    WlScatterPlot *scatter;      /* made with the first point */
};

WlLinePlot *wl_line_plot_new(WlQuantity quantity)
{
    WlLinePlot *plot = g_new0(WlLinePlot, 1);
    const char *name = quantity == WL_QUANTITY_TIME   ? "time"
                       : quantity == WL_QUANTITY_RATE ? "bandwidth"
                                                      : "";
    plot->across = (WlAxis){"message size", WL_CELL_BYTES, WL_SCALE_LOG};
    plot->across_unit = 1;
    plot->up = (WlAxis){name, wl_axis_style(quantity, &plot->up_unit), WL_SCALE_LOG};
    return plot;
}

void wl_line_plot_free(WlLinePlot *plot)
{
    g_clear_pointer(&plot->scatter, wl_scatter_plot_free);
    g_free(plot);
}

void wl_line_plot_set_across(WlLinePlot *plot, const char *name, WlQuantity quantity)
{
    plot->across = (WlAxis){name, wl_axis_style(quantity, &plot->across_unit), WL_SCALE_AUTO};
}

void wl_line_plot_name_values(WlLinePlot *plot, const char *name)
{
    plot->up.name = name;
}

void wl_line_plot_set_linear(WlLinePlot *plot, gboolean as_percent)
{
    plot->up.scale = WL_SCALE_FROM_ZERO;
    plot->up.style = as_percent ? WL_CELL_PERCENT : plot->up.style;
}

static WlScatterPlot *scatter_of(WlLinePlot *plot)
{
    if (!plot->scatter)
        plot->scatter = wl_scatter_plot_new(plot->across, plot->up);
    if (plot->across.scale == WL_SCALE_AUTO)
        wl_scatter_plot_tick_at_points(plot->scatter);
    return plot->scatter;
}

void wl_line_plot_add(WlLinePlot *plot, const char *label, const char *family, const char *variant,
                      double x, double value)
{
    if (isnan(value))
        return;
    wl_scatter_plot_series(scatter_of(plot), label, WL_JOIN_LINE, family, variant);
    wl_scatter_plot_add(plot->scatter, label,
                        (WlDot){.x = x / plot->across_unit, .y = value / plot->up_unit});
}

void wl_line_plot_mark(WlLinePlot *plot, const char *label, double x, double value, gboolean fitted)
{
    wl_scatter_plot_add(scatter_of(plot), label,
                        (WlDot){x / plot->across_unit, value / plot->up_unit,
                                .kind = fitted ? WL_DOT_FITTED : WL_DOT_MEASURED});
}

WlPicture wl_line_plot_draw(const WlLinePlot *plot, const char *title, const char *subtitle)
{
    g_autoptr(WlScatterPlot) empty = wl_scatter_plot_new(plot->across, plot->up);
    return wl_scatter_plot_draw(plot->scatter ? plot->scatter : empty, title, subtitle);
}
