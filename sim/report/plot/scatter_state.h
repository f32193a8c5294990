/* What scatter_plot.c gathers, and scatter_drawing.c draws. */
#pragma once
#include "report/plot/legend.h"
#include "report/plot/scatter_plot.h"

typedef struct {
    const char *name;
    WlJoin join;
    WlPen pen;
    GArray *dots; /* WlDot, as added */
} WlSeries;

struct WlScatterPlot {
    WlRuler across, up;
    GArray *series; /* WlSeries */
    GArray *rules;  /* WlDot */
    GPtrArray *families, *variants;
    GStringChunk *strings;
    gboolean overflowed, ticks_at_points;
};
