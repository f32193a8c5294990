/* What `show` says of a fabric and of its groups of nodes, in a row and in text. */
#pragma once
#include "report/document.h"
#include "system/cluster.h"

void wl_topology_add_survey(json_t *row, GString *text, const WlCluster *cluster);

/* Every cable, by the name that fabric.failed.links and fabric.slowed.links take. */
void wl_topology_list_cables(json_t *row, GString *text, const WlTopology *topology);

/* The fabric's summary, how many nodes, switches and cables it has, and what a node holds. */
void wl_row_set_system_counts(json_t *row, const WlCluster *cluster);
