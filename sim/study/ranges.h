/* A range in a list of values to sweep.
 *
 *   FROM..TO                every whole number
 *   FROM..TO:N              N values at equal steps, with both ends
 *   FROM..TO:N:log          at equal ratios
 *   FROM..TO:N:random       one at random in each Nth of the range, in random order; so those of
 *                           several keys, taken side by side, are a Latin hypercube
 *   FROM..TO:N:log-random   the same on a logarithmic scale */
#pragma once
#include <glib.h>

typedef enum {
    WL_RANGE_REAL,
    WL_RANGE_WHOLE,       /* counts and bytes: rounded, and unless random, each given once */
    WL_RANGE_AS_ITS_ENDS, /* whole if both are */
} WlRangeKind;

/* Whether text is meant as one: it starts as a number does, and is no path. */
gboolean wl_is_range(const char *text);
gboolean wl_range_is_random(const char *text);

/* The values, as text with units. `stream` is as for wl_random(). */
GStrv wl_range_expand(const char *text, WlRangeKind kind, guint64 stream, GError **error);
