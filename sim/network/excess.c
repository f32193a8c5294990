#include "network/excess.h"

#include "base/warnings.h"

/* A run can end while its last eager messages are still on their way. */
#define SLACK 1.05

double wl_way_weight(WlCluster *cluster, WlWay way, guint32 resource)
{
    WlPath path;
    wl_cluster_path(cluster, way, &path);
    double weight = 0;
    for (guint32 i = 0; i < path.length; i++)
        weight += path.hops[i].resource == resource ? path.hops[i].weight : 0;
    return weight;
}

void wl_warn_of_excess(const WlCluster *cluster, const double *carried, WlTime time)
{
    guint32 busiest = wl_busiest_resource(cluster, carried);
    if (!(carried[busiest] * wl_cluster_cost(cluster, busiest) > SLACK * (double)time))
        return;
    g_autofree char *name = wl_cluster_name(cluster, busiest);
    wl_warn(cluster->warnings,
            "--model loggp shares only the NICs, and sent more through \"%s\" than it can carry, "
            "so its times are too short; use --model flow",
            name);
}

guint32 wl_busiest_resource(const WlCluster *cluster, const double *carried)
{
    guint32 busiest = 0;
    for (guint32 i = 1; i < cluster->resources; i++)
        if (carried[i] * wl_cluster_cost(cluster, i) >
            carried[busiest] * wl_cluster_cost(cluster, busiest))
            busiest = i;
    return busiest;
}
