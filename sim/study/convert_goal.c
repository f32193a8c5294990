/* A thread's order becomes dependencies. Its frontier is what its next op must come after: the op
 * before, which need only have started if it is nonblocking, and whatever has been waited for. */
#include "base/output.h"
#include "base/warnings.h"
#include "study/convert.h"
#include "study/flatten.h"
#include "workload/tape.h"
#include "workload/walk.h"

typedef struct {
    guint32 label;
    gboolean on_start;
} Need;

typedef struct {
    WlFlattener flattener;
    WlOutput *output; /* NULL in the first pass */
    guint32 rank;
    guint32 core;
    guint32 labels;
    GArray *edges; /* WlEdge, between labels; written last, as GOAL wants a label defined first */
    GArray *frontier; /* Need */
    WlMap requests;   /* to labels */
    WlMap signals;    /* a thread's nth, to its label; one that is awaited first gets it then */
    double unwritten; /* picoseconds that rounding to nanoseconds has left over */
    guint64 modes;    /* synchronous and buffered sends */
} Writer;

static void write_op(Writer *writer, guint32 label, const WlOp *op)
{
    if (!writer->output)
        return;
    if (op->kind <= WL_OP_SLEEP) {
        gint64 nanoseconds =
            (gint64)((writer->unwritten + (double)op->amount) / WL_NANOSECOND + 0.5);
        writer->unwritten += (double)(op->amount - nanoseconds * WL_NANOSECOND);
        wl_output_print(writer->output, "l%u: calc %" G_GINT64_FORMAT, label, nanoseconds);
    } else {
        gboolean sends = op->kind == WL_OP_SEND;
        wl_output_print(writer->output, "l%u: %s %" G_GINT64_FORMAT "b %s %d tag %d", label,
                        sends ? "send" : "recv", op->amount, sends ? "to" : "from", op->peer,
                        op->tag);
        writer->modes += (op->flags & (WL_OP_SYNCHRONOUS | WL_OP_BUFFERED)) != 0;
    }
    if (writer->core)
        wl_output_print(writer->output, " cpu %u", writer->core);
    if (op->nic)
        wl_output_print(writer->output, " nic %u", op->nic);
    wl_output_print(writer->output, "\n");
}

static void need(Writer *writer, guint32 label, gboolean on_start)
{
    Need fresh = {label, on_start};
    g_array_append_val(writer->frontier, fresh);
}

/* Writes an op after the frontier, and makes it the frontier. A label of 0 takes the next. */
static guint32 append(Writer *writer, guint32 label, const WlOp *op, gboolean runs_on)
{
    label = label ? label : ++writer->labels;
    write_op(writer, label, op);
    for (guint i = 0; i < writer->frontier->len; i++) {
        Need before = g_array_index(writer->frontier, Need, i);
        WlEdge edge = {before.label, label, before.on_start};
        g_array_append_val(writer->edges, edge);
    }
    g_array_set_size(writer->frontier, 0);
    need(writer, label, runs_on);
    return label;
}

static guint32 append_nothing(Writer *writer, guint32 label)
{
    return append(writer, label, &(WlOp){.kind = WL_OP_COMPUTE}, FALSE);
}

/* Adds the ends of some messages to the frontier, in place of their starts. */
static void await_messages(Writer *writer, GArray *labels)
{
    const Need *last = &g_array_index(writer->frontier, Need, 0);
    if (last->on_start && last->label == g_array_index(labels, guint32, labels->len - 1))
        g_array_remove_index(writer->frontier, 0);
    for (guint i = 0; i < labels->len; i++)
        need(writer, g_array_index(labels, guint32, i), FALSE);
    g_array_set_size(labels, 0);
}

static void append_collective(Writer *writer, const WlOp *call)
{
    GArray *unfinished[WL_MESSAGE_GROUPS];
    for (int group = 0; group < WL_MESSAGE_GROUPS; group++)
        unfinished[group] = g_array_new(FALSE, FALSE, sizeof(guint32));
    WlCollectiveRun run;
    wl_collective_begin(&run, &writer->flattener.calls, writer->rank, call);
    for (WlOp op; wl_flatten_collective(&writer->flattener, writer->rank, &run, &op);) {
        if (op.kind == WL_OP_WAIT) {
            await_messages(writer, unfinished[op.request]);
        } else {
            guint32 label = append(writer, 0, &op, TRUE);
            g_array_append_val(unfinished[op.request], label);
        }
    }
    for (int group = 0; group < WL_MESSAGE_GROUPS; group++)
        g_array_unref(unfinished[group]);
}

/* A nonblocking collective hangs between two empty calcs, beside the thread's own line. */
static void append_collective_beside(Writer *writer, const WlOp *call)
{
    guint32 fork = append_nothing(writer, 0);
    append_collective(writer, call);
    guint32 join = append_nothing(writer, 0);
    wl_map_claim(&writer->requests, (WlKey){call->request, 0})->value = join;
    g_array_set_size(writer->frontier, 0);
    need(writer, fork, FALSE);
}

static guint32 signal_label(Writer *writer, guint32 core, guint64 count)
{
    WlMapSlot *slot = wl_map_claim(&writer->signals, (WlKey){core, count});
    return slot->value = slot->value ? slot->value : ++writer->labels;
}

