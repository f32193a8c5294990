/* Every port on one non-blocking switch. Link 2p leaves port p, and link 2p + 1 enters it. */
#include "base/warnings.h"
#include "system/fabric/shape.h"

static guint32 route(G_GNUC_UNUSED WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    links[0] = 2 * from;
    links[1] = 2 * to + 1;
    return 2;
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to,
                          G_GNUC_UNUSED guint64 draw, G_GNUC_UNUSED gboolean detour, guint32 *links)
{
    return route(topology, from, to, links);
}

static WlCable find_cable(const WlTopology *topology, guint32 cable)
{
    return (WlCable){.ends = {cable, topology->first_switch}};
}

static char *name_switch(G_GNUC_UNUSED const WlTopology *topology, G_GNUC_UNUSED guint32 index)
{
    return g_strdup("the switch");
}

static WlTopology *build(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                         G_GNUC_UNUSED GError **error)
{
    /* The size of a catalogue system's tree says nothing of how large one switch should be. */
    guint32 radix = system->fabric.switches.ports;
    guint32 stated = system->fabric.nodes;
    if (radix && !wl_settings_is_users(system->settings, "fabric.nodes"))
        stated = MIN(stated, radix / system->node.nic.count);
    WlTopology *topology = wl_topology_start(sizeof *topology, system, MAX(nodes, stated));
    guint32 ports = topology->first_switch;
    topology->switches = radix ? wl_divide_up(ports, radix) : 1;
    if (topology->switches > 1)
        wl_warn(warnings,
                "the single switch needs %u ports and its model has %u, so it stands for a chassis "
                "of %u such switches",
                ports, radix, topology->switches);
    topology->cables = ports;
    topology->vertices = ports + 1;
    topology->summary = g_strdup("one switch");
    topology->route = route;
    topology->draw = draw_route;
    return topology;
}

static double bisection(const WlTopology *topology)
{
    guint32 half = topology->nodes / 2;
    return (double)half * topology->system->node.nic.count;
}

const WlShape wl_single_switch = {
    .name = "single-switch",
    .usual_routing = WL_ROUTE_D_MOD_K,
    .routings = WL_ROUTINGS_OF_ALL | WL_ROUTINGS(WL_ROUTE_D_MOD_K),
    .keys = (const char *const[]){NULL},
    .build = build,
    .cable = find_cable,
    .name_switch = name_switch,
    .bisection = bisection,
};
