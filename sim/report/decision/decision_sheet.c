/* A decision for people: the answer, and then the tables behind it. */
#include <math.h>

#include "report/basis.h"
#include "report/decision/decision_words.h"
#include "report/system/prices.h"
#include "study/scenario/values.h"

/* The power of a thousand for which the cheapest such lot of jobs costs a dollar or more. */
static guint choose_lot(const WlDecision *decision)
{
    double least = INFINITY;
    for (guint i = 0; i < decision->candidates->len; i++)
        least = fmin(least, wl_decision_candidate(decision, i)->cost_of_job);
    return least > 0 && least < 1 ? (guint)fmin(ceil(-log10(least) / 3), 4) : 0;
}

static void set_or_unknown(json_t *row, const char *key, double number)
{
    json_object_set_new(row, key, isnan(number) ? json_string("unknown") : wl_json_number(number));
}

static void set_option_cells(json_t *row, const WlCandidate *candidate, guint lot)
{
    double spread = wl_candidate_spread(candidate);
    wl_row_set_number(row, "spread", spread > 0 ? spread : (double)NAN);
    set_or_unknown(row, "machine_price_usd", candidate->price);
    set_or_unknown(row, "power_kw", candidate->bill.watts / 1000);
    set_or_unknown(row, "lot_usd", candidate->cost_of_job * pow(1000, lot));
    wl_row_set_text(row, "from", candidate->quote ? "quote" : "parts");
    wl_row_set_text(row, "front", candidate->is_on_front ? "yes" : "");
    g_autofree char *verdict = g_strconcat(
        candidate->verdict == WL_VERDICT_BEATEN ? "" : wl_verdict_name(candidate->verdict),
        !candidate->is_near_deadline              ? ""
        : candidate->verdict == WL_VERDICT_BEATEN ? "near the deadline"
                                                  : ", near the deadline",
        NULL);
    wl_row_set_text(row, "verdict", verdict);
}

static void add_options(WlSheet *sheet, const WlDecision *decision, const json_t *document)
{
    static const char *const lots[] = {"$ a job", "$ a thousand jobs", "$ a million jobs",
                                       "$ a billion jobs", "$ a trillion jobs"};
    static const WlColumn times[] = {
        {"option", "option", WL_CELL_TEXT},
        {"time_us", "time of a job", WL_CELL_MICROSECONDS},
        {"spread", "+-", WL_CELL_PERCENT},
    };
    guint lot = choose_lot(decision);
    g_autoptr(json_t) rows = json_deep_copy(json_object_get(document, "rows"));
    gboolean has_quote = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        set_option_cells(json_array_get(rows, i), wl_decision_candidate(decision, i), lot);
        has_quote |= wl_decision_candidate(decision, i)->quote != NULL;
    }
    const WlColumn costs[] = {
        {"machine_nodes", "nodes", WL_CELL_COUNT},
        {"machine_price_usd", "price", WL_CELL_DOLLARS},
        {has_quote ? "from" : "", "from", WL_CELL_TEXT},
        {"power_kw", "kW", WL_CELL_DECIMAL},
        {"jobs_per_year", "jobs a year",
         wl_decision_subject(decision)->jobs_a_year < 100 ? WL_CELL_DECIMAL : WL_CELL_COUNT},
        {"lot_usd", lots[lot], WL_CELL_DECIMAL},
        {decision->candidates->len > 1 ? "front" : "", "Pareto", WL_CELL_TEXT},
    };
    WlTable *table = wl_sheet_add_table(sheet, "The options", rows);
    WL_TABLE_ADD(table, times);
    if (decision->terms.has_costs)
        WL_TABLE_ADD(table, costs);
    wl_table_add(table, &(WlColumn){"verdict", "verdict", WL_CELL_TEXT}, 1);
}

