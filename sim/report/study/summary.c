#include "report/study/summary.h"

#include "report/answer.h"
#include "report/study/choices.h"
#include "report/study/columns.h"
#include "report/study/comparison.h"
#include "report/study/fabric.h"
#include "report/study/gpcnet.h"
#include "report/study/offered_load.h"
#include "report/study/results.h"

enum { COMFORTABLE_WIDTH = 110 };

static const WlColumn WAIT_COLUMNS[] = {
    {"late_sender_us", "late sender", WL_CELL_MICROSECONDS},
    {"late_receiver_us", "late receiver", WL_CELL_MICROSECONDS},
    {"utilisation", "busy", WL_CELL_PERCENT},
    {"name", "busiest link", WL_CELL_TEXT},
};

static char *count_of(const json_t *row, const char *field, const char *thing)
{
    g_autofree char *count = wl_row_format(row, field, WL_CELL_COUNT);
    return g_strdup_printf("%s %s%s", count, thing, g_str_equal(count, "1") ? "" : "s");
}

void wl_summary_add_trace_counts(WlSheet *sheet, const char *name, const json_t *row)
{
    g_autofree char *ranks = count_of(row, "ranks", "rank");
    g_autofree char *messages = count_of(row, "messages", "message");
    g_autofree char *bytes = count_of(row, "bytes_sent", "byte");
    g_autofree char *collectives = count_of(row, "collectives", "collective call");
    g_autofree char *skipped = count_of(row, "skipped", "call");
    wl_sheet_add_line(sheet, "%s: %s, %s (%s), %s, %s left out.", name, ranks, messages, bytes,
                      collectives, skipped);
}

static void add_spreads(WlSheet *sheet, const json_t *rows, const GPtrArray *keys)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (wl_row_number(row, "time_high_us") <= 1.05 * wl_row_number(row, "time_low_us"))
            continue;
        g_autofree char *label = wl_results_label(row, keys);
        g_autofree char *low = wl_row_format(row, "time_low_us", WL_CELL_MICROSECONDS);
        g_autofree char *high = wl_row_format(row, "time_high_us", WL_CELL_MICROSECONDS);
        wl_sheet_add_line(sheet,
                          "%s: the median of %.0f runs at random phases, which took %s to %s.",
                          label, wl_row_number(row, "draws"), low, high);
    }
}

static void add_replays(WlSheet *sheet, json_t *rows, const GPtrArray *keys)
{
    const json_t *first = json_array_get(rows, 0);
    if (!json_object_get(first, "trace"))
        wl_summary_add_trace_counts(sheet, "Trace", first);
    g_autoptr(GArray) columns = wl_columns_new();
    wl_columns_add_figures(columns, rows);
    g_autofree char *large = wl_columns_explain_large(columns, rows);
    if (large)
        wl_sheet_add_line(sheet, "%s", large);
    wl_sheet_add_line(sheet, "CPU times are means over ranks.");
    add_spreads(sheet, rows, keys);
    if (!json_is_number(json_object_get(first, "late_sender_us")))
        return;
    WlTable *path = wl_sheet_add_keyed_table(sheet, "The critical path", rows, keys);
    for (const char *const *key = WL_CRITICAL_PATH_KEYS; *key; key++)
        wl_table_add(path, (WlColumn[]){wl_column_of(*key)}, 1);
    g_autoptr(json_t) with_links = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_copy(json_array_get(rows, i));
        json_object_update(row, json_array_get(json_object_get(row, "busiest_links"), 0));
        json_array_append_new(with_links, row);
    }
    WL_TABLE_ADD(
        wl_sheet_add_keyed_table(sheet, "Waiting, for the mean rank, and links", with_links, keys),
        WAIT_COLUMNS);
    static const WlColumn links[] = {{"name", "link", WL_CELL_TEXT},
                                     {"bytes", "bytes", WL_CELL_COUNT},
                                     {"utilisation", "busy", WL_CELL_PERCENT}};
    json_t *busiest = json_object_get(json_array_get(rows, 0), "busiest_links");
    if (json_array_size(rows) == 1 && json_array_size(busiest))
        WL_TABLE_ADD(wl_sheet_add_table(sheet, "The busiest links", busiest), links);
}

