/* The figures, links and hosts of a SimGrid platform. */

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "import/machine/simgrid.h"

typedef struct {
    const char *name;
    double factor;
} Unit;

static const Unit PREFIXES[] = {
    {"", 1},        {"k", 1e3},    {"K", 1e3},     {"M", 1e6},     {"G", 1e9},     {"T", 1e12},
    {"P", 1e15},    {"E", 1e18},   {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40},
    {"Pi", 0x1p50}, {"kilo", 1e3}, {"mega", 1e6},  {"giga", 1e9},  {"tera", 1e12}, {"peta", 1e15},
};

/* Old platforms have bare numbers, in bytes a second, seconds and flops. */
static const struct {
    const Unit *units;
    gboolean has_prefixes;
    double low, high;
    const char *example;
} QUANTITIES[] = {
    [WL_SIMGRID_RATE] = {(const Unit[]){{"", 1}, {"Bps", 1}, {"bps", 0.125}, {NULL, 0}}, TRUE, 1e3,
                         1e30, "125MBps or 10Gbps, from 1kBps up"},
    [WL_SIMGRID_TIME] = {(const Unit[]){{"", 1e12},
                                        {"m", 60e12},
                                        {"s", 1e12},
                                        {"ms", 1e9},
                                        {"us", 1e6},
                                        {"ns", 1e3},
                                        {"ps", 1},
                                        {NULL, 0}},
                         FALSE, 0, 100e12, "50us, from 0 to 100s"},
    [WL_SIMGRID_SPEED] = {(const Unit[]){{"", 1}, {"f", 1}, {"flops", 1}, {NULL, 0}}, TRUE, 0, 1e30,
                          "1Gf"},
};

static gboolean parse(const char *text, WlSimgridQuantity quantity, double *value)
{
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_strdup(end));
    gsize prefixes = QUANTITIES[quantity].has_prefixes ? G_N_ELEMENTS(PREFIXES) : 1;
    for (const Unit *base = QUANTITIES[quantity].units; end != text && base->name; base++) {
        for (gsize i = 0; i < (*base->name ? prefixes : 1); i++) {
            if (g_str_has_prefix(unit, PREFIXES[i].name) &&
                strcmp(unit + strlen(PREFIXES[i].name), base->name) == 0) {
                *value = number * PREFIXES[i].factor * base->factor;
                return *value >= QUANTITIES[quantity].low && *value <= QUANTITIES[quantity].high;
            }
        }
    }
    return FALSE;
}

/* A speed is a list by power state, and a wireless link's bandwidth one by signal. */
gboolean wl_platform_figure(const WlXml *element, const char *key, const char *fallback,
                            WlSimgridQuantity quantity, double *value, GError **error)
{
    const char *text = wl_xml_get(element, key, "");
    text = *text ? text : fallback;
    if (!text)
        return wl_refuse(error, "<%.40s> needs %s, such as %s", element->name, key,
                         QUANTITIES[quantity].example);
    g_auto(GStrv) list = g_strsplit_set(text, ",;", -1);
    guint32 state =
        quantity == WL_SIMGRID_SPEED ? wl_leading_count(wl_xml_get(element, "pstate", "0"), 10) : 0;
    gboolean has_decimal_comma = list[1] && g_ascii_isdigit(list[0][MAX(strlen(list[0]), 1) - 1]) &&
                                 !g_ascii_isdigit(text[strlen(text) - 1]);
    return (state < g_strv_length(list) && !has_decimal_comma &&
            parse(list[state], quantity, value)) ||
           wl_refuse(error, "cannot use %s=\"%.40s\"; write it as in %s", key, text,
                     QUANTITIES[quantity].example);
}

gboolean wl_platform_sharing(const WlXml *element, const char *key, const char *fallback,
                             WlSeenSharing *sharing, GError **error)
{
    static const struct {
        const char *name;
        WlSeenSharing sharing;
    } policies[] = {{"SPLITDUPLEX", WL_SHARING_DUPLEX},
                    {"FULLDUPLEX", WL_SHARING_DUPLEX},
                    {"SHARED", WL_SHARING_SHARED},
                    {"WIFI", WL_SHARING_SHARED},
                    {"FATPIPE", WL_SHARING_NONE}};
    int index = 0;
    if (!WL_CHOOSE_ROW(wl_xml_get(element, key, fallback), policies, "sharing policy", &index,
                       error))
        return FALSE;
    *sharing = policies[index].sharing;
    return TRUE;
}

gboolean wl_platform_add_link(WlPlatform *platform, WlSeenLink link, GError **error)
{
    void *sharing = GUINT_TO_POINTER(link.sharing + 1);
    if (!g_hash_table_insert(platform->links, (void *)link.name, sharing))
        return wl_refuse(error, "there is a link \"%.80s\" already; give each its own id",
                         link.name);
    for (int i = 0; link.sharing == WL_SHARING_DUPLEX && i < 2; i++)
        g_hash_table_insert(
            platform->links,
            (void *)wl_keep(platform->description, "%s%s", link.name, i ? "_DOWN" : "_UP"),
            sharing);
    g_array_append_val(platform->fabric->links, link);
    return TRUE;
}

gboolean wl_platform_add_point(WlPlatform *platform, WlSeenPoint point, guint32 *index,
                               GError **error)
{
    if (!*point.name || strlen(point.name) > 255)
        return wl_refuse(error, "a host or router needs an id, of at most 255 characters");
    if (wl_seen_has_point(platform->fabric, point.name))
        return wl_refuse(error,
                         "there is a \"%.80s\" already; give each host and router its own id",
                         point.name);
    if (platform->fabric->points->len >= WL_MOST_SEEN_POINTS)
        return wl_refuse(error, "more than %d hosts and routers; is a radical mistyped?",
                         WL_MOST_SEEN_POINTS);
    *index = wl_seen_point(platform->fabric, point.name);
    *wl_seen_point_at(platform->fabric, *index) = point;
    wl_count(platform->description, "hosts", point.is_host);
    return TRUE;
}

/* Before version 4, speed was called power. */
gboolean wl_platform_read_host(const WlXml *element, WlSeenPoint *host, GError **error)
{
    gint64 cores = 1;
    if (!wl_platform_figure(element, wl_xml_get(element, "power", NULL) ? "power" : "speed", NULL,
                            WL_SIMGRID_SPEED, &host->flops, error))
        return FALSE;
    if (!wl_count_parse(wl_xml_get(element, "core", "1"), 1, 65536, &cores, error))
        return wl_blame(error, "core: ");
    host->is_host = TRUE;
    host->cores = (guint32)cores;
    return TRUE;
}

GPtrArray *wl_platform_add_route(WlPlatform *platform, guint32 from, guint32 to,
                                 gboolean is_one_way)
{
    WlSeenWay *way = wl_seen_join(platform->fabric, from, to);
    platform->fabric->needs_routes = TRUE;
    way->is_one_way = is_one_way;
    return way->via = g_ptr_array_new();
}

void wl_platform_leave_out(WlPlatform *platform, const char *what)
{
    wl_find(platform->description->findings, WL_LEFT_OUT, "%s in %s", what,
            platform->description->path);
}
