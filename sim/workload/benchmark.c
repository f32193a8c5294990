#include "workload/benchmark.h"

#include "base/error.h"
#include "base/suggest.h"
#include "workload/gpcnet.h"

enum { FABRIC_NODES = 64, CONGESTING_PPN = 8 };

static const WlBenchmark POINT_TO_POINT[] = {
    {"latency", WL_PING_PONG, .description = "Half a ping-pong"},
    {"bandwidth", WL_WINDOW, .description = "Windows of 64 messages, one way"},
    {"bibandwidth", WL_WINDOW_BOTH_WAYS,
     .description = "Windows of 64 messages, both ways at once"},
    {"message-rate", WL_WINDOW, .description = "Messages a second, summed over pairs of ranks",
     .counts_messages = TRUE},
    {"remote-read", WL_REMOTE_READ,
     .description = "A request at a random time and its reply, from a rank with work of its own"},
    {"overlap", WL_ONE_MESSAGE, .description = "How much of a receive hides behind compute",
     .overlaps = TRUE},
    {"incast", WL_INCAST, .description = "A message from every rank to rank 0",
     .destinations = WL_TO_FIRST},
    {"uniform", WL_OFFERED, .description = "Latency against offered load, to random nodes",
     .destinations = WL_TO_ANY, .usual_nodes = FABRIC_NODES},
    {"permutation", WL_OFFERED,
     .description = "Latency against offered load, each node to one random partner",
     .destinations = WL_TO_PERMUTED, .usual_nodes = FABRIC_NODES},
    {"worst-case", WL_OFFERED,
     .description = "Latency against offered load, on the topology's worst permutation",
     .destinations = WL_TO_WORST, .usual_nodes = FABRIC_NODES},
    {"bisection", WL_OFFERED,
     .description = "Latency against offered load, between the two halves of the nodes",
     .destinations = WL_TO_OPPOSITE, .usual_nodes = FABRIC_NODES},
    {"gpcnet", WL_GPCNET,
     .description = "Victims' latency, bandwidth and allreduce, alone and beside congestors",
     .other_collectives = 1U << WL_ALLREDUCE, .usual_nodes = FABRIC_NODES,
     .usual_ppn = CONGESTING_PPN},
};

static const char *const NONBLOCKING[WL_COLLECTIVES] = {
    [WL_BARRIER] = "ibarrier",
    [WL_BCAST] = "ibcast",
    [WL_REDUCE] = "ireduce",
    [WL_ALLREDUCE] = "iallreduce",
    [WL_GATHER] = "igather",
    [WL_GATHERV] = "igatherv",
    [WL_SCATTER] = "iscatter",
    [WL_SCATTERV] = "iscatterv",
    [WL_ALLGATHER] = "iallgather",
    [WL_ALLGATHERV] = "iallgatherv",
    [WL_ALLTOALL] = "ialltoall",
    [WL_ALLTOALLV] = "ialltoallv",
    [WL_REDUCE_SCATTER] = "ireduce_scatter",
    [WL_SCAN] = "iscan",
    [WL_EXSCAN] = "iexscan",
};

static const WlPattern *const PATTERNS[] = {
    &wl_halo_pattern,
    &wl_wavefront_pattern,
    &wl_fft_pattern,
    &wl_cg_pattern,
    &wl_data_parallel_pattern,
    &wl_tensor_parallel_pattern,
    &wl_pipeline_parallel_pattern,
    &wl_expert_parallel_pattern,
    &wl_hybrid_parallel_pattern,
    &wl_offload_pattern,
    &wl_sendrecv_pattern,
    &wl_exchange_pattern,
    &wl_to_device_pattern,
    &wl_from_device_pattern,
};

enum {
    FIRST_COLLECTIVE = G_N_ELEMENTS(POINT_TO_POINT),
    FIRST_NONBLOCKING = FIRST_COLLECTIVE + WL_COLLECTIVES,
    FIRST_PATTERN = FIRST_NONBLOCKING + WL_COLLECTIVES,
    BENCHMARKS = FIRST_PATTERN + G_N_ELEMENTS(PATTERNS)
};

