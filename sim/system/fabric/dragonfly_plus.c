/* A dragonfly+ (Shpiner et al., 2017): each group is a fat tree of two levels, whose spines have
 * the global cables. A leaf has as many ports up as down, and deals them to its group's spines in
 * turn. All the leaves are numbered before the spines.
 *
 * A minimal route goes up, across and down. A detour passes a third group, where it turns at a leaf
 * unless the spine that it enters has a cable onward. */
#include "system/fabric/groups.h"

typedef struct {
    WlGroups base;
    guint32 leaves;
    guint32 first_leaf_pool, first_group_pool;
} Plus;

/* The link up from a leaf to a spine of its group; the next one comes down. */
static inline guint32 uplink(const WlGroups *base, guint32 leaf, guint32 spine, guint32 spread)
{
    return 2 * (base->topology.first_switch + leaf * base->down +
                wl_choose_dealt(base->down, base->gateways, spine, spread));
}

/* Writes the links from one group's spine to another's, by way of a third group. */
static guint32 *pass_group(const WlGroups *base, WlCrossing *crossing, guint32 via, guint32 to,
                           guint64 bits, guint32 *next)
{
    WlCrossing onward = wl_groups_cross(base, via, to, crossing->enters, (guint32)(bits >> 16));
    if (onward.leaves != crossing->enters) {
        guint32 leaf = via * base->holders + wl_take_choice(&bits, base->holders);
        *next++ = uplink(base, leaf, crossing->enters, (guint32)(bits >> 32)) + 1;
        *next++ = uplink(base, leaf, onward.leaves, (guint32)(bits >> 40));
    }
    *next++ = onward.link;
    crossing->enters = onward.enters;
    return next;
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *links)
{
    const WlGroups *base = (const WlGroups *)topology;
    guint32 first = from / base->down, last = to / base->down;
    guint32 here = first / base->holders, there = last / base->holders;
    guint32 parallel = (guint32)draw / base->gateways;
    guint32 *next = links;
    *next++ = 2 * from;
    if (here != there) {
        detour = detour && base->groups > 2;
        guint32 via = detour ? wl_other_than(base->groups, here, there, draw) : there;
        guint64 bits = detour ? wl_random(draw, 0) : draw;
        WlCrossing crossing = wl_groups_cross(base, here, via, WL_ANY_GATEWAY, (guint32)bits);
        *next++ = uplink(base, first, crossing.leaves, parallel);
        *next++ = crossing.link;
        if (detour)
            next = pass_group(base, &crossing, via, there, bits, next);
        *next++ = uplink(base, last, crossing.enters, parallel) + 1;
    } else if (first != last) {
        guint32 cable = topology->first_switch + (guint32)draw % base->down;
        *next++ = 2 * (cable + first * base->down);
        *next++ = 2 * (cable + last * base->down) + 1;
    }
    *next++ = 2 * to + 1;
    return (guint32)(next - links);
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    return draw_route(topology, from, to, to, FALSE, links);
}

static WlCable find_cable(const WlTopology *topology, guint32 cable)
{
    const WlGroups *base = (const WlGroups *)topology;
    guint32 first = topology->first_switch;
    guint32 first_spine = first + ((const Plus *)topology)->leaves;
    if (cable < first)
        return (WlCable){.ends = {cable, first + cable / base->down}};
    if (cable >= base->first_global)
        return wl_groups_cable(base, cable, first_spine);
    guint32 leaf = (cable - first) / base->down, own = (cable - first) % base->down;
    return (WlCable){
        {first + leaf, first_spine + leaf / base->holders * base->gateways + own % base->gateways},
        1,
        base->down > base->gateways ? own / base->gateways + 1 : 0};
}

static WlSpot find_spot(const WlTopology *topology, guint32 index)
{
    const Plus *self = (const Plus *)topology;
    return index < self->leaves ? (WlSpot){0, index / self->base.holders}
                                : (WlSpot){1, (index - self->leaves) / self->base.gateways};
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    const Plus *self = (const Plus *)topology;
    WlSpot spot = find_spot(topology, index);
    return g_strdup_printf("group %u %s %u", spot.group, spot.row ? "spine" : "leaf",
                           spot.row ? (index - self->leaves) % self->base.gateways
                                    : index % self->base.holders);
}

