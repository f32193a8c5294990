/* Where a replay's trace comes from at each size. A trace has a fixed number of ranks, so another
 * size needs another recording or a fitted pattern. Each file is read once. */
#pragma once
#include "study/decide/fit.h"
#include "study/request.h"

typedef struct {
    WlWorkload *trace; /* NULL for a benchmark */
    guint recordings;  /* that it was chosen from */
    /* If `trace` is a fitted pattern: its fit, and one-trace lists, as a WlRun has them, of the
     * recording and of the pattern at the recording's size. */
    const WlFit *fit;
    const GPtrArray *recorded, *refitted;
} WlBasis;

typedef struct WlSources WlSources;

WlSources *wl_sources_new(void);
void wl_sources_free(WlSources *sources);

/* The request's recording of that place: its replay, and then its --recordings. */
gboolean wl_sources_take(WlSources *sources, const WlRequest *request, guint recording,
                         WlBasis *source, GError **error);

/* For a job with room for that many ranks: with --fit the pattern, unless the recording has just
 * that many; else the largest recording that fits, or failing that the smallest. */
gboolean wl_sources_choose(WlSources *sources, const WlRequest *request, guint64 room,
                           WlBasis *source, GError **error);
