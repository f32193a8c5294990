/* Deals flows among three methods, each the cheapest for its kind of traffic:
 *
 *     sparse --- a bottleneck has many flows ---> grouped --- changes cost too much ---> crowd
 *
 * A flow that leaves the sparse method takes with it all that it meets, and all that those meet.
 * They are the dense flows, and are either all grouped or all in the crowd. From time to time they
 * are dealt out afresh, as their traffic may have thinned. Work is counted, never timed, so a run
 * repeats exactly. */
#include <math.h>

#include "base/pool.h"
#include "resource/crowd.h"
#include "resource/grouped.h"
#include "resource/sparse.h"

/* The grouped method earns this much work for each hop that starts, which is about what the crowd
 * would spend, and may save up for this many times its hops. */
#define WORK_A_HOP 24.0
#define SAVINGS 8.0

enum {
    FEW_FLOWS = 12,    /* at a bottleneck, which gain nothing from a group */
    WIDE_CROWD = 1024, /* so many sparse flows may gain from being a crowd */
    LEAST_CROWD = 64,  /* flows */
    OLDEST = 32        /* messages' times after which the dense flows are dealt out */
};

struct WlSolver {
    WlSolverSetup setup;
    WlSparse *sparse;
    WlGrouped *grouped;
    WlCrowd *crowd; /* NULL if all must be exact */
    gboolean is_crowded;
    WlIndexList claimed; /* resources whose sparse flows must become dense */
    double overspent;    /* by the grouped method */
    double lag, grace;
    double age; /* of the dense flows, in messages' times */
};

static inline gboolean has_dense_flows(const WlSolver *solver)
{
    return solver->is_crowded || wl_grouped_count(solver->grouped);
}

static inline guint32 dense_queue(const WlSolver *solver, guint32 resource)
{
    return solver->is_crowded ? wl_crowd_queue(solver->crowd, resource)
                              : wl_grouped_queue(solver->grouped, resource);
}

static void add_to_crowd(void *context, const WlNewFlow *flow)
{
    wl_crowd_add(((WlSolver *)context)->crowd, flow);
}

static void form_crowd(WlSolver *solver)
{
    wl_grouped_give_up(solver->grouped, add_to_crowd, solver);
    solver->is_crowded = TRUE;
    solver->age = 0;
}

static void add_dense(void *context, const WlNewFlow *flow)
{
    WlSolver *solver = context;
    if (solver->crowd && wl_grouped_is_swamped(solver->grouped))
        form_crowd(solver);
    if (solver->is_crowded) {
        wl_crowd_add(solver->crowd, flow);
    } else {
        wl_grouped_add(solver->grouped, flow);
        solver->overspent -= WORK_A_HOP * flow->length;
        solver->age += 1.0 / MAX(wl_grouped_count(solver->grouped), LEAST_CROWD);
    }
    for (guint32 i = 0; wl_sparse_count(solver->sparse) && i < flow->length; i++)
        if (wl_sparse_queue(solver->sparse, flow->hops[i].resource))
            wl_index_list_add(&solver->claimed, flow->hops[i].resource);
}

static gboolean meets_dense_flows(const WlSolver *solver, const WlNewFlow *flow)
{
    for (guint32 i = 0; i < flow->length; i++)
        if (dense_queue(solver, flow->hops[i].resource))
            return TRUE;
    return FALSE;
}

static inline void add(void *context, const WlNewFlow *flow)
{
    WlSolver *solver = context;
    if ((has_dense_flows(solver) && meets_dense_flows(solver, flow)) ||
        !wl_sparse_add(solver->sparse, flow))
        add_dense(solver, flow);
}

void wl_solver_start(WlSolver *solver, const WlHop *hops, guint32 length, double bytes,
                     guint32 owner)
{
    add(solver, &(WlNewFlow){hops, length, owner, bytes, bytes});
    wl_engine_defer(solver->setup.engine, solver->setup.settle_event);
}

static void add_to_list(void *context, const WlNewFlow *flow)
{
    WlNewFlow copy = *flow;
    copy.hops = g_memdup2(flow->hops, flow->length * sizeof *flow->hops);
    g_array_append_val((GArray *)context, copy);
}

static void deal_out(WlSolver *solver)
{
    g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(WlNewFlow));
    if (solver->is_crowded)
        wl_crowd_give_up(solver->crowd, add_to_list, flows);
    else
        wl_grouped_give_up(solver->grouped, add_to_list, flows);
    solver->is_crowded = FALSE;
    solver->overspent = 0;
    for (guint i = 0; i < flows->len; i++) {
        add(solver, &g_array_index(flows, WlNewFlow, i));
        g_free((void *)g_array_index(flows, WlNewFlow, i).hops);
    }
    solver->age = 0;
    wl_engine_defer(solver->setup.engine, solver->setup.settle_event);
}

