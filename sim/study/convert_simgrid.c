/* Counts are bytes (datatype 6), and a nanosecond of compute is a flop, as on a 1 Gflop/s host.
 * A collective stays one where SimGrid can replay it: blocking, on all ranks in order, and with no
 * counts that only other ranks know. Any other becomes its messages. */
#include <errno.h>
#include <glib/gstdio.h>

#include "base/error.h"
#include "base/output.h"
#include "base/warnings.h"
#include "study/convert.h"
#include "study/flatten.h"
#include "workload/tape.h"
#include "workload/trace.h"

enum { ANY_SOURCE = -555, ANY_TAG = -444 };

typedef struct {
    gint32 source, destination, tag;
    gboolean is_open;
} Request;

typedef struct {
    WlFlattener flattener;
    WlOutput *output; /* NULL in the first pass */
    WlStream *stream;
    guint32 rank;
    GArray *requests; /* Request, by number */
    guint64 expanded, made_blocking, modes;
    gboolean has_times;
} Writer;

#define SAY(writer, ...)                                                                           \
    ((writer)->output ? wl_output_print((writer)->output, __VA_ARGS__) : (void)0)

static Request write_message(Writer *writer, const WlOp *op, gboolean blocks)
{
    gboolean sends = op->kind == WL_OP_SEND;
    gint32 peer = op->peer == WL_ANY ? ANY_SOURCE : op->peer;
    gint32 tag = op->tag == WL_ANY ? ANY_TAG : op->tag;
    SAY(writer, "%u %s%s %d %d %" G_GINT64_FORMAT " 6\n", writer->rank, blocks ? "" : "i",
        sends ? "send" : "recv", peer, tag, op->amount);
    writer->modes += writer->output && (op->flags & (WL_OP_SYNCHRONOUS | WL_OP_BUFFERED));
    return (Request){sends ? (gint32)writer->rank : peer, sends ? peer : (gint32)writer->rank, tag,
                     TRUE};
}

static void write_wait(Writer *writer, Request *request)
{
    if (request->is_open)
        SAY(writer, "%u wait %d %d %d\n", writer->rank, request->source, request->destination,
            request->tag);
    request->is_open = FALSE;
}

static gboolean stays_whole(const WlWorkload *trace, const WlOp *op)
{
    const WlCommunicator *communicator = wl_workload_communicator(trace, op->communicator);
    gboolean is_world = communicator->size == trace->ranks;
    for (guint32 i = 0; is_world && communicator->members && i < communicator->size; i++)
        is_world = communicator->members[i] == i;
    return is_world && !op->request && op->collective != WL_GATHERV &&
           op->collective != WL_SCATTERV && op->collective != WL_ALLTOALLV;
}

/* A reduction that gives its flops is followed by an op that holds them, which this uses up. */
static void write_reduction_flops(Writer *writer, const WlOp *call)
{
    WlOp flops;
    if ((call->flags & WL_OP_FREE_REDUCE) &&
        writer->stream->next(writer->stream, writer->rank, &flops))
        SAY(writer, " %" G_GINT64_FORMAT ".%03d", flops.amount / 1000, (int)(flops.amount % 1000));
    else
        SAY(writer, " 0");
}

static void write_whole_collective(Writer *writer, const WlOp *op)
{
    WlCollective collective = op->collective;
    gboolean has_counts = collective == WL_ALLGATHERV || collective == WL_REDUCE_SCATTER;
    gboolean has_blocks = collective == WL_GATHER || collective == WL_SCATTER ||
                          collective == WL_ALLGATHER || collective == WL_ALLTOALL;
    gboolean reduces =
        collective == WL_REDUCE || collective == WL_ALLREDUCE || collective >= WL_REDUCE_SCATTER;
    SAY(writer, "%u %s", writer->rank,
        collective == WL_REDUCE_SCATTER ? "reducescatter" : wl_collective_name(collective));
    if (collective != WL_BARRIER && collective != WL_REDUCE_SCATTER)
        SAY(writer, " %" G_GINT64_FORMAT, op->counts ? op->counts[op->member] : op->amount);
    for (guint32 i = 0; i < (has_counts ? writer->flattener.trace->ranks : (guint32)has_blocks);
         i++)
        SAY(writer, " %" G_GINT64_FORMAT, op->counts ? op->counts[i] : op->amount);
    if (reduces)
        write_reduction_flops(writer, op);
    if (collective == WL_BCAST || collective == WL_REDUCE || collective == WL_GATHER ||
        collective == WL_SCATTER)
        SAY(writer, " %d", op->peer);
    SAY(writer, "%s\n",
        collective == WL_BARRIER                    ? ""
        : has_blocks || collective == WL_ALLGATHERV ? " 6 6"
                                                    : " 6");
}

