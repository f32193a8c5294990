/* SimGrid's <cluster>, wired as SimGrid wires it. Its torus has no switches and no links to them,
 * and its dragonfly joins routers by numbers of their own, so each is written link by link. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "import/machine/simgrid.h"

enum { MOST_FIGURES = 16, MOST_PARTS = 4 };

typedef struct {
    WlPlatform *platform;
    const WlXml *element;
    const char *id;
    WlSeenLink cable;
    WlRate limit; /* of all traffic at a host or switch; 0 for none */
    guint32 first_host, hosts;
    guint32 figures[MOST_PARTS][MOST_FIGURES]; /* of topo_parameters */
    guint32 lengths[MOST_PARTS];
} Cluster;

static gboolean add_point(Cluster *cluster, WlSeenPoint point, guint32 *index, GError **error)
{
    WlPlatform *platform = cluster->platform;
    if (cluster->limit) {
        point.crossing = wl_keep(platform->description, "%s limiter", point.name);
        platform->fabric->needs_routes = TRUE;
        if (!wl_platform_add_link(
                platform, (WlSeenLink){point.crossing, cluster->limit, 0, WL_SHARING_SHARED},
                error))
            return FALSE;
    }
    return wl_platform_add_point(platform, point, index, error);
}

static gboolean add_hosts(Cluster *cluster, GError **error)
{
    const WlXml *element = cluster->element;
    WlSeenPoint host = {0};
    if (!wl_platform_read_host(element, &host, error))
        return FALSE;
    cluster->first_host = cluster->platform->fabric->points->len;
    g_auto(GStrv) ranges = g_strsplit(wl_xml_get(element, "radical", ""), ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = wl_capture(cluster->platform->description,
                                        "^\\s*(\\d{1,9})(?:\\s*-\\s*(\\d{1,9}))?\\s*$", *range);
        guint32 first = ends ? wl_leading_count(ends[1], 10) : 0;
        guint32 last = ends && *ends[2] ? wl_leading_count(ends[2], 10) : first;
        if (!ends || last < first)
            return wl_refuse(error, "cannot read \"%.40s\" in radical; write it as in 0-15,20",
                             *range);
        for (guint32 number = first, index = 0; number <= last; number++, cluster->hosts++) {
            host.name =
                wl_keep(cluster->platform->description, "%s%u%s", wl_xml_get(element, "prefix", ""),
                        number, wl_xml_get(element, "suffix", ""));
            if (!add_point(cluster, host, &index, error))
                return FALSE;
        }
    }
    return cluster->hosts || wl_refuse(error, "<%s> needs a radical, such as 0-15", element->name);
}

static gboolean join(Cluster *cluster, guint32 one, guint32 other, guint32 trunk, GError **error)
{
    WlSeenFabric *fabric = cluster->platform->fabric;
    if (fabric->ways->len >= WL_MOST_SEEN_WAYS)
        return wl_refuse(error, "more than %d links; are topo_parameters mistyped?",
                         WL_MOST_SEEN_WAYS);
    WlSeenWay *way = wl_seen_join(fabric, one, other);
    way->cable = cluster->cable;
    way->cable.rate *= trunk;
    fabric->needs_routes |= cluster->cable.sharing != WL_SHARING_DUPLEX;
    return TRUE;
}

static gboolean join_hosts(Cluster *cluster, guint32 first_switch, guint32 each, GError **error)
{
    for (guint32 i = 0; i < cluster->hosts; i++)
        if (!join(cluster, cluster->first_host + i, first_switch + i / each, 1, error))
            return FALSE;
    return TRUE;
}

/* All traffic of the cluster crosses its backbone once, and none that only passes its router. */
static gboolean wire_flat(Cluster *cluster, GError **error)
{
    WlPlatform *platform = cluster->platform;
    WlDescription *description = platform->description;
    const WlXml *element = cluster->element;
    const char *given = wl_xml_get(element, "router_id", "");
    const char *router =
        *given ? wl_keep(description, "%s", given)
               : wl_keep(description, "%s%s_router%s", wl_xml_get(element, "prefix", ""),
                         cluster->id, wl_xml_get(element, "suffix", ""));
    WlSeenPoint hub = {.name = router};
    if (*wl_xml_get(element, "bb_bw", "")) {
        WlSeenLink backbone = {.name = wl_keep(description, "%s_backbone", cluster->id)};
        if (!wl_platform_figure(element, "bb_bw", NULL, WL_SIMGRID_RATE, &backbone.rate, error) ||
            !wl_platform_figure(element, "bb_lat", "0", WL_SIMGRID_TIME, &backbone.latency,
                                error) ||
            !wl_platform_sharing(element, "bb_sharing_policy", "SHARED", &backbone.sharing,
                                 error) ||
            !wl_platform_add_link(platform, backbone, error))
            return FALSE;
        hub = (WlSeenPoint){wl_keep(description, "%s switch", cluster->id),
                            .crossing = backbone.name};
        platform->fabric->needs_routes = TRUE;
    }
    guint32 index = 0;
    if (!wl_platform_add_point(platform, hub, &index, error))
        return FALSE;
    if (hub.crossing)
        g_hash_table_insert(platform->routers, (void *)router, GUINT_TO_POINTER(index + 1));
    return join_hosts(cluster, index, cluster->hosts, error);
}

