/* The loggp model: a message holds the sender's NIC, and then the receiver's, for its size times G.
 * L and G are the latency and the slowest resource of its path (Alexandrov et al., 1995).
 *
 * Left out: all sharing of links, slots and memory. A handshake's signals wait for nothing. */
#include "base/warnings.h"
#include "network/model.h"

typedef struct {
    WlNetwork *network;
    WlEventKind receive_event;
    WlTime *sending_free, *receiving_free; /* by port */
} Loggp;

static WlTime duration(const WlNetwork *network, guint32 parcel)
{
    return wl_parcel(network, parcel)->duration;
}

static void receive(void *state, guint32 parcel)
{
    Loggp *loggp = state;
    WlNetwork *network = loggp->network;
    WlTime *free_at =
        &loggp->receiving_free[wl_connection(network, wl_parcel(network, parcel)->connection)
                                   ->way.to];
    *free_at =
        wl_time_add(MAX(*free_at, wl_engine_now(network->engine)), duration(network, parcel));
    wl_network_deliver_at(network, parcel, *free_at);
}

static void carry(void *state, guint32 parcel)
{
    Loggp *loggp = state;
    WlNetwork *network = loggp->network;
    const WlConnection *connection = wl_connection(network, wl_parcel(network, parcel)->connection);
    WlTime now = wl_engine_now(network->engine);
    if (!wl_via_has_nic(connection->way.via) || connection->channel == WL_CHANNEL_SIGNAL) {
        WlTime start = MAX(now, connection->clear_at);
        wl_network_deliver_at(network, parcel, wl_time_add(start, duration(network, parcel)));
        return;
    }
    WlTime *free_at = &loggp->sending_free[connection->way.from];
    WlTime start = *free_at;
    *free_at = wl_time_add(MAX(start, now), duration(network, parcel));
    /* At a tie, an empty message before this one may still be in the queue. */
    if (start >= now)
        wl_engine_schedule(network->engine, start, loggp->receive_event, parcel);
    else
        receive(loggp, parcel);
}

static void *create(WlNetwork *network)
{
    Loggp *loggp = g_new0(Loggp, 1);
    loggp->network = network;
    loggp->receive_event = wl_engine_register(network->engine, receive, loggp);
    loggp->sending_free = g_new0(WlTime, network->cluster->ports);
    loggp->receiving_free = g_new0(WlTime, network->cluster->ports);
    return loggp;
}

static void warn(const void *state, GPtrArray *warnings)
{
    const WlTopology *topology = ((const Loggp *)state)->network->cluster->topology;
    if (topology->damage && wl_routing_scatters(topology->routing))
        wl_warn(warnings, "--model loggp times one route for each pair, so it misses the faults on "
                          "the others that this routing uses; use --model flow");
}

static void destroy(void *state)
{
    Loggp *loggp = state;
    g_free(loggp->sending_free);
    g_free(loggp->receiving_free);
    g_free(loggp);
}

const WlNetworkModel wl_loggp_model = {"loggp", create, destroy, carry, warn, NULL};
