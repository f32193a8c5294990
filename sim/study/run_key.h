/* The key under which a run is saved: a digest of all that its result depends on.
 *
 * That is the program's build; the settings of the system and the load, with where each was given,
 * which rows quote; every op of its traces; the run's own values; and any other option of its
 * request. Files count by what was read from them. The rest of a sweep is no part of it, so a study
 * that gains a size or a system keeps the runs that it has. */
#pragma once
#include "base/digest.h"
#include "study/study.h"

/* An array of WlDigest, one for each case, and no two alike. */
GArray *wl_study_keys(const WlStudy *study);
