#include "report/study/sweep_figures.h"

#include <math.h>
#include <string.h>

#include "report/inputs.h"
#include "report/labels.h"
#include "report/plot/distribution_plot.h"
#include "report/plot/heat_map.h"
#include "report/plot/scatter_plot.h"
#include "report/table.h"

enum {
    MOST_SWEEPS = 4,
    MOST_POINTS = 5000,
    MOST_SIZES = 3,
    MOST_LINES = 14,
    FEWEST_VALUES = 3,
    MOST_CELLS = 64,
    MOST_TICKED = 16
};

typedef struct {
    const json_t *rows;
    const GPtrArray *keys; /* the inputs that differ, the size among them */
    const char *subtitle;
    const char *what; /* is timed */
} Sweep;

static gboolean is_number(const Sweep *sweep, const char *key)
{
    WlQuantity quantity = WL_QUANTITY_NUMBER;
    return strcmp(key, "seed") != 0 && wl_input_find_quantity(sweep->rows, key, &quantity);
}

/* Leaves out up to two keys, and perhaps all numbers but the size. */
static GPtrArray *other_keys(const Sweep *sweep, const char *key, const char *second,
                             gboolean with_numbers)
{
    GPtrArray *others = g_ptr_array_new();
    for (guint i = 0; i < sweep->keys->len; i++) {
        char *other = sweep->keys->pdata[i];
        if (g_strcmp0(other, key) != 0 && g_strcmp0(other, second) != 0 &&
            (with_numbers || strcmp(other, "bytes") == 0 ||
             (!is_number(sweep, other) && strcmp(other, "seed") != 0)))
            g_ptr_array_add(others, other);
    }
    return others;
}

/* The system stands for a series that nothing else names. */
static char *name_series(const json_t *row, const GPtrArray *keys)
{
    return keys->len ? wl_results_label(row, keys) : g_strdup(wl_row_text(row, "system"));
}

/* A time axis starts at 0, so that a small change looks small. */
static WlScatterPlot *begin_plot(const json_t *rows, const char *key, WlCellStyle style)
{
    WlExtremes times = wl_rows_extremes(rows, "time_us");
    WlScatterPlot *plot = wl_scatter_plot_new(
        (WlAxis){wl_input_axis_name(key), style, WL_SCALE_AUTO},
        (WlAxis){"time", WL_CELL_MICROSECONDS,
                 times.most >= 8 * times.least ? WL_SCALE_AUTO : WL_SCALE_FROM_ZERO});
    if (wl_input_count_values(rows, key) <= MOST_TICKED)
        wl_scatter_plot_tick_at_points(plot);
    return plot;
}

/* Of many sizes, only the smallest and the largest. */
static json_t *thin_sizes(const json_t *rows)
{
    WlExtremes sizes = wl_rows_extremes(rows, "bytes");
    json_t *kept = json_array();
    gboolean are_few = wl_input_count_values(rows, "bytes") <= MOST_SIZES;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        double bytes = wl_row_number(json_array_get(rows, i), "bytes");
        if (are_few || bytes == sizes.least || bytes == sizes.most)
            json_array_append(kept, json_array_get(rows, i));
    }
    return kept;
}

/* Lines, or where they would be too many or too short, a cloud of points over the other numbers. A
 * value that is no number, such as a mode of progress among intervals, is a level. */
static WlPicture draw_sweep(const Sweep *sweep, const char *key, const char *title)
{
    g_autoptr(json_t) rows = thin_sizes(sweep->rows);
    g_autoptr(GPtrArray) all = other_keys(sweep, key, NULL, TRUE);
    g_autoptr(json_t) lines = wl_results_group(rows, all);
    gboolean is_joined = json_object_size(lines) <= MIN(MOST_LINES, json_array_size(rows) / 2);
    g_autoptr(GPtrArray) names = other_keys(sweep, key, NULL, is_joined);
    g_autoptr(GPtrArray) families = other_keys(sweep, key, "load", is_joined);
    WlQuantity quantity = WL_QUANTITY_NUMBER;
    double unit = 1;
    wl_input_find_quantity(rows, key, &quantity);
    g_autoptr(WlScatterPlot) plot = begin_plot(rows, key, wl_axis_style(quantity, &unit));
    size_t stride = (json_array_size(rows) - 1) / MOST_POINTS + 1;
    g_autofree char *thinned =
        stride > 1 ? g_strdup_printf("One run in %zu. %s", stride, sweep->subtitle) : NULL;
    for (int of_levels = 0; of_levels < 2; of_levels++) {
        for (size_t i = 0; i < json_array_size(rows); i += stride) {
            /* Its place in each stride moves on, so that no input that steps as often is lost. */
            const json_t *row = json_array_get(rows, i + i / stride % stride);
            double x = wl_input_number(json_object_get(row, key), quantity) / unit;
            if (!row || (isnan(x) != 0) != of_levels)
                continue;
            g_autofree char *family = wl_results_label(row, families);
            g_autofree char *label = name_series(row, names);
            g_autofree char *level = of_levels ? wl_json_plain(json_object_get(row, key)) : NULL;
            g_autofree char *name = g_strjoin(", ", label, level, NULL);
            g_autofree char *variant = g_strjoin(", ", wl_row_text(row, "load"), level, NULL);
            wl_scatter_plot_series(plot, name, is_joined ? WL_JOIN_LINE : WL_JOIN_NONE, family,
                                   variant);
            wl_scatter_plot_add(plot, name,
                                (WlDot){x, wl_row_number(row, "time_us"),
                                        .y_low = wl_row_number(row, "ci_low_us"),
                                        .y_high = wl_row_number(row, "ci_high_us")});
        }
    }
    return wl_scatter_plot_draw(plot, title, thinned ? thinned : sweep->subtitle);
}