static gboolean read_parameters(Cluster *cluster, guint parts, const char *form, GError **error)
{
    const char *text = wl_xml_get(cluster->element, "topo_parameters", "");
    g_auto(GStrv) lists = g_strsplit(text, ";", -1);
    gboolean is_read = g_strv_length(lists) == parts;
    for (guint i = 0; is_read && i < parts; i++) {
        g_auto(GStrv) words = g_strsplit(lists[i], ",", -1);
        cluster->lengths[i] = g_strv_length(words);
        is_read = cluster->lengths[i] >= 1 && cluster->lengths[i] <= MOST_FIGURES;
        for (guint k = 0; is_read && words[k]; k++) {
            guint64 figure = 0;
            is_read = g_ascii_string_to_unsigned(g_strstrip(words[k]), 10, 1, WL_MOST_SEEN_POINTS,
                                                 &figure, NULL);
            cluster->figures[i][k] = (guint32)figure;
        }
    }
    return is_read ||
           wl_refuse(error, "cannot read topo_parameters=\"%.40s\"; write %s", text, form);
}

static double product(const guint32 *figures, guint32 from, guint32 to)
{
    double result = 1;
    for (guint32 i = from; i < to; i++)
        result *= figures[i];
    return result;
}

static gboolean check_places(const Cluster *cluster, double places, GError **error)
{
    return places == cluster->hosts ||
           wl_refuse(error,
                     "topo_parameters has room for %.0f hosts, and radical names %u; make "
                     "them agree",
                     places, cluster->hosts);
}

