/* A communicator's members, in groups that share a node. The first of a group is its leader. */
#pragma once
#include "system/placement.h"

typedef struct {
    guint32 nodes;
    guint32 ppn; /* members on the fullest node */
    guint32 groups;
    guint32 *order;    /* members, group by group; nodes come in the order of their first members */
    guint32 *bounds;   /* where each group starts in that order, and where the last ends */
    guint32 *group;    /* by member */
    guint32 *position; /* by member: where it is in the order */
} WlLayout;

/* Divides each node's members evenly among that many leaders, or fewer if there are too few.
 * `ranks` gives each member's index into `seats`; it may be NULL if that is its own number. */
WlLayout *wl_layout_new(guint32 size, const guint32 *ranks, const WlSeat *seats, guint32 leaders);
/* Frees the arrays of one that is needed only for its counts. */
void wl_layout_shrink(WlLayout *layout);

void wl_layout_free(WlLayout *layout);
