/* lstopo's XML, versions 1 to 3. The hwloc library is not used for this: release 2 refuses version
 * 3, and it trusts what it reads. */
#include <string.h>

#include "base/error.h"
#include "import/machine/readers.h"

enum { LARGEST_MATRIX = 256 };

typedef struct {
    WlDescription *description;
    guint32 version;
    guint32 cores, threads, numa_nodes;
    GHashTable *devices; /* by gp_index, an OS device's too; NULL for a package */
} Reader;

/* Where in the tree an object stands. */
typedef struct {
    guint32 package;
    WlDevice *above;
    WlDevice *function;
    gboolean is_below_port; /* so a bridge here is the top of a switch */
} Position;

static gboolean is_type(const WlXml *object, const char *type)
{
    return wl_xml_is(object, "object") && strcmp(wl_xml_get(object, "type", ""), type) == 0;
}

static gboolean is_package(const WlXml *object)
{
    return is_type(object, "Package") || is_type(object, "Socket");
}

static const char *info(const WlXml *object, const char *name)
{
    for (guint i = 0; i < object->children->len; i++) {
        const WlXml *child = object->children->pdata[i];
        if (wl_xml_is(child, "info") && strcmp(wl_xml_get(child, "name", ""), name) == 0)
            return wl_xml_get(child, "value", NULL);
    }
    return NULL;
}

static guint32 count_packages(const WlXml *object)
{
    guint32 count = is_package(object) != FALSE;
    for (guint i = 0; i < object->children->len; i++)
        count += count_packages(object->children->pdata[i]);
    return count;
}

static void remember(Reader *reader, const WlXml *object, WlDevice *device)
{
    const char *index = wl_xml_get(object, "gp_index", NULL);
    if (index)
        g_hash_table_insert(reader->devices, (void *)index, device);
}

static WlDevice *read_function(Reader *reader, const WlXml *object, Position at)
{
    WlDescription *description = reader->description;
    WlDevice *device = wl_device_add(description, WL_DEVICE_OTHER, object->line);
    wl_device_set_address(description, device, wl_xml_get(object, "pci_busid", ""));
    const char *title = info(object, "PCIDevice");
    device->title = title ? wl_keep(description, "%s", title) : NULL;
    const char *type = wl_xml_get(object, "pci_type", "");
    g_auto(GStrv) id = wl_capture(description, "\\[([0-9a-f]{4}:[0-9a-f]{4})\\]", type);
    device->id = id ? wl_keep(description, "%s", id[1]) : NULL;
    wl_device_classify(device, wl_leading_count(type, 16));
    double speed = g_ascii_strtod(wl_xml_get(object, "pci_link_speed", "0"), NULL);
    device->slot.rate = speed > 0.01 && speed < 1000 ? speed * 1e9 : 0;
    device->above = at.above;
    device->place = at.package;
    remember(reader, object, device);
    return device;
}

static void count_function(WlDescription *description, const WlDevice *device)
{
    gboolean is_phi = device->id && g_str_has_prefix(device->id, "8086:22");
    wl_count(description, "pci_devices", 1);
    wl_count(description, "pci_devices_with_link_speed", device->slot.rate > 0);
    wl_count(description, "nic_functions", device->kind == WL_DEVICE_ADAPTER);
    wl_count(description, is_phi ? "xeon_phi_cards" : "gpus",
             device->kind == WL_DEVICE_ACCELERATOR);
}

/* A port's state is 4 when it is active. */
static void read_rdma_device(WlDescription *description, const WlXml *object, WlDevice *device)
{
    wl_device_set_rdma_name(device, wl_keep(description, "%s", wl_xml_get(object, "name", "rdma")));
    const char *first = info(object, "Port1State");
    if (first)
        device->state = strcmp(first, "4") == 0 || g_strcmp0(info(object, "Port2State"), "4") == 0
                            ? WL_PORT_ACTIVE
                            : WL_PORT_INACTIVE;
}

static void read_os_device(Reader *reader, const WlXml *object, WlDevice *device)
{
    WlDescription *description = reader->description;
    guint32 type = wl_leading_count(wl_xml_get(object, "osdev_type", ""), 10);
    gboolean is_rdma = reader->version >= 3 ? (type & 32) != 0 : type == 3;
    wl_count(description, "rdma_os_devices", is_rdma);
    if (!device)
        return;
    remember(reader, object, device);
    const char *model = info(object, "GPUModel");
    if (model && device->kind == WL_DEVICE_ACCELERATOR)
        device->title = wl_keep(description, "%s", model);
    if (device->kind == WL_DEVICE_ADAPTER && is_rdma)
        read_rdma_device(description, object, device);
    else if (device->kind == WL_DEVICE_ADAPTER && !device->name)
        device->name = wl_keep(description, "%s", wl_xml_get(object, "name", "net"));
}

/* Bridges alternate: a root port, then a switch's upstream port, its downstream ports, and so on.
 */
static Position read_bridge(Reader *reader, const WlXml *object, Position at)
{
    if (wl_xml_get(object, "bridge_type", "1")[0] == '0')
        return at;
    if (at.is_below_port) {
        at.above = read_function(reader, object, at);
        at.above->kind = WL_DEVICE_SWITCH;
    }
    at.is_below_port = !at.is_below_port;
    return at;
}

