/* A Gantt plot: a lane for each thread, and a panel for each run. Its memory does not grow with a
 * run's length, since each lane is kept as columns of equal time. */
#pragma once
#include "node/core.h"
#include "report/plot/canvas.h"

#define WL_GANTT_MOST_LANES 64
#define WL_GANTT_MOST_PANELS 8

typedef struct WlGantt WlGantt;

WlGantt *wl_gantt_new(void);
void wl_gantt_free(WlGantt *gantt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlGantt, wl_gantt_free)

/* Lanes and spans go in the last panel. */
void wl_gantt_add_panel(WlGantt *gantt, const char *heading);
void wl_gantt_add_lane(WlGantt *gantt, const char *label);

/* `spent` says how the time from start to end divides. */
void wl_gantt_add_span(WlGantt *gantt, guint32 lane, WlTime start, WlTime end,
                       const WlCpuTimes *spent);

WlPicture wl_gantt_draw(const WlGantt *gantt, const char *title, const char *subtitle);
