/* A SimGrid platform, from version 2 to 4.1. Its zones are flattened: a route between zones joins
 * their gateways, and a path is the chain of routes that costs least. */
#include "import/machine/simgrid.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "import/machine/readers.h"

enum { FULL, FLOYD, DIJKSTRA, DIJKSTRA_CACHE, NONE, CLUSTER, VIVALDI, WIFI };
static const char *const ROUTINGS[] = {
    "Full", "Floyd", "Dijkstra", "DijkstraCache", "None", "Cluster", "Vivaldi", "Wifi", NULL};

enum { MOST_IN_VIVALDI = 500 };

typedef struct {
    guint32 point;
    double x, y, height; /* in milliseconds */
} Member;

typedef struct {
    int routing;
    guint32 hub;        /* of a Cluster zone */
    const char *medium; /* of a Wifi zone */
    GArray *members;    /* of a Wifi or Vivaldi zone */
} Zone;

static const char *attribute(WlPlatform *platform, const WlXml *element, const char *key)
{
    return wl_keep(platform->description, "%s", wl_xml_get(element, key, ""));
}

static gboolean find_point(WlPlatform *platform, const char *name, guint32 *point, GError **error)
{
    guint32 hub = GPOINTER_TO_UINT(g_hash_table_lookup(platform->routers, name));
    if (!hub && !wl_seen_has_point(platform->fabric, name))
        return wl_refuse(
            error, "there is no host or router \"%.80s\"; declare it before its routes", name);
    *point = wl_seen_point(platform->fabric, name);
    if (g_hash_table_remove(platform->routers, name))
        wl_platform_add_route(platform, hub - 1, *point, FALSE);
    return TRUE;
}

static gboolean add_step(WlPlatform *platform, GPtrArray *via, const char *name,
                         const char *direction, GError **error)
{
    guint sharing = GPOINTER_TO_UINT(g_hash_table_lookup(platform->links, name));
    if (!sharing)
        return wl_refuse(error, "there is no link \"%.80s\"; declare it before its routes", name);
    if (sharing - 1 == WL_SHARING_DUPLEX && g_ascii_strcasecmp(direction, "DOWN") == 0)
        name = wl_keep(platform->description, "%s_DOWN", name);
    g_ptr_array_add(via, (void *)name);
    return TRUE;
}

static gboolean read_route(WlPlatform *platform, Zone *zone, const WlXml *route, GError **error)
{
    gboolean has_gateways = wl_xml_get(route, "gw_src", NULL) != NULL;
    guint32 from = 0;
    guint32 to = 0;
    if (!find_point(platform, attribute(platform, route, has_gateways ? "gw_src" : "src"), &from,
                    error) ||
        !find_point(platform, attribute(platform, route, has_gateways ? "gw_dst" : "dst"), &to,
                    error))
        return FALSE;
    if (from == to) {
        wl_platform_leave_out(platform, "links from a host to itself");
        return TRUE;
    }
    gboolean is_bypass = g_str_has_prefix(route->name, "bypass");
    GPtrArray *via = wl_platform_add_route(
        platform, from, to,
        is_bypass || g_ascii_strcasecmp(wl_xml_get(route, "symmetrical", "YES"), "NO") == 0);
    for (guint i = 0; i < route->children->len; i++) {
        const WlXml *step = route->children->pdata[i];
        platform->line = step->line;
        if (!add_step(platform, via, attribute(platform, step, "id"),
                      wl_xml_get(step, "direction", ""), error))
            return FALSE;
    }
    if (zone->routing >= FLOYD && zone->routing <= DIJKSTRA_CACHE && !is_bypass)
        wl_seen_way_at(platform->fabric, platform->fabric->ways->len - 1)->cost = via->len;
    return TRUE;
}

static gboolean read_link(WlPlatform *platform, Zone *zone, const WlXml *element, GError **error)
{
    WlSeenLink link = {.name = attribute(platform, element, "id")};
    wl_count(platform->description, "link_elements", wl_xml_is(element, "link"));
    if (wl_xml_is(element, "backbone") && zone->routing == CLUSTER) {
        wl_seen_point_at(platform->fabric, zone->hub)->crossing = link.name;
        platform->fabric->needs_routes = TRUE;
    }
    zone->medium = link.name;
    return wl_platform_figure(element, "bandwidth", NULL, WL_SIMGRID_RATE, &link.rate, error) &&
           wl_platform_figure(element, "latency", "0", WL_SIMGRID_TIME, &link.latency, error) &&
           wl_platform_sharing(element, "sharing_policy", "SHARED", &link.sharing, error) &&
           wl_platform_add_link(platform, link, error);
}

static void add_member(Zone *zone, guint32 point, const char *coordinates)
{
    Member member = {.point = point};
    char *at = (char *)coordinates;
    member.x = g_ascii_strtod(at, &at);
    member.y = g_ascii_strtod(at, &at);
    member.height = fabs(g_ascii_strtod(at, &at));
    g_array_append_val(zone->members, member);
}

