/* A loop whose turns are short and independent, spread over threads. */
#pragma once
#include <glib.h>

typedef gboolean (*WlTurn)(void *context, guint index, GError **error);

/* Calls `turn` once for each index below `count`. After a failure no more turns start, and the
 * error is that of the lowest index, as on one thread. A loop too short to repay a thread runs on
 * the caller's. */
gboolean wl_parallel_for(guint count, guint threads, WlTurn turn, void *context, GError **error);
