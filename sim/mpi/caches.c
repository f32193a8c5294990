#include "mpi/caches.h"

#include <math.h>

struct WlCacheModel {
    guint16 *groups; /* by seat: its last-level cache, among its socket's */
    double misses[G_MAXUINT8 + 1];
    double cached_cost, common_cost;
    double least_across; /* of a message's bytes, the share that is sure to load a socket link */
};

/* Returns the ranks on the fullest socket. */
static guint32 find_groups(const WlHost *host, WlCacheModel *model, guint32 group_cores)
{
    const WlNode *node = &host->system->node;
    guint32 seated[G_MAXUINT8 + 1] = {0}, most = 1;
    model->groups = g_new0(guint16, host->ppn);
    for (gsize seat = 0; seat < MIN(host->ppn, node->cores); seat++) {
        guint32 *before = &seated[host->homes[2 * seat]];
        model->groups[seat] = (guint16)(*before / group_cores);
        ++*before;
        most = MAX(most, *before);
    }
    for (guint32 seat = node->cores; seat < host->ppn; seat++)
        model->groups[seat] = model->groups[seat % node->cores];
    return most;
}

static void slow_down(WlTransport *transport, double share_cost, double factor)
{
    transport->send_cost = wl_time_round((double)transport->send_cost * factor);
    transport->receive_cost = wl_time_round((double)transport->receive_cost * factor);
    transport->copy_cost = share_cost * factor;
}

void wl_caches_init(WlHost *host)
{
    const WlNode *node = &host->system->node;
    const WlCaches *caches = &node->caches;
    if (!(caches->share_bandwidth > 0) || host->runs_kernels ||
        host->system->mpi.inside_node != WL_INSIDE_BY_SHM)
        return;
    WlCacheModel *model = host->caches = g_new0(WlCacheModel, 1);
    guint32 socket_cores = (node->cores - 1) / node->sockets + 1;
    guint32 group_cores = caches->cores ? MIN(caches->cores, socket_cores) : socket_cores;
    guint32 on_socket = find_groups(host, model, group_cores);

    double room = (double)node->cpu.cache * group_cores / MIN(on_socket, group_cores);
    for (guint footprint = 0; footprint <= G_MAXUINT8; footprint++)
        model->misses[footprint] = fmax(0, fmin(1, wl_footprint_bytes(footprint) / room - 0.5));

    const double far[] = {1, caches->far_cache, fmax(caches->far_cache, caches->far_socket)};
    double crowded = 1 + caches->crowding * fmax(0, log2(on_socket / 2.0));
    double share_cost = wl_picoseconds_per_byte(caches->share_bandwidth);
    const WlTransport near = host->transports[TRUE];
    for (WlDistance distance = 0; distance < WL_DISTANCES; distance++) {
        host->transports[TRUE + distance] = near;
        slow_down(&host->transports[TRUE + distance], share_cost, far[distance] * crowded);
    }
    WlDistance farthest = on_socket < host->ppn     ? WL_OTHER_SOCKET
                          : on_socket > group_cores ? WL_OTHER_CACHE
                                                    : WL_SAME_CACHE;
    model->common_cost = host->transports[TRUE + farthest].copy_cost;
    model->cached_cost = caches->cached_bandwidth > 0
                             ? wl_picoseconds_per_byte(caches->cached_bandwidth)
                             : host->copy_cost;
    model->least_across = isfinite(node->wiring.socket_bandwidth) ? 1 : 0;
}

void wl_caches_clear(WlHost *host)
{
    if (host->caches)
        g_free(host->caches->groups);
    g_free(host->caches);
}

WlDistance wl_caches_distance(const WlHost *host, guint32 rank, guint32 peer)
{
    const WlSeat *seats = host->job->seats;
    const guint16 *groups = host->caches->groups;
    return wl_host_home(host, rank) != wl_host_home(host, peer)     ? WL_OTHER_SOCKET
           : groups[seats[rank].core] != groups[seats[peer].core] ? WL_OTHER_CACHE
                                                                    : WL_SAME_CACHE;
}

double wl_caches_misses(const WlHost *host, guint8 footprint)
{
    return host->caches->misses[footprint];
}

/* A message by itself has a buffer at each end. */
static double misses_of(const WlHost *host, const WlMessage *message)
{
    return host->caches
        ->misses[message->footprint ? message->footprint : wl_footprint(2 * message->post.bytes)];
}

WlBytes wl_caches_traffic(const WlHost *host, const WlMessage *message, WlBytes bytes)
{
    double share =
        misses_of(host, message) * host->system->node.caches.copy_streams / WL_COPY_STREAMS;
    if (message->distance == WL_OTHER_SOCKET)
        share = MAX(share, host->caches->least_across);
    return (WlBytes)((double)bytes * share);
}

/* A benchmark's own messages leave the same buffer each time, so the receiver has it still. Fresh
 * data is taken from the sender's cache, and the lines that it goes to from their last reader's. */
double wl_caches_single_copy(const WlHost *host, const WlMessage *message)
{
    double cached = host->caches->cached_cost;
    if (message->footprint || !host->job->workload->is_warm)
        return MAX(cached, 2 * wl_message_transport(host, message)->copy_cost);
    return cached + misses_of(host, message) * MAX(0, host->copy_cost - cached);
}

double wl_caches_common_copy(const WlHost *host)
{
    return host->caches->common_cost;
}
