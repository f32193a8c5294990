/* Decides where a run's ranks go, from --nodes, --ppn, --placement and the trace's own placement.
 */
#pragma once
#include "study/simulate.h"

/* A WlPlacement for the benchmark, or for each of the traces, which never share a node. */
GPtrArray *wl_run_place(const WlRun *run, GPtrArray *warnings, GError **error);
