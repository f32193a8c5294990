/* The fabric report's tables. */
#include <math.h>

#include "report/study/columns.h"
#include "report/study/fabric.h"

static void add_queues(WlTable *table, const json_t *rows)
{
    static const WlColumn columns[] = {
        {"wait_us", "wait", WL_CELL_MICROSECONDS}, {"deepest", "deepest", WL_CELL_BYTES},
        {"blocked", "blocked", WL_CELL_PERCENT},   {"drops", "drops", WL_CELL_COUNT},
        {"pauses", "pauses", WL_CELL_COUNT},       {"ecn_marks", "ECN marks", WL_CELL_COUNT}};
    for (gsize i = 0; i < G_N_ELEMENTS(columns); i++)
        if (wl_rows_reach(rows, columns[i].key))
            wl_table_add(table, &columns[i], 1);
}

static void add_tiers(WlSheet *sheet, const WlFabricFigures *fabric)
{
    static const WlColumn columns[] = {{"name", "tier", WL_CELL_TEXT},
                                       {"links", "links", WL_CELL_COUNT},
                                       {"links_used", "used", WL_CELL_COUNT},
                                       {"utilisation", "their mean", WL_CELL_PERCENT},
                                       {"highest_utilisation", "most busy", WL_CELL_PERCENT}};
    g_autoptr(json_t) tiers = wl_fabric_list_tiers(fabric);
    for (size_t i = 0; i < json_array_size(tiers); i++) {
        json_t *tier = json_array_get(tiers, i);
        wl_row_set_number(tier, "deepest",
                          1024 * ceil(wl_row_number(tier, "most_queued_bytes") / 1024));
    }
    WlTable *table = wl_sheet_add_table(sheet, NULL, tiers);
    WL_TABLE_ADD(table, columns);
    add_queues(table, tiers);
}

/* "3 (40%), 9 more". A single one needs no share. */
static void sum_up_users(json_t *link, const char *key, const char *count_key)
{
    const json_t *users = json_object_get(link, key);
    double count = count_key ? wl_row_number(link, count_key) : (double)json_array_size(users);
    size_t named = count_key && count > 2 ? 1 : MIN(json_array_size(users), 2);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < named; i++) {
        const json_t *user = json_array_get(users, i);
        g_autofree char *name = wl_json_plain(json_object_get(user, count_key ? "node" : "name"));
        g_string_append_printf(text, "%s%s", i ? ", " : "", name);
        if (count > 1)
            g_string_append_printf(text, " (%.0f%%)", 100 * wl_row_number(user, "share"));
    }
    if (count_key && count > (double)named)
        g_string_append_printf(text, ", %.0f more", count - (double)named);
    wl_row_set_text(link, key, text->str);
}

static void add_hottest(WlSheet *sheet, const WlFabricFigures *fabric)
{
    static const WlColumn first[] = {
        {"name", "hottest links", WL_CELL_TEXT},   {"utilisation", "busy", WL_CELL_PERCENT},
        {"wait_us", "wait", WL_CELL_MICROSECONDS}, {"jobs", "whose", WL_CELL_TEXT},
        {"senders", "from nodes", WL_CELL_TEXT},   {"receivers", "to nodes", WL_CELL_TEXT}};
    g_autoptr(json_t) links = wl_fabric_list_hottest(fabric);
    for (size_t i = 0; i < json_array_size(links); i++) {
        json_t *link = json_array_get(links, i);
        sum_up_users(link, "jobs", NULL);
        sum_up_users(link, "senders", "sending_nodes");
        sum_up_users(link, "receivers", "receiving_nodes");
    }
    WL_TABLE_ADD(wl_sheet_add_table(sheet, NULL, links), first);
}

static void add_latencies(WlSheet *sheet, const WlFabricFigures *fabric)
{
    static const WlColumn columns[] = {
        {"of", "latency of", WL_CELL_TEXT},       {"1", "least", WL_CELL_MICROSECONDS},
        {"2", "p50", WL_CELL_MICROSECONDS},       {"10", "p90", WL_CELL_MICROSECONDS},
        {"100", "p99", WL_CELL_MICROSECONDS},     {"1000", "p99.9", WL_CELL_MICROSECONDS},
        {"10000", "p99.99", WL_CELL_MICROSECONDS}};
    g_autoptr(json_t) rows = json_array();
    for (guint32 i = 0; i < fabric->tail_count; i++) {
        json_t *row = json_object();
        wl_row_set_text(row, "of", fabric->tails[i].name);
        for (gsize point = 0; point < WL_TAIL_POINTS; point++) {
            g_autofree char *key = g_strdup_printf("%.0f", wl_tail_rarity(point));
            wl_row_set_time(row, key, fabric->tails[i].tail.times[point]);
        }
        json_array_append_new(rows, row);
    }
    if (fabric->tail_count)
        WL_TABLE_ADD(wl_sheet_add_table(sheet, NULL, rows), columns);
}

static void add_report(WlSheet *sheet, const WlFabricView *view, guint row)
{
    const WlFabricFigures *fabric = wl_fabric_of(view->study, row);
    g_autofree char *label = wl_fabric_label(view, row);
    g_autofree char *span = wl_quantity_format((double)fabric->span, WL_QUANTITY_TIME);
    g_autofree char *heading = g_strdup_printf("The fabric: %s", label);
    wl_sheet_add_heading(sheet, heading);
    if (!fabric->hot_count) {
        wl_sheet_add_line(sheet, "No link with a limit carried anything.");
        return;
    }
    wl_sheet_add_line(sheet, "Shares are of %s of simulated time.", span);
    add_tiers(sheet, fabric);
    add_hottest(sheet, fabric);
    if (!g_array_index(view->study->cases, WlCase, row).result->offered.saturated)
        add_latencies(sheet, fabric);
    for (int queues = 0; queues < 2; queues++) {
        g_autofree char *name = wl_fabric_map_name(view, row, queues);
        wl_sheet_place_figure(sheet, name);
    }
}

void wl_sheet_add_fabric(WlSheet *sheet, const WlFabricView *view)
{
    const WlStudy *study = view->study;
    g_autofree char *tail = wl_fabric_tail_name(view);
    g_autoptr(GArray) shown = wl_fabric_shown_cases(study);
    gboolean is_asked = g_array_index(study->cases, WlCase, 0).run.fabric == WL_FABRIC_ASKED;
    guint reports = 0;
    guint with_queues = 0;
    wl_sheet_keep_to_page(sheet, !is_asked);
    for (guint i = 0; i < shown->len; i++) {
        guint row = g_array_index(shown, guint, i);
        const WlResult *result = g_array_index(study->cases, WlCase, row).result;
        if (!wl_fabric_of(study, row) || !result->fabric.links)
            continue;
        add_report(sheet, view, row);
        reports++;
        with_queues += result->packets.are_counted != 0;
    }
    if (with_queues)
        wl_sheet_add_line(sheet, "Wait is the mean packet's, for its link. Deepest and blocked "
                                 "(idle for lack of credits, or paused) are the worst link's.");
    if (with_queues < reports)
        wl_sheet_add_line(sheet, "Only --model packet has queues, drops and pauses to show.");
    if (reports && reports < study->cases->len / MAX(study->traces->len, 1))
        wl_sheet_add_line(sheet, "The other rows' fabrics are given by --fabric --json.");
    if (reports)
        wl_sheet_place_figure(sheet, tail);
    wl_sheet_keep_to_page(sheet, FALSE);
}
