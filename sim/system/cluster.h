/* A system laid out for one job: every shared resource numbered, and the paths across them.
 *
 * Resources with no limit are left off paths. */
#pragma once
#include "system/node_graph.h"
#include "system/topology.h"

typedef enum {
    WL_VIA_FABRIC,   /* memory -> NIC -> link ... link -> NIC -> memory, to another port */
    WL_VIA_MEMORY,   /* a copy inside the node: shared memory, or to or from an accelerator */
    WL_VIA_ADAPTER,  /* memory -> NIC -> memory: the NIC loops it back */
    WL_VIA_SLOT_OUT, /* memory -> a device that shares the NIC's slot */
    WL_VIA_SLOT_IN,  /* that device -> memory */
    /* A core's own traffic with `from_memory`, at no more than the rate of that work; `to` is the
     * core. */
    WL_VIA_COMPUTE,
    WL_VIA_COPY,
    WL_VIA_REDUCE,
} WlVia;

/* Names a path. */
typedef struct {
    guint32 from, to;              /* ports (see topology.h), which also say which nodes */
    guint8 via;                    /* WlVia */
    guint8 from_memory, to_memory; /* of those nodes; see node.h */
} WlWay;

typedef struct {
    guint32 resource;
    double weight; /* the resource's bytes used for each byte on the wire */
} WlHop;

#define WL_LONGEST_PATH (WL_LONGEST_ROUTE + 2 * WL_MOST_NODE_HOPS)

typedef struct {
    guint32 length;
    WlTime latency; /* of the first bit, from memory to memory */
    double cost;    /* picoseconds a byte at the slowest resource */
    WlHop hops[WL_LONGEST_PATH];
    guint8 is_aside[WL_LONGEST_PATH]; /* by hop, of a packet's path: as for a WlNodeHop */
} WlPath;

typedef struct WlRouteTimes WlRouteTimes;

typedef struct {
    const WlSystem *system;
    WlTopology *topology;
    GPtrArray *warnings; /* that it was made with; its networks add to them */
    guint32 nodes;       /* the job's, which are the fabric's first */
    guint32 ports;
    guint32 resources;
    guint32 first_link;
    guint32 cores;    /* of each node, numbered after the resources; see wl_cluster_add_cores() */
    double *costs;    /* see wl_cluster_list_costs() */
    double link_cost; /* where all links have the same; else 0 */
    WlTime link_latency;    /* likewise */
    WlTime *link_latencies; /* NULL where they do; see wl_cluster_link_latency() */
    double payload_share;   /* of a full packet */
    double lane_share;      /* of a long transfer, on one of the lanes of a port that is split */
    const WlNodeGraph *graph;
    const WlNodeRoute *node_routes;  /* all the graph's */
    guint32 first_read, first_write; /* among those */
    WlRouteTimes *times;             /* by the graph's route */
    gboolean has_far_memories;       /* from some NIC, by more than node.bus.latency */
    guint32 node_resources;          /* in each node; the nodes' come first, and then the links */
    struct {
        guint32 from, to, count;
        guint32 links[WL_LONGEST_ROUTE];
    } latest; /* route through the fabric */
} WlCluster;

/* Borrows the system. Like its topology, a cluster belongs to one thread. */
WlCluster *wl_cluster_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                          GError **error);
void wl_cluster_free(WlCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlCluster, wl_cluster_free)

/* Lets paths begin at that many cores of each node. */
void wl_cluster_add_cores(WlCluster *cluster, guint32 cores);

/* The resources, and the cores after them. */
static inline guint32 wl_cluster_shared(const WlCluster *cluster)
{
    return cluster->resources + cluster->nodes * cluster->cores;
}

/* Picoseconds a byte; 0 for no limit. */
static inline double wl_cluster_cost(const WlCluster *cluster, guint32 resource)
{
    if (cluster->costs)
        return cluster->costs[resource];
    if (resource < cluster->first_link)
        return wl_node_resource(cluster->graph, resource / cluster->nodes)->cost;
    return resource < cluster->resources ? cluster->link_cost : 1;
}

/* Puts those in `costs`, which is NULL until then if all links are alike. A model that shares no
 * resources saves 80 bytes a node by that. */
void wl_cluster_list_costs(WlCluster *cluster);

static inline WlTime wl_cluster_link_latency(const WlCluster *cluster, guint32 link)
{
    return cluster->link_latencies ? cluster->link_latencies[link] : cluster->link_latency;
}

/* The path of a long transfer. For many transfers, route.h is quicker. */
void wl_cluster_path(WlCluster *cluster, WlWay way, WlPath *path);

/* The path of one transfer of `bytes`, which are `wire` with the fabric's headers. Its weights and
 * its cost are the picoseconds that the whole transfer takes, with each bus's packets counted
 * exactly. Its other figures are not set. */
void wl_cluster_packet_path(WlCluster *cluster, WlWay way, WlBytes bytes, WlBytes wire,
                            WlPath *path);

/* What a NIC's read of a payload that is not inline takes beyond a read from its own socket through
 * a root port, which the caller has counted: twice the further delay. */
WlTime wl_cluster_far_fetch(WlCluster *cluster, WlWay way, WlBytes payload);

/* The first of the slowest resources on a path, or 0 if it has none. */
guint32 wl_cluster_slowest(const WlCluster *cluster, const WlPath *path);

/* Whether it is a copy to or from an accelerator's memory, and so no message. */
static inline gboolean wl_way_is_device_copy(const WlCluster *cluster, WlWay way)
{
    return way.via == WL_VIA_MEMORY &&
           MAX(way.from_memory, way.to_memory) >= cluster->system->node.sockets;
}

/* The first are a node's: the kinds of its edges, and its PCIe switches. */
typedef enum {
    WL_LEG_BUS = WL_EDGE_BUS,
    WL_LEG_SOCKETS = WL_EDGE_SOCKETS,
    WL_LEG_HOST_LINK = WL_EDGE_HOST,
    WL_LEG_PEER_LINK = WL_EDGE_PEER,
    WL_LEG_BUS_SWITCH = WL_DELAY_SWITCHES,
    WL_LEG_MEMORY,
    WL_LEG_NIC,
    WL_LEG_LINK,
    WL_LEG_SWITCH
} WlLegKind;

typedef struct {
    WlLegKind kind;
    guint32 resource; /* of a link */
    WlTime delay;
} WlLeg;

/* The WlLegs of a path, in order. Their delays add up to its latency. */
GArray *wl_cluster_legs(WlCluster *cluster, WlWay way);

/* The price of that many nodes with their share of the fabric; NAN if a part's is unknown. */
double wl_cluster_price(const WlCluster *cluster, guint32 nodes);

/* A resource's name, for people. */
char *wl_cluster_name(const WlCluster *cluster, guint32 resource);
