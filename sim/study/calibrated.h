/* What a study does for a system that calibrate wrote. */
#pragma once
#include "study/study.h"

/* With node.fits_job, points the run at a system with as many cores as it has ranks a node, which
 * the study owns. */
gboolean wl_study_fit_node(WlStudy *study, WlRun *run, GError **error);

/* Returns the options without one that names a calibrated system's own library, as that would reset
 * what was fitted. Warns if they name another. */
GPtrArray *wl_options_spare_fit(const GPtrArray *options, const WlSettings *base,
                                GPtrArray *warnings);

/* Warns of each part that was named after the calibration, and so took fitted values with it. */
void wl_warn_of_lost_fit(const WlSettings *settings, GPtrArray *warnings);
