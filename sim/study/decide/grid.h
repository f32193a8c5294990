/* Ranks on a periodic grid, whose first axis changes fastest. */
#pragma once
#include <glib.h>

#define WL_GRID_AXES 4
#define WL_GRID_DIRECTIONS 81 /* three moves along each axis */

typedef struct {
    guint32 axes;
    guint32 extents[WL_GRID_AXES];
} WlGrid;

/* A move of -1, 0 or 1 along each axis. */
typedef struct {
    gint8 moves[WL_GRID_AXES];
} WlDirection;

/* Every WlGrid of that many ranks and axes. */
GArray *wl_grids_list(guint32 ranks, guint32 axes);

/* The number of axes along which `to` lies one place from `from`; 0 if it is no neighbour. On an
 * axis of two, where both ways lead there, the move is 1. */
guint32 wl_grid_direction(const WlGrid *grid, guint32 from, guint32 to, WlDirection *direction);

/* The rank in that direction, with `sign` 1, or in the opposite one, with -1. */
guint32 wl_grid_neighbour(const WlGrid *grid, guint32 rank, WlDirection direction, int sign);

/* How a block's border in that direction grows when the same domain is cut by another grid. */
double wl_grid_border_ratio(const WlGrid *from, const WlGrid *to, WlDirection direction);

/* Below WL_GRID_DIRECTIONS. */
guint wl_direction_number(WlDirection direction);

/* "4x2x2" */
char *wl_grid_name(const WlGrid *grid);
