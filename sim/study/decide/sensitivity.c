/* The job's time with each lever pulled by itself. */
#include <math.h>

#include "study/decide/stages.h"

static gboolean applies(WlLever lever, const WlCandidate *candidate)
{
    return wl_lever_applies(lever, &wl_task_case(wl_candidate_task(candidate, 0), 0)->run);
}

gboolean wl_sensitivity_ask(const WlCandidate *candidate, WlTrials *trials, GError **error)
{
    for (WlLever lever = 0; lever < WL_LEVERS; lever++)
        for (guint i = 0; applies(lever, candidate) && i < candidate->tasks->len; i++)
            if (!wl_run_pull_lever(wl_trials_add(trials, wl_candidate_task(candidate, i)), lever,
                                   trials->systems, error))
                return FALSE;
    return TRUE;
}

void wl_sensitivity_take(WlCandidate *candidate, const WlTrials *trials, guint *next)
{
    candidate->sensitivity.time = wl_job_time_at_seed(candidate, 0);
    for (WlLever lever = 0; lever < WL_LEVERS; lever++)
        candidate->sensitivity.times[lever] =
            applies(lever, candidate) ? wl_trials_take_job(trials, candidate, next) : (double)NAN;
}