static void add_sensitivity(WlSheet *sheet, const WlDecision *decision, const json_t *document)
{
    static const char *const headings[WL_LEVERS] = {
        "latency/2", "overhead/2", "link x2", "PCIe x2", "CPU x2", "accelerator x2", "saves"};
    g_autoptr(json_t) rows = json_deep_copy(json_object_get(document, "rows"));
    wl_sheet_add_heading(sheet, "What a better part would gain");
    wl_sheet_place_figure(sheet, "sensitivity");
    WlTable *table = wl_sheet_add_table(sheet, NULL, rows);
    wl_table_add(table, &(WlColumn){"option", "option", WL_CELL_TEXT}, 1);
    g_autoptr(GArray) levers = wl_levers_ranked(wl_decision_subject(decision));
    if (isnan(wl_decision_subject(decision)->sensitivity.times[WL_LEVER_ACCELERATOR]))
        g_array_append_vals(levers, &(WlLever){WL_LEVER_ACCELERATOR}, 1);
    g_array_append_vals(levers, &(WlLever){WL_LEVER_PERFECT}, 1);
    wl_table_begin_group(table, "time saved");
    for (guint i = 0; i < levers->len; i++) {
        WlLever lever = g_array_index(levers, WlLever, i);
        g_autofree char *key = g_strconcat("gain_", wl_lever_key(lever), NULL);
        for (guint j = 0; j < decision->candidates->len; j++)
            wl_row_set_number(json_array_get(rows, j), key,
                              wl_lever_gain_shown(wl_decision_candidate(decision, j), lever));
        if (lever == WL_LEVER_PERFECT)
            wl_table_begin_group(table, "perfect network");
        wl_table_add(table, &(WlColumn){key, headings[lever], WL_CELL_PERCENT}, 1);
    }
    wl_table_add(table, &(WlColumn){"perfect_network_us", "time", WL_CELL_MICROSECONDS}, 1);
    wl_table_begin_group(table, "added latency that costs");
    g_autofree char *most = wl_duration_format(WL_MOST_ADDED_LATENCY);
    for (guint level = 0; level < WL_TOLERANCES; level++) {
        g_autofree char *key = g_strdup_printf("tolerance_%d_us", WL_TOLERATED_LOSSES[level]);
        g_autofree char *heading = g_strdup_printf("%d%%", WL_TOLERATED_LOSSES[level]);
        for (guint i = 0; i < decision->candidates->len; i++) {
            double added = wl_decision_candidate(decision, i)->sensitivity.tolerances[level];
            if (!isfinite(added))
                json_object_set_new(json_array_get(rows, i), key,
                                    isinf(added) ? json_sprintf("over %s", most)
                                                 : json_string("unknown"));
        }
        wl_table_add(table, &(WlColumn){key, heading, WL_CELL_MICROSECONDS}, 1);
    }
}

static void add_workloads(WlSheet *sheet, const WlDecision *decision, const json_t *document)
{
    json_t *rows = json_object_get(document, "workloads");
    gboolean is_mix = decision->mix->len > 1;
    gboolean is_sized = FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlTask *task = wl_candidate_task(wl_decision_candidate(decision, i), 0);
        is_sized |= task->source.fit || task->source.recordings > 1;
    }
    if (!is_mix && !is_sized)
        return;
    const WlColumn columns[] = {
        {"option", "option", WL_CELL_TEXT},
        {"workload", "workload", WL_CELL_TEXT},
        {"ranks", "ranks", WL_CELL_COUNT},
        {"at_once", "at once", WL_CELL_COUNT},
        {"time_us", "one run", WL_CELL_MICROSECONDS},
        {is_mix ? "share" : "", "of the job", WL_CELL_PERCENT},
        {"basis", "from", WL_CELL_TEXT},
        {"fit_error", "fit's error", WL_CELL_PERCENT},
    };
    wl_sheet_keep_to_page(sheet, !is_mix);
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "The workloads", rows), columns);
    wl_sheet_keep_to_page(sheet, FALSE);
}

/* What --set, --env and --env-file give the candidate; NULL if nothing. */
static char *list_changes(const WlCandidate *candidate)
{
    static const WlOption options[] = {WL_OPTION_SET, WL_OPTION_ENV, WL_OPTION_ENV_FILE};
    GString *text = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        const GPtrArray *values = candidate->request->values[options[i]];
        for (guint j = 0; j < values->len; j++)
            g_string_append_printf(text, "%s%s", text->len ? "; " : "",
                                   ((const WlConfig *)values->pdata[j])->text);
    }
    return g_string_free(text, text->len == 0);
}

/* Whoever is handed the page has no scenario file to say what a label stands for. */
static void add_machines(WlSheet *sheet, const WlDecision *decision, const json_t *document)
{
    static const WlColumn columns[] = {
        {"option", "option", WL_CELL_TEXT}, {"system", "system", WL_CELL_TEXT},
        {"mpi", "library", WL_CELL_TEXT},   {"ppn", "ranks a node", WL_CELL_COUNT},
        {"changes", "with", WL_CELL_TEXT},
    };
    g_autoptr(json_t) rows = json_array();
    for (guint i = 0; i < decision->candidates->len; i++) {
        json_t *row = json_copy(json_array_get(json_object_get(document, "rows"), i));
        g_autofree char *changes = list_changes(wl_decision_candidate(decision, i));
        wl_row_set_text(row, "changes", changes);
        json_array_append_new(rows, row);
    }
    wl_sheet_keep_to_page(sheet, TRUE);
    WL_TABLE_ADD(wl_sheet_add_table(sheet, "What was simulated", rows), columns);
    wl_sheet_keep_to_page(sheet, FALSE);
}

