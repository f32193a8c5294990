#include "system/fabric/groups.h"

/* Left to itself, a machine has about twice as many groups as a group has switches. */
void wl_groups_divide(WlGroups *self, guint32 most)
{
    const WlSystem *system = self->topology.system;
    guint32 switches = wl_divide_up(self->topology.first_switch, self->down);
    guint32 given = system->fabric.group_switches;
    if (given && !wl_settings_is_users(system->settings, "fabric.group_switches"))
        given = MIN(given, most);
    if (given)
        self->holders = given;
    else if (system->fabric.switches.ports)
        self->holders = MIN(most, (guint32)ceil(sqrt(switches / 2.0)));
    else
        self->holders = most;
    self->holders = MAX(MIN(self->holders, switches), 1);
    self->groups = wl_divide_up(switches, self->holders);
}

static void deal_gateways(WlGroups *self)
{
    guint32 runs = 1; /* different sets of gateways that trunks have */
    while ((guint64)runs * self->trunk % self->gateways)
        runs++;
    guint32 shortest = (self->groups - 1) / runs, longer = (self->groups - 1) % runs;
    self->first_gateways = g_new(guint32, self->groups);
    for (guint32 place = 0; place + 1 < self->groups; place++) {
        guint32 run =
            place < longer * (shortest + 1) ? place / (shortest + 1) : (place - longer) / shortest;
        self->first_gateways[place] = run * self->trunk % self->gateways;
    }
}

gboolean wl_groups_join(WlGroups *self, double free_ports, GError **error)
{
    WlTopology *topology = &self->topology;
    const WlFabric *fabric = &topology->system->fabric;
    guint32 others = MAX(self->groups - 1, 1);
    double most = floor(self->gateways * free_ports / others);
    double wanted = ceil(self->down / fabric->oversubscription * self->holders / others - 1e-9);
    double trunk = fabric->trunk ? fabric->trunk : MAX(1, MIN(wanted, most));
    if (free_ports < 0 || (self->groups > 1 && trunk > most))
        return wl_fabric_refuse(
            topology->system, fabric->trunk ? "fabric.trunk" : "fabric.topology", error,
            "switches of %u ports cannot join %u groups of %u switches with %u nodes' ports each; "
            "raise fabric.switch.ports, or change fabric.leaf_ports, fabric.group_switches or "
            "fabric.trunk",
            fabric->switches.ports, self->groups, self->holders, self->down);
    self->trunk = (guint32)trunk;
    self->first_global = topology->cables;
    if (!wl_topology_add_cables(topology, wl_pairs_of(self->groups) * trunk, error))
        return FALSE;
    deal_gateways(self);
    topology->pools = self->groups * (self->groups - 1);
    if (self->groups > 1) {
        topology->global_tier = topology->tier_count;
        wl_topology_add_tier(topology, g_strdup("global"));
    }
    return TRUE;
}

void wl_groups_clear(WlTopology *topology)
{
    g_free(((WlGroups *)topology)->first_gateways);
}

WlCable wl_groups_cable(const WlGroups *self, guint32 cable, guint32 first_gateway)
{
    guint32 own = (cable - self->first_global) % self->trunk;
    guint32 low = 0, high = 0;
    wl_pair_at((cable - self->first_global) / self->trunk, &low, &high);
    return (WlCable){
        {first_gateway + low * self->gateways + wl_groups_gateway(self, low, high, own),
         first_gateway + high * self->gateways + wl_groups_gateway(self, high, low, own)},
        self->topology.tier_count - 1,
        self->trunk > self->gateways ? own / self->gateways + 1 : 0};
}

guint32 wl_groups_pool(const WlGroups *self, guint32 link)
{
    return self->topology.links + (link / 2 - self->first_global) / self->trunk * 2 + link % 2;
}

guint32 wl_groups_adversary(const WlTopology *topology, guint32 nodes, guint32 node)
{
    const WlGroups *self = (const WlGroups *)topology;
    guint32 nics = topology->system->node.nic.count;
    guint32 shift = wl_divide_up(self->down * self->holders, nics);
    if (shift >= nodes)
        shift = wl_divide_up(self->down, nics);
    return (node + (shift < nodes ? shift : nodes / 2)) % nodes;
}

char *wl_groups_describe(const WlGroups *self)
{
    return self->groups == 1 ? g_strdup("")
                             : g_strdup_printf("; %u cable%s between two groups", self->trunk,
                                               self->trunk > 1 ? "s" : "");
}
