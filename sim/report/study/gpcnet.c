#include "report/study/gpcnet.h"

#include <math.h>

#include "report/labels.h"
#include "report/plot/bar_plot.h"
#include "report/study/columns.h"
#include "report/study/fabric.h"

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

void wl_row_set_victims(json_t *row, const WlGpcnetResult *result)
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

void wl_sheet_add_victims(WlSheet *sheet, const json_t *document)
{
    json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_all_differing(document, "system", NULL);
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

void wl_figures_add_victims(GArray *figures, const json_t *document)
{
    static const WlBarPart parts[] = {{"", WL_COMPUTE_COLOUR}, {NULL, 0}};
    static const char title[] = "How many times worse the victims fare beside congestors";
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_all_differing(document, "system", NULL);
    g_autofree char *subtitle = wl_results_heading(document);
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
