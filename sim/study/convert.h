/* Writes a trace in a format that other simulators read. What the format cannot hold is counted,
 * and added to the warnings. Files are written whole or not at all. */
#pragma once
#include "workload/workload.h"

/* One file. Collectives become the messages of the default algorithms. */
gboolean wl_convert_to_goal(const WlWorkload *trace, const char *path, GPtrArray *warnings,
                            GError **error);

/* An index at `path`, and each rank's actions in the folder PATH_files. */
gboolean wl_convert_to_simgrid(const WlWorkload *trace, const char *path, GPtrArray *warnings,
                               GError **error);
