#include "base/error.h"
#include "system/credits.h"
#include "system/unused.h"

const char *wl_congestion_complete(WlSystem *system, GError **error)
{
    WlCongestion *congestion = &system->fabric.congestion;
    const WlLink *link = &system->fabric.link;
    WlBytes packet = link->mtu + link->framing;
    WlBytes *buffer = &congestion->switches.buffer;
    if (wl_system_uses_tcp(system))
        congestion->link.control = WL_CONTROL_TCP;
    if (congestion->link.ecn.high < congestion->link.ecn.low) {
        wl_error_set(error, WL_ERROR_INPUT, "is below fabric.link.ecn.low; raise it");
        return "fabric.link.ecn.high";
    }
    if (*buffer && *buffer < packet &&
        wl_settings_is_users(system->settings, "fabric.switch.buffer")) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "cannot hold one packet of %" G_GINT64_FORMAT " bytes; raise it", packet);
        return "fabric.switch.buffer";
    }
    if (*buffer < packet)
        *buffer = wl_buffer_for_cable(system, link->bandwidth, link->latency);
    return NULL;
}

void wl_congestion_warn_of_unused(const WlSystem *system, gboolean has_packets, GPtrArray *warnings)
{
    const WlCongestion *congestion = &system->fabric.congestion;
    int control = congestion->link.control;
    gboolean drops = congestion->link.flow_control == WL_FLOW_CONTROL_NONE;
    const char *const without_dcqcn = "unless fabric.link.congestion_control is dcqcn";
    const char *const when_lossless = "unless fabric.link.flow_control is none";
    const struct {
        const char *prefix;
        gboolean unused;
        const char *reason;
    } rows[] = {
        {"fabric.link.flow_control", FALSE, NULL},
        {"fabric.link.congestion_control", wl_system_uses_tcp(system),
         "where the transport is tcp"},
        {"fabric.link.timeout", !drops || control == WL_CONTROL_TCP,
         drops ? "under TCP; see node.kernel.tcp.timeout" : when_lossless},
        {"fabric.link.target_delay", control != WL_CONTROL_PER_FLOW,
         "unless fabric.link.congestion_control is per-flow"},
        {"fabric.link.ecn.", control != WL_CONTROL_DCQCN, without_dcqcn},
        {"fabric.link.dcqcn.", control != WL_CONTROL_DCQCN, without_dcqcn},
        {"fabric.switch.queueing", FALSE, NULL},
        {"fabric.switch.buffer", FALSE, NULL},
        {"fabric.switch.shared_buffer", !drops, when_lossless},
        {"fabric.switch.lanes", FALSE, NULL},
        {"fabric.switch.arbitration", !congestion->traffic_class,
         "unless fabric.traffic_class is set"},
        {"fabric.traffic_class", FALSE, NULL},
        {"fabric.trains", FALSE, NULL},
        {"node.kernel.tcp.", control != WL_CONTROL_TCP, "without TCP"},
    };
    WlUnusedSettings unused[G_N_ELEMENTS(rows)];
    gsize count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        if (!has_packets || rows[i].unused)
            unused[count++] = (WlUnusedSettings){
                rows[i].prefix, has_packets ? rows[i].reason : "except with --model packet", NULL};
    wl_system_warn_each_unused(system, unused, count, warnings);
}
