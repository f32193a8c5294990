/* Every setting of a system. */
#include <math.h>

#include "system/system.h"

#define AT(field) offsetof(WlSystem, field)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define COUNT(key, field, fallback, low, high, text)                                               \
    {                                                                                              \
        key, WL_SETTING_COUNT, AT(field), fallback, low, high, .help = (text)                      \
    }
#define TIME(key, field, fallback, text)                                                           \
    {                                                                                              \
        key, WL_SETTING_TIME, AT(field), fallback, 0, 100e12, .help = (text)                       \
    }
#define BYTES(key, field, fallback, low, high, text)                                               \
    {                                                                                              \
        key, WL_SETTING_BYTES, AT(field), fallback, low, high, .help = (text)                      \
    }
#define RATE(key, field, fallback, text)                                                           \
    {                                                                                              \
        key, WL_SETTING_RATE, AT(field), fallback, 1e3, INFINITY, .help = (text)                   \
    }
#define PRICE(key, field, text)                                                                    \
    {                                                                                              \
        key, WL_SETTING_PRICE, AT(field), "unknown", 0, 1e12, .help = (text)                       \
    }
#define CHOICE(key, field, fallback, words, text)                                                  \
    {                                                                                              \
        key, WL_SETTING_CHOICE, AT(field), fallback, .help = (text), .choices = (words)            \
    }
#define PART(key, field, kind, text)                                                               \
    {                                                                                              \
        key, WL_SETTING_PART, AT(field), "custom", .help = (text), .choices = WORDS(kind)          \
    }
#define RULE(name, collective, fallback)                                                           \
    {                                                                                              \
        "mpi.collectives." name, WL_SETTING_TEXT, AT(mpi.rules[collective]), fallback,             \
            .help = "The algorithm for " name ", by size"                                          \
    }

#define LARGEST ((double)WL_BYTES_LIMIT)

