/* Flows lie in an array of cells, each a header and then its hops. A resource lists its hops:
 *
 *     cells    | header    | hop | hop | hop | header    | hop | hop |
 *                                   ^                       ^ |
 *     resource ---------------------|-----------------------+ |
 *                                   +-------------------------+
 */
#pragma once
#include "resource/sparse.h"

enum { WL_SPARSE_MOST_HOPS = 254, WL_SPARSE_MANY_FLOWS = 2048 /* which outgrow the cache */ };

typedef struct {
    double load; /* the part of its time that is used */
    double pace; /* of all its flows, if they are known to be alike; else 0 */
    guint32 first_hop;
    guint32 flows, held, is_dirty;
} WlSparseResource;

typedef struct {
    guint32 resource;
    guint32 flow;
    guint32 previous, next; /* at its resource */
    double time;            /* the resource's picoseconds for each of the flow's bytes */
} WlSparseHop;

typedef struct {
    guint32 owner; /* or, in a free flow, the next free one of its length */
    guint8 length;
    guint8 bottleneck; /* a hop's place; 255 while it is new */
    guint8 is_changed; /* and so listed */
    double pace;       /* picoseconds a byte */
    double left;       /* bytes, at `since` */
    double size;       /* of the message that it is moving */
    WlTime since;
    WlTime due; /* of its one valid event, which may be early */
    WlSparseHop hops[];
} WlSparseFlow;

enum { WL_HEADER_CELLS = sizeof(WlSparseFlow) / sizeof(WlSparseHop) };
G_STATIC_ASSERT(sizeof(WlSparseFlow) % sizeof(WlSparseHop) == 0);

/* A ring with room for every resource. It starts again when it is empty, so little of it is used.
 */
typedef struct {
    guint32 *items;
    guint32 first, end, mask;
} WlSparseQueue;

struct WlSparse {
    WlSolverSetup setup;
    WlEventKind due_event;
    WlForesee foresee_owners;
    WlSparseResource *resources; /* NULL until the first flow */
    WlSparseHop *cells;
    guint32 cells_used, cells_room;
    guint32 first_free[WL_SPARSE_MOST_HOPS + 1]; /* by length */
    guint32 count;
    WlIndexList changed;
    WlSparseQueue dirty;
    gboolean has_filled;        /* whether a resource has ever had the most flows */
    guint64 started_hops, work; /* since `credit` was counted */
    double credit;              /* work that it may do on resources with many flows */
};

static inline WlSparseFlow *wl_sparse_flow(const WlSparse *sparse, guint32 cell)
{
    return (WlSparseFlow *)(void *)(sparse->cells + cell);
}

/* Without a branch, which could not be predicted. */
static inline void wl_sparse_mark_dirty_if(WlSparseQueue *dirty, WlSparseResource *resource,
                                           guint32 index, gboolean is_so)
{
    dirty->items[dirty->end & dirty->mask] = index;
    dirty->end += (guint32)is_so & ~resource->is_dirty;
    resource->is_dirty |= (guint32)is_so;
}

static inline gboolean wl_sparse_is_unsettled(const WlSparseResource *resource)
{
    return (resource->held != 0) | (resource->load > 1 + WL_OVERLOAD);
}

static inline double wl_sparse_left(const WlSparse *sparse, const WlSparseFlow *flow)
{
    WlTime passed = wl_engine_now(sparse->setup.engine) - flow->since;
    return passed ? MAX(0, flow->left - (double)passed / flow->pace) : flow->left;
}

/* Relaxes the dirty resources until none is left; see wl_sparse_settle() for the rest. */
void wl_sparse_relax(WlSparse *sparse, guint32 few, WlIndexList *too_full);
