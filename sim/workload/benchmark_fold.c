/* Lets some of a benchmark's ranks stand in for the others. All pass the barriers before the
 * first iteration, whose skew is then the true one, and only the stand-ins those after it. */
#include "workload/benchmark_state.h"

static gboolean foresee(const WlStream *stream, guint32 rank, guint32 step, WlOp *op)
{
    return wl_benchmark_operation_step((const WlBenchmarkRun *)stream, rank, step, op);
}

static void fold(WlStream *stream, const guint32 *stand_ins)
{
    WlBenchmarkRun *run = (WlBenchmarkRun *)stream;
    guint32 *members = g_new(guint32, run->plan.ranks);
    run->alike = g_new0(WlAlike, run->plan.ranks);
    run->simulated = 0;
    for (guint32 rank = 0; rank < run->plan.ranks; rank++) {
        if (stand_ins[rank] == rank) {
            run->alike[rank].member = run->simulated;
            members[run->simulated++] = rank;
        } else {
            run->alike[rank].next = run->alike[stand_ins[rank]].next;
            run->alike[stand_ins[rank]].next = rank + 1;
            run->alike[rank].is_left_out = TRUE;
        }
    }
    run->barrier = wl_workload_add_communicator(run->workload, run->simulated, members);
}

WlFolding wl_benchmark_folding(WlStream *stream)
{
    const WlBenchmarkPlan *plan = &((const WlBenchmarkRun *)stream)->plan;
    const char *obstacle = plan->is_random ? "its ranks do not keep their cores all the time"
                           : plan->benchmark.overlaps ? "each rank's compute follows its own time"
                           : plan->method.rotates     ? "its root rotates"
                           : plan->watcher            ? "every rank is to be shown"
                                                      : NULL;
    return (WlFolding){stream, plan->timing.fold == WL_YES, .obstacle = obstacle,
                       .foresee = foresee, .fold = fold};
}
