/* How many leaves, levels and switches a fat tree needs. */
#include <math.h>

#include "system/fabric/tree.h"

/* A port that is split into lanes gives each plane's switch that many more, slower ports. */
static guint32 radix_of(const WlTree *tree)
{
    return tree->topology.system->fabric.switches.ports * tree->topology.lanes;
}

/* The least number whose `power`th power is at least `count`. */
static guint32 root_up(guint32 count, guint32 power)
{
    return (guint32)ceil(pow(count, 1.0 / power) - 1e-9);
}

static guint32 usual_down(const WlTree *tree)
{
    const WlFabric *fabric = &tree->topology.system->fabric;
    double taper = fabric->oversubscription;
    guint32 radix = radix_of(tree);
    guint32 levels = MAX(fabric->levels, 2);
    if (!radix)
        return 1U << wl_divide_up(g_bit_storage(MAX(tree->ports, 2) - 1), levels);
    guint32 down = (guint32)floor(floor(radix / (taper + 1) + 1e-9) * taper + 1e-9);
    down = down ? down : radix - 1;
    /* A tree that is asked for its levels has at least the leaves to use them. */
    return fabric->levels ? CLAMP(tree->ports >> (levels - 1), 1, down) : down;
}

/* Divides a leaf's ports between nodes and uplinks. */
static gboolean shape_leaf(WlTree *tree, GError **error)
{
    const WlSystem *system = tree->topology.system;
    const WlFabric *fabric = &system->fabric;
    guint32 radix = radix_of(tree);
    tree->uplink_scale = 1;
    if (!fabric->leaf_ports && !fabric->levels && tree->ports <= radix &&
        fabric->oversubscription == 1) {
        tree->down = tree->ports;
        tree->rails = 1;
        return TRUE;
    }
    tree->down = fabric->leaf_ports ? fabric->leaf_ports : usual_down(tree);
    if (!fabric->leaf_ports && tree->rails > 1)
        tree->down = MIN(tree->down, tree->topology.nodes);
    tree->up = (guint32)ceil(tree->down / fabric->oversubscription - 1e-9);
    tree->uplink_scale = tree->down / fabric->oversubscription / tree->up;
    return !radix || tree->down + tree->up <= radix ||
           wl_fabric_refuse(system, "fabric.leaf_ports", error,
                            "%u ports down and %u up do not fit a switch of %u; lower it, or raise "
                            "fabric.oversubscription",
                            tree->down, tree->up, radix);
}

/* How many of that many subtrees the next level joins; all of them if it is the top. */
static guint32 count_joined(const WlTree *tree, guint32 subtrees)
{
    guint32 radix = radix_of(tree);
    guint32 wanted = tree->topology.system->fabric.levels;
    gboolean fit = !radix || subtrees <= radix;
    if (wanted <= tree->levels + 1)
        return fit ? subtrees : radix / 2;
    guint32 joined = MAX(root_up(subtrees, wanted - tree->levels), 2);
    return radix ? MIN(joined, radix / 2) : joined;
}

static void add_tiers(WlTree *tree)
{
    guint32 radix = radix_of(tree);
    guint32 switches = wl_divide_up(tree->slots, tree->down);
    tree->tiers[tree->levels++] = (WlTreeTier){1, 1, 0, 0, tree->down, 1, 0};
    WlTreeTier tier = {tree->down, tree->up, tree->ports, switches, .first_pool = tree->ports};
    while (tier.span < tree->slots) {
        guint32 subtrees = wl_divide_up(tree->slots, tier.span);
        tier.joined = count_joined(tree, subtrees);
        /* The top switches face down only. Any takes several cables from a subtree if it can. */
        gboolean is_top = tier.joined >= subtrees;
        guint32 room = is_top ? radix : radix / 2;
        tier.peers = radix ? wl_divide_up(tier.width, room / tier.joined) : tier.width;
        tree->tiers[tree->levels++] = tier;
        tier.first_cable += subtrees * tier.width;
        tier.first_switch += wl_divide_up(subtrees, tier.joined) * tier.peers;
        tier.first_pool += subtrees;
        if (is_top)
            break;
        tier.span *= tier.joined;
        tier.width *= tier.joined;
    }
    tree->tiers[tree->levels] = tier;
    tree->cables = tier.first_cable;
}

static gboolean check_levels(const WlTree *tree, GError **error)
{
    const WlSystem *system = tree->topology.system;
    guint32 wanted = system->fabric.levels;
    if (!wanted || tree->levels == wanted)
        return TRUE;
    gboolean is_large = tree->levels > wanted;
    return wl_fabric_refuse(system, "fabric.levels", error,
                            "%u nodes on these switches %s %u level%s; give that, or auto, or %s",
                            tree->topology.nodes, is_large ? "need" : "fill only", tree->levels,
                            tree->levels > 1 ? "s" : "",
                            is_large ? "raise fabric.switch.ports" : "raise fabric.nodes");
}

gboolean wl_tree_grow(WlTree *tree, GError **error)
{
    WlTopology *topology = &tree->topology;
    if (!shape_leaf(tree, error))
        return FALSE;
    tree->slots = tree->rails == 1
                      ? tree->ports
                      : wl_divide_up(topology->nodes, tree->down) * tree->down * tree->rails;
    add_tiers(tree);
    const WlTreeTier *end = &tree->tiers[tree->levels];
    if (!wl_topology_add_cables(topology, (double)tree->planes * tree->cables, error))
        return FALSE;
    topology->switches = tree->planes * end->first_switch;
    topology->vertices = topology->first_switch + topology->switches;
    topology->pools = 2 * topology->networks * end->first_pool;
    for (guint32 level = 1; level < tree->levels; level++)
        wl_topology_add_tier(topology, level == 1 ? g_strdup("leaf to spine")
                                       : level == 2
                                           ? g_strdup("spine to core")
                                           : g_strdup_printf("level %u to %u", level, level + 1));
    return check_levels(tree, error);
}
