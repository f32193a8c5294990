/* Whether a scenario asks for a decision, and for which. */
#pragma once
#include "study/decide/decision.h"
#include "study/scenario/scenario.h"

/* `given` holds the command line's options. */
gboolean wl_scenario_decides(const WlScenario *scenario, const WlRequest *given);

/* The decision borrows the scenario. */
WlDecision *wl_scenario_decision(const WlScenario *scenario, const WlRequest *given,
                                 GError **error);
