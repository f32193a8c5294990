/* Sums up what a stage's watched run did to the fabric. */
#pragma once
#include "study/stage.h"

/* Gives the stage its `usage`, if its run is to have a report. */
void wl_stage_watch_fabric(WlStage *stage);

/* Reports the latest run, if it was watched. Its traffic is multiplied by `scale`, for iterations
 * that were counted without being simulated. */
void wl_stage_report_fabric(const WlStage *stage, double scale, WlResult *result);

/* Adds a distribution of latencies to the result. */
void wl_result_add_tail(WlResult *result, const char *name, const WlTail *tail);

/* Both, for a run of jobs: the latencies are those of this tally's messages. */
void wl_stage_report_job(const WlStage *stage, const WlTally *tally, double scale,
                         WlResult *result);
