#include "study/flatten.h"

#include "base/warnings.h"

/* The world's tags below the first of these are kept. The second is where GOAL's tools put those of
 * collectives, which a receive with any tag then leaves alone. */
enum { FIRST_MAPPED_TAG = 500000, FIRST_COLLECTIVE_TAG = 1000000 };

typedef struct {
    guint32 next;
    WlBytes bytes;
} Size;

void wl_flattener_init(WlFlattener *flattener, const WlWorkload *trace)
{
    *flattener =
        (WlFlattener){.trace = trace, .queues = WL_POOL_OF(WlFifo), .sizes = WL_POOL_OF(Size)};
    flattener->selection = wl_selection_new(NULL, NULL, NULL);
    wl_collective_calls_init(&flattener->calls, trace, flattener->selection, NULL, NULL);
}

void wl_flattener_begin_writing(WlFlattener *flattener)
{
    flattener->is_writing = TRUE;
    wl_collective_calls_clear(&flattener->calls);
    wl_collective_calls_init(&flattener->calls, flattener->trace, flattener->selection, NULL, NULL);
}

void wl_flattener_clear(WlFlattener *flattener)
{
    wl_collective_calls_clear(&flattener->calls);
    wl_selection_free(flattener->selection);
    wl_map_clear(&flattener->tags);
    wl_map_clear(&flattener->queue_numbers);
    wl_pool_clear(&flattener->queues);
    wl_pool_clear(&flattener->sizes);
}

static gint32 flat_tag(WlFlattener *flattener, const WlOp *op)
{
    gint32 reserved = flattener->trace->first_reserved_tag;
    gboolean is_hidden =
        (op->flags & (WL_OP_IN_COLLECTIVE | WL_OP_IMPLIED)) || (reserved && op->tag >= reserved);
    const WlCommunicator *communicator =
        wl_workload_communicator(flattener->trace, op->communicator);
    if (!flattener->world && communicator->size == flattener->trace->ranks && !is_hidden)
        flattener->world = op->communicator + 1;
    if (op->tag == WL_ANY || (!is_hidden && op->communicator + 1 == flattener->world &&
                              op->tag >= 0 && op->tag < FIRST_MAPPED_TAG))
        return op->tag;
    WlMapSlot *slot = wl_map_claim(&flattener->tags, wl_key(op->flags & WL_OP_IN_COLLECTIVE,
                                                            op->communicator, (guint32)op->tag, 0));
    if (!slot->value) {
        gboolean fits_below =
            !is_hidden && FIRST_MAPPED_TAG + flattener->tags.count < FIRST_COLLECTIVE_TAG;
        slot->value =
            (fits_below ? FIRST_MAPPED_TAG : FIRST_COLLECTIVE_TAG) + flattener->tags.count;
    }
    return (gint32)slot->value;
}

void wl_flatten_message(WlFlattener *flattener, guint32 rank, WlOp *op)
{
    const WlWorkload *trace = flattener->trace;
    gboolean sends = op->kind == WL_OP_SEND;
    op->tag = flat_tag(flattener, op);
    /* Otherwise the nth receive need not meet the nth send that is stored. */
    gboolean is_in_order =
        (op->flags & WL_OP_IN_COLLECTIVE) ||
        (trace->tape && trace->threads == trace->ranks && trace->receive_patterns == 1);
    if (!is_in_order || sends == flattener->is_writing)
        return;
    WlMapSlot *slot = wl_map_claim(&flattener->queue_numbers,
                                   wl_key(sends ? rank : (guint32)op->peer,
                                          sends ? (guint32)op->peer : rank, (guint32)op->tag, 0));
    if (!slot->value)
        slot->value = wl_pool_take(&flattener->queues);
    WlFifo *queue = (WlFifo *)flattener->queues.items + slot->value;
    if (sends) {
        guint32 size = wl_pool_take(&flattener->sizes);
        ((Size *)flattener->sizes.items)[size].bytes = op->amount;
        wl_fifo_push(queue, &flattener->sizes, size);
    } else {
        op->amount =
            queue->head
                ? ((Size *)flattener->sizes.items)[wl_fifo_pop(queue, &flattener->sizes)].bytes
                : MIN(op->amount, WL_BYTES_LIMIT);
    }
}

gboolean wl_flatten_leave_out(WlFlattener *flattener, const WlOp *op)
{
    gboolean is_one_sided = op->kind == WL_OP_PUT || op->kind == WL_OP_GET;
    flattener->one_sided += flattener->is_writing && is_one_sided && !(op->flags & WL_OP_IMPLIED);
    flattener->probes += flattener->is_writing && op->kind == WL_OP_PROBE;
    return is_one_sided || op->kind == WL_OP_PROBE || op->kind == WL_OP_TEST;
}

gboolean wl_flatten_collective(WlFlattener *flattener, guint32 rank, WlCollectiveRun *run, WlOp *op)
{
    run->reduces = run->copies = FALSE;
    WlCollectiveState state = wl_collective_advance(run, op);
    run->starting = FALSE;
    if (state == WL_COLLECTIVE_IS_OVER)
        return FALSE;
    if (state == WL_COLLECTIVE_HAS_OP) {
        wl_flatten_message(flattener, rank, op);
        op->request = run->ticket % WL_GROUPS;
    } else {
        *op = (WlOp){.kind = WL_OP_WAIT, .request = wl_collective_end_awaited(run)};
    }
    return TRUE;
}

void wl_flattener_warn(const WlFlattener *flattener, GPtrArray *warnings)
{
    const WlWorkload *trace = flattener->trace;
    if (flattener->one_sided)
        wl_warn(
            warnings,
            "one-sided puts and gets that the format cannot hold are left out: %" G_GUINT64_FORMAT,
            flattener->one_sided);
    if (flattener->probes)
        wl_warn(warnings, "probes that the format cannot hold are left out: %" G_GUINT64_FORMAT,
                flattener->probes);
    if ((trace->receive_patterns &
         (1 << WL_ANY_TAG_BIT | 1 << (WL_ANY_TAG_BIT | WL_ANY_SOURCE_BIT))) &&
        flattener->tags.count)
        wl_warn(warnings, "the format has one communicator, so a receive with any tag may take a "
                          "message of another, or of a collective");
    if (trace->timeless_nodes)
        wl_warn(warnings,
                "compute nodes with num_ops but no duration take no time in the copy: "
                "%" G_GUINT64_FORMAT,
                trace->timeless_nodes);
    if (trace->has_device_buffers)
        wl_warn(warnings, "the format does not mark buffers in a GPU's memory; replay the copy "
                          "with --memory device");
    if (trace->is_cut)
        wl_warn(warnings,
                "the trace was cut short, so another simulator may report a deadlock at its end");
}
