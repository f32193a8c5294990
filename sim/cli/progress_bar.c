#include "cli/progress_bar.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_SECONDS 0.5
/* Between plain lines. The gap grows with the time gone, so that a log stays short. */
#define LEAST_GAP_SECONDS 10.0
#define MOST_GAP_SECONDS 600.0
enum { BAR_WIDTH = 16, LINE_WIDTH = 79 };

void wl_progress_bar_init(WlProgressBar *bar)
{
    gint64 now = g_get_monotonic_time();
    *bar = (WlProgressBar){.is_terminal = isatty(STDERR_FILENO),
                           .began_us = now,
                           .round_began_us = now,
                           .line_due_s = LEAST_GAP_SECONDS};
}

void wl_progress_bar_begin_round(WlProgressBar *bar)
{
    wl_progress_bar_erase(bar);
    bar->round_began_us = g_get_monotonic_time();
    bar->round++;
}

static double seconds_since(gint64 then_us)
{
    return (double)(g_get_monotonic_time() - then_us) / G_USEC_PER_SEC;
}

static char *describe(const WlProgressBar *bar, double done, guint total)
{
    double fraction = MIN(1, done / total);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%3.0f%%  run %u of %u", 100 * fraction, MIN(total, (guint)done + 1),
                    total);
    if (bar->round > 1)
        g_string_append_printf(text, " in round %u", bar->round);
    g_string_append_printf(text, "  %.0f s", seconds_since(bar->began_us));
    if (fraction > 0.02)
        g_string_append_printf(text, ", about %.0f s left",
                               seconds_since(bar->round_began_us) * (1 - fraction) / fraction);
    if (bar->remark)
        g_string_append_printf(text, ", %s", bar->remark);
    return g_string_free(text, FALSE);
}

void wl_progress_bar_update(void *context, double done, guint total)
{
    WlProgressBar *bar = context;
    double seconds = seconds_since(bar->began_us);
    if (seconds < (bar->is_terminal ? QUIET_SECONDS : bar->line_due_s))
        return;
    g_autofree char *text = describe(bar, done, total);
    if (!bar->is_terminal) {
        (void)fprintf(stderr, "progress: %s\n", g_strchug(text));
        bar->line_due_s = seconds + CLAMP(seconds / 4, LEAST_GAP_SECONDS, MOST_GAP_SECONDS);
        return;
    }
    g_autoptr(GString) line = g_string_new("[");
    for (int i = 0; i < BAR_WIDTH; i++)
        g_string_append_c(line, i < done / total * BAR_WIDTH ? '#' : '.');
    g_string_append_printf(line, "] %s", text);
    (void)fprintf(stderr, "\r%-*.*s", LINE_WIDTH, LINE_WIDTH, line->str);
    bar->shown = TRUE;
}

void wl_progress_bar_erase(WlProgressBar *bar)
{
    if (bar->shown)
        (void)fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    bar->shown = FALSE;
}
