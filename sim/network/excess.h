/* How much traffic puts on a cluster's resources, and whether that is more than they can carry. */
#pragma once
#include "system/cluster.h"

/* A resource's bytes for each that a long transfer sends that way; 0 if it is not on the path. */
double wl_way_weight(WlCluster *cluster, WlWay way, guint32 resource);

/* The first of those whose bytes in `carried` take longest. */
guint32 wl_busiest_resource(const WlCluster *cluster, const double *carried);

/* For the loggp model, which shares only the NICs. Warns if a resource's bytes in `carried` would
 * need longer than the whole run took. */
void wl_warn_of_excess(const WlCluster *cluster, const double *carried, WlTime time);
