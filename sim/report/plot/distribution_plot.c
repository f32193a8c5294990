#include "report/plot/distribution_plot.h"

#include <math.h>

#include "base/median.h"
#include "report/plot/scatter_plot.h"

struct WlDistributionPlot {
    WlAxis values;
    char *share_name;
    GPtrArray *names;
    GPtrArray *samples; /* for each name, an array of double */
};

WlDistributionPlot *wl_distribution_plot_new(WlAxis values, const char *things)
{
    WlDistributionPlot *plot = g_new0(WlDistributionPlot, 1);
    plot->values = values;
    plot->values.name = g_intern_string(values.name);
    plot->share_name = g_strdup_printf("%s at or below that", things);
    plot->names = g_ptr_array_new_with_free_func(g_free);
    plot->samples = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return plot;
}

void wl_distribution_plot_free(WlDistributionPlot *plot)
{
    g_ptr_array_unref(plot->names);
    g_ptr_array_unref(plot->samples);
    g_free(plot->share_name);
    g_free(plot);
}

void wl_distribution_plot_add(WlDistributionPlot *plot, const char *series, double value)
{
    guint index = plot->names->len;
    if (!isfinite(value))
        return;
    if (!g_ptr_array_find_with_equal_func(plot->names, series, g_str_equal, &index)) {
        g_ptr_array_add(plot->names, g_strdup(series));
        g_ptr_array_add(plot->samples, g_array_new(FALSE, FALSE, sizeof(double)));
    }
    g_array_append_vals(plot->samples->pdata[index], &value, 1);
}

/* Steps too small to see are joined, so that a million samples make a small file. */
static void add_curve(WlScatterPlot *curves, const char *name, GArray *samples)
{
    const double finest = 0.002;
    g_array_sort(samples, wl_compare_doubles);
    const double *values = &g_array_index(samples, double, 0);
    guint count = samples->len;
    wl_scatter_plot_series(curves, name, WL_JOIN_CURVE, NULL, NULL);
    for (guint passed = 1, drawn = 0; passed <= count; passed++) {
        if (passed > 1 && passed - drawn < finest * (count - passed))
            continue;
        wl_scatter_plot_add(curves, name,
                            (WlDot){.x = values[passed - 1], .y = (double)drawn / count});
        wl_scatter_plot_add(curves, name,
                            (WlDot){.x = values[passed - 1], .y = (double)passed / count});
        drawn = passed;
    }
}

WlPicture wl_distribution_plot_draw(const WlDistributionPlot *plot, const char *title,
                                    const char *subtitle)
{
    WlAxis up = {plot->share_name, WL_CELL_PERCENT, WL_SCALE_FROM_ZERO};
    g_autoptr(WlScatterPlot) curves = wl_scatter_plot_new(plot->values, up);
    for (guint i = 0; i < plot->names->len; i++)
        add_curve(curves, plot->names->pdata[i], plot->samples->pdata[i]);
    return wl_scatter_plot_draw(curves, title, subtitle);
}
