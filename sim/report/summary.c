#include "report/summary.h"

#include "report/results.h"

static const WlColumn BENCHMARK_COLUMNS[] = {
    {"bytes", "size", WL_CELL_BYTES},
    {"time_us", "time", WL_CELL_MICROSECONDS},
    {"p50_us", "p50", WL_CELL_MICROSECONDS},
    {"p99_us", "p99", WL_CELL_MICROSECONDS},
    {"bandwidth_MBps", "bandwidth", WL_CELL_MEGABYTES_A_SECOND},
    {"compute_us", "compute", WL_CELL_MICROSECONDS},
    {"cpu_overhead_us", "overhead", WL_CELL_MICROSECONDS},
    {"cpu_wait_us", "wait", WL_CELL_MICROSECONDS},
    {"cpu_stolen_us", "stolen", WL_CELL_MICROSECONDS},
};

static const WlColumn REPLAY_COLUMNS[] = {
    {"time_us", "run time", WL_CELL_MICROSECONDS},
    {"recorded_time_us", "recorded", WL_CELL_MICROSECONDS},
    {"slowdown", "slowdown", WL_CELL_RATIO},
    {"compute_us", "compute", WL_CELL_MICROSECONDS},
    {"cpu_overhead_us", "overhead", WL_CELL_MICROSECONDS},
    {"cpu_wait_us", "wait", WL_CELL_MICROSECONDS},
    {"cpu_stolen_us", "stolen", WL_CELL_MICROSECONDS},
    {"message_p50_us", "msg p50", WL_CELL_MICROSECONDS},
    {"message_p99_us", "msg p99", WL_CELL_MICROSECONDS},
    {"bandwidth_MBps", "bandwidth", WL_CELL_MEGABYTES_A_SECOND},
};

static const WlColumn PATH_COLUMNS[] = {
    {"critical_compute_us", "compute", WL_CELL_MICROSECONDS},
    {"critical_overhead_us", "overhead", WL_CELL_MICROSECONDS},
    {"critical_latency_us", "latency", WL_CELL_MICROSECONDS},
    {"critical_transfer_us", "transfer", WL_CELL_MICROSECONDS},
    {"critical_queueing_us", "queueing", WL_CELL_MICROSECONDS},
    {"critical_stolen_us", "stolen", WL_CELL_MICROSECONDS},
};

static const WlColumn WAIT_COLUMNS[] = {
    {"late_sender_us", "late sender", WL_CELL_MICROSECONDS},
    {"late_receiver_us", "late receiver", WL_CELL_MICROSECONDS},
    {"utilisation", "busy", WL_CELL_PERCENT},
    {"name", "busiest link", WL_CELL_TEXT},
};

static WlTable *add_table(WlSheet *sheet, const char *heading, json_t *rows, const GPtrArray *keys)
{
    WlTable *table = wl_sheet_add_table(sheet, heading, rows);
    for (guint i = 0; i < keys->len; i++)
        wl_table_add(table, &(WlColumn){keys->pdata[i], keys->pdata[i], WL_CELL_TEXT}, 1);
    return table;
}

void wl_summary_add_trace_counts(WlSheet *sheet, const char *name, const json_t *row)
{
    g_autofree char *ranks = wl_cell_format(json_object_get(row, "ranks"), WL_CELL_COUNT);
    g_autofree char *messages = wl_cell_format(json_object_get(row, "messages"), WL_CELL_COUNT);
    g_autofree char *bytes = wl_cell_format(json_object_get(row, "bytes_sent"), WL_CELL_COUNT);
    g_autofree char *collectives =
        wl_cell_format(json_object_get(row, "collectives"), WL_CELL_COUNT);
    g_autofree char *skipped = wl_cell_format(json_object_get(row, "skipped"), WL_CELL_COUNT);
    wl_sheet_add_line(
        sheet, "%s: %s ranks, %s messages (%s bytes), %s collective calls, %s calls left out.",
        name, ranks, messages, bytes, collectives, skipped);
}

