/* An op in a few bytes, as tapes and graphs store it. Its first bits say which form it has:
 *
 *   message   5 or 8 bytes   a send or receive on the world whose numbers are small, in one word.
 *                            Its size comes last, and is left off if it is that of the one before
 *   bare      1 byte         only a kind, at the next place; never a collective
 *   full      3 or more      a kind, a mask of the fields that are not zero, and those as varints
 *
 * An op's `counts` and `computation` are not stored, nor is what only a collective's steps have. */
#pragma once
#include "base/hot.h"
#include "base/varint.h"
#include "workload/op.h"

/* Packing may write, and unpacking may read, this many bytes from an op's start. */
#define WL_LONGEST_PACKED_OP 64

/* What the ops before have left to the next one. It starts as zeros. */
typedef struct {
    guint32 place;
    guint32 size; /* of the last op of the message form */
} WlPacking;

enum {
    WL_PACKED_MESSAGE = 1 << 0,
    WL_PACKED_SAME_SIZE = 1 << 1,
    WL_PACKED_SEND = 1 << 2,
    /* The bits at which a message's numbers start. */
    WL_PACKED_STEP_AT = 3,
    WL_PACKED_REQUEST_AT = 7,
    WL_PACKED_TAG_AT = 12,
    WL_PACKED_PEER_AT = 20,
    WL_PACKED_SIZE_AT = 40,
    /* The other forms. */
    WL_PACKED_BARE = 1 << 1,
    WL_PACKED_KIND_AT = 2,
};

guint8 *wl_op_pack_full(guint8 *at, guint32 step, const WlOp *op);
const guint8 *wl_op_unpack_full(const guint8 *at, WlPacking *packing, WlOp *op);

static inline gboolean wl_op_has_details(const WlOp *op)
{
    return op->flags | op->collective | op->nic | op->where;
}

WL_HOT guint8 *wl_op_pack_other(guint8 *at, guint32 step, const WlOp *op)
{
    if (step == 1 && op->kind != WL_OP_COLLECTIVE && !op->amount && !op->request &&
        !op->communicator && !op->peer && !op->tag && !op->recorded_at && !op->shared_counts &&
        !wl_op_has_details(op)) {
        *at = (guint8)(op->kind << WL_PACKED_KIND_AT | WL_PACKED_BARE);
        return at + 1;
    }
    /* With a copy here, a scanner's op can stay in registers. */
    WlOp copy = *op;
    return wl_op_pack_full(at, step, &copy);
}

/* Both return the place after the op. */
WL_HOT guint8 *wl_op_pack(guint8 *at, WlPacking *packing, const WlOp *op)
{
    guint32 step = op->place - packing->place;
    packing->place = op->place;
    if (op->kind != WL_OP_SEND && op->kind != WL_OP_RECEIVE)
        return wl_op_pack_other(at, step, op);
    guint32 unusual = (guint32)wl_op_has_details(op) | op->communicator |
                      step >> (WL_PACKED_REQUEST_AT - WL_PACKED_STEP_AT) |
                      op->request >> (WL_PACKED_TAG_AT - WL_PACKED_REQUEST_AT) |
                      (guint32)op->tag >> (WL_PACKED_PEER_AT - WL_PACKED_TAG_AT) |
                      (guint32)op->peer >> (WL_PACKED_SIZE_AT - WL_PACKED_PEER_AT);
    if (unusual || (guint64)op->amount >> (64 - WL_PACKED_SIZE_AT))
        return wl_op_pack_other(at, step, op);
    gboolean is_same = op->amount == packing->size;
    packing->size = (guint32)op->amount;
    guint32 low = WL_PACKED_MESSAGE | (is_same ? WL_PACKED_SAME_SIZE : 0U) |
                  (op->kind == WL_OP_SEND ? WL_PACKED_SEND : 0U) | step << WL_PACKED_STEP_AT |
                  op->request << WL_PACKED_REQUEST_AT | (guint32)op->tag << WL_PACKED_TAG_AT;
    guint64 word = GUINT64_TO_LE(low | (guint64)op->peer << WL_PACKED_PEER_AT |
                                 (guint64)op->amount << WL_PACKED_SIZE_AT);
    memcpy(at, &word, sizeof word);
    return at + (is_same ? WL_PACKED_SIZE_AT / 8 : sizeof word);
}

static inline gboolean wl_packed_op_is_full(const guint8 *at)
{
    return !(*at & (WL_PACKED_MESSAGE | WL_PACKED_BARE));
}

static inline guint32 wl_packed_bits(guint64 word, int from, int to)
{
    return (guint32)(word >> from) & ((1U << (to - from)) - 1);
}

WL_HOT const guint8 *wl_op_unpack(const guint8 *at, WlPacking *packing, WlOp *op)
{
    guint64 word = 0;
    memcpy(&word, at, sizeof word);
    word = GUINT64_FROM_LE(word);
    if (wl_packed_op_is_full(at))
        return wl_op_unpack_full(at, packing, op);
    if (!(word & WL_PACKED_MESSAGE)) {
        *op = (WlOp){.kind = *at >> WL_PACKED_KIND_AT, .place = ++packing->place};
        return at + 1;
    }
    gboolean is_same = (word & WL_PACKED_SAME_SIZE) != 0;
    WlPacking own = {packing->place + wl_packed_bits(word, WL_PACKED_STEP_AT, WL_PACKED_REQUEST_AT),
                     is_same ? packing->size : (guint32)(word >> WL_PACKED_SIZE_AT)};
    *packing = own;
    *op = (WlOp){.kind = word & WL_PACKED_SEND ? WL_OP_SEND : WL_OP_RECEIVE,
                 .request = wl_packed_bits(word, WL_PACKED_REQUEST_AT, WL_PACKED_TAG_AT),
                 .peer = (gint32)wl_packed_bits(word, WL_PACKED_PEER_AT, WL_PACKED_SIZE_AT),
                 .tag = (gint32)wl_packed_bits(word, WL_PACKED_TAG_AT, WL_PACKED_PEER_AT),
                 .place = own.place,
                 .amount = own.size};
    return at + (is_same ? WL_PACKED_SIZE_AT / 8 : sizeof word);
}
