/* A progress bar on standard error, for studies that take long enough to want one. */
#pragma once
#include <glib.h>

typedef struct {
    gint64 began_us;
    gboolean shown;
    const char *remark; /* at its end; may be NULL */
} WlProgressBar;

/* Returns FALSE if standard error is no terminal, and the bar should not be used. */
gboolean wl_progress_bar_init(WlProgressBar *bar);

/* A WlStudyWatcher. */
void wl_progress_bar_update(void *context, double done, guint total);

void wl_progress_bar_erase(WlProgressBar *bar);
