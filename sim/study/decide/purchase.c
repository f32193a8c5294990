/* What is bought for each candidate. A buyer pays for whole switches, so the machine is built for
 * just its nodes, and not cut from the catalogue's larger one. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/decide/stages.h"

static const char SIZE_KEY[] = "fabric.nodes";

static const WlSystem *system_of(const WlTask *task)
{
    return wl_task_case(task, 0)->run.system;
}

static guint32 count_nodes(const WlCandidate *candidate)
{
    const WlConfig *given = wl_request_first(candidate->request, WL_OPTION_NODES);
    gint64 nodes = 0;
    if (given)
        wl_count_parse(given->text, 1, WL_RANKS_LIMIT, &nodes, NULL);
    for (guint i = 0; i < candidate->tasks->len; i++) {
        const WlTask *task = wl_candidate_task(candidate, i);
        const WlSystem *system = system_of(task);
        nodes = MAX(nodes, task->nodes);
        if (system && wl_settings_is_users(system->settings, SIZE_KEY))
            nodes = MAX(nodes, system->fabric.nodes);
        const WlNodeGroups *groups = system ? &system->node.groups : NULL;
        for (guint32 j = 0; groups && j < groups->count; j++)
            nodes = MAX(nodes, groups->each[j].first + groups->each[j].count);
        if (system && system->fabric.hosts && system->fabric.links)
            nodes = MAX(nodes, system->fabric.hosts->children->len);
    }
    return (guint32)nodes;
}

static gboolean move_task(WlTask *task, guint32 nodes, GPtrArray *systems, GError **error)
{
    WlRun *first = &wl_task_case(task, 0)->run;
    g_autofree char *text = g_strdup_printf("%u", nodes);
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_ptr_array_add(values, wl_config_new_value(SIZE_KEY, text, "--nodes"));
    if (!first->system->fabric.links && !wl_run_change(first, values, systems, error))
        return FALSE;
    for (guint seed = 1; seed < task->study->cases->len; seed++)
        wl_task_case(task, seed)->run.system = first->system;
    return TRUE;
}

/* A workload's own settings may tune the machine, but must not make it another. */
static gboolean is_same_bill(const WlBill *one, const WlBill *other)
{
    gboolean is_same = one->length == other->length;
    for (guint32 i = 0; is_same && i < one->length; i++)
        is_same = one->items[i].count == other->items[i].count &&
                  g_strcmp0(one->items[i].model, other->items[i].model) == 0;
    return is_same;
}

static gboolean buy(WlDecision *decision, WlCandidate *candidate, GError **error)
{
    candidate->nodes = count_nodes(candidate);
    candidate->bill = (WlBill){.usd = (double)NAN, .watts = (double)NAN};
    for (guint i = 0; i < candidate->tasks->len && system_of(wl_candidate_task(candidate, i));
         i++) {
        WlTask *task = wl_candidate_task(candidate, i);
        g_autoptr(GPtrArray) told_later = wl_warnings_new();
        g_autoptr(WlCluster) cluster =
            move_task(task, candidate->nodes, decision->systems, error)
                ? wl_cluster_new(system_of(task), candidate->nodes, told_later, error)
                : NULL;
        if (!cluster)
            return FALSE;
        const WlTopology *topology = cluster->topology;
        candidate->has_hashed_routes |=
            topology->switches > 1 &&
            (topology->routing == WL_ROUTE_ECMP || topology->routing == WL_ROUTE_VALIANT);
        WlBill bill = wl_bill(cluster, candidate->nodes);
        if (i == 0)
            candidate->bill = bill;
        else if (!is_same_bill(&bill, &candidate->bill))
            return wl_refuse(error,
                             "the workloads \"%s\" and \"%s\" set different hardware; move those "
                             "settings out of the mix",
                             wl_decision_workload(decision, 0)->label,
                             wl_decision_workload(decision, i)->label);
    }
    candidate->price = candidate->bill.usd;
    return TRUE;
}

static gboolean is_quoted_by(const WlCandidate *candidate, const WlConfig *quote)
{
    const char *equals = strrchr(quote->text, '=');
    if (!g_ptr_array_find(candidate->request->values[WL_OPTION_QUOTE], quote, NULL))
        return FALSE;
    g_autofree char *name = equals ? g_strndup(quote->text, (gsize)(equals - quote->text)) : NULL;
    return !name || g_strcmp0(g_strstrip(name), candidate->offer->label) == 0 ||
           strcmp(name, candidate->label) == 0 ||
           strcmp(name, wl_task_case(wl_candidate_task(candidate, 0), 0)->system_name) == 0;
}

/* Such a gap is more likely a slip of a unit, or one node's price, than a bargain. */
static void warn_of_odd_quote(WlDecision *decision, const WlCandidate *candidate)
{
    enum { ODD = 10 };
    double parts = candidate->bill.usd;
    if (parts > 0 && (candidate->price < parts / ODD || candidate->price > parts * ODD))
        wl_warn(decision->warnings,
                "\"%s\" is quoted at %.0f USD, and its parts add up to %.0f USD; a quote is the "
                "price of the whole machine",
                candidate->label, candidate->price, parts);
}

static gboolean apply_quote(WlDecision *decision, const WlConfig *quote, GError **error)
{
    const char *equals = strrchr(quote->text, '=');
    const WlCandidate *first = NULL;
    double usd = 0;
    if (!wl_dollars_parse(equals ? equals + 1 : quote->text, &usd, error))
        return FALSE;
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        if (!is_quoted_by(candidate, quote))
            continue;
        if (candidate->is_quoted)
            return wl_refuse(error, "\"%s\" has two quotes; keep one", candidate->label);
        if (first && !is_same_bill(&first->bill, &candidate->bill))
            return wl_refuse(error,
                             "a quote is the total of one machine, and \"%s\" and \"%s\" are two; "
                             "write a quote for each, as in \"%s=250k\", or price their parts",
                             first->label, candidate->label, first->label);
        first = first ? first : candidate;
        candidate->is_quoted = TRUE;
        candidate->price = usd;
        warn_of_odd_quote(decision, candidate);
    }
    return first || wl_refuse(error,
                              "\"%.80s\" names no option; write one as in \"%s=250k\", and give "
                              "each quote by itself",
                              quote->text, wl_decision_candidate(decision, 0)->label);
}

gboolean wl_decision_buy_machines(WlDecision *decision, GError **error)
{
    g_autoptr(GPtrArray) quotes = g_ptr_array_new();
    for (guint i = 0; i < decision->candidates->len; i++) {
        WlCandidate *candidate = wl_decision_candidate(decision, i);
        if (!buy(decision, candidate, error))
            return wl_blame(error, "on %s: ", candidate->label);
        const GPtrArray *own = candidate->request->values[WL_OPTION_QUOTE];
        for (guint j = 0; j < own->len; j++)
            if (!g_ptr_array_find(quotes, own->pdata[j], NULL))
                g_ptr_array_add(quotes, own->pdata[j]);
    }
    for (guint i = 0; i < quotes->len; i++)
        if (!apply_quote(decision, quotes->pdata[i], error))
            return wl_blame(error, "%s: ", ((WlConfig *)quotes->pdata[i])->origin);
    return TRUE;
}
