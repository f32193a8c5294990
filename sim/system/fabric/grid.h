/* Switches at the points of a grid. Along each line of it, a mesh cables neighbours, a torus also
 * the two ends, and a HyperX (Ahn et al., 2009) every two switches. Dimension 0 varies fastest. */
#pragma once
#include "system/fabric/shape.h"

enum { WL_MOST_DIMENSIONS = 8 };

typedef struct {
    guint32 size;   /* above 1 */
    guint32 stride; /* between neighbours' numbers */
    guint32 edges;  /* the pairs of switches that are joined in one line */
    guint32 trunk;  /* cables for each */
    guint32 first_cable, first_trunk_pool, first_cut_pool;
} WlDimension;

typedef struct {
    WlTopology topology;
    guint32 down;
    guint32 count;
    guint32 detour_step; /* has no factor in common with the number of switches */
    WlDimension dimensions[WL_MOST_DIMENSIONS];
} WlGrid;

/* Sets everything but the functions, for a job of that many nodes. */
gboolean wl_grid_grow(WlGrid *grid, guint32 nodes, GError **error);

/* The most hops between two switches. */
guint32 wl_grid_reach(const WlGrid *grid);
