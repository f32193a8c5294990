/* Brings what the network's coming events need into the cache; see wl_engine_foresee(). */
#include "network/model.h"

static void fetch_parcels(const WlNetwork *network, const guint32 *parcels, guint32 count)
{
    for (guint32 i = 0; i < count; i++)
        __builtin_prefetch(wl_parcel(network, parcels[i]));
    for (guint32 i = 0; i < count; i++)
        __builtin_prefetch(wl_connection(network, wl_parcel(network, parcels[i])->connection));
}

static inline const WlConnection *connection_of(const WlNetwork *network, guint32 parcel)
{
    return wl_connection(network, wl_parcel(network, parcel)->connection);
}

void wl_network_foresee_carrying(void *context, const guint32 *parcels, guint32 count)
{
    const WlNetwork *network = context;
    fetch_parcels(network, parcels, count);
    for (guint32 i = 0; network->keeps_routes && i < count; i++)
        __builtin_prefetch(&network->routes[wl_parcel(network, parcels[i])->connection]);
    if (network->engines_free && network->cluster->system->node.nic.ports == 1) {
        for (guint32 i = 0; i < count; i++) {
            const WlWay *way = &connection_of(network, parcels[i])->way;
            __builtin_prefetch(&network->engines_free[2 * (gsize)way->from]);
            __builtin_prefetch(&network->engines_free[2 * (gsize)way->to]);
        }
    }
    if (network->model->foresee)
        network->model->foresee(network->state, parcels, count);
}

void wl_network_foresee_deliveries(void *context, const guint32 *parcels, guint32 count)
{
    const WlNetwork *network = context;
    fetch_parcels(network, parcels, count);
    guint32 cookies[WL_MOST_FORESEEN], found = 0, client = 0;
    for (guint32 i = 0; i < count; i++) {
        const WlConnection *connection = connection_of(network, parcels[i]);
        __builtin_prefetch(
            wl_chains_first(&network->open_connections, wl_connection_hash(connection)));
        if (!found)
            client = connection->client;
        if (connection->client == client && network->clients[client].foresee)
            cookies[found++] = wl_parcel(network, parcels[i])->cookie;
    }
    if (found)
        network->clients[client].foresee(network->clients[client].context, cookies, found);
}
