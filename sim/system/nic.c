#include <math.h>

#include "base/error.h"
#include "system/node.h"
#include "system/unused.h"

static gboolean read_ports(WlNic *nic, GError **error)
{
    if (g_ascii_strcasecmp(nic->named, "all") == 0) {
        nic->usable = G_MAXUINT64 >> (WL_MOST_PORTS - nic->count);
        return TRUE;
    }
    if (nic->teaming != WL_TEAM_NONE)
        return wl_refuse(error, "a team is one device; give all, or set node.nic.teaming=none");
    g_auto(GStrv) words = g_strsplit(nic->named, ",", -1);
    for (char **word = words; *word; word++) {
        guint64 port = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, nic->count - 1, &port, NULL))
            return wl_refuse(error,
                             "a node has no port \"%.40s\"; give all, or a list from 0 to %u",
                             *word, nic->count - 1);
        nic->usable |= (guint64)1 << port;
    }
    return nic->usable || wl_refuse(error, "is empty; give all, or a list such as 0,1");
}

const char *wl_nic_complete(WlSystem *system, GError **error)
{
    WlNic *nic = &system->node.nic;
    nic->count = nic->cards * nic->ports;
    if (nic->count > WL_MOST_PORTS) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "gives a node %u ports, and the most is %d; lower it, or node.nic.count",
                     nic->count, WL_MOST_PORTS);
        return "node.nic.ports";
    }
    if (system->mpi.network == WL_NETWORK_MANAGEMENT)
        nic->usable = 1;
    else if (!read_ports(nic, error))
        return "mpi.ports";
    system->mpi.adapters =
        nic->teaming != WL_TEAM_NONE ? 1 : (guint32)__builtin_popcountll(nic->usable);
    return NULL;
}

void wl_nic_warn_of_unused(const WlSystem *system, GPtrArray *warnings)
{
    const WlNic *nic = &system->node.nic;
    gboolean tcp = wl_system_uses_tcp(system);
    gboolean has_threads = tcp && system->mpi.tcp.polling == WL_POLL_IN_THREAD;
    const struct {
        gboolean unused;
        const char *prefix, *reason;
    } rows[] = {
        {nic->count == 1, "node.nic.teaming", "where a node has one port"},
        {system->mpi.adapters == 1, "mpi.least_stripe", "where the library has one port"},
        {!tcp && system->mpi.adapters == 1 && system->mpi.rdma.rails > 1, "mpi.rdma.rails",
         "where the library has one port"},
        {!tcp && !nic->has_dc, "node.nic.dc_connect", "unless node.nic.dc is yes"},
        {system->mpi.network == WL_NETWORK_MANAGEMENT, "mpi.ports", "on the management network"},
        {tcp, "node.nic.cache.", "where the transport is tcp"},
        {!tcp && !nic->cache.connections, "node.nic.cache.stall",
         "unless node.nic.cache.connections has a limit"},
        {tcp && !has_threads, "mpi.tcp.thread_per_rail", "unless mpi.tcp.polling is thread"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].unused)
            wl_system_warn_unused(system, rows[i].prefix, rows[i].reason, warnings);
}

static gboolean are_equally_near(const WlNode *node, guint32 memory, guint32 card, guint32 other)
{
    WlReach a = wl_node_nic_read(node, memory, card), b = wl_node_nic_read(node, memory, other);
    return a.kind == b.kind && a.latency == b.latency;
}

/* Among equals, every adapter's first port comes before any second one, which shares a slot. */
WlPortList wl_nic_ports_near(const WlSystem *system, guint32 memory)
{
    const WlNode *node = &system->node;
    const WlNic *nic = &node->nic;
    guint32 end = 0;
    const guint32 *cards = wl_node_nics_near(node, memory, &end);
    WlPortList list = {0};
    for (guint32 start = 0; start < nic->cards; start = end) {
        while (end < nic->cards && start &&
               are_equally_near(node, memory, cards[start], cards[end]))
            end++;
        for (guint32 i = 0; i < nic->ports * (end - start); i++) {
            guint32 port = cards[start + i % (end - start)] * nic->ports + i / (end - start);
            if (nic->usable >> port & 1)
                list.ports[list.count++] = (guint8)port;
        }
        list.nearest = list.nearest ? list.nearest : list.count;
    }
    return list;
}

WlRate wl_nic_port_rate(const WlSystem *system, guint32 memory, guint32 port)
{
    const WlNic *nic = &system->node.nic;
    return fmin(system->fabric.link.bandwidth,
                wl_node_nic_read(&system->node, memory, port / nic->ports).rate / nic->ports);
}
