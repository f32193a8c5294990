/* A rank has up to three threads: the device's computation, communication, and the host's
 * computation. Node i of a rank is op i of its graph.
 *
 * A message travels whether or not its receive node has been reached; ASTRA-sim's schedules in
 * which every rank sends first rely on that. So a receive is two ops:
 *
 *   the last receive from that source and tag --> receive --> node i, which takes no time
 *                                     the node's dependencies ----^ */
#include "workload/chakra_graph.h"

#include "base/error.h"
#include "base/map.h"
#include "base/warnings.h"
#include "workload/chakra_groups.h"
#include "workload/omissions.h"

enum { DEVICE_THREAD, NETWORK_THREAD, HOST_THREAD };

typedef struct {
    WlWorkload *workload;
    const GPtrArray *files;
    WlChakraGroups *groups;
    WlOmissions *omissions;
    gboolean uses_device;
    WlMap last;     /* by queue of the rank in hand: its last op, plus 1 */
    WlMap channels; /* by source, destination and tag: sends less receives */
} Compiler;

typedef struct {
    WlOp op;
    guint8 thread;
} Step;

static gboolean is_message(const WlChakraNode *node)
{
    return (node->type == WL_CHAKRA_SEND || node->type == WL_CHAKRA_RECEIVE) &&
           wl_chakra_has(node, WL_CHAKRA_COMM_SIZE) &&
           wl_chakra_has(node,
                         node->type == WL_CHAKRA_SEND ? WL_CHAKRA_COMM_DST : WL_CHAKRA_COMM_SRC);
}

static gboolean fill_message(const Compiler *compiler, guint32 rank, const WlChakraNode *node,
                             WlOp *op, GError **error)
{
    gboolean sends = node->type == WL_CHAKRA_SEND;
    WlChakraAttribute own = sends ? WL_CHAKRA_COMM_SRC : WL_CHAKRA_COMM_DST;
    gint64 peer = node->values[sends ? WL_CHAKRA_COMM_DST : WL_CHAKRA_COMM_SRC];
    gint64 tag = node->values[WL_CHAKRA_COMM_TAG];
    op->amount = node->values[WL_CHAKRA_COMM_SIZE];
    if (wl_chakra_has(node, own) && node->values[own] != rank)
        return wl_refuse(error,
                         "%s is %" G_GINT64_FORMAT ", but this is rank %u's file; check its name",
                         sends ? "comm_src" : "comm_dst", node->values[own], rank);
    if (peer < 0 || peer >= compiler->workload->ranks)
        return wl_refuse(error,
                         "the peer is rank %" G_GINT64_FORMAT
                         ", but there are files for %u ranks; restore the others",
                         peer, compiler->workload->ranks);
    if (op->amount < 0 || op->amount > WL_BYTES_LIMIT)
        return wl_refuse(error, "comm_size is not from 0 to 1 TiB; correct it");
    if (tag < 0 || tag > G_MAXINT32)
        return wl_refuse(error, "comm_tag is not from 0 to %d; correct it", G_MAXINT32);
    op->kind = sends ? WL_OP_SEND : WL_OP_RECEIVE;
    op->peer = (gint32)peer;
    op->tag = (gint32)tag;
    return TRUE;
}

static WlKey channel_of(guint32 rank, const WlOp *op)
{
    guint32 peer = (guint32)op->peer;
    return op->kind == WL_OP_SEND ? wl_key(rank, peer, (guint32)op->tag, 0)
                                  : wl_key(peer, rank, (guint32)op->tag, 0);
}

/* Why a node that does not communicate cannot be replayed as its duration, or NULL. */
static const char *fault_of(const WlChakraNode *node)
{
    if (node->type >= WL_CHAKRA_SEND && node->values[WL_CHAKRA_IS_CPU_OP] &&
        !wl_chakra_has(node, WL_CHAKRA_COMM_SIZE))
        return NULL; /* the host's call that launches a device's communication */
    switch (node->type) {
    case WL_CHAKRA_COLLECTIVE:
        return "collectives without a known comm_type and a comm_size";
    case WL_CHAKRA_SEND:
        return "sends without comm_dst or comm_size";
    case WL_CHAKRA_RECEIVE:
        return "receives without comm_src or comm_size";
    case WL_CHAKRA_LOAD:
    case WL_CHAKRA_STORE:
        return node->duration ? NULL : "memory loads and stores without a duration";
    case WL_CHAKRA_COMPUTE:
        return !node->duration && (node->values[WL_CHAKRA_NUM_OPS] < 0 ||
                                   node->values[WL_CHAKRA_TENSOR_SIZE] < 0)
                   ? "compute nodes with no duration and a negative num_ops or tensor_size"
                   : NULL;
    case WL_CHAKRA_INVALID:
        return "nodes of no type";
    default:
        return NULL;
    }
}

