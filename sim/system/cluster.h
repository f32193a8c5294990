/* A system laid out for one job: every shared resource numbered, and the paths across them.
 *
 *   memory -> slot, read -> link ... link -> slot, write -> memory      between nodes
 *   memory, counted twice                                               inside a node
 *
 * Resources with no limit are left off paths. */
#pragma once
#include "system/topology.h"

typedef struct {
    guint32 resource;
    double weight; /* the resource's bytes used for each byte on the wire */
} WlHop;

typedef struct {
    guint32 length;
    WlTime latency;         /* of the first bit, from memory to memory */
    double cost;            /* picoseconds a byte at the slowest resource */
    double forwarding_cost; /* picoseconds a byte of one packet, in store-and-forward switches */
    WlHop hops[WL_LONGEST_ROUTE + 4];
} WlPath;

typedef struct {
    const WlSystem *system;
    WlTopology *topology;
    guint32 nodes; /* the job's, which are the fabric's first */
    guint32 ports;
    guint32 resources;
    guint32 first_link;
    double *costs; /* by resource: picoseconds a byte; 0 for no limit */
    WlTime *link_latencies;
    double payload_share; /* of a full packet */
    gboolean nodes_limit; /* memories or slots have a limit */
} WlCluster;

/* Borrows the system. Like its topology, a cluster belongs to one thread. */
WlCluster *wl_cluster_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                          GError **error);
void wl_cluster_free(WlCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlCluster, wl_cluster_free)

/* The path between two ports (see topology.h). A port to itself means inside its node. */
void wl_cluster_path(WlCluster *cluster, guint32 from, guint32 to, WlPath *path);

/* The price of that many nodes with their share of the fabric; NAN if a part's is unknown. */
double wl_cluster_price(const WlCluster *cluster, guint32 nodes);

/* A resource's name, for people. */
char *wl_cluster_name(const WlCluster *cluster, guint32 resource);
