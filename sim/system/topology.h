/* The fabric's cables and switches, and the routes through them.
 *
 * A port is one NIC's place on the fabric: node * NICs a node + NIC. A link is one direction of a
 * cable. A new topology is one file that fills this struct, and one row in topology.c. */
#pragma once
#include "system/system.h"

#define WL_LONGEST_ROUTE 60

typedef struct WlTopology WlTopology;

struct WlTopology {
    guint32 nodes;
    guint32 switches;
    guint32 cables;
    guint32 links;
    char *summary; /* for people */
    guint64 seed;  /* of hashed routes */

    void (*describe)(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency);

    /* Writes the links from one node's port to another's, and returns how many. A switch stands
     * between each two. May fill a cache, so a topology belongs to one thread. */
    guint32 (*route)(WlTopology *topology, guint32 from, guint32 to, guint32 *links);

    /* For people. */
    char *(*name)(const WlTopology *topology, guint32 link);

    void (*clear)(WlTopology *topology); /* may be NULL */
};

gboolean wl_topology_check_name(const char *name, GError **error);

/* A topology with room for a job of that many nodes. It borrows the system. */
WlTopology *wl_topology_new(const WlSystem *system, guint32 nodes, GPtrArray *warnings,
                            GError **error);
void wl_topology_free(WlTopology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlTopology, wl_topology_free)

/* A number for choosing among a pair of ports' equal routes, as fabric.routing says. */
guint32 wl_topology_spread(const WlTopology *topology, const WlFabric *fabric, guint32 from,
                           guint32 to);

/* The name of link 2p, which leaves port p, or 2p + 1, which enters it. */
char *wl_topology_name_port_link(const WlSystem *system, guint32 link, const char *far_end);

/* Each takes wl_topology_new()'s arguments. */
typedef WlTopology *WlTopologyBuilder(const WlSystem *, guint32, GPtrArray *, GError **);
WlTopologyBuilder wl_single_switch_new, wl_fat_tree_new, wl_graph_topology_new;
