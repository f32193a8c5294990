#include "system/topology.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/warnings.h"
#include "system/fabric/damage.h"
#include "system/fabric/shape.h"
#include "system/unused.h"

enum { MOST_PORTS = 1 << 24, MOST_CABLES = 1 << 27 };

static const WlShape *const SHAPES[] = {
    &wl_single_switch, &wl_fat_tree,       &wl_rail_optimised, &wl_multi_plane,
    &wl_dragonfly,     &wl_dragonfly_plus, &wl_torus,          &wl_mesh,
    &wl_hyperx,        &wl_graph,          &wl_routes,
};

static const char *const ROUTINGS[] = {
    "auto", "d-mod-k", "ecmp", "dimension-order", "minimal", "spray", "valiant", "adaptive", NULL};

static const char *const SPELLINGS[][2] = {
    {"star", "single-switch"},
    {"crossbar", "single-switch"},
    {"clos", "fat-tree"},
    {"leaf-spine", "fat-tree"},
    {"rail", "rail-optimised"},
    {"rails", "rail-optimised"},
    {"rail-optimized", "rail-optimised"},
    {"multiplane", "multi-plane"},
    {"dragonfly-plus", "dragonfly+"},
    {"dragonflyplus", "dragonfly+"},
    {"megafly", "dragonfly+"},
    {"hyper-x", "hyperx"},
    {"dmodk", "d-mod-k"},
    {"dor", "dimension-order"},
    {"dimension-ordered", "dimension-order"},
    {"spraying", "spray"},
    {"packet-spray", "spray"},
    {"packet-spraying", "spray"},
    {"ugal", "adaptive"},
};

static gboolean choose(const char *word, const char *const *names, const char *what, int *index,
                       GError **error)
{
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(word, -1), "_ ", '-');
    const char *usual = plain;
    for (gsize i = 0; i < G_N_ELEMENTS(SPELLINGS); i++)
        if (strcmp(plain, SPELLINGS[i][0]) == 0)
            usual = SPELLINGS[i][1];
    return wl_choose(g_strv_contains(names, usual) ? usual : word, names, what, index, error);
}

static gboolean refuse_routing(const WlFabric *fabric, GError **error)
{
    g_autoptr(GString) fitting = g_string_new("auto");
    for (guint routing = 0; ROUTINGS[routing]; routing++)
        if (fabric->shape->routings & WL_ROUTINGS(routing))
            g_string_append_printf(fitting, ", %s", ROUTINGS[routing]);
    return wl_refuse(error, "%s routing makes no sense where the topology is %s; choose from %s",
                     ROUTINGS[fabric->routing], fabric->shape->name, fitting->str);
}

const char *wl_topology_choose(WlSystem *system, GError **error)
{
    WlFabric *fabric = &system->fabric;
    const char *names[G_N_ELEMENTS(SHAPES) + 1] = {NULL};
    for (gsize i = 0; i < G_N_ELEMENTS(SHAPES); i++)
        names[i] = SHAPES[i]->name;
    int index = 0;
    if (!choose(fabric->topology, names, "topology", &index, error))
        return "fabric.topology";
    fabric->shape = SHAPES[index];
    fabric->topology = fabric->shape->name;
    if (!choose(fabric->routing_name, ROUTINGS, "routing", &fabric->routing, error))
        return "fabric.routing";
    if (fabric->shape->routings & WL_ROUTINGS(fabric->routing))
        return NULL;
    /* The catalogue's routing goes with the catalogue's topology. */
    if (fabric->routing != WL_ROUTE_AUTO &&
        wl_settings_is_users(system->settings, "fabric.routing") && !refuse_routing(fabric, error))
        return "fabric.routing";
    fabric->routing = fabric->shape->usual_routing;
    return NULL;
}

gboolean wl_fabric_is(const WlFabric *fabric, const char *topology)
{
    return strcmp(fabric->shape->name, topology) == 0;
}

const char *wl_routing_name(int routing)
{
    return ROUTINGS[routing];
}

gboolean wl_fabric_refuse(const WlSystem *system, const char *key, GError **error,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wl_error_set(error, WL_ERROR_INPUT, "%s", fault);
    return wl_settings_blame(system->settings, key, error);
}

static void describe(const WlTopology *topology, G_GNUC_UNUSED guint32 link, WlRate *bandwidth,
                     WlTime *latency)
{
    *bandwidth = topology->system->fabric.link.bandwidth;
    *latency = topology->system->fabric.link.latency;
}

char *wl_topology_name_vertex(const WlTopology *topology, guint32 vertex)
{
    guint32 nics = topology->system->node.nic.count;
    if (vertex >= topology->first_switch)
        return topology->shape->name_switch(topology, vertex - topology->first_switch);
    if (topology->shape->name_endpoint)
        return topology->shape->name_endpoint(topology, vertex);
    return nics > 1 ? g_strdup_printf("node %u NIC %u", vertex / nics, vertex % nics)
                    : g_strdup_printf("node %u", vertex);
}

static char *name_link(const WlTopology *topology, guint32 link)
{
    WlCable cable = topology->shape->cable(topology, link / 2);
    g_autofree char *from = wl_topology_name_vertex(topology, cable.ends[link % 2]);
    g_autofree char *to = wl_topology_name_vertex(topology, cable.ends[1 - link % 2]);
    return cable.parallel ? g_strdup_printf("%s to %s cable %u", from, to, cable.parallel - 1)
                          : g_strdup_printf("%s to %s", from, to);
}