static gboolean gives_work(const WlChakraNode *node)
{
    return node->type == WL_CHAKRA_COMPUTE && !node->duration &&
           (node->values[WL_CHAKRA_NUM_OPS] || node->values[WL_CHAKRA_TENSOR_SIZE]);
}

static gboolean computes(const WlChakraNode *node)
{
    return (node->duration || gives_work(node)) && node->type != WL_CHAKRA_METADATA &&
           !is_message(node) && !wl_chakra_is_collective(node) && !fault_of(node);
}

static void note_recorded_time(WlWorkload *workload, const WlChakraRank *graph)
{
    guint64 first = G_MAXUINT64;
    for (guint32 i = 0; i < graph->nodes->len; i++)
        if (wl_chakra_node(graph, i)->start_us || wl_chakra_node(graph, i)->duration)
            first = MIN(first, wl_chakra_node(graph, i)->start_us);
    /* Start times are usually absent, and then read as 0. */
    for (guint32 i = 0; i < graph->nodes->len && first; i++) {
        const WlChakraNode *node = wl_chakra_node(graph, i);
        if (!node->start_us)
            continue;
        WlTime start = wl_time_round((double)(node->start_us - first) * (double)WL_MICROSECOND);
        workload->counts.recorded_time =
            MAX(workload->counts.recorded_time, wl_time_add(start, node->duration));
    }
}

static gboolean survey_rank(Compiler *compiler, guint32 rank, GError **error)
{
    WlWorkload *workload = compiler->workload;
    const char *path = compiler->files->pdata[rank];
    g_autoptr(WlChakraRank) graph = wl_chakra_rank_read(path, error);
    if (!graph)
        return FALSE;
    if (graph->declared_ranks > workload->ranks && workload->ranks > 1)
        return wl_refuse(error,
                         "%s: describes a process group of %" G_GUINT64_FORMAT
                         " ranks, but there are files for %u; restore the others",
                         path, graph->declared_ranks, workload->ranks);
    gboolean leaves_out_dimensions = FALSE;
    for (guint32 i = 0; i < graph->nodes->len; i++) {
        const WlChakraNode *node = wl_chakra_node(graph, i);
        compiler->uses_device |= computes(node) && !node->values[WL_CHAKRA_IS_CPU_OP];
        leaves_out_dimensions |= node->leaves_out_dimensions && !node->group;
        if (!is_message(node))
            continue;
        WlOp op = {0};
        if (!fill_message(compiler, rank, node, &op, error))
            return wl_chakra_blame(path, node, error);
        WlMapSlot *balance = wl_map_claim(&compiler->channels, channel_of(rank, &op));
        balance->value += op.kind == WL_OP_SEND ? 1 : G_MAXUINT32;
        if (!balance->value)
            wl_map_remove(&compiler->channels, balance);
    }
    if (leaves_out_dimensions)
        wl_warn(workload->warnings,
                "%s: involved_dim limits some collectives to part of a topology that the trace "
                "does not describe, so they span all ranks; give them a pg_name",
                workload->name);
    note_recorded_time(workload, graph);
    return wl_chakra_groups_survey(compiler->groups, rank, graph, error);
}

static gboolean check_matched(const Compiler *compiler, guint32 rank, const WlOp *op,
                              GError **error)
{
    const WlMapSlot *balance = wl_map_find(&compiler->channels, channel_of(rank, op));
    gboolean sends = op->kind == WL_OP_SEND;
    if (!balance || ((gint32)balance->value > 0) != sends)
        return TRUE;
    return wl_refuse(error,
                     "this rank has more %s rank %d with tag %d than %s has %s; is that cut short? "
                     "Use the whole files of one run",
                     sends ? "sends to" : "receives from", op->peer, op->tag,
                     (char *)compiler->files->pdata[op->peer], sends ? "receives" : "sends");
}

