/* The settings of a scenario's file that lead elsewhere: `folder`, `base`, and a command's name.
 * For scenario.c. */
#pragma once
#include "study/scenario/scenario.h"

/* The commands other than bench and replay that a scenario can stand for. */
#define WL_SCENARIO_COMMANDS "explain", "tune", "validate", "diagnose"

/* Sets the scenario's root, which is that of its last base, and what lies over it. */
gboolean wl_scenario_open(WlScenario *scenario, const char *name, GError **error);

/* Sets its command, if its root names one. */
gboolean wl_scenario_read_command(WlScenario *scenario, GError **error);
