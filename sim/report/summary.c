#include "report/summary.h"

#include "report/results.h"

static const WlColumn BENCHMARK_COLUMNS[] = {
    {"bytes", "size", WL_CELL_BYTES},
    {"time_us", "time", WL_CELL_MICROSECONDS},
    {"p50_us", "p50", WL_CELL_MICROSECONDS},
    {"p99_us", "p99", WL_CELL_MICROSECONDS},
    {"bandwidth_MBps", "bandwidth", WL_CELL_MEGABYTES_A_SECOND},
    {"cpu_overhead_us", "overhead", WL_CELL_MICROSECONDS},
    {"cpu_wait_us", "wait", WL_CELL_MICROSECONDS},
    {"cpu_stolen_us", "stolen", WL_CELL_MICROSECONDS},
};

static const WlColumn REPLAY_COLUMNS[] = {
    {"time_us", "run time", WL_CELL_MICROSECONDS},
    {"compute_us", "compute", WL_CELL_MICROSECONDS},
    {"cpu_overhead_us", "overhead", WL_CELL_MICROSECONDS},
    {"cpu_wait_us", "wait", WL_CELL_MICROSECONDS},
    {"cpu_stolen_us", "stolen", WL_CELL_MICROSECONDS},
    {"message_p50_us", "msg p50", WL_CELL_MICROSECONDS},
    {"message_p99_us", "msg p99", WL_CELL_MICROSECONDS},
    {"bandwidth_MBps", "bandwidth", WL_CELL_MEGABYTES_A_SECOND},
};

WlTable *wl_summary_table(const json_t *document)
{
    WlTable *table = wl_table_new(json_object_get(document, "rows"));
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, "system", NULL);
    for (guint i = 0; i < keys->len; i++)
        wl_table_add(table, &(WlColumn){keys->pdata[i], keys->pdata[i], WL_CELL_TEXT}, 1);
    if (wl_results_are_replays(document)) {
        WL_TABLE_ADD(table, REPLAY_COLUMNS);
        return table;
    }
    WL_TABLE_ADD(table, BENCHMARK_COLUMNS);
    if (!g_ptr_array_find_with_equal_func(keys, "algorithm", g_str_equal, NULL))
        wl_table_add(table, &(WlColumn){"algorithm", "algorithm", WL_CELL_TEXT}, 1);
    return table;
}

static char *describe_trace(const json_t *row)
{
    g_autofree char *ranks = wl_cell_format(json_object_get(row, "ranks"), WL_CELL_COUNT);
    g_autofree char *messages = wl_cell_format(json_object_get(row, "messages"), WL_CELL_COUNT);
    g_autofree char *bytes = wl_cell_format(json_object_get(row, "bytes_sent"), WL_CELL_COUNT);
    g_autofree char *collectives =
        wl_cell_format(json_object_get(row, "collectives"), WL_CELL_COUNT);
    g_autofree char *skipped = wl_cell_format(json_object_get(row, "skipped"), WL_CELL_COUNT);
    g_autofree char *recorded =
        wl_cell_format(json_object_get(row, "recorded_time_us"), WL_CELL_MICROSECONDS);
    gboolean timed = json_is_number(json_object_get(row, "recorded_time_us"));
    return g_strdup_printf(
        "Trace: %s ranks, %s messages (%s bytes), %s collective calls, %s calls left out%s%s.",
        ranks, messages, bytes, collectives, skipped, timed ? "; recorded in " : "",
        timed ? recorded : "");
}

GPtrArray *wl_summary_notes(const json_t *document)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    const json_t *rows = json_object_get(document, "rows");
    if (!wl_results_are_replays(document)) {
        g_ptr_array_add(
            notes,
            g_strdup("Overhead, wait and stolen are CPU time, for one rank and one operation."));
        return notes;
    }
    g_ptr_array_add(notes, describe_trace(json_array_get(rows, 0)));
    g_ptr_array_add(notes, g_strdup("CPU times are means over ranks. Bandwidth is what messages of "
                                    "64 KiB and more achieved."));
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, "system", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (wl_row_number(row, "time_high_us") <= 1.05 * wl_row_number(row, "time_low_us"))
            continue;
        g_autofree char *label = wl_results_label(row, keys);
        g_autofree char *low =
            wl_cell_format(json_object_get(row, "time_low_us"), WL_CELL_MICROSECONDS);
        g_autofree char *high =
            wl_cell_format(json_object_get(row, "time_high_us"), WL_CELL_MICROSECONDS);
        g_ptr_array_add(
            notes,
            g_strdup_printf("%s: the median of %.0f runs at random phases, which took %s to %s.",
                            label, wl_row_number(row, "draws"), low, high));
    }
    return notes;
}

static void append_line(GString *text, const char *line)
{
    g_autoptr(json_t) value = wl_json_text(line);
    g_autofree char *safe = wl_cell_format(value, WL_CELL_TEXT);
    g_string_append_printf(text, "%s\n", safe);
}

/* Shows a row's list as a table. An entry is a list of the columns' values, or the last column's
 * value, after its own place in the list. */
static void append_list(GString *text, const char *label, const json_t *list,
                        const WlColumn *columns, gsize count)
{
    if (!json_array_size(list))
        return;
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *entry = json_array_get(list, i);
        json_t *row =
            json_pack("{s:I, s:O}", columns[0].key, (json_int_t)i, columns[count - 1].key, entry);
        for (size_t j = 0; j < json_array_size(entry); j++)
            json_object_set(row, columns[j].key, json_array_get(entry, j));
        json_array_append_new(rows, row);
    }
    g_autoptr(WlTable) table = wl_table_new(rows);
    wl_table_add(table, columns, count);
    append_line(g_string_append_c(text, '\n'), label);
    wl_table_append_text(table, text);
}

static void append_details(GString *text, const json_t *document)
{
    static const WlColumn ranks[] = {{"rank", "rank", WL_CELL_COUNT},
                                     {"finish", "finish", WL_CELL_MICROSECONDS}};
    static const WlColumn pairs[] = {{"from", "from", WL_CELL_COUNT},
                                     {"to", "to", WL_CELL_COUNT},
                                     {"messages", "messages", WL_CELL_COUNT},
                                     {"bytes", "bytes", WL_CELL_COUNT}};
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, "system", NULL);
    if (!wl_results_are_replays(document))
        g_ptr_array_add(keys, (char *)"bytes");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *label = wl_results_label(row, keys);
        append_list(text, label, json_object_get(row, "rank_finish_us"), ranks,
                    G_N_ELEMENTS(ranks));
        append_list(text, label, json_object_get(row, "pairs"), pairs, G_N_ELEMENTS(pairs));
    }
}

char *wl_summary_text(const json_t *document)
{
    GString *text = g_string_new(NULL);
    const char *description = json_string_value(json_object_get(document, "description"));
    if (description)
        append_line(text, description);
    g_autofree char *heading = wl_results_heading(document);
    append_line(text, heading);
    g_autoptr(WlTable) table = wl_summary_table(document);
    wl_table_append_text(table, g_string_append_c(text, '\n'));
    g_autoptr(GPtrArray) notes = wl_summary_notes(document);
    g_string_append_c(text, '\n');
    for (guint i = 0; i < notes->len; i++)
        append_line(text, notes->pdata[i]);
    append_details(text, document);
    return g_string_free(text, FALSE);
}
