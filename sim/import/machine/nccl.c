/* NCCL's and RCCL's topology XML: a dump, or a cloud's skeleton that lists PCI classes only. */
#include <string.h>

#include "base/error.h"
#include "import/machine/readers.h"

enum { MOST_PLACES = 1024, MOST_PROCESSORS = 8192, PEER_SWITCH = 0x068000, PEER_HOST = 0x068001 };

typedef struct {
    WlDescription *description;
    GHashTable *accelerators; /* by address */
    GPtrArray *links;         /* each nvlink or xgmi element, after its device */
    GPtrArray *unplaced;      /* names of interfaces that are on no PCI device */
    guint32 place;
} Reader;

/* The mask is in words of 32 bits, the highest first. */
static void read_affinity(WlDescription *description, const char *mask)
{
    guint8 is_in[MOST_PROCESSORS] = {0};
    guint32 count = 0;
    for (gsize i = strlen(mask); i-- > 0 && count < MOST_PROCESSORS;)
        for (int bit = 0; bit < 4 && g_ascii_isxdigit(mask[i]); bit++)
            is_in[count++] = g_ascii_xdigit_value(mask[i]) >> bit & 1;
    wl_guess_cores(description, is_in, count);
}

static void read_port(WlDescription *description, const WlXml *net, WlDevice *port)
{
    const char *name = wl_keep(description, "%s", wl_xml_get(net, "name", "net"));
    port->kind = WL_DEVICE_ADAPTER;
    wl_device_set_rdma_name(port, name);
    gboolean has_rdma =
        wl_leading_count(wl_xml_get(net, "gdr", ""), 10) || g_str_has_prefix(name, "mlx");
    if (!port->layer || strcmp(port->layer, WL_LAYER_ETHERNET) == 0)
        port->layer = has_rdma ? WL_LAYER_ROCE : WL_LAYER_ETHERNET;
    port->rate =
        wl_port_rate(port->layer, wl_leading_count(wl_xml_get(net, "speed", ""), 10) / 1e3);
    port->state = WL_PORT_ACTIVE;
}

/* A second <net> is a second port. Without a device, only a name such as eth0 is believed. */
static void read_nic(Reader *reader, const WlXml *nic, WlDevice *device)
{
    WlDescription *description = reader->description;
    for (guint i = 0; i < nic->children->len; i++) {
        const WlXml *net = nic->children->pdata[i];
        if (!wl_xml_is(net, "net"))
            continue;
        wl_count(description, "net_elements", 1);
        const char *name = wl_xml_get(net, "name", "net");
        g_auto(GStrv) real = wl_capture(description, "^(eth|en|ib|mlx|hsn|bond)", name);
        if (!device && !real) {
            g_ptr_array_add(reader->unplaced, (void *)wl_keep(description, "%s", name));
            continue;
        }
        WlDevice *port = device;
        if (!device || device->name) {
            port = wl_device_add(description, WL_DEVICE_ADAPTER, net->line);
            port->place = reader->place;
            if (device)
                *port = *device;
        }
        read_port(description, net, port);
    }
}

static void read_gpu(Reader *reader, const WlXml *gpu, WlDevice *device)
{
    WlDescription *description = reader->description;
    const char *gcn = wl_xml_get(gpu, "gcn", NULL);
    device->kind = WL_DEVICE_ACCELERATOR;
    device->family = gcn ? wl_keep(description, "%s%s", g_ascii_isdigit(*gcn) ? "gfx" : "", gcn)
                         : wl_keep(description, "sm%s", wl_xml_get(gpu, "sm", ""));
    wl_count(description, "gpu_elements", 1);
    for (guint i = 0; i < gpu->children->len; i++) {
        WlXml *link = gpu->children->pdata[i];
        if (wl_xml_is(link, "nvlink") || wl_xml_is(link, "xgmi")) {
            wl_count(description, link->name[0] == 'n' ? "nvlink_elements" : "xgmi_elements", 1);
            g_ptr_array_add(reader->links, device);
            g_ptr_array_add(reader->links, link);
        }
    }
}

static WlDevice *read_pci(Reader *reader, const WlXml *pci, WlDevice *above)
{
    WlDescription *description = reader->description;
    WlDevice *device = wl_device_add(description, WL_DEVICE_OTHER, pci->line);
    wl_device_set_address(description, device, wl_xml_get(pci, "busid", ""));
    guint32 vendor = wl_leading_count(wl_xml_get(pci, "vendor", ""), 16);
    guint32 class = wl_leading_count(wl_xml_get(pci, "class", ""), 16) >> 8;
    if (vendor && vendor != 0xffff)
        device->id = wl_keep(description, "%04x:%04x", vendor,
                             wl_leading_count(wl_xml_get(pci, "device", ""), 16));
    wl_device_classify(device, class >> 8 == 0x03 ? 0x0302 : class);
    device->slot = wl_seen_slot(g_ascii_strtod(wl_xml_get(pci, "link_speed", ""), NULL),
                                wl_leading_count(wl_xml_get(pci, "link_width", ""), 10));
    device->above = above;
    device->place = reader->place;
    wl_count(description, "pci_bridges", device->kind == WL_DEVICE_SWITCH);
    wl_count(description, "gpus", device->kind == WL_DEVICE_ACCELERATOR);
    wl_count(description, "pci_nics", device->kind == WL_DEVICE_ADAPTER);
    wl_count(description, "pci_without_class", !class);
    return device;
}

