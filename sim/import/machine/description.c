#include "import/machine/description.h"

#include <math.h>
#include <string.h>

#include "base/captures.h"
#include "base/map.h"
#include "base/warnings.h"
#include "import/machine/fabric.h"

enum { LONGEST_LINE = 2000, NAMES_SHOWN = 6, GENERATIONS = 6 };

WlDescription *wl_description_new(const char *path, const char *format, GPtrArray *findings)
{
    WlDescription *description = g_new0(WlDescription, 1);
    description->strings = g_string_chunk_new(4096);
    description->path = wl_keep(description, "%s", path);
    description->format = format;
    description->devices = g_ptr_array_new_with_free_func(g_free);
    description->counts = json_object();
    description->findings = findings;
    description->patterns = wl_patterns_new();
    return description;
}

void wl_description_free(WlDescription *description)
{
    g_ptr_array_unref(description->devices);
    g_clear_pointer(&description->peers, g_array_unref);
    g_clear_pointer(&description->fabric, wl_seen_fabric_free);
    json_decref(description->counts);
    g_string_chunk_free(description->strings);
    g_hash_table_unref(description->patterns);
    g_free(description);
}

const char *wl_keep(WlDescription *description, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_strstrip(g_utf8_make_valid(raw, -1));
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    return g_string_chunk_insert_const(description->strings, text);
}

void wl_count(WlDescription *description, const char *name, gint64 more)
{
    json_t *count = json_object_get(description->counts, name);
    if (count)
        json_integer_set(count, json_integer_value(count) + more);
    else
        json_object_set_new(description->counts, name, json_integer(more));
}

WlDevice *wl_device_add(WlDescription *description, WlDeviceKind kind, guint32 line)
{
    WlDevice *device = g_new0(WlDevice, 1);
    device->kind = kind;
    device->origin =
        line ? wl_keep(description, "%s:%u", description->path, line) : description->path;
    device->place = WL_NO_PLACE;
    g_ptr_array_add(description->devices, device);
    return device;
}

const char *wl_device_label(const WlDevice *device)
{
    return device->name ? device->name : device->address ? device->address : device->origin;
}

void wl_device_set_address(WlDescription *description, WlDevice *device, const char *address)
{
    g_auto(GStrv) parts = wl_capture(
        description, "^(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}:[0-9a-f]{2})\\.([0-7])$", address);
    if (!parts)
        return;
    g_autofree char *slot = g_ascii_strdown(parts[2], -1);
    device->card = wl_keep(description, "%04x:%s", wl_leading_count(parts[1], 16), slot);
    device->address = wl_keep(description, "%s.%s", device->card, parts[3]);
}

static gboolean is_from(const WlDevice *device, const char *vendor)
{
    return device->id && g_str_has_prefix(device->id, vendor);
}

/* A display controller is a server's console chip, unless it is NVIDIA's or a Radeon. AMD's old
 * console chips are the Rage XL and the ES1000. */
static gboolean computes(const WlDevice *device)
{
    return is_from(device, "10de") ||
           (is_from(device, "1002") && !is_from(device, "1002:515e") &&
            !is_from(device, "1002:4752") && !(device->title && strstr(device->title, "ES1000")));
}

void wl_device_classify(WlDevice *device, guint32 class)
{
    if (class == 0x0302 || class == 0x1200 || (class == 0x0300 && computes(device)) ||
        (class == 0x0380 && (!device->id || computes(device) || is_from(device, "8086:0b"))) ||
        (class == 0x0b40 && is_from(device, "8086:22"))) {
        device->kind = WL_DEVICE_ACCELERATOR;
    } else if (class == 0x0680 && is_from(device, "10de")) {
        device->kind = WL_DEVICE_PEER_SWITCH;
    } else if (class == 0x0604) {
        device->kind = WL_DEVICE_SWITCH;
    } else if (class >> 8 == 0x02 || class == 0x0c06) {
        gboolean is_mellanox = is_from(device, "15b3");
        device->kind = WL_DEVICE_ADAPTER;
        device->layer = class == 0x0207 || class == 0x0c06 || (class == 0x0280 && is_mellanox)
                            ? WL_LAYER_INFINIBAND
                        : class == 0x0208 ? WL_LAYER_OMNI_PATH
                        : is_mellanox     ? WL_LAYER_ROCE
                                          : WL_LAYER_ETHERNET;
    }
}

