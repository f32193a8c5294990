/* The same job on another number of ranks, for a built-in pattern. Its settings are for one rank,
 * so left as they are, a larger machine would be given a larger job. */
#pragma once
#include "study/simulate.h"

gboolean wl_pattern_divides(const WlPattern *pattern);

/* Takes the run's compute and size for those of a job of `from` ranks, and divides that job evenly
 * among `to`. */
void wl_run_divide(WlRun *run, guint32 from, guint32 to);
