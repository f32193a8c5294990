/* How each nonblocking operation of a trace ended. A replay must know that where the operation
 * begins (who matched a wildcard, whether it was cancelled), and a trace says it any distance
 * later. So a first reading collects the outcomes, in a temporary file if there are many, and later
 * ones take them in the order in which the operations began. What an outcome holds is up to the
 * reader. */
#pragma once
#include <glib.h>

typedef struct WlOutcomes WlOutcomes;

WlOutcomes *wl_outcomes_new(gsize item_size);
void wl_outcomes_free(WlOutcomes *outcomes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOutcomes, wl_outcomes_free)

/* Adds an operation, with the outcome that it has if it never ends, and returns its number. */
guint64 wl_outcomes_add(WlOutcomes *outcomes, const void *item);
void wl_outcomes_set(WlOutcomes *outcomes, guint64 number, const void *item);

/* Ends the writing, reports any failure of it, and goes to the first operation. */
gboolean wl_outcomes_rewind(WlOutcomes *outcomes, GError **error);

/* Returns FALSE, and leaves the item alone, past the last. */
gboolean wl_outcomes_next(WlOutcomes *outcomes, void *item);
