#include "cli/progress_bar.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_SECONDS 0.5
enum { BAR_WIDTH = 16, LINE_WIDTH = 79 };

gboolean wl_progress_bar_init(WlProgressBar *bar)
{
    *bar = (WlProgressBar){.began_us = g_get_monotonic_time()};
    return isatty(STDERR_FILENO);
}

void wl_progress_bar_update(void *context, double done, guint total)
{
    WlProgressBar *bar = context;
    double seconds = (double)(g_get_monotonic_time() - bar->began_us) / G_USEC_PER_SEC;
    if (seconds < QUIET_SECONDS)
        return;
    double fraction = MIN(1, done / total);
    g_autoptr(GString) line = g_string_new("[");
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(line, i < fraction * BAR_WIDTH ? '#' : '.');
    g_string_append_printf(line, "] %3.0f%%  run %u of %u  %.0f s", 100 * fraction,
                           MIN(total, (guint)done + 1), total, seconds);
    if (fraction > 0.02)
        g_string_append_printf(line, ", about %.0f s left", seconds * (1 - fraction) / fraction);
    if (bar->remark)
        g_string_append_printf(line, ", %s", bar->remark);
    (void)fprintf(stderr, "\r%-*.*s", LINE_WIDTH, LINE_WIDTH, line->str);
    bar->shown = TRUE;
}

void wl_progress_bar_erase(WlProgressBar *bar)
{
    if (bar->shown)
        (void)fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    bar->shown = FALSE;
}
