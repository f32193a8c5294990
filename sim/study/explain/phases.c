#include "study/explain/phases.h"

static const struct {
    const char *name;
    WlSpent kind;
} NAMES[WL_PHASES] = {
    [WL_PHASE_COMPUTE] = {"compute", WL_SPENT_COMPUTING},
    [WL_PHASE_SEND_LIBRARY] = {"library (send)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_REGISTRATION] = {"registration", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_SEND_COPY] = {"copy (send)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_SEND_KERNEL] = {"kernel (send)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_DOORBELL] = {"doorbell", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_DEPARTURE] = {"DMA read or set-up", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SEND_BUS] = {"bus (send)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SEND_NIC] = {"NIC (send)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_FORWARDING] = {"store and forward", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_RECEIVE_NIC] = {"NIC (receive)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_RECEIVE_BUS] = {"bus (receive)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SEND_HOST_LINK] = {"host link (send)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_RECEIVE_HOST_LINK] = {"host link (receive)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_HOST_LINK] = {"host link", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SEND_PEER_LINK] = {"peer link (send)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_RECEIVE_PEER_LINK] = {"peer link (receive)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_PEER_LINK] = {"peer link", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SEND_SOCKETS] = {"socket link (send)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_RECEIVE_SOCKETS] = {"socket link (receive)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SOCKETS] = {"socket link", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_SEND_BUS_SWITCH] = {"PCIe switch (send)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_RECEIVE_BUS_SWITCH] = {"PCIe switch (receive)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_BUS_SWITCH] = {"PCIe switch", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_BUS] = {"bus", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_LAUNCH] = {"launch", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_SEND_DEVICE_COPY] = {"device copy (send)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_RECEIVE_DEVICE_COPY] = {"device copy (receive)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_COPY_TO_HOST] = {"copy to host", WL_SPENT_TRANSFERRING},
    [WL_PHASE_COPY_TO_DEVICE] = {"copy to device", WL_SPENT_TRANSFERRING},
    [WL_PHASE_COPY_BETWEEN_DEVICES] = {"copy between devices", WL_SPENT_TRANSFERRING},
    [WL_PHASE_DEVICE_KERNEL] = {"device kernel", WL_SPENT_COMPUTING},
    [WL_PHASE_OTHER_DEVICE_WORK] = {"other device work", WL_SPENT_COMPUTING},
    [WL_PHASE_SYNCHRONISATION] = {"synchronisation", WL_SPENT_WAITING},
    [WL_PHASE_SHARED_MEMORY] = {"shared memory", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_QUEUEING] = {"queueing", WL_SPENT_QUEUEING},
    [WL_PHASE_TRANSFER] = {"transfer", WL_SPENT_TRANSFERRING},
    [WL_PHASE_OFFLOAD] = {"NIC (protocol)", WL_SPENT_IN_FLIGHT},
    [WL_PHASE_CPU_WAIT] = {"waiting for the CPU", WL_SPENT_WAITING},
    [WL_PHASE_INTERRUPT] = {"interrupt", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_RECEIVE_KERNEL] = {"kernel (receive)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_COMPLETION] = {"completion", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_MATCH] = {"matching", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_RECEIVE_LIBRARY] = {"library (receive)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_RECEIVE_COPY] = {"copy (receive)", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_REDUCE] = {"reduction", WL_SPENT_IN_SOFTWARE},
    [WL_PHASE_SERVICE] = {"service", WL_SPENT_COMPUTING},
    [WL_PHASE_OTHER_WAIT] = {"other waiting", WL_SPENT_WAITING},
};

WlPhase wl_phase_of_work(const WlChainLink *link)
{
    switch ((WlWork)link->work) {
    case WL_WORK_COMPUTE:
        return WL_PHASE_COMPUTE;
    case WL_WORK_LIBRARY:
        return link->is_send ? WL_PHASE_SEND_LIBRARY : WL_PHASE_RECEIVE_LIBRARY;
    case WL_WORK_DOORBELL:
        return WL_PHASE_DOORBELL;
    case WL_WORK_COMPLETION:
        return WL_PHASE_COMPLETION;
    case WL_WORK_KERNEL:
        return link->is_send ? WL_PHASE_SEND_KERNEL : WL_PHASE_RECEIVE_KERNEL;
    case WL_WORK_COPY:
        return link->is_send ? WL_PHASE_SEND_COPY : WL_PHASE_RECEIVE_COPY;
    case WL_WORK_REDUCE:
        return WL_PHASE_REDUCE;
    case WL_WORK_MATCH:
        return WL_PHASE_MATCH;
    case WL_WORK_REGISTRATION:
        return WL_PHASE_REGISTRATION;
    case WL_WORK_INTERRUPT:
        return WL_PHASE_INTERRUPT;
    case WL_WORK_SERVICE:
        return WL_PHASE_SERVICE;
    case WL_WORK_OFFLOAD:
        return WL_PHASE_OFFLOAD;
    case WL_WORK_LAUNCH:
        return WL_PHASE_LAUNCH;
    case WL_WORK_DEVICE_COPY:
        return link->is_send ? WL_PHASE_SEND_DEVICE_COPY : WL_PHASE_RECEIVE_DEVICE_COPY;
    case WL_WORK_DEVICE:
        return WL_PHASE_DEVICE_KERNEL;
    }
    g_assert_not_reached();
}

WlPhase wl_phase_of_leg(const GArray *legs, guint index)
{
    /* Without a NIC; before the sender's; after it. */
    static const WlPhase stages[][3] = {
        [WL_LEG_BUS] = {WL_PHASE_BUS, WL_PHASE_SEND_BUS, WL_PHASE_RECEIVE_BUS},
        [WL_LEG_SOCKETS] = {WL_PHASE_SOCKETS, WL_PHASE_SEND_SOCKETS, WL_PHASE_RECEIVE_SOCKETS},
        [WL_LEG_HOST_LINK] = {WL_PHASE_HOST_LINK, WL_PHASE_SEND_HOST_LINK,
                              WL_PHASE_RECEIVE_HOST_LINK},
        [WL_LEG_PEER_LINK] = {WL_PHASE_PEER_LINK, WL_PHASE_SEND_PEER_LINK,
                              WL_PHASE_RECEIVE_PEER_LINK},
        [WL_LEG_BUS_SWITCH] = {WL_PHASE_BUS_SWITCH, WL_PHASE_SEND_BUS_SWITCH,
                               WL_PHASE_RECEIVE_BUS_SWITCH},
        [WL_LEG_MEMORY] = {WL_PHASE_SHARED_MEMORY},
        [WL_LEG_NIC] = {WL_PHASE_SEND_NIC, WL_PHASE_SEND_NIC, WL_PHASE_RECEIVE_NIC},
    };
    guint nic = 0;
    while (nic < legs->len && g_array_index(legs, WlLeg, nic).kind != WL_LEG_NIC)
        nic++;
    WlLegKind kind = g_array_index(legs, WlLeg, index).kind;
    if (kind == WL_LEG_LINK || kind == WL_LEG_SWITCH)
        return WL_PHASE_FIRST_HOP + index - nic - 1;
    return stages[kind][nic == legs->len ? 0 : index <= nic ? 1 : 2];
}

WlPhase wl_phase_of_device_work(const char *name)
{
    for (WlPhase phase = 0; phase < WL_PHASES; phase++)
        if (g_strcmp0(NAMES[phase].name, name) == 0)
            return phase;
    return WL_PHASE_OTHER_DEVICE_WORK;
}

char *wl_phase_name(WlPhase phase, const char *const *signals)
{
    if (NAMES[phase].name)
        return g_strdup(NAMES[phase].name);
    if (phase < WL_PHASE_DEPARTURE)
        return g_strconcat(signals[WL_PHASE_DEPARTURE - 1 - phase], " packet", NULL);
    guint hop = phase - WL_PHASE_FIRST_HOP;
    return g_strdup_printf("%s %u", hop % 2 ? "switch" : "link", hop / 2 + 1);
}

WlSpent wl_phase_kind(WlPhase phase)
{
    return NAMES[phase].name ? NAMES[phase].kind : WL_SPENT_IN_FLIGHT;
}
