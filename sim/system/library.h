/* The description of an MPI library, and of how a job starts it. system_settings.c documents each
 * field. */
#pragma once
#include "base/config.h"
#include "base/units.h"
#include "system/collectives.h"

#define WL_MOST_CHANNELS 64 /* of NCCL */

enum { WL_SERVICE_AUTO, WL_SERVICE_RC, WL_SERVICE_DC, WL_SERVICE_UD };
enum { WL_RENDEZVOUS_READ, WL_RENDEZVOUS_WRITE, WL_RENDEZVOUS_COPY };

typedef struct {
    const char *model;
    int service;
    guint32 most_connections; /* 0: no limit */
    WlTime overhead, rendezvous_overhead;
    WlBytes eager_limit, copy_limit, segment;
    gboolean is_direct;
    int rendezvous;
    guint32 rails;
    guint32 poll_limit; /* 0: none */
    WlBytes registration_cache;
    guint32 receive_queue; /* 0: no limit */
    WlBytes credit_limit;
    WlTime repost_overhead, retry_wait;
} WlRdmaLayer;

enum { WL_POLL_READY_SOCKETS, WL_POLL_EVERY_SOCKET, WL_POLL_IN_THREAD };

typedef struct {
    const char *model;
    WlTime overhead;
    WlBytes eager_limit, fragment, window;
    WlRate copy_bandwidth;
    int polling;
    gboolean thread_per_rail;
} WlTcpLayer;

enum { WL_SINGLE_COPY_CMA, WL_SINGLE_COPY_KNEM, WL_SINGLE_COPY_XPMEM, WL_SINGLE_COPY_NONE };

typedef struct {
    const char *model;
    WlBytes eager_limit, fragment;
    guint32 cells;
    guint32 poll_limit; /* 0: none */
    int single_copy;
    WlTime latency, overhead, copy_setup;
} WlShmLayer;

typedef enum {
    WL_PROGRESS_SPIN,
    WL_PROGRESS_YIELD,
    WL_PROGRESS_POLL,
    WL_PROGRESS_INTERRUPT,
    WL_PROGRESS_THREAD,
    WL_PROGRESS_OFFLOAD,
} WlProgressMode;

typedef enum { WL_THREAD_ANYWHERE, WL_THREAD_SHARED, WL_THREAD_DEDICATED } WlThreadPlace;

typedef struct {
    const char *text;
    WlProgressMode mode;
    WlTime interval;     /* of poll */
    WlThreadPlace place; /* of thread */
} WlProgress;

/* Fills in the rest from the text. */
gboolean wl_progress_parse(WlProgress *progress, GError **error);

enum { WL_MATCH_ON_ARRIVAL, WL_MATCH_INSTANTLY };
enum { WL_QUEUES_PER_SOURCE, WL_QUEUES_SINGLE };
enum { WL_TRANSPORT_AUTO, WL_TRANSPORT_RDMA, WL_TRANSPORT_TCP };
enum { WL_NETWORK_FABRIC, WL_NETWORK_MANAGEMENT };
enum { WL_INSIDE_BY_SHM, WL_INSIDE_BY_NETWORK };
enum { WL_BOUND_TO_CORES, WL_UNBOUND };

/* Where buffers are. With two places, the first half of the ranks has the first. Auto is the host,
 * unless a trace says otherwise. */
enum {
    WL_MEMORY_AUTO,
    WL_MEMORY_HOST,
    WL_MEMORY_DEVICE,
    WL_MEMORY_HOST_DEVICE,
    WL_MEMORY_DEVICE_HOST
};
enum { WL_WAY_AUTO, WL_WAY_DIRECT, WL_WAY_STAGED, WL_WAY_PIPELINED };
extern const char *const WL_MEMORY_NAMES[], *const WL_WAY_NAMES[];

static inline gboolean wl_memory_is_device(int memory, guint32 rank, guint32 ranks)
{
    return memory == WL_MEMORY_DEVICE ||
           memory == (rank < ranks / 2 ? WL_MEMORY_DEVICE_HOST : WL_MEMORY_HOST_DEVICE);
}

/* Where one buffer is, or one piece of compute runs. */
enum { WL_ON_AUTO, WL_ON_HOST, WL_ON_DEVICE };

enum { WL_REDUCE_ON_HOST, WL_REDUCE_ON_DEVICE };

typedef struct {
    gboolean is_aware, is_mapped, has_kernels;
    int direct_level,
        peer_level; /* the farthest WlRouteKind that data takes directly; 0 for none */
    int reductions;
    WlBytes eager_limit, chunk;
    WlTime staging_overhead;
    WlRate staging_bandwidth;
    guint32 chunks;
} WlDeviceLayer;

typedef struct {
    const char *model;
    const char *variables;
    int matching, queues;
    WlTime call_overhead, match_overhead, check_overhead, lock_overhead, block_overhead;
    WlBytes envelope;
    int transport, network, inside_node;
    guint32 adapters; /* that it sees; derived from mpi.ports */
    WlBytes least_stripe;
    guint32 least_channels, most_channels;
    const char *shm_beside_tcp;
    WlProgress progress;
    int binding;
    guint32 cores; /* 0: all */
    WlRdmaLayer rdma;
    WlTcpLayer tcp;
    WlShmLayer shm;
    int memory, path;
    WlDeviceLayer device;
    WlTime nccl[4]; /* LL, LL128, Simple and NVLS */
    WlTime nccl_proxy, nccl_flush;
    gboolean nccl_trains;
    double nccl_speeds[2]; /* LL and LL128 */

    /* Read by mpi/selection.c. */
    struct {
        const char *model;
        const char *rules[WL_COLLECTIVES];
        const WlConfig *costs;
    } collectives;
    const char *overrides[WL_COLLECTIVES];
    gboolean node_aware;
    WlBytes segment;        /* 0: as the rule says */
    guint32 radix, leaders; /* likewise */
} WlLibrary;
