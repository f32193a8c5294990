#include "system/system.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/warnings.h"
#include "system/node_graph.h"
#include "system/topology.h"
#include "system/unused.h"

#define FEWEST_SCALED_CORES 12.0 /* smaller processors have the memory channels of this size */

/* For wl_settings_apply(): gives the key the part that a value names. */
static GPtrArray *part_as_values(const char *key, const WlConfig *named)
{
    GPtrArray *values = wl_config_array_new();
    WlConfig *part = wl_config_new_value(key, named->text, named->origin);
    part->file = g_strdup(named->file);
    g_ptr_array_add(values, part);
    return values;
}

/* Puts the part that `other` names in the place of a layer, unless the user has named one. The
 * user's own values for that layer are kept over the other part's. */
static gboolean replace_layer(WlSystem *system, const char *layer, const WlConfig *other,
                              GError **error)
{
    if (wl_settings_is_users(system->settings, layer))
        return TRUE;
    g_autoptr(GPtrArray) values = part_as_values(layer, other);
    g_autofree char *prefix = g_strconcat(layer, ".", NULL);
    const WlSettingTable *table = wl_system_table();
    for (const WlSetting *row = table->rows; row < table->rows + table->count; row++) {
        const WlConfig *own = wl_settings_value(system->settings, row->key);
        if (g_str_has_prefix(row->key, prefix) && wl_settings_is_users(system->settings, row->key))
            g_ptr_array_add(values, wl_config_new_value(row->key, own->text, own->origin));
    }
    return wl_settings_apply(system->settings, values, error) &&
           wl_settings_fill(system->settings, system, error);
}

static gboolean use_shm_beside_tcp(WlSystem *system, GError **error)
{
    const WlConfig *other = wl_settings_value(system->settings, "mpi.shm_beside_tcp");
    return system->node.nic.transport != WL_NIC_TCP || !other || wl_text_is(other->text, "none") ||
           replace_layer(system, "mpi.shm", other, error);
}

/* A library that receives in place, as verbs and NCCL do, has a protocol of its own on any adapter.
 */
static gboolean use_adapters_layer(WlSystem *system, GError **error)
{
    const WlConfig *layer = wl_settings_value(system->settings, "node.nic.layer");
    return !layer || wl_text_is(layer->text, "any") || system->mpi.rdma.is_direct ||
           strcmp(layer->text, system->mpi.rdma.model) == 0 ||
           replace_layer(system, "mpi.rdma", layer, error);
}

/* The fabric keeps its shape and its price, and the other network's parts take the place of its
 * own. */
static gboolean use_management_network(WlSystem *system, GError **error)
{
    const WlConfig *name = wl_settings_value(system->settings, "fabric.management");
    if (!name || wl_text_is(name->text, "none"))
        return wl_refuse(
            error, "the system has no management network; name one, as in fabric.management=gige");
    WlSystem *other = system->management = g_new0(WlSystem, 1);
    other->settings = wl_settings_new(wl_system_table());
    if (!wl_settings_load(other->settings, name->text, name->file, error) ||
        !wl_settings_fill(other->settings, other, error))
        return FALSE;
    other->node.nic.cards = system->node.nic.cards;
    other->node.nic.ports = system->node.nic.ports;
    system->node.wiring.nic.slot = other->node.wiring.nic.slot;
    system->node.wiring.completion = other->node.wiring.completion;
    system->node.wiring.nic.card = other->node.wiring.nic.card;
    other->fabric.switches.ports = system->fabric.switches.ports;
    system->node.nic = other->node.nic;
    system->fabric.link = other->fabric.link;
    system->fabric.switches = other->fabric.switches;
    system->fabric.congestion.link = other->fabric.congestion.link;
    system->fabric.congestion.switches = other->fabric.congestion.switches;
    return TRUE;
}

static gboolean read_speeds(WlSystem *system, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(system->node.speeds, ", ", -1);
    for (char **word = words; *word; word++) {
        double speed = 0;
        if (!**word)
            continue;
        if (!wl_quantity_parse(*word, WL_QUANTITY_NUMBER, &speed, error))
            return FALSE;
        if (speed < 1e-3 || speed > 1e3)
            return wl_refuse(error, "%.60s is out of range; give 0.001 to 1000", *word);
        g_array_append_val(system->speeds, speed);
    }
    return system->speeds->len || wl_refuse(error, "is empty; give a speed, such as 1");
}

