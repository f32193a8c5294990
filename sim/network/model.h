/* What network.c shares with the network models. A new model is one file that defines a
 * WlNetworkModel, and one row in network.c. */
#pragma once
#include "base/map.h"
#include "base/pool.h"
#include "network/incast.h"
#include "network/network.h"

/* Inside a node, copies take turns at the memory a page at a time, whatever the fabric's packets.
 */
#define WL_MEMORY_TURN 4096

/* A transfer on its way. */
typedef struct {
    guint32 next; /* in a backlog */
    guint32 connection;
    guint32 cookie;
    gboolean one_packet : 2;
    gboolean header_only : 2;
    guint misses : 2;
    guint bytes : 24; /* of one packet, without the fabric's headers */
    /* Bytes on the wire, or as many as take the time that its buses' packets do. For a model that
     * cuts it into packets, its bytes without their headers. */
    double size;
} WlParcel;

/* Exists while it has parcels. */
typedef struct {
    guint32 next; /* for the model's lists */
    guint32 parcels;
    WlWay way;
    guint8 client;
    guint8 channel;  /* WlChannel */
    guint8 has_turn; /* for the model */
    guint8 class, is_background;
    float long_bytes; /* of its parcels of several packets, where incasts are watched */
    float wire_share; /* of its latest parcel's size, where the model scatters */
    WlFifo backlog;   /* for the model */
    WlKey key;
    WlTime latency, fabric_latency;
    double cost;
    double forwarding_cost, fabric_cost;
    double uncounted; /* bytes not yet added to its resources' */
    WlTime last_head; /* when the latest parcel's latency ends */
    WlTime clear_at;  /* the latest time given to wl_network_deliver_at() */
} WlConnection;

struct WlNetworkModel {
    const char *name;
    void *(*create)(WlNetwork *network);
    void (*destroy)(void *state);
    WlHandler carry; /* takes the state and a parcel whose latency has passed */
    void (*warn)(const void *state, GPtrArray *warnings); /* at the end; may be NULL */
};

struct WlNetwork {
    const WlNetworkModel *model;
    void *state;
    WlEngine *engine;
    WlCluster *cluster;
    WlPool parcels, connections;
    WlMap connection_by_key;
    WlTime *engines_free; /* by card, sending then receiving; NULL if NICs have no gap */
    WlEventKind head_event, carry_event, deliver_event;
    double *carried;
    WlUsage *usage; /* NULL unless it is watched */
    /* Set by a model with packets. It makes the fabric's delays itself, and counts each hop. */
    const WlFabricCounts *counts;
    gboolean scatters; /* set by a model that has no packets, but counts each hop itself */
    WlIncasts incasts;
    struct {
        WlHandler arrived;
        void *context;
    } clients[WL_MOST_CLIENTS];
    guint32 client_count;
};

static inline WlParcel *wl_parcel(const WlNetwork *network, guint32 index)
{
    return (WlParcel *)network->parcels.items + index;
}

static inline WlConnection *wl_connection(const WlNetwork *network, guint32 index)
{
    return (WlConnection *)network->connections.items + index;
}

static inline void wl_connection_path(const WlNetwork *network, const WlConnection *connection,
                                      WlPath *path)
{
    wl_cluster_path(network->cluster, connection->way, path);
}

static inline gboolean wl_via_has_nic(WlVia via)
{
    return via == WL_VIA_FABRIC || via == WL_VIA_ADAPTER;
}

/* Ends a parcel now, and its connection if it was the last. Any pool may move. */
void wl_network_deliver(WlNetwork *network, guint32 parcel);

/* Ends a parcel at that time, or after the one before it on its connection. */
void wl_network_deliver_at(WlNetwork *network, guint32 parcel, WlTime time);

/* For a model that counts hops, if there is a `usage`: some of a parcel's bytes
 * cross one of the topology's links. */
void wl_network_count_hop(WlNetwork *network, guint32 parcel, guint32 link, double bytes);

extern const WlNetworkModel wl_flow_model, wl_loggp_model, wl_packet_model;
