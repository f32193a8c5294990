/* How each nonblocking send and receive ended. A replay must know that where the request begins
 * (who matched a wildcard, whether it was cancelled), and the trace says it any distance later. So
 * a first pass over the file collects the outcomes, in a temporary file if there are many. */
#pragma once
#include "workload/recording_file.h"

typedef struct {
    guint64 kind; /* WL_RECORD_DONE, WL_RECORD_CANCELLED or WL_RECORD_FREED; 0 if it never ended */
    guint64 peer, tag, bytes; /* of a receive that is done, as in its record */
} WlOutcome;

typedef struct WlOutcomes WlOutcomes;

/* Reads the file to its end, and rewinds it. */
WlOutcomes *wl_outcomes_collect(WlRecordingFile *file, GError **error);
void wl_outcomes_free(WlOutcomes *outcomes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOutcomes, wl_outcomes_free)

/* Whether the rank reached MPI_Finalize. */
gboolean wl_outcomes_finished(const WlOutcomes *outcomes);

/* The outcome of the next send or receive record that has a request. */
gboolean wl_outcomes_next(WlOutcomes *outcomes, WlOutcome *outcome, GError **error);
