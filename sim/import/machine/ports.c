/* The tools that list a node's RDMA ports: ibstat, ibstatus, ibv_devinfo and ucx_info. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "import/machine/readers.h"

typedef struct {
    WlDescription *description;
    WlDevice adapter; /* what its ports will share */
    WlDevice *port;
    double gigabits; /* as the tool counts them; of a lane, where it gives the lanes apart */
    gboolean is_per_lane;
    gboolean is_fdr10; /* 40 Gb/s as QDR is, but all of it data */
    GHashTable *seen;  /* adapters' names, and names with port numbers */
    guint32 line;
} Reader;

static void end_port(Reader *reader)
{
    WlDevice *port = reader->port;
    if (!port)
        return;
    double gigabits = reader->gigabits * (reader->is_per_lane ? port->lanes : 1);
    if (!port->layer)
        port->layer = WL_LAYER_INFINIBAND;
    if (port->state != WL_PORT_INACTIVE && !port->rate)
        port->rate = wl_port_rate(reader->is_fdr10 ? NULL : port->layer, gigabits);
    wl_count(reader->description, "active_ports", port->state == WL_PORT_ACTIVE);
    reader->port = NULL;
    reader->gigabits = 0;
    reader->is_fdr10 = FALSE;
}

static void begin_adapter(Reader *reader, const char *name)
{
    end_port(reader);
    reader->adapter = (WlDevice){.kind = WL_DEVICE_ADAPTER, .place = WL_NO_PLACE};
    wl_device_set_rdma_name(&reader->adapter, wl_keep(reader->description, "%s", name));
    reader->adapter.card = reader->adapter.name;
    if (g_hash_table_add(reader->seen, (void *)reader->adapter.name))
        wl_count(reader->description, "devices", 1);
}

/* Returns FALSE for a port that has been read already. */
static gboolean begin_port(Reader *reader, const char *number)
{
    end_port(reader);
    WlDescription *description = reader->description;
    if (!reader->adapter.name ||
        !g_hash_table_add(reader->seen,
                          (void *)wl_keep(description, "%s:%s", reader->adapter.name, number)))
        return FALSE;
    reader->port = wl_device_add(description, WL_DEVICE_ADAPTER, reader->line);
    reader->adapter.origin = reader->port->origin;
    *reader->port = reader->adapter;
    wl_count(description, "ports", 1);
    return TRUE;
}

static gboolean has(Reader *reader, const char *pattern, const char *text)
{
    g_auto(GStrv) match = wl_capture(reader->description, pattern, text);
    return match != NULL;
}

/* Mellanox's "MT4123" and "vendor_part_id: 4123" are PCI device ids, in decimal. */
static void read_adapter_field(Reader *reader, const char *key, const char *value)
{
    WlDevice *adapter = &reader->adapter;
    WlDescription *description = reader->description;
    if (wl_text_is(key, "CA type") && has(reader, "^MT\\d+", value)) {
        adapter->id = wl_keep(description, "15b3:%04x", wl_leading_count(value + 2, 10));
    } else if (wl_text_is(key, "CA type") && *value) {
        adapter->title = wl_keep(description, "%s", value);
    } else if (wl_text_is(key, "vendor_id")) {
        guint32 vendor = wl_leading_count(value, 16);
        adapter->id = wl_keep(description, "%04x", vendor == 0x02c9 ? 0x15b3 : vendor);
    } else if (wl_text_is(key, "vendor_part_id") && adapter->id) {
        adapter->id = wl_keep(description, "%.4s:%04x", adapter->id, wl_leading_count(value, 10));
    } else if ((wl_text_is(key, "System image GUID") || wl_text_is(key, "sys_image_guid")) &&
               value[strspn(value, "0xX:")]) {
        adapter->card = wl_keep(description, "%s", value);
    }
}

static void read_port_field(Reader *reader, const char *key, const char *value)
{
    WlDevice *port = reader->port;
    if (wl_text_is(key, "State")) {
        port->state = has(reader, "(^|[ _])active\\b", value) ? WL_PORT_ACTIVE : WL_PORT_INACTIVE;
    } else if (wl_text_is(key, "Rate") || wl_text_is(key, "active_speed")) {
        g_auto(GStrv) lanes = wl_capture(reader->description, "\\((\\d+)X", value);
        reader->gigabits = g_ascii_strtod(value, NULL);
        reader->is_per_lane = !wl_text_is(key, "Rate");
        reader->is_fdr10 = has(reader, "FDR10|^10\\.0 Gbps \\(8\\)", value);
        port->lanes = lanes ? wl_leading_count(lanes[1], 10) : port->lanes;
    } else if (wl_text_is(key, "active_width")) {
        port->lanes = wl_leading_count(value, 10);
    } else if (wl_text_is(key, "active_mtu")) {
        port->mtu = wl_leading_count(value, 10);
    } else if ((wl_text_is(key, "Link layer") || wl_text_is(key, "link_layer")) &&
               wl_text_is(value, "Ethernet")) {
        port->layer = WL_LAYER_ROCE;
    }
}

