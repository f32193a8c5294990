#include "system/rows.h"

#define LINK(field) fabric.congestion.link.field
#define SWITCH(field) fabric.congestion.switches.field

static const WlSetting ROWS[] = {
    CHOICE("fabric.link.flow_control", LINK(flow_control), "credits",
           WORDS("credits", "pfc", "none"),
           "How a full buffer stops its sender; with none, the packet is dropped"),
    CHOICE("fabric.link.congestion_control", LINK(control), "none",
           WORDS("none", "dcqcn", "per-flow", "tcp"),
           "How senders slow down when queues grow; a job that uses TCP always has tcp"),
    {"fabric.link.timeout", WL_SETTING_TIME, AT(LINK(timeout)), "1 ms", 1e6, 100e12,
     .help = "How long an adapter waits before it sends a lost packet again, except under TCP"},
    {"fabric.link.target_delay", WL_SETTING_TIME, AT(LINK(target_delay)), "500 ns", 1e3, 1e12,
     .help = "The queueing that per-flow control allows a packet on its route"},
    BYTES("fabric.link.ecn.low", LINK(ecn.low), "5 kB", 0, 1 << 30,
          "The queue above which packets may be marked (Kmin)"),
    BYTES("fabric.link.ecn.high", LINK(ecn.high), "200 kB", 0, 1 << 30,
          "The queue above which every packet is marked (Kmax)"),
    {"fabric.link.ecn.probability", WL_SETTING_NUMBER, AT(LINK(ecn.probability)), "0.01", 0, 1,
     .help = "The chance of a mark just below ecn.high (Pmax)"},
    TIME("fabric.link.dcqcn.notification", LINK(dcqcn.notification), "50 us",
         "The least time between two cuts of a flow's rate"),
    {"fabric.link.dcqcn.period", WL_SETTING_TIME, AT(LINK(dcqcn.period)), "55 us", 1e6, 1e12,
     .help = "The time without a cut after which the rate rises a step, and alpha decays"},
    BYTES("fabric.link.dcqcn.byte_counter", LINK(dcqcn.byte_counter), "10 MB", 1024, LARGEST,
          "The bytes without a cut after which the rate also rises a step"),
    {"fabric.link.dcqcn.gain", WL_SETTING_NUMBER, AT(LINK(dcqcn.gain)), "0.00390625", 1e-6, 1,
     .help = "The weight of the latest period in alpha (g)"},
    {"fabric.link.dcqcn.increase", WL_SETTING_NUMBER, AT(LINK(dcqcn.increase)), "0.001", 1e-5, 1,
     .help = "The additive step, as a part of the link's rate"},

    CHOICE("fabric.switch.queueing", SWITCH(queueing), "virtual-output",
           WORDS("virtual-output", "output", "input"),
           "Where packets wait: by input and output, which take turns; in one queue an output; or "
           "in one an input"),
    BYTES("fabric.switch.buffer", SWITCH(buffer), "0", 0, 1 << 30,
          "The buffer of each port and lane; 0 is enough to keep a link busy, and 64 KiB or more"),
    BYTES("fabric.switch.shared_buffer", SWITCH(shared_buffer), "0", 0, LARGEST,
          "What a switch's ports may borrow beyond their own buffers before they drop packets"),
    COUNT("fabric.switch.lanes", SWITCH(lanes), "1", 1, 15,
          "Virtual lanes among which a class's traffic is spread, by destination"),
    CHOICE("fabric.switch.arbitration", SWITCH(arbitration), "priority", WORDS("priority", "fair"),
           "Whether a higher traffic class always goes first, or the classes take turns"),

    COUNT("fabric.traffic_class", fabric.congestion.traffic_class, "0", 0, WL_MOST_TRAFFIC_CLASS,
          "The job's traffic class; each class has its own lanes, and a load's traffic is in 0"),
    FLAG("fabric.trains", fabric.congestion.trains, "yes",
         "Whether the packet model moves a run of packets as one while nothing contends"),

    COUNT("node.kernel.tcp.initial_window", fabric.congestion.tcp.initial_window, "10", 1, 65536,
          "The segments that a new or long idle TCP connection may send at once"),
    {"node.kernel.tcp.timeout", WL_SETTING_TIME, AT(fabric.congestion.tcp.timeout), "200 ms", 1e6,
     100e12, .help = "TCP's least retransmission time-out"},
};

const WlRows wl_congestion_rows = {ROWS, G_N_ELEMENTS(ROWS)};