void wl_summary_add_details(WlSheet *sheet, const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_inputs_and_size(document, "system", NULL);
    static const WlColumn ranks[] = {{"rank", "rank", WL_CELL_COUNT},
                                     {"finish", "finish", WL_CELL_MICROSECONDS}};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *label = wl_results_label(row, keys);
        wl_sheet_add_list(sheet, label, json_object_get(row, "rank_finish_us"), ranks,
                          G_N_ELEMENTS(ranks));
        wl_sheet_add_pairs(sheet, label, json_object_get(row, "pairs"));
    }
}

static gboolean fits(json_t *rows, const GPtrArray *keys, const GArray *columns)
{
    g_autoptr(WlSheet) draft = wl_sheet_new("");
    WlTable *table = wl_sheet_add_keyed_table(draft, NULL, rows, keys);
    wl_table_add_columns(table, columns);
    return wl_table_width(table) <= COMFORTABLE_WIDTH;
}

static void add_loads(WlSheet *sheet, const json_t *document)
{
    const json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_inputs_and_size(document, "system", "load");
    g_autoptr(GArray) columns = wl_columns_new();
    wl_columns_add(columns, "time_us");
    wl_columns_add(columns, "slowdown");
    wl_sheet_add_side_by_side(sheet, rows, keys, "load", columns);
}

static void add_cpu_note(WlSheet *sheet, const json_t *rows)
{
    g_autoptr(GArray) columns = wl_columns_new();
    wl_columns_add_cpu(columns, rows);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < columns->len; i++)
        g_string_append_printf(names, "%s%s",
                               !i                     ? ""
                               : i + 1 < columns->len ? ", "
                                                      : " and ",
                               g_array_index(columns, WlColumn, i).heading);
    names->str[0] = g_ascii_toupper(names->str[0]);
    wl_sheet_add_line(sheet, "%s %s CPU time, for one rank and one operation.", names->str,
                      columns->len > 1 ? "are" : "is");
}

/* The CPU's time has a table of its own where one would be too wide. */
static void add_figures(WlSheet *sheet, json_t *rows, const GPtrArray *keys, gboolean of_replays)
{
    g_autoptr(GArray) columns = wl_columns_new();
    wl_columns_add_times(columns, rows);
    wl_columns_add_figures(columns, rows);
    wl_columns_add_packets(columns, rows);
    guint cpu_from = columns->len;
    wl_columns_add_cpu(columns, rows);
    guint cpu_count = columns->len - cpu_from;
    if (!of_replays &&
        !g_ptr_array_find_with_equal_func((GPtrArray *)keys, "algorithm", g_str_equal, NULL))
        wl_columns_add(columns, "algorithm");
    gboolean is_split = cpu_count && !fits(rows, keys, columns);
    if (is_split)
        g_array_remove_range(columns, cpu_from, cpu_count);
    wl_table_add_columns(wl_sheet_add_keyed_table(sheet, NULL, rows, keys), columns);
    if (is_split) {
        wl_columns_add_cpu(g_array_set_size(columns, 0), rows);
        wl_table_add_columns(wl_sheet_add_keyed_table(sheet, "CPU time", rows, keys), columns);
    }
    if (cpu_count && !of_replays)
        add_cpu_note(sheet, rows);
}

static void add_runs(WlSheet *sheet, const json_t *document)
{
    json_t *rows = json_object_get(document, "rows");
    g_autoptr(GPtrArray) keys = wl_results_differing_inputs(document, "system", NULL);
    gboolean of_replays = wl_results_are_replays(document);
    wl_sheet_answer_study(sheet, document, NULL);
    if (!of_replays)
        g_ptr_array_add(keys, (char *)"bytes");
    if (wl_results_differ(document, "load"))
        add_loads(sheet, document);
    add_figures(sheet, rows, keys, of_replays);
    if (of_replays)
        add_replays(sheet, rows, keys);
    wl_sheet_add_choices(sheet, document);
    wl_summary_add_details(sheet, document);
}

WlSheet *wl_summary_sheet(const json_t *document)
{
    const char *description = wl_row_text(document, "description");
    g_autofree char *heading = wl_results_heading(document);
    WlSheet *sheet = wl_sheet_new(description ? description : heading);
    if (description)
        wl_sheet_add_line(sheet, "%s", heading);
    if (wl_results_have(document, "offered_load"))
        wl_sheet_add_offered_load(sheet, document);
    else if (wl_results_have(document, "victim_nodes"))
        wl_sheet_add_victims(sheet, document);
    else
        add_runs(sheet, document);
    return sheet;
}
