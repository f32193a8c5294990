/* Where a fabric's switches go in its drawing. */
#pragma once
#include "system/topology.h"

#define WL_NO_BOX G_MAXUINT32

typedef struct {
    double x, y, width;
    char *label; /* may be NULL */
} WlFabricBox;

typedef struct {
    double x, y, align;
    char *text;
} WlFabricNote;

/* One view of the fabric. A cable is drawn if its ends are in two of the boxes. */
typedef struct {
    GArray *boxes;   /* WlFabricBox */
    guint32 *box_of; /* by vertex */
    gboolean bends;  /* a line along a row or a column, round the boxes in between */
} WlFabricView;

typedef struct {
    guint32 count;
    WlFabricView views[2];
    GArray *notes; /* WlFabricNote */
    double height;
} WlFabricLayout;

WlFabricLayout wl_topology_lay_out(const WlTopology *topology);
void wl_topology_layout_clear(WlFabricLayout *layout);
