#include "report/study/study_figures.h"

#include <math.h>
#include <string.h>

#include "report/plot/bar_plot.h"
#include "report/plot/line_plot.h"
#include "report/study/columns.h"
#include "report/study/gpcnet.h"
#include "report/study/offered_load.h"
#include "report/study/results.h"
#include "report/study/sweep_figures.h"

typedef struct {
    const json_t *rows;
    gboolean replays, has_one_size;
    const char *subtitle;
    const GPtrArray *label_keys, *family_keys;
} Source;

/* A bar for each row. `scale` turns the field's unit into the quantity's. */
static WlPicture draw_bars(const Source *source, const char *title, const char *key,
                           WlQuantity quantity, double scale)
{
    static const WlBarPart parts[] = {{"", WL_COMPUTE_COLOUR}, {NULL, 0}};
    g_autoptr(WlBarPlot) plot = wl_bar_plot_new(parts, quantity);
    double bytes = wl_row_number(json_array_get(source->rows, 0), "bytes");
    g_autofree char *size = bytes > 0 ? wl_quantity_format(bytes, WL_QUANTITY_BYTES) : g_strdup("");
    wl_bar_plot_add_panel(plot, size, FALSE);
    for (size_t i = 0; i < json_array_size(source->rows); i++) {
        const json_t *row = json_array_get(source->rows, i);
        g_autofree char *label = wl_results_label(row, source->label_keys);
        g_autofree char *family = wl_results_label(row, source->family_keys);
        wl_bar_plot_add(plot, label, family, &(double){fmax(0, scale * wl_row_number(row, key))});
    }
    return wl_bar_plot_draw(plot, title, source->subtitle);
}

static WlFigure against_size(const Source *source, const char *name, const char *title,
                             const char *key, WlQuantity quantity)
{
    /* Microseconds to picoseconds, and megabytes to bytes, are both a million. */
    double scale = quantity == WL_QUANTITY_NUMBER ? 1 : 1e6;
    gboolean is_share = wl_column_of(key).style == WL_CELL_PERCENT;
    g_autofree char *with_unit = g_strconcat(title, is_share ? " (%)" : "", NULL);
    if (source->has_one_size)
        return (WlFigure){name, title,
                          draw_bars(source, with_unit, key, quantity, is_share ? 100 : scale)};
    g_autoptr(WlLinePlot) plot = wl_line_plot_new(quantity);
    wl_line_plot_name_values(plot, wl_column_of(key).heading);
    if (is_share)
        wl_line_plot_set_linear(plot, TRUE);
    for (size_t i = 0; i < json_array_size(source->rows); i++) {
        const json_t *row = json_array_get(source->rows, i);
        const json_t *sizes = json_object_get(row, "by_size");
        g_autofree char *label = wl_results_label(row, source->label_keys);
        g_autofree char *family = wl_results_label(row, source->family_keys);
        for (size_t j = 0; j < (sizes ? json_array_size(sizes) : 1); j++) {
            const json_t *point = sizes ? json_array_get(sizes, j) : row;
            wl_line_plot_add(plot, label, family, json_string_value(json_object_get(row, "load")),
                             wl_row_number(point, "bytes"), wl_row_number(point, key) * scale);
        }
    }
    return (WlFigure){name, title, wl_line_plot_draw(plot, title, source->subtitle)};
}

guint32 wl_figures_colour(const char *key, guint place)
{
    static const WlBarPart usual[] = {
        {"compute_us", WL_COMPUTE_COLOUR},   {"cpu_overhead_us", WL_OVERHEAD_COLOUR},
        {"cpu_user_us", WL_OVERHEAD_COLOUR}, {"cpu_kernel_us", WL_KERNEL_COLOUR},
        {"cpu_wait_us", WL_WAIT_COLOUR},     {"cpu_spinning_us", WL_WAIT_COLOUR},
        {"cpu_asleep_us", WL_ASLEEP_COLOUR}, {"cpu_stolen_us", WL_STOLEN_COLOUR},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(usual); i++)
        if (strcmp(usual[i].name, key) == 0)
            return usual[i].colour;
    return wl_series_colour(place);
}

/* Takes all of a replay's rows, or a benchmark's rows of that size. */
static void add_panel(const Source *source, WlBarPlot *plot, const char *const *keys, double bytes,
                      gboolean as_shares)
{
    g_autofree char *size =
        source->replays ? g_strdup("") : wl_quantity_format(bytes, WL_QUANTITY_BYTES);
    wl_bar_plot_add_panel(plot, as_shares ? "As shares" : size, as_shares);
    for (size_t i = 0; i < json_array_size(source->rows); i++) {
        const json_t *row = json_array_get(source->rows, i);
        if (!source->replays && wl_row_number(row, "bytes") != bytes)
            continue;
        double parts[WL_BAR_PARTS] = {0};
        for (gsize part = 0; keys[part]; part++)
            parts[part] = json_number_value(json_object_get(row, keys[part])) * WL_MICROSECOND;
        g_autofree char *label = wl_results_label(row, source->label_keys);
        g_autofree char *family = wl_results_label(row, source->family_keys);
        wl_bar_plot_add(plot, label, family, parts);
    }
}