static void write_collective(Writer *writer, const WlOp *call)
{
    if (stays_whole(writer->flattener.trace, call)) {
        write_whole_collective(writer, call);
        return;
    }
    writer->expanded += writer->output != NULL;
    writer->made_blocking += writer->output && call->request;
    GArray *unfinished[WL_MESSAGE_GROUPS];
    for (int group = 0; group < WL_MESSAGE_GROUPS; group++)
        unfinished[group] = g_array_new(FALSE, FALSE, sizeof(Request));
    WlCollectiveRun run;
    wl_collective_begin(&run, &writer->flattener.calls, writer->rank, call);
    for (WlOp op; wl_flatten_collective(&writer->flattener, writer->rank, &run, &op);) {
        GArray *group = unfinished[op.request];
        if (op.kind != WL_OP_WAIT) {
            Request request = write_message(writer, &op, FALSE);
            g_array_append_val(group, request);
            continue;
        }
        for (guint i = 0; i < group->len; i++)
            write_wait(writer, &g_array_index(group, Request, i));
        g_array_set_size(group, 0);
    }
    for (int group = 0; group < WL_MESSAGE_GROUPS; group++)
        g_array_unref(unfinished[group]);
}

static void write_op(Writer *writer, WlOp *op)
{
    if (op->request >= writer->requests->len)
        g_array_set_size(writer->requests, op->request + 1);
    Request *request = &g_array_index(writer->requests, Request, op->request);
    if (op->kind == WL_OP_SLEEP) {
        SAY(writer, "%u sleep %" G_GINT64_FORMAT ".%012" G_GINT64_FORMAT "\n", writer->rank,
            op->amount / WL_SECOND, op->amount % WL_SECOND);
    } else if (op->kind < WL_OP_SLEEP) {
        writer->has_times |= op->kind == WL_OP_COMPUTE;
        SAY(writer, "%u compute %" G_GINT64_FORMAT ".%03d\n", writer->rank,
            op->amount / WL_NANOSECOND, (int)(op->amount % WL_NANOSECOND));
    } else if (op->kind == WL_OP_SEND || op->kind == WL_OP_RECEIVE) {
        /* A buffered send must not block, and is waited for only at the end. */
        gboolean is_buffered = (op->flags & WL_OP_BUFFERED) != 0;
        wl_flatten_message(&writer->flattener, writer->rank, op);
        *request = write_message(writer, op, !op->request && !is_buffered);
        request->is_open = !is_buffered;
    } else if (op->kind == WL_OP_COLLECTIVE) {
        write_collective(writer, op);
    } else if (op->kind == WL_OP_WAIT) {
        write_wait(writer, request);
    } else if (op->kind == WL_OP_WAIT_ALL) {
        SAY(writer, "%u waitall\n", writer->rank);
        g_array_set_size(writer->requests, 0);
    } else {
        wl_flatten_leave_out(&writer->flattener, op);
    }
}

static char *rank_file(const char *folder, guint32 rank)
{
    return g_strdup_printf("%s/rank-%u.txt", folder, rank);
}

enum { OPS_BETWEEN_LOOKS = 1 << 16 /* for a signal */ };