/* A peer's two links lead to its place among the coordinates. */
static gboolean add_access(WlPlatform *platform, const WlXml *peer, guint32 *point, GError **error)
{
    guint32 host = *point;
    const char *name = attribute(platform, peer, "id");
    WlSeenPoint access = {.name = wl_keep(platform->description, "router_%s", name)};
    if (!wl_platform_add_point(platform, access, point, error))
        return FALSE;
    for (int is_in = 0; is_in < 2; is_in++) {
        WlSeenLink link = {
            wl_keep(platform->description, "link_%s_%s", name, is_in ? "DOWN" : "UP"),
            .sharing = WL_SHARING_SHARED};
        if (!wl_platform_figure(peer, is_in ? "bw_in" : "bw_out", NULL, WL_SIMGRID_RATE, &link.rate,
                                error) ||
            !wl_platform_add_link(platform, link, error))
            return FALSE;
        g_ptr_array_add(
            wl_platform_add_route(platform, is_in ? *point : host, is_in ? host : *point, TRUE),
            (void *)link.name);
    }
    return TRUE;
}

static gboolean read_point(WlPlatform *platform, Zone *zone, const WlXml *element, GError **error)
{
    WlSeenPoint point = {.name = attribute(platform, element, "id")};
    gboolean is_router = wl_xml_is(element, "router");
    guint32 index = 0;
    if ((!is_router && !wl_platform_read_host(element, &point, error)) ||
        !wl_platform_add_point(platform, point, &index, error) ||
        (wl_xml_is(element, "peer") && !add_access(platform, element, &index, error)))
        return FALSE;
    wl_count(platform->description, "host_elements", wl_xml_is(element, "host"));
    const char *coordinates = wl_xml_get(element, "coordinates", "");
    g_hash_table_insert(platform->coordinates, (void *)point.name, (void *)coordinates);
    if (is_router && zone->routing == CLUSTER)
        wl_platform_add_route(platform, index, zone->hub, FALSE);
    add_member(zone, index, coordinates);
    return TRUE;
}

static gboolean read_attachment(WlPlatform *platform, Zone *zone, const WlXml *element,
                                GError **error)
{
    guint32 host = 0;
    if (zone->routing != CLUSTER)
        return wl_refuse(error, "<%s> belongs in a zone with routing=\"Cluster\"", element->name);
    if (wl_xml_is(element, "cabinet"))
        return wl_platform_add_cabinet(platform, element, zone->hub, error);
    return find_point(platform, attribute(platform, element, "id"), &host, error) &&
           add_step(platform, wl_platform_add_route(platform, host, zone->hub, TRUE),
                    attribute(platform, element, "up"), "", error) &&
           add_step(platform, wl_platform_add_route(platform, zone->hub, host, TRUE),
                    attribute(platform, element, "down"), "", error);
}

static gboolean read_cluster(WlPlatform *platform, G_GNUC_UNUSED Zone *zone, const WlXml *element,
                             GError **error)
{
    return wl_platform_add_cluster(platform, element, error);
}

static gboolean join_by_distance(WlPlatform *platform, const GArray *members, GError **error)
{
    if (members->len > MOST_IN_VIVALDI)
        return wl_refuse(error,
                         "a Vivaldi zone may have %d members here, and this has %u; keep "
                         "those that the job uses",
                         MOST_IN_VIVALDI, members->len);
    for (guint i = 0; i < members->len * members->len; i++) {
        const Member *one = &g_array_index(members, Member, i / members->len);
        const Member *other = &g_array_index(members, Member, i % members->len);
        double distance = hypot(one->x - other->x, one->y - other->y) + one->height + other->height;
        if (!(distance <= 1e5))
            return wl_refuse(error, "coordinates are over 100 s apart; they count milliseconds");
        if (one < other)
            wl_seen_join(platform->fabric, one->point, other->point)->cable =
                (WlSeenLink){.rate = INFINITY, .latency = distance * 1e9};
    }
    platform->fabric->needs_routes = TRUE;
    return TRUE;
}

static gboolean join_to_access_point(WlPlatform *platform, const Zone *zone, const WlXml *element,
                                     GError **error)
{
    const char *name = "";
    for (guint i = 0; i < element->children->len; i++)
        if (strcmp(wl_xml_get(element->children->pdata[i], "id", ""), "access_point") == 0)
            name = wl_xml_get(element->children->pdata[i], "value", "");
    guint32 hub = wl_seen_point(platform->fabric, *name ? wl_keep(platform->description, "%s", name)
                                                        : attribute(platform, element, "id"));
    if (!zone->medium)
        return wl_refuse(error, "a Wifi zone needs a <link>");
    for (guint i = 0; i < zone->members->len; i++)
        if (g_array_index(zone->members, Member, i).point != hub)
            g_ptr_array_add(wl_platform_add_route(platform,
                                                  g_array_index(zone->members, Member, i).point,
                                                  hub, FALSE),
                            (void *)zone->medium);
    wl_platform_leave_out(platform,
                          "what is particular to radio, so that Wifi is one shared link,");
    return TRUE;
}

