#include "system/credits.h"

#include "base/warnings.h"

enum { LEAST_CHOSEN_BUFFER = 64 * 1024 };

#define NOTABLE_SHARE 0.05 /* of a run's time */

static double round_trip(const WlSystem *system, WlTime latency)
{
    return (double)(2 * latency + system->fabric.switches.latency);
}

WlBytes wl_buffer_for_cable(const WlSystem *system, WlRate bandwidth, WlTime latency)
{
    const WlLink *link = &system->fabric.link;
    double loop = round_trip(system, latency) * MIN(bandwidth, 1e12) / (double)WL_SECOND;
    return MAX(LEAST_CHOSEN_BUFFER,
               (WlBytes)MIN(2 * loop, 1 << 29) + 4 * (link->mtu + link->framing));
}

static gboolean has_credits(const WlSystem *system)
{
    return system->fabric.congestion.link.flow_control == WL_FLOW_CONTROL_CREDITS;
}

static gboolean is_buffer_left_open(const WlSystem *system)
{
    const char *key = "fabric.switch.buffer";
    const WlSystem *owner = system->management ? system->management : system;
    const WlConfig *value = wl_settings_value(owner->settings, key);
    WlBytes given = 0;
    if (value)
        wl_setting_parse(wl_setting_find(wl_system_table(), key), value->text, &given, NULL);
    return given != system->fabric.congestion.switches.buffer;
}

/* The first stands for all if they are alike. */
static guint32 count_unlike_links(const WlCluster *cluster)
{
    guint32 links = cluster->topology->links;
    return cluster->link_cost > 0 && !cluster->link_latencies ? MIN(links, 1) : links;
}

WlBytes wl_cluster_buffer(const WlCluster *cluster)
{
    const WlSystem *system = cluster->system;
    WlBytes buffer = system->fabric.congestion.switches.buffer;
    if (!has_credits(system) || !is_buffer_left_open(system))
        return buffer;
    for (guint32 link = 0; link < count_unlike_links(cluster); link++) {
        WlRate bandwidth = 0;
        WlTime latency = 0;
        cluster->topology->describe(cluster->topology, link, &bandwidth, &latency);
        WlBytes needed = wl_buffer_for_cable(system, bandwidth, latency);
        buffer = MAX(buffer, needed);
    }
    return buffer;
}

/* The picoseconds that credits add to each byte on a link; not above 0 if they are no limit. */
static double added_cost(const WlCluster *cluster, guint32 link)
{
    const WlSystem *system = cluster->system;
    return round_trip(system, wl_cluster_link_latency(cluster, link)) /
               (double)system->fabric.congestion.switches.buffer -
           wl_cluster_cost(cluster, cluster->first_link + link);
}

gboolean wl_credits_may_limit(const WlCluster *cluster)
{
    for (guint32 link = 0; has_credits(cluster->system) && link < count_unlike_links(cluster);
         link++)
        if (added_cost(cluster, link) > 0)
            return !is_buffer_left_open(cluster->system);
    return FALSE;
}

void wl_warn_of_short_credits(const WlCluster *cluster, const double *carried, WlTime time)
{
    for (guint32 link = 0; link < cluster->topology->links; link++) {
        if (carried[cluster->first_link + link] * added_cost(cluster, link) >
            NOTABLE_SHARE * (double)time) {
            wl_warn(cluster->warnings,
                    "a cable's round trip holds more than fabric.switch.buffer, so credits may "
                    "keep it far below its rate, which only --model packet shows");
            return;
        }
    }
}