gboolean wl_benchmark_at(gsize index, WlBenchmark *benchmark)
{
    if (index < FIRST_COLLECTIVE) {
        *benchmark = POINT_TO_POINT[index];
    } else if (index < FIRST_NONBLOCKING) {
        WlCollective collective = (WlCollective)(index - FIRST_COLLECTIVE);
        *benchmark = (WlBenchmark){wl_collective_name(collective), WL_ONE_COLLECTIVE, collective,
                                   .description = "One call of the MPI collective"};
    } else if (index < FIRST_PATTERN) {
        WlCollective collective = (WlCollective)(index - FIRST_NONBLOCKING);
        *benchmark = (WlBenchmark){NONBLOCKING[collective], WL_ONE_COLLECTIVE, collective,
                                   .description = "The nonblocking collective, beside compute",
                                   .overlaps = TRUE};
    } else if (index < BENCHMARKS) {
        const WlPattern *pattern = PATTERNS[index - FIRST_PATTERN];
        *benchmark = (WlBenchmark){pattern->name, WL_PATTERN, .pattern = pattern,
                                   .description = pattern->description};
    }
    return index < BENCHMARKS;
}

gboolean wl_benchmark_find(const char *name, WlBenchmark *benchmark, GError **error)
{
    WlBenchmark all[BENCHMARKS];
    for (gsize i = 0; i < BENCHMARKS; i++)
        wl_benchmark_at(i, &all[i]);
    int index = 0;
    if (!WL_CHOOSE_ROW(name, all, "benchmark", &index, error))
        return FALSE;
    *benchmark = all[index];
    return TRUE;
}

gboolean wl_benchmark_set_collective(WlBenchmark *benchmark, const char *name, GError **error)
{
    const char *names[WL_COLLECTIVES + 2] = {[WL_COLLECTIVES] = "none"};
    for (gsize i = 0; i < WL_COLLECTIVES; i++)
        names[i] = wl_collective_name((WlCollective)i);
    int index = 0;
    if (!WL_CHOOSE_ROW(name, NONBLOCKING, "", &index, NULL) &&
        !wl_choose(name, names, "collective", &index, error))
        return FALSE;
    benchmark->shape = index < WL_COLLECTIVES ? WL_ONE_COLLECTIVE : WL_ONE_MESSAGE;
    benchmark->collective = (WlCollective)(index % WL_COLLECTIVES);
    return TRUE;
}

guint32 wl_benchmark_collectives(const WlBenchmark *benchmark)
{
    if (benchmark->pattern)
        return benchmark->pattern->collectives;
    return benchmark->other_collectives |
           (benchmark->shape == WL_ONE_COLLECTIVE ? 1U << benchmark->collective : 0);
}

gboolean wl_benchmark_check(const WlBenchmark *benchmark, guint32 ranks, GError **error)
{
    if (wl_benchmark_is_paired(benchmark) && ranks % 2)
        return wl_refuse(error, "%s runs in pairs, and --nodes times --ppn is %u; make it even",
                         benchmark->name, ranks);
    if (benchmark->shape == WL_INCAST && ranks < 2)
        return wl_refuse(error, "incast needs at least 2 ranks; raise --nodes or --ppn");
    return TRUE;
}

gboolean wl_benchmark_check_nodes(const WlBenchmark *benchmark, guint32 nodes, GError **error)
{
    guint32 fewest = benchmark->shape == WL_GPCNET    ? WL_GPCNET_FEWEST_NODES
                     : benchmark->shape == WL_OFFERED ? 2
                                                      : 1;
    if (nodes < fewest)
        return wl_refuse(error, "%s needs at least %u nodes; raise --nodes", benchmark->name,
                         fewest);
    return benchmark->destinations != WL_TO_OPPOSITE || nodes % 2 == 0 ||
           wl_refuse(error, "bisection runs in pairs, and --nodes is %u; make it even", nodes);
}

gboolean wl_benchmark_check_followed(const WlBenchmark *benchmark, GError **error)
{
    return !wl_benchmark_loads_fabric(benchmark) ||
           wl_refuse(error,
                     "%s has no one operation to explain or to draw here; `bench %s --fabric` "
                     "shows where its traffic waits",
                     benchmark->name, benchmark->name);
}

gboolean wl_benchmark_has_root(const WlBenchmark *benchmark)
{
    const guint32 rooted = 1U << WL_BCAST | 1U << WL_REDUCE | 1U << WL_GATHER | 1U << WL_GATHERV |
                           1U << WL_SCATTER | 1U << WL_SCATTERV;
    return benchmark->shape == WL_ONE_COLLECTIVE && (rooted >> benchmark->collective & 1);
}

gboolean wl_benchmark_paces_itself(const WlBenchmark *benchmark)
{
    return wl_benchmark_is_paired(benchmark) ||
           (benchmark->pattern && benchmark->pattern->paces_itself) ||
           (wl_benchmark_calls(benchmark, WL_BARRIER) && !benchmark->overlaps);
}
