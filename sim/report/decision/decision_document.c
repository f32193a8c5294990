/* A decision as a document. Rows are flat, so that CSV has everything. */
#include <math.h>

#include "report/decision/decision_words.h"
#include "report/study/results.h"
#include "report/system/prices.h"

static double cents(double usd)
{
    return round(usd * 100) / 100;
}

static void set_inputs(json_t *row, const WlCandidate *candidate)
{
    wl_row_set_text(row, "option", candidate->label);
    /* Of a mix, those that its workloads share. */
    for (guint i = 0; i < candidate->tasks->len; i++) {
        WlCase one = *wl_task_case(wl_candidate_task(candidate, i), 0);
        one.varied = candidate->varied;
        g_autoptr(json_t) own = json_object();
        wl_row_set_inputs(own, &one);
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(own, key, value)
        {
            gboolean is_shared = i == 0 || json_equal(value, json_object_get(row, key));
            json_object_set(row, key, is_shared ? value : json_null());
        }
    }
    wl_row_set_count(row, "machine_nodes", candidate->nodes);
}

static void set_times(json_t *row, const WlCandidate *candidate)
{
    const WlUncertainty *uncertainty = &candidate->uncertainty;
    double spread = wl_candidate_spread(candidate);
    /* An interval of no width would read as certainty. */
    double middle = spread > 0 ? candidate->time : (double)NAN;
    wl_row_set_time(row, "time_us", candidate->time);
    wl_row_set_time(row, "ci_low_us", middle * fmax(1 - spread, 0));
    wl_row_set_time(row, "ci_high_us", middle * (1 + spread));
    wl_row_set_count(row, "seeds", uncertainty->seeds);
    wl_row_set_number(row, "spread_of_seeds", uncertainty->of_seeds);
    wl_row_set_number(row, "spread_of_calibration",
                      uncertainty->calibration ? uncertainty->of_calibration : (double)NAN);
}

static void set_costs(json_t *row, const WlCandidate *candidate, const WlDecision *decision)
{
    guint32 used = 0;
    for (guint i = 0; i < candidate->tasks->len; i++)
        used = MAX(used, wl_candidate_task(candidate, i)->nodes);
    wl_row_set_number(row, "price_usd", cents(candidate->price * used / candidate->nodes));
    wl_row_set_number(row, "machine_price_usd", cents(candidate->price));
    json_object_set_new(row, "quoted", json_boolean(candidate->quote != NULL));
    wl_row_set_number(row, "power_w", cents(candidate->bill.watts));
    wl_row_set_number(row, "jobs_per_year", candidate->jobs_a_year);
    wl_row_set_number(row, "cost_per_job_usd", candidate->cost_of_job);
    wl_row_set_number(row, "energy_per_job_usd", candidate->energy_cost_of_job);
    json_object_set_new(row, "pareto",
                        decision->is_one_job && !decision->failed->len && !isnan(candidate->price)
                            ? json_boolean(candidate->is_on_front)
                            : json_null());
    if (!isnan(decision->terms.deadline))
        json_object_set_new(row, "near_deadline", json_boolean(candidate->is_near_deadline));
}

static void set_sensitivity(json_t *row, const WlCandidate *candidate)
{
    const WlSensitivity *sensitivity = &candidate->sensitivity;
    for (WlLever lever = 0; lever < WL_LEVERS; lever++) {
        g_autofree char *key = g_strconcat("gain_", wl_lever_key(lever), NULL);
        wl_row_set_number(row, key, wl_lever_gain(candidate, lever));
    }
    g_autoptr(GArray) levers = wl_levers_ranked(candidate);
    json_t *ranking = json_array();
    for (guint i = 0; i < levers->len; i++)
        json_array_append_new(ranking,
                              json_string(wl_lever_key(g_array_index(levers, WlLever, i))));
    json_object_set_new(row, "ranking", ranking);
    wl_row_set_time(row, "perfect_network_us", sensitivity->times[WL_LEVER_PERFECT]);
    for (guint level = 0; level < WL_TOLERANCES; level++) {
        g_autofree char *key = g_strdup_printf("tolerance_%d_us", WL_TOLERATED_LOSSES[level]);
        wl_row_set_time(row, key, sensitivity->tolerances[level]);
    }
}

static const char *name_basis(const WlTask *task)
{
    return task->source.fit     ? "fitted pattern"
           : task->source.trace ? "recording"
           : task->sized_for    ? "divided pattern"
                                : "generated";
}

static void set_basis(json_t *row, const WlTask *task)
{
    wl_row_set_text(row, "basis", name_basis(task));
    wl_row_set_number(row, "fit_error", task->fit_error);
}

