/* The memory that a run needs, and what to say when the machine has too little. */
#pragma once
#include "base/memory.h"
#include "study/simulate.h"

/* Bytes for its ranks and its fabric, with one message a rank on its way. */
double wl_run_footprint(const WlRun *run);

/* Fails with WL_ERROR_ENVIRONMENT if that is more than the process may still take. */
gboolean wl_run_fits(const WlRun *run, GError **error);

/* Replaces any error by that of a run which has spent its guard. */
void wl_run_blame_memory(const WlRun *run, const WlMemoryGuard *guard, GError **error);
