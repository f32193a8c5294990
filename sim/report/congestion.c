#include "report/congestion.h"

#include <math.h>

#include "report/bar_plot.h"
#include "report/columns.h"
#include "report/fabric.h"
#include "report/labels.h"
#include "report/scatter_plot.h"

enum { MOST_RULES = 3 /* that mark saturation in a plot */ };

enum { ALONE, ALONE_P99, CONGESTED, CONGESTED_P99, IMPACT, IMPACT_P99, TEST_FIGURES };

static const struct {
    const char *name;
    WlCellStyle style;
    const char *keys[TEST_FIGURES];
} TESTS[WL_VICTIM_TESTS] = {
    [WL_RING_LATENCY] = {"ring latency",
                         WL_CELL_MICROSECONDS,
                         {"latency_alone_us", "latency_alone_p99_us", "time_us", "p99_us",
                          "latency_impact", "latency_impact_p99"}},
    [WL_RING_BANDWIDTH] = {"ring bandwidth",
                           WL_CELL_MEGABYTES_A_SECOND,
                           {"bandwidth_alone_MBps", "bandwidth_alone_p99_MBps", "bandwidth_MBps",
                            "bandwidth_p99_MBps", "bandwidth_impact", "bandwidth_impact_p99"}},
    [WL_VICTIMS_SUM] = {"allreduce",
                        WL_CELL_MICROSECONDS,
                        {"allreduce_alone_us", "allreduce_alone_p99_us", "allreduce_us",
                         "allreduce_p99_us", "allreduce_impact", "allreduce_impact_p99"}},
};

static void set_victims(json_t *row, const WlGpcnetResult *result)
{
    for (WlVictimTest test = 0; test < WL_VICTIM_TESTS; test++) {
        const char *const *keys = TESTS[test].keys;
        const double times[] = {result->alone[test].mean, result->alone[test].p99,
                                result->congested[test].mean, result->congested[test].p99};
        for (gsize i = 0; i < G_N_ELEMENTS(times); i++)
            if (test == WL_RING_BANDWIDTH)
                wl_row_set_number(row, keys[i], (double)WL_RING_BYTES / wl_microseconds(times[i]));
            else
                wl_row_set_time(row, keys[i], times[i]);
        wl_row_set_number(row, keys[IMPACT], times[CONGESTED] / times[ALONE]);
        wl_row_set_number(row, keys[IMPACT_P99], times[CONGESTED_P99] / times[ALONE_P99]);
    }
    wl_row_set_count(row, "victim_nodes", result->victim_nodes);
}

void wl_row_set_congestion(json_t *row, const WlCase *one)
{
    const WlOfferedResult *offered = &one->result->offered;
    if (one->run.benchmark.shape == WL_GPCNET)
        set_victims(row, &one->result->gpcnet);
    if (one->run.benchmark.shape != WL_OFFERED)
        return;
    wl_row_set_number(row, "offered_load", offered->offered);
    wl_row_set_number(row, "accepted_load", offered->accepted);
    json_object_set_new(row, "saturated", json_boolean(offered->saturated));
    wl_row_set_time(row, "queueing_us", offered->queueing);
    wl_row_set_count(row, "messages", offered->messages);
}

static gboolean has_field(const json_t *document, const char *key)
{
    return json_object_get(json_array_get(json_object_get(document, "rows"), 0), key) != NULL;
}

static gboolean is_saturated(const json_t *row)
{
    return json_is_true(json_object_get(row, "saturated"));
}

/* What tells one curve from another. */
static GPtrArray *series_keys(const json_t *document)
{
    GPtrArray *keys = wl_results_differing_inputs(document, "system", WL_OFFERED_LOAD_KEY);
    if (wl_results_differ(document, "bytes"))
        g_ptr_array_add(keys, (char *)"bytes");
    return keys;
}

/* The rows by their curves' labels, in the order of their first rows. */
static json_t *group_curves(const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = series_keys(document);
    json_t *curves = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *label = wl_results_label(json_array_get(rows, i), keys);
        if (!json_object_get(curves, label))
            json_object_set_new(curves, label, json_array());
        json_array_append(json_object_get(curves, label), json_array_get(rows, i));
    }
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

