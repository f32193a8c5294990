#include "workload/op_packing.h"

enum {
    HAS_AMOUNT = 1 << 0,
    HAS_TIME = 1 << 1,
    HAS_REQUEST = 1 << 2,
    HAS_ENVELOPE = 1 << 3,
    HAS_DETAILS = 1 << 4,
};

/* Six bytes, two numbers of 64 bits and six of 32. */
G_STATIC_ASSERT(6 + 2 * WL_VARINT_LONGEST + 6 * 5 <= WL_LONGEST_PACKED_OP);

guint8 *wl_op_pack_full(guint8 *at, guint32 step, const WlOp *op)
{
    gboolean has_details = wl_op_has_details(op) || op->shared_counts;
    guint8 mask = (guint8)((op->amount ? HAS_AMOUNT : 0) | (op->recorded_at ? HAS_TIME : 0) |
                           (op->request ? HAS_REQUEST : 0) |
                           (op->communicator || op->peer || op->tag ? HAS_ENVELOPE : 0) |
                           (has_details ? HAS_DETAILS : 0));
    *at++ = (guint8)(op->kind << WL_PACKED_KIND_AT);
    *at++ = mask;
    at = wl_varint_put(at, step);
    if (mask & HAS_AMOUNT)
        at = wl_varint_put(at, (guint64)op->amount);
    if (mask & HAS_TIME)
        at = wl_varint_put(at, (guint64)op->recorded_at);
    if (mask & HAS_REQUEST)
        at = wl_varint_put(at, op->request);
    if (mask & HAS_ENVELOPE) {
        at = wl_varint_put(at, op->communicator);
        at = wl_varint_put(at, (guint32)op->peer + 1);
        at = wl_varint_put(at, (guint32)op->tag + 1);
    }
    if (mask & HAS_DETAILS) {
        *at++ = op->flags;
        *at++ = op->collective;
        *at++ = op->nic;
        *at++ = op->where;
        at = wl_varint_put(at, op->shared_counts);
    }
    return at;
}

const guint8 *wl_op_unpack_full(const guint8 *at, WlPacking *packing, WlOp *op)
{
    *op = (WlOp){.kind = *at++ >> WL_PACKED_KIND_AT};
    guint8 mask = *at++;
    op->place = packing->place += (guint32)wl_varint_take(&at);
    if (mask & HAS_AMOUNT)
        op->amount = (gint64)wl_varint_take(&at);
    if (mask & HAS_TIME)
        op->recorded_at = (WlTime)wl_varint_take(&at);
    if (mask & HAS_REQUEST)
        op->request = (guint32)wl_varint_take(&at);
    if (mask & HAS_ENVELOPE) {
        op->communicator = (guint32)wl_varint_take(&at);
        op->peer = (gint32)((guint32)wl_varint_take(&at) - 1);
        op->tag = (gint32)((guint32)wl_varint_take(&at) - 1);
    }
    if (mask & HAS_DETAILS) {
        op->flags = *at++;
        op->collective = *at++;
        op->nic = *at++;
        op->where = *at++;
        op->shared_counts = (guint32)wl_varint_take(&at);
    }
    return at;
}
