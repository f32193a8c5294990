#include "study/fabric_report.h"

#include <math.h>

enum { FEWEST_NODES_FOR_PAGE = 3, MOST_NODES_FOR_PAGE = 4096 };

void wl_stage_watch_fabric(WlStage *stage)
{
    const WlRun *run = stage->run;
    const WlCluster *cluster = stage->cluster;
    if (!cluster || run->fabric == WL_FABRIC_UNASKED)
        return;
    gboolean suits_page = cluster->nodes >= FEWEST_NODES_FOR_PAGE &&
                          cluster->nodes <= MOST_NODES_FOR_PAGE && wl_run_shares_links(run);
    if (run->fabric == WL_FABRIC_ASKED || suits_page)
        stage->usage = wl_usage_new(cluster->topology->links, run->system->node.nic.count);
}

void wl_result_add_tail(WlResult *result, const char *name, const WlTail *tail)
{
    WlFabricFigures *fabric = &result->fabric;
    if (!(tail->times[WL_TAIL_POINTS - 1] > 0))
        return;
    g_assert(fabric->tail_count < WL_MOST_TAILS);
    g_strlcpy(fabric->tails[fabric->tail_count].name, name, sizeof fabric->tails->name);
    fabric->tails[fabric->tail_count++].tail = *tail;
}

/* Whether each of the tier's cables joins a lower level of vertices to a higher one. */
static void find_layered_tiers(const WlTopology *topology, gboolean *is_layered)
{
    guint32 top_of_lower[WL_MOST_TIERS] = {0};
    guint32 bottom_of_upper[WL_MOST_TIERS];
    memset(bottom_of_upper, 0xff, sizeof bottom_of_upper);
    for (guint32 link = 0; link < topology->links; link += 2) {
        guint32 tier = wl_topology_tier(topology, link);
        guint32 from = 0;
        guint32 to = 0;
        wl_topology_ends(topology, link, &from, &to);
        top_of_lower[tier] = MAX(top_of_lower[tier], MIN(from, to));
        bottom_of_upper[tier] = MIN(bottom_of_upper[tier], MAX(from, to));
    }
    for (guint32 tier = 0; tier < topology->tier_count; tier++)
        is_layered[tier] = top_of_lower[tier] < bottom_of_upper[tier];
}

/* Sets the place in the list of each of the topology's tiers, or of its links up. */
static GArray *list_tiers(const WlTopology *topology, const gboolean *is_layered, guint32 *places)
{
    GArray *tiers = g_array_new(FALSE, TRUE, sizeof(WlTierFigures));
    for (guint32 tier = 0; tier < topology->tier_count; tier++) {
        places[tier] = tiers->len;
        g_array_set_size(tiers, tiers->len + (is_layered[tier] ? 2 : 1));
        for (guint32 i = places[tier]; i < tiers->len; i++) {
            WlTierFigures *own = &g_array_index(tiers, WlTierFigures, i);
            const char *way = i == places[tier] ? ", up" : ", down";
            g_snprintf(own->name, sizeof own->name, "%s%s", topology->tier_names[tier],
                       is_layered[tier] ? way : "");
        }
    }
    return tiers;
}

