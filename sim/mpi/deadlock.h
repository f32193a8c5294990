/* Judges a run that has no events left. */
#pragma once
#include "mpi/matching.h"
#include "mpi/program.h"

/* If every thread has finished, counts the messages that were never received. Otherwise, unless the
 * trace was cut short, fails with WL_ERROR_DEADLOCK, saying who waits for what and where. */
gboolean wl_deadlock_check(const WlJob *job, const WlProgram *program, const WlMatcher *matcher,
                           GError **error);
