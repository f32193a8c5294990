/* What network.c shares with the network models. A new model is one file that defines a
 * WlNetworkModel, and one row in network.c. */
#pragma once
#include "base/chains.h"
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
    guint bytes : 24; /* of one packet, without the fabric's headers */
    guint one_packet : 1;
    guint header_only : 1;
    guint is_free : 1; /* nothing on its path has a limit */
    guint misses : 2;
    /* Bytes on the wire, or as many as take the time that its buses' packets do. For a model that
     * cuts it into packets, its bytes without their headers. */
    double size;
    union {
        WlTime duration;   /* on an empty path */
        double wire_share; /* of its size, instead, for a model that counts hops */
    };
} WlParcel;

/* Exists while it has parcels. */
typedef struct {
    guint32 next; /* for the model's lists */
    guint32 chain;
    guint32 sender, receiver;
    WlWay way;
    guint8 client;
    guint8 channel;  /* WlChannel */
    guint8 has_turn; /* for the model */
    guint8 is_background;
    guint32 parcels;
    float long_bytes; /* of its parcels of several packets, where incasts are watched */
    WlFifo backlog;   /* for the model */
    WlTime last_head; /* when the latest parcel's latency ends */
    WlTime clear_at;  /* the latest time given to wl_network_deliver_at() */
} WlConnection;

/* What a payload takes on a route. */
typedef struct {
    WlBytes payload;
    guint64 likeness; /* the route's, or 0 if it holds for no other */
    WlParcel parcel;
    WlJourney journey;
    WlTime delay; /* until the model is given it */
    double wire;  /* bytes, with the fabric's headers */
} WlQuote;

#define WL_QUOTE_BITS 6

struct WlNetworkModel {
    const char *name;
    void *(*create)(WlNetwork *network);
    void (*destroy)(void *state);
    WlHandler carry; /* takes the state and a parcel whose latency has passed */
    void (*warn)(const void *state, GPtrArray *warnings); /* at the end; may be NULL */
    WlForesee
        foresee; /* of parcels that it will carry, whose routes have been fetched; may be NULL */
};

struct WlNetwork {
    const WlNetworkModel *model;
    void *state;
    WlEngine *engine;
    WlCluster *cluster;
    WlPool parcels, connections;
    WlChains open_connections;
    /* By connection, if the model has set `keeps_routes`; else only the one last asked for. */
    WlRoute *routes;
    guint32 route_room;
    gboolean keeps_routes;
    WlTime *engines_free; /* by card, sending then receiving; NULL if NICs have no gap */
    WlEventKind head_event, carry_event, deliver_event;
    double *carried;
    /* By node route and node: bytes to or from the fabric that `carried` does not have yet. */
    double *carried_inside;
    WlUsage *usage; /* NULL unless it is watched */
    /* Set by a model with packets. It makes the fabric's delays itself, and counts its hops. */
    const WlFabricCounts *counts;
    gboolean counts_hops; /* set by a model that calls wl_network_count_hop() for the fabric */
    WlIncasts incasts;
    struct {
        WlHandler arrived;
        WlForesee foresee;
        void *context;
    } clients[WL_MOST_CLIENTS];
    guint32 client_count;
    WlQuote quotes[1 << WL_QUOTE_BITS]; /* the latest, by a hash */
};

static inline WlParcel *wl_parcel(const WlNetwork *network, guint32 index)
{
    return (WlParcel *)network->parcels.items + index;
}

static inline WlConnection *wl_connection(const WlNetwork *network, guint32 index)
{
    return (WlConnection *)network->connections.items + index;
}

WL_HOT guint32 wl_connection_hash(const WlConnection *connection)
{
    guint32 ports = connection->way.from - connection->sender +
                    ((connection->way.to - connection->receiver) << 16);
    return wl_pair_hash(connection->sender, connection->receiver,
                        (guint64)ports << 16 | connection->channel << 8 | connection->client);
}

/* Lasts until the next send, or the next call. */
static inline const WlRoute *wl_connection_route(const WlNetwork *network, guint32 index)
{
    if (G_LIKELY(network->keeps_routes))
        return &network->routes[index];
    wl_route_find(network->cluster, wl_connection(network, index)->way, network->routes);
    return network->routes;
}

static inline gboolean wl_via_has_nic(WlVia via)
{
    return via == WL_VIA_FABRIC || via == WL_VIA_ADAPTER;
}

/* Sets all of the quote but its first two fields. */
G_GNUC_NO_INLINE void wl_network_quote(const WlNetwork *network, const WlRoute *route,
                                       WlBytes payload, WlQuote *quote);

/* Ends a parcel now, and its connection if it was the last. Any pool may move. */
void wl_network_deliver(WlNetwork *network, guint32 parcel);

/* Ends a parcel at that time, or after the one before it on its connection. */
void wl_network_deliver_at(WlNetwork *network, guint32 parcel, WlTime time);

/* These fetch what it takes to carry or deliver parcels. The context is the network. */
void wl_network_foresee_carrying(void *context, const guint32 *parcels, guint32 count);
void wl_network_foresee_deliveries(void *context, const guint32 *parcels, guint32 count);

/* For wl_network_count_hop(). */
G_GNUC_NO_INLINE void wl_network_add_usage(WlNetwork *network, guint32 parcel, guint32 link,
                                           double bytes);

/* Some of a parcel's bytes cross one of the topology's links. This is the one count of that. */
static inline void wl_network_count_hop(WlNetwork *network, guint32 parcel, gboolean is_background,
                                        guint32 link, double bytes)
{
    if (network->carried && !is_background)
        network->carried[network->cluster->first_link + link] += bytes;
    if (G_UNLIKELY(network->usage))
        wl_network_add_usage(network, parcel, link, bytes);
}

extern const WlNetworkModel wl_flow_model, wl_loggp_model, wl_packet_model;