static gboolean wire_torus(Cluster *cluster, GError **error)
{
    if (!read_parameters(cluster, 1, "the dimensions, as in 3,2,2", error) ||
        !check_places(cluster, product(cluster->figures[0], 0, cluster->lengths[0]), error))
        return FALSE;
    cluster->platform->fabric->needs_routes = cluster->platform->fabric->is_ordered = TRUE;
    for (guint32 d = 0, stride = 1; d < cluster->lengths[0]; stride *= cluster->figures[0][d++]) {
        guint32 size = cluster->figures[0][d];
        for (guint32 i = 0; size > 1 && i < cluster->hosts; i++) {
            guint32 next = i / stride % size == size - 1 ? i - (size - 1) * stride : i + stride;
            if (!join(cluster, cluster->first_host + i, cluster->first_host + next, 1, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean add_switches(Cluster *cluster, const char *kind, double count, GError **error)
{
    for (guint32 i = 0, index = 0; i < count; i++) {
        WlSeenPoint point = {
            .name = wl_keep(cluster->platform->description, "%s %s %u", cluster->id, kind, i)};
        if (!add_point(cluster, point, &index, error))
            return FALSE;
    }
    return TRUE;
}

/* A parallel-ports generalised fat tree (Zahavi, 2010). A vertex's number has a digit for each
 * level, and a child and its parents differ in one. */
static gboolean wire_fat_tree(Cluster *cluster, GError **error)
{
    static const char form[] = "levels;children;parents;cables, as in 2;4,4;1,2;1,2";
    const guint32 *children = cluster->figures[1];
    const guint32 *parents = cluster->figures[2];
    if (!read_parameters(cluster, 4, form, error))
        return FALSE;
    guint32 levels = cluster->figures[0][0];
    if (cluster->lengths[1] != levels || cluster->lengths[2] != levels ||
        cluster->lengths[3] != levels)
        return wl_refuse(error, "topo_parameters needs %u figures in each list: %s", levels, form);
    if (!check_places(cluster, product(children, 0, levels), error))
        return FALSE;
    guint32 first = cluster->first_host;
    for (guint32 level = 0; level < levels; level++) {
        guint32 above = cluster->platform->fabric->points->len;
        if (!add_switches(
                cluster, wl_keep(cluster->platform->description, "level %u switch", level + 1),
                product(parents, 0, level + 1) * product(children, level + 1, levels), error))
            return FALSE;
        guint32 low = (guint32)product(parents, 0, level);
        for (guint32 i = 0; i < above - first; i++) {
            guint32 base = i % low + i / low / children[level] * low * parents[level];
            for (guint64 k = 0; k < (guint64)parents[level] * cluster->figures[3][level]; k++)
                if (!join(cluster, first + i, above + base + (guint32)(k % parents[level]) * low, 1,
                          error))
                    return FALSE;
        }
        first = above;
    }
    return TRUE;
}

/* Joins each two of `count` routers that are `stride` apart. */
static gboolean join_all(Cluster *cluster, guint32 first, guint32 count, guint32 stride,
                         guint32 trunk, GError **error)
{
    for (guint32 i = 0; i < count; i++)
        for (guint32 j = i + 1; j < count; j++)
            if (!join(cluster, first + i * stride, first + j * stride, trunk, error))
                return FALSE;
    return TRUE;
}

/* Router j of group i leads to group j. */
static gboolean wire_dragonfly(Cluster *cluster, GError **error)
{
    static const char form[] =
        "groups,links;chassis,links;routers,links;hosts, as in 3,4;4,3;5,1;2";
    if (!read_parameters(cluster, 4, form, error))
        return FALSE;
    guint32 groups = cluster->figures[0][0];
    guint32 chassis = cluster->figures[1][0];
    guint32 blades = cluster->figures[2][0];
    guint32 first = cluster->platform->fabric->points->len;
    if (cluster->lengths[0] != 2 || cluster->lengths[1] != 2 || cluster->lengths[2] != 2 ||
        groups > (guint64)chassis * blades)
        return wl_refuse(
            error, "topo_parameters must be %s, with no more groups than one has routers", form);
    double routers = (double)groups * chassis * blades;
    gboolean is_wired = check_places(cluster, routers * cluster->figures[3][0], error) &&
                        add_switches(cluster, "router", routers, error) &&
                        join_hosts(cluster, first, cluster->figures[3][0], error);
    for (guint32 i = 0; is_wired && i < groups * chassis; i++)
        is_wired = join_all(cluster, first + i * blades, blades, 1, cluster->figures[2][1], error);
    for (guint32 i = 0; is_wired && i < groups * blades; i++)
        is_wired = join_all(cluster, first + i / blades * chassis * blades + i % blades, chassis,
                            blades, cluster->figures[1][1], error);
    for (guint32 i = 0; i < groups; i++)
        for (guint32 j = i + 1; is_wired && j < groups; j++)
            is_wired = join(cluster, first + i * chassis * blades + j,
                            first + j * chassis * blades + i, cluster->figures[0][1], error);
    return is_wired;
}

static gboolean start(Cluster *cluster, GError **error)
{
    const WlXml *element = cluster->element;
    WlSeenLink *cable = &cluster->cable;
    cluster->id = wl_xml_get(element, "id", "cluster");
    return wl_platform_figure(element, "bw", NULL, WL_SIMGRID_RATE, &cable->rate, error) &&
           wl_platform_figure(element, "lat", NULL, WL_SIMGRID_TIME, &cable->latency, error) &&
           wl_platform_sharing(element, "sharing_policy", "SPLITDUPLEX", &cable->sharing, error) &&
           (!*wl_xml_get(element, "limiter_link", "") ||
            wl_platform_figure(element, "limiter_link", NULL, WL_SIMGRID_RATE, &cluster->limit,
                               error)) &&
           add_hosts(cluster, error);
}

gboolean wl_platform_add_cluster(WlPlatform *platform, const WlXml *element, GError **error)
{
    static const struct {
        const char *name;
        gboolean (*wire)(Cluster *, GError **);
    } topologies[] = {{"FLAT", wire_flat},
                      {"TORUS", wire_torus},
                      {"FAT_TREE", wire_fat_tree},
                      {"DRAGONFLY", wire_dragonfly}};
    Cluster cluster = {.platform = platform, .element = element};
    int index = 0;
    wl_count(platform->description, "cluster_elements", 1);
    if (*wl_xml_get(element, "loopback_bw", ""))
        wl_platform_leave_out(platform, "links from a host to itself");
    if (!WL_CHOOSE_ROW(wl_xml_get(element, "topology", "FLAT"), topologies, "topology", &index,
                       error))
        return FALSE;
    if (index && *wl_xml_get(element, "bb_bw", ""))
        wl_platform_leave_out(platform, "the backbone of a cluster that is not flat");
    return start(&cluster, error) && topologies[index].wire(&cluster, error);
}

gboolean wl_platform_add_cabinet(WlPlatform *platform, const WlXml *cabinet, guint32 hub,
                                 GError **error)
{
    Cluster cluster = {.platform = platform, .element = cabinet};
    return start(&cluster, error) && join_hosts(&cluster, hub, cluster.hosts, error);
}
