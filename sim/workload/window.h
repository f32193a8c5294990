/* Cuts a part out of a trace, to be replayed by itself.
 *
 * Compute is clipped to the window. A message is kept if its send and its receive both fall inside,
 * and a collective if every member's call does, so the part can always finish. */
#pragma once
#include "workload/workload.h"

/* `text` is FROM:TO, as recorded times ("1s:2.5s") or percentages ("25%:75%"); either end may be
 * left out. In a trace without times, a percentage counts each rank's ops. */
WlWorkload *wl_trace_window(const WlWorkload *trace, const char *text, GError **error);
