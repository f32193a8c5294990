/* Cables and switches that are slowed or removed, and the routes round them.
 *
 * A route that would use a removed cable becomes another of the topology's own, or if a few draws
 * find none, a shortest path over what is left. */
#pragma once
#include "system/topology.h"

typedef struct {
    guint32 removed_cables, slowed_cables;     /* with those of the switches */
    guint32 removed_switches, slowed_switches; /* those that the settings name or draw */
} WlDamageCounts;

gboolean wl_faults_are_given(const WlFaults *faults);

/* Applies fabric.failed and fabric.slowed, if they ask for anything. A partition is an error. */
gboolean wl_damage_apply(WlTopology *topology, GPtrArray *warnings, GError **error);
void wl_damage_free(WlDamage *damage);

WlDamageCounts wl_damage_counts(const WlTopology *topology);

/* What a link's bandwidth is multiplied by; 0 if it is removed. */
double wl_damage_speed(const WlTopology *topology, guint32 link);

/* Sets each cable's speed, which starts at 1, from the settings. */
gboolean wl_damage_choose(const WlTopology *topology, double *speeds, WlDamageCounts *counts,
                          GPtrArray *warnings, GError **error);
