#include "mpi/caches.h"

#include <math.h>

struct WlCacheModel {
    guint16 *groups; /* by seat: its last-level cache, among its socket's */
    double misses[G_MAXUINT8 + 1];
    double cached_cost, common_cost;
    double far[WL_DISTANCES], crowded; /* factors on the time of a transfer */
};

/* Returns the ranks on the fullest socket. */
static guint32 find_groups(const WlHost *host, WlCacheModel *model, guint32 group_cores)
{
    const WlNode *node = &host->system->node;
    guint32 seated[G_MAXUINT8 + 1] = {0}, most = 1;
    g_assert(group_cores > 0 && node->cores > 0);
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

    model->far[WL_SAME_CACHE] = 1;
    model->far[WL_OTHER_CACHE] = caches->far_cache;
    model->far[WL_OTHER_SOCKET] = fmax(caches->far_cache, caches->far_socket);
    model->crowded = 1 + caches->crowding * fmax(0, log2(on_socket / 2.0));
    double share_cost = wl_picoseconds_per_byte(caches->share_bandwidth);
    const WlTransport near = host->transports[TRUE];
    for (WlDistance distance = 0; distance < WL_DISTANCES; distance++) {
        host->transports[TRUE + distance] = near;
        slow_down(&host->transports[TRUE + distance], share_cost,
                  model->far[distance] * model->crowded);
    }
    WlDistance farthest = on_socket < host->ppn     ? WL_OTHER_SOCKET
                          : on_socket > group_cores ? WL_OTHER_CACHE
                                                    : WL_SAME_CACHE;
    model->common_cost = host->transports[TRUE + farthest].copy_cost;
    model->cached_cost = caches->cached_bandwidth > 0
                             ? wl_picoseconds_per_byte(caches->cached_bandwidth)
                             : host->copy_cost;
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
    return wl_host_home(host, rank) != wl_host_home(host, peer)   ? WL_OTHER_SOCKET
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

/* A benchmark sends the same buffer each time, so a receiver that copies it has it still. */
static gboolean is_unchanged(const WlHost *host, const WlMessage *message)
{
    return host->job->workload->is_warm && (!message->footprint || message->is_input) &&
           !message->is_eager && wl_message_transport(host, message)->bulk == WL_BULK_ONE_COPY;
}

/* Lines that another cache has changed are written back on their way, so they load the memory as
 * misses do. */
WlBytes wl_caches_traffic(const WlHost *host, const WlMessage *message, WlBytes bytes)
{
    double misses = message->distance != WL_SAME_CACHE && !is_unchanged(host, message)
                        ? 1
                        : misses_of(host, message);
    return (WlBytes)((double)bytes * misses * host->system->node.caches.copy_streams /
                     WL_COPY_STREAMS);
}

double wl_caches_single_copy(const WlHost *host, const WlMessage *message)
{
    const WlCacheModel *model = host->caches;
    double fresh = MAX(model->cached_cost, host->copy_cost) * model->far[message->distance];
    double misses = is_unchanged(host, message) ? misses_of(host, message) : 1;
    return (model->cached_cost + misses * (fresh - model->cached_cost)) * model->crowded;
}

double wl_caches_common_copy(const WlHost *host)
{
    return host->caches->common_cost;
}
