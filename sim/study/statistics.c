#include "study/statistics.h"

#include "workload/walk.h"

typedef struct {
    WlStatistics *statistics;
    WlProfile *unnamed; /* the profile, if it is to be filled from the ops */
} Walk;

static void visit(void *context, guint32 rank, guint32 thread, const WlOp *op)
{
    const Walk *walk = context;
    WlStatistics *statistics = walk->statistics;
    if (op->kind <= WL_OP_SLEEP && thread == wl_workload_first_thread(statistics->trace, rank))
        statistics->compute[rank] += (double)op->amount;
    statistics->counts_flops |= op->kind == WL_OP_FLOPS;
    if (op->kind == WL_OP_SEND && !(op->flags & WL_OP_IMPLIED)) {
        wl_tally_send(statistics->messages, rank, (guint32)op->peer, op->amount);
        wl_tally_arrival(statistics->messages, op->amount, 0);
    }
    if (walk->unnamed && (op->kind == WL_OP_SEND || op->kind == WL_OP_RECEIVE))
        wl_profile_add(walk->unnamed, wl_profile_function(walk->unnamed, wl_op_name(op)), rank,
                       (WlCallTotals){1, (guint64)op->amount, 0});
}

WlStatistics *wl_statistics_new(WlWorkload *trace)
{
    WlStatistics *statistics = g_new0(WlStatistics, 1);
    statistics->trace = trace;
    statistics->messages = wl_tally_new(trace->ranks, TRUE);
    statistics->compute = g_new0(double, trace->ranks);
    statistics->in_mpi = g_new0(double, trace->ranks);
    const GArray *functions = trace->profile->functions;
    wl_trace_walk(trace, visit, &(Walk){statistics, functions->len ? NULL : trace->profile});
    wl_tally_sort_pairs(statistics->messages);
    for (guint i = 0; i < functions->len; i++) {
        const WlCallTotals *totals = g_array_index(functions, WlFunction, i).ranks;
        for (guint32 rank = 0; totals && rank < trace->ranks; rank++)
            statistics->in_mpi[rank] += (double)totals[rank].time;
    }
    return statistics;
}

void wl_statistics_free(WlStatistics *statistics)
{
    wl_tally_free(statistics->messages);
    g_free(statistics->compute);
    g_free(statistics->in_mpi);
    g_free(statistics);
}

const WlCallTotals *wl_statistics_function(const WlStatistics *statistics, const char *name)
{
    const WlProfile *profile = statistics->trace->profile;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(profile->numbers, name));
    return number ? g_array_index(profile->functions, WlFunction, number - 1).ranks : NULL;
}
