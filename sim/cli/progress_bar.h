/* Progress on standard error, for studies that take long enough to want it: a bar on a terminal,
 * and elsewhere a plain line now and then. */
#pragma once
#include <glib.h>

typedef struct {
    gboolean is_terminal;
    gint64 began_us, round_began_us;
    guint round;       /* from 1; 0 if rounds are not counted */
    double line_due_s; /* after the beginning */
    gboolean shown;
    const char *remark; /* at its end; may be NULL */
} WlProgressBar;

void wl_progress_bar_init(WlProgressBar *bar);

/* The count of runs, and the estimate of the time left, start again. */
void wl_progress_bar_begin_round(WlProgressBar *bar);

/* A WlStudyWatcher. */
void wl_progress_bar_update(void *context, double done, guint total);

void wl_progress_bar_erase(WlProgressBar *bar);