/* Returns FALSE if the grouped flows should be a crowd. */
static gboolean settle_groups(WlSolver *solver)
{
    guint32 flows = wl_grouped_count(solver->grouped);
    guint64 hops = wl_grouped_hops(solver->grouped);
    gboolean may_crowd = solver->crowd && flows >= 2 * LEAST_CROWD;
    double savings = SAVINGS * (double)hops;
    double budget = may_crowd ? savings - MAX(solver->overspent, -savings) : (double)INFINITY;
    budget += solver->grace;
    gboolean is_settled = wl_grouped_settle(solver->grouped, &budget);
    solver->grace = CLAMP(budget, 0, solver->grace);
    budget -= solver->grace;
    solver->overspent = may_crowd ? savings - budget : 0;
    return is_settled && budget >= 0;
}

/* A crowd that has dwindled becomes groups: as sparse flows it might at once be a crowd again. */
static void settle_dense(WlSolver *solver)
{
    if (!solver->is_crowded && solver->age < OLDEST) {
        if (settle_groups(solver))
            return;
        form_crowd(solver);
    }
    if (solver->is_crowded && !wl_crowd_settle(solver->crowd))
        return;
    solver->age += solver->lag;
    if (solver->age >= OLDEST) {
        deal_out(solver);
    } else if (wl_crowd_count(solver->crowd) < LEAST_CROWD) {
        solver->is_crowded = FALSE;
        solver->overspent = 0;
        wl_crowd_give_up(solver->crowd, add_dense, solver);
        settle_groups(solver);
    }
}

static inline void take_claimed(WlSolver *solver)
{
    WlIndexList *claimed = &solver->claimed;
    while (claimed->count)
        wl_sparse_give_up(solver->sparse, claimed->items[--claimed->count], add_dense, solver);
}

static void on_settle(void *context, G_GNUC_UNUSED guint32 unused)
{
    WlSolver *solver = context;
    take_claimed(solver);
    gboolean is_wide = solver->crowd && wl_sparse_count(solver->sparse) >= WIDE_CROWD;
    wl_sparse_settle(solver->sparse, is_wide ? 1 : FEW_FLOWS, &solver->claimed);
    if (solver->claimed.count && is_wide && !solver->is_crowded && solver->grace == 0 &&
        wl_sparse_queue(solver->sparse, solver->claimed.items[0]) <= FEW_FLOWS)
        form_crowd(solver);
    take_claimed(solver);
    if (has_dense_flows(solver))
        settle_dense(solver);
}

guint32 wl_solver_queue(const WlSolver *solver, guint32 resource)
{
    guint32 dense = has_dense_flows(solver) ? dense_queue(solver, resource) : 0;
    return dense || !wl_sparse_count(solver->sparse) ? dense
                                                     : wl_sparse_queue(solver->sparse, resource);
}

gboolean wl_solver_is_idle(const WlSolver *solver)
{
    return !wl_sparse_count(solver->sparse) && !has_dense_flows(solver);
}

WlSolver *wl_solver_new(WlEngine *engine, const double *costs, guint32 resources, WlDrained drained,
                        void *context)
{
    WlSolver *solver = g_new0(WlSolver, 1);
    solver->setup = (WlSolverSetup){
        engine, wl_engine_register(engine, on_settle, solver), drained, context, costs, resources};
    solver->sparse = wl_sparse_new(&solver->setup);
    solver->grouped = wl_grouped_new(&solver->setup);
    return solver;
}

void wl_solver_allow_lag(WlSolver *solver, double lag, double grace)
{
    g_assert(!solver->crowd);
    solver->lag = lag;
    solver->grace = grace;
    if (lag > 0)
        solver->crowd = wl_crowd_new(&solver->setup, lag);
}

void wl_solver_foresee(WlSolver *solver, WlForesee foresee)
{
    wl_sparse_foresee(solver->sparse, foresee);
}

void wl_solver_prefetch(const WlSolver *solver, guint32 resource)
{
    wl_sparse_prefetch(solver->sparse, resource);
}

void wl_solver_free(WlSolver *solver)
{
    wl_sparse_free(solver->sparse);
    wl_grouped_free(solver->grouped);
    g_clear_pointer(&solver->crowd, wl_crowd_free);
    g_free(solver->claimed.items);
    g_free(solver);
}
