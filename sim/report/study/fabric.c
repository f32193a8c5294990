#include "report/study/fabric.h"

#include <math.h>

#include "report/study/columns.h"
#include "report/study/results.h"

enum { MOST_SHOWN = 4, MOST_UNASKED = 2 };

GArray *wl_fabric_shown_cases(const WlStudy *study)
{
    WlBytes largest = 0;
    double highest = 0;
    for (guint i = 0; i < study->cases->len; i++) {
        const WlRun *run = &g_array_index(study->cases, WlCase, i).run;
        largest = MAX(largest, run->bytes);
        highest = MAX(highest, run->timing.offered_load);
    }
    guint most = wl_request_first(study->request, WL_OPTION_FABRIC) ? MOST_SHOWN : MOST_UNASKED;
    GArray *shown = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < study->cases->len && shown->len < most; i++) {
        const WlRun *run = &g_array_index(study->cases, WlCase, i).run;
        if (run->bytes == largest && run->timing.offered_load == highest && !run->trace_index)
            g_array_append_val(shown, i);
    }
    return shown;
}

const WlFabricFigures *wl_fabric_of(const WlStudy *study, guint row)
{
    const WlResult *result = g_array_index(study->cases, WlCase, row).result;
    return result ? &result->fabric : NULL;
}

void wl_study_watch_for_page(WlStudy *study)
{
    g_autoptr(GArray) shown = wl_fabric_shown_cases(study);
    for (guint i = 0; i < shown->len; i++) {
        WlRun *run = &g_array_index(study->cases, WlCase, g_array_index(shown, guint, i)).run;
        run->fabric = MAX(run->fabric, WL_FABRIC_FOR_PAGE);
    }
}

void wl_part_add_fabric(const WlScenarioPart *part, WlSheet *sheet, GArray *figures)
{
    for (guint i = 0; i < part->cases->len; i++) {
        const WlScenarioCase *one = part->cases->pdata[i];
        if (!one->study->cases->len || !wl_request_first(one->study->request, WL_OPTION_FABRIC))
            continue;
        g_autoptr(json_t) document = wl_results_from_study(one->study, "run");
        g_autofree char *stem = g_strdup_printf("%s-%u-", part->name ? part->name : "case", i + 1);
        WlFabricView view = {one->study, document, stem, one->label};
        if (sheet)
            wl_sheet_add_fabric(sheet, &view);
        if (figures)
            wl_figures_add_fabric(figures, &view);
    }
}

char *wl_fabric_label(const WlFabricView *view, guint row)
{
    const json_t *rows = json_object_get(view->document, "rows");
    g_autoptr(GPtrArray) keys =
        wl_results_inputs_and_size(view->document, view->label ? NULL : "system", NULL);
    g_autofree char *inputs = wl_results_label(json_array_get(rows, row), keys);
    return g_strconcat(view->label ? view->label : "", view->label && *inputs ? ", " : "", inputs,
                       NULL);
}

char *wl_fabric_map_name(const WlFabricView *view, guint row, gboolean of_waits)
{
    return g_strdup_printf("%sfabric-%s-%u", view->stem, of_waits ? "wait" : "use", row + 1);
}

char *wl_fabric_tail_name(const WlFabricView *view)
{
    return g_strconcat(view->stem, "latency-tail", NULL);
}

static void set_whole(json_t *row, const char *key, double count)
{
    json_object_set_new(row, key, isnan(count) ? json_null() : json_integer(llround(count)));
}

static json_t *describe(const char *name, const WlLinkFigures *figures)
{
    json_t *entry = json_object();
    wl_row_set_text(entry, "name", name);
    set_whole(entry, "bytes", figures->bytes);
    wl_row_set_number(entry, "utilisation", figures->utilisation);
    wl_row_set_time(entry, "wait_us", figures->wait);
    set_whole(entry, "most_queued_bytes", figures->most_queued);
    wl_row_set_number(entry, "blocked", figures->blocked);
    set_whole(entry, "drops", figures->drops);
    set_whole(entry, "pauses", figures->pauses);
    set_whole(entry, "ecn_marks", figures->marks);
    return entry;
}

static json_t *describe_link(const WlFabricFigures *fabric, guint32 place)
{
    const WlNamedLink *link = &g_array_index(fabric->links, WlNamedLink, place);
    json_t *entry = describe(link->name, &link->figures);
    wl_row_set_text(entry, "tier",
                    g_array_index(fabric->tiers, WlTierFigures, link->figures.tier).name);
    return entry;
}

