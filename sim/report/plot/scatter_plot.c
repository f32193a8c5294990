#include <math.h>
#include <string.h>

#include "report/plot/scatter_state.h"

enum { MOST_SERIES = 28 };

static void clear_series(void *series)
{
    g_array_unref(((WlSeries *)series)->dots);
}

WlScatterPlot *wl_scatter_plot_new(WlAxis across, WlAxis up)
{
    WlScatterPlot *plot = g_new0(WlScatterPlot, 1);
    plot->across = wl_ruler_new(across);
    plot->up = wl_ruler_new(up);
    plot->series = g_array_new(FALSE, FALSE, sizeof(WlSeries));
    g_array_set_clear_func(plot->series, clear_series);
    plot->rules = g_array_new(FALSE, FALSE, sizeof(WlDot));
    plot->families = g_ptr_array_new();
    plot->variants = g_ptr_array_new();
    plot->strings = g_string_chunk_new(256);
    return plot;
}

void wl_scatter_plot_free(WlScatterPlot *plot)
{
    g_array_unref(plot->series);
    g_array_unref(plot->rules);
    g_ptr_array_unref(plot->families);
    g_ptr_array_unref(plot->variants);
    g_string_chunk_free(plot->strings);
    g_free(plot);
}

static char *keep(WlScatterPlot *plot, const char *text)
{
    return text ? g_string_chunk_insert_const(plot->strings, text) : NULL;
}

static guint number_of(GPtrArray *names, char *kept)
{
    guint index = names->len;
    if (!g_ptr_array_find(names, kept, &index))
        g_ptr_array_add(names, kept);
    return index;
}

static WlSeries *find_series(const WlScatterPlot *plot, const char *name)
{
    for (guint i = 0; i < plot->series->len; i++)
        if (strcmp(g_array_index(plot->series, WlSeries, i).name, name) == 0)
            return &g_array_index(plot->series, WlSeries, i);
    return NULL;
}

void wl_scatter_plot_series(WlScatterPlot *plot, const char *name, WlJoin join, const char *family,
                            const char *variant)
{
    if (find_series(plot, name))
        return;
    if (plot->series->len == MOST_SERIES) {
        plot->overflowed = TRUE;
        return;
    }
    WlPen pen = {number_of(plot->families, keep(plot, family ? family : name)),
                 variant ? number_of(plot->variants, keep(plot, variant)) : 0,
                 .has_line = join != WL_JOIN_NONE};
    WlSeries series = {keep(plot, name), join, pen, g_array_new(FALSE, FALSE, sizeof(WlDot))};
    g_array_append_val(plot->series, series);
}

void wl_scatter_plot_add(WlScatterPlot *plot, const char *series, WlDot dot)
{
    if (!wl_ruler_can_show(&plot->up, dot.y) ||
        !(isnan(dot.x) || wl_ruler_can_show(&plot->across, dot.x)))
        return;
    wl_scatter_plot_series(plot, series, WL_JOIN_NONE, NULL, NULL);
    WlSeries *own = find_series(plot, series);
    if (!own)
        return;
    if (dot.kind == WL_DOT_SIMULATED) {
        own->pen.has_markers |= !isnan(dot.x) && own->join != WL_JOIN_CURVE;
        own->pen.has_line |= isnan(dot.x);
    }
    dot.label = keep(plot, dot.label);
    g_array_append_val(own->dots, dot);
    wl_ruler_cover(&plot->across, dot.x);
    wl_ruler_cover(&plot->up, dot.y);
    if (dot.y_low < dot.y_high) {
        wl_ruler_cover(&plot->up, dot.y_low);
        wl_ruler_cover(&plot->up, dot.y_high);
    }
}

void wl_scatter_plot_rule(WlScatterPlot *plot, double x, double y, const char *label)
{
    WlDot rule = {x, y, .label = keep(plot, label)};
    g_array_append_val(plot->rules, rule);
    wl_ruler_cover(&plot->across, x);
    wl_ruler_cover(&plot->up, y);
}

void wl_scatter_plot_tick_at_points(WlScatterPlot *plot)
{
    plot->ticks_at_points = TRUE;
}
