/* A case whose `measured` names files of benchmark output. For scenario.c and plan.c. */
#pragma once
#include "study/scenario/scenario.h"

gboolean wl_case_names_files(const WlScenarioCase *one);

/* Appends a planned case for each series of the files that the case's bench, nodes, ppn and sizes
 * allow, each run as its tool ran it. `options` lie over the case's own. */
gboolean wl_case_plan_files(const WlScenarioCase *one, const WlRequest *options, GPtrArray *cases,
                            GPtrArray *warnings, GError **error);