/* Returns the key that is at fault, or NULL. */
static const char *complete(WlSystem *system, GError **error)
{
    WlNode *node = &system->node;
    WlLibrary *mpi = &system->mpi;
    if (mpi->network == WL_NETWORK_MANAGEMENT && !use_management_network(system, error))
        return "mpi.network";
    const char *faulty = wl_nic_complete(system, error);
    if (faulty)
        return faulty;

    faulty = wl_topology_choose(system, error);
    if (!faulty)
        faulty = wl_congestion_complete(system, error);
    if (faulty)
        return faulty;
    if (!wl_progress_parse(&mpi->progress, error))
        return "mpi.progress";
    if (!read_speeds(system, error))
        return "node.speeds";
    const struct {
        gboolean holds;
        const char *key, *fault;
    } faults[] = {
        {system->fabric.link.header >= system->fabric.link.mtu, "fabric.link.mtu",
         "leaves no room for data after fabric.link.header; raise it"},
        {mpi->transport == WL_TRANSPORT_RDMA && node->nic.transport == WL_NIC_TCP, "mpi.transport",
         "the adapter has no RDMA; use tcp, or another adapter"},
        {mpi->rdma.service == WL_SERVICE_DC && !node->nic.has_dc && !wl_system_uses_tcp(system),
         "mpi.rdma.service", "the adapter has no dc (see node.nic.dc); use rc or ud"},

        {mpi->cores > (node->cores ? node->cores : node->sockets * node->cpu.cores), "mpi.cores",
         "is more than a node has; lower it, or raise node.cores"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        if (faults[i].holds) {
            wl_error_set(error, WL_ERROR_INPUT, "%s", faults[i].fault);
            return faults[i].key;
        }
    }
    return NULL;
}

/* As its own file has them, whatever the user has given in their place. */
static guint32 cores_of_processor(const WlSystem *system)
{
    const WlConfig *named = wl_settings_value(system->settings, "node.cpu");
    if (!named || !wl_settings_is_users(system->settings, "node.cpu.cores"))
        return system->node.cpu.cores;
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = part_as_values("node.cpu", named);
    const WlConfig *own = wl_settings_apply(settings, values, NULL)
                              ? wl_settings_value(settings, "node.cpu.cores")
                              : NULL;
    gint64 cores = system->node.cpu.cores;
    if (own)
        wl_count_parse(own->text, 1, G_MAXINT32, &cores, NULL);
    return (guint32)cores;
}

/* Servers' memory has kept pace with their cores. */
static void scale_memory(WlSystem *system)
{
    WlNode *node = &system->node;
    if (node->caches.is_stand_in && node->cores &&
        !wl_settings_is_users(system->settings, "node.cpu.memory_bandwidth"))
        node->cpu.memory_bandwidth *=
            MAX(FEWEST_SCALED_CORES, (double)node->cores / node->sockets) /
            cores_of_processor(system);
}

WlSystem *wl_system_new(const WlSettings *settings, GPtrArray *warnings, GError **error)
{
    g_autoptr(WlSystem) system = g_new0(WlSystem, 1);
    system->settings = wl_settings_copy(settings);
    system->speeds = g_array_new(FALSE, FALSE, sizeof(double));
    if (!wl_settings_fill(system->settings, system, error) || !use_shm_beside_tcp(system, error) ||
        !use_adapters_layer(system, error))
        return NULL;
    const char *faulty = complete(system, error);
    if (faulty) {
        wl_settings_blame(settings, faulty, error);
        return NULL;
    }
    scale_memory(system);
    if (!wl_node_groups_read(system, error) || !wl_node_graph_build(system, warnings, error))
        return NULL;
    wl_system_warn_of_unused(system, warnings);
    wl_nic_warn_of_unused(system, warnings);
    if (system->mpi.progress.mode == WL_PROGRESS_OFFLOAD && wl_system_uses_tcp(system))
        wl_warn(warnings, "offload over TCP supposes an adapter that runs TCP and matches messages "
                          "itself, which this one does not");
    if (!system->node.cores)
        system->node.cores = system->node.sockets * system->node.cpu.cores;
    return g_steal_pointer(&system);
}

void wl_system_free(WlSystem *system)
{
    g_clear_pointer(&system->management, wl_system_free);
    g_clear_pointer(&system->node.graph, wl_node_graph_free);
    g_clear_pointer(&system->speeds, g_array_unref);
    wl_settings_free(system->settings);
    g_free(system);
}