static void add_lines(const Sweep *sweep, GArray *figures)
{
    guint count = 0;
    for (guint i = 0; i < sweep->keys->len && count < MOST_SWEEPS; i++) {
        const char *key = sweep->keys->pdata[i];
        if (strcmp(key, "bytes") == 0 || !is_number(sweep, key))
            continue;
        g_autofree char *name = g_strdup_printf(count ? "sweep_%u" : "sweep", count + 1);
        g_autofree char *title =
            g_strdup_printf("The time of %s, against %s", sweep->what, wl_input_axis_name(key));
        wl_figures_add(figures, name, title, draw_sweep(sweep, key, title));
        count++;
    }
}

static void add_heat_map(const Sweep *sweep, GArray *figures)
{
    const char *const *keys = (const char *const *)sweep->keys->pdata;
    for (guint i = 0; i < 2; i++) {
        guint values = sweep->keys->len == 2 ? wl_input_count_values(sweep->rows, keys[i]) : 0;
        if (values < FEWEST_VALUES || values > MOST_CELLS)
            return;
    }
    WlColumn down = wl_column_of(keys[0]);
    WlColumn across = wl_column_of(keys[1]);
    g_autoptr(WlHeatMap) map = wl_heat_map_new(
        down.heading, across.heading, (WlAxis){"time", WL_CELL_MICROSECONDS, WL_SCALE_AUTO});
    for (size_t i = 0; i < json_array_size(sweep->rows); i++) {
        const json_t *row = json_array_get(sweep->rows, i);
        g_autofree char *line = wl_row_format(row, down.key, down.style);
        g_autofree char *column = wl_row_format(row, across.key, across.style);
        wl_heat_map_set(map, line, column, wl_row_number(row, "time_us"));
    }
    g_autofree char *title = g_strconcat("The time of ", sweep->what, NULL);
    wl_figures_add(figures, "grid", title, wl_heat_map_draw(map, title, sweep->subtitle));
}

/* Of a number in each row, or of a list of them. Rows that differ only in their seed are pooled. */
static void add_distribution(const Sweep *sweep, GArray *figures, const char *things,
                             const char *field, const char *title)
{
    g_autoptr(GPtrArray) names = other_keys(sweep, "seed", NULL, TRUE);
    g_autoptr(WlDistributionPlot) plot =
        wl_distribution_plot_new((WlAxis){"time", WL_CELL_MICROSECONDS, WL_SCALE_AUTO}, things);
    for (size_t i = 0; i < json_array_size(sweep->rows); i++) {
        const json_t *row = json_array_get(sweep->rows, i);
        const json_t *list = json_object_get(row, field);
        g_autofree char *name = wl_results_label(row, names);
        wl_distribution_plot_add(plot, name, wl_row_number(row, field));
        for (size_t j = 0; j < json_array_size(list); j++)
            wl_distribution_plot_add(plot, name, json_number_value(json_array_get(list, j)));
    }
    wl_figures_add(figures, things, title, wl_distribution_plot_draw(plot, title, sweep->subtitle));
}

void wl_figures_add_sweeps(GArray *figures, const json_t *document)
{
    g_autofree char *subtitle = wl_results_subtitle(document);
    g_autoptr(GPtrArray) keys = wl_results_all_differing(document, NULL, NULL);
    Sweep sweep = {json_object_get(document, "rows"), keys, subtitle,
                   wl_results_are_replays(document) ? "the job" : "one operation"};
    add_lines(&sweep, figures);
    add_heat_map(&sweep, figures);
    if (wl_input_count_values(sweep.rows, "seed") >= FEWEST_VALUES)
        add_distribution(&sweep, figures, "seeds", "time_us", "How the time spreads over seeds");
    if (json_array_size(json_object_get(json_array_get(sweep.rows, 0), "rank_finish_us")))
        add_distribution(&sweep, figures, "ranks", "rank_finish_us", "When the ranks finish");
}
