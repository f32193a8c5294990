/* Whatever takes a core away from a thread.
 *
 * Each thief takes `duration` out of every `period` of the time that the thieves
 * before it leave. Its phase is random for each core, and is drawn again every `steady` periods.
 * So a core's own time is a function of the wall clock, computed when it is needed, with no events:
 *
 *     wall   |####......####......|..####......####....|#......####......###|
 *            +----- an epoch -----+   # taken   . the core's own
 *
 * A thief with a list takes its `duration` in those pieces, and otherwise all at once. */
#pragma once
#include "base/units.h"

#define WL_MOST_THIEVES 7

typedef struct {
    WlTime start; /* in the period */
    WlTime taken; /* by the thefts before it */
} WlTheft;

typedef struct {
    WlTime period;
    WlTime duration;
    gint64 steady;
    WlTime phase; /* added to each one drawn, so that thieves of one stream can take turns */
    /* WlTheft, in order and not overlapping. The first starts at 0, and the last only marks the end
     * of the period. May be NULL. */
    GArray *list;
} WlThief;

typedef struct {
    guint32 count;
    WlThief each[WL_MOST_THIEVES];
} WlThieves;

/* How much time the core that `stream` names has had by a wall time, counted from an arbitrary
 * start; and the earliest wall time at which it has had that much, stopping at WL_TIME_LIMIT. */
WlTime wl_thieves_own_time(const WlThieves *thieves, guint64 stream, WlTime wall);
WlTime wl_thieves_wall_time(const WlThieves *thieves, guint64 stream, WlTime own);

/* The same. For at least *clear after that, no thief takes the core. */
WlTime wl_thieves_wall_time_and_clear(const WlThieves *thieves, guint64 stream, WlTime own,
                                      WlTime *clear);
