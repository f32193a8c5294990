/* The settings of what an accelerator can do. */
#include "system/rows.h"

static const WlSetting ROWS[] = {
    PART("node.accelerator", node.accelerator.model, "accelerator", "The accelerator"),
    {"node.accelerator.count", WL_SETTING_COUNT, AT(node.accelerator.count), "0", 0, 64,
     "Accelerators in a node", .survives_part = TRUE},
    RATE("node.accelerator.memory_bandwidth", node.accelerator.memory_bandwidth, "unlimited",
         "The bandwidth of one accelerator's memory"),
    BYTES("node.accelerator.memory", node.accelerator.memory, "1 TiB", 1, 1e15, "Its size"),
    {"node.accelerator.flops", WL_SETTING_FLOPS, AT(node.accelerator.flops), "1 Tflop/s", 1e6, 1e18,
     .help = "The peak speed of the whole accelerator, for rooflines"},
    COUNT("node.accelerator.copy_engines", node.accelerator.copy_engines, "2", 1, 1024,
          "Copies that it makes at once"),
    TIME("node.accelerator.launch", node.accelerator.launch, "0",
         "A core's time to start a copy or a kernel"),
    TIME(
        "node.accelerator.kernel_delay", node.accelerator.kernel_delay, "0",
        "From the launch of a kernel that follows no copy until it begins, but for a collective's"),
    TIME("node.accelerator.synchronise", node.accelerator.synchronise, "0",
         "From the end of a copy or a kernel until a core can know of it"),
    TIME("node.accelerator.mapped_latency", node.accelerator.mapped_latency, "0",
         "The round trip of a core's load from the accelerator's memory"),
    RATE("node.accelerator.mapped_read", node.accelerator.mapped_read, "0.53 GB/s",
         "The rate of such loads"),
    RATE("node.accelerator.mapped_write", node.accelerator.mapped_write, "9.6 GB/s",
         "The rate of a core's stores to it"),
    RATE("node.accelerator.channel_bandwidth", node.accelerator.channel_bandwidth, "unlimited",
         "The rate at which one channel of a collective's kernel adds, copies and sends"),
    RATE("node.accelerator.ring_bandwidth", node.accelerator.ring_bandwidth, "unlimited",
         "NCCL lays a ring over peer links for each such rate that they carry; unlimited is one a "
         "pair"),
    {"node.accelerator.store_efficiency", WL_SETTING_NUMBER, AT(node.accelerator.store_efficiency),
     "1", 0.01, 1,
     .help = "The share of a peer link's rate that a kernel's stores get, after their packets' "
             "overhead"},
    {"node.accelerator.switch_efficiency", WL_SETTING_NUMBER,
     AT(node.accelerator.switch_efficiency), "0", 0, 1,
     .help = "The share of that which sums in the peer switches get (NVLS); 0 if they make none"},
    FLAG(
        "node.accelerator.runs_ranks", node.accelerator.runs_ranks, "no",
        "Whether a rank with device buffers runs on the accelerator's own cores, as on a Xeon Phi"),
    COUNT("node.accelerator.cores", node.accelerator.cores, "1", 1, 1024, "Those cores"),
    {"node.accelerator.core_speed", WL_SETTING_NUMBER, AT(node.accelerator.core_speed), "1", 1e-3,
     1e3, .help = "The speed of one of them, where that of the host's is 1"},
    CHOICE("node.compute_on", node.accelerator.compute_on, "auto", WORDS("auto", "host", "device"),
           "Where a trace's compute runs if it is given as flops; auto is where the trace says"),
};

const WlRows wl_accelerator_rows = {ROWS, G_N_ELEMENTS(ROWS)};
