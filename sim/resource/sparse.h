/* Exact rates where every resource has only a few flows, which is the usual case. Each flow has its
 * own rate and its own event, and a resource names its flows within one line of cache. */
#pragma once
#include "resource/method.h"

typedef struct WlSparse WlSparse;

WlSparse *wl_sparse_new(const WlSolverSetup *setup);
void wl_sparse_free(WlSparse *sparse);

/* Returns FALSE, and does nothing, if the path is too long or a resource has no room. */
gboolean wl_sparse_add(WlSparse *sparse, const WlNewFlow *flow);

/* Solves the changes since the last call. Returns how many hops that visited. */
guint64 wl_sparse_settle(WlSparse *sparse);

/* Gives up a resource's flows. Before it settles, it must give up all that they meet. */
void wl_sparse_give_up(WlSparse *sparse, guint32 resource, WlTakeFlow take, void *context);

guint32 wl_sparse_count(const WlSparse *sparse);
guint32 wl_sparse_queue(const WlSparse *sparse, guint32 resource);