/* Scattered packets use all the uplinks of their own two leaves, and any of a third group's. */
static guint32 pool(const WlTopology *topology, guint32 link, guint place, guint32 *shared)
{
    const Plus *self = (const Plus *)topology;
    guint32 first = topology->first_switch, count = 0;
    if (link / 2 < first || link / 2 >= self->base.first_global) {
        shared[0] = link / 2 < first ? link : wl_groups_pool(&self->base, link);
        return 1;
    }
    guint32 leaf = (link / 2 - first) / self->base.down;
    if (place & (WL_AT_START | WL_AT_END))
        shared[count++] = self->first_leaf_pool + 2 * leaf + link % 2;
    shared[count++] = self->first_group_pool + leaf / self->base.holders * 2 + link % 2;
    return count;
}

static guint32 count_draws(WlTopology *topology, guint32 from, guint32 to, gboolean detour)
{
    const WlGroups *base = (const WlGroups *)topology;
    guint32 size = base->down * base->holders;
    return detour && base->groups > 2 && from / size != to / size ? base->groups - 2 : 1;
}

static guint32 diameter(const WlTopology *topology)
{
    return ((const WlGroups *)topology)->groups > 1 ? 5 : 4;
}

static guint32 usual_down(const WlTopology *topology)
{
    guint32 radix = topology->system->fabric.switches.ports;
    guint32 down = radix ? radix / 2 : 2;
    while (!radix && 1.0 * down * down * (1.0 * down * down + 1) < topology->first_switch)
        down++;
    return down;
}

/* A spine takes several cables from each leaf if half its ports allow. */
static gboolean join_switches(Plus *self, GError **error)
{
    WlGroups *base = &self->base;
    WlTopology *topology = &base->topology;
    const WlFabric *fabric = &topology->system->fabric;
    double radix = wl_fabric_radix(fabric);
    if (2 * base->down > radix)
        return wl_fabric_refuse(topology->system, "fabric.leaf_ports", error,
                                "%u ports down and as many up do not fit a switch of %u; lower it",
                                base->down, fabric->switches.ports);
    wl_groups_divide(base, isinf(radix) ? base->down : fabric->switches.ports / 2);
    base->gateways = wl_divide_up(base->down, MAX(fabric->switches.ports / 2 / base->holders, 1));
    self->leaves = base->groups * base->holders;
    topology->cables = topology->first_switch;
    wl_topology_add_tier(topology, g_strdup("local"));
    double taken = (double)base->holders * wl_divide_up(base->down, base->gateways);
    return wl_topology_add_cables(topology, (double)self->leaves * base->down, error) &&
           wl_groups_join(base, radix - taken, error);
}

static WlTopology *build(const WlSystem *system, guint32 nodes, G_GNUC_UNUSED GPtrArray *warnings,
                         GError **error)
{
    const WlFabric *fabric = &system->fabric;
    Plus *self = wl_topology_start(sizeof *self, system, MAX(nodes, fabric->nodes));
    WlGroups *base = &self->base;
    g_autoptr(WlTopology) topology = &base->topology;
    base->down = fabric->leaf_ports ? fabric->leaf_ports : usual_down(topology);
    if (!join_switches(self, error))
        return NULL;
    topology->switches = self->leaves + base->groups * base->gateways;
    topology->vertices = topology->first_switch + topology->switches;
    self->first_leaf_pool = 2 * topology->cables + topology->pools;
    self->first_group_pool = self->first_leaf_pool + 2 * self->leaves;
    topology->pools += 2 * (self->leaves + base->groups);
    topology->has_detours = base->groups > 2;
    topology->route = route;
    topology->draw = draw_route;
    g_autofree char *globals = wl_groups_describe(base);
    topology->summary = g_strdup_printf(
        "dragonfly+ of %u group%s of %u %s and %u spine%s; a leaf has %u port%s down%s",
        base->groups, base->groups > 1 ? "s" : "", base->holders,
        base->holders > 1 ? "leaves" : "leaf", base->gateways, base->gateways > 1 ? "s" : "",
        base->down, base->down > 1 ? "s" : "", globals);
    return g_steal_pointer(&topology);
}

const WlShape wl_dragonfly_plus = {
    .name = "dragonfly+",
    .usual_routing = WL_ROUTE_ADAPTIVE,
    .routings = WL_ROUTINGS_OF_ALL | WL_ROUTINGS(WL_ROUTE_VALIANT),
    .keys =
        (const char *const[]){"oversubscription", "leaf_ports", "group_switches", "trunk", NULL},
    .layout = WL_LAYOUT_RING,
    .build = build,
    .cable = find_cable,
    .name_switch = name_switch,
    .spot = find_spot,
    .adversary = wl_groups_adversary,
    .clear = wl_groups_clear,
    .pool = pool,
    .count_draws = count_draws,
    .diameter = diameter,
};
