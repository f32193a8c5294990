#include "study/calibrate/parameters.h"

#include <string.h>

#include "workload/benchmark.h"

#define NS 1e3
#define KIB ((WlBytes)1024)
#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    WIRE = WL_TRAIT_BETWEEN,
    NIC = WIRE | WL_TRAIT_CORES,
    RDMA = NIC | WL_TRAIT_RDMA,
    RDMA_LAYER = RDMA | WL_TRAIT_LIBRARY,
    SOCKETS = NIC | WL_TRAIT_TCP,
    SHM = WL_TRAIT_INSIDE | WL_TRAIT_SHM | WL_TRAIT_CORES | WL_TRAIT_LIBRARY,
    LOOPBACK = WL_TRAIT_INSIDE | WL_TRAIT_LOOPBACK,
    DEVICE = WL_TRAIT_DEVICE | WL_TRAIT_CORES,
    KERNELS = WL_TRAIT_KERNELS,
};

static const char PING_PONG[] = "osu_latency between two nodes";
static const char STREAM[] = "osu_bw between two nodes";
static const char OVERHEADS[] = "osu_bw and osu_bibw between two nodes, or `wirelag measure`";
static const char HOPS[] = "osu_allreduce with one rank a node, on more nodes than a switch has";
static const char PAIRS[] = "osu_mbw_mr on two full nodes";
static const char LOCAL[] = "osu_latency and osu_bw inside one node";
static const char FULL_NODE[] = "osu_alltoall on one full node";
static const char ON_DEVICE[] = "osu_latency and osu_bw with device buffers";
static const char ONE_NODE[] = "all_reduce_perf on one node, from 8 B to 1 GiB";
static const char TWO_NODES[] = "all_reduce_perf on two nodes, from 8 B to 1 GiB";