void *wl_topology_start(gsize size, const WlSystem *system, guint32 nodes)
{
    WlTopology *topology = g_malloc0(size);
    *topology = (WlTopology){.system = system,
                             .shape = system->fabric.shape,
                             .nodes = nodes,
                             .first_switch = nodes * system->node.nic.count,
                             .lanes = 1,
                             .networks = 1,
                             .routing = system->fabric.routing,
                             .describe = describe,
                             .name = name_link};
    wl_topology_add_tier(topology, g_strdup("node links"));
    return topology;
}

void wl_topology_add_tier(WlTopology *topology, char *name)
{
    g_assert(topology->tier_count < WL_MOST_TIERS);
    topology->tier_names[topology->tier_count++] = name;
}

gboolean wl_topology_add_cables(WlTopology *topology, double count, GError **error)
{
    if (topology->cables + count > MOST_CABLES)
        return wl_fabric_refuse(topology->system, "fabric.topology", error,
                                "needs more than %d cables in this shape; use fewer nodes, or "
                                "another shape",
                                MOST_CABLES);
    topology->cables += (guint32)count;
    return TRUE;
}

static guint32 route_by_hash(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    return topology->draw(topology, from, to, wl_random(topology->seed, (guint64)from << 32 | to),
                          topology->routing == WL_ROUTE_VALIANT, links);
}

static void describe_mixed(const WlTopology *topology, guint32 link, WlRate *bandwidth,
                           WlTime *latency)
{
    topology->unmixed(topology, link, bandwidth, latency);
    WlCable cable = topology->shape->cable(topology, link / 2);
    guint32 end = MIN(cable.ends[0], cable.ends[1]);
    if (end >= topology->first_switch)
        return;
    const WlNodeGroup *group = wl_node_group_of(&topology->system->node.groups,
                                                end / (topology->first_switch / topology->nodes));
    if (group && group->bandwidth > 0)
        *bandwidth = group->bandwidth / topology->lanes;
}

static void mix_nodes(WlTopology *topology, GPtrArray *warnings)
{
    const WlNodeGroups *groups = &topology->system->node.groups;
    gboolean is_generated = wl_shape_is_generated(topology->shape);
    guint32 listed = 0;
    for (const WlNodeGroup *group = groups->each; group < groups->each + groups->count; group++) {
        listed += group->count;
        if (group->bandwidth > 0 && is_generated && !topology->system->management)
            topology->unmixed = topology->describe;
    }
    if (topology->unmixed)
        topology->describe = describe_mixed;
    if (listed > topology->nodes)
        wl_warn(warnings, "node.groups lists %u nodes, and the machine has only the first %u",
                listed, topology->nodes);
}

/* Where a taper sets the cables of a trunk, it cannot go below one, nor overrule fabric.trunk. */
static void warn_of_lost_taper(const WlTopology *topology, guint32 nodes, GPtrArray *warnings)
{
    const char *const *keys = topology->shape->keys;
    if (topology->system->fabric.oversubscription == 1 || !g_strv_contains(keys, "trunk") ||
        !g_strv_contains(keys, "oversubscription"))
        return;
    g_autofree WlSystem *untapered = g_memdup2(topology->system, sizeof *untapered);
    untapered->fabric.oversubscription = 1;
    g_autoptr(GPtrArray) told_already = wl_warnings_new();
    g_autoptr(WlTopology) other = topology->shape->build(untapered, nodes, told_already, NULL);
    if (other && other->cables == topology->cables)
        wl_system_warn_unused(topology->system, "fabric.oversubscription",
                              untapered->fabric.trunk ? "where fabric.trunk is set"
                                                      : "here: it is too little to remove a cable",
                              warnings);
}

WlTopology *wl_topology_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                            GError **error)
{
    if ((guint64)MAX(nodes, system->fabric.nodes) * system->node.nic.count > MOST_PORTS) {
        wl_fabric_refuse(system, "node.nic.count", error,
                         "gives more than %d NICs in all; use fewer", MOST_PORTS);
        return NULL;
    }
    g_autoptr(WlTopology) topology = system->fabric.shape->build(system, nodes, warnings, error);
    if (!topology)
        return NULL;
    topology->links = 2 * topology->cables;
    if (topology->routing == WL_ROUTE_ECMP || topology->routing == WL_ROUTE_VALIANT)
        topology->route = route_by_hash;
    warn_of_lost_taper(topology, nodes, warnings);
    mix_nodes(topology, warnings);
    return wl_damage_apply(topology, warnings, error) ? g_steal_pointer(&topology) : NULL;
}

void wl_topology_free(WlTopology *topology)
{
    if (topology->shape->clear)
        topology->shape->clear(topology);
    for (guint32 tier = 0; tier < topology->tier_count; tier++)
        g_free(topology->tier_names[tier]);
    g_clear_pointer(&topology->damage, wl_damage_free);
    g_free(topology->summary);
    g_free(topology);
}

void wl_topology_ends(const WlTopology *topology, guint32 link, guint32 *from, guint32 *to)
{
    WlCable cable = topology->shape->cable(topology, link / 2);
    *from = cable.ends[link % 2];
    *to = cable.ends[1 - link % 2];
}

guint32 wl_topology_tier(const WlTopology *topology, guint32 link)
{
    return topology->shape->cable(topology, link / 2).tier;
}

guint32 wl_topology_adversary(const WlTopology *topology, guint32 nodes, guint32 node)
{
    return topology->shape->adversary ? topology->shape->adversary(topology, nodes, node)
                                      : (node + nodes / 2) % nodes;
}
