/* Figures of a whole fabric, as it is with its damage. */
#pragma once
#include "system/topology.h"

/* The cables that are bought: one for a port's lanes, and one for an unshared link's copies. */
guint32 wl_topology_count_cables(const WlTopology *topology);

/* What the slower half of the nodes can send by their own cables, without any damage. */
WlRate wl_topology_half_rate(const WlTopology *topology);

/* For traffic that is given as a share of fabric.link.bandwidth: warns if a node's is another. */
void wl_topology_warn_of_other_rates(const WlTopology *topology, const char *key,
                                     GPtrArray *warnings);

/* The most links on a shortest path between two endpoints. In a very large fabric only some
 * destinations are searched, so that it is a lower bound, and *is_exact is FALSE. */
guint32 wl_topology_diameter(WlTopology *topology, gboolean *is_exact);

/* The least bandwidth, in one direction, between two halves of the nodes. Without a closed form it
 * is that of the worst of a few ways to halve them, an upper bound, and *is_exact is FALSE. NAN if
 * the fabric is too large for that, or has listed routes. */
WlRate wl_topology_bisection(const WlTopology *topology, gboolean *is_exact);
