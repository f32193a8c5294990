/* Nodes of several kinds. The groups of node.groups are the machine's first nodes, in order, and
 * any after them are as the rest of the settings say. */
#pragma once
#include "base/units.h"
#include "system/price.h"

enum { WL_MOST_NODE_GROUPS = 16 };

typedef struct {
    const char *name; /* may be NULL */
    guint32 first, count;
    guint32 cores;    /* 0: as usual */
    double speed;     /* multiplies that of node.speeds */
    WlRate bandwidth; /* of its cables; 0: as usual */
    WlCost cost;      /* as of node.price and node.power; negative: as usual */
} WlNodeGroup;

typedef struct {
    guint32 count;
    WlNodeGroup each[WL_MOST_NODE_GROUPS];
} WlNodeGroups;

struct WlSystem;

/* Reads node.groups, and raises a catalogue's fabric.nodes to hold them. */
gboolean wl_node_groups_read(struct WlSystem *system, GError **error);

/* NULL if it is in none. */
static inline const WlNodeGroup *wl_node_group_of(const WlNodeGroups *groups, guint32 node)
{
    for (const WlNodeGroup *group = groups->each; group < groups->each + groups->count; group++)
        if (node - group->first < group->count)
            return group;
    return NULL;
}

/* How many of a group's nodes are among the first `nodes`. */
static inline guint32 wl_node_group_among(const WlNodeGroup *group, guint32 nodes)
{
    return nodes > group->first ? MIN(group->count, nodes - group->first) : 0;
}
