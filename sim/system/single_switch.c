/* Every port on one non-blocking switch. Link 2p leaves port p, and link 2p + 1 enters it. */
#include "base/warnings.h"
#include "system/topology.h"

typedef struct {
    WlTopology topology;
    const WlSystem *system;
} SingleSwitch;

static void describe(const WlTopology *topology, G_GNUC_UNUSED guint32 link, WlRate *bandwidth,
                     WlTime *latency)
{
    const SingleSwitch *self = (const SingleSwitch *)topology;
    *bandwidth = self->system->fabric.link.bandwidth;
    *latency = self->system->fabric.link.latency;
}

static guint32 route(G_GNUC_UNUSED WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    links[0] = 2 * from;
    links[1] = 2 * to + 1;
    return 2;
}

static char *name(const WlTopology *topology, guint32 link)
{
    return wl_topology_name_port_link(((const SingleSwitch *)topology)->system, link, "the switch");
}

WlTopology *wl_single_switch_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                                 G_GNUC_UNUSED GError **error)
{
    /* The size of a catalogue system's tree says nothing of how large one switch should be. */
    guint32 radix = system->fabric.switches.ports;
    guint32 stated = system->fabric.nodes;
    if (radix && !wl_settings_is_users(system->settings, "fabric.nodes"))
        stated = MIN(stated, radix / system->node.nic.count);
    nodes = MAX(nodes, stated);
    guint32 ports = nodes * system->node.nic.count;
    if (radix && ports > radix)
        wl_warn(warnings,
                "the single switch needs %u ports and its model has %u, so it stands for a chassis "
                "of %u such switches",
                ports, radix, (ports - 1) / radix + 1);
    SingleSwitch *self = g_new0(SingleSwitch, 1);
    self->system = system;
    self->topology = (WlTopology){
        .nodes = nodes,
        .switches = radix ? (ports - 1) / radix + 1 : 1,
        .cables = ports,
        .links = 2 * ports,
        .summary = g_strdup("one switch"),
        .describe = describe,
        .route = route,
        .name = name,
    };
    return &self->topology;
}
