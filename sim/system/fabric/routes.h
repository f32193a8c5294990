/* The lists of the `routes` topology, as arcs between points. An arc crosses any number of links.
 */
#pragma once
#include "system/fabric/shape.h"

typedef enum { WL_LINK_DUPLEX, WL_LINK_SHARED, WL_LINK_UNSHARED } WlLinkSharing;

typedef struct {
    const char *name; /* NULL for a cable of one route */
    guint32 ends[2];  /* of the first route that takes it */
    WlRate bandwidth;
    WlTime latency;
    WlLinkSharing sharing;
    guint32 copies; /* of an unshared link: this and the cables after it, one for each sender */
    gboolean is_placed;
} WlRoutedCable;

typedef struct {
    guint32 first, count; /* in `steps` */
} WlSteps;

typedef struct {
    guint32 from, to;
    guint32 cost;
    WlSteps steps;
} WlArc;

typedef struct {
    guint32 hosts;
    GPtrArray *names;  /* by point; the hosts come first */
    GArray *crossings; /* WlSteps, by point: what all traffic there takes */
    GArray *cables;    /* WlRoutedCable */
    GArray *arcs;      /* WlArc */
    GArray *steps;     /* links */
} WlRouteLists;

/* Whether or not it succeeds, the lists are then to be cleared. */
gboolean wl_route_lists_read(WlRouteLists *lists, const WlSystem *system, GError **error);
void wl_route_lists_clear(WlRouteLists *lists);
