#include "system/unused.h"

#include <math.h>

#include "base/text.h"
#include "base/warnings.h"
#include "system/fabric/damage.h"
#include "system/fabric/shape.h"
#include "system/node_graph.h"

void wl_system_warn_each_unused(const WlSystem *system, const WlUnusedSettings *unused, gsize count,
                                GPtrArray *warnings)
{
    const WlSettingTable *table = wl_system_table();
    for (gsize row = 0; row < table->count; row++) {
        const char *key = table->rows[row].key;
        const WlConfig *value = wl_settings_users_at(system->settings, row);
        for (gsize i = 0; value && i < count; i++)
            if (g_str_has_prefix(key, unused[i].prefix) &&
                !(unused[i].but && g_strv_contains(unused[i].but, strrchr(key, '.') + 1)))
                wl_warn(warnings, "%s: %s has no effect %s", value->origin, key, unused[i].reason);
    }
}

void wl_system_warn_unused(const WlSystem *system, const char *prefix, const char *reason,
                           GPtrArray *warnings)
{
    wl_system_warn_each_unused(system, &(WlUnusedSettings){prefix, reason, NULL}, 1, warnings);
}

static void warn_of_unused_shape(const WlSystem *system, GPtrArray *warnings)
{
    static const char *const keys[] = {
        "oversubscription", "leaf_ports", "levels", "planes", "group_switches",
        "dimensions",       "trunk",      "hosts",  "links"};
    const WlFabric *fabric = &system->fabric;
    g_autofree char *reason = g_strdup_printf("where fabric.topology is %s", fabric->topology);
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *key = g_strconcat("fabric.", keys[i], NULL);
        if (!g_strv_contains(fabric->shape->keys, keys[i]))
            wl_system_warn_unused(system, key, reason, warnings);
    }
    if (!wl_faults_are_given(&fabric->slowed))
        wl_system_warn_unused(system, "fabric.slowed.speed", "unless something is slowed",
                              warnings);
    if (!wl_faults_are_given(&fabric->slowed) && !wl_faults_are_given(&fabric->failed))
        wl_system_warn_unused(system, "fabric.fault_seed", "unless something is slowed or removed",
                              warnings);
}

/* That network brings its own adapters, cables and switches, in the fabric's number and places. */
static void warn_of_replaced_parts(const WlSystem *system, GPtrArray *warnings)
{
    const char *reason = "on the management network";
    const char *const *kept = WL_WORDS("count", "ports", "attach", "price", "price_year", "power");
    const WlUnusedSettings parts[] = {{"node.nic.", reason, kept},
                                      {"fabric.link.", reason, kept},
                                      {"fabric.switch.", reason, kept}};
    if (!system->management)
        return;
    wl_system_warn_each_unused(system, parts, G_N_ELEMENTS(parts), warnings);
    const WlFabric *fabric = &system->fabric;
    if (wl_faults_are_given(&fabric->failed) || wl_faults_are_given(&fabric->slowed) ||
        fabric->oversubscription > 1 || wl_fabric_is(fabric, "multi-plane"))
        wl_warn(warnings, "the management network is taken to be cabled as the fabric is, so the "
                          "fabric's taper, planes and faults slow it too");
}

/* A file needs the figure even then, so only an option's is told of. */
static void warn_of_listed_figure(const WlSystem *system, const char *figure, GPtrArray *warnings)
{
    const WlFabric *fabric = &system->fabric;
    g_autofree char *key = g_strconcat("fabric.link.", figure, NULL);
    const WlConfig *value = wl_settings_value(system->settings, key);
    if (!value || !g_str_has_prefix(value->origin, "--") || !fabric->links || system->management ||
        !g_strv_contains(fabric->shape->keys, "links"))
        return;
    guint32 cables = 0, own = 0;
    for (guint i = 0; i < fabric->links->children->len; i++) {
        const WlConfig *entry = fabric->links->children->pdata[i];
        cables += wl_config_member(entry, "via") ? 0 : 1;
        own += wl_config_member(entry, figure) ? 1 : 0;
    }
    if (own)
        wl_warn(warnings,
                "%s: %s has no effect on the %u of %u in fabric.links that have their own",
                value->origin, key, own, cables);
}

/* A bandwidth that the user has typed is a what-if, and no mistaken choice of parts. */
static void warn_of_fast_cables(const WlSystem *system, GPtrArray *warnings)
{
    const WlFabric *fabric = &system->fabric;
    if (fabric->link.bandwidth <= fabric->switches.port_bandwidth ||
        wl_settings_is_users(system->settings, "fabric.link.bandwidth"))
        return;
    g_autofree char *rate = wl_quantity_format(fabric->switches.port_bandwidth, WL_QUANTITY_RATE);
    wl_warn(warnings,
            "the cables (%s) are faster than the switches' ports (%s, %s), and are simulated at "
            "their own rate; change fabric.switch too",
            fabric->link.model, fabric->switches.model, rate);
}

