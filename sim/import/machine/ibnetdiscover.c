/* ibnetdiscover's records, its list of ports (-p), and ibsim's dialect of the records. */
#include "import/machine/ibnetdiscover.h"

#include <string.h>

#include "base/error.h"
#include "base/map.h"
#include "base/text.h"
#include "import/machine/readers.h"

typedef struct {
    WlIbFabric *fabric;
    WlDescription *description;
    GHashTable *by_id;
    WlMap used; /* ends of cables, by chip and port */
    WlIbChip *chip;
    const char *id, *image; /* from the lines before a record */
    guint32 line;
} Reader;

static const struct {
    const char *name;
    double gigabits;
} LANES[] = {{"SDR", 2},  {"DDR", 4},  {"QDR", 8},   {"FDR10", 10}, {"FDR", 14.0625 * 64 / 66},
             {"EDR", 25}, {"HDR", 50}, {"NDR", 100}, {"XDR", 200}};

static WlIbChip *chip_of(Reader *reader, const char *id, gboolean is_switch, const char *title)
{
    const char *key = wl_keep(reader->description, "%s", id);
    WlIbChip *chip = g_hash_table_lookup(reader->by_id, key);
    if (!chip) {
        chip = g_new0(WlIbChip, 1);
        *chip = (WlIbChip){key, .is_switch = is_switch, .line = reader->line,
                           .number = reader->fabric->chips->len};
        g_ptr_array_add(reader->fabric->chips, chip);
        g_hash_table_insert(reader->by_id, (void *)key, chip);
    }
    if (!chip->title && *title)
        chip->title = wl_keep(reader->description, "%s", title);
    return chip;
}

/* A cable is listed from both ends, or in an excerpt from one. */
static void add_cable(Reader *reader, WlIbCable cable, const char *width, const char *speed)
{
    guint64 one = (guint64)cable.ends[0]->number << 32 | cable.ports[0];
    guint64 other = (guint64)cable.ends[1]->number << 32 | cable.ports[1];
    if (wl_map_claim(&reader->used, (WlKey){MIN(one, other), MAX(one, other)})->value++)
        return;
    cable.lanes = wl_leading_count(width, 10);
    for (gsize i = 0; cable.lanes && cable.lanes <= 12 && i < G_N_ELEMENTS(LANES); i++) {
        if (g_ascii_strcasecmp(speed, LANES[i].name) == 0) {
            cable.rate = cable.lanes * LANES[i].gigabits * WL_GIGABIT;
            cable.speed = wl_keep(reader->description, "%ux%s", cable.lanes, LANES[i].name);
        }
    }
    g_array_append_val(reader->fabric->cables, cable);
}

/* Routers (Rt) forward, as switches do. */
static gboolean read_record(Reader *reader, const char *line)
{
    g_auto(GStrv) record =
        wl_capture(reader->description,
                   "^(Switch|Ca|Hca|Rt)\\s+\\d+\\s+\"([^\"]+)\"(?:\\s*#\\s*\"(.*)\")?", line);
    if (!record)
        return FALSE;
    gboolean is_switch = strchr("SR", g_ascii_toupper(record[1][0])) != NULL;
    WlIbChip *chip = reader->chip = chip_of(reader, record[2], is_switch, record[3]);
    chip->is_switch = is_switch;
    chip->is_only_named = FALSE;
    chip->line = reader->line;
    chip->product = g_steal_pointer(&reader->id);
    chip->image = g_steal_pointer(&reader->image);
    return TRUE;
}

static gboolean read_port(Reader *reader, const char *line)
{
    g_auto(GStrv) port = wl_capture(
        reader->description,
        "^\\[(\\d+)\\][^\"#]*\"([^\"]+)\"\\s*\\[(\\d+)\\][^#]*(?:#[^\"]*(?:\"(.*)\")?(.*))?$",
        line);
    if (!port || !reader->chip)
        return FALSE;
    g_auto(GStrv) rate =
        wl_capture(reader->description, "\\b(\\d+)x([a-z]DR(?:10)?)\\b", *port[4] ? port[5] : line);
    guint known = reader->fabric->chips->len;
    WlIbChip *peer = chip_of(reader, port[2], !wl_text_starts(port[2], "H-"), port[4]);
    peer->is_only_named |= peer->number >= known;
    WlIbCable cable = {{reader->chip, peer},
                       .ports = {wl_leading_count(port[1], 10), wl_leading_count(port[3], 10)}};
    add_cable(reader, cable, rate ? rate[1] : "", rate ? rate[2] : "");
    return TRUE;
}

