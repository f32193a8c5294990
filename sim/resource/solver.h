/* Shares resources among flows at max-min fair rates, and says when each has moved its bytes.
 *
 * The rates are exact to one part in 10^9, unless a lag is allowed. Flows that start or end in one
 * instant are solved together, and only as far as the change reaches. */
#pragma once
#include "engine/engine.h"
#include "system/cluster.h"

typedef struct WlSolver WlSolver;

#define WL_FLOW_ENDS (-1.0)

/* Called when a flow has moved its bytes. Returns how many more it has to move, or WL_FLOW_ENDS.
 * It may start other flows. */
typedef double (*WlDrained)(void *context, guint32 owner);

/* Borrows `costs`: each resource's picoseconds a byte. */
WlSolver *wl_solver_new(WlEngine *engine, const double *costs, guint32 resources, WlDrained drained,
                        void *context);

/* Lets flows whose changes cost too much be solved only once in that part of a message's time; see
 * crowd.h. Until then the exact methods may do `grace` more work, in hops visited, than steps would
 * have. Call it at most once, before any flow. */
void wl_solver_allow_lag(WlSolver *solver, double lag, double grace);

/* Has `foresee` told of the owners of flows that will soon be drained. It gets the same context. */
void wl_solver_foresee(WlSolver *solver, WlForesee foresee);

/* Starts to bring a resource's state into the cache. */
void wl_solver_prefetch(const WlSolver *solver, guint32 resource);

void wl_solver_free(WlSolver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSolver, wl_solver_free)

/* Starts a flow now. It needs at least one hop; no resource may be free or appear twice. */
void wl_solver_start(WlSolver *solver, const WlHop *hops, guint32 length, double bytes,
                     guint32 owner);

/* How many flows queue at a resource: 0 if none crosses it, those whose rate it sets if it is a
 * bottleneck, and otherwise 1. */
guint32 wl_solver_queue(const WlSolver *solver, guint32 resource);

gboolean wl_solver_is_idle(const WlSolver *solver);
