/* Compiles the files of a Chakra trace into a dependency graph. */
#pragma once
#include "workload/workload.h"

/* Reads each file twice, one at a time. `files` has a path for each of the workload's ranks. */
gboolean wl_chakra_compile(WlWorkload *workload, const GPtrArray *files, GError **error);