/* In this layout an adapter's GUID is its port's, and a second port's follows the first's. */
static WlIbChip *listed_chip(Reader *reader, char **end, const char *title)
{
    gboolean is_switch = g_ascii_toupper(end[1][0]) != 'C';
    guint64 guid = g_ascii_strtoull(end[3], NULL, 16) - (!is_switch && strcmp(end[2], "2") == 0);
    g_autofree char *id = g_strdup_printf("0x%016" G_GINT64_MODIFIER "x", guid);
    return chip_of(reader, id, is_switch, title);
}

/* An unconnected port has no second half. */
static gboolean read_listed_port(Reader *reader, const char *line)
{
    g_auto(GStrv) near =
        wl_capture(reader->description,
                   "^(CA|SW|RT)\\s+\\d+\\s+(\\d+)\\s+(0x\\w+)\\s+(\\S+)\\s+(\\S+)\\s*(.*)$", line);
    if (!near)
        return FALSE;
    g_auto(GStrv) far = wl_capture(
        reader->description,
        "^-\\s+(CA|SW|RT)\\s+\\d+\\s+(\\d+)\\s+(0x\\w+)\\s+\\(\\s*'(.*?)'\\s+-\\s+'(.*)'\\s*\\)",
        near[6]);
    g_auto(GStrv) alone = wl_capture(reader->description, "^'(.*)'", near[6]);
    if (!far && !alone)
        return FALSE;
    WlIbChip *chip = listed_chip(reader, near, far ? far[4] : alone[1]);
    if (far) {
        WlIbCable cable = {{chip, listed_chip(reader, far, far[5])},
                           .ports = {wl_leading_count(near[2], 10), wl_leading_count(far[2], 10)}};
        add_cable(reader, cable, near[4], near[5]);
    }
    return TRUE;
}

static gboolean read_line(Reader *reader, const char *line, GError **error)
{
    WlDescription *description = reader->description;
    if (*line == '[' && g_ascii_isdigit(line[1]) && reader->chip)
        return read_port(reader, line) ||
               wl_refuse(error, "cannot read this port; it should be as in [1] \"S-0002c9\"[7]");
    if (wl_text_starts(line, "devid=")) {
        reader->id =
            wl_keep(description, "15b3:%04x", wl_leading_count(line + strlen("devid="), 16));
    } else if (wl_text_starts(line, "sysimgguid=")) {
        const char *guid = line + strlen("sysimgguid=");
        if (g_ascii_isxdigit(guid[strspn(guid, "0x")]))
            reader->image = wl_keep(description, "%.*s", (int)strcspn(guid, " \t#"), guid);
    } else if (!read_record(reader, line) && !read_listed_port(reader, line)) {
        g_auto(GStrv) cut = wl_capture(description, "^(CA|SW)\\s+\\d+\\s+\\d+\\s+0x", line);
        return !cut || wl_refuse(error, "cannot read this port; is the line whole?");
    }
    return TRUE;
}

gboolean wl_ibnetdiscover_read(WlDescription *description, char **lines, GError **error)
{
    g_autoptr(GPtrArray) chips = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(WlIbCable));
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    WlIbFabric fabric = {chips, cables};
    Reader reader = {&fabric, description, .by_id = by_id};
    gboolean is_read = TRUE;
    while (is_read && lines[reader.line])
        is_read = read_line(&reader, lines[reader.line++], error);
    wl_map_clear(&reader.used);
    if (!is_read)
        return wl_blame(error, "%s:%u: ", description->path, reader.line);
    wl_ib_fabric_describe(&fabric, description);
    return wl_seen_check_size(description, reader.line, error);
}