static const WlQuantityRule QUANTITIES[] = {
    {"fabric.link.bandwidth", WIRE, 0.15, .advice = STREAM},
    {"fabric.link.latency", NIC, 1, 5 * NS, .advice = HOPS},
    {"node.nic.latency", NIC, 0.5, 100 * NS, .advice = HOPS},
    {"node.nic.send_overhead", NIC | WL_TRAIT_PLAIN_NIC, 0.6, 20 * NS, .advice = OVERHEADS},
    {"node.nic.receive_overhead", NIC | WL_TRAIT_PLAIN_NIC, 0.5, 20 * NS, OVERHEADS,
     .follows = "node.nic.send_overhead"},
    {"node.nic.ip.send_overhead", NIC | WL_TRAIT_IP_NIC, 0.6, 20 * NS, .advice = OVERHEADS},
    {"node.nic.ip.receive_overhead", NIC | WL_TRAIT_IP_NIC, 0.5, 20 * NS, OVERHEADS,
     .follows = "node.nic.ip.send_overhead"},
    {"node.nic.ip.bandwidth", NIC | WL_TRAIT_IP_NIC, 0.6, 10, .advice = STREAM},
    {"node.nic.gap", NIC | WL_TRAIT_CROWD, 0.8, 2 * NS, .advice = PAIRS},
    {"node.nic.dma_setup", RDMA, 0.8, 100 * NS, .advice = PING_PONG, .is_small = TRUE},
    {"node.nic.buffer_bandwidth", NIC, 0.7, 50, .advice = PING_PONG, .is_small = TRUE},
    {"mpi.rdma.rendezvous_overhead", RDMA_LAYER, 1, 200 * NS, .advice = PING_PONG,
     .is_small = TRUE},
    {"node.cpu.copy_bandwidth", RDMA_LAYER, 0.25, 5, .advice = "`wirelag measure`"},
    {"node.cpu.copy_bandwidth", SHM, 0.25, 5, .advice = "`wirelag measure`"},
    {"node.nic.packet_overhead", SOCKETS, 0.8, 20 * NS, .advice = STREAM},
    {"mpi.tcp.copy_bandwidth", SOCKETS, 0.7, 10, .advice = STREAM},

    {"mpi.shm.overhead", SHM, 0.6, 10 * NS, .advice = LOCAL},
    {"mpi.shm.latency", SHM, 0.5, 10 * NS, .advice = LOCAL},
    {"mpi.shm.copy_setup", SHM, 0.8, 100 * NS, .advice = LOCAL},
    {"node.cpu.share_bandwidth", SHM | WL_TRAIT_CACHES, 0.4, .advice = LOCAL},
    {"node.cpu.cached_bandwidth", SHM | WL_TRAIT_CACHES, 0.7, .advice = LOCAL},
    {"node.cpu.far_socket", SHM | WL_TRAIT_CACHES | WL_TRAIT_FAR, 0.4,
     .advice = "osu_latency between a node's two sockets, and inside one"},
    {"node.kernel.loopback_send", LOOPBACK, 0.8, 100 * NS, .advice = LOCAL},
    {"node.kernel.loopback_receive", LOOPBACK, 0.8, 100 * NS, .advice = LOCAL},
    {"node.kernel.loopback_crossing", LOOPBACK, 0.8, 4000 * NS, .advice = LOCAL, .is_small = TRUE},
    {"mpi.tcp.copy_bandwidth", LOOPBACK, 0.7, 10, .advice = LOCAL},

    {"node.cpu.crowding", SHM | WL_TRAIT_CACHES | WL_TRAIT_CROWD, 0.6, 0.05, .advice = FULL_NODE},
    {"node.cpu.memory_bandwidth", SHM | WL_TRAIT_CROWD, 0.4, .advice = FULL_NODE},
    {"mpi.peer_overhead", WL_TRAIT_GROUP | WL_TRAIT_CORES, 0.7, 30 * NS, .advice = FULL_NODE},
    {"mpi.block_overhead", WL_TRAIT_GROUP | WL_TRAIT_CORES | WL_TRAIT_CROWD, 0.7, 5 * NS,
     .advice = FULL_NODE},
    {"node.cpu.reduce_bandwidth", WL_TRAIT_SUMS | WL_TRAIT_CORES, 0.5, 5,
     .advice = "osu_allreduce on two ranks, or `wirelag measure`"},

    {"node.accelerator.mapped_write", DEVICE, 0.8, .advice = ON_DEVICE},
    {"node.accelerator.mapped_read", DEVICE, 0.5, .advice = ON_DEVICE},
    {"node.accelerator.launch", DEVICE, 0.4, 100 * NS, .advice = ON_DEVICE},
    {"node.accelerator.peers.bandwidth", DEVICE | WL_TRAIT_INSIDE, 0.2, .advice = ON_DEVICE},
    {"mpi.device.staging_overhead", DEVICE | WL_TRAIT_SUMS, 0.7, 1000 * NS,
     .advice = "osu_allreduce with device buffers"},
    {"mpi.device.staging_bandwidth", DEVICE | WL_TRAIT_SUMS, 0.7, 20,
     .advice = "osu_allreduce with device buffers"},

    {"node.accelerator.launch", KERNELS, 0.6, 100 * NS, .advice = ONE_NODE},
    {"mpi.nccl.ll", KERNELS, 0.6, 300 * NS, .advice = ONE_NODE},
    {"mpi.nccl.ll128", KERNELS, 0.5, 300 * NS, .advice = ONE_NODE},
    {"mpi.nccl.simple", KERNELS, 0.5, 300 * NS, .advice = ONE_NODE},
    {"mpi.nccl.ll_speed", KERNELS, 0.6, .advice = ONE_NODE, .is_inverse = TRUE},
    {"mpi.nccl.ll128_speed", KERNELS, 0.4, .advice = ONE_NODE, .is_inverse = TRUE},
    {"node.accelerator.channel_bandwidth", KERNELS, 0.3, .advice = ONE_NODE},
    {"node.accelerator.store_efficiency", KERNELS | WL_TRAIT_INSIDE, 0.15, .advice = ONE_NODE,
     .is_inverse = TRUE},
    {"mpi.nccl.proxy", KERNELS | WIRE, 0.6, 500 * NS, .advice = TWO_NODES},
    {"mpi.nccl.flush", KERNELS | WIRE, 0.6, 500 * NS, .advice = TWO_NODES},
    {0},
};

