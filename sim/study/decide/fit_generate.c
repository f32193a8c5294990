/* Writes a fitted pattern out as a trace of any size. */
#include <math.h>

#include "base/error.h"
#include "study/decide/fit.h"
#include "workload/tape.h"

#define MOST_STEPS 3e8 /* of all ranks */

WlGrid wl_fit_grid(const WlFit *fit, guint32 ranks)
{
    WlGrid best = fit->grid;
    g_autoptr(GArray) grids = wl_grids_list(ranks, best.axes);
    double fewest = INFINITY;
    for (guint i = 0; ranks != fit->trace->ranks && i < grids->len; i++) {
        const WlGrid *grid = &g_array_index(grids, WlGrid, i);
        double bytes = 0;
        for (guint way = 0; way < WL_GRID_DIRECTIONS; way++)
            bytes += fit->border_bytes[way] *
                     wl_grid_border_ratio(&fit->grid, grid, fit->directions[way]);
        if (bytes < fewest) {
            fewest = bytes;
            best = *grid;
        }
    }
    return best;
}

/* A reduction's or a broadcast's vector is kept. Data that is dealt out is divided further. */
static double block_ratio(WlCollective collective, double share)
{
    switch (collective) {
    case WL_ALLTOALL:
    case WL_ALLTOALLV:
        return share * share;
    case WL_GATHER:
    case WL_GATHERV:
    case WL_SCATTER:
    case WL_SCATTERV:
    case WL_ALLGATHER:
    case WL_ALLGATHERV:
    case WL_REDUCE_SCATTER:
        return share;
    default:
        return 1;
    }
}

/* A message of one number is a count or a flag, and no part of the domain. */
static WlBytes resize(WlBytes bytes, double ratio)
{
    const WlBytes number = sizeof(double);
    return bytes <= number
               ? bytes
               : llround(CLAMP((double)bytes * ratio, (double)number, (double)WL_BYTES_LIMIT));
}

typedef struct {
    const WlFit *fit;
    WlWorkload *pattern;
    WlGrid grid;
    double share; /* of a recorded rank's work, that a rank has */
    guint32 rank;
    guint32 requests; /* that are out */
} Writer;

static void write_work(const Writer *writer, const WlFitWork *work)
{
    const WlOp ops[] = {
        {.kind = WL_OP_COMPUTE, .amount = wl_time_round(work->compute * writer->share)},
        {.kind = WL_OP_FLOPS, .amount = wl_time_round(work->flops * writer->share)},
        {.kind = WL_OP_SLEEP, .amount = wl_time_round(work->sleep)},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(ops); i++)
        if (ops[i].amount)
            wl_tape_add(writer->pattern, writer->rank, &ops[i]);
}

static void write_exchange(Writer *writer, const WlFitStep *step)
{
    WlOp op = step->op;
    op.tag = (gint32)wl_direction_number(step->direction);
    op.amount =
        resize(op.amount, wl_grid_border_ratio(&writer->fit->grid, &writer->grid, step->direction));
    for (int sign = -1; sign <= 1; sign += 2) {
        op.kind = sign < 0 ? WL_OP_RECEIVE : WL_OP_SEND;
        op.peer = (gint32)wl_grid_neighbour(&writer->grid, writer->rank, step->direction, sign);
        if (op.peer == (gint32)writer->rank)
            return;
        op.request = ++writer->requests;
        wl_tape_add(writer->pattern, writer->rank, &op);
    }
}

static void write_rank(Writer *writer)
{
    const WlFit *fit = writer->fit;
    const GArray *computes = fit->computes->pdata[writer->rank % fit->computes->len];
    guint pause = 0;
    for (guint i = 0; i < fit->script->len; i++) {
        const WlFitStep *step = &g_array_index(fit->script, WlFitStep, i);
        WlOp op = step->op;
        if (op.kind == WL_OP_COMPUTE) {
            write_work(writer, &g_array_index(computes, WlFitWork, pause++));
        } else if (op.kind == WL_OP_SEND) {
            write_exchange(writer, step);
        } else {
            if (op.kind == WL_OP_COLLECTIVE) {
                op.member = writer->rank;
                op.amount = resize(op.amount, block_ratio(op.collective, writer->share));
            }
            writer->requests = 0;
            wl_tape_add(writer->pattern, writer->rank, &op);
        }
    }
    wl_tape_end_thread(writer->pattern, writer->rank);
}

WlWorkload *wl_fit_generate(const WlFit *fit, guint32 ranks, GError **error)
{
    const WlWorkload *trace = fit->trace;
    if (ranks > WL_RANKS_LIMIT || (double)ranks * fit->script->len > MOST_STEPS) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: its pattern is too long to write out for %u ranks; fit part of it, with "
                     "--window, or use fewer",
                     trace->name, ranks);
        return NULL;
    }
    g_autoptr(WlWorkload) pattern = wl_workload_new(trace->name, "fitted pattern", ranks);
    pattern->is_warm = trace->is_warm;
    pattern->has_flops = trace->has_flops;
    pattern->has_device_buffers = trace->has_device_buffers;
    pattern->recorded_cpu = g_strdup(trace->recorded_cpu);
    wl_tape_begin(pattern);
    Writer writer = {fit, pattern, wl_fit_grid(fit, ranks), .share = (double)trace->ranks / ranks};
    for (; writer.rank < ranks; writer.rank++)
        write_rank(&writer);
    return wl_tape_seal(pattern, error) ? g_steal_pointer(&pattern) : NULL;
}
