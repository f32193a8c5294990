/* The description of a network adapter. nic_settings.c documents each field. */
#pragma once
#include "base/units.h"

typedef struct WlSystem WlSystem;

#define WL_MOST_PORTS 64

enum { WL_NIC_RDMA, WL_NIC_TCP };
enum { WL_DESCRIPTOR_PUSHED, WL_DESCRIPTOR_FETCHED };
enum { WL_TEAM_NONE, WL_TEAM_BY_HOSTS, WL_TEAM_BY_CONNECTION, WL_TEAM_BY_LOAD };

typedef struct {
    const char *model, *layer;
    guint32 cards, ports; /* in a node; on a card */
    guint32 count;        /* a node's ports on the fabric: cards times ports */
    int transport, descriptor, teaming;
    WlTime send_overhead;
    WlTime receive_overhead;
    WlTime packet_overhead;
    WlTime latency;
    WlTime gap;
    WlBytes inline_limit;
    WlRate inline_bandwidth, buffer_bandwidth;
    WlTime dma_setup, completion_delay;
    guint32 connections;
    gboolean has_dc;
    WlTime dc_connect;
    WlTime registration;
    WlRate registration_bandwidth;
    WlTime coalescing;
    WlTime match_latency;
    const char *device, *interface;
    struct {
        WlTime send_overhead, receive_overhead, latency;
        WlRate bandwidth;
    } ip;
    struct {
        guint32 connections; /* 0: no limit */
        WlTime stall;
    } cache;
    const char *named; /* mpi.ports */
    guint64 usable;    /* a bit for each of those */
} WlNic;

/* Derives the rest, before the node is wired. Returns the key that is at fault, or NULL. */
const char *wl_nic_complete(WlSystem *system, GError **error);

void wl_nic_warn_of_unused(const WlSystem *system, GPtrArray *warnings);

/* The ports that the library may use, the nearest to a memory first. */
typedef struct {
    guint8 count;
    guint8 nearest; /* how many are equally near */
    guint8 ports[WL_MOST_PORTS];
} WlPortList;

WlPortList wl_nic_ports_near(const WlSystem *system, guint32 memory);

/* A user of the memory takes the nearest ports from its `turn` on, and then the farther ones. */
static inline guint32 wl_port_list_at(const WlPortList *list, guint32 turn, guint32 index)
{
    index %= list->count;
    return list
        ->ports[index < list->nearest
                    ? (turn + index) % list->nearest
                    : list->nearest + (turn + index) % (guint32)(list->count - list->nearest)];
}

/* What a port sends from a memory when the others on its adapter send too. */
WlRate wl_nic_port_rate(const WlSystem *system, guint32 memory, guint32 port);
