#include "study/seating.h"

#include "base/error.h"
#include "base/warnings.h"

static WlPlacement *place_benchmark(const WlRun *run, guint32 ppn, GError **error)
{
    guint64 ranks = (guint64)(run->nodes ? run->nodes : 2) * MAX(ppn, 1);
    if (ranks > WL_RANKS_LIMIT) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "--nodes times --ppn is more than the limit of %d ranks", WL_RANKS_LIMIT);
        return NULL;
    }
    if (!wl_benchmark_check(&run->benchmark, (guint32)ranks, error))
        return NULL;
    return wl_placement_new_block((guint32)ranks, MAX(ppn, 1));
}

static WlPlacement *place_as_recorded(const WlRun *run, GPtrArray *warnings)
{
    const WlWorkload *trace = run->trace;
    if (!trace->recorded_nodes || !run->system)
        return wl_placement_new_block(trace->ranks, 1);
    g_autoptr(WlPlacement) recorded = wl_placement_new_listed(trace->ranks, trace->recorded_nodes);
    guint32 cores = run->system->node.cores;
    if (recorded->ppn > cores) {
        wl_warn(warnings,
                "the trace has %u ranks on a node and the system has %u cores, so the ranks fill "
                "its nodes in order",
                recorded->ppn, cores);
        return wl_placement_new_block(trace->ranks, cores);
    }
    if (recorded->nodes == 1 && trace->ranks > 1)
        wl_warn(warnings, "the trace was recorded on one node, so it uses no network; --ppn 1 "
                          "gives each rank a node");
    return g_steal_pointer(&recorded);
}

static WlPlacement *place_trace(const WlRun *run, guint32 ppn, GPtrArray *warnings, GError **error)
{
    guint32 ranks = run->trace->ranks;
    if (!ppn && !run->nodes)
        return place_as_recorded(run, warnings);
    guint32 needed = ppn ? (ranks - 1) / ppn + 1 : MIN(ranks, run->nodes);
    if (run->nodes && run->nodes < needed) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "--nodes %u with --ppn %u has no room for the trace's %u ranks; raise one, or "
                     "leave it out",
                     run->nodes, ppn, ranks);
        return NULL;
    }
    if (run->nodes > needed)
        wl_warn(warnings, "the trace's %u ranks use only %u of the %u nodes", ranks, needed,
                run->nodes);
    return ppn ? wl_placement_new_block(ranks, ppn) : wl_placement_new_even(ranks, needed);
}

static void warn_of_crowded_threads(const WlRun *run, const WlPlacement *placement,
                                    GPtrArray *warnings)
{
    g_autofree guint32 *threads = g_new0(guint32, placement->nodes);
    guint32 most = 0;
    for (guint32 rank = 0; rank < placement->ranks; rank++) {
        guint32 *on_node = &threads[placement->seats[rank].node];
        *on_node += run->trace->first_thread[rank + 1] - run->trace->first_thread[rank];
        most = MAX(most, *on_node);
    }
    if (most > run->system->node.cores)
        wl_warn(warnings,
                "a node has %u threads and %u cores, but each thread is given a core of its own",
                most, run->system->node.cores);
}

WlPlacement *wl_run_place(const WlRun *run, GPtrArray *warnings, GError **error)
{
    guint32 ppn = run->ppn == WL_PPN_FULL ? run->system->node.cores : run->ppn;
    g_autoptr(WlPlacement) placement =
        run->trace ? place_trace(run, ppn, warnings, error) : place_benchmark(run, ppn, error);
    if (!placement || !run->system)
        return g_steal_pointer(&placement);
    if (placement->ppn > run->system->node.cores) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%u ranks on a node is more than its %u cores; lower --ppn, raise --nodes, or "
                     "set node.cores",
                     placement->ppn, run->system->node.cores);
        return NULL;
    }
    if (run->trace && run->trace->first_thread)
        warn_of_crowded_threads(run, placement, warnings);
    return g_steal_pointer(&placement);
}
