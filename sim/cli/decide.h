/* What bench, replay and run do when they are asked for a decision. */
#pragma once
#include "cli/session.h"
#include "study/decide/asking.h"

/* `options` are the command line's. `scenario` may be NULL. */
gboolean wl_session_decide(WlSession *session, const WlRequest *options, const WlScenario *scenario,
                           GError **error);
