#include "study/seating.h"

#include "base/error.h"
#include "base/random.h"
#include "base/warnings.h"
#include "study/accelerators.h"
#include "study/rank_file.h"
#include "workload/trace.h"

enum { MOST_RANKS_ON_A_CORE = 64 };

/* Whether --ppn full may mean a different number on each node. */
static gboolean fills_mixed_nodes(const WlRun *run)
{
    return run->system && run->ppn == WL_PPN_FULL && run->system->node.groups.count;
}

static guint64 count_seats(const WlRun *run, guint32 nodes, guint32 ppn)
{
    if (!fills_mixed_nodes(run))
        return (guint64)nodes * ppn;
    guint64 seats = 0;
    for (guint32 node = 0; node < nodes; node++)
        seats += wl_system_node_cores(run->system, node);
    return seats;
}

static WlPlacement *fill_nodes(const WlRun *run, guint32 ranks, guint32 ppn)
{
    return fills_mixed_nodes(run) ? wl_placement_new_full(ranks, run->system)
                                  : wl_placement_new_block(ranks, ppn);
}

static WlPlacement *place_benchmark(const WlRun *run, guint32 ppn, GError **error)
{
    guint64 ranks = count_seats(run, run->nodes ? run->nodes : 2, MAX(ppn, 1));
    if (ranks > WL_RANKS_LIMIT) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "--nodes times --ppn is more than the limit of %d ranks", WL_RANKS_LIMIT);
        return NULL;
    }
    if (!wl_benchmark_check(&run->benchmark, (guint32)ranks, error))
        return NULL;
    return fill_nodes(run, (guint32)ranks, MAX(ppn, 1));
}

