#include "workload/trace_digest.h"

#include <string.h>

#include "workload/graph_layout.h"
#include "workload/tape.h"

enum { BLOCK = 256 * 1024 };

static void add_op(WlHasher *hasher, const WlWorkload *trace, const WlOp *op)
{
    const guint32 values[] = {
        op->kind | (guint32)op->flags << 8 | (guint32)op->collective << 16 | (guint32)op->nic << 24,
        op->framing | (guint32)op->where << 8,
        op->request,
        op->communicator,
        (guint32)op->peer,
        (guint32)op->tag,
        op->place,
        (guint32)op->amount,
        (guint32)((guint64)op->amount >> 32),
        (guint32)op->recorded_at,
        (guint32)((guint64)op->recorded_at >> 32),
    };
    WL_HASHER_ADD(hasher, values);
    if (op->counts)
        wl_hasher_add(hasher, op->counts,
                      wl_workload_communicator(trace, op->communicator)->size * sizeof(WlBytes));
}

static void add_tape(WlHasher *hasher, const WlWorkload *trace)
{
    g_autoptr(WlStream) stream = wl_tape_open(trace);
    for (guint32 thread = 0; thread < trace->threads; thread++) {
        for (WlOp op; stream->next(stream, thread, &op);)
            add_op(hasher, trace, &op);
        wl_hasher_add(hasher, NULL, 0);
    }
}

static void add_graph(WlHasher *hasher, const WlWorkload *trace)
{
    const WlGraph *graph = trace->graph;
    for (const WlGraphRank *rank = graph->ranks; rank < graph->ranks + trace->ranks; rank++) {
        const guint64 values[] = {rank->offset, rank->length, rank->steps};
        WL_HASHER_ADD(hasher, values);
    }
    guint64 size = wl_spill_size(graph->spill);
    g_autofree guint8 *block = g_malloc(BLOCK);
    for (guint64 at = 0; at < size; at += BLOCK) {
        gsize length = MIN(BLOCK, size - at);
        wl_spill_read(graph->spill, at, block, length);
        wl_hasher_add(hasher, block, length);
    }
}

/* The struct's own bytes, so that a new number or flag counts by itself. It was zeroed when it was
 * made, padding too. A pointer that is left in would make every key differ, and none stale. */
static void add_plain_fields(WlHasher *hasher, const WlWorkload *trace)
{
    static const gsize pointers[] = {
        offsetof(WlWorkload, name),          offsetof(WlWorkload, format),
        offsetof(WlWorkload, first_thread),  offsetof(WlWorkload, recorded_nodes),
        offsetof(WlWorkload, communicators), offsetof(WlWorkload, recorded_starts),
        offsetof(WlWorkload, shared_counts), offsetof(WlWorkload, files),
        offsetof(WlWorkload, place_name),    offsetof(WlWorkload, profile),
        offsetof(WlWorkload, recorded_cpu),  offsetof(WlWorkload, warnings),
        offsetof(WlWorkload, tape),          offsetof(WlWorkload, graph),
    };
    char plain[sizeof *trace];
    memcpy(plain, trace, sizeof plain);
    for (gsize i = 0; i < G_N_ELEMENTS(pointers); i++)
        memset(plain + pointers[i], 0, sizeof(void *));
    WL_HASHER_ADD(hasher, plain);
}

void wl_hasher_add_trace(WlHasher *hasher, const WlWorkload *trace)
{
    add_plain_fields(hasher, trace);
    const char *texts[] = {trace->name, trace->format, trace->place_name, trace->recorded_cpu};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        wl_hasher_add_text(hasher, texts[i]);
    for (guint i = 0; i < trace->files->len; i++)
        wl_hasher_add_text(hasher, trace->files->pdata[i]);
    wl_hasher_add(hasher, trace->first_thread, (trace->ranks + 1) * sizeof(guint32));
    wl_hasher_add(hasher, trace->recorded_nodes, trace->ranks * sizeof(guint32));
    wl_hasher_add(hasher, trace->recorded_starts, trace->ranks * sizeof(WlTime));
    for (guint i = 0; i < trace->communicators->len; i++) {
        const WlCommunicator *communicator = wl_workload_communicator(trace, i);
        WL_HASHER_ADD(hasher, communicator->size);
        wl_hasher_add(hasher, communicator->members, communicator->size * sizeof(guint32));
    }
    if (trace->tape)
        add_tape(hasher, trace);
    if (trace->graph)
        add_graph(hasher, trace);
}
