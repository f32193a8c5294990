/* A node's graph and the paths across it, as `show` prints them. */
#pragma once
#include "report/document.h"
#include "system/cluster.h"

/* Adds `node` to the row, and the node as a tree to the text. */
void wl_node_add_tree(json_t *row, GString *text, const WlSystem *system);

/* Adds `paths` to the row, and their table to the text. An end is a memory or a NIC, such as
 * "accelerator3", or a memory of another node, "node1.socket0". One that is NULL stands for every
 * memory and NIC of the other's node; if both are, a path of each kind is chosen. */
gboolean wl_node_add_paths(json_t *row, GString *text, WlCluster *cluster, const char *from,
                           const char *to, GError **error);

/* For people: "pcie4-x16, 26.4 GB/s", "4 x NVLink, 100 GB/s". */
char *wl_node_edge_label(const WlSystem *system, const WlNodeEdge *edge);

/* For people: the part that a vertex is, such as "connectx-6"; may be empty. */
char *wl_node_vertex_label(const WlSystem *system, const WlVertex *vertex);
