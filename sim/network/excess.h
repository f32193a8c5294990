/* The loggp model shares only the NICs, so it can give any other resource more than it can carry.
 */
#pragma once
#include "system/cluster.h"

/* The first of those whose bytes in `carried` take longest. */
guint32 wl_busiest_resource(const WlCluster *cluster, const double *carried);

/* Warns if a resource's bytes in `carried` would need longer than the whole run took. */
void wl_warn_of_excess(const WlCluster *cluster, const double *carried, WlTime time);