static WlPlacement *place_as_recorded(const WlRun *run, const WlWorkload *trace,
                                      GPtrArray *warnings)
{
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

static WlPlacement *place_trace(const WlRun *run, const WlWorkload *trace, guint32 ppn,
                                GPtrArray *warnings, GError **error)
{
    guint32 ranks = trace->ranks;
    if (!ppn && !run->nodes)
        return place_as_recorded(run, trace, warnings);
    g_autoptr(WlPlacement) placement =
        ppn ? fill_nodes(run, ranks, ppn) : wl_placement_new_even(ranks, MIN(ranks, run->nodes));
    guint32 needed = placement->span;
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
    return g_steal_pointer(&placement);
}

static void warn_of_crowded_threads(const WlWorkload *trace, const WlPlacement *placement,
                                    guint32 cores, GPtrArray *warnings)
{
    g_autofree guint32 *threads = g_new0(guint32, placement->span);
    guint32 most = 0;
    for (guint32 rank = 0; rank < placement->ranks; rank++) {
        guint32 *on_node = &threads[placement->seats[rank].node];
        *on_node += trace->first_thread[rank + 1] - trace->first_thread[rank];
        most = MAX(most, *on_node);
    }
    if (most > cores)
        wl_warn(warnings,
                "a node has %u threads and %u cores, but each thread is given a core of its own",
                most, cores);
}

/* Whether the same ranks share nodes as did in the recording. */
static gboolean is_as_recorded(const WlWorkload *trace, const WlPlacement *placement)
{
    g_autoptr(WlPlacement) recorded = wl_placement_new_listed(trace->ranks, trace->recorded_nodes);
    g_autofree guint32 *moved_to = g_new0(guint32, recorded->span);
    for (guint32 rank = 0; rank < trace->ranks; rank++) {
        guint32 *node = &moved_to[recorded->seats[rank].node];
        if (*node && *node != placement->seats[rank].node + 1)
            return FALSE;
        *node = placement->seats[rank].node + 1;
    }
    return recorded->nodes == placement->nodes;
}

static void warn_of_node_communicators(const WlWorkload *trace, const WlPlacement *placement,
                                       GPtrArray *warnings)
{
    if (trace->recorded_nodes && wl_profile_has_calls(trace->profile, "MPI_Comm_split_type") &&
        !is_as_recorded(trace, placement))
        wl_warn(warnings,
                "%s: the program asks which ranks share a node (MPI_Comm_split_type), and keeps "
                "the recorded answer; placed otherwise, the real one may send other messages",
                trace->name);
}

/* Chakra says neither where a job's buffers were nor which library moved them. */
static void warn_of_unused_accelerators(const WlSystem *system, const WlWorkload *trace,
                                        GPtrArray *warnings)
{
    if (system && system->node.accelerator.count && system->mpi.memory == WL_MEMORY_AUTO &&
        !system->mpi.device.has_kernels && strcmp(trace->format, wl_chakra_format.name) == 0)
        wl_warn(warnings,
                "%s: is replayed through MPI from the host's memory; for a job on GPUs, use "
                "--mpi nccl-2 --ppn %u",
                trace->name, system->node.accelerator.count);
}

static gboolean check_cores(const WlSystem *system, const WlPlacement *placement,
                            GPtrArray *warnings, GError **error)
{
    guint32 ppn = placement->ppn, cores = wl_system_usable_cores(system);
    if (system->node.groups.count)
        wl_seats_find_fullest(placement->seats, placement->ranks, system, &ppn, &cores);
    gboolean helpers_share = wl_system_has_helper_threads(system) && 2 * (guint64)ppn > cores;
    if (ppn > (guint64)cores * MOST_RANKS_ON_A_CORE)
        return wl_refuse(error,
                         "%u ranks on a node is more than %d for each of its %u cores; lower "
                         "--ppn, raise --nodes, or set node.cores",
                         ppn, MOST_RANKS_ON_A_CORE, cores);
    if (helpers_share && system->mpi.progress.place == WL_THREAD_DEDICATED)
        return wl_refuse(error,
                         "%u ranks on a node leave too few of its %u cores for dedicated progress "
                         "threads; lower --ppn, or use --progress thread:shared",
                         ppn, cores);
    if (ppn > cores)
        wl_warn(warnings, "%u ranks on a node share %u core%s, and take turns on %s", ppn, cores,
                cores == 1 ? "" : "s", cores == 1 ? "it" : "them");
    else if (helpers_share && system->mpi.progress.place != WL_THREAD_SHARED)
        wl_warn(warnings,
                "%u ranks on a node of %u cores leave too few for their helper threads, which take "
                "turns with them",
                ppn, cores);
    return TRUE;
}

/* Lists owner i counts[i] times: one owner after another, by turns, or at random. */
static guint32 *deal(const guint32 *counts, guint32 owners, guint32 total, WlOrder order,
                     guint64 stream)
{
    guint32 *dealt = g_new0(guint32, total);
    for (guint32 round = 0, next = 0; next < total; round++)
        for (guint32 owner = 0; owner < owners; owner++)
            for (guint32 i = round; i < counts[owner] && (order != WL_ORDER_CYCLIC || i == round);
                 i++)
                dealt[next++] = owner;
    if (order == WL_ORDER_RANDOM)
        wl_random_shuffle(stream, dealt, total);
    return dealt;
}

/* Each node keeps its number of ranks. */
static WlPlacement *reorder(const WlPlacement *placement, WlOrder order, guint64 stream)
{
    g_autofree guint32 *counts = g_new0(guint32, placement->span);
    for (guint32 rank = 0; rank < placement->ranks; rank++)
        counts[placement->seats[rank].node]++;
    g_autofree guint32 *nodes = deal(counts, placement->span, placement->ranks, order, stream);
    return wl_placement_new_listed(placement->ranks, nodes);
}

static WlPlacement *place_job(const WlRun *run, const WlWorkload *trace, guint index,
                              GPtrArray *warnings, GError **error)
{
    WlOrder order = run->seating.order;
    guint32 ppn = run->system && run->ppn == WL_PPN_FULL ? run->system->node.cores : run->ppn;
    if (order == WL_ORDER_LISTED) {
        guint32 ranks = run->seating.hosts->len;
        if (trace && ranks != trace->ranks) {
            wl_error_set(error, WL_ERROR_INPUT,
                         "%s: places %u rank%s, and the trace has %u; list each once",
                         run->seating.name, ranks, ranks == 1 ? "" : "s", trace->ranks);
            return NULL;
        }
        return trace || wl_benchmark_check(&run->benchmark, ranks, error)
                   ? wl_rank_file_place(run->seating.name, run->seating.hosts, &run->system->fabric,
                                        error)
                   : NULL;
    }
    g_autoptr(WlPlacement) usual =
        trace ? place_trace(run, trace, ppn, warnings, error) : place_benchmark(run, ppn, error);
    return usual && order != WL_ORDER_USUAL ? reorder(usual, order, wl_random(~run->seed, index))
                                            : g_steal_pointer(&usual);
}

static gboolean mix_jobs(const WlRun *run, GPtrArray *placements, GError **error)
{
    guint32 counts[WL_MOST_JOBS] = {0};
    guint32 total = 0;
    for (guint job = 0; job < placements->len; job++)
        total += counts[job] = ((WlPlacement *)placements->pdata[job])->span;
    if (total > WL_RANKS_LIMIT)
        return wl_refuse(error, "the traces need more than the limit of %d nodes; raise --ppn",
                         WL_RANKS_LIMIT);
    g_autofree guint32 *owners =
        deal(counts, placements->len, total, run->seating.order, ~run->seed);
    for (guint job = 0; job < placements->len; job++) {
        WlPlacement *placement = placements->pdata[job];
        g_autofree guint32 *own_nodes = g_new0(guint32, counts[job] + 1);
        for (guint32 node = 0, found = 0; node < total; node++) {
            if (owners[node] == job) {
                own_nodes[found++] = node;
                placement->span = node + 1;
            }
        }
        for (guint32 rank = 0; rank < placement->ranks; rank++)
            placement->seats[rank].node = own_nodes[placement->seats[rank].node];
    }
    return TRUE;
}

GPtrArray *wl_run_place(const WlRun *run, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) placements =
        g_ptr_array_new_with_free_func((GDestroyNotify)wl_placement_free);
    guint32 cores = run->system ? run->system->node.cores : G_MAXUINT32;
    for (guint job = 0; job < (run->trace ? run->traces->len : 1); job++) {
        const WlWorkload *trace = run->trace ? run->traces->pdata[job] : NULL;
        WlPlacement *placement = place_job(run, trace, job, warnings, error);
        if (!placement)
            return NULL;
        g_ptr_array_add(placements, placement);
        if (run->system && !check_cores(run->system, placement, warnings, error))
            return NULL;
        if (!wl_run_check_accelerators(run, trace, placement, warnings, error))
            return NULL;
        if (trace && trace->first_thread)
            warn_of_crowded_threads(trace, placement, cores, warnings);
        if (trace) {
            warn_of_node_communicators(trace, placement, warnings);
            warn_of_unused_accelerators(run->system, trace, warnings);
        } else if (run->benchmark.pattern) {
            wl_pattern_warn(run->benchmark.pattern, &run->pattern, placement->ranks, warnings);
        }
    }
    return placements->len == 1 || mix_jobs(run, placements, error) ? g_steal_pointer(&placements)
                                                                    : NULL;
}