/* `folder` is NULL for the first pass. */
static gboolean write_ranks(Writer *writer, const char *folder, GError **error)
{
    const WlWorkload *trace = writer->flattener.trace;
    g_autoptr(WlStream) stream = writer->stream = wl_tape_open(trace);
    for (writer->rank = 0; writer->rank < trace->ranks; writer->rank++) {
        g_autofree char *path = folder ? rank_file(folder, writer->rank) : NULL;
        g_autoptr(WlOutput) output = writer->output = folder ? wl_output_open(path, error) : NULL;
        if (folder && !output)
            return FALSE;
        g_array_set_size(writer->requests, 0);
        SAY(writer, "%u init\n", writer->rank);
        guint ops = 0;
        for (WlOp op; stream->next(stream, writer->rank, &op);) {
            if (folder && ops++ % OPS_BETWEEN_LOOKS == 0 && wl_signals_are_waiting()) {
                wl_error_set(error, WL_ERROR_ENVIRONMENT, "the conversion was stopped");
                return FALSE;
            }
            write_op(writer, &op);
        }
        SAY(writer, "%u finalize\n", writer->rank);
        if (output && !wl_output_commit(output, error))
            return FALSE;
    }
    return TRUE;
}

/* Removes a folder of rank files. Fails, and removes nothing, if it holds anything else. */
static gboolean remove_rank_files(const char *folder)
{
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
    for (guint i = 0; i < paths->len; i++)
        if (!g_regex_match_simple("/rank-[0-9]+\\.txt$", paths->pdata[i], G_REGEX_RAW, 0))
            return FALSE;
    for (guint i = 0; i < paths->len; i++)
        (void)g_unlink(paths->pdata[i]);
    return g_rmdir(folder) == 0 || errno == ENOENT;
}

/* A signal waits until the draft has become the trace, or is gone. */
static gboolean write_folder(Writer *writer, const char *folder, WlOutput *index, GError **error)
{
    G_GNUC_UNUSED g_auto(WlSignalHold) hold = wl_signals_hold();
    g_autofree char *draft = g_strconcat(folder, ".XXXXXX", NULL);
    if (!g_mkdtemp_full(draft, 0777)) {
        wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot make %s: %s", folder, g_strerror(errno));
        return FALSE;
    }
    gboolean fine = write_ranks(writer, draft, error);
    if (fine && (!remove_rank_files(folder) || g_rename(draft, folder) != 0))
        fine = wl_refuse(
            error,
            "%s exists and is not only a converted trace's files; move it, or give -o another name",
            folder);
    if (!fine)
        remove_rank_files(draft);
    return fine && wl_output_commit(index, error);
}

gboolean wl_convert_to_simgrid(const WlWorkload *trace, const char *path, GPtrArray *warnings,
                               GError **error)
{
    gboolean is_plain = trace->tape && trace->threads == trace->ranks;
    g_autoptr(WlWorkload) linear = is_plain ? NULL : wl_trace_linearise(trace, error);
    g_autoptr(WlOutput) index = is_plain || linear ? wl_output_open(path, error) : NULL;
    if (!index)
        return FALSE;
    if (linear)
        wl_warn(warnings,
                "SimGrid's format has one line of actions a rank, so ops that ran side by side are "
                "put in one order, and collectives become their messages; times may differ");
    g_autofree char *folder = g_strconcat(path, "_files", NULL);
    g_autofree char *folder_name = g_path_get_basename(folder);
    for (guint32 rank = 0; rank < trace->ranks; rank++) {
        g_autofree char *entry = rank_file(folder_name, rank);
        wl_output_print(index, "%s\n", entry);
    }
    g_autoptr(GArray) requests = g_array_new(FALSE, TRUE, sizeof(Request));
    Writer writer = {.requests = requests};
    wl_flattener_init(&writer.flattener, linear ? linear : trace);
    write_ranks(&writer, NULL, NULL);
    wl_flattener_begin_writing(&writer.flattener);
    gboolean fine = wl_output_flush(index, error) && write_folder(&writer, folder, index, error);
    wl_flattener_warn(&writer.flattener, warnings);
    wl_flattener_clear(&writer.flattener);
    if (writer.expanded)
        wl_warn(
            warnings,
            "collective calls that SimGrid cannot replay become their messages: %" G_GUINT64_FORMAT
            ", of which nonblocking ones made blocking: %" G_GUINT64_FORMAT,
            writer.expanded, writer.made_blocking);
    if (writer.has_times)
        wl_warn(warnings, "a nanosecond of compute becomes a flop; replay on 1 Gflop/s hosts, as "
                          "with --set node.cpu.flops=1Gflop/s");
    if (writer.modes)
        wl_warn(warnings, "synchronous and buffered sends become standard ones: %" G_GUINT64_FORMAT,
                writer.modes);
    return fine;
}
