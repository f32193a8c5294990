/* Routes through the trees of tree.h.
 *
 * A route climbs until both ends share a subtree. At every tier it takes cable (n mod width) of
 * its subtree, where n is the destination (d-mod-k), a hash or a draw. Nothing is stored by pair.
 */
#include "base/warnings.h"
#include "system/fabric/tree.h"

static void describe(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency)
{
    const WlTree *tree = (const WlTree *)topology;
    const WlLink *usual = &topology->system->fabric.link;
    gboolean is_uplink = link / 2 % tree->cables >= tree->ports;
    *bandwidth = usual->bandwidth / topology->lanes * (is_uplink ? tree->uplink_scale : 1);
    *latency = usual->latency;
}

/* Between two slots of the first plane, leaving the first and last links to the caller. */
static inline guint32 climb(const WlTree *tree, guint32 from, guint32 to, guint32 spread,
                            guint32 *links)
{
    guint32 down[WL_MOST_TIERS];
    guint32 height = 1;
    for (; height < tree->levels; height++) {
        const WlTreeTier *tier = &tree->tiers[height];
        guint32 here = from / tier->span;
        guint32 there = to / tier->span;
        if (here == there)
            break;
        guint32 cable = tier->first_cable + spread % tier->width;
        links[height] = 2 * (cable + here * tier->width);
        down[height] = 2 * (cable + there * tier->width) + 1;
    }
    for (guint32 i = 1; i < height; i++)
        links[height + i - 1] = down[height - i];
    return 2 * height;
}

static inline guint32 route_plainly(const WlTree *tree, guint32 from, guint32 to, guint32 spread,
                                    guint32 *links)
{
    guint32 length = climb(tree, from, to, spread, links);
    links[0] = 2 * from;
    links[length - 1] = 2 * to + 1;
    return length;
}

/* Of a port, as numbered within its plane. */
static guint32 slot_of(const WlTree *tree, guint32 port)
{
    if (tree->rails == 1)
        return port;
    guint32 node = port / tree->rails;
    return (node / tree->down * tree->rails + port % tree->rails) * tree->down + node % tree->down;
}

static guint32 route_by(const WlTree *tree, guint32 from, guint32 to, guint32 spread,
                        guint32 *links)
{
    const WlTopology *topology = &tree->topology;
    guint32 plane = from % topology->networks * topology->lanes + spread % topology->lanes;
    from /= topology->networks;
    to /= topology->networks;
    guint32 length =
        climb(tree, slot_of(tree, from), slot_of(tree, to), spread / topology->lanes, links);
    links[0] = 2 * from;
    links[length - 1] = 2 * to + 1;
    for (guint32 i = 0; i < length; i++)
        links[i] += 2 * plane * tree->cables;
    return length;
}

static guint32 route_plain_tree(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    return route_plainly((const WlTree *)topology, from, to, to, links);
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    const WlTree *tree = (const WlTree *)topology;
    guint32 slot = slot_of(tree, to / topology->networks);
    return route_by(tree, from, to, slot, links);
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          G_GNUC_UNUSED gboolean detour, guint32 *links)
{
    const WlTree *tree = (const WlTree *)topology;
    return tree->rails * tree->planes == 1 ? route_plainly(tree, from, to, (guint32)draw, links)
                                           : route_by(tree, from, to, (guint32)draw, links);
}

static guint32 tier_of(const WlTree *tree, guint32 cable)
{
    guint32 height = 0;
    while (cable >= tree->tiers[height + 1].first_cable)
        height++;
    return height;
}

/* The planes' switches of one level come together. */
static guint32 vertex_of(const WlTree *tree, guint32 plane, guint32 height, guint32 index)
{
    const WlTreeTier *tier = &tree->tiers[height];
    return tree->topology.first_switch + tree->planes * tier->first_switch +
           plane * (tier[1].first_switch - tier->first_switch) + index;
}

/* Which of its peers is at the upper end of a subtree's cable. */
static guint32 peer_above(const WlTreeTier *tier, guint32 cable)
{
    return cable % tier->width % tier->peers;
}

static WlCable find_cable(const WlTopology *topology, guint32 cable)
{
    const WlTree *tree = (const WlTree *)topology;
    guint32 plane = cable / tree->cables;
    cable %= tree->cables;
    guint32 height = tier_of(tree, cable);
    if (height == 0)
        return (WlCable){.ends = {cable * topology->networks + plane / topology->lanes,
                                  vertex_of(tree, plane, 0, slot_of(tree, cable) / tree->down)}};
    const WlTreeTier *tier = &tree->tiers[height];
    guint32 subtree = (cable - tier->first_cable) / tier->width;
    guint32 own = (cable - tier->first_cable) % tier->width;
    guint32 lower = subtree * tier[-1].peers + peer_above(tier - 1, own);
    guint32 upper = subtree / tier->joined * tier->peers + peer_above(tier, own);
    gboolean may_be_parallel = tier->peers < tier->width;
    return (WlCable){
        {vertex_of(tree, plane, height - 1, lower), vertex_of(tree, plane, height, upper)},
        height,
        may_be_parallel ? own / tier->peers + 1 : 0};
}

