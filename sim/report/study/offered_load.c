#include "report/study/offered_load.h"

#include <math.h>

#include "report/labels.h"
#include "report/plot/scatter_plot.h"
#include "report/study/columns.h"
#include "report/study/fabric.h"

enum { MOST_RULES = 3 /* that mark saturation in a plot */ };

void wl_row_set_offered_load(json_t *row, const WlOfferedResult *offered)
{
    wl_row_set_number(row, "offered_load", offered->offered);
    wl_row_set_number(row, "accepted_load", offered->accepted);
    json_object_set_new(row, "saturated", json_boolean(offered->saturated));
    wl_row_set_time(row, "queueing_us", offered->queueing);
    wl_row_set_count(row, "messages", offered->messages);
}

static gboolean is_saturated(const json_t *row)
{
    return json_is_true(json_object_get(row, "saturated"));
}

/* The rows by their curves' labels, in the order of their first rows. */
static json_t *group_curves(const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_all_differing(document, "system", WL_OFFERED_LOAD_KEY);
    json_t *curves = wl_results_group(rows, keys);
    for (void *at = json_object_iter(curves); at; at = json_object_iter_next(curves, at))
        wl_rows_sort(json_object_iter_value(at), "offered_load");
    return curves;
}

static void add_verdict(WlSheet *sheet, const char *label, const json_t *falling)
{
    const json_t *top = json_array_get(falling, 0);
    if (is_saturated(top))
        wl_sheet_add_answer(
            sheet, "%s is saturated at an offered load of %g%%, and accepts %.1f%%.", label,
            100 * wl_row_number(top, "offered_load"), 100 * wl_row_number(top, "accepted_load"));
    else
        wl_sheet_add_answer(sheet, "%s keeps up with an offered load of %g%%.", label,
                            100 * wl_row_number(top, "offered_load"));
}

void wl_sheet_add_offered_load(WlSheet *sheet, const json_t *document)
{
    static const char *const latencies[] = {"time_us", "queueing_us", "p50_us", "p99_us"};
    g_autoptr(json_t) curves = group_curves(document);
    g_autoptr(json_t) shown = json_array();
    for (void *at = json_object_iter(curves); at; at = json_object_iter_next(curves, at)) {
        const json_t *curve = json_object_iter_value(at);
        if (json_object_size(curves) <= WL_SERIES_COLOURS)
            add_verdict(sheet, json_object_iter_key(at), curve);
        for (size_t i = json_array_size(curve); i-- > 0;) {
            json_t *row = json_copy(json_array_get(curve, i));
            for (gsize j = 0; is_saturated(row) && j < G_N_ELEMENTS(latencies); j++)
                json_object_del(row, latencies[j]);
            wl_row_set_text(row, "state", is_saturated(row) ? "saturated" : "steady");
            json_array_append_new(shown, row);
        }
    }
    g_autoptr(GPtrArray) keys = wl_results_inputs_and_size(document, "system", WL_OFFERED_LOAD_KEY);
    g_autoptr(GArray) columns = wl_columns_new();
    wl_columns_add(columns, "offered_load");
    wl_columns_add(columns, "accepted_load");
    wl_columns_add(columns, "bandwidth_MBps");
    for (gsize i = 0; i < G_N_ELEMENTS(latencies); i++)
        wl_columns_add(columns, latencies[i]);
    wl_columns_add_packets(columns, shown);
    wl_columns_add(columns, "state");
    wl_table_add_columns(wl_sheet_add_keyed_table(sheet, NULL, shown, keys), columns);
    wl_sheet_add_line(sheet, "Loads are shares of a link's rate. Times run from memory to memory, "
                             "without MPI, and have no bound once saturated.");
}

static void add_curve(WlScatterPlot *plot, const char *label, const char *variant,
                      const json_t *curve, const char *key)
{
    g_autofree char *name = variant ? g_strdup_printf("%s: %s", label, variant) : g_strdup(label);
    wl_scatter_plot_series(plot, name, WL_JOIN_LINE, label, variant);
    for (size_t i = json_array_size(curve); i-- > 0;) {
        const json_t *row = json_array_get(curve, i);
        if (!variant || !is_saturated(row))
            wl_scatter_plot_add(
                plot, name,
                (WlDot){.x = wl_row_number(row, "offered_load"), .y = wl_row_number(row, key)});
    }
}

void wl_figures_add_offered_load(GArray *figures, const json_t *document)
{
    static const WlAxis offered = {"offered load", WL_CELL_PERCENT, WL_SCALE_FROM_ZERO};
    g_autofree char *subtitle = wl_results_heading(document);
    g_autoptr(json_t) curves = group_curves(document);
    g_autoptr(WlScatterPlot) latency =
        wl_scatter_plot_new(offered, (WlAxis){"latency", WL_CELL_MICROSECONDS, WL_SCALE_AUTO});
    g_autoptr(WlScatterPlot) accepted = wl_scatter_plot_new(
        offered, (WlAxis){"accepted load", WL_CELL_PERCENT, WL_SCALE_FROM_ZERO});
    for (void *at = json_object_iter(curves); at; at = json_object_iter_next(curves, at)) {
        const char *label = json_object_iter_key(at);
        const json_t *curve = json_object_iter_value(at);
        const json_t *top = json_array_get(curve, 0);
        add_curve(latency, label, "mean", curve, "time_us");
        add_curve(latency, label, "p99", curve, "p99_us");
        add_curve(accepted, label, NULL, curve, "accepted_load");
        if (is_saturated(top) && json_object_size(curves) <= MOST_RULES)
            wl_scatter_plot_rule(latency, wl_row_number(top, "accepted_load"), NAN,
                                 json_object_size(curves) == 1 ? "saturated" : label);
    }
    const char *title = "Latency against offered load, up to saturation";
    wl_figures_add(figures, "latency", title, wl_scatter_plot_draw(latency, title, subtitle));
    title = "Accepted against offered load";
    wl_figures_add(figures, "throughput", title, wl_scatter_plot_draw(accepted, title, subtitle));
}
