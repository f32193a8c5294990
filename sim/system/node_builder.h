/* What the files that build a node's graph share. */
#pragma once
#include "base/text.h"
#include "system/node_graph.h"

typedef struct {
    const WlSystem *system;
    const WlWiring *wiring;
    WlNodeGraph *graph;
    GPtrArray *warnings;
} WlNodeBuilder;

static inline const WlMount *wl_node_mount(const WlWiring *wiring, WlVertexKind kind)
{
    return kind == WL_VERTEX_NIC ? &wiring->nic : &wiring->accelerator;
}

/* node_graph.c. Its vertices, with no edges. */
WlNodeGraph *wl_node_graph_new(const WlNode *node);

/* Splits a name such as "switch3". Returns FALSE if it is no such name. */
gboolean wl_vertex_parse(const char *name, WlVertexKind *kind, guint32 *number);

/* node_edges.c. Hangs a vertex from another. `slot` is a value that names one, or NULL for what the
 * settings give such a vertex. Returns the edge, which is valid until the next is added, or NULL.
 */
WlNodeEdge *wl_node_hang(WlNodeBuilder *builder, guint32 upper, guint32 lower, const WlConfig *slot,
                         GError **error);

/* Joins two sockets, or two ends of that many peer links. NULL if they are joined already. */
WlNodeEdge *wl_node_join(WlNodeBuilder *builder, guint32 one, guint32 other, guint32 links,
                         GError **error);

/* node_lists.c. The first raises the counts of switches to those that node.links names. */
void wl_node_count_listed(const WlConfig *links, guint32 *counts);
gboolean wl_node_add_listed(WlNodeBuilder *builder, GError **error);
gboolean wl_node_add_pairs(WlNodeBuilder *builder, GError **error);

/* node_routes.c: finds every route's edges. */
gboolean wl_node_find_routes(WlNodeGraph *graph, GError **error);

/* node_costs.c: numbers the resources, and gives every route its hops, delays and rate. */
void wl_node_cost_routes(const WlSystem *system, WlNodeGraph *graph);
