#include "system/fabric/damage.h"

#include "system/fabric/paths.h"
#include "system/fabric/shape.h"

enum { MOST_TRIES = 12 };

struct WlDamage {
    double *speeds; /* by cable */
    WlDamageCounts counts;
    WlPaths *paths;
    WlTopology whole; /* for its functions */
};

double wl_damage_speed(const WlTopology *topology, guint32 link)
{
    return topology->damage ? topology->damage->speeds[link / 2] : 1;
}

gboolean wl_topology_is_live(const WlTopology *topology, guint32 link)
{
    return wl_damage_speed(topology, link) > 0;
}

WlDamageCounts wl_damage_counts(const WlTopology *topology)
{
    return topology->damage ? topology->damage->counts : (WlDamageCounts){0};
}

static void describe(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency)
{
    topology->damage->whole.describe(topology, link, bandwidth, latency);
    if (wl_topology_is_live(topology, link))
        *bandwidth *= wl_damage_speed(topology, link);
}

static gboolean is_whole(const WlDamage *damage, const guint32 *links, guint32 length)
{
    for (guint32 i = 0; i < length; i++)
        if (!(damage->speeds[links[i] / 2] > 0))
            return FALSE;
    return TRUE;
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *links)
{
    WlDamage *damage = topology->damage;
    guint32 length = 0;
    for (int tries = 0; tries < MOST_TRIES; tries++, draw = wl_random(draw, 1)) {
        length = damage->whole.draw(topology, from, to, draw, detour, links);
        if (is_whole(damage, links, length))
            return length;
    }
    guint32 first = 0, last = 0, beyond = 0;
    wl_topology_ends(topology, links[0], &first, &beyond);
    wl_topology_ends(topology, links[length - 1], &beyond, &last);
    if (first != last)
        return wl_paths_route(damage->paths, first, last, draw, links, NULL);
    links[0] = damage->paths->exits[damage->paths->first_exit[first]].link;
    links[1] = links[0] ^ 1;
    return 2;
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    guint32 length = topology->damage->whole.route(topology, from, to, links);
    if (is_whole(topology->damage, links, length))
        return length;
    return draw_route(topology, from, to, wl_random(topology->seed, (guint64)from << 32 | to),
                      topology->routing == WL_ROUTE_VALIANT, links);
}

/* The first of the settings that remove something. */
static const char *key_of_failures(const WlFaults *failed)
{
    return g_ascii_strcasecmp(failed->links, "none") != 0 ? "fabric.failed.links"
                                                          : "fabric.failed.switches";
}

gboolean wl_faults_are_given(const WlFaults *faults)
{
    return g_ascii_strcasecmp(faults->links, "none") != 0 ||
           g_ascii_strcasecmp(faults->switches, "none") != 0;
}

gboolean wl_damage_apply(WlTopology *topology, GPtrArray *warnings, GError **error)
{
    const WlFabric *fabric = &topology->system->fabric;
    if (!wl_faults_are_given(&fabric->failed) && !wl_faults_are_given(&fabric->slowed))
        return TRUE;
    WlDamage *damage = topology->damage = g_new0(WlDamage, 1);
    damage->whole = *topology;
    damage->speeds = g_new(double, topology->cables + 1);
    for (guint32 cable = 0; cable < topology->cables; cable++)
        damage->speeds[cable] = 1;
    if (!wl_damage_choose(topology, damage->speeds, &damage->counts, warnings, error))
        return FALSE;
    topology->describe = describe;
    if (!damage->counts.removed_cables)
        return TRUE;
    topology->route = route;
    topology->draw = draw_route;
    damage->paths = wl_paths_new(topology);
    g_autoptr(GError) fault = NULL;
    return wl_paths_check(damage->paths, topology, &fault) ||
           wl_fabric_refuse(topology->system, key_of_failures(&fabric->failed), error,
                            "%s; remove less, or draw again with another fabric.fault_seed",
                            fault->message);
}

void wl_damage_free(WlDamage *damage)
{
    g_clear_pointer(&damage->paths, wl_paths_free);
    g_free(damage->speeds);
    g_free(damage);
}
