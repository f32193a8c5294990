#include "workload/window.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/map.h"
#include "base/pool.h"
#include "base/warnings.h"
#include "workload/tape.h"
#include "workload/walk.h"

/* The messages between two ranks with one tag, or the collective calls on one communicator. Each
 * party numbers its own in order, and number n of one belongs with number n of every other. */
typedef struct {
    guint32 first; /* the lowest that every party has in the window */
    guint32 end;   /* and one past the highest */
    guint32 parties;
} Series;

/* One party's count of a series. */
typedef struct {
    guint32 series;
    guint32 before, until_end; /* how many come before the window, and before its end */
    guint32 seen;              /* in the second pass */
} Party;

typedef struct {
    const WlWorkload *trace;
    WlWorkload *part;
    gboolean timed;
    double from, to;    /* picoseconds, or else fractions of a thread's ops */
    guint64 *op_counts; /* by thread */
    guint32 thread;
    guint64 ops_seen;
    double position;
    WlMap series_numbers, party_numbers;
    WlPool series, parties;
    guint64 crossing;
} Cutter;

static Party *party_of(Cutter *cutter, guint32 rank, const WlOp *op)
{
    gboolean sends = op->kind == WL_OP_SEND;
    WlKey key = op->kind == WL_OP_COLLECTIVE
                    ? wl_key(G_MAXUINT32, 0, op->communicator, 0)
                    : wl_key(sends ? rank : (guint32)op->peer, sends ? (guint32)op->peer : rank,
                             op->communicator, (guint32)op->tag);
    /* Every rank's own communicator has the same number. */
    if (op->kind == WL_OP_COLLECTIVE &&
        wl_workload_communicator(cutter->trace, op->communicator)->size == 1)
        key.high ^= rank + 1;
    WlMapSlot *series = wl_map_claim(&cutter->series_numbers, key);
    if (!series->value) {
        series->value = wl_pool_take(&cutter->series);
        ((Series *)cutter->series.items)[series->value].end = G_MAXUINT32;
        ((Series *)cutter->series.items)[series->value].parties =
            op->kind == WL_OP_COLLECTIVE
                ? wl_workload_communicator(cutter->trace, op->communicator)->size
                : 2;
    }
    WlMapSlot *party =
        wl_map_claim(&cutter->party_numbers, wl_key(series->value, rank, (guint32)sends, 0));
    if (!party->value) {
        party->value = wl_pool_take(&cutter->parties);
        ((Party *)cutter->parties.items)[party->value].series = series->value;
    }
    return (Party *)cutter->parties.items + party->value;
}

static gboolean has_partners(const WlOp *op)
{
    return op->kind == WL_OP_SEND || op->kind == WL_OP_RECEIVE || op->kind == WL_OP_COLLECTIVE;
}

/* A call is placed at the end of the compute before it. */
static void move_to(Cutter *cutter, guint32 rank, guint32 thread, const WlOp *op)
{
    double start =
        cutter->trace->recorded_starts ? (double)cutter->trace->recorded_starts[rank] : 0;
    if (thread != cutter->thread) {
        cutter->position = start;
        cutter->ops_seen = 0;
    }
    cutter->thread = thread;
    if (!cutter->timed)
        cutter->position = (double)cutter->ops_seen++ / (double)cutter->op_counts[thread];
    else if (op->kind == WL_OP_COMPUTE)
        cutter->position = start + (double)op->recorded_at + (double)op->amount;
}

static void count_op(void *context, G_GNUC_UNUSED guint32 rank, guint32 thread,
                     G_GNUC_UNUSED const WlOp *op)
{
    ((Cutter *)context)->op_counts[thread]++;
}

static void survey_op(void *context, guint32 rank, guint32 thread, const WlOp *op)
{
    Cutter *cutter = context;
    move_to(cutter, rank, thread, op);
    if (has_partners(op)) {
        Party *party = party_of(cutter, rank, op);
        party->before += cutter->position < cutter->from;
        party->until_end += cutter->position < cutter->to;
    }
}

static void settle_series(Cutter *cutter)
{
    for (guint32 i = 1; i < cutter->parties.used; i++) {
        const Party *party = (Party *)cutter->parties.items + i;
        Series *series = (Series *)cutter->series.items + party->series;
        series->first = MAX(series->first, party->before);
        series->end = MIN(series->end, party->until_end);
        series->parties--;
    }
}

static gboolean keeps(Cutter *cutter, guint32 rank, const WlOp *op)
{
    gboolean inside = cutter->position >= cutter->from && cutter->position < cutter->to;
    if (op->kind == WL_OP_SIGNAL || op->kind == WL_OP_AWAIT)
        return TRUE;
    if (!has_partners(op) && op->kind != WL_OP_PROBE)
        return inside;
    Party *party = party_of(cutter, rank, op);
    const Series *series = (Series *)cutter->series.items + party->series;
    guint32 number = op->kind == WL_OP_PROBE ? party->seen : party->seen++;
    gboolean whole = !series->parties && number >= series->first && number < series->end;
    cutter->crossing += inside && !whole;
    return inside && whole;
}