void wl_device_set_rdma_name(WlDevice *device, const char *name)
{
    device->name = name;
    if (g_str_has_prefix(name, "roce") || g_str_has_prefix(name, "bnxt_re") ||
        g_str_has_prefix(name, "mlx5_bond"))
        device->layer = WL_LAYER_ROCE;
    else if (g_str_has_prefix(name, "hfi1") || g_str_has_prefix(name, "opa"))
        device->layer = WL_LAYER_OMNI_PATH;
    else if (!device->layer && g_str_has_prefix(name, "ib"))
        device->layer = WL_LAYER_INFINIBAND;
}

void wl_peers_add(WlDescription *description, WlSeenPeers peers)
{
    if (!description->peers)
        description->peers = g_array_new(FALSE, FALSE, sizeof(WlSeenPeers));
    if (peers.one)
        g_array_append_val(description->peers, peers);
}

WlSeenSlot wl_seen_slot_of(guint32 generation, guint32 width)
{
    static const WlRate lanes[GENERATIONS] = {2.5e9 / 10,      5e9 / 10,        1e9 * 128 / 130,
                                              2e9 * 128 / 130, 4e9 * 128 / 130, 8e9 * 242 / 256};
    if (generation < 1 || generation > GENERATIONS || width < 1 || width > 32 ||
        (width != 12 && (width & (width - 1))))
        return (WlSeenSlot){0};
    return (WlSeenSlot){generation, width, lanes[generation - 1] * width};
}

WlSeenSlot wl_seen_slot(double gigatransfers, guint32 width)
{
    static const double speeds[GENERATIONS] = {2.5, 5, 8, 16, 32, 64};
    for (guint32 i = 0; i < GENERATIONS; i++)
        if (fabs(gigatransfers - speeds[i]) < 0.1)
            return wl_seen_slot_of(i + 1, width);
    return (WlSeenSlot){0};
}

WlRate wl_port_rate(const char *layer, double gigabits)
{
    if (!(gigabits >= 0.001 && gigabits <= 1e5))
        return 0;
    if (g_strcmp0(layer, WL_LAYER_INFINIBAND) != 0)
        return gigabits * WL_GIGABIT;
    if (fmod(gigabits, 14) == 0 && gigabits <= 14 * 12)
        return gigabits / 14 * 14.0625 * 64 / 66 * WL_GIGABIT;
    gboolean is_8b10b = fmod(gigabits, 25) != 0 && gigabits <= 120;
    return (gigabits == 2 ? 2 : is_8b10b ? gigabits * 0.8 : gigabits) * WL_GIGABIT;
}

GStrv wl_capture(WlDescription *description, const char *pattern, const char *line)
{
    return line && strnlen(line, LONGEST_LINE) < LONGEST_LINE
               ? wl_patterns_capture(description->patterns, pattern, line)
               : NULL;
}

guint32 wl_leading_count(const char *text, guint base)
{
    guint64 number = text ? g_ascii_strtoull(text, NULL, base) : 0;
    return number <= G_MAXINT32 ? (guint32)number : 0;
}

const char *wl_finding_heading(WlFindingKind kind)
{
    static const char *const headings[] = {
        "conflict: ", "below capability: ", "assumed: ", "left out: "};
    return headings[kind];
}

void wl_find(GPtrArray *findings, WlFindingKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wl_warn(findings, "%s%s", wl_finding_heading(kind), text);
}

char *wl_some_names(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%.160s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > NAMES_SHOWN)
        g_string_append_printf(text, " and %u more", names->len - NAMES_SHOWN);
    return g_string_free(text, FALSE);
}

guint wl_commonest(const double *numbers, guint count)
{
    WlMap seen = {0};
    guint best = 0;
    guint32 most = 0;
    for (guint i = 0; i < count; i++) {
        WlKey key = {0};
        memcpy(&key.low, &numbers[i], sizeof key.low);
        guint32 times = ++wl_map_claim(&seen, key)->value;
        if (times > most || (times == most && numbers[i] > numbers[best])) {
            most = times;
            best = i;
        }
    }
    wl_map_clear(&seen);
    return best;
}
