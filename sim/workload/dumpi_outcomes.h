/* How each nonblocking operation of a trace turned out, kept from the first reading for the second.
 *
 * Operations are numbered in the order they begin. Most end soon, so only the latest few thousand
 * are in memory, and the rest in a spill; one that ends after it was spilled goes in a map. */
#pragma once
#include <glib.h>

/* As a source. */
enum { WL_DUMPI_NEVER_ENDED = -3, WL_DUMPI_VOID = -2, WL_DUMPI_NO_STATUS = -1 };

typedef struct {
    gint32 source; /* in the communicator; WL_DUMPI_VOID if cancelled or from MPI_PROC_NULL */
    gint32 tag;    /* negative if unknown */
} WlDumpiOutcome;

typedef struct WlDumpiOutcomes WlDumpiOutcomes;

WlDumpiOutcomes *wl_dumpi_outcomes_new(void);
void wl_dumpi_outcomes_free(WlDumpiOutcomes *outcomes);

/* Adds an operation that has not ended, and returns its number. */
guint64 wl_dumpi_outcomes_add(WlDumpiOutcomes *outcomes);
void wl_dumpi_outcomes_set(WlDumpiOutcomes *outcomes, guint64 number, WlDumpiOutcome outcome);

/* Ends the writing, and goes to the first operation. */
gboolean wl_dumpi_outcomes_rewind(WlDumpiOutcomes *outcomes, GError **error);
WlDumpiOutcome wl_dumpi_outcomes_next(WlDumpiOutcomes *outcomes);
