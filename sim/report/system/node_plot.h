/* Draws a node: each socket's tree from left to right, the sockets' links on the left, and the
 * accelerators' peer links on the right. A link is the thicker the faster it is. */
#pragma once
#include "report/plot/canvas.h"
#include "system/system.h"

WlPicture wl_node_plot(const WlSystem *system, const char *name);
