/* What both dragonflies share: groups, every two of them joined by `trunk` global cables.
 *
 * A group takes the other groups in order from the next one, and gives runs of them the same
 * gateways. So a detour between neighbouring groups mostly needs no local hop in the third. */
#pragma once
#include "system/fabric/shape.h"

typedef struct {
    WlTopology topology;
    guint32 down;     /* ports on a switch that holds nodes */
    guint32 holders;  /* such switches in a group */
    guint32 gateways; /* switches with global cables in a group */
    guint32 groups;
    guint32 trunk;
    guint32 first_global;    /* cable */
    guint32 *first_gateways; /* of the trunk to each other group, from the next one on */
} WlGroups;

typedef struct {
    guint32 link, pool;
    guint32 leaves, enters; /* gateways, within their groups */
} WlCrossing;

#define WL_ANY_GATEWAY G_MAXUINT32

/* Sets `holders`, to at most `most`, and `groups`. */
void wl_groups_divide(WlGroups *self, guint32 most);

/* Adds the global cables after all others, given a gateway's free ports; negative if too many are
 * taken, and INFINITY if there is no limit. Adds their pools first of all. */
gboolean wl_groups_join(WlGroups *self, double free_ports, GError **error);

void wl_groups_clear(WlTopology *topology);

/* Where a cable of the trunk to another group leaves this one. */
static inline guint32 wl_groups_gateway(const WlGroups *self, guint32 group, guint32 other,
                                        guint32 cable)
{
    guint32 place = (other > group ? other : other + self->groups) - group - 1;
    guint32 gateway = self->first_gateways[place] +
                      (cable < self->gateways ? cable : cable % MAX(self->gateways, 1));
    return gateway < self->gateways ? gateway : gateway - self->gateways;
}

/* One of the cables between two groups; one of that gateway's own, if it has any. */
G_ALWAYS_INLINE static inline WlCrossing
wl_groups_cross(const WlGroups *self, guint32 from, guint32 to, guint32 gateway, guint32 spread)
{
    guint32 first = wl_groups_gateway(self, from, to, 0);
    guint32 own = gateway == WL_ANY_GATEWAY
                      ? self->trunk
                      : gateway - first + (gateway < first ? self->gateways : 0);
    guint32 cable = own < self->trunk ? wl_choose_dealt(self->trunk, self->gateways, own, spread)
                                      : spread % self->trunk;
    guint32 pair = wl_pair_index(from, to);
    return (WlCrossing){2 * (self->first_global + pair * self->trunk + cable) + (from > to),
                        self->topology.links + 2 * pair + (from > to),
                        wl_groups_gateway(self, from, to, cable),
                        wl_groups_gateway(self, to, from, cable)};
}

/* The `draw`th of the other groups; there must be one. */
static inline guint32 wl_other_than(guint32 count, guint32 a, guint32 b, guint64 draw)
{
    guint32 other = (guint32)draw % (count - 2);
    other += other >= MIN(a, b);
    return other + (other >= MAX(a, b));
}

/* A global cable, with its ends as gateways counted over all groups from `first_gateway`. */
WlCable wl_groups_cable(const WlGroups *self, guint32 cable, guint32 first_gateway);

/* The pool of a global link's trunk. */
guint32 wl_groups_pool(const WlGroups *self, guint32 link);

/* Each group sends to the next, or in a job that fills no more than one, each switch. */
guint32 wl_groups_adversary(const WlTopology *topology, guint32 nodes, guint32 node);

/* Words for the global cables, to end a summary. */
char *wl_groups_describe(const WlGroups *self);
