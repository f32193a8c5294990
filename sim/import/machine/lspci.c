/* `lspci -vv`, with or without -D, -n and -nn. Link figures are there only if root ran it. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "import/machine/readers.h"

typedef struct {
    const char *name;
    guint32 code;
} Code;

static const Code CLASSES[] = {
    {"3D controller", 0x0302},
    {"VGA compatible controller", 0x0300},
    {"Display controller", 0x0380},
    {"Processing accelerators", 0x1200},
    {"Co-processor", 0x0b40},
    {"Ethernet controller", 0x0200},
    {"Infiniband controller", 0x0207},
    {"InfiniBand", 0x0c06},
    {"Fabric controller", 0x0208},
    {"Network controller", 0x0280},
    {"PCI bridge", 0x0604},
    {"Bridge", 0x0680},
    {NULL, 0},
};

static const Code VENDORS[] = {
    {"NVIDIA", 0x10de}, {"Mellanox", 0x15b3}, {"Advanced Micro Devices", 0x1002},
    {"Intel", 0x8086},  {"Amazon", 0x1d0f},   {"Cray", 0x17db},
    {NULL, 0},
};

typedef struct {
    WlDescription *description;
    WlDevice *device;
    GHashTable *bridges; /* by the domain and number of the bus below them */
    GHashTable *ports;   /* the bridges that face downwards */
    GHashTable *downgraded;
} Reader;

static guint32 code_of(const Code *codes, const char *text)
{
    while (codes->name && g_ascii_strncasecmp(text, codes->name, strlen(codes->name)) != 0)
        codes++;
    return codes->code;
}

/* A product that lspci has no name for is "Device 2330". */
static const char *read_id(WlDescription *description, const char *title)
{
    g_auto(GStrv) both =
        wl_capture(description, "(?:^|\\[|^Device )([0-9a-f]{4}:[0-9a-f]{4})", title);
    g_auto(GStrv) product = wl_capture(description, " Device ([0-9a-f]{4})\\b", title);
    guint32 vendor = code_of(VENDORS, title);
    g_autofree char *digits = g_ascii_strdown(both ? both[1] : product ? product[1] : "", -1);
    if (both)
        return wl_keep(description, "%s", digits);
    if (vendor == 0x8086 && wl_text_find(title, "Xeon Phi"))
        return "8086:22";
    return vendor ? wl_keep(description, "%04x:%s", vendor, digits) : NULL;
}

static void begin_device(Reader *reader, char **heading, guint32 line)
{
    WlDescription *description = reader->description;
    WlDevice *device = reader->device = wl_device_add(description, WL_DEVICE_OTHER, line);
    wl_device_set_address(description, device, heading[1]);
    g_auto(GStrv) title =
        wl_capture(description, "^(.*?)(?: \\(rev \\w+\\))?(?: \\(prog-if.*)?$", heading[3]);
    device->title = wl_keep(description, "%s", title[1]);
    device->id = read_id(description, device->title);
    g_auto(GStrv) class = wl_capture(description, "(?:^|\\[|Class )([0-9a-f]{4})\\]?$", heading[2]);
    wl_device_classify(device,
                       class ? wl_leading_count(class[1], 16) : code_of(CLASSES, heading[2]));
    wl_count(description, "devices", 1);
    wl_count(description, "accelerators", device->kind == WL_DEVICE_ACCELERATOR);
    wl_count(description, "nic_functions", device->kind == WL_DEVICE_ADAPTER);
}

static const char *bus_key(WlDescription *description, const WlDevice *device, const char *bus)
{
    return wl_keep(description, "%.*s:%02x", (int)strcspn(device->address, ":"), device->address,
                   wl_leading_count(bus, 16));
}

static void read_link(Reader *reader, const char *line)
{
    WlDescription *description = reader->description;
    g_auto(GStrv) link = wl_capture(description, "Speed ([\\d.]*).*Width x(\\d+)", line);
    WlSeenSlot slot = {0};
    if (link)
        slot = wl_seen_slot(g_ascii_strtod(link[1], NULL), wl_leading_count(link[2], 10));
    if (wl_text_starts(line, "LnkCap:")) {
        reader->device->capable = slot;
        return;
    }
    reader->device->slot = slot;
    wl_count(description, "links", 1);
    if (wl_text_find(line, "(downgraded)"))
        g_hash_table_add(reader->downgraded, reader->device);
}

