/* The flow model's routes where packets choose their own: spraying, Valiant and adaptive routing.
 *
 * A flow is divided among several routes, and has on each resource the share that crosses it. Links
 * that such traffic loads evenly count as one resource, a pool (see system/fabric/shape.h), so a
 * flow has few of them. Spraying and Valiant divide a flow evenly, and a pool is then held back by
 * its slowest link. Adaptive routing divides it by the load, again and again as it runs.
 *
 * Left out: the extra delay of an adaptive detour, and the cost of putting packets back in order.
 */
#pragma once
#include "system/cluster.h"

typedef struct WlScatter WlScatter;

/* Told of bytes that cross one of the topology's links. */
typedef void (*WlCrossed)(void *context, guint32 link, double bytes);

/* Borrows the cluster. Returns NULL if its routing keeps each pair to one route. */
WlScatter *wl_scatter_new(WlCluster *cluster);
void wl_scatter_free(WlScatter *scatter);

/* The cluster's costs, with the pools' after them, and how many there are in all. */
const double *wl_scatter_costs(const WlScatter *scatter, guint32 *count);

/* Chooses a flow's routes. Returns the hops of `path` with those in the place of its links, which
 * last until the next call. `flow` is a small number; if it is running, its routes are replaced. */
const WlHop *wl_scatter_begin(WlScatter *scatter, guint32 flow, WlWay way, const WlPath *path,
                              guint32 *length);
void wl_scatter_end(WlScatter *scatter, guint32 flow);

/* How many of these bytes a flow moves before it looks at the load again, and the latest answer. */
double wl_scatter_cut(WlScatter *scatter, guint32 flow, double bytes);
double wl_scatter_piece(const WlScatter *scatter, guint32 flow);

/* Whether a flow that has moved its piece should choose its routes again. */
gboolean wl_scatter_is_stale(WlScatter *scatter, guint32 flow);

/* Divides a flow's bytes among the links. */
void wl_scatter_trace(WlScatter *scatter, guint32 flow, double bytes, WlCrossed crossed,
                      void *context);

/* Gives the path of one packet of `wire` bytes a route of its own, and the pools that it meets. */
void wl_scatter_packet(WlScatter *scatter, WlWay way, double wire, const WlTime *free_at,
                       WlTime now, WlPath *path);
