/* Fat trees: plain, rail-optimised, and in several planes.
 *
 * Tier 0 is the cables from ports to leaves, tier 1 those from the leaves upward, and so on. A tier
 * cuts the leaves' slots into subtrees of `span` slots, each with `width` cables going up:
 *
 *     tier 0   span 1               width 1
 *     tier 1   span down            width up
 *     tier 2   span down * k/2      width up * k/2      (k ports a switch)
 *
 * In a plain tree, port p has slot p. In a rail-optimised one, a leaf holds the same NIC of
 * successive nodes. Planes are copies of one tree, each with some of the ports, or with a lane of
 * each. */
#pragma once
#include "system/fabric/shape.h"

typedef struct {
    guint32 span;
    guint32 width;
    guint32 first_cable;
    /* The switches at its cables' upper ends: `peers` of them join each `joined` subtrees. */
    guint32 first_switch, joined, peers;
    guint32 first_pool;
} WlTreeTier;

typedef struct {
    WlTopology topology;
    guint32 down, up;    /* a leaf's ports */
    double uplink_scale; /* makes the taper exact where whole cables cannot */
    guint32 rails;       /* 1 unless it is rail-optimised */
    guint32 planes;
    guint32 ports, slots, cables; /* of one plane */
    guint32 levels;
    WlTreeTier tiers[WL_MOST_TIERS + 1]; /* and one more, which ends the last */
} WlTree;

/* Sets the leaves and tiers of a tree whose rails, planes and ports are set, and its counts. */
gboolean wl_tree_grow(WlTree *tree, GError **error);
