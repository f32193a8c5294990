/* A dragonfly (Kim, Dally, Scott and Abts, 2008): groups whose switches are all cabled to each
 * other. A balanced one gives a quarter of a switch's ports to nodes, half to its group and a
 * quarter to other groups. A smaller group uses its spare ports for parallel cables.
 *
 * A minimal route has one global hop, and a local one at each end if it needs them. A detour passes
 * a third group, or between switches of one group, a third switch. */
#include "system/fabric/groups.h"

enum { MOST_MINIMAL_DRAWS = 8 };

typedef struct {
    WlGroups base;
    guint32 local_trunk;
    guint32 first_trunk_pool, first_switch_pool, first_group_pool;
} Dragonfly;

/* Scattered packets leave their first switch by all its local links, enter their last by all of
 * that one's, and in between use any of a group's. Only a direct route keeps to one trunk. */
static inline guint32 pool_local(const Dragonfly *self, guint32 group, guint32 from, guint32 to,
                                 guint place, guint32 *shared)
{
    guint32 holders = self->base.holders, count = 0;
    if (place & WL_AT_START && place & WL_AT_END)
        shared[count++] = self->first_trunk_pool + group * holders * (holders - 1) +
                          2 * wl_pair_index(from, to) + (from > to);
    if (place & WL_AT_START)
        shared[count++] = self->first_switch_pool + 2 * (group * holders + from);
    if (place & WL_AT_END)
        shared[count++] = self->first_switch_pool + 2 * (group * holders + to) + 1;
    shared[count++] = self->first_group_pool + group;
    return count;
}

/* What a route is laid as. */
typedef enum { FIXED_LINKS, DRAWN_LINKS, DRAWN_POOLS } Form;

typedef struct {
    Form form;
    guint32 group, place; /* of the switch that it has reached */
    guint start;          /* WL_AT_START until it has left its first switch */
    guint32 *next;
} Walk;

G_ALWAYS_INLINE static inline void step_to(const Dragonfly *self, Walk *walk, guint32 place,
                                           guint32 spread, guint end)
{
    if (place == walk->place)
        return;
    guint32 holders = self->base.holders;
    if (walk->form == DRAWN_POOLS) {
        guint32 count =
            pool_local(self, walk->group, walk->place, place, walk->start | end, walk->next);
        walk->next += wl_mark_pools(walk->next, count, TRUE);
    } else {
        guint32 pair =
            walk->group * (holders * (holders - 1) / 2) + wl_pair_index(walk->place, place);
        guint32 cable = pair * self->local_trunk + spread % self->local_trunk;
        *walk->next++ = 2 * (self->base.topology.first_switch + cable) + (walk->place > place);
    }
    walk->place = place;
    walk->start = 0;
}

G_ALWAYS_INLINE static inline void cross_to(const Dragonfly *self, Walk *walk, guint32 group,
                                            gboolean prefers_own, guint32 spread,
                                            guint32 local_spread)
{
    WlCrossing crossing = wl_groups_cross(&self->base, walk->group, group,
                                          prefers_own ? walk->place : WL_ANY_GATEWAY, spread);
    step_to(self, walk, crossing.leaves, local_spread, 0);
    *walk->next++ = walk->form == DRAWN_POOLS ? crossing.pool | WL_POOL_INSIDE : crossing.link;
    walk->group = group;
    walk->place = crossing.enters;
    walk->start = 0;
}

/* A fixed route takes its own switch's global cable if there is one, and a drawn one takes any. */
G_ALWAYS_INLINE static inline guint32 lay_route(const Dragonfly *self, guint32 from, guint32 to,
                                                guint64 draw, Form form, gboolean detour,
                                                guint32 *links)
{
    const WlGroups *base = &self->base;
    guint32 first = from / base->down, last = to / base->down;
    guint32 group = last / base->holders, place = last % base->holders;
    Walk walk = {form, first / base->holders, first % base->holders, WL_AT_START, links + 1};
    guint64 bits = form == FIXED_LINKS ? draw | draw << 32 : wl_random(draw, 0);
    links[0] = 2 * from;
    if (detour && group != walk.group && base->groups > 2) {
        cross_to(self, &walk, wl_other_than(base->groups, walk.group, group, draw), TRUE,
                 (guint32)bits, (guint32)(bits >> 32));
        cross_to(self, &walk, group, TRUE, (guint32)(bits >> 8), (guint32)(bits >> 40));
    } else if (group != walk.group) {
        cross_to(self, &walk, group, form == FIXED_LINKS, (guint32)draw, (guint32)(bits >> 32));
    } else if (detour && first != last && base->holders > 2) {
        step_to(self, &walk, wl_other_than(base->holders, walk.place, place, draw),
                (guint32)(bits >> 32), 0);
    }
    step_to(self, &walk, place, (guint32)bits, WL_AT_END);
    *walk.next++ = 2 * to + 1;
    return (guint32)(walk.next - links);
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *links)
{
    return lay_route((const Dragonfly *)topology, from, to, draw, DRAWN_LINKS, detour, links);
}

static guint32 draw_pools(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *shared)
{
    return lay_route((const Dragonfly *)topology, from, to, draw, DRAWN_POOLS, detour, shared);
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    return lay_route((const Dragonfly *)topology, from, to, to, FIXED_LINKS, FALSE, links);
}