/* The parts of one candidate, or of all the others. */
static void add_bill(WlSheet *sheet, const WlCandidate *subject, gboolean of_others,
                     const json_t *document)
{

    const json_t *parts = json_object_get(document, "parts");
    g_autoptr(json_t) label = wl_json_text(subject->label);
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (json_equal(json_object_get(json_array_get(parts, i), "option"), label) != of_others)
            json_array_append(rows, json_array_get(parts, i));
    if (!json_array_size(rows))
        return;
    g_autoptr(json_t) words = wl_prices_in_words(rows);
    g_autofree char *heading =
        g_strconcat("The parts of ", of_others ? "the other options" : subject->label,
                    !of_others && subject->quote ? ", whose quote replaces their sum" : "", NULL);
    WlTable *table = wl_sheet_add_table(sheet, heading, words);
    if (of_others)
        wl_table_add(table, &(WlColumn){"option", "option", WL_CELL_TEXT}, 1);
    wl_prices_add_columns(table);
}

static void add_basis(WlSheet *sheet, const WlDecision *decision)
{
    if (decision->terms.has_costs)
        wl_sheet_add_assumption(sheet,
                                "A machine is built for just its nodes, with whole switches. "
                                "The catalogue's prices are estimates, from the years shown.");
    if (decision->terms.has_sensitivity)
        wl_sheet_add_assumption(sheet,
                                "Each gain is of one change by itself, at the first seed. A "
                                "perfect network has no delay, no limit and no overhead, and "
                                "leaves compute, waiting and copies in memory.");
    for (guint i = 0; i < decision->candidates->len; i++)
        for (guint j = 0; j < decision->mix->len; j++)
            wl_sheet_rest_on_study(sheet,
                                   wl_candidate_task(wl_decision_candidate(decision, i), j)->study);
}

static char *make_title(const WlDecision *decision, const WlScenario *scenario)
{
    const char *description = scenario ? scenario->description : NULL;
    const char *question = decision->terms.has_costs         ? "What to buy for "
                           : decision->terms.has_sensitivity ? "What limits "
                                                             : "The time of ";
    return description
               ? g_strdup(description)
               : g_strconcat(question,
                             decision->mix->len > 1 ? "a mix of workloads"
                                                    : wl_decision_workload(decision, 0)->label,
                             NULL);
}

WlSheet *wl_decision_sheet(const WlDecision *decision, const json_t *document,
                           const WlScenario *scenario)
{
    g_autofree char *title = make_title(decision, scenario);
    g_autofree char *answer = wl_json_join(json_object_get(document, "answer"), " ");
    g_autofree char *caveats = wl_json_join(json_object_get(document, "caveats"), " ");
    g_autofree char *assumptions = wl_json_join(json_object_get(document, "assumptions"), " ");
    WlSheet *sheet = wl_sheet_new(title);
    wl_sheet_add_answer(sheet, "%s", answer);
    if (*caveats)
        wl_sheet_add_paragraph(sheet, caveats);
    wl_sheet_add_written(sheet, scenario ? scenario->text : NULL);
    if (scenario && decision->is_changed && (scenario->text || scenario->after))
        wl_sheet_add_paragraph(sheet, "Options have changed this study, so its own text may no "
                                      "longer describe it, and its conclusions are left out.");
    add_options(sheet, decision, document);
    wl_sheet_add_paragraph(sheet, assumptions);
    if (decision->terms.has_sensitivity)
        add_sensitivity(sheet, decision, document);
    add_machines(sheet, decision, document);
    add_workloads(sheet, decision, document);
    if (decision->terms.has_costs) {
        add_bill(sheet, wl_decision_subject(decision), FALSE, document);
        wl_sheet_keep_to_page(sheet, TRUE);
        add_bill(sheet, wl_decision_subject(decision), TRUE, document);
        wl_sheet_keep_to_page(sheet, FALSE);
    }
    wl_sheet_add_written(sheet, scenario && !decision->is_changed ? scenario->after : NULL);
    add_basis(sheet, decision);
    return sheet;
}