void wl_system_warn_of_unused(const WlSystem *system, GPtrArray *warnings)
{
    warn_of_unused_shape(system, warnings);
    warn_of_fast_cables(system, warnings);
    warn_of_replaced_parts(system, warnings);
    warn_of_listed_figure(system, "bandwidth", warnings);
    warn_of_listed_figure(system, "latency", warnings);
    const WlLibrary *mpi = &system->mpi;
    WlProgressMode mode = mpi->progress.mode;
    gboolean tcp = wl_system_uses_tcp(system);
    gboolean over_ip = tcp && system->node.nic.transport == WL_NIC_RDMA;
    gboolean loops_back = mpi->inside_node == WL_INSIDE_BY_NETWORK;
    gboolean has_price = !(system->prices.node.usd < 0);
    gboolean has_power = !(system->prices.node.watts < 0);
    const WlNode *node = &system->node;
    const WlNodeGraph *graph = node->graph;
    gboolean has_switches = wl_node_graph_count(graph, WL_VERTEX_SWITCH) > 0;
    gboolean has_edges[WL_EDGE_KINDS] = {FALSE};
    gboolean has_express = FALSE;
    for (guint32 i = 0; i < graph->edges->len; i++) {
        has_edges[wl_node_edge(graph, i)->kind] = TRUE;
        has_express |= wl_node_edge(graph, i)->bus.generation > 0;
    }
    const struct {
        gboolean unused;
        const char *prefix, *reason;
    } rows[] = {
        {tcp, "mpi.rdma.", "where the transport is tcp"},
        {tcp, "node.nic.registration", "where the transport is tcp"},
        {tcp, "node.nic.inline_bandwidth", "where the transport is tcp"},
        {tcp, "node.nic.dc", "where the transport is tcp"},
        {!tcp, "mpi.tcp.", "where the transport is rdma"},
        {!tcp, "node.nic.packet_overhead", "where the transport is rdma"},
        {!over_ip, "node.nic.ip.", "unless an rdma adapter carries TCP"},
        {over_ip, "node.nic.send_overhead", "where an rdma adapter carries TCP; see node.nic.ip"},
        {over_ip, "node.nic.receive_overhead",
         "where an rdma adapter carries TCP; see node.nic.ip"},
        {!tcp && !mpi->rdma.receive_queue, "mpi.rdma.retry_wait",
         "unless mpi.rdma.receive_queue has a limit"},
        {!tcp && !mpi->rdma.receive_queue, "mpi.rdma.credit_limit",
         "unless mpi.rdma.receive_queue has a limit"},
        {!tcp && !mpi->rdma.receive_queue, "mpi.rdma.repost_overhead",
         "unless mpi.rdma.receive_queue has a limit"},
        {loops_back, "mpi.shm.", "where mpi.inside_node is network"},
        {!tcp || !loops_back, "node.kernel.loopback", "unless a node's ranks talk by TCP"},
        {!tcp || mpi->tcp.polling != WL_POLL_EVERY_SOCKET, "node.kernel.socket_check",
         "unless TCP polls every socket"},
        {mode != WL_PROGRESS_POLL, "mpi.check_overhead", "except with --progress poll"},
        {mode != WL_PROGRESS_THREAD, "mpi.lock_overhead", "except with --progress thread"},
        {mode != WL_PROGRESS_OFFLOAD, "node.nic.match_latency", "except with --progress offload"},
        {mode != WL_PROGRESS_INTERRUPT, "node.nic.coalescing", "except with --progress interrupt"},
        {mode != WL_PROGRESS_INTERRUPT, "node.kernel.interrupt",
         "except with --progress interrupt"},
        {mode != WL_PROGRESS_INTERRUPT, "node.kernel.wake_up", "except with --progress interrupt"},
        {mpi->binding != WL_UNBOUND, "node.kernel.migration", "unless mpi.binding is none"},
        {!system->fabric.switches.reduces, "fabric.switch.reduce_latency",
         "where the switches do not reduce"},
        {has_price, "node.chassis.price", "where node.price is set"},
        {has_price, "node.cpu.price", "where node.price is set"},
        {!has_price, "node.price_year", "unless node.price is set"},
        {has_power, "node.chassis.power", "where node.power is set"},
        {has_power, "node.cpu.power", "where node.power is set"},
        {node->sockets == 1, "node.socket_link.", "with one socket"},
        {node->sockets == 1 && node->accelerator.count, "node.bus.peer_read_across",
         "with one socket"},
        {node->sockets == 1 && node->accelerator.count, "node.bus.peer_write_across",
         "with one socket"},
        {!node->accelerator.count, "node.bus.peer_", "without accelerators"},
        {!has_switches, "node.bus.uplink", "unless node.bus.switches is set"},
        {!has_switches, "node.bus.switch_latency", "unless node.bus.switches is set"},
        {!has_express, "node.bus.payload", "without a PCI Express slot"},
        {!has_express, "node.bus.read_request", "without a PCI Express slot"},
        {!has_express, "node.bus.completion", "without a PCI Express slot"},
        {!has_express, "node.bus.tags", "without a PCI Express slot"},
        {isinf(node->bus.rate), "node.nic.completion", "where the adapter's slot has no limit"},
        {node->accelerator.count && !has_edges[WL_EDGE_HOST], "node.accelerator.host_link.",
         "unless node.accelerator.slot is coherent"},
        {node->accelerator.count && !has_edges[WL_EDGE_PEER] &&
             (node->wiring.peers.topology != WL_PEERS_NONE ||
              !wl_settings_is_users(system->settings, "node.accelerator.peers.topology")),
         "node.accelerator.peers.",
         "unless node.accelerator.peers.topology joins two accelerators or more"},
        {has_edges[WL_EDGE_PEER] && node->wiring.peers.topology != WL_PEERS_PAIRS,
         "node.accelerator.peers.pairs", "unless node.accelerator.peers.topology is pairs"},
        {system->node.cores > 0, "node.cpu.cores", "where node.cores is set"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].unused)
            wl_system_warn_unused(system, rows[i].prefix, rows[i].reason, warnings);
}
