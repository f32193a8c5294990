/* Measured points against size with their predicted lines, and all points against each other. */
#include <math.h>

#include "report/labels.h"
#include "report/measured/validation.h"
#include "report/plot/scatter_plot.h"

enum { MOST_PLOTS = 24 };

static const WlAxis SIZE = {"message size", WL_CELL_BYTES, WL_SCALE_LOG};
static const WlAxis RANKS = {"ranks", WL_CELL_COUNT, WL_SCALE_AUTO};
static const WlAxis TIME = {"time", WL_CELL_MICROSECONDS, WL_SCALE_LOG};
static const WlAxis RATE = {"bandwidth", WL_CELL_MEGABYTES_A_SECOND, WL_SCALE_LOG};

typedef struct {
    const char *subtitle, *other, *other_name;
} Style;

static WlDotKind kind_of(const json_t *row)
{
    return json_is_true(json_object_get(row, "fitted")) ? WL_DOT_FITTED : WL_DOT_MEASURED;
}

static gboolean is_barrier(const json_t *row)
{
    return g_str_has_suffix(wl_row_text(row, "benchmark"), "barrier");
}

/* A time as the plot shows it: as it is, or as a rate. */
static double shown(const json_t *row, double time, gboolean as_rate)
{
    return as_rate ? wl_row_number(row, "measured_MBps") * wl_row_number(row, "measured_us") / time
                   : time;
}

static void add_row(WlScatterPlot *plot, const json_t *row, const Style *style, gboolean as_rate)
{
    const char *name = wl_row_text(row, is_barrier(row) ? "test" : "series");
    double x = wl_row_number(row, is_barrier(row) ? "ranks" : "bytes");
    double measured = shown(row, wl_row_number(row, "measured_us"), as_rate);
    double spread = 1 + fmax(wl_row_number(row, "spread"), 0);
    wl_scatter_plot_series(plot, name, WL_JOIN_CURVE, name, "simulated");
    wl_scatter_plot_add(plot, name,
                        (WlDot){.x = x, .y = shown(row, wl_row_number(row, "time_us"), as_rate)});
    wl_scatter_plot_add(plot, name,
                        (WlDot){x, measured, .y_low = measured / spread,
                                .y_high = measured * spread, .kind = kind_of(row)});
    if (!style->other)
        return;
    g_autofree char *second = g_strconcat(name, ", ", style->other_name, NULL);
    wl_scatter_plot_series(plot, second, WL_JOIN_CURVE, name, style->other_name);
    wl_scatter_plot_add(
        plot, second, (WlDot){.x = x, .y = shown(row, wl_row_number(row, style->other), as_rate)});
}

static void add_plot(GArray *figures, const json_t *rows, guint part, const Style *style)
{
    const json_t *first = json_array_get(rows, 0);
    const char *benchmark = wl_row_text(first, "benchmark");
    gboolean as_rate = TRUE;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        as_rate &= !wl_row_number(row, "bytes") || wl_row_number(row, "measured_MBps") > 0;
    }
    as_rate &= wl_rows_reach(rows, "measured_MBps");
    g_autoptr(WlScatterPlot) plot =
        wl_scatter_plot_new(is_barrier(first) ? RANKS : SIZE, as_rate ? RATE : TIME);
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_row(plot, json_array_get(rows, i), style, as_rate);
    g_autofree char *name =
        part ? g_strdup_printf("%s-%u", benchmark, part + 1) : g_strdup(benchmark);
    g_autofree char *title = g_strconcat(benchmark, ": measured points and simulated lines", NULL);
    wl_figures_add(figures, g_strdelimit(name, "_", '-'), title,
                   wl_scatter_plot_draw(plot, title, style->subtitle));
}

/* A plot holds as many series as there are colours. */
static void add_benchmark(GArray *figures, const json_t *rows, const Style *style)
{
    g_autoptr(json_t) some = json_array();
    guint part = 0;
    for (size_t i = 0, series = 1; i < json_array_size(rows) && figures->len < MOST_PLOTS; i++) {
        const json_t *next = json_array_get(rows, i + 1);
        json_array_append(some, json_array_get(rows, i));
        if (next && !is_barrier(next) &&
            strcmp(wl_row_text(next, "series"), wl_row_text(json_array_get(rows, i), "series")) !=
                0)
            series++;
        if (!next || series > WL_SERIES_COLOURS) {
            add_plot(figures, some, part++, style);
            json_array_clear(some);
            series = 1;
        }
    }
}

void wl_figures_add_measured(GArray *figures, const json_t *rows, const char *subtitle,
                             const char *other, const char *other_name)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (char *)"benchmark");
    g_autoptr(json_t) by_benchmark = wl_results_group(rows, keys);
    for (void *at = json_object_iter(by_benchmark); at;
         at = json_object_iter_next(by_benchmark, at))
        add_benchmark(figures, json_object_iter_value(at), &(Style){subtitle, other, other_name});
}

static void add_parity(GArray *figures, const json_t *rows, const char *system)
{
    static const char title[] = "Predicted against measured time";
    g_autoptr(WlScatterPlot) plot =
        wl_scatter_plot_new((WlAxis){"measured", WL_CELL_MICROSECONDS, WL_SCALE_LOG},
                            (WlAxis){"predicted", WL_CELL_MICROSECONDS, WL_SCALE_LOG});
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (g_strcmp0(wl_row_text(row, "flag"), "sends-nothing") != 0)
            wl_scatter_plot_add(plot, wl_row_text(row, "benchmark"),
                                (WlDot){wl_row_number(row, "measured_us"),
                                        wl_row_number(row, "time_us"), .kind = kind_of(row)});
    }
    wl_scatter_plot_rule(plot, NAN, NAN, "no error");
    wl_figures_add(figures, "parity", title, wl_scatter_plot_draw(plot, title, system));
}

GArray *wl_validation_figures(const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    const char *system = wl_row_text(json_array_get(rows, 0), "system");
    GArray *figures = wl_figures_new();
    add_parity(figures, rows, system);
    wl_figures_add_measured(figures, rows, system, NULL, NULL);
    return figures;
}
