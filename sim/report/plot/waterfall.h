/* Times that follow each other, each on a line of its own. */
#pragma once
#include "report/plot/bar_plot.h"

typedef struct {
    const char *name;
    guint kind;  /* an index among the kinds */
    double time; /* picoseconds */
} WlWaterfallStep;

/* `steps` holds WlWaterfallStep. The legend has the kinds that occur. */
WlPicture wl_waterfall_draw(const GArray *steps, const WlBarPart *kinds, const char *title,
                            const char *subtitle);
