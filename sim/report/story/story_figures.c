/* The plots that a scenario's parts ask for. */
#include <math.h>
#include <string.h>

#include "report/inputs.h"
#include "report/labels.h"
#include "report/plot/bar_plot.h"
#include "report/plot/line_plot.h"
#include "report/story/story.h"
#include "report/study/study_figures.h"
#include "study/fields.h"

typedef struct {
    const json_t *view, *rows;
    WlChart chart;
    WlUnit unit;
    WlQuantity quantity;
    double scale; /* from the rows' unit to the quantity's */
    const char *subtitle;
} Plot;

static gboolean is_measured(const Plot *plot, const json_t *row, const char *field, double *value,
                            gboolean *fitted)
{
    *value = wl_row_number(row, wl_story_key("measured", field)) * plot->scale;
    *fitted = g_strcmp0(wl_row_text(row, wl_story_key("basis", field)), "fitted") == 0;
    return !isnan(*value);
}

static char *join(const char *first, const char *second)
{
    return g_strconcat(first, *first && *second ? ", " : "", second, NULL);
}

static void add_point(const Plot *plot, WlLinePlot *lines, const json_t *row, const char *family,
                      double x, const char *field)
{
    g_autofree char *level = isnan(x) ? wl_json_plain(json_object_get(row, plot->chart.x)) : NULL;
    const char *figure = plot->chart.y[1] || !*family ? wl_field_find(field, NULL)->heading : "";
    g_autofree char *variant = level ? join(figure, level) : g_strdup(figure);
    g_autofree char *label = join(family, variant);
    wl_line_plot_add(lines, label, family, variant, x, wl_row_number(row, field) * plot->scale);
    double measured = 0;
    gboolean fitted = FALSE;
    if (is_measured(plot, row, field, &measured, &fitted))
        wl_line_plot_mark(lines, label, x, measured, fitted);
}

static WlPicture draw_lines(const Plot *plot, WlQuantity across)
{
    const char *key = plot->chart.x;
    gboolean by_size = strcmp(key, "bytes") == 0;
    g_autoptr(WlLinePlot) lines = wl_line_plot_new(plot->quantity);
    if (!by_size)
        wl_line_plot_set_across(lines, wl_input_axis_name(key), across);
    if (!plot->chart.y[1])
        wl_line_plot_name_values(lines, wl_column_of(plot->chart.y[0]).heading);
    if (plot->unit == WL_UNIT_FRACTION)
        wl_line_plot_set_linear(lines, TRUE);
    g_autoptr(GPtrArray) keys = wl_results_all_differing(plot->view, "system", key);
    for (size_t i = 0; i < json_array_size(plot->rows); i++) {
        const json_t *row = json_array_get(plot->rows, i);
        double x = wl_input_number(json_object_get(row, key), across);
        g_autofree char *family = wl_results_label(row, keys);
        for (const char *const *field = plot->chart.y; *field; field++)
            add_point(plot, lines, row, family, x, *field);
    }
    return wl_line_plot_draw(lines, plot->chart.title, plot->subtitle);
}

static void add_bars(const Plot *plot, WlBarPlot *bars, const json_t *size)
{
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(plot->view, "system", NULL);
    gboolean in_families = keys->len > 1;
    for (size_t i = 0; i < json_array_size(plot->rows); i++) {
        const json_t *row = json_array_get(plot->rows, i);
        if (!json_equal(json_object_get(row, "bytes"), size))
            continue;
        double parts[WL_BAR_PARTS] = {0};
        for (gsize part = 0; plot->chart.y[part]; part++)
            parts[part] = wl_row_number(row, plot->chart.y[part]) * plot->scale *
                          (plot->unit == WL_UNIT_FRACTION ? 100 : 1);
        if (isnan(parts[0]))
            continue;
        for (gsize part = 1; plot->chart.y[part]; part++)
            parts[part] = fmax(parts[part], 0);
        g_autofree char *label = wl_results_label(row, keys);
        g_autofree char *family = wl_json_plain(json_object_get(row, keys->pdata[0]));
        wl_bar_plot_add(bars, label, in_families ? family : "", parts);
        double measured = 0;
        gboolean fitted = FALSE;
        if (!plot->chart.y[1] && is_measured(plot, row, plot->chart.y[0], &measured, &fitted))
            wl_bar_plot_mark(bars, measured, fitted);
    }
}