static WlSpot find_spot(const WlTopology *topology, guint32 index)
{
    const WlTree *tree = (const WlTree *)topology;
    guint32 height = 0;
    while (index >= tree->planes * tree->tiers[height + 1].first_switch)
        height++;
    const WlTreeTier *tier = &tree->tiers[height];
    return (WlSpot){height, (index - tree->planes * tier->first_switch) /
                                (tier[1].first_switch - tier->first_switch)};
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    static const char *const kinds[] = {"leaf", "spine", "core"};
    const WlTree *tree = (const WlTree *)topology;
    WlSpot spot = find_spot(topology, index);
    index += topology->first_switch - vertex_of(tree, spot.group, spot.row, 0);
    GString *name = g_string_new(NULL);
    if (tree->planes > 1)
        g_string_printf(name, "plane %u ", spot.group);
    if (spot.row < G_N_ELEMENTS(kinds))
        g_string_append_printf(name, "%s %u", kinds[spot.row], index);
    else
        g_string_append_printf(name, "level %u switch %u", spot.row + 1, index);
    return g_string_free(name, FALSE);
}

/* A pool is all that leads up from a subtree, or down to it, in all of a port's planes. */
static guint32 pool(const WlTopology *topology, guint32 link, G_GNUC_UNUSED guint place,
                    guint32 *shared)
{
    const WlTree *tree = (const WlTree *)topology;
    guint32 network = link / 2 / tree->cables / topology->lanes;
    guint32 cable = link / 2 % tree->cables;
    const WlTreeTier *tier = &tree->tiers[tier_of(tree, cable)];
    guint32 subtree = tier->first_pool + (cable - tier->first_cable) / tier->width;
    shared[0] = tier == tree->tiers && topology->lanes == 1
                    ? link
                    : topology->links + 2 * (subtree * topology->networks + network) + link % 2;
    return 1;
}

static guint32 diameter(const WlTopology *topology)
{
    return 2 * ((const WlTree *)topology)->levels;
}

/* Untapered, it is what half the nodes can send. A taper divides that if the halves can be made of
 * whole, full leaves. */
static double bisection(const WlTopology *topology)
{
    const WlTree *tree = (const WlTree *)topology;
    guint32 nics = topology->system->node.nic.count;
    guint32 half = topology->nodes / 2;
    double taper = tree->levels > 1 ? topology->system->fabric.oversubscription : 1;
    guint32 half_slots = tree->rails > 1 ? half : half * nics / topology->networks;
    gboolean is_even = topology->nodes % 2 == 0 && half_slots % tree->down == 0;
    return taper == 1 || is_even ? half * (double)nics / taper : 0;
}

static char *summarise(const WlTree *tree)
{
    GString *text = g_string_new(NULL);
    if (tree->planes > 1)
        g_string_printf(text, "%u planes, each ", tree->planes);
    if (tree->up)
        g_string_append_printf(text,
                               "%s%sfat tree of %u level%s; a leaf has %u ports down and %u up",
                               text->len ? "a " : "", tree->rails > 1 ? "rail-optimised " : "",
                               tree->levels, tree->levels > 1 ? "s" : "", tree->down, tree->up);
    else
        g_string_append_printf(text, "one switch, which holds all %u ports", tree->ports);
    if (tree->topology.lanes > 1)
        g_string_append_printf(text, "; each NIC is split into %u lanes", tree->topology.lanes);
    return g_string_free(text, FALSE);
}

static gboolean divide_into_planes(WlTree *tree, GError **error)
{
    const WlSystem *system = tree->topology.system;
    guint32 nics = system->node.nic.count;
    tree->planes = system->fabric.planes ? system->fabric.planes : MAX(nics, 2);
    tree->topology.networks = MIN(tree->planes, nics);
    tree->topology.lanes = tree->planes / tree->topology.networks;
    return MAX(tree->planes, nics) % tree->topology.networks == 0 ||
           wl_fabric_refuse(system, "fabric.planes", error,
                            "%u planes cannot share a node's %u NICs evenly; give a divisor or a "
                            "multiple of %u",
                            tree->planes, nics, nics);
}

static WlTopology *build(const WlSystem *system, guint32 nodes, GPtrArray *warnings, GError **error)
{
    const WlFabric *fabric = &system->fabric;
    guint32 nics = system->node.nic.count;
    WlTree *tree = wl_topology_start(sizeof *tree, system, MAX(nodes, fabric->nodes));
    g_autoptr(WlTopology) topology = &tree->topology;
    tree->planes = 1;
    tree->rails = fabric->shape == &wl_rail_optimised ? nics : 1;
    if (fabric->shape == &wl_multi_plane && !divide_into_planes(tree, error))
        return NULL;
    tree->ports = topology->first_switch / topology->networks;
    if (!wl_tree_grow(tree, error))
        return NULL;
    if (tree->rails == 1 && nodes * nics / topology->networks <= tree->down &&
        fabric->oversubscription > 1)
        wl_warn(warnings,
                "the job fits under one leaf switch (%u ports), so the taper has no effect",
                tree->down);
    topology->describe = describe;
    topology->route = tree->rails * tree->planes == 1 ? route_plain_tree : route;
    topology->draw = draw_route;
    topology->summary = summarise(tree);
    return g_steal_pointer(&topology);
}

#define TREE(title, routing, ...)                                                                  \
    {                                                                                              \
        .name = (title), .usual_routing = (routing),                                               \
        .routings = WL_ROUTINGS_OF_ALL | WL_ROUTINGS(WL_ROUTE_D_MOD_K),                            \
        .keys = (const char *const[]){"oversubscription", "leaf_ports", "levels", __VA_ARGS__},    \
        .build = build, .cable = find_cable, .name_switch = name_switch, .spot = find_spot,        \
        .pool = pool, .diameter = diameter, .bisection = bisection,                                \
    }

const WlShape wl_fat_tree = TREE("fat-tree", WL_ROUTE_D_MOD_K, NULL);
const WlShape wl_rail_optimised = TREE("rail-optimised", WL_ROUTE_D_MOD_K, NULL);
const WlShape wl_multi_plane = TREE("multi-plane", WL_ROUTE_SPRAY, "planes", NULL);
