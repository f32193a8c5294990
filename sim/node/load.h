/* Work that competes with the ranks for their cores.
 *
 * A load is a few thieves. Each takes `duration` out of every `period` of the time that the thieves
 * before it leave. Its phase is random for each core, and is drawn again every `steady` periods.
 * So a core's own time is a function of the wall clock, computed when it is needed, with no events:
 *
 *     wall   |####......####......|..####......####....|#......####......###|
 *            +----- an epoch -----+   # taken   . the core's own
 */
#pragma once
#include "base/settings.h"
#include "base/units.h"

#define WL_MOST_THIEVES 3

typedef struct {
    WlTime period;
    WlTime duration;
    gint64 steady;
} WlThief;

/* A zeroed WlLoad is the idle machine. */
typedef struct {
    guint32 count;
    WlThief thieves[WL_MOST_THIEVES];
} WlLoad;

const WlSettingTable *wl_load_table(void);
gboolean wl_load_init(WlLoad *load, const WlSettings *settings, GError **error);

/* If a key belongs to a thief that the load lacks, the key that would add that thief; else NULL. */
const char *wl_load_lacks(const WlSettings *settings, const char *key);

/* The longest of the thieves' periods; 0 for the idle machine. */
WlTime wl_load_period(const WlLoad *load);

/* How much time the core that `stream` names has had by a wall time, counted from an arbitrary
 * start; and the earliest wall time at which it has had that much, stopping at WL_TIME_LIMIT. */
WlTime wl_load_own_time(const WlLoad *load, guint64 stream, WlTime wall);
WlTime wl_load_wall_time(const WlLoad *load, guint64 stream, WlTime own);
