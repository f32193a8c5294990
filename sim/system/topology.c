#include "system/topology.h"

#include "base/error.h"
#include "base/random.h"
#include "base/suggest.h"

enum { MOST_PORTS = 1 << 24 };

static const struct {
    const char *name;
    WlTopologyBuilder *build;
} TOPOLOGIES[] = {
    {"single-switch", wl_single_switch_new},
    {"fat-tree", wl_fat_tree_new},
    {"graph", wl_graph_topology_new},
};

gboolean wl_topology_check_name(const char *name, GError **error)
{
    int index = 0;
    return WL_CHOOSE_ROW(name, TOPOLOGIES, "topology", &index, error);
}

WlTopology *wl_topology_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                            GError **error)
{
    int index = 0;
    if (!WL_CHOOSE_ROW(system->fabric.topology, TOPOLOGIES, "topology", &index, error))
        return NULL;
    if ((guint64)MAX(nodes, system->fabric.nodes) * system->node.nic.count > MOST_PORTS) {
        wl_error_set(error, WL_ERROR_INPUT, "gives more than %d NICs in all; use fewer",
                     MOST_PORTS);
        wl_settings_blame(system->settings, "node.nic.count", error);
        return NULL;
    }
    return TOPOLOGIES[index].build(system, nodes, warnings, error);
}

void wl_topology_free(WlTopology *topology)
{
    if (topology->clear)
        topology->clear(topology);
    g_free(topology->summary);
    g_free(topology);
}

guint32 wl_topology_spread(const WlTopology *topology, const WlFabric *fabric, guint32 from,
                           guint32 to)
{
    return fabric->routing == WL_ROUTE_ECMP
               ? (guint32)wl_random(topology->seed, (guint64)from << 32 | to)
               : to;
}

char *wl_topology_name_port_link(const WlSystem *system, guint32 link, const char *far_end)
{
    guint32 nics = system->node.nic.count;
    g_autofree char *port =
        nics > 1 ? g_strdup_printf("node %u NIC %u", link / 2 / nics, link / 2 % nics)
                 : g_strdup_printf("node %u", link / 2);
    return g_strdup_printf("%s to %s", link % 2 ? far_end : port, link % 2 ? port : far_end);
}