static void add_offered_table(WlSheet *sheet, const json_t *document)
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
    g_autoptr(GPtrArray) keys =
        wl_results_differing_inputs(document, "system", WL_OFFERED_LOAD_KEY);
    g_ptr_array_add(keys, (char *)"bytes");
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

static void add_test_table(WlSheet *sheet, json_t *rows, const GPtrArray *keys, WlVictimTest test)
{
    static const char *const groups[] = {"alone", "congested", "impact"};
    g_autofree char *heading = g_strconcat("The victims' ", TESTS[test].name, NULL);
    WlTable *table = wl_sheet_add_keyed_table(sheet, heading, rows, keys);
    for (gsize i = 0; i < TEST_FIGURES; i++) {
        if (i % 2 == 0)
            wl_table_begin_group(table, groups[i / 2]);
        wl_table_add(table,
                     &(WlColumn){TESTS[test].keys[i], i % 2 ? "p99" : "mean",
                                 i < IMPACT ? TESTS[test].style : WL_CELL_RATIO},
                     1);
    }
}

static void add_victim_tables(WlSheet *sheet, const json_t *document)
{
    json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = series_keys(document);
    for (size_t i = 0; json_array_size(rows) <= WL_SERIES_COLOURS && i < json_array_size(rows);
         i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *label = wl_results_label(row, keys);
        if (isfinite(wl_row_number(row, "latency_impact_p99")))
            wl_sheet_add_answer(sheet, "On %s, congestors multiply the p99 of latency by %.1f.",
                                label, wl_row_number(row, "latency_impact_p99"));
    }
    for (WlVictimTest test = 0; test < WL_VICTIM_TESTS; test++)
        add_test_table(sheet, rows, keys, test);
    wl_sheet_add_line(sheet,
                      "Bandwidth is what one rank sends, and its p99 is the slow end. Impact "
                      "is how many times worse the congested figure is.");
    g_autoptr(GArray) counts = wl_columns_new();
    wl_columns_add_packets(counts, rows);
    if (counts->len)
        wl_table_add_columns(wl_sheet_add_keyed_table(sheet, "In the congested run", rows, keys),
                             counts);
}

gboolean wl_sheet_add_congestion(WlSheet *sheet, const json_t *document)
{
    if (has_field(document, "offered_load"))
        add_offered_table(sheet, document);
    else if (has_field(document, "victim_nodes"))
        add_victim_tables(sheet, document);
    else
        return FALSE;
    return TRUE;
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

static void add_load_plots(GArray *figures, const json_t *document, const char *subtitle)
{
    static const WlAxis offered = {"offered load", WL_CELL_PERCENT, WL_SCALE_FROM_ZERO};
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

static void add_impacts(GArray *figures, const json_t *document, const char *subtitle)
{
    static const WlBarPart parts[] = {{"", WL_COMPUTE_COLOUR}, {NULL, 0}};
    static const char title[] = "How many times worse the victims fare beside congestors";
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = series_keys(document);
    g_autoptr(WlBarPlot) plot = wl_bar_plot_new(parts, WL_QUANTITY_NUMBER);
    for (gsize figure = IMPACT; figure <= IMPACT_P99; figure++) {
        wl_bar_plot_add_panel(plot, figure == IMPACT ? "Mean" : "p99", FALSE);
        for (size_t i = 0; i < json_array_size(rows) * WL_VICTIM_TESTS; i++) {
            const json_t *row = json_array_get(rows, i / WL_VICTIM_TESTS);
            gsize test = i % WL_VICTIM_TESTS;
            g_autofree char *family = wl_results_label(row, keys);
            g_autofree char *label = g_strdup_printf("%s: %s", family, TESTS[test].name);
            wl_bar_plot_add(plot, label, family,
                            &(double){fmax(0, wl_row_number(row, TESTS[test].keys[figure]))});
        }
    }
    wl_figures_add(figures, "impact", title, wl_bar_plot_draw(plot, title, subtitle));
}

gboolean wl_figures_add_congestion(GArray *figures, const json_t *document)
{
    g_autofree char *subtitle = wl_results_heading(document);
    if (has_field(document, "offered_load"))
        add_load_plots(figures, document, subtitle);
    else if (has_field(document, "victim_nodes"))
        add_impacts(figures, document, subtitle);
    else
        return FALSE;
    return TRUE;
}