static void read_detail(Reader *reader, const char *line)
{
    WlDescription *description = reader->description;
    WlDevice *device = reader->device;
    const char *node = wl_text_find(line, "NUMA node");
    if (wl_text_starts(line, "LnkCap:") || wl_text_starts(line, "LnkSta:")) {
        read_link(reader, line);
    } else if (node) {
        device->place = MIN(wl_leading_count(node + strcspn(node, "0123456789"), 10), 1023);
        description->places = MAX(description->places, device->place + 1);
    } else if (wl_text_starts(line, "Bus:") && wl_text_find(line, "secondary=")) {
        const char *bus = wl_text_find(line, "secondary=") + strlen("secondary=");
        g_hash_table_insert(reader->bridges, (void *)bus_key(description, device, bus), device);
        description->detail = WL_DETAIL_LSPCI;
    } else if (wl_text_find(line, "Express") &&
               (wl_text_find(line, "Root Port") || wl_text_find(line, "Downstream Port"))) {
        g_hash_table_add(reader->ports, device);
    }
}

/* lspci sorts by bus, so a bridge comes before what is behind it. Without the capabilities, bridges
 * are taken to alternate between ports and the tops of switches. */
static void build_tree(Reader *reader)
{
    WlDescription *description = reader->description;
    gboolean knows_ports = g_hash_table_size(reader->ports) > 0;
    g_autoptr(GHashTable) earlier = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < description->devices->len; i++) {
        WlDevice *device = description->devices->pdata[i];
        const char *bus = bus_key(description, device, strchr(device->address, ':') + 1);
        WlDevice *bridge = g_hash_table_lookup(reader->bridges, bus);
        bridge = g_hash_table_contains(earlier, bridge) ? bridge : NULL;
        gboolean is_below_port = bridge && g_hash_table_contains(reader->ports, bridge);
        device->above = is_below_port ? bridge->above : bridge;
        if (is_below_port)
            device->offered = bridge->capable;
        if (!knows_ports && !is_below_port && device->kind == WL_DEVICE_SWITCH)
            g_hash_table_add(reader->ports, device);
        g_hash_table_add(earlier, device);
    }
}

/* Those on the way to an accelerator or an adapter are judged when the node is laid out. */
static void report_downgraded(Reader *reader)
{
    WlDescription *description = reader->description;
    wl_count(description, "downgraded", g_hash_table_size(reader->downgraded));
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < description->devices->len; i++) {
        const WlDevice *device = description->devices->pdata[i];
        if (g_hash_table_contains(reader->downgraded, device) &&
            device->kind != WL_DEVICE_ACCELERATOR && device->kind != WL_DEVICE_ADAPTER)
            g_ptr_array_add(others, (void *)device->address);
    }
    g_autofree char *names = wl_some_names(others);
    if (others->len)
        wl_find(description->findings, WL_LEFT_OUT,
                "links that %s marks as downgraded, where they lead to no accelerator or adapter "
                "in use: %s",
                description->path, names);
}

gboolean wl_lspci_read(WlDescription *description, char **lines, GError **error)
{
    g_autoptr(GHashTable) bridges = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ports = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) downgraded = g_hash_table_new(NULL, NULL);
    Reader reader = {description, NULL, bridges, ports, downgraded};
    for (guint32 i = 0; lines[i]; i++) {
        g_auto(GStrv) heading = wl_capture(
            description, "^((?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7]) ([^:]+): (.*)$",
            lines[i]);
        g_auto(GStrv) path =
            wl_capture(description, "^[0-9a-f:]{5,}\\.[0-7]/[0-9a-f]{2}[:.]", lines[i]);
        if (path)
            return wl_refuse(error, "%s:%u: names a device by its path; run lspci -vv without -P",
                             description->path, i + 1);
        if (heading)
            begin_device(&reader, heading, i + 1);
        else if (reader.device)
            read_detail(&reader, lines[i]);
    }
    if (!reader.device)
        return wl_refuse(error, "%s: lists no device; give the output of lspci -vv",
                         description->path);
    build_tree(&reader);
    report_downgraded(&reader);
    description->lists_io = description->detail == WL_DETAIL_LSPCI;
    if (!json_object_get(description->counts, "links"))
        wl_find(description->findings, WL_ASSUMED,
                "%s has no link speeds, so devices run at their best; run lspci -vv as root",
                description->path);
    return TRUE;
}
