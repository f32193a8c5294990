/* Exact rates where every bottleneck has only a few flows, which is the usual case. Each flow has
 * its own rate and its own event. */
#pragma once
#include "base/pool.h"
#include "resource/method.h"

typedef struct WlSparse WlSparse;

WlSparse *wl_sparse_new(const WlSolverSetup *setup);
void wl_sparse_free(WlSparse *sparse);

/* Returns FALSE, and does nothing, if the path is too long or a resource has no room. */
gboolean wl_sparse_add(WlSparse *sparse, const WlNewFlow *added);

/* Solves the changes since the last call. While they cost too much, resources with more than a few
 * flows are left unsolved, and listed to be given up. */
void wl_sparse_settle(WlSparse *sparse, guint32 few, WlIndexList *too_full);

/* Gives up a resource's flows. It must then give up all that they meet. */
void wl_sparse_give_up(WlSparse *sparse, guint32 resource, WlTakeFlow take, void *context);

guint32 wl_sparse_count(const WlSparse *sparse);
guint32 wl_sparse_queue(const WlSparse *sparse, guint32 resource);

/* As the solver's. */
void wl_sparse_foresee(WlSparse *sparse, WlForesee foresee);
void wl_sparse_prefetch(const WlSparse *sparse, guint32 resource);
