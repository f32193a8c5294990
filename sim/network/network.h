/* Moves bytes from one memory to another, by any of the network models.
 *
 * A transfer first waits for its path's latency, and for its turn at both NICs' message engines.
 * Then the model moves its bytes, headers included. Transfers of one connection arrive in the
 * order in which they were sent. */
#pragma once
#include "engine/engine.h"
#include "network/usage.h"
#include "system/cluster.h"

typedef struct WlNetwork WlNetwork;
typedef struct WlNetworkModel WlNetworkModel;

/* Two ranks have a connection for each channel and pair of ports and memories. */
typedef enum {
    WL_CHANNEL_MATCHED, /* whatever carries an envelope, which MPI keeps in order */
    WL_CHANNEL_BULK,    /* a rendezvous's data */
    WL_CHANNEL_SIGNAL,  /* the rest of its handshake */
} WlChannel;

typedef struct {
    guint32 client;           /* from wl_network_add_client() */
    guint32 sender, receiver; /* its ranks */
    WlVia via;
    guint32 from, to;              /* as for a WlWay */
    guint8 from_memory, to_memory; /* of those ports' nodes; see system/node.h */
    guint8 misses; /* of the connection caches: 1 the sender's NIC, 2 the receiver's */
    WlChannel channel;
    gboolean is_background; /* its bytes are left out of `carried`, and its class is 0 */
    WlBytes payload;
    guint32 cookie; /* given to the client's handler when the last byte is in memory */
} WlTransfer;

static inline WlWay wl_transfer_way(const WlTransfer *transfer)
{
    return (WlWay){transfer->from, transfer->to, (guint8)transfer->via, transfer->from_memory,
                   transfer->to_memory};
}

const WlNetworkModel *wl_network_model_find(const char *name, GError **error);
const char *wl_network_model_name(const WlNetworkModel *model);

gboolean wl_network_model_has_packets(const WlNetworkModel *model);

/* Borrows the engine and the cluster, whose warnings it adds to when it is freed. If `carried` is
 * not NULL, the bytes that each resource carries are added to it. */
WlNetwork *wl_network_new(const WlNetworkModel *model, WlEngine *engine, WlCluster *cluster,
                          double *carried);
void wl_network_free(WlNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlNetwork, wl_network_free)

/* From now on, adds what crosses each link to `usage`, which it borrows. NULL ends that. */
void wl_network_watch(WlNetwork *network, WlUsage *usage);

/* NULL unless the model has packets. */
const WlFabricCounts *wl_network_counts(const WlNetwork *network);

#define WL_MOST_CLIENTS 64

/* Adds a job. Its handler may send. */
guint32 wl_network_add_client(WlNetwork *network, WlHandler arrived, void *context);

/* Has `foresee` shown the cookies of a client's transfers that will soon arrive. */
void wl_network_foresee(WlNetwork *network, guint32 client, WlForesee foresee);

/* What a transfer would take on an empty network. */
typedef struct {
    WlTime latency;
    WlTime transfer;
} WlJourney;

/* Sends at a time that is not in the past. */
WlJourney wl_network_send(WlNetwork *network, WlTime time, const WlTransfer *transfer);

/* The journey of another payload, on the connection of a transfer that is under way. */
WlJourney wl_network_journey(WlNetwork *network, const WlTransfer *transfer, WlBytes payload);
