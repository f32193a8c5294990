#include "report/system/topology_sheet.h"

#include <math.h>

#include "report/system/prices.h"
#include "report/table.h"
#include "system/fabric/damage.h"
#include "system/fabric/routes.h"
#include "system/fabric/survey.h"
#include "system/price_bill.h"

static double megabytes_a_second(WlRate rate)
{
    return 1e6 / wl_picoseconds_per_byte(rate);
}

static void append_table(GString *text, json_t *rows, const WlColumn *columns, gsize count)
{
    g_autoptr(json_t) words = wl_prices_in_words(rows);
    g_autoptr(WlTable) table = wl_table_new(words);
    wl_table_add(table, columns, count);
    wl_table_append_text(table, g_string_append_c(text, '\n'));
}

static void add_diameter(json_t *row, GString *text, WlTopology *topology)
{
    gboolean is_exact = FALSE;
    guint32 links = wl_topology_diameter(topology, &is_exact);
    guint32 switches = MAX(links, 1) - 1;
    wl_row_set_count(row, "diameter", links);
    wl_row_set_text(row, "diameter_is", is_exact ? "exact" : "lower bound");
    g_string_append_printf(text, "diameter   %s%u link%s, through %u switch%s\n",
                           is_exact ? "" : "at least ", links, links == 1 ? "" : "s", switches,
                           switches == 1 ? "" : "es");
}

static void add_bisection(json_t *row, GString *text, const WlTopology *topology)
{
    gboolean is_exact = FALSE;
    WlRate rate = wl_topology_bisection(topology, &is_exact);
    double share = rate / wl_topology_half_rate(topology);
    wl_row_set_number(row, "bisection_MBps",
                      isfinite(rate) && rate > 0 ? megabytes_a_second(rate) : rate);
    wl_row_set_number(row, "bisection_share", share);
    wl_row_set_text(row, "bisection_is", isnan(rate) ? NULL : is_exact ? "exact" : "upper bound");
    g_autofree char *amount =
        isnan(rate) ? g_strdup("not known: it has no closed form, and cannot be searched")
                    : wl_quantity_format(rate, WL_QUANTITY_RATE);
    g_string_append_printf(text, "bisection  %s%s", is_exact || isnan(rate) ? "" : "at most ",
                           amount);
    if (isfinite(share))
        g_string_append_printf(text, " each way, %.3g%% of a non-blocking fabric's", 100 * share);
    g_string_append_c(text, '\n');
}

static void add_costs(json_t *row, GString *text, const WlCluster *cluster)
{
    WlBill bill = wl_bill(cluster, cluster->topology->nodes);
    double usd = 0, watts = 0;
    for (const WlItem *item = bill.items; item < bill.items + bill.length; item++) {
        if (!g_str_has_prefix(item->key, "fabric."))
            continue;
        usd += item->count * item->each.usd;
        watts += item->count * item->each.watts;
    }
    wl_row_set_number(row, "fabric_price_usd", round(usd * 100) / 100);
    wl_row_set_number(row, "fabric_power_w", round(watts * 100) / 100);
    g_autofree char *price = isnan(usd) ? g_strdup("unknown price")
                                        : wl_row_format(row, "fabric_price_usd", WL_CELL_DOLLARS);
    g_autofree char *power = isnan(watts) ? g_strdup("unknown power") : wl_power_format(watts);
    g_string_append_printf(text, "cost       %s and %s, for the switches and cables\n", price,
                           power);
}

static void add_damage(json_t *row, GString *text, const WlTopology *topology)
{
    WlDamageCounts counts = wl_damage_counts(topology);
    wl_row_set_count(row, "failed_links", counts.removed_cables);
    wl_row_set_count(row, "failed_switches", counts.removed_switches);
    wl_row_set_count(row, "slowed_links", counts.slowed_cables);
    wl_row_set_count(row, "slowed_switches", counts.slowed_switches);
    if (counts.removed_cables)
        g_string_append_printf(text, "removed    switches: %u, cables: %u\n",
                               counts.removed_switches, counts.removed_cables);
    if (counts.slowed_cables)
        g_string_append_printf(text, "slowed     switches: %u, cables: %u, to %g%%\n",
                               counts.slowed_switches, counts.slowed_cables,
                               100 * topology->system->fabric.slowed_speed);
}