static void add_workloads(json_t *list, json_t *row, const WlCandidate *candidate,
                          const WlDecision *decision)
{
    for (guint i = 0; i < decision->mix->len; i++) {
        const WlEntry *workload = wl_decision_workload(decision, i);
        const WlTask *task = wl_candidate_task(candidate, i);
        json_t *entry = json_object();
        wl_row_set_text(entry, "option", candidate->label);
        wl_row_set_text(entry, "workload", workload->label);
        wl_row_set_count(entry, "nodes", task->nodes);
        wl_row_set_count(entry, "ranks", task->ranks);
        wl_row_set_count(entry, "at_once", wl_task_copies(task, candidate));
        wl_row_set_number(entry, "runs", workload->runs);
        wl_row_set_time(entry, "time_us", task->time);
        wl_row_set_number(entry, "share", task->turns * task->time / candidate->time);
        if (decision->mix->len == 1)
            set_basis(row, task);
        set_basis(entry, task);
        json_array_append_new(list, entry);
        g_autofree char *key = g_strdup_printf("workload_%u_us", i + 1);
        wl_row_set_time(row, key, task->time);
    }
}

static void add_parts(json_t *list, json_t *row, const WlCandidate *candidate)
{
    g_autoptr(json_t) parts = wl_prices_list_parts(&candidate->bill);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        wl_row_set_text(part, "option", candidate->label);
        json_array_append(list, part);
        for (const char *const *field = (const char *const[]){"count", "sum_usd", NULL}; *field;
             field++) {
            g_autofree char *key =
                g_strdelimit(g_strconcat(wl_row_text(part, "part"), "_", *field, NULL), " ", '_');
            double before = json_object_get(row, key) ? wl_row_number(row, key) : 0;
            wl_row_set_number(row, key, before + wl_row_number(part, *field));
        }
    }
}

static json_t *describe_terms(const WlTerms *terms)
{
    json_t *object = json_object();
    wl_row_set_text(object, "goal", wl_goal_name(terms->goal));
    wl_row_set_number(object, "budget_usd", terms->budget);
    wl_row_set_time(object, "deadline_us", terms->deadline);
    wl_row_set_number(object, "margin", terms->margin);
    wl_row_set_number(object, "lifetime_years", terms->lifetime);
    wl_row_set_number(object, "electricity_usd_per_kwh", terms->electricity);
    wl_row_set_number(object, "utilisation", terms->utilisation);
    wl_row_set_text(object, "weights", terms->weights_are_shares ? "time" : "runs");
    return object;
}

static json_t *list_sentences(const WlDecision *decision,
                              void (*write)(const WlDecision *, GPtrArray *))
{
    g_autoptr(GPtrArray) sentences = wl_sentences_new();
    write(decision, sentences);
    return wl_json_texts((const char *const *)sentences->pdata, sentences->len);
}

static void add_failed_row(json_t *document, const WlCandidate *candidate)
{
    json_t *row = wl_document_add_row(document);
    wl_row_set_text(row, "option", candidate->label);
    wl_row_set_text(row, "system", wl_task_case(wl_candidate_task(candidate, 0), 0)->system_name);
    wl_row_set_count(row, "machine_nodes", candidate->nodes);
    json_object_set_new(row, "time_us", json_null());
    wl_row_set_text(row, "verdict", "failed");
    wl_row_set_text(row, "failed", candidate->failure);
}

json_t *wl_decision_document(const WlDecision *decision, const char *command)
{
    json_t *document = wl_document_new(command, decision->warnings);
    json_t *workloads = json_array();
    json_t *parts = json_array();
    for (guint i = 0; i < decision->candidates->len; i++) {
        const WlCandidate *candidate = wl_decision_candidate(decision, i);
        json_t *row = wl_document_add_row(document);
        set_inputs(row, candidate);
        set_times(row, candidate);
        wl_row_set_text(row, "verdict", wl_verdict_name(candidate->verdict));
        set_costs(row, candidate, decision);
        if (decision->terms.has_sensitivity)
            set_sensitivity(row, candidate);
        add_workloads(workloads, row, candidate, decision);
        add_parts(parts, row, candidate);
    }
    for (guint i = 0; i < decision->failed->len; i++)
        add_failed_row(document, &g_array_index(decision->failed, WlCandidate, i));
    wl_row_set_text(document, "best", decision->best ? decision->best->label : NULL);
    json_object_set_new(document, "answer", list_sentences(decision, wl_decision_answer));
    json_object_set_new(document, "caveats", list_sentences(decision, wl_decision_caveats));
    json_object_set_new(document, "assumptions", list_sentences(decision, wl_decision_assumptions));
    json_object_set_new(document, "terms", describe_terms(&decision->terms));
    json_object_set_new(document, "workloads", workloads);
    json_object_set_new(document, "parts", parts);
    return document;
}
