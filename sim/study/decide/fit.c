/* Finds a recording's grid, and its script. */
#include "study/decide/fit.h"

#include <math.h>

#include "base/error.h"
#include "workload/tape.h"

#define LEAST_EXPLAINED 0.9 /* of the bytes that the script's rank sends */
#define REMEDY "record the job at several sizes, and give --recordings in place of --fit"
enum { MOST_RANKS_KEPT = 64 };

static gboolean is_transfer(const WlOp *op)
{
    return op->kind == WL_OP_SEND || op->kind == WL_OP_PUT || op->kind == WL_OP_GET;
}

/* Sets the bytes that a rank sends to each other, and returns their sum. An empty message counts
 * as a byte. */
static double count_sends(WlStream *stream, guint32 rank, double *to)
{
    double total = 0;
    for (WlOp op; stream->next(stream, rank, &op);) {
        if (!is_transfer(&op) || op.peer == (gint32)rank)
            continue;
        total += (double)op.amount + 1;
        if (to && op.kind == WL_OP_SEND)
            to[op.peer] += (double)op.amount + 1;
    }
    return total;
}

static guint32 find_busiest_rank(const WlWorkload *trace)
{
    g_autoptr(WlStream) stream = wl_tape_open(trace);
    guint32 busiest = 0;
    double most = 0;
    for (guint32 rank = 0; rank < trace->ranks; rank++) {
        double sent = count_sends(stream, rank, NULL);
        busiest = sent > most ? rank : busiest;
        most = fmax(most, sent);
    }
    return busiest;
}

/* The bytes that go to neighbours. Across a corner they count less, for the score. */
static double explain(const WlGrid *grid, guint32 rank, const double *to, guint32 ranks,
                      double *score)
{
    double explained = 0;
    *score = 0;
    for (guint32 peer = 0; peer < ranks; peer++) {
        WlDirection direction;
        guint32 moved = to[peer] > 0 ? wl_grid_direction(grid, rank, peer, &direction) : 0;
        explained += moved ? to[peer] : 0;
        *score += moved ? to[peer] / moved : 0;
    }
    return explained;
}

static gboolean find_grid(WlFit *fit, guint32 rank, GError **error)
{
    guint32 ranks = fit->trace->ranks;
    g_autoptr(WlStream) stream = wl_tape_open(fit->trace);
    g_autofree double *to = g_new0(double, ranks);
    double total = count_sends(stream, rank, to);
    double best = -1;
    double explained = 0;
    for (guint32 axes = 1; axes <= WL_GRID_AXES; axes++) {
        g_autoptr(GArray) grids = wl_grids_list(ranks, axes);
        for (guint i = 0; i < grids->len; i++) {
            double score = 0;
            double bytes = explain(&g_array_index(grids, WlGrid, i), rank, to, ranks, &score);
            /* More axes must explain clearly more. */
            if (score > best + (axes > fit->grid.axes ? 0.01 * total : 0)) {
                best = score;
                explained = bytes;
                fit->grid = g_array_index(grids, WlGrid, i);
            }
        }
    }
    return explained >= LEAST_EXPLAINED * total ||
           wl_refuse(error,
                     "%s: on the best grid of ranks, only %.0f%% of its bytes go to neighbours, so "
                     "no pattern fits; " REMEDY,
                     fit->trace->name, 100 * explained / total);
}

/* Reads one rank's ops. */
typedef struct {
    WlFit *fit;
    guint32 rank;
    GArray *script;   /* NULL but for the script's rank */
    GArray *computes; /* WlFitWork */
    WlFitWork work;   /* since the last step */
    gboolean has_sent;
    guint64 sends[WL_GRID_DIRECTIONS];
} Reader;

static void add_step(Reader *reader, WlOp op, WlDirection direction)
{
    if (reader->script) {
        WlFitStep steps[] = {{.op = {.kind = WL_OP_COMPUTE}}, {op, direction}};
        g_array_append_vals(reader->script, steps, G_N_ELEMENTS(steps));
    }
    g_array_append_val(reader->computes, reader->work);
    reader->work = (WlFitWork){0};
}

static void end_exchange(Reader *reader)
{
    if (reader->has_sent)
        add_step(reader, (WlOp){.kind = WL_OP_WAIT_ALL}, (WlDirection){{0}});
    reader->has_sent = FALSE;
}

