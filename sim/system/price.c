#include <math.h>

#include "system/fabric/survey.h"
#include "system/price_bill.h"

/* A catalogue's year does not date a price that the user has put in the place of its own. */
static guint32 year_of(const WlSettings *settings, const char *group, WlCost cost)
{
    g_autofree char *price = g_strconcat(group, ".price", NULL);
    g_autofree char *year = g_strconcat(group, ".price_year", NULL);
    gboolean is_stale =
        wl_settings_is_users(settings, price) && !wl_settings_is_users(settings, year);
    return is_stale || isnan(cost.usd) ? 0 : cost.year;
}

static void add(WlBill *bill, WlItem item)
{
    if (item.count <= 0)
        return;
    bill->items[bill->length++] = item;
    bill->usd += item.count * item.each.usd;
    bill->watts += item.count * item.each.watts;
}

static WlCost cost_of_host(const WlSystem *system)
{
    const WlPrices *prices = &system->prices;
    WlCost whole = prices->node;
    if (whole.usd < 0) {
        whole.usd = prices->chassis.usd + system->node.sockets * prices->cpu.usd;
        whole.year = prices->chassis.year;
    }
    if (whole.watts < 0)
        whole.watts = prices->chassis.watts + system->node.sockets * prices->cpu.watts;
    return whole;
}

static void add_host(WlBill *bill, const WlSystem *system, double nodes)
{
    const WlPrices *prices = &system->prices;
    const WlNode *node = &system->node;
    if (prices->node.usd < 0 && prices->node.watts < 0) {
        add(bill, (WlItem){"chassis", "node.chassis", NULL, nodes, prices->chassis});
        add(bill,
            (WlItem){"processor", "node.cpu", node->cpu.model, nodes * node->sockets, prices->cpu});
        return;
    }
    add(bill, (WlItem){"host", "node", node->cpu.model, nodes, cost_of_host(system)});
}

/* Returns how many of the first nodes are in groups with costs of their own. */
static guint32 add_groups(WlBill *bill, const WlSystem *system, guint32 nodes)
{
    const WlNodeGroups *groups = &system->node.groups;
    WlCost usual = cost_of_host(system);
    guint32 priced = 0;
    for (const WlNodeGroup *group = groups->each; group < groups->each + groups->count; group++) {
        WlCost own = group->cost;
        if (own.usd < 0 && own.watts < 0)
            continue;
        WlCost cost = {own.usd < 0 ? usual.usd : own.usd, 0,
                       own.watts < 0 ? usual.watts : own.watts};
        add(bill, (WlItem){"host", "node", group->name, wl_node_group_among(group, nodes), cost});
        priced += wl_node_group_among(group, nodes);
    }
    return priced;
}

static void date(WlBill *bill, const WlSettings *settings)
{
    for (WlItem *item = bill->items; item < bill->items + bill->length; item++) {
        guint32 year = item->each.year = year_of(settings, item->key, item->each);
        if (year && (!bill->first_year || year < bill->first_year))
            bill->first_year = year;
        bill->last_year = MAX(bill->last_year, year);
    }
}

/* As it was bought: a job on the management network has that network's parts in its system. */
static const char *model_of(const WlSystem *system, const char *part)
{
    const WlConfig *value = wl_settings_value(system->settings, part);
    return value ? value->text : NULL;
}

WlBill wl_bill(const WlCluster *cluster, guint32 nodes)
{
    const WlSystem *system = cluster->system;
    const WlPrices *prices = &system->prices;
    const WlNode *node = &system->node;
    const WlTopology *topology = cluster->topology;
    double share = (double)nodes / topology->nodes;
    WlBill bill = {0};
    add_host(&bill, system, nodes - add_groups(&bill, system, nodes));
    add(&bill, (WlItem){"accelerator", "node.accelerator", node->accelerator.model,
                        (double)nodes * node->accelerator.count, prices->accelerator});
    add(&bill, (WlItem){"adapter", "node.nic", model_of(system, "node.nic"),
                        (double)nodes * node->nic.cards, prices->nic});
    add(&bill, (WlItem){"cable", "fabric.link", model_of(system, "fabric.link"),
                        share * wl_topology_count_cables(topology), prices->link});
    add(&bill, (WlItem){"switch", "fabric.switch", model_of(system, "fabric.switch"),
                        share * topology->switches, prices->switches});
    date(&bill, system->settings);
    return bill;
}

double wl_cluster_price(const WlCluster *cluster, guint32 nodes)
{
    return wl_bill(cluster, nodes).usd;
}