static WlFigure cpu_time(const Source *source)
{
    WlExtremes sizes = wl_rows_extremes(source->rows, "bytes");
    g_autoptr(GArray) columns = wl_columns_new();
    wl_columns_add_cpu(columns, source->rows);
    WlBarPart parts[WL_BAR_PARTS + 1] = {{NULL, 0}};
    const char *keys[WL_BAR_PARTS + 1] = {NULL};
    for (guint i = 0; i < columns->len; i++) {
        keys[i] = g_array_index(columns, WlColumn, i).key;
        parts[i] = (WlBarPart){wl_column_of(keys[i]).heading, wl_figures_colour(keys[i], i)};
    }
    g_autoptr(WlBarPlot) plot = wl_bar_plot_new(parts, WL_QUANTITY_TIME);
    add_panel(source, plot, keys, sizes.least, FALSE);
    /* A loaded run can be so much longer that an idle one's parts would not show. */
    add_panel(source, plot, keys, sizes.most, source->replays || sizes.most == sizes.least);
    const char *title = source->replays ? "CPU time of the mean rank"
                                        : "CPU time of the mean rank, for one operation";
    return (WlFigure){"cpu", title, wl_bar_plot_draw(plot, title, source->subtitle)};
}

static WlFigure critical_path(const Source *source)
{
    static const WlBarPart parts[] = {{"compute", WL_COMPUTE_COLOUR},
                                      {"overhead", WL_OVERHEAD_COLOUR},
                                      {"latency", WL_WAIT_COLOUR},
                                      {"transfer", 0x009e73},
                                      {"queueing", 0xcc79a7},
                                      {"stolen", WL_STOLEN_COLOUR},
                                      {NULL, 0}};

    static const char title[] = "The critical path";
    g_autoptr(WlBarPlot) plot = wl_bar_plot_new(parts, WL_QUANTITY_TIME);
    add_panel(source, plot, WL_CRITICAL_PATH_KEYS, 0, FALSE);
    add_panel(source, plot, WL_CRITICAL_PATH_KEYS, 0, TRUE);
    return (WlFigure){"critical-path", title, wl_bar_plot_draw(plot, title, source->subtitle)};
}

static void add_figure(GArray *figures, WlFigure figure)
{
    g_array_append_val(figures, figure);
}

static void add_benchmarks(const Source *source, GArray *figures)
{
    static const struct {
        const char *name, *title, *key;
        WlQuantity quantity;
    } plots[] = {
        {"latency", "Mean time of one operation", "time_us", WL_QUANTITY_TIME},
        {"bandwidth", "Bandwidth", "bandwidth_MBps", WL_QUANTITY_RATE},
        {"slowdown", "Time over that of the idle machine", "slowdown", WL_QUANTITY_NUMBER},
        {"overlap", "Share of the operation that overlaps with compute", "overlap",
         WL_QUANTITY_NUMBER},
        {"useful-work", "Share of the time that goes to useful work", "useful_work",
         WL_QUANTITY_NUMBER},
        {"message-rate", "Messages a second", "messages_per_s", WL_QUANTITY_NUMBER},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(plots); i++)
        if (wl_rows_reach(source->rows, plots[i].key))
            add_figure(figures, against_size(source, plots[i].name, plots[i].title, plots[i].key,
                                             plots[i].quantity));
    add_figure(figures, cpu_time(source));
}

static void add_replays(const Source *source, GArray *figures)
{
    static const char slower[] = "Run time over that of the idle machine";
    add_figure(figures, cpu_time(source));
    if (json_is_number(json_object_get(json_array_get(source->rows, 0), "critical_compute_us")))
        add_figure(figures, critical_path(source));
    if (wl_rows_reach(source->rows, "slowdown"))
        wl_figures_add(figures, "slowdown", slower,
                       draw_bars(source, slower, "slowdown", WL_QUANTITY_NUMBER, 1));
    add_figure(figures, against_size(source, "latency", "Mean latency of the run's messages",
                                     "time_us", WL_QUANTITY_TIME));
    add_figure(figures,
               against_size(source, "bandwidth", "Bandwidth that the run's messages achieved",
                            "bandwidth_MBps", WL_QUANTITY_RATE));
}

static void add_runs(GArray *figures, const json_t *document)
{
    g_autofree char *subtitle = wl_results_heading(document);
    g_autoptr(GPtrArray) label_keys = wl_results_differing_inputs(document, "system", NULL);
    g_autoptr(GPtrArray) family_keys = wl_results_differing_inputs(document, "system", "load");
    gboolean replays = wl_results_are_replays(document);
    Source source = {json_object_get(document, "rows"),
                     replays,
                     !replays && !wl_results_differ(document, "bytes"),
                     subtitle,
                     label_keys,
                     family_keys};
    wl_figures_add_sweeps(figures, document);
    if (replays)
        add_replays(&source, figures);
    else
        add_benchmarks(&source, figures);
}

GArray *wl_study_figures(const json_t *document)
{
    GArray *figures = wl_figures_new();
    if (wl_results_have(document, "offered_load"))
        wl_figures_add_offered_load(figures, document);
    else if (wl_results_have(document, "victim_nodes"))
        wl_figures_add_victims(figures, document);
    else
        add_runs(figures, document);
    return figures;
}
