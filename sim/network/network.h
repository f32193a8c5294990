/* Moves bytes from one memory to another, by any of the network models.
 *
 * A transfer first waits for its path's latency, and for its turn at both NICs' message engines.
 * Then the model moves its bytes, headers included. Transfers of one connection arrive in the
 * order in which they were sent. */
#pragma once
#include "engine/engine.h"
#include "system/cluster.h"

typedef struct WlNetwork WlNetwork;
typedef struct WlNetworkModel WlNetworkModel;

/* Two ranks have a connection for each channel and pair of ports. */
typedef enum {
    WL_CHANNEL_MATCHED, /* whatever carries an envelope, which MPI keeps in order */
    WL_CHANNEL_BULK,    /* a rendezvous's data */
    WL_CHANNEL_SIGNAL,  /* the rest of its handshake */
} WlChannel;

typedef struct {
    guint32 sender, receiver; /* ranks */
    guint32 from, to;         /* ports; the same one means inside its node */
    WlChannel channel;
    WlBytes payload;
    guint32 cookie; /* given to the `arrived` handler when the last byte is in memory */
} WlTransfer;

const WlNetworkModel *wl_network_model_find(const char *name, GError **error);
const char *wl_network_model_name(const WlNetworkModel *model);

/* Borrows the engine and the cluster. `arrived` may send. */
WlNetwork *wl_network_new(const WlNetworkModel *model, WlEngine *engine, WlCluster *cluster,
                          WlHandler arrived, void *context);
void wl_network_free(WlNetwork *network);

/* Sends at a time that is not in the past. */
void wl_network_send(WlNetwork *network, WlTime time, const WlTransfer *transfer);