static const WlSwitchRule SWITCHES[] = {
    {"node.nic.count", WIRE, 25, .values = VALUES("1", "2", "4", "8")},
    {"mpi.rdma.eager_limit", RDMA_LAYER, 5, .low = 512, .high = 1024 * KIB},
    {"mpi.rdma.copy_limit", RDMA_LAYER, 8, .low = 256, .high = 256 * KIB},
    {"node.nic.inline_limit", RDMA, 8, .low = 16, .high = KIB},
    {"mpi.rdma.rendezvous", RDMA_LAYER, 12, .values = VALUES("read", "write", "copy")},
    {"mpi.rdma.registration_cache", RDMA_LAYER, 12, .values = VALUES("1 TiB", "0")},
    {"mpi.tcp.eager_limit", SOCKETS, 5, .low = 4 * KIB, .high = 1024 * KIB},
    {"mpi.tcp.eager_limit", LOOPBACK, 5, .low = 4 * KIB, .high = 1024 * KIB},
    {"mpi.shm.eager_limit", SHM, 5, .low = 512, .high = 256 * KIB},
    {"mpi.mapping", SHM | WL_TRAIT_CACHES, 2, .values = VALUES("auto", "spread"), .scales = TRUE},
    {"mpi.shm.single_copy", SHM, 12, .values = VALUES("cma", "xpmem", "none")},
    {"mpi.device.eager_limit", DEVICE, 5, .low = 512, .high = 512 * KIB},
    {0},
};

const WlQuantityRule *wl_quantity_rules(void)
{
    return QUANTITIES;
}

const WlSwitchRule *wl_switch_rules(void)
{
    return SWITCHES;
}

static guint32 if_so(gboolean holds, WlTrait trait)
{
    return holds ? trait : 0;
}

guint32 wl_point_traits(const WlPoint *point, const WlSystem *system)
{
    static const guint32 sums = 1U << WL_REDUCE | 1U << WL_ALLREDUCE | 1U << WL_REDUCE_SCATTER;
    WlBenchmark benchmark = {.shape = WL_PATTERN};
    wl_benchmark_find(point->benchmark, &benchmark, NULL);
    gboolean is_paired = wl_benchmark_is_paired(&benchmark);
    gboolean inside = point->nodes == 1 || (point->ppn > 1 && !is_paired);
    gboolean on_device =
        point->memory ? strcmp(point->memory, "host") != 0 : system->mpi.memory > WL_MEMORY_HOST;
    gboolean is_far = point->ppn > 2 || g_strcmp0(point->mapping, "socket") == 0;
    return if_so(inside, WL_TRAIT_INSIDE) | if_so(point->nodes > 1, WL_TRAIT_BETWEEN) |
           if_so(point->ppn > 2, WL_TRAIT_CROWD) |
           if_so(inside && is_far && system->node.sockets > 1, WL_TRAIT_FAR) |
           if_so(!is_paired, WL_TRAIT_GROUP) | if_so(on_device, WL_TRAIT_DEVICE) |
           if_so((wl_benchmark_collectives(&benchmark) & sums) != 0, WL_TRAIT_SUMS) |
           if_so(!point->library || !strcmp(point->library, system->mpi.model) ||
                     system->mpi.device.has_kernels,
                 WL_TRAIT_LIBRARY);
}

guint32 wl_system_traits(const WlSystem *system)
{
    gboolean tcp = wl_system_uses_tcp(system);
    gboolean over_ip = tcp && system->node.nic.transport == WL_NIC_RDMA;
    gboolean shares = system->mpi.inside_node == WL_INSIDE_BY_SHM;
    return (tcp ? WL_TRAIT_TCP : WL_TRAIT_RDMA) | (over_ip ? WL_TRAIT_IP_NIC : WL_TRAIT_PLAIN_NIC) |
           if_so(shares, WL_TRAIT_SHM) | if_so(tcp && !shares, WL_TRAIT_LOOPBACK) |
           if_so(system->node.caches.share_bandwidth > 0, WL_TRAIT_CACHES) |
           (system->mpi.device.has_kernels ? WL_TRAIT_KERNELS : WL_TRAIT_CORES);
}