static void add_spreads(WlSheet *sheet, const json_t *rows, const GPtrArray *keys)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (wl_row_number(row, "time_high_us") <= 1.05 * wl_row_number(row, "time_low_us"))
            continue;
        g_autofree char *label = wl_results_label(row, keys);
        g_autofree char *low =
            wl_cell_format(json_object_get(row, "time_low_us"), WL_CELL_MICROSECONDS);
        g_autofree char *high =
            wl_cell_format(json_object_get(row, "time_high_us"), WL_CELL_MICROSECONDS);
        wl_sheet_add_line(sheet,
                          "%s: the median of %.0f runs at random phases, which took %s to %s.",
                          label, wl_row_number(row, "draws"), low, high);
    }
}

static void add_replays(WlSheet *sheet, json_t *rows, const GPtrArray *keys)
{
    WL_TABLE_ADD(add_table(sheet, NULL, rows, keys), REPLAY_COLUMNS);
    const json_t *first = json_array_get(rows, 0);
    if (!json_object_get(first, "slowdown"))
        wl_summary_add_trace_counts(sheet, "Trace", first);
    g_autofree char *large =
        wl_cell_format(json_object_get(first, "bandwidth_from_bytes"), WL_CELL_BYTES);
    g_autofree char *which = json_object_get(first, "slowdown")
                                 ? g_strdup("a trace's large messages")
                                 : g_strconcat("messages from ", large, NULL);
    wl_sheet_add_line(sheet, "CPU times are means over ranks. Bandwidth is what %s achieved.",
                      which);
    add_spreads(sheet, rows, keys);
    if (!json_is_number(json_object_get(first, "late_sender_us")))
        return;
    WL_TABLE_ADD(add_table(sheet, "The critical path", rows, keys), PATH_COLUMNS);
    g_autoptr(json_t) with_links = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_copy(json_array_get(rows, i));
        json_object_update(row, json_array_get(json_object_get(row, "busiest_links"), 0));
        json_array_append_new(with_links, row);
    }
    WL_TABLE_ADD(add_table(sheet, "Waiting, for the mean rank, and links", with_links, keys),
                 WAIT_COLUMNS);
}

static void add_details(WlSheet *sheet, const json_t *rows, const GPtrArray *keys)
{
    static const WlColumn ranks[] = {{"rank", "rank", WL_CELL_COUNT},
                                     {"finish", "finish", WL_CELL_MICROSECONDS}};
    static const WlColumn links[] = {{"name", "link", WL_CELL_TEXT},
                                     {"bytes", "bytes", WL_CELL_COUNT},
                                     {"utilisation", "busy", WL_CELL_PERCENT}};
    json_t *busiest = json_object_get(json_array_get(rows, 0), "busiest_links");
    if (json_array_size(rows) == 1 && json_array_size(busiest))
        WL_TABLE_ADD(wl_sheet_add_table(sheet, "The busiest links", busiest), links);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *label = wl_results_label(row, keys);
        wl_sheet_add_list(sheet, label, json_object_get(row, "rank_finish_us"), ranks,
                          G_N_ELEMENTS(ranks));
        wl_sheet_add_pairs(sheet, label, json_object_get(row, "pairs"));
    }
}

WlSheet *wl_summary_sheet(const json_t *document)
{
    json_t *rows = json_object_get(document, "rows");
    const char *description = json_string_value(json_object_get(document, "description"));
    g_autofree char *heading = wl_results_heading(document);
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, "system", NULL);
    WlSheet *sheet = wl_sheet_new(description ? description : heading);
    if (description)
        wl_sheet_add_line(sheet, "%s", heading);
    if (wl_results_are_replays(document)) {
        add_replays(sheet, rows, keys);
    } else {
        WlTable *table = add_table(sheet, NULL, rows, keys);
        WL_TABLE_ADD(table, BENCHMARK_COLUMNS);
        if (!g_ptr_array_find_with_equal_func(keys, "algorithm", g_str_equal, NULL))
            wl_table_add(table, &(WlColumn){"algorithm", "algorithm", WL_CELL_TEXT}, 1);
        wl_sheet_add_line(
            sheet, "Overhead, wait and stolen are CPU time, for one rank and one operation.");
        g_ptr_array_add(keys, (char *)"bytes");
    }
    add_details(sheet, rows, keys);
    return sheet;
}
