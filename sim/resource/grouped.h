/* Exact rates where many flows share a bottleneck. A change of its rate touches none of them, and a
 * flow that joins or leaves n others costs O(log n). */
#pragma once
#include "resource/method.h"

typedef struct WlGrouped WlGrouped;

WlGrouped *wl_grouped_new(const WlSolverSetup *setup);
void wl_grouped_free(WlGrouped *grouped);

void wl_grouped_add(WlGrouped *grouped, const WlNewFlow *added);

/* Solves the changes since the last call, and takes the shares and hops that it visits from
 * *budget. Stops and returns FALSE if that runs out; it must then give up its flows. */
gboolean wl_grouped_settle(WlGrouped *grouped, double *budget);

/* Gives up all its flows, and their memory. */
void wl_grouped_give_up(WlGrouped *grouped, WlTakeFlow take, void *context);

guint32 wl_grouped_count(const WlGrouped *grouped);
guint32 wl_grouped_queue(const WlGrouped *grouped, guint32 resource);

guint64 wl_grouped_hops(const WlGrouped *grouped);

/* Whether it has so many flows at each resource that they should not even be tried in groups, and
 * may give them up now. */
gboolean wl_grouped_is_swamped(const WlGrouped *grouped);