static const WlSetting ROWS[] = {
    COUNT("node.sockets", node.sockets, "1", 1, 64, "Processors in a node"),
    COUNT("node.cores", node.cores, "auto", 1, 65536,
          "Cores in a node, each of which holds one rank; auto is sockets times node.cpu.cores"),
    PRICE("node.price", node.price, "A node without its NICs"),

    PART("node.cpu", node.cpu.model, "cpu", "The processor"),
    COUNT("node.cpu.cores", node.cpu.cores, "64", 1, 1024, "Cores in one processor"),
    {"node.cpu.speed", WL_SETTING_NUMBER, AT(node.cpu.speed), "1", 1e-6, 1e9,
     "Divides a trace's compute time: 2 is twice as fast as the recorded machine",
     .survives_part = TRUE},
    {"node.cpu.flops", WL_SETTING_FLOPS, AT(node.cpu.flops), "1 Gflop/s", 1e6, 1e15,
     .help = "One core's sustained rate, for traces that count flops"},
    RATE("node.cpu.memory_bandwidth", node.cpu.memory_bandwidth, "unlimited",
         "One processor's memory bandwidth, which copies and NICs share"),
    RATE("node.cpu.copy_bandwidth", node.cpu.copy_bandwidth, "unlimited",
         "The rate at which one core copies a message"),
    RATE("node.cpu.reduce_bandwidth", node.cpu.reduce_bandwidth, "unlimited",
         "The rate at which one core adds a vector of floats to another"),

    TIME("node.bus.latency", node.bus_latency, "0",
         "One way between a core or memory and the NIC; a DMA read takes twice this"),
    BYTES("node.bus.payload", node.bus_payload, "256", 128, 4096,
          "The largest payload of a PCI Express packet"),

    PART("node.nic", node.nic.model, "nic", "The network adapter"),
    {"node.nic.count", WL_SETTING_COUNT, AT(node.nic.count), "1", 1, 64,
     "Adapters in a node, each with its own slot and cable", .survives_part = TRUE},
    {"node.nic.slot", WL_SETTING_TEXT, AT(node.nic.slot), "none",
     .help = "The adapter's slot: pcie1-x1 to pcie5-x32, pcix-133, pci-64-66, or none"},
    CHOICE("node.nic.transport", node.nic.transport, "rdma", WORDS("rdma", "tcp"),
           "Whether the adapter moves data itself, or the kernel's TCP does"),
    TIME("node.nic.send_overhead", node.nic.send_overhead, "0",
         "CPU time to hand the adapter one message"),
    TIME("node.nic.receive_overhead", node.nic.receive_overhead, "0",
         "CPU time to take one message from the adapter"),
    TIME("node.nic.packet_overhead", node.nic.packet_overhead, "0",
         "With tcp, kernel time for each packet, at each end"),
    TIME("node.nic.latency", node.nic.latency, "0", "Delay through the adapter, at each end"),
    TIME("node.nic.gap", node.nic.gap, "0",
         "The least time between two messages in one direction: 1 / message rate"),
    BYTES("node.nic.inline_limit", node.nic.inline_limit, "0", 0, LARGEST,
          "Payloads up to this size go with the doorbell; larger ones wait for a DMA read"),
    COUNT("node.nic.connections", node.nic.connections, "auto", 1, 1e6,
          "Connections that the adapter sends on at once; auto is all"),
    PRICE("node.nic.price", node.nic.price, "One adapter"),

    {"fabric.topology", WL_SETTING_TEXT, AT(fabric.topology), "fat-tree",
     .help = "single-switch, fat-tree or graph"},
    COUNT("fabric.nodes", fabric.nodes, "auto", 1, WL_RANKS_LIMIT,
          "Nodes in the machine; a generated topology grows if the job needs more"),
    {"fabric.oversubscription", WL_SETTING_NUMBER, AT(fabric.oversubscription), "1", 1, 1024,
     .help = "A fat tree's taper: a leaf's bandwidth down over its bandwidth up"},
    COUNT("fabric.leaf_ports", fabric.leaf_ports, "auto", 1, 65536,
          "A fat-tree leaf's ports that face nodes; auto is all that the taper allows"),
    CHOICE("fabric.routing", fabric.routing, "d-mod-k", WORDS("d-mod-k", "ecmp"),
           "Chooses among shortest paths: by destination, or by a hash of both ends"),
    {"fabric.hosts", WL_SETTING_LIST, AT(fabric.hosts), "none",
     .help = "A graph's nodes, by name, in the order that a job fills them"},
    {"fabric.links", WL_SETTING_LIST, AT(fabric.links), "none",
     .help = "A graph's cables: groups of from, to, and optionally bandwidth and latency"},

    PART("fabric.link", fabric.link.model, "link", "The cables and their protocol"),
    {"fabric.link.bandwidth", WL_SETTING_RATE, AT(fabric.link.bandwidth), NULL, 1e3, INFINITY,
     .help = "Each direction's rate after line coding"},
    TIME("fabric.link.latency", fabric.link.latency, NULL, "One cable's delay"),
    BYTES("fabric.link.mtu", fabric.link.mtu, "4096", 16, 1 << 20,
          "The largest packet, without framing"),
    BYTES("fabric.link.header", fabric.link.header, "0", 0, 4096,
          "Each packet's overhead inside the MTU, such as TCP/IP headers"),
    BYTES("fabric.link.framing", fabric.link.framing, "0", 0, 4096,
          "Each packet's overhead outside the MTU"),
    PRICE("fabric.link.price", fabric.link.price, "One cable"),

    PART("fabric.switch", fabric.switches.model, "switch", "The switches"),
    COUNT("fabric.switch.ports", fabric.switches.ports, "auto", 4, 65536,
          "Ports on a switch; auto gives a square two-level fat tree at any size"),
    TIME("fabric.switch.latency", fabric.switches.latency, "0", "Delay through one switch"),
    CHOICE("fabric.switch.forwarding", fabric.switches.forwarding, "cut-through",
           WORDS("cut-through", "store-and-forward"),
           "Whether a switch takes in a whole packet before it sends any of it"),
    PRICE("fabric.switch.price", fabric.switches.price, "One switch"),

    PART("mpi", mpi.model, "mpi", "The MPI library"),
    CHOICE("mpi.matching", mpi.matching, "on-arrival", WORDS("on-arrival", "instant"),
           "instant matches a send as it is posted, and needs no handshake"),
    TIME("mpi.call_overhead", mpi.call_overhead, "0", "CPU time to post one send or receive"),
    BYTES("mpi.envelope", mpi.envelope, "0", 0, 4096, "The library's header on each message"),
    BYTES("mpi.rdma.eager_limit", mpi.rdma.eager_limit, "16 KiB", 0, LARGEST,
          "Larger messages use a rendezvous, and the receiver's adapter reads them"),
    COUNT("mpi.rdma.rails", mpi.rdma.rails, "2", 1, 64,
          "The most adapters over which one rendezvous is striped"),
    BYTES("mpi.tcp.eager_limit", mpi.tcp.eager_limit, "64 KiB", 0, LARGEST,
          "Larger messages use a rendezvous, and go in fragments"),
    BYTES("mpi.tcp.fragment", mpi.tcp.fragment, "128 KiB", 1024, LARGEST,
          "Bytes written to a socket at a time"),
    BYTES("mpi.tcp.window", mpi.tcp.window, "4 MiB", 1024, LARGEST,
          "Bytes of a message that may be sent and not yet read"),
    RATE("mpi.tcp.copy_bandwidth", mpi.tcp.copy_bandwidth, "unlimited",
         "The rate at which the kernel copies to or from a socket"),
    BYTES("mpi.shm.eager_limit", mpi.shm.eager_limit, "4 KiB", 0, LARGEST,
          "Inside a node, larger messages use a rendezvous and one copy, not two"),
    TIME("mpi.shm.latency", mpi.shm.latency, "0", "Delay until another core sees a message"),
    TIME("mpi.shm.overhead", mpi.shm.overhead, "0",
         "CPU time for a message inside a node, at each end"),
    TIME("mpi.shm.copy_setup", mpi.shm.copy_setup, "0", "Kernel time to start a single copy"),

    RULE("barrier", WL_BARRIER, "dissemination"),
    RULE("bcast", WL_BCAST, "binomial, from 1 MiB scatter-allgather"),
    RULE("reduce", WL_REDUCE, "binomial"),
    RULE("allreduce", WL_ALLREDUCE, "recursive-doubling, from 8 KiB rabenseifner"),
    RULE("gather", WL_GATHER, "binomial"),
    RULE("gatherv", WL_GATHERV, "linear"),
    RULE("scatter", WL_SCATTER, "binomial"),
    RULE("scatterv", WL_SCATTERV, "linear"),
    RULE("allgather", WL_ALLGATHER, "bruck, from 8 KiB ring"),
    RULE("allgatherv", WL_ALLGATHERV, "ring"),
    RULE("alltoall", WL_ALLTOALL, "bruck, from 512 B pairwise"),
    RULE("alltoallv", WL_ALLTOALLV, "pairwise"),
    RULE("reduce_scatter", WL_REDUCE_SCATTER, "ring"),
    RULE("scan", WL_SCAN, "recursive-doubling"),
    RULE("exscan", WL_EXSCAN, "recursive-doubling"),
};

const WlSettingTable *wl_system_table(void)
{
    static const WlSettingTable table = {"system", "", ROWS, G_N_ELEMENTS(ROWS)};
    return &table;
}