static void read_object(Reader *reader, const WlXml *object, Position at)
{
    WlDescription *description = reader->description;
    const char *processor = info(object, "CPUModel");
    if (processor && !description->processor)
        description->processor = wl_keep(description, "%s", processor);
    /* In version 1, devices hang from a NUMA node or a group that is above its one package. */
    if (at.package == WL_NO_PLACE && wl_xml_is(object, "object") && count_packages(object) == 1)
        at.package = description->sockets;
    reader->cores += is_type(object, "Core") != FALSE;
    reader->threads += is_type(object, "PU") != FALSE;
    reader->numa_nodes += is_type(object, "NUMANode") != FALSE;
    if (is_package(object)) {
        description->sockets++;
        remember(reader, object, NULL);
    } else if (is_type(object, "Bridge")) {
        at = read_bridge(reader, object, at);
        description->lists_io = TRUE;
    } else if (is_type(object, "PCIDev")) {
        at.function = read_function(reader, object, at);
        count_function(description, at.function);
        description->lists_io = TRUE;
    } else if (is_type(object, "OSDev")) {
        read_os_device(reader, object, at.function);
    }
    for (guint i = 0; i < object->children->len; i++)
        if (wl_xml_is(object->children->pdata[i], "object"))
            read_object(reader, object->children->pdata[i], at);
}

/* The words of all of an element's children of that name. */
static GPtrArray *words_of(const WlXml *matrix, const char *name)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < matrix->children->len; i++) {
        const WlXml *child = matrix->children->pdata[i];
        if (!wl_xml_is(child, name) || !child->text)
            continue;
        g_auto(GStrv) parts = g_strsplit_set(child->text->str, " \t\n", -1);
        for (char **part = parts; *part; part++)
            if (**part)
                g_ptr_array_add(words, g_strdup(*part));
    }
    return words;
}

static void add_peers(Reader *reader, const char *from, const char *to, WlRate rate,
                      gboolean is_first)
{
    void *other = NULL;
    const WlDevice *one =
        g_hash_table_lookup(reader->devices, strchr(from, ':') ? strchr(from, ':') + 1 : from);
    if (!one || one->kind != WL_DEVICE_ACCELERATOR ||
        !g_hash_table_lookup_extended(reader->devices, strchr(to, ':') ? strchr(to, ':') + 1 : to,
                                      NULL, &other) ||
        one == other)
        return;
    WlSeenPeers peers = {WL_PEER_HOST, one, other, .rate = rate};
    if (other)
        peers.kind = peers.other->kind == WL_DEVICE_ACCELERATOR ? WL_PEER_DIRECT : WL_PEER_SWITCH;
    if (peers.kind != WL_PEER_DIRECT || is_first)
        wl_peers_add(reader->description, peers);
}

/* NVLinkBandwidth, XGMIBandwidth and XeLinkBandwidth are in MB/s. */
static gboolean read_matrix(Reader *reader, const WlXml *matrix, GError **error)
{
    g_autoptr(GPtrArray) ends = words_of(matrix, "indexes");
    g_autoptr(GPtrArray) values = words_of(matrix, "u64values");
    if (ends->len > LARGEST_MATRIX || values->len != ends->len * ends->len)
        return wl_refuse(error, "%s:%u: the matrix has %u values for %u objects; run lstopo again",
                         reader->description->path, matrix->line, values->len, ends->len);
    wl_peers_add(reader->description, (WlSeenPeers){0});
    for (guint i = 0; i < values->len; i++) {
        guint32 megabytes = wl_leading_count(values->pdata[i], 10);
        if (megabytes)
            add_peers(reader, ends->pdata[i / ends->len], ends->pdata[i % ends->len],
                      megabytes * 1e6, i / ends->len < i % ends->len);
    }
    return TRUE;
}

gboolean wl_hwloc_read(WlDescription *description, const WlXml *root, GError **error)
{
    static const char *const matrices[] = {"NVLinkBandwidth", "XGMIBandwidth", "XeLinkBandwidth",
                                           NULL};
    g_autoptr(GHashTable) devices = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {description, wl_leading_count(wl_xml_get(root, "version", "1"), 10),
                     .devices = devices};
    if (reader.version < 1 || reader.version > 3)
        return wl_refuse(error,
                         "%s:%u: hwloc XML version %.20s is unknown; write the file with lstopo "
                         "--export-xml-flags v2",
                         description->path, root->line, wl_xml_get(root, "version", ""));
    read_object(&reader, root, (Position){.package = WL_NO_PLACE});
    if (!reader.threads && !reader.cores)
        return wl_refuse(error, "%s:%u: the topology has no processors; write it with lstopo",
                         description->path, root->line);
    wl_count(description, "packages", description->sockets);
    wl_count(description, "numa_nodes", reader.numa_nodes);
    wl_count(description, "cores", reader.cores);
    wl_count(description, "pus", reader.threads);
    description->detail = WL_DETAIL_HWLOC;
    description->cores = reader.cores ? reader.cores : reader.threads;
    description->places = description->sockets = MAX(description->sockets, 1);
    for (guint i = 0; i < root->children->len; i++) {
        const WlXml *child = root->children->pdata[i];
        if (g_str_has_prefix(child->name, "distances2") &&
            g_strv_contains(matrices, wl_xml_get(child, "name", "")) &&
            !read_matrix(&reader, child, error))
            return FALSE;
    }
    return TRUE;
}
