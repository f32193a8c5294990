/* Runs a benchmark of open-loop traffic on a stage. For bench.c. */
#pragma once
#include "study/stage.h"

gboolean wl_stage_check_offered_load(const WlStage *stage, GError **error);
gboolean wl_stage_offer_load(const WlStage *stage, WlResult *result, GError **error);