json_t *wl_fabric_list_tiers(const WlFabricFigures *fabric)
{
    json_t *list = json_array();
    for (guint i = 0; i < fabric->tiers->len; i++) {
        const WlTierFigures *tier = &g_array_index(fabric->tiers, WlTierFigures, i);
        if (!tier->links)
            continue;
        json_t *entry = describe(tier->name, &tier->figures);
        wl_row_set_count(entry, "links", tier->links);
        wl_row_set_count(entry, "links_used", tier->used);
        wl_row_set_number(entry, "highest_utilisation", tier->highest);
        json_array_append_new(list, entry);
    }
    return list;
}

static void set_ends(json_t *entry, const char *key, const char *count_key, const WlEnds *ends)
{
    json_t *list = json_array();
    for (gsize i = 0; i < WL_MAIN_USERS && ends->shares[i] > 0; i++)
        json_array_append_new(list, json_pack("{s:I, s:f}", "node", (json_int_t)ends->nodes[i],
                                              "share", ends->shares[i]));
    json_object_set_new(entry, key, list);
    wl_row_set_count(entry, count_key, ends->count);
}

json_t *wl_fabric_list_hottest(const WlFabricFigures *fabric)
{
    json_t *list = json_array();
    for (const WlHotLink *hot = fabric->hot; hot < fabric->hot + fabric->hot_count; hot++) {
        json_t *entry = describe_link(fabric, hot->link);
        json_t *jobs = json_array();
        for (gsize i = 0; i < WL_MAIN_USERS && hot->jobs[i].share > 0; i++)
            json_array_append_new(jobs,
                                  json_pack("{s:o, s:f}", "name", wl_json_text(hot->jobs[i].name),
                                            "share", hot->jobs[i].share));
        json_object_set_new(entry, "jobs", jobs);
        set_ends(entry, "senders", "sending_nodes", &hot->senders);
        set_ends(entry, "receivers", "receiving_nodes", &hot->receivers);
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *list_latencies(const WlFabricFigures *fabric)
{
    json_t *list = json_array();
    for (guint32 i = 0; i < fabric->tail_count; i++) {
        for (gsize point = 0; point < WL_TAIL_POINTS; point++) {
            json_t *entry = json_object();
            wl_row_set_text(entry, "of", fabric->tails[i].name);
            wl_row_set_number(entry, "percentile", 100 - 100 / wl_tail_rarity(point));
            wl_row_set_time(entry, "time_us", fabric->tails[i].tail.times[point]);
            json_array_append_new(list, entry);
        }
    }
    return list;
}

static json_t *describe_fabric(const WlFabricFigures *fabric)
{
    json_t *links = json_array();
    for (guint i = 0; i < fabric->links->len; i++)
        json_array_append_new(links, describe_link(fabric, i));
    json_t *report = json_object();
    wl_row_set_time(report, "span_us", (double)fabric->span);
    json_object_set_new(report, "tiers", wl_fabric_list_tiers(fabric));
    json_object_set_new(report, "hottest", wl_fabric_list_hottest(fabric));
    json_object_set_new(report, "latencies", list_latencies(fabric));
    json_object_set_new(report, "links", links);
    return report;
}

static const char *const COUNT_KEYS[] = {"drops",           "pauses",   "ecn_marks",
                                         "retransmissions", "timeouts", "packet_hops"};

void wl_row_set_fabric(json_t *row, const WlCase *one)
{
    const WlPacketTotals *totals = &one->result->packets;
    const guint64 counts[G_N_ELEMENTS(COUNT_KEYS)] = {totals->drops,    totals->pauses,
                                                      totals->marks,    totals->retransmissions,
                                                      totals->timeouts, totals->hops};
    for (gsize i = 0; i < G_N_ELEMENTS(COUNT_KEYS); i++)
        set_whole(row, COUNT_KEYS[i], totals->are_counted ? (double)counts[i] : (double)NAN);
    if (one->run.fabric == WL_FABRIC_ASKED && one->result->fabric.links)
        json_object_set_new(row, "fabric", describe_fabric(&one->result->fabric));
}

void wl_columns_add_packets(GArray *columns, const json_t *rows)
{
    for (gsize i = 0; i + 1 < G_N_ELEMENTS(COUNT_KEYS); i++)
        if (wl_rows_reach(rows, COUNT_KEYS[i]))
            wl_columns_add(columns, COUNT_KEYS[i]);
}