static WlLinkFigures measure_link(const WlStage *stage, guint32 link, double scale)
{
    const WlUsage *usage = stage->usage;
    double span = (double)MAX(usage->ended - usage->began, 1);
    double bytes = scale * usage->bytes[link];
    double busy = bytes * wl_cluster_cost(stage->cluster, stage->cluster->first_link + link) / span;
    WlLinkFigures figures = {0, bytes, MIN(busy, 1), NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (!usage->counts)
        return figures;
    const WlLinkCounts *counts = &usage->counts[link];
    figures.packets = (double)counts->packets;
    figures.wait = counts->waited / MAX(figures.packets, 1);
    figures.blocked = MIN(scale * (double)counts->blocked / span, 1);
    figures.most_queued = (double)counts->most_queued;
    figures.drops = counts->drops;
    figures.pauses = counts->pauses;
    figures.marks = counts->marks;
    return figures;
}

/* Leaves sums where the tier is to have means. */
static void add_to_tier(WlTierFigures *tier, const WlLinkFigures *link)
{
    WlLinkFigures *sum = &tier->figures;
    if (tier->links++ == 0 && isnan(link->packets))
        sum->blocked = sum->most_queued = NAN;
    tier->used += link->bytes > 0;
    tier->highest = MAX(tier->highest, link->utilisation);
    sum->bytes += link->bytes;
    sum->utilisation += link->utilisation;
    sum->wait += link->wait * link->packets;
    sum->blocked = fmax(sum->blocked, link->blocked);
    sum->most_queued = fmax(sum->most_queued, link->most_queued);
    sum->packets += link->packets;
    sum->drops += link->drops;
    sum->pauses += link->pauses;
    sum->marks += link->marks;
}

/* Sets the topology's number for each link of the report. */
static void measure_links(const WlStage *stage, double scale, WlFabricFigures *fabric,
                          guint32 *numbers)
{
    const WlTopology *topology = stage->cluster->topology;
    gboolean is_layered[WL_MOST_TIERS];
    guint32 places[WL_MOST_TIERS];
    find_layered_tiers(topology, is_layered);
    fabric->tiers = list_tiers(topology, is_layered, places);
    fabric->links = g_array_new(FALSE, FALSE, sizeof(WlNamedLink));
    for (guint32 link = 0; link < topology->links; link++) {
        if (!wl_topology_is_live(topology, link))
            continue;
        guint32 tier = wl_topology_tier(topology, link);
        guint32 from = 0;
        guint32 to = 0;
        wl_topology_ends(topology, link, &from, &to);
        WlNamedLink named = {.figures = measure_link(stage, link, scale)};
        g_autofree char *name = topology->name(topology, link);
        g_strlcpy(named.name, name, sizeof named.name);
        named.figures.tier = places[tier] + (is_layered[tier] && to < from);
        add_to_tier(&g_array_index(fabric->tiers, WlTierFigures, named.figures.tier),
                    &named.figures);
        numbers[fabric->links->len] = link;
        g_array_append_val(fabric->links, named);
    }
    for (guint i = 0; i < fabric->tiers->len; i++) {
        WlTierFigures *tier = &g_array_index(fabric->tiers, WlTierFigures, i);
        tier->figures.utilisation /= MAX(tier->used, 1);
        tier->figures.wait /= fmax(tier->figures.packets, 1);
    }
}

/* Takes the largest of the amounts out of them. Returns its place, and sets its share. */
static guint32 take_largest(double *amounts, guint32 count, double total, double *share)
{
    guint32 largest = 0;
    for (guint32 i = 1; i < count; i++)
        largest = amounts[i] > amounts[largest] ? i : largest;
    *share = amounts[largest] / total;
    amounts[largest] = 0;
    return largest;
}

static WlEnds find_ends(const WlStage *stage, guint32 link, gboolean receivers)
{
    const GArray *shares = stage->usage->shares;
    guint32 nodes = stage->cluster->nodes;
    g_autofree double *bytes = g_new0(double, nodes);
    WlEnds ends = {0};
    for (guint i = 0; i < shares->len; i++) {
        const WlLinkShare *share = &g_array_index(shares, WlLinkShare, i);
        if (share->link != link || share->receives != receivers)
            continue;
        ends.count += bytes[share->node] == 0 && share->bytes > 0;
        bytes[share->node] += share->bytes;
    }
    for (gsize i = 0; i < WL_MAIN_USERS; i++)
        ends.nodes[i] = take_largest(bytes, nodes, stage->usage->bytes[link], &ends.shares[i]);
    return ends;
}

static void find_jobs(const WlUsage *usage, guint32 link, WlHotLink *hot)
{
    double bytes[WL_MOST_CLIENTS] = {0};
    for (guint i = 0; i < usage->shares->len; i++) {
        const WlLinkShare *share = &g_array_index(usage->shares, WlLinkShare, i);
        if (share->link == link && share->receives)
            bytes[share->client] += share->bytes;
    }
    for (gsize i = 0; i < WL_MAIN_USERS; i++) {
        guint32 client =
            take_largest(bytes, WL_MOST_CLIENTS, usage->bytes[link], &hot->jobs[i].share);
        const char *name = client < usage->names->len ? usage->names->pdata[client] : NULL;
        gsize length = name ? strlen(name) : 0;
        gsize cut = length - MIN(length, sizeof hot->jobs->name - 1); /* a path's end says most */
        g_strlcpy(hot->jobs[i].name, name ? name + cut : "load", sizeof hot->jobs->name);
    }
}

static void find_hot_links(const WlStage *stage, WlFabricFigures *fabric, const guint32 *numbers)
{
    guint32 count = fabric->links->len;
    g_autofree double *heat = g_new(double, count);
    for (guint32 i = 0; i < count; i++)
        heat[i] = g_array_index(fabric->links, WlNamedLink, i).figures.utilisation;
    while (count && fabric->hot_count < WL_HOT_LINKS) {
        double utilisation = 0;
        guint32 place = take_largest(heat, count, 1, &utilisation);
        if (utilisation == 0)
            return;
        WlHotLink *hot = &fabric->hot[fabric->hot_count++];
        hot->link = place;
        hot->senders = find_ends(stage, numbers[place], FALSE);
        hot->receivers = find_ends(stage, numbers[place], TRUE);
        find_jobs(stage->usage, numbers[place], hot);
    }
}

void wl_stage_report_fabric(const WlStage *stage, double scale, WlResult *result)
{
    if (!stage->usage)
        return;
    g_autofree guint32 *numbers = g_new0(guint32, stage->usage->links);
    g_clear_pointer(&result->fabric.tiers, g_array_unref);
    g_clear_pointer(&result->fabric.links, g_array_unref);
    result->fabric.hot_count = 0;
    result->fabric.span = stage->usage->ended - stage->usage->began;
    measure_links(stage, scale, &result->fabric, numbers);
    find_hot_links(stage, &result->fabric, numbers);
}

void wl_stage_report_job(const WlStage *stage, const WlTally *tally, double scale, WlResult *result)
{
    if (!stage->usage)
        return;
    WlTail tail = wl_tail_of(tally->latencies);
    wl_stage_report_fabric(stage, scale, result);
    wl_result_add_tail(result, "messages", &tail);
}
