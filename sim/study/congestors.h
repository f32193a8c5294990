/* Runs gpcnet on a stage: the victims beside the congestors, and then alone. For bench.c. */
#pragma once
#include "study/stage.h"

gboolean wl_stage_congest(const WlStage *stage, WlResult *result, GError **error);
