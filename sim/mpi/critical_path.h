/* The critical path, found while the run goes on, in constant memory.
 *
 * Every thread and every packet carries a trail: the chain of causes that led to its present time,
 * summed by kind. Work lengthens a thread's trail. A thread that was idle when a packet came takes
 * over the packet's trail. The trail of the rank that finishes last is the critical path. A
 * benchmark reports none, so its packets go without. */
#pragma once
#include "node/core.h"

typedef enum {
    WL_PATH_COMPUTE,
    WL_PATH_OVERHEAD,
    WL_PATH_LATENCY,
    WL_PATH_TRANSFER, /* bytes at the rate of an empty path */
    WL_PATH_QUEUEING, /* what other traffic added to that */
    WL_PATH_STOLEN,
    WL_PATH_PARTS,
} WlPathPart;

typedef struct {
    WlTime parts[WL_PATH_PARTS];
} WlTrail;

/* Lengthens a trail to end at that time, with time of one kind. */
static inline void wl_trail_extend(WlTrail *trail, WlTime until, WlPathPart part)
{
    for (gsize i = 0; i < WL_PATH_PARTS; i++)
        until -= trail->parts[i];
    trail->parts[part] += until;
}

/* A thread keeps its trail as a base to add its core's buckets to, so that work costs nothing here.
 */
static inline WlTrail wl_trail_of(const WlTrail *base, const WlCore *core)
{
    WlTrail trail = *base;
    trail.parts[WL_PATH_COMPUTE] += core->times.compute;
    trail.parts[WL_PATH_OVERHEAD] += core->times.overhead;
    trail.parts[WL_PATH_STOLEN] += core->times.stolen;
    return trail;
}

/* The cause must end no later than the core's clock. Any gap was spent waiting for the core. */
static inline void wl_trail_adopt(WlTrail *base, const WlCore *core, const WlTrail *cause)
{
    *base = *cause;
    wl_trail_extend(base, core->clock,
                    core->load || core->pace ? WL_PATH_STOLEN : WL_PATH_QUEUEING);
    base->parts[WL_PATH_COMPUTE] -= core->times.compute;
    base->parts[WL_PATH_OVERHEAD] -= core->times.overhead;
    base->parts[WL_PATH_STOLEN] -= core->times.stolen;
}
