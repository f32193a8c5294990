/* A file that says where each rank runs: Open MPI's rankfile ("rank 3=node07 slot=1"), or a host on
 * each line in rank order, as Slurm's SLURM_HOSTFILE has. */
#pragma once
#include "system/placement.h"
#include "system/system.h"

/* Each rank's host. */
GPtrArray *wl_rank_file_read(const char *path, GError **error);

/* If every host is a number, such as 7 or +n7, or a name in the fabric's own list, it is that node.
 * If none is such a name, hosts take nodes in the order in which they first appear. */
WlPlacement *wl_rank_file_place(const char *path, const GPtrArray *hosts, const WlFabric *fabric,
                                GError **error);
