/* The read-only description of a machine, at no particular size. The files *_settings.c document
 * each field. A WlCluster lays it out for a job. */
#pragma once
#include "base/settings.h"
#include "base/units.h"
#include "system/accelerator.h"
#include "system/caches.h"
#include "system/congestion.h"
#include "system/library.h"
#include "system/nic.h"
#include "system/node_groups.h"
#include "system/price.h"
#include "system/wiring.h"

typedef struct {
    const char *model;
    guint32 cores;
    double speed;
    double flops;
    WlRate memory_bandwidth;
    WlRate copy_bandwidth;
    WlRate reduce_bandwidth;
    WlBytes cache;
    WlRate compute_traffic;
} WlCpu;

typedef struct {
    const char *model;
    WlTime system_call, context_switch, wake_up, interrupt, time_slice, migration;
    WlTime page_pin;
    WlTime socket_check;
    WlTime loopback_send, loopback_receive, loopback_crossing;
} WlKernel;

typedef struct WlNodeGraph WlNodeGraph;

typedef struct {
    WlCpu cpu;
    WlCaches caches;
    WlKernel kernel;
    const char *speeds;
    const WlConfig *listed_groups;
    WlNodeGroups groups; /* derived */
    guint32 sockets;
    guint32 cores;
    WlTime bus_latency;
    WlWiring wiring;
    WlNodeGraph *graph; /* derived; see node.h */
    WlBus bus;          /* derived: the first NIC's slot */
    WlNic nic;
    WlAccelerator accelerator;
} WlNode;

typedef struct {
    const char *model;
    WlRate bandwidth;
    WlTime latency;
    WlBytes mtu;
    WlBytes header;
    WlBytes framing;
} WlLink;

enum { WL_CUT_THROUGH, WL_STORE_AND_FORWARD };

typedef struct {
    const char *model;
    guint32 ports; /* 0: as many as the job needs */
    WlTime latency;
    WlRate port_bandwidth;
    int forwarding;
    gboolean reduces;
    WlTime reduce_latency;
} WlSwitch;

enum {
    WL_ROUTE_AUTO,
    WL_ROUTE_D_MOD_K,
    WL_ROUTE_ECMP,
    WL_ROUTE_DIMENSION_ORDER,
    WL_ROUTE_MINIMAL,
    WL_ROUTE_SPRAY, /* from here on, packets choose routes one by one */
    WL_ROUTE_VALIANT,
    WL_ROUTE_ADAPTIVE,
};

typedef struct {
    const char *links, *switches;
} WlFaults;

typedef struct {
    const char *topology;
    guint32 nodes;      /* 0: as many as the job needs */
    guint32 leaf_ports; /* 0: from the switch's ports */
    double oversubscription;
    double rate_lag;
    guint32 levels, planes, group_switches, trunk; /* 0: auto */
    const char *dimensions;
    WlFaults failed, slowed;
    double slowed_speed;
    guint32 fault_seed;
    const char *routing_name;
    const struct WlShape *shape; /* derived, as is `routing`, which is never auto */
    int routing;
    const char *management;
    const WlConfig *hosts;
    const WlConfig *links;
    WlLink link;
    WlSwitch switches;
    WlCongestion congestion;
} WlFabric;

typedef struct WlSystem WlSystem;
struct WlSystem {
    WlSettings *settings;
    WlSystem *management; /* whose parts it borrows, if it uses that network */
    GArray *speeds;       /* double; see node.speeds */
    WlNode node;
    WlFabric fabric;
    WlLibrary mpi;
    WlPrices prices;
    struct {
        const WlConfig *fitted, *parameters; /* see study/fitted.h and study/calibrate/draws.h */
        double residual;
    } calibration;
};

const WlSettingTable *wl_system_table(void);

/* Builds a system from a copy of the settings. Warns of the user's settings that have no effect
 * on this kind of system. */
WlSystem *wl_system_new(const WlSettings *settings, GPtrArray *warnings, GError **error);
void wl_system_free(WlSystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSystem, wl_system_free)

static inline gboolean wl_system_uses_tcp(const WlSystem *system)
{
    return system->node.nic.transport == WL_NIC_TCP || system->mpi.transport == WL_TRANSPORT_TCP;
}

/* Whether each rank has a thread that spins beside it: for progress, or for its sockets. */
static inline gboolean wl_system_has_helper_threads(const WlSystem *system)
{
    return system->mpi.progress.mode == WL_PROGRESS_THREAD ||
           (wl_system_uses_tcp(system) && system->mpi.tcp.polling == WL_POLL_IN_THREAD);
}

/* Of a node's cores, those that the job may use. */
static inline guint32 wl_system_usable_cores(const WlSystem *system)
{
    return system->mpi.cores ? MIN(system->mpi.cores, system->node.cores) : system->node.cores;
}

/* A node's cores, which its group may set, and those of them that the job may use. */
static inline guint32 wl_system_node_cores(const WlSystem *system, guint32 node)
{
    const WlNodeGroup *group = wl_node_group_of(&system->node.groups, node);
    return group && group->cores ? group->cores : system->node.cores;
}

static inline guint32 wl_system_usable_cores_of(const WlSystem *system, guint32 node)
{
    guint32 cores = wl_system_node_cores(system, node);
    return system->mpi.cores ? MIN(system->mpi.cores, cores) : cores;
}

static inline double wl_system_node_speed(const WlSystem *system, guint32 node)
{
    const WlNodeGroup *group = wl_node_group_of(&system->node.groups, node);
    return g_array_index(system->speeds, double, node % system->speeds->len) *
           (group ? group->speed : 1);
}

/* The most bytes of a message that one packet carries. */
static inline WlBytes wl_link_payload(const WlLink *link)
{
    return link->mtu - link->header;
}

/* How many packets carry that many bytes; at least one. */
static inline gint64 wl_link_packets(const WlLink *link, WlBytes bytes)
{
    return bytes <= wl_link_payload(link) ? 1 : (bytes - 1) / wl_link_payload(link) + 1;
}
