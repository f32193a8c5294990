/* The machine that we run on: hwloc finds the processors and devices, and Linux's /sys has what
 * hwloc leaves out, the links' capabilities and the ports' rates. */
#include <string.h>

#include "base/error.h"
#include "import/machine/readers.h"

#ifdef WL_WITHOUT_HWLOC
gboolean wl_describe_this_machine(G_GNUC_UNUSED GPtrArray *descriptions,
                                  G_GNUC_UNUSED GPtrArray *findings, GError **error)
{
    wl_error_set(error, WL_ERROR_ENVIRONMENT,
                 "this wirelag was built without hwloc, which --this-machine needs; install hwloc "
                 "2.1 or later and build again, or import the file that `lstopo node.xml` writes");
    return FALSE;
}
#else
#include <hwloc.h>

#define NAME "this machine"

/* A file of /sys, or "". Like hwloc, it reads a saved copy if $HWLOC_FSROOT names one. */
__attribute__((format(printf, 2, 3))) static const char *read_value(WlDescription *description,
                                                                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *root = g_getenv("HWLOC_FSROOT");
    g_autofree char *path = g_build_filename(root ? root : "/", "sys", name, NULL);
    g_autofree char *text = NULL;
    return wl_keep(description, "%s",
                   g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : "");
}

static WlSeenSlot read_slot(WlDescription *description, const char *address, const char *which)
{
    const char *speed = read_value(description, "bus/pci/devices/%s/%s_link_speed", address, which);
    const char *width = read_value(description, "bus/pci/devices/%s/%s_link_width", address, which);
    return wl_seen_slot(g_ascii_strtod(speed, NULL), wl_leading_count(width, 10));
}

static void read_port(WlDescription *description, WlDevice *port)
{
    for (int number = 1; number <= 2 && !port->rate; number++) {
        const char *state =
            read_value(description, "class/infiniband/%s/ports/%d/state", port->name, number);
        const char *layer =
            read_value(description, "class/infiniband/%s/ports/%d/link_layer", port->name, number);
        const char *rate =
            read_value(description, "class/infiniband/%s/ports/%d/rate", port->name, number);
        if (*state)
            port->state = *state == '4' ? WL_PORT_ACTIVE : WL_PORT_INACTIVE;
        if (*state != '4')
            continue;
        if (strcmp(layer, "Ethernet") == 0)
            port->layer = WL_LAYER_ROCE;
        else if (strcmp(layer, "InfiniBand") == 0 &&
                 g_strcmp0(port->layer, WL_LAYER_OMNI_PATH) != 0)
            port->layer = WL_LAYER_INFINIBAND;
        port->rate =
            wl_port_rate(strstr(rate, "FDR10") ? NULL : port->layer, g_ascii_strtod(rate, NULL));
    }
    if (port->state != WL_PORT_UNKNOWN)
        return;
    guint32 megabits =
        wl_leading_count(read_value(description, "class/net/%s/speed", port->name), 10);
    port->rate = wl_port_rate(port->layer, megabits / 1e3);
    if (strcmp(read_value(description, "class/net/%s/operstate", port->name), "down") == 0)
        port->state = WL_PORT_INACTIVE;
}

static char *export_topology(void)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    char *buffer = NULL;
    char *text = NULL;
    int length = 0;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(topology) == 0 &&
        hwloc_topology_export_xmlbuffer(topology, &buffer, &length, 0) == 0) {
        text = g_strndup(buffer, (gsize)length);
        hwloc_free_xmlbuffer(topology, buffer);
    }
    hwloc_topology_destroy(topology);
    return text;
}

gboolean wl_describe_this_machine(GPtrArray *descriptions, GPtrArray *findings, GError **error)
{
    g_autofree char *text = export_topology();
    if (!text) {
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "hwloc cannot describe this machine; does lstopo work here?");
        return FALSE;
    }
    WlDescription *description = wl_description_new(NAME, "hwloc and /sys", findings);
    g_ptr_array_add(descriptions, description);
    g_autoptr(WlXml) root = wl_xml_parse(NAME, text, error);
    if (!root || !wl_hwloc_read(description, root, error))
        return FALSE;
    for (guint i = 0; i < description->devices->len; i++) {
        WlDevice *device = description->devices->pdata[i];
        device->origin = description->path;
        if (device->kind == WL_DEVICE_OTHER || !device->address)
            continue;
        WlSeenSlot running = read_slot(description, device->address, "current");
        device->slot = running.rate ? running : device->slot;
        device->capable = read_slot(description, device->address, "max");
        if (device->kind == WL_DEVICE_ADAPTER && device->name)
            read_port(description, device);
    }
    return TRUE;
}
#endif