/* `start` matches the line that names an adapter, and may give a port's number too. */
static gboolean read_fields(WlDescription *description, char **lines, const char *start,
                            GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Reader reader = {description, .seen = seen};
    gboolean has_repeats = FALSE;
    for (char **line = lines; *line; line++) {
        reader.line++;
        g_auto(GStrv) adapter = wl_capture(description, start, *line);
        g_auto(GStrv) other = wl_capture(
            description, "^(CA:? '|iWARP RNIC:? '|Infiniband device '|hca_id:|\\S+:\\S\\S\\.\\d )",
            *line);
        g_auto(GStrv) port = wl_capture(description, "^port:?\\s+(\\d+):?$", *line);
        g_auto(GStrv) field = wl_capture(description, "^([^:]+):\\s*(.*)$", *line);
        if (adapter) {
            begin_adapter(&reader, adapter[1]);
            has_repeats |= *adapter[2] && !begin_port(&reader, adapter[2]);
        } else if (other) {
            end_port(&reader);
            reader.adapter.name = NULL;
        } else if (port && reader.adapter.name) {
            has_repeats |= !begin_port(&reader, port[1]);
        } else if (field && reader.port) {
            read_port_field(&reader, field[1], field[2]);
        } else if (field && reader.adapter.name) {
            read_adapter_field(&reader, field[1], field[2]);
        }
    }
    end_port(&reader);
    if (has_repeats)
        wl_find(description->findings, WL_LEFT_OUT,
                "ports that %s lists again, as another node's would be", description->path);
    return description->devices->len ||
           wl_refuse(error, "%s: names an adapter but no port; give the whole output of %s",
                     description->path, description->format);
}

gboolean wl_ibstat_read(WlDescription *description, char **lines, GError **error)
{
    return read_fields(description, lines, "^CA:? '([^']+)'()", error);
}

gboolean wl_ibstatus_read(WlDescription *description, char **lines, GError **error)
{
    return read_fields(description, lines, "^Infiniband device '([^']+)' port (\\d+)", error);
}

gboolean wl_ibv_devinfo_read(WlDescription *description, char **lines, GError **error)
{
    return read_fields(description, lines, "^hca_id:\\s*(\\S+)()", error);
}

/* UCX gives MiB/s, less its estimate of the headers, and no more than the slot carries. */
static WlRate rate_behind(double mebibytes)
{
    static const double gigabits[] = {8, 10, 16, 25, 32, 40, 54.545, 100, 200, 400, 800};
    gsize i = 0;
    while (i + 1 < G_N_ELEMENTS(gigabits) &&
           gigabits[i] * WL_GIGABIT < mebibytes * (1 << 20) * 0.99)
        i++;
    return gigabits[i] * WL_GIGABIT;
}

gboolean wl_ucx_info_read(WlDescription *description, char **lines, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) managed = g_hash_table_new(NULL, NULL);
    gboolean is_managed = FALSE;
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Reader reader = {description, .seen = seen};
    for (char **line = lines; *line; line++) {
        reader.line++;
        g_auto(GStrv) device = wl_capture(description, "^#\\s+Device: ([^\\s:]+)(:\\d+)?", *line);
        g_auto(GStrv) rate =
            wl_capture(description, "^#\\s+bandwidth: ([\\d.]+)(?:/ppn \\+ ([\\d.]+))? MB", *line);
        if (wl_text_find(*line, "Transport: "))
            is_managed = has(&reader, "Transport: cm$", *line);
        if (device) {
            end_port(&reader);
            g_hash_table_add(names, (void *)wl_keep(description, "%s%s", device[1], device[2]));
        }
        if (device && *device[2]) {
            begin_adapter(&reader, device[1]);
            reader.adapter.state = WL_PORT_ACTIVE;
            begin_port(&reader, device[2] + 1);
            if (is_managed)
                g_hash_table_add(managed, (void *)reader.adapter.name);
        } else if (rate && reader.port) {
            reader.port->rate =
                rate_behind(g_ascii_strtod(rate[1], NULL) + g_ascii_strtod(rate[2], NULL));
        }
    }
    end_port(&reader);
    json_object_set_new(description->counts, "devices", json_integer(g_hash_table_size(names)));
    if (!description->devices->len)
        return wl_refuse(error, "%s: lists no RDMA port; import the output of lstopo instead",
                         description->path);
    for (guint i = 0; g_hash_table_size(managed) && i < description->devices->len; i++) {
        WlDevice *port = description->devices->pdata[i];
        port->layer = g_hash_table_contains(managed, port->name) ? port->layer : WL_LAYER_ROCE;
    }
    wl_find(
        description->findings, WL_ASSUMED,
        "the ports in %s run at the standard rate next above UCX's estimate, and are InfiniBand "
        "unless others have the cm transport and they do not",
        description->path);
    return TRUE;
}
