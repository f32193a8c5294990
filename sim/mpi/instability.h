/* Warns of a run whose time a picosecond could change by far more than that. */
#pragma once
#include "system/cluster.h"

/* `uses` are the WlUses of a job that has ended. */
void wl_warn_of_instability(const WlCluster *cluster, const GArray *uses);