static void append_wait(Writer *writer, const WlOp *op)
{
    WlMapSlot *one = wl_map_find(&writer->requests, (WlKey){op->request, 0});
    if (op->kind == WL_OP_WAIT && one) {
        need(writer, one->value, FALSE);
        wl_map_remove(&writer->requests, one);
    } else if (op->kind == WL_OP_WAIT_ALL) {
        for (guint32 i = 0; i < writer->requests.capacity; i++)
            if (writer->requests.slots[i].hash)
                need(writer, writer->requests.slots[i].value, FALSE);
        wl_map_reset(&writer->requests);
    }
}

static void append_thread(Writer *writer, WlStream *stream, guint32 thread)
{
    guint64 signals = 0;
    g_array_set_size(writer->frontier, 0);
    wl_map_reset(&writer->requests);
    for (WlOp op; stream->next(stream, thread, &op);) {
        if (op.kind <= WL_OP_SLEEP) {
            append(writer, 0, &op, FALSE);
        } else if (op.kind == WL_OP_SEND || op.kind == WL_OP_RECEIVE) {
            wl_flatten_message(&writer->flattener, writer->rank, &op);
            guint32 label = append(writer, 0, &op, op.request != 0);
            if (op.request)
                wl_map_claim(&writer->requests, (WlKey){op.request, 0})->value = label;
        } else if (op.kind == WL_OP_COLLECTIVE) {
            (op.request ? append_collective_beside : append_collective)(writer, &op);
        } else if (op.kind == WL_OP_SIGNAL) {
            append_nothing(writer, signal_label(writer, writer->core, ++signals));
        } else if (op.kind == WL_OP_AWAIT && op.amount) {
            need(writer, signal_label(writer, (guint32)op.peer, (guint64)op.amount), FALSE);
        } else if (!wl_flatten_leave_out(&writer->flattener, &op)) {
            append_wait(writer, &op);
        }
    }
}

/* Op i keeps label i + 1. A collective's is the empty calc before it, and one after it ends it. */
static void append_graph(Writer *writer)
{
    g_auto(WlRankGraph) graph = wl_rank_graph_read(writer->flattener.trace, writer->rank);
    g_autofree guint32 *ends = g_new0(guint32, graph.ops->len + 1);
    writer->labels = graph.ops->len;
    for (guint i = 0; i < graph.ops->len; i++) {
        WlOp op = g_array_index(graph.ops, WlOp, i);
        writer->core = g_array_index(graph.cores, guint8, i);
        g_array_set_size(writer->frontier, 0);
        ends[i] = i + 1;
        if (op.kind == WL_OP_COLLECTIVE) {
            append_nothing(writer, i + 1);
            append_collective(writer, &op);
            ends[i] = append_nothing(writer, 0);
            continue;
        }
        if (op.kind > WL_OP_SLEEP)
            wl_flatten_message(&writer->flattener, writer->rank, &op);
        write_op(writer, i + 1, &op);
    }
    for (guint i = 0; i < graph.edges->len; i++) {
        WlEdge edge = g_array_index(graph.edges, WlEdge, i);
        edge =
            (WlEdge){edge.on_start ? edge.from + 1 : ends[edge.from], edge.to + 1, edge.on_start};
        g_array_append_val(writer->edges, edge);
    }
}

static void write_ranks(Writer *writer)
{
    const WlWorkload *trace = writer->flattener.trace;
    g_autoptr(WlStream) stream = trace->tape ? wl_tape_open(trace) : NULL;
    for (writer->rank = 0; writer->rank < trace->ranks; writer->rank++) {
        guint32 first = wl_workload_first_thread(trace, writer->rank);
        writer->labels = 0;
        writer->unwritten = 0;
        if (writer->output)
            wl_output_print(writer->output, "\nrank %u {\n", writer->rank);
        if (!stream)
            append_graph(writer);
        for (writer->core = 0;
             stream && first + writer->core < wl_workload_first_thread(trace, writer->rank + 1);
             writer->core++)
            append_thread(writer, stream, first + writer->core);
        for (guint i = 0; writer->output && i < writer->edges->len; i++) {
            const WlEdge *edge = &g_array_index(writer->edges, WlEdge, i);
            wl_output_print(writer->output, "l%u %srequires l%u\n", edge->to,
                            edge->on_start ? "i" : "", edge->from);
        }
        if (writer->output)
            wl_output_print(writer->output, "}\n");
        g_array_set_size(writer->edges, 0);
        wl_map_reset(&writer->signals);
    }
}

gboolean wl_convert_to_goal(const WlWorkload *trace, const char *path, GPtrArray *warnings,
                            GError **error)
{
    g_autoptr(WlOutput) output = wl_output_open(path, error);
    if (!output)
        return FALSE;
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(WlEdge));
    g_autoptr(GArray) frontier = g_array_new(FALSE, FALSE, sizeof(Need));
    Writer writer = {.edges = edges, .frontier = frontier};
    wl_flattener_init(&writer.flattener, trace);
    write_ranks(&writer);
    wl_flattener_begin_writing(&writer.flattener);
    writer.output = output;
    wl_output_print(output, "num_ranks %u\n", trace->ranks);
    write_ranks(&writer);
    wl_flattener_warn(&writer.flattener, warnings);
    if (trace->counts.collectives)
        wl_warn(warnings,
                "collective calls become the messages of default algorithms, without the time of "
                "reducing: %" G_GUINT64_FORMAT,
                trace->counts.collectives);
    if (writer.modes)
        wl_warn(warnings, "synchronous and buffered sends become standard ones: %" G_GUINT64_FORMAT,
                writer.modes);
    wl_flattener_clear(&writer.flattener);
    wl_map_clear(&writer.requests);
    wl_map_clear(&writer.signals);
    return wl_output_commit(output, error);
}