static gboolean read_elements(WlPlatform *platform, Zone *zone, const WlXml *parent,
                              GError **error);

static gboolean read_zone(WlPlatform *platform, Zone *outer, const WlXml *element, GError **error)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    Zone zone = {.members = members};
    const char *id = attribute(platform, element, "id");
    WlSeenPoint hub = {.name = wl_keep(platform->description, "%s switch", id)};
    if (!wl_choose(wl_xml_get(element, "routing", "Full"), ROUTINGS, "routing", &zone.routing,
                   error) ||
        (zone.routing == CLUSTER && !wl_platform_add_point(platform, hub, &zone.hub, error)) ||
        !read_elements(platform, &zone, element, error))
        return FALSE;
    platform->line = element->line;
    const char *router = wl_keep(platform->description, "router_%s", id);
    const char *coordinates = g_hash_table_lookup(platform->coordinates, router);
    if (outer->routing == VIVALDI && coordinates)
        add_member(outer, wl_seen_point(platform->fabric, router), coordinates);
    return zone.routing == VIVALDI ? join_by_distance(platform, members, error)
           : zone.routing == WIFI  ? join_to_access_point(platform, &zone, element, error)
                                   : TRUE;
}

static const struct {
    const char *name;
    gboolean (*read)(WlPlatform *, Zone *, const WlXml *, GError **); /* NULL: it is left out */
} ELEMENTS[] = {
    {"zone", read_zone},
    {"AS", read_zone},
    {"cluster", read_cluster},
    {"host", read_point},
    {"router", read_point},
    {"peer", read_point},
    {"link", read_link},
    {"backbone", read_link},
    {"cabinet", read_attachment},
    {"host_link", read_attachment},
    {"route", read_route},
    {"zoneRoute", read_route},
    {"ASroute", read_route},
    {"bypassRoute", read_route},
    {"bypassASroute", read_route},
    {"bypassZoneRoute", read_route},
    {"config", NULL},
    {"prop", NULL},
    {"trace", NULL},
    {"trace_connect", NULL},
    {"storage", NULL},
    {"storage_type", NULL},
    {"random", NULL},
    {"actor", NULL},
    {"process", NULL},
};

static gboolean read_elements(WlPlatform *platform, Zone *zone, const WlXml *parent, GError **error)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const WlXml *element = parent->children->pdata[i];
        int index = 0;
        platform->line = element->line;
        if (wl_xml_is(element, "include"))
            return wl_refuse(error,
                             "<include> is not followed; put that file's zones in its place");
        if (!WL_CHOOSE_ROW(element->name, ELEMENTS, "element", &index, error))
            return FALSE;
        for (char **key = element->keys; *key; key++)
            if (g_str_has_suffix(*key, "_file"))
                wl_platform_leave_out(platform, "speeds and states that change with time");
        if (!ELEMENTS[index].read)
            wl_platform_leave_out(platform, wl_keep(platform->description, "<%s>", element->name));
        else if (!ELEMENTS[index].read(platform, zone, element, error))
            return FALSE;
        if (platform->fabric->ways->len > WL_MOST_SEEN_WAYS)
            return wl_refuse(error, "more than %d routes; use clusters", WL_MOST_SEEN_WAYS);
    }
    return TRUE;
}

/* SimGrid lets hosts have no route between them until they talk. Here any two may. */
static void keep_largest_part(WlDescription *description)
{
    WlSeenFabric *fabric = description->fabric;
    g_autofree guint32 *parts = wl_seen_parts(fabric, TRUE);
    g_autofree guint32 *hosts = g_new0(guint32, fabric->points->len + 1);
    guint32 largest = 0;
    for (guint32 i = 0; i < fabric->points->len; i++)
        if ((hosts[parts[i]] += wl_seen_point_at(fabric, i)->is_host != FALSE) > hosts[largest])
            largest = parts[i];
    g_autoptr(GPtrArray) lost = g_ptr_array_new();
    for (guint32 i = 0; i < fabric->points->len; i++) {
        WlSeenPoint *point = wl_seen_point_at(fabric, i);
        point->is_dropped = parts[i] != largest;
        if (point->is_dropped && point->is_host)
            g_ptr_array_add(lost, (void *)point->name);
    }
    g_autofree char *names = wl_some_names(lost);
    if (lost->len)
        wl_find(description->findings, WL_LEFT_OUT,
                "hosts that no route of %s joins to the rest: %s", description->path, names);
    fabric->needs_routes |= hosts[largest] == 1;
}

gboolean wl_simgrid_platform_read(WlDescription *description, const WlXml *root, GError **error)
{
    g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) routers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) coordinates = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    description->fabric = wl_seen_fabric_new();
    description->fabric->has_delays = TRUE;
    WlPlatform platform = {description, description->fabric, links,
                           routers,     coordinates,         root->line};
    Zone top = {.members = members};
    if (!read_elements(&platform, &top, root, error))
        return wl_blame(error, "%s:%u: ", description->path, platform.line);
    keep_largest_part(description);
    return TRUE;
}