static void read_children(Reader *reader, const WlXml *element, WlDevice *device)
{
    for (guint i = 0; i < element->children->len; i++) {
        const WlXml *child = element->children->pdata[i];
        if (wl_xml_is(child, "pci")) {
            if (device)
                device->kind = WL_DEVICE_SWITCH;
            read_children(reader, child, read_pci(reader, child, device));
        } else if (wl_xml_is(child, "gpu") && device) {
            read_gpu(reader, child, device);
        } else if (wl_xml_is(child, "nic")) {
            read_nic(reader, child, device && device->kind != WL_DEVICE_SWITCH ? device : NULL);
        }
    }
    /* A skeleton lists an adapter only so that NCCL may send to it from a GPU. */
    if (device && device->kind == WL_DEVICE_ADAPTER && !device->id && !device->name &&
        g_strcmp0(device->layer, WL_LAYER_ETHERNET) == 0)
        device->layer = WL_LAYER_ROCE;
    if (device && device->kind == WL_DEVICE_ACCELERATOR && device->address)
        g_hash_table_insert(reader->accelerators, (void *)device->address, device);
}

static void read_link(Reader *reader, const WlDevice *device, const WlXml *link)
{
    WlDescription *description = reader->description;
    WlDevice target = {0};
    wl_device_set_address(description, &target, wl_xml_get(link, "target", ""));
    guint32 class = wl_leading_count(wl_xml_get(link, "tclass", ""), 16);
    WlSeenPeers peers = {class == PEER_SWITCH ? WL_PEER_SWITCH
                         : class == PEER_HOST ? WL_PEER_HOST
                                              : WL_PEER_DIRECT,
                         device, g_hash_table_lookup(reader->accelerators, target.address),
                         .links = wl_leading_count(wl_xml_get(link, "count", "1"), 10)};
    wl_peers_add(description, (WlSeenPeers){0});
    if (peers.kind == WL_PEER_DIRECT && (!peers.other || peers.other == device))
        wl_find(description->findings, WL_LEFT_OUT,
                "%s has peer links that lead to no other GPU of the file; add the output of "
                "nvidia-smi topo -m",
                description->path);
    else if (peers.links)
        wl_peers_add(description, peers);
}

gboolean wl_nccl_topology_read(WlDescription *description, const WlXml *root, GError **error)
{
    g_autoptr(GHashTable) accelerators = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
    Reader reader = {description, accelerators, links, unplaced, 0};
    const char *host = NULL;
    for (guint i = 0; i < root->children->len; i++) {
        const WlXml *cpu = root->children->pdata[i];
        if (!wl_xml_is(cpu, "cpu"))
            continue;
        host = host ? host : wl_xml_get(cpu, "host_hash", "");
        if (strcmp(host, wl_xml_get(cpu, "host_hash", host)) != 0 && *host) {
            wl_find(description->findings, WL_LEFT_OUT, "the hosts of %s after the first",
                    description->path);
            continue;
        }
        reader.place = wl_leading_count(wl_xml_get(cpu, "numaid", ""), 10);
        reader.place = reader.place < MOST_PLACES ? reader.place : 0;
        description->places = MAX(description->places, reader.place + 1);
        /* A Grace processor is one NUMA node. */
        if (strcmp(wl_xml_get(cpu, "arch", ""), "arm64") == 0)
            description->sockets = description->places;
        wl_count(description, "cpu_elements", 1);
        read_affinity(description, wl_xml_get(cpu, "affinity", ""));
        read_children(&reader, cpu, NULL);
    }
    if (!host)
        return wl_refuse(error,
                         "%s:%u: <system> has no <cpu>; give a file from NCCL_TOPO_DUMP_FILE",
                         description->path, root->line);
    for (guint i = 0; i < links->len; i += 2)
        read_link(&reader, links->pdata[i], links->pdata[i + 1]);
    g_autofree char *names = wl_some_names(unplaced);
    if (unplaced->len)
        wl_find(description->findings, WL_LEFT_OUT, "virtual interfaces in %s: %s",
                description->path, names);
    description->detail = WL_DETAIL_NCCL;
    return TRUE;
}
