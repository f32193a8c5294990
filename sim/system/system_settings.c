/* The settings of a system's hosts and fabric, and the table that joins them to the rest. */
#include <string.h>

#include "system/rows.h"

static const WlSetting HOST_ROWS[] = {
    COUNT("node.sockets", node.sockets, "1", 1, 64, "Processors in a node"),
    COUNT("node.cores", node.cores, "auto", 1, 65536,
          "Cores in a node, which ranks share if there are too few; auto is sockets times "
          "node.cpu.cores"),

    TEXT("node.speeds", node.speeds, "1",
         "How fast each node's cores do all their work, such as \"1, 1, 0.5\"; the list repeats"),
    {"node.groups", WL_SETTING_LIST, AT(node.listed_groups), "none",
     .help = "Kinds of node, from the first: groups of count, and optionally name, cores, speed, "
             "bandwidth, price and power"},

    PART("node.cpu", node.cpu.model, "cpu", "The processor"),
    COUNT("node.cpu.cores", node.cpu.cores, "64", 1, 1024, "Cores in one processor"),
    {"node.cpu.speed", WL_SETTING_NUMBER, AT(node.cpu.speed), "1", 1e-6, 1e9,
     "Divides a trace's compute time: 2 is twice as fast as the recorded machine",
     .survives_part = TRUE},
    {"node.cpu.flops", WL_SETTING_FLOPS, AT(node.cpu.flops), "1 Gflop/s", 1, 1e15,
     .help = "One core's sustained rate, for traces that count flops"},
    RATE("node.cpu.memory_bandwidth", node.cpu.memory_bandwidth, "unlimited",
         "One processor's memory bandwidth, which copies and NICs share"),
    RATE("node.cpu.copy_bandwidth", node.cpu.copy_bandwidth, "unlimited",
         "The rate at which one core copies a message"),
    RATE("node.cpu.reduce_bandwidth", node.cpu.reduce_bandwidth, "unlimited",
         "The rate at which one core adds a vector of floats to another"),
    BYTES(
        "node.cpu.cache", node.cpu.cache, "1 MiB", 0, LARGEST,
        "One core's share of the caches; work on more data than this uses the memory's bandwidth"),
    {"node.cpu.compute_traffic", WL_SETTING_RATE, AT(node.cpu.compute_traffic), "0 B/s", 0, 1e15,
     .help = "The memory bandwidth that a rank of the program draws while it computes",
     .survives_part = TRUE},

    PART("node.kernel", node.kernel.model, "kernel", "The operating system"),
    TIME("node.kernel.system_call", node.kernel.system_call, "0",
         "CPU time to enter and leave the kernel"),
    TIME("node.kernel.context_switch", node.kernel.context_switch, "0",
         "CPU time to change from one thread to another"),
    TIME("node.kernel.interrupt", node.kernel.interrupt, "0",
         "CPU time for an interrupt's handler"),
    TIME("node.kernel.wake_up", node.kernel.wake_up, "0",
         "Delay until an idle core runs a woken thread"),
    {"node.kernel.time_slice", WL_SETTING_TIME, AT(node.kernel.time_slice), "4 ms", 1e6, 1e12,
     .help = "How long one of the job's threads runs before another on its core"},
    TIME("node.kernel.migration", node.kernel.migration, "0",
         "Time that a thread loses when it is moved to another core"),
    TIME("node.kernel.page_pin", node.kernel.page_pin, "0",
         "CPU time to pin a 4 KiB page for a copy between processes"),
    TIME("node.kernel.socket_check", node.kernel.socket_check, "0",
         "CPU time to ask whether one socket has data"),
    TIME("node.kernel.loopback_send", node.kernel.loopback_send, "0",
         "CPU time to write to a socket of the same node"),
    TIME("node.kernel.loopback_receive", node.kernel.loopback_receive, "0",
         "CPU time to read from such a socket"),
    TIME("node.kernel.loopback_crossing", node.kernel.loopback_crossing, "0",
         "CPU time that such a write adds while the peer writes too, as each needs both sockets"),
};

