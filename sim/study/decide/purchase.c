/* What is bought for each candidate. A buyer pays for whole switches, so the machine is built for
 * just its nodes, and not cut from the catalogue's larger one. */
#include <math.h>

#include "base/error.h"
#include "base/warnings.h"
#include "study/changes.h"
#include "study/decide/stages.h"
#include "study/request_checks.h"

static const char SIZE_KEY[] = "fabric.nodes";

static const WlSystem *system_of(const WlTask *task)
{
    return wl_task_case(task, 0)->run.system;
}

/* The nodes that a system's groups or its graph spell out. */
static guint32 count_listed(const WlSystem *system)
{
    const WlNodeGroups *groups = &system->node.groups;
    guint32 nodes =
        system->fabric.hosts && system->fabric.links ? system->fabric.hosts->children->len : 0;
    for (guint32 i = 0; i < groups->count; i++)
        nodes = MAX(nodes, groups->each[i].first + groups->each[i].count);
    return nodes;
}

/* The user's own fabric.nodes, or 0. That of a system's file gives way to --nodes, as the file may
 * be a copy of the catalogue's, or describe another machine of the kind. */
static guint32 count_set(const WlTask *task, gboolean has_nodes)
{
    const WlSystem *system = system_of(task);
    g_autoptr(WlChanges) changes = wl_changes_new(task->request, NULL);
    gboolean holds = has_nodes ? changes && wl_changes_find(changes, SIZE_KEY)
                               : wl_settings_is_users(system->settings, SIZE_KEY);
    return holds ? system->fabric.nodes : 0;
}

static gboolean count_nodes(WlDecision *decision, WlCandidate *candidate, GError **error)
{
    const WlConfig *given = wl_request_first(candidate->request, WL_OPTION_NODES);
    gint64 asked = 0;
    guint32 listed = 0;
    if (!wl_request_read_count(given, 1, WL_RANKS_LIMIT, &asked, error))
        return FALSE;
    for (guint i = 0; i < candidate->tasks->len && system_of(wl_candidate_task(candidate, i));
         i++) {
        const WlTask *task = wl_candidate_task(candidate, i);
        asked = MAX(asked, count_set(task, given != NULL));
        listed = MAX(listed, count_listed(system_of(task)));
    }
    candidate->nodes = MAX((guint32)asked, listed);
    if (given && listed > asked && decision->terms.has_costs)
        wl_warn(decision->warnings,
                "\"%s\" is a machine of %u nodes, as its system lists them, and not of %s",
                candidate->label, listed, given->text);
    for (guint i = 0; i < candidate->tasks->len; i++) {
        guint32 used = wl_candidate_task(candidate, i)->nodes;
        if (given && used > candidate->nodes)
            return wl_refuse(error,
                             "%s: \"%s\" takes %u nodes, and the machine has %u; give the "
                             "workload fewer, or leave out its nodes so that it fills each machine",
                             given->origin, wl_decision_workload(decision, i)->label, used,
                             candidate->nodes);
        candidate->nodes = MAX(candidate->nodes, used);
    }
    return TRUE;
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

static gboolean is_same_figure(double one, double other)
{
    return one == other || (isnan(one) && isnan(other));
}

gboolean wl_bills_match(const WlBill *one, const WlBill *other)
{
    gboolean is_same = one->length == other->length && is_same_figure(one->usd, other->usd) &&
                       is_same_figure(one->watts, other->watts);
    for (guint32 i = 0; is_same && i < one->length; i++)
        is_same = one->items[i].count == other->items[i].count &&
                  g_strcmp0(one->items[i].model, other->items[i].model) == 0;
    return is_same;
}

/* A workload's own settings may tune the machine, but must not make it another. */
static gboolean buy(WlDecision *decision, WlCandidate *candidate, GError **error)
{
    if (!count_nodes(decision, candidate, error))
        return FALSE;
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
        else if (!wl_bills_match(&bill, &candidate->bill))
            return wl_refuse(
                error,
                "the workloads \"%s\" and \"%s\" set different hardware or prices; move those "
                "settings out of the mix",
                wl_decision_workload(decision, 0)->label, wl_decision_workload(decision, i)->label);
    }
    candidate->price = candidate->bill.usd;
    return TRUE;
}

gboolean wl_decision_buy_machines(WlDecision *decision, GError **error)
{
    for (guint i = 0; i < decision->candidates->len; i++)
        if (!buy(decision, wl_decision_candidate(decision, i), error))
            return wl_blame(error, "on %s: ", wl_decision_candidate(decision, i)->label);
    return TRUE;
}
