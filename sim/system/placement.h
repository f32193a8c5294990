/* Which node each rank runs on. */
#pragma once
#include "system/system.h"

typedef struct {
    guint32 node;
    guint32 core; /* its place among the node's ranks */
} WlSeat;

typedef struct {
    guint32 ranks;
    guint32 nodes; /* that have a rank */
    guint32 span;  /* one more than the highest of those */
    guint32 ppn;   /* ranks on the fullest node */
    WlSeat *seats;
} WlPlacement;

/* Fills each node with ppn ranks before the next. */
WlPlacement *wl_placement_new_block(guint32 ranks, guint32 ppn);

/* Deals consecutive ranks over exactly that many nodes, as evenly as they divide. */
WlPlacement *wl_placement_new_even(guint32 ranks, guint32 nodes);

/* Takes each rank's node from a list. */
WlPlacement *wl_placement_new_listed(guint32 ranks, const guint32 *nodes);

/* Fills each node's cores before the next's. */
WlPlacement *wl_placement_new_full(guint32 ranks, const WlSystem *system);

/* The ranks and the usable cores of the node that has the most ranks for each core. */
void wl_seats_find_fullest(const WlSeat *seats, guint32 count, const WlSystem *system,
                           guint32 *ranks, guint32 *cores);

void wl_placement_free(WlPlacement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlPlacement, wl_placement_free)
