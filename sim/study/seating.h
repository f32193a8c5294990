/* Decides where a run's ranks go, from --nodes, --ppn and the trace's own placement. */
#pragma once
#include "study/simulate.h"

WlPlacement *wl_run_place(const WlRun *run, GPtrArray *warnings, GError **error);