static const WlSetting FABRIC_ROWS[] = {
    {"fabric.topology", WL_SETTING_TEXT, AT(fabric.topology), "fat-tree",
     .help = "single-switch, fat-tree, rail-optimised, multi-plane, dragonfly, dragonfly+, torus, "
             "mesh, hyperx, graph or routes"},
    COUNT("fabric.nodes", fabric.nodes, "auto", 1, WL_RANKS_LIMIT,
          "Nodes in the machine; a generated topology grows if the job needs more"),
    {"fabric.oversubscription", WL_SETTING_NUMBER, AT(fabric.oversubscription), "1", 1, 1024,
     .help = "The taper: a leaf's bandwidth down over its bandwidth up, or a dragonfly group's"},
    COUNT("fabric.leaf_ports", fabric.leaf_ports, "auto", 1, 65536,
          "A switch's ports that face nodes; auto is the share that suits the topology"),
    COUNT("fabric.levels", fabric.levels, "auto", 2, 4,
          "A fat tree's levels of switches; auto is as few as its size needs"),
    COUNT("fabric.planes", fabric.planes, "auto", 1, 64,
          "A multi-plane fabric's separate trees; auto is one for each NIC, and at least two"),
    COUNT("fabric.group_switches", fabric.group_switches, "auto", 1, 4096,
          "The switches that hold nodes in one group of a dragonfly or dragonfly+"),
    TEXT("fabric.dimensions", fabric.dimensions, "auto",
         "Of a torus, mesh or HyperX: how many, such as 3, or their sizes, such as 8x8x4"),
    COUNT("fabric.trunk", fabric.trunk, "auto", 1, 65536,
          "Cables between two groups of a dragonfly, or two neighbours of a torus, mesh or HyperX"),
    TEXT("fabric.routing", fabric.routing_name, "auto",
         "d-mod-k, ecmp, spray, dimension-order, minimal, valiant or adaptive; auto is the "
         "topology's usual"),
    {"fabric.rate_lag", WL_SETTING_NUMBER, AT(fabric.rate_lag), "0.05", 0, 0.2,
     .help = "In a crowd of flows, the part of a message's time for which rates stay as they "
             "were last solved; 0 is exact"},
    TEXT("fabric.management", fabric.management, "none",
         "A system whose adapter, links and switches are this one's second, slower network"),
    {"fabric.hosts", WL_SETTING_LIST, AT(fabric.hosts), "none",
     .help = "A graph's nodes, by name, in the order that a job fills them"},
    {"fabric.links", WL_SETTING_LIST, AT(fabric.links), "none",
     .help =
         "A graph's cables: groups of from, to, and optionally bandwidth, latency, trunk and nic"},

    TEXT("fabric.failed.links", fabric.failed.links, "none",
         "Cables that are removed: names, such as \"leaf 0 to spine 1\", or a random share, as 5%"),
    TEXT("fabric.failed.switches", fabric.failed.switches, "none",
         "Switches that are removed: names, such as \"spine 0, spine 3\", or a random share"),
    TEXT("fabric.slowed.links", fabric.slowed.links, "none",
         "Cables that run at fabric.slowed.speed: names, or a random share"),
    TEXT("fabric.slowed.switches", fabric.slowed.switches, "none",
         "Switches whose cables all run at fabric.slowed.speed: names, or a random share"),
    {"fabric.slowed.speed", WL_SETTING_NUMBER, AT(fabric.slowed_speed), "0.5", 1e-4, 1,
     .help = "The share of its bandwidth that a slowed cable keeps"},
    COUNT("fabric.fault_seed", fabric.fault_seed, "1", 0, 4e9,
          "Chooses the cables and switches of a random share"),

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

    PART("fabric.switch", fabric.switches.model, "switch", "The switches"),
    COUNT("fabric.switch.ports", fabric.switches.ports, "auto", 4, 65536,
          "Ports on a switch; auto gives a square two-level fat tree at any size"),
    RATE("fabric.switch.port_bandwidth", fabric.switches.port_bandwidth, "unlimited",
         "The fastest cable that a port takes; a faster model of cable gets a warning"),
    TIME("fabric.switch.latency", fabric.switches.latency, "0", "Delay through one switch"),
    CHOICE("fabric.switch.forwarding", fabric.switches.forwarding, "cut-through",
           WORDS("cut-through", "store-and-forward"),
           "Whether a switch takes in a whole packet before it sends any of it"),
    FLAG("fabric.switch.reduces", fabric.switches.reduces, "no",
         "Whether the switches can add vectors, as with SHARP"),
    TIME("fabric.switch.reduce_latency", fabric.switches.reduce_latency, "0",
         "What a reduction adds to a switch's delay"),
};

/* After the last row that shares the most of its key's groups, so that a part's rows stay together.
 */
static guint place_for(const GArray *rows, const char *key)
{
    guint place = rows->len;
    gsize most = 0;
    gsize groups = 0;
    for (const char *at = key; *at; at++)
        groups += *at == '.';
    for (guint i = rows->len; i-- > 0 && most < groups;) {
        const char *other = g_array_index(rows, WlSetting, i).key;
        gsize shared = 0;
        for (gsize k = 0; key[k] && (key[k] == other[k] || (key[k] == '.' && !other[k])); k++) {
            shared += key[k] == '.';
            if (!other[k])
                break;
        }
        if (shared > most) {
            most = shared;
            place = i + 1;
        }
    }
    return place;
}

static gpointer join_rows(gpointer table)
{
    const WlRows groups[] = {
        {HOST_ROWS, G_N_ELEMENTS(HOST_ROWS)},
        wl_nic_rows,
        wl_accelerator_rows,
        wl_node_rows,
        {FABRIC_ROWS, G_N_ELEMENTS(FABRIC_ROWS)},
        wl_library_rows,
        wl_price_rows,
        wl_caches_rows,
        wl_congestion_rows,
    };
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WlSetting));
    for (const WlRows *group = groups; group < groups + G_N_ELEMENTS(groups); group++)
        for (const WlSetting *row = group->rows; row < group->rows + group->count; row++)
            g_array_insert_vals(rows, place_for(rows, row->key), row, 1);
    WlSettingTable *joined = table;
    joined->count = rows->len;
    joined->rows = (WlSetting *)(void *)g_array_free(rows, FALSE);
    return joined;
}

const WlSettingTable *wl_system_table(void)
{
    static WlSettingTable table = {"system", "", NULL, 0};
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, join_rows, &table);
}
