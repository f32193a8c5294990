/* Figures of a whole fabric, as it is with its damage. */
#pragma once
#include "system/topology.h"

/* The most links on a shortest path between two endpoints. In a very large fabric only some
 * destinations are searched, so that it is a lower bound, and *is_exact is FALSE. */
guint32 wl_topology_diameter(WlTopology *topology, gboolean *is_exact);

/* The least bandwidth, in one direction, between two halves of the nodes. Without a closed form it
 * is that of the worst of a few ways to halve them, an upper bound, and *is_exact is FALSE. NAN if
 * the fabric is too large for that, or has listed routes. */
WlRate wl_topology_bisection(const WlTopology *topology, gboolean *is_exact);
