/* How long a load's messages and copies take, and so how often the sources of traffic.h send. */
#pragma once
#include "node/load.h"
#include "system/system.h"

/* Picoseconds that a message takes on one link, with its headers; 0 if under a nanosecond. */
double wl_traffic_link_time(const WlSystem *system, WlBytes payload);

/* Picoseconds that a message of the load takes on one link, and the slowest copy; 0 if the
 * load has none, or the system does not limit it. */
double wl_traffic_message_time(const WlLoad *load, const WlSystem *system);
double wl_traffic_copy_time(const WlLoad *load, const WlSystem *system);

/* As for wl_load_period(). */
WlTime wl_traffic_period(const WlLoad *load, const WlSystem *system);

/* The mean picoseconds between the bursts of a job of so many nodes; 0 if nothing limits them. */
double wl_traffic_interval(const WlLoad *load, const WlSystem *system, guint32 job_nodes);

/* A node's accelerators, or without any, a device that is supposed in each NIC's slot. */
guint32 wl_traffic_copiers(const WlNode *node);
guint32 wl_traffic_copier_vertex(const WlNode *node, guint32 copier);

/* Picoseconds of one's copy. A parallel bus carries a copy each way in that time. */
double wl_traffic_copier_time(const WlLoad *load, const WlNode *node, guint32 copier);