static gboolean read_send(Reader *reader, const WlOp *op)
{
    WlFit *fit = reader->fit;
    WlDirection direction;
    if (!wl_grid_direction(&fit->grid, reader->rank, (guint32)op->peer, &direction))
        return op->peer == (gint32)reader->rank;
    /* On an axis of two, one peer is both neighbours; its messages are taken to alternate. */
    gboolean goes_back = reader->sends[wl_direction_number(direction)]++ % 2 == 1;
    for (guint32 axis = 0; goes_back && axis < fit->grid.axes; axis++)
        if (fit->grid.extents[axis] == 2)
            direction.moves[axis] = (gint8)-direction.moves[axis];
    add_step(reader, (WlOp){.kind = WL_OP_SEND, .amount = op->amount, .where = op->where},
             direction);
    reader->has_sent = TRUE;
    if (reader->script) {
        fit->border_bytes[wl_direction_number(direction)] += (double)op->amount;
        fit->directions[wl_direction_number(direction)] = direction;
    }
    return TRUE;
}

static gboolean read_collective(Reader *reader, const WlOp *op)
{
    const WlWorkload *trace = reader->fit->trace;
    guint32 size = wl_workload_communicator(trace, op->communicator)->size;
    if (size != trace->ranks)
        return size <= 1;
    double block = (double)op->amount;
    if (op->counts) {
        double sum = 0;
        for (guint32 member = 0; member < size; member++)
            sum += (double)op->counts[member];
        block = ((op->flags & WL_OP_PROPORTIONS) ? block : sum) / size;
    }
    end_exchange(reader);
    add_step(reader,
             (WlOp){.kind = WL_OP_COLLECTIVE,
                    .collective = op->collective,
                    .flags = op->flags & WL_OP_FREE_REDUCE,
                    .where = op->where,
                    .amount = llround(block)},
             (WlDirection){{0}});
    return TRUE;
}

/* Returns FALSE for a call that is left out. */
static gboolean read_op(Reader *reader, const WlOp *op)
{
    reader->work.compute += op->kind == WL_OP_COMPUTE ? (double)op->amount : 0;
    reader->work.flops += op->kind == WL_OP_FLOPS ? (double)op->amount : 0;
    reader->work.sleep += op->kind == WL_OP_SLEEP ? (double)op->amount : 0;
    if (op->kind == WL_OP_WAIT || op->kind == WL_OP_WAIT_ALL ||
        (op->kind == WL_OP_RECEIVE && !op->request))
        end_exchange(reader);
    return op->kind == WL_OP_SEND         ? read_send(reader, op)
           : op->kind == WL_OP_COLLECTIVE ? read_collective(reader, op)
                                          : !is_transfer(op);
}

static GArray *read_rank(WlFit *fit, WlStream *stream, guint32 rank, GArray *script)
{
    Reader reader = {fit, rank, script, .computes = g_array_new(FALSE, FALSE, sizeof(WlFitWork))};
    for (WlOp op; stream->next(stream, rank, &op);) {
        gboolean is_kept = read_op(&reader, &op);
        fit->calls += script && (is_transfer(&op) || op.kind == WL_OP_COLLECTIVE);
        fit->calls_left_out += script && !is_kept;
    }
    reader.has_sent = TRUE;
    end_exchange(&reader);
    return reader.computes;
}

static void read_ranks(WlFit *fit, guint32 busiest)
{
    g_autoptr(WlStream) stream = wl_tape_open(fit->trace);
    GArray *own = read_rank(fit, stream, busiest, fit->script);
    for (guint32 rank = 0; rank < MIN(fit->trace->ranks, MOST_RANKS_KEPT); rank++) {
        g_autoptr(GArray) other = rank == busiest ? NULL : read_rank(fit, stream, rank, NULL);
        g_ptr_array_add(fit->computes, g_array_ref(other && other->len == own->len ? other : own));
    }
    g_array_unref(own);
}

WlFit *wl_fit_new(const WlWorkload *trace, GError **error)
{
    if (!trace->tape || trace->threads != trace->ranks || trace->ranks < 2) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: a pattern can be fitted only to two ranks or more that each make their "
                     "calls in order, on one thread; " REMEDY,
                     trace->name);
        return NULL;
    }
    g_autoptr(WlFit) fit = g_new0(WlFit, 1);
    fit->trace = trace;
    fit->script = g_array_new(FALSE, FALSE, sizeof(WlFitStep));
    fit->computes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    guint32 busiest = find_busiest_rank(trace);
    if (!find_grid(fit, busiest, error))
        return NULL;
    read_ranks(fit, busiest);
    if (!fit->calls) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: does not communicate, so no pattern fits; " REMEDY,
                     trace->name);
        return NULL;
    }
    if ((double)fit->calls_left_out <= (1 - LEAST_EXPLAINED) * (double)fit->calls)
        return g_steal_pointer(&fit);
    wl_error_set(error, WL_ERROR_INPUT,
                 "%s: %.0f%% of its calls are neither messages to neighbours nor collectives of "
                 "all ranks, so no pattern fits; " REMEDY,
                 trace->name, 100 * (double)fit->calls_left_out / (double)fit->calls);
    return NULL;
}

void wl_fit_free(WlFit *fit)
{
    g_array_unref(fit->script);
    g_ptr_array_unref(fit->computes);
    g_free(fit);
}