/* Each size has a panel. */
static WlPicture draw_bars(const Plot *plot)
{
    enum { MOST_PANELS = 12 };
    WlBarPart parts[WL_CHART_FIELDS + 1] = {{NULL, 0}};
    for (guint i = 0; plot->chart.y[i]; i++)
        parts[i] =
            (WlBarPart){plot->chart.y[1] ? wl_field_find(plot->chart.y[i], NULL)->heading : "",
                        wl_figures_colour(plot->chart.y[i], i)};
    if (!plot->chart.y[1])
        parts[0].colour = wl_series_colour(WL_SERIES_COLOURS - 2); /* pale, so that marks show */
    g_autoptr(WlBarPlot) bars = wl_bar_plot_new(parts, plot->quantity);
    g_autoptr(json_t) seen = json_object();
    gboolean several = wl_results_differ(plot->view, "bytes");
    for (size_t i = 0; i < json_array_size(plot->rows); i++) {
        const json_t *size = json_object_get(json_array_get(plot->rows, i), "bytes");
        g_autofree char *heading = wl_cell_format(size, WL_CELL_BYTES);
        if (json_object_get(seen, heading))
            continue;
        json_object_set_new(seen, heading, json_true());
        if (json_object_size(seen) > MOST_PANELS) {
            wl_bar_plot_add_panel(bars, "The other sizes are in results.csv", FALSE);
            break;
        }
        wl_bar_plot_add_panel(bars, several && !json_is_null(size) ? heading : "", FALSE);
        add_bars(plot, bars, size);
    }
    g_autofree char *title =
        g_strconcat(plot->chart.title, plot->unit == WL_UNIT_FRACTION ? " (%)" : "", NULL);
    return wl_bar_plot_draw(bars, title, plot->subtitle);
}

/* Sizes if there are more than two, or else the last swept input that is a number, or else bars. */
static const char *choose_axis(const json_t *view)
{
    const json_t *rows = json_object_get(view, "rows");
    if (wl_input_count_values(rows, "bytes") > 2)
        return "bytes";
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(view, NULL, "case");
    WlQuantity quantity = WL_QUANTITY_NUMBER;
    for (guint i = keys->len; i-- > 0;)
        if (wl_input_find_quantity(rows, keys->pdata[i], &quantity))
            return keys->pdata[i];
    return "case";
}

static char *title_of(const WlScenarioPart *part, const WlChart *chart)
{
    GString *title = g_string_new(NULL);
    for (const char *const *y = chart->y; *y; y++)
        g_string_append_printf(title, "%s%s", y > chart->y ? ", " : "",
                               wl_field_find(*y, NULL)->heading);
    if (part->heading)
        return g_string_free(
            g_string_prepend(g_string_append_c(g_string_prepend(title, " ("), ')'), part->heading),
            FALSE);
    title->str[0] = g_ascii_toupper(title->str[0]);
    return g_string_free(title, FALSE);
}

static WlFigure draw(const WlScenarioPart *part, const json_t *view, guint index)
{
    g_autofree char *subtitle = wl_results_subtitle(view);
    Plot plot = {view,
                 json_object_get(view, "rows"),
                 g_array_index(part->charts, WlChart, index),
                 .quantity = WL_QUANTITY_NUMBER,
                 .scale = 1,
                 .subtitle = subtitle};
    WlChart *chart = &plot.chart;
    const char *measured = json_string_value(json_array_get(json_object_get(view, "measured"), 0));
    if (!chart->y[0])
        chart->y[0] = measured ? measured : part->ratio ? part->ratio : "time_us";
    chart->x = chart->x ? chart->x : choose_axis(view);
    g_autofree char *title = title_of(part, chart);
    chart->title = g_intern_string(chart->title ? chart->title : title);
    plot.unit = wl_field_find(chart->y[0], NULL)->unit;
    if (plot.unit == WL_UNIT_MICROSECONDS || plot.unit == WL_UNIT_MEGABYTES_A_SECOND) {
        plot.quantity = plot.unit == WL_UNIT_MICROSECONDS ? WL_QUANTITY_TIME : WL_QUANTITY_RATE;
        plot.scale = 1e6;
    }
    WlQuantity across = WL_QUANTITY_NUMBER;
    gboolean has_axis =
        strcmp(chart->x, "case") != 0 && wl_input_find_quantity(plot.rows, chart->x, &across);
    return (WlFigure){wl_story_figure_name(part, index), chart->title,
                      has_axis ? draw_lines(&plot, across) : draw_bars(&plot)};
}

GArray *wl_story_figures(const WlStory *story)
{
    GArray *figures = wl_figures_new();
    for (guint i = 0; i < story->scenario->parts->len; i++) {
        const WlScenarioPart *part = story->scenario->parts->pdata[i];
        for (guint j = 0; j < part->charts->len; j++) {
            WlFigure figure = draw(part, json_array_get(story->parts, i), j);
            g_array_append_val(figures, figure);
        }
    }
    return figures;
}