static gboolean translate(Compiler *compiler, guint32 rank, const WlChakraNode *node, Step *step,
                          GError **error)
{
    /* What takes no time goes on the thread that is never busy for long. */
    *step = (Step){{.kind = WL_OP_COMPUTE, .place = (guint32)node->id}, NETWORK_THREAD};
    const char *function = NULL;
    if (is_message(node)) {
        function = node->type == WL_CHAKRA_SEND ? "MPI_Send" : "MPI_Recv";
        if (!fill_message(compiler, rank, node, &step->op, error) ||
            !check_matched(compiler, rank, &step->op, error))
            return FALSE;
    } else if (wl_chakra_is_collective(node)) {
        if (!wl_chakra_groups_fill(compiler->groups, rank, node, &step->op, &function, error))
            return FALSE;
    } else if (computes(node)) {
        if (gives_work(node))
            step->op =
                wl_op_of_work((float)node->values[WL_CHAKRA_NUM_OPS],
                              (float)MIN(node->values[WL_CHAKRA_TENSOR_SIZE], G_MAXINT64 / 2),
                              node->values[WL_CHAKRA_IS_CPU_OP] ? WL_ON_HOST : WL_ON_DEVICE);
        step->op.place = (guint32)node->id;
        step->op.amount = node->duration;
        step->thread = node->values[WL_CHAKRA_IS_CPU_OP] && compiler->uses_device ? HOST_THREAD
                                                                                  : DEVICE_THREAD;
    } else if (fault_of(node)) {
        wl_omissions_add(compiler->omissions, fault_of(node), 1);
    }
    WlProfile *profile = compiler->workload->profile;
    if (function)
        wl_profile_add(
            profile, wl_profile_function(profile, function), rank,
            (WlCallTotals){1, (guint64)node->values[WL_CHAKRA_COMM_SIZE], node->duration});
    return TRUE;
}

/* Puts an op behind the last of its queue: a group's collectives, or the sends or receives of one
 * peer and tag. Ops come in an order that the dependencies allow, so this makes no cycle. */
static void enqueue(Compiler *compiler, const WlOp *op, guint32 number, GArray *edges)
{
    WlMapSlot *last = wl_map_claim(
        &compiler->last, wl_key(op->kind, op->communicator, (guint32)op->peer, (guint32)op->tag));
    WlEdge edge = {last->value - 1, number, op->kind == WL_OP_SEND};
    if (last->value)
        g_array_append_val(edges, edge);
    last->value = number + 1;
}

static gboolean compile_rank(Compiler *compiler, guint32 rank, GError **error)
{
    const char *path = compiler->files->pdata[rank];
    g_autoptr(WlChakraRank) graph = wl_chakra_rank_read(path, error);
    if (!graph)
        return FALSE;
    guint32 count = graph->nodes->len;
    g_autoptr(GArray) steps = g_array_sized_new(FALSE, TRUE, sizeof(Step), count);
    g_array_set_size(steps, count);
    for (guint32 i = 0; i < count; i++) {
        guint32 number = graph->order[i];
        Step step;
        if (!translate(compiler, rank, wl_chakra_node(graph, number), &step, error))
            return wl_chakra_blame(path, wl_chakra_node(graph, number), error);
        if (step.op.kind == WL_OP_RECEIVE) {
            WlEdge arrival = {steps->len, number, FALSE};
            g_array_append_val(graph->edges, arrival);
            enqueue(compiler, &step.op, steps->len, graph->edges);
            g_array_append_val(steps, step);
            step.op = (WlOp){.kind = WL_OP_COMPUTE, .place = step.op.place};
        } else if (step.op.kind != WL_OP_COMPUTE) {
            enqueue(compiler, &step.op, number, graph->edges);
        }
        g_array_index(steps, Step, number) = step;
    }
    wl_map_reset(&compiler->last);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        wl_graph_add_op(compiler->workload, &step->op, step->thread);
    }
    return wl_graph_end_rank(compiler->workload, rank, (const WlEdge *)(void *)graph->edges->data,
                             graph->edges->len, error);
}

static gboolean compile(Compiler *compiler, GError **error)
{
    WlWorkload *workload = compiler->workload;
    for (guint32 rank = 0; rank < workload->ranks; rank++)
        if (!survey_rank(compiler, rank, error))
            return FALSE;
    if (!wl_chakra_groups_seal(compiler->groups, error))
        return FALSE;
    wl_graph_begin(workload);
    for (guint32 rank = 0; rank < workload->ranks; rank++)
        if (!compile_rank(compiler, rank, error))
            return FALSE;
    return wl_graph_seal(workload, error);
}

gboolean wl_chakra_compile(WlWorkload *workload, const GPtrArray *files, GError **error)
{
    g_autoptr(WlChakraGroups) groups = wl_chakra_groups_new(workload, files);
    g_autoptr(WlOmissions) omissions = wl_omissions_new();
    Compiler compiler = {
        .workload = workload, .files = files, .groups = groups, .omissions = omissions};
    gboolean fine = compile(&compiler, error);
    wl_map_clear(&compiler.last);
    wl_map_clear(&compiler.channels);
    if (!fine)
        return FALSE;
    wl_omissions_report(omissions, workload, "these cannot be replayed, and are left out");
    workload->place_name = "node";
    for (guint32 thread = 0; thread < workload->threads; thread++)
        g_ptr_array_add(workload->files,
                        g_strdup(files->pdata[thread / (workload->threads / workload->ranks)]));
    return TRUE;
}
