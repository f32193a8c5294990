/* Draws a fabric: a tree level by level, and a dragonfly or a grid as one group beside the cables
 * between the groups. Where there are too many switches to tell apart, a box stands for several. */
#pragma once
#include "report/plot/canvas.h"
#include "system/topology.h"

WlPicture wl_topology_plot(const WlTopology *topology, const char *name);