static void add_tiers(json_t *row, GString *text, const WlTopology *topology)
{
    static const WlColumn columns[] = {
        {"tier", "tier", WL_CELL_TEXT},
        {"links", "links", WL_CELL_COUNT},
        {"bandwidth_MBps", "bandwidth of all, each way", WL_CELL_MEGABYTES_A_SECOND},
    };
    guint32 counts[WL_MOST_TIERS] = {0};
    WlRate rates[WL_MOST_TIERS] = {0};
    for (guint32 link = 0; link < topology->links; link += 2) {
        if (wl_cable_is_copy(topology, link / 2))
            continue;
        WlRate rate = 0;
        WlTime latency = 0;
        topology->describe(topology, link, &rate, &latency);
        guint32 tier = wl_topology_tier(topology, link);
        counts[tier]++;
        rates[tier] += wl_topology_is_live(topology, link) ? rate : 0;
    }
    json_t *tiers = json_array();
    for (guint32 tier = 0; tier < topology->tier_count; tier++) {
        if (!counts[tier])
            continue;
        json_t *entry = json_object();
        wl_row_set_text(entry, "tier", topology->tier_names[tier]);
        wl_row_set_count(entry, "links", counts[tier]);
        wl_row_set_number(entry, "bandwidth_MBps", megabytes_a_second(rates[tier]));
        json_array_append_new(tiers, entry);
    }
    json_object_set_new(row, "tiers", tiers);
    append_table(text, tiers, columns, G_N_ELEMENTS(columns));
}

static void add_groups(json_t *row, GString *text, const WlTopology *topology)
{
    static const WlColumn columns[] = {
        {"name", "group", WL_CELL_TEXT},
        {"first", "first node", WL_CELL_COUNT},
        {"count", "nodes", WL_CELL_COUNT},
        {"cores", "cores", WL_CELL_COUNT},
        {"speed", "speed", WL_CELL_DECIMAL},
        {"bandwidth_MBps", "cables", WL_CELL_MEGABYTES_A_SECOND},
    };
    const WlSystem *system = topology->system;
    const WlNodeGroups *groups = &system->node.groups;
    if (!groups->count)
        return;
    json_t *list = json_array();
    for (const WlNodeGroup *group = groups->each; group < groups->each + groups->count; group++) {
        json_t *entry = json_object();
        wl_row_set_text(entry, "name", group->name);
        wl_row_set_count(entry, "first", group->first);
        wl_row_set_count(entry, "count", wl_node_group_among(group, topology->nodes));
        wl_row_set_count(entry, "cores", group->cores ? group->cores : system->node.cores);
        wl_row_set_number(entry, "speed", group->speed);
        wl_row_set_number(entry, "bandwidth_MBps",
                          megabytes_a_second(group->bandwidth > 0 && !system->management
                                                 ? group->bandwidth
                                                 : system->fabric.link.bandwidth));
        json_array_append_new(list, entry);
    }
    json_object_set_new(row, "node_groups", list);
    append_table(text, list, columns, G_N_ELEMENTS(columns));
}

void wl_topology_add_survey(json_t *row, GString *text, const WlCluster *cluster)
{
    const WlTopology *topology = cluster->topology;
    wl_row_set_text(row, "routing", wl_routing_name(topology->routing));
    g_string_append_printf(text, "\nrouting    %s\n", wl_routing_name(topology->routing));
    add_diameter(row, text, cluster->topology);
    add_bisection(row, text, topology);
    add_costs(row, text, cluster);
    add_damage(row, text, topology);
    add_tiers(row, text, topology);
    add_groups(row, text, topology);
}

void wl_topology_list_cables(json_t *row, GString *text, const WlTopology *topology)
{
    static const WlColumn columns[] = {
        {"name", "cable", WL_CELL_TEXT},
        {"tier", "tier", WL_CELL_TEXT},
        {"bandwidth_MBps", "bandwidth", WL_CELL_MEGABYTES_A_SECOND},
        {"state", "state", WL_CELL_TEXT},
    };
    json_t *cables = json_array();
    for (guint32 link = 0; link < topology->links; link += 2) {
        if (wl_cable_is_copy(topology, link / 2))
            continue;
        WlRate rate = 0;
        WlTime latency = 0;
        topology->describe(topology, link, &rate, &latency);
        double speed = wl_damage_speed(topology, link);
        g_autofree char *name = topology->name(topology, link);
        json_t *entry = json_object();
        wl_row_set_text(entry, "name", name);
        wl_row_set_text(entry, "tier", topology->tier_names[wl_topology_tier(topology, link)]);
        wl_row_set_number(entry, "bandwidth_MBps", speed > 0 ? megabytes_a_second(rate) : 0);
        wl_row_set_text(entry, "state", speed == 1 ? "up" : speed > 0 ? "slowed" : "removed");
        json_array_append_new(cables, entry);
    }
    json_object_set_new(row, "cables", cables);
    append_table(text, cables, columns, G_N_ELEMENTS(columns));
}

void wl_row_set_system_counts(json_t *row, const WlCluster *cluster)
{
    const WlTopology *topology = cluster->topology;
    const WlNode *node = &cluster->system->node;
    wl_row_set_text(row, "topology", topology->summary);
    wl_row_set_count(row, "nodes", topology->nodes);
    wl_row_set_count(row, "switches", topology->switches);
    wl_row_set_count(row, "links", wl_topology_count_cables(topology));
    wl_row_set_count(row, "sockets", node->sockets);
    wl_row_set_count(row, "cores", node->cores);
    wl_row_set_count(row, "nics", node->nic.cards);
    wl_row_set_count(row, "accelerators", node->accelerator.count);
}