static WlCable find_cable(const WlTopology *topology, guint32 cable)
{
    const Dragonfly *self = (const Dragonfly *)topology;
    guint32 first = topology->first_switch, holders = self->base.holders;
    if (cable < first)
        return (WlCable){.ends = {cable, first + cable / self->base.down}};
    if (cable >= self->base.first_global)
        return wl_groups_cable(&self->base, cable, first);
    guint32 pair = (cable - first) / self->local_trunk, pairs = holders * (holders - 1) / 2;
    guint32 low = 0, high = 0;
    wl_pair_at(pair % pairs, &low, &high);
    guint32 group_first = first + pair / pairs * holders;
    return (WlCable){{group_first + low, group_first + high},
                     1,
                     self->local_trunk > 1 ? (cable - first) % self->local_trunk + 1 : 0};
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    guint32 holders = ((const WlGroups *)topology)->holders;
    return g_strdup_printf("group %u switch %u", index / holders, index % holders);
}

static WlSpot find_spot(const WlTopology *topology, guint32 index)
{
    return (WlSpot){0, index / ((const WlGroups *)topology)->holders};
}

static guint32 pool(const WlTopology *topology, guint32 link, guint place, guint32 *shared)
{
    const Dragonfly *self = (const Dragonfly *)topology;
    guint32 first = topology->first_switch, holders = self->base.holders;
    if (link / 2 < first || link / 2 >= self->base.first_global) {
        shared[0] = link / 2 < first ? link : wl_groups_pool(&self->base, link);
        return 1;
    }
    WlCable cable = find_cable(topology, link / 2);
    guint32 from = cable.ends[link % 2] - first, to = cable.ends[1 - link % 2] - first;
    return pool_local(self, from / holders, from % holders, to % holders, place, shared);
}

static guint32 count_draws(WlTopology *topology, guint32 from, guint32 to, gboolean detour)
{
    const WlGroups *base = (const WlGroups *)topology;
    guint32 size = base->down * base->holders;
    if (from / size == to / size)
        return 1;
    return detour && base->groups > 2 ? base->groups - 2
                                      : MIN(MIN(base->trunk, base->holders), MOST_MINIMAL_DRAWS);
}

static guint32 diameter(const WlTopology *topology)
{
    const WlGroups *base = (const WlGroups *)topology;
    return base->groups > 1 ? 5 : 3;
}

static guint32 usual_down(const WlTopology *topology)
{
    guint32 radix = topology->system->fabric.switches.ports;
    guint32 down = radix ? radix / 4 : 1;
    while (!radix && 2.0 * down * down * (2.0 * down * down + 1) < topology->first_switch)
        down++;
    return down;
}

/* Uniform traffic needs local cables for twice what a switch's nodes send. */
static gboolean join_switches(Dragonfly *self, GError **error)
{
    WlGroups *base = &self->base;
    WlTopology *topology = &base->topology;
    const WlFabric *fabric = &topology->system->fabric;
    double free_ports = wl_fabric_radix(fabric) - base->down;
    double for_group = free_ports - (base->groups > 1 ? base->down / fabric->oversubscription : 0);
    double wanted = wl_divide_up(2 * base->down, base->holders);
    self->local_trunk = (guint32)MAX(1, MIN(wanted, for_group / MAX(base->holders - 1, 1)));
    topology->cables = topology->first_switch;
    if (base->holders > 1)
        wl_topology_add_tier(topology, g_strdup("local"));
    return wl_topology_add_cables(
               topology, base->groups * wl_pairs_of(base->holders) * self->local_trunk, error) &&
           wl_groups_join(base, free_ports - (base->holders - 1.0) * self->local_trunk, error);
}

static WlTopology *build(const WlSystem *system, guint32 nodes, G_GNUC_UNUSED GPtrArray *warnings,
                         GError **error)
{
    const WlFabric *fabric = &system->fabric;
    Dragonfly *self = wl_topology_start(sizeof *self, system, MAX(nodes, fabric->nodes));
    WlGroups *base = &self->base;
    g_autoptr(WlTopology) topology = &base->topology;
    guint32 usual = usual_down(topology);
    base->down = fabric->leaf_ports ? fabric->leaf_ports : usual;
    double left = MAX(wl_fabric_radix(fabric) - base->down, 0);
    wl_groups_divide(base, isinf(left) ? 2 * base->down : MAX((guint32)(left * 2 / 3), 1));
    base->gateways = base->holders;
    if (!join_switches(self, error))
        return NULL;
    topology->switches = base->groups * base->holders;
    topology->vertices = topology->first_switch + topology->switches;
    self->first_trunk_pool = 2 * topology->cables + topology->pools;
    self->first_switch_pool = self->first_trunk_pool + topology->switches * (base->holders - 1);
    self->first_group_pool = self->first_switch_pool + 2 * topology->switches;
    topology->pools = self->first_group_pool + base->groups - 2 * topology->cables;
    topology->has_detours = MAX(base->groups, base->holders) > 2;
    topology->route = route;
    topology->draw = draw_route;
    g_autofree char *globals = wl_groups_describe(base);
    topology->summary = g_strdup_printf(
        "dragonfly of %u group%s of %u switch%s, each with %u port%s down%s", base->groups,
        base->groups > 1 ? "s" : "", base->holders, base->holders > 1 ? "es" : "", base->down,
        base->down > 1 ? "s" : "", globals);
    return g_steal_pointer(&topology);
}

const WlShape wl_dragonfly = {
    .name = "dragonfly",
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
    .draw_pools = draw_pools,
    .count_draws = count_draws,
    .diameter = diameter,
};
