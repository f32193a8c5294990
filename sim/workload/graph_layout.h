/* How a graph lies in its spill, shared by its writer and its readers.
 *
 * Neighbouring ops that need the same ops, and are needed by the same ops, form one step. A step
 * is released whole, and releases others when its last op ends. Most steps only lead to the next,
 * and that link is not stored, so that a typical graph reads like a tape.
 *
 *   rank    links to the steps that need no other, and then the steps
 *   step    [entry] heading, packed ops, [links followed at its start], [links followed at its end]
 *   entry   the WlPacking of its first op; left out where the step before leads on to it
 *   link    the offset of a step's entry, how many links lead there, and whether this is the last
 */
#pragma once
#include "base/spill.h"
#include "workload/graph.h"
#include "workload/op_packing.h"

/* No op, link, or entry with its heading is longer. The spill ends with as much padding. */
#define WL_GRAPH_LONGEST_ITEM WL_LONGEST_PACKED_OP

/* A spilled graph is read through pages that take at least this much for each rank. */
#define WL_GRAPH_RANK_CACHE 4096

enum {
    WL_STEP_COMPUTES = 1 << 0, /* all its ops do, or none */
    WL_STEP_LEADS_ON = 1 << 1,
    WL_STEP_START_LINKS = 1 << 2, /* only in a step of one op */
    WL_STEP_END_LINKS = 1 << 3,
    WL_STEP_FLAG_BITS = 4,
};

typedef struct {
    guint32 ops;
    guint8 flags;
    guint8 core;
} WlStepHeading;

typedef struct {
    guint32 target;
    guint32 needs;
    gboolean is_last;
} WlStepLink;

typedef struct {
    guint64 offset;
    guint32 length;
    guint32 steps;
} WlGraphRank;

typedef struct WlGraphDraft WlGraphDraft;

struct WlGraph {
    WlSpill *spill;
    WlGraphRank *ranks;
    guint32 cores;       /* of each rank */
    WlGraphDraft *draft; /* the rank in hand */
};

static inline guint8 *wl_step_entry_put(guint8 *at, WlPacking packing)
{
    return wl_varint_put(wl_varint_put(at, packing.place), packing.size);
}

static inline WlPacking wl_step_entry_take(const guint8 **at)
{
    guint32 place = (guint32)wl_varint_take(at);
    return (WlPacking){place, (guint32)wl_varint_take(at)};
}

static inline guint8 *wl_step_heading_put(guint8 *at, WlStepHeading heading)
{
    *at++ = heading.core;
    return wl_varint_put(at, (guint64)heading.ops << WL_STEP_FLAG_BITS | heading.flags);
}

static inline WlStepHeading wl_step_heading_take(const guint8 **at)
{
    guint8 core = *(*at)++;
    guint64 bits = wl_varint_take(at);
    return (WlStepHeading){(guint32)(bits >> WL_STEP_FLAG_BITS),
                           (guint8)(bits % (1 << WL_STEP_FLAG_BITS)), core};
}

/* The target is in the first four bytes, so that it can be filled in later. */
static inline guint8 *wl_step_link_put(guint8 *at, WlStepLink link)
{
    memcpy(at, &link.target, sizeof link.target);
    return wl_varint_put(at + sizeof link.target, (guint64)link.needs << 1 | (link.is_last != 0));
}

static inline WlStepLink wl_step_link_take(const guint8 **at)
{
    guint32 target = 0;
    memcpy(&target, *at, sizeof target);
    *at += sizeof target;
    guint64 bits = wl_varint_take(at);
    return (WlStepLink){target, (guint32)(bits >> 1), (gboolean)(bits & 1)};
}