static void copy_op(void *context, guint32 rank, guint32 thread, const WlOp *op)
{
    Cutter *cutter = context;
    move_to(cutter, rank, thread, op);
    WlOp copy = *op;
    copy.shared_counts = 0;
    if (cutter->timed && op->kind == WL_OP_COMPUTE) {
        double start = MAX(cutter->position - (double)op->amount, cutter->from);
        double end = MIN(cutter->position, cutter->to);
        if (end <= start)
            return;
        copy.recorded_at = wl_time_round(start - cutter->from);
        copy.amount = wl_time_round(end - start);
    } else if (!keeps(cutter, rank, op)) {
        return;
    }
    wl_tape_add(cutter->part, thread, &copy);
}

static gboolean read_end(const Cutter *cutter, char *text, double *value, GError **error)
{
    if (!*g_strstrip(text))
        return TRUE;
    char *percent = g_str_has_suffix(text, "%") ? text + strlen(text) - 1 : NULL;
    if (percent)
        *percent = '\0';
    else if (!cutter->timed && strcmp(text, "0") != 0)
        return wl_refuse(error, "the trace has no times; give percentages, as in 25%%:75%%");
    if (!wl_quantity_parse(text, percent ? WL_QUANTITY_NUMBER : WL_QUANTITY_TIME, value, error))
        return FALSE;
    if (percent)
        *value =
            *value >= 100
                ? (double)INFINITY
                : *value / 100 * (cutter->timed ? (double)cutter->trace->counts.recorded_time : 1);
    return TRUE;
}

static gboolean read_window(Cutter *cutter, const char *text, GError **error)
{
    const WlWorkload *trace = cutter->trace;
    if (trace->graph)
        return wl_refuse(error,
                         "%s is a dependency graph, which has no one order to cut; leave it out",
                         trace->name);
    if (trace->receive_patterns > 1)
        return wl_refuse(
            error, "%s does not say whom its wildcards matched, so it cannot be cut; leave it out",
            trace->name);
    g_auto(GStrv) ends = g_strsplit(text, ":", -1);
    if (g_strv_length(ends) != 2)
        return wl_refuse(error, "write FROM:TO, as in 1s:2.5s or 25%%:75%%");
    if (!read_end(cutter, ends[0], &cutter->from, error) ||
        !read_end(cutter, ends[1], &cutter->to, error))
        return FALSE;
    if (isinf(cutter->from))
        return wl_refuse(error, "the window starts at 100%% or later; move it earlier");
    g_autofree char *length =
        wl_quantity_format((double)trace->counts.recorded_time, WL_QUANTITY_TIME);
    if (cutter->timed && cutter->from >= (double)trace->counts.recorded_time)
        return wl_refuse(error, "the window starts after the trace's end, at %s; move it earlier",
                         length);
    return cutter->from < cutter->to ||
           wl_refuse(error, "the window is empty; put its start first");
}

/* What was called before the window still shapes it, as MPI_Comm_split_type does. The calls' totals
 * are the whole trace's, and are not kept. */
static void name_functions(const WlProfile *whole, WlProfile *part)
{
    for (guint i = 0; i < whole->functions->len; i++) {
        const WlFunction *function = &g_array_index(whole->functions, WlFunction, i);
        if (function->ranks)
            wl_profile_add(part, wl_profile_function(part, function->name), 0, (WlCallTotals){0});
    }
}

WlWorkload *wl_trace_window(const WlWorkload *trace, const char *text, GError **error)
{
    g_autofree guint64 *op_counts = g_new0(guint64, trace->threads);
    Cutter cutter = {.trace = trace,
                     .timed = trace->counts.recorded_time >= 0,
                     .to = INFINITY,
                     .op_counts = op_counts,
                     .thread = G_MAXUINT32,
                     .series = WL_POOL_OF(Series),
                     .parties = WL_POOL_OF(Party)};
    if (!read_window(&cutter, text, error))
        return NULL;
    g_autoptr(WlWorkload) part = cutter.part = wl_workload_new_like(trace);
    name_functions(trace->profile, part->profile);
    if (!cutter.timed)
        wl_trace_walk(trace, count_op, &cutter);
    wl_trace_walk(trace, survey_op, &cutter);
    settle_series(&cutter);
    cutter.thread = G_MAXUINT32;
    wl_tape_begin(part);
    wl_trace_walk(trace, copy_op, &cutter);
    wl_map_clear(&cutter.series_numbers);
    wl_map_clear(&cutter.party_numbers);
    wl_pool_clear(&cutter.series);
    wl_pool_clear(&cutter.parties);
    if (cutter.timed)
        part->counts.recorded_time =
            wl_time_round(MIN(cutter.to, (double)trace->counts.recorded_time) - cutter.from);
    if (cutter.crossing)
        wl_warn(part->warnings,
                "%s: calls in the window that are left out, as their partners lie outside it: "
                "%" G_GUINT64_FORMAT,
                trace->name, cutter.crossing);
    if (!part->counts.ops)
        wl_warn(part->warnings, "%s: the window holds nothing to replay; widen it", trace->name);
    part->counts.skipped += cutter.crossing;
    return wl_tape_seal(part, error) ? g_steal_pointer(&part) : NULL;
}
