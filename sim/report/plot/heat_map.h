/* A grid of values as shades, which read in grey too. Cells that are large enough show their value,
 * and those that have none are white. Keep it to a few hundred rows and columns. */
#pragma once
#include "report/plot/axis.h"
#include "report/plot/canvas.h"

typedef struct WlHeatMap WlHeatMap;

/* `down` and `across` name the rows and the columns. All text is copied. */
WlHeatMap *wl_heat_map_new(const char *down, const char *across, WlAxis values);
void wl_heat_map_free(WlHeatMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlHeatMap, wl_heat_map_free)

/* Rows and columns are known by their labels, and lie in the order that they were first named. NAN
 * names them without giving a value. Labels that have no room are left out, evenly. */
void wl_heat_map_set(WlHeatMap *map, const char *row, const char *column, double value);

WlPicture wl_heat_map_draw(const WlHeatMap *map, const char *title, const char *subtitle);
