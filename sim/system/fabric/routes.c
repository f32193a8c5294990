/* Listed routes over named links, as SimGrid describes a platform. A link may lie on many routes,
 * and carry both directions as one resource; nodes forward, as switches do.
 *
 * A path is the chain of routes that costs least, with the links that each point on it adds.
 *
 * Left out: an unshared link is a copy for each sender, so one sender's flows do share it. */
#include "system/fabric/routes.h"

#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "system/fabric/damage.h"

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          G_GNUC_UNUSED gboolean detour, guint32 *links)
{
    guint32 nics = topology->system->node.nic.count;
    return from / nics == to / nics
               ? 0
               : wl_routes_path((WlRoutes *)topology, from / nics, to / nics, draw, links);
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    return draw_route(topology, from, to, topology->routing == WL_ROUTE_D_MOD_K ? to : 0, FALSE,
                      links);
}

/* The worst of the paths between a host and the others, in one direction. */
typedef struct {
    guint32 cost, links;
    guint32 farthest; /* the host with that cost, which is WL_NO_PATH if it has no path */
} Reach;

static Reach reach_of(const WlRoutes *routes, const WlArcIndex *index, guint32 host)
{
    g_autofree guint32 *lengths = g_new0(guint32, routes->lists.names->len);
    g_autofree guint16 *costs = wl_routes_find_costs(routes, index, host, lengths);
    Reach reach = {0};
    for (guint32 other = 0; other < routes->lists.hosts; other++) {
        reach.links = MAX(reach.links, lengths[other]);
        if (costs[other] > reach.cost)
            reach = (Reach){costs[other], reach.links, other};
    }
    return reach;
}

/* No path costs more than one through the first host, and its links are bounded by its cost. Only
 * if that allows too many is every destination tried. */
static gboolean check_paths(const WlRoutes *routes, GError **error)
{
    const WlSystem *system = routes->topology.system;
    char *const *names = (char *const *)routes->lists.names->pdata;
    Reach in = reach_of(routes, &routes->entries, 0);
    Reach out = reach_of(routes, &routes->exits, 0);
    if (in.cost == WL_NO_PATH || out.cost == WL_NO_PATH)
        return wl_fabric_refuse(system, "fabric.links", error,
                                "no route leads from %s to %s; add one",
                                names[in.cost == WL_NO_PATH ? in.farthest : 0],
                                names[in.cost == WL_NO_PATH ? 0 : out.farthest]);
    guint64 widest = 0;
    guint32 start = 0;
    for (guint32 i = 0; i < routes->lists.arcs->len; i++) {
        const WlArc *arc = wl_routes_arc(routes, i);
        widest = MAX(
            widest, (arc->steps.count + wl_routes_crossing(routes, arc->to).count + arc->cost - 1) /
                        arc->cost);
        start = MAX(start, wl_routes_crossing(routes, arc->from).count);
    }
    gboolean is_sure = start + (in.cost + out.cost) * MAX(widest, 1) <= WL_LONGEST_ROUTE;
    for (guint32 host = 0; !is_sure && host < routes->lists.hosts; host++) {
        Reach reach = reach_of(routes, &routes->entries, host);
        if (reach.links > WL_LONGEST_ROUTE || reach.cost == WL_NO_PATH)
            return wl_fabric_refuse(system, "fabric.links", error,
                                    "a path to %s has more than %d links; shorten it", names[host],
                                    WL_LONGEST_ROUTE);
    }
    return TRUE;
}

/* The models need at least one link on a path, so no two hosts may be joined by empty routes. */
static gboolean check_empty_routes(const WlRoutes *routes, GError **error)
{
    const WlRouteLists *lists = &routes->lists;
    g_autofree guint32 *reached_by = g_new0(guint32, lists->names->len); /* a host, plus 1 */
    g_autofree guint32 *queue = g_new0(guint32, lists->names->len + 1);
    for (guint32 host = 0; host < lists->hosts; host++) {
        queue[0] = host;
        reached_by[host] = host + 1;
        for (guint32 head = 0, tail = !wl_routes_crossing(routes, host).count; head < tail;
             head++) {
            const guint32 *first = routes->exits.first;
            for (guint32 i = first[queue[head]]; i < first[queue[head] + 1]; i++) {
                const WlArc *arc = wl_routes_arc(routes, routes->exits.arcs[i]);
                if (arc->steps.count + wl_routes_crossing(routes, arc->to).count ||
                    reached_by[arc->to] == host + 1)
                    continue;
                if (arc->to < lists->hosts)
                    return wl_fabric_refuse(routes->topology.system, "fabric.links", error,
                                            "a path from %s to %s crosses no link; give it one",
                                            (char *)lists->names->pdata[host],
                                            (char *)lists->names->pdata[arc->to]);
                reached_by[queue[tail++] = arc->to] = host + 1;
            }
        }
    }
    return TRUE;
}

static void describe(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency)
{
    *bandwidth = wl_routes_cable(topology, link)->bandwidth;
    *latency = wl_routes_cable(topology, link)->latency;
}

static WlCable find_cable(const WlTopology *topology, guint32 index)
{
    const guint32 *ends = wl_routes_cable(topology, 2 * index)->ends;
    return (WlCable){{ends[0], ends[1]}, MIN(ends[0], ends[1]) >= topology->first_switch, 0};
}

static char *name_endpoint(const WlTopology *topology, guint32 vertex)
{
    return g_strdup(((const WlRoutes *)topology)->lists.names->pdata[vertex]);
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    return name_endpoint(topology, topology->first_switch + index);
}

static char *name_link(const WlTopology *topology, guint32 link)
{
    const WlRoutedCable *cable = wl_routes_cable(topology, link);
    const GPtrArray *names = ((const WlRoutes *)topology)->lists.names;
    if (cable->name)
        return g_strconcat(cable->name,
                           cable->sharing != WL_LINK_DUPLEX ? ""
                           : link % 2                       ? "_DOWN"
                                                            : "_UP",
                           NULL);
    return g_strdup_printf("%s to %s", (char *)names->pdata[cable->ends[link % 2]],
                           (char *)names->pdata[cable->ends[1 - link % 2]]);
}

static void clear(WlTopology *topology)
{
    WlRoutes *routes = (WlRoutes *)topology;
    wl_routes_clear_paths(routes);
    wl_route_lists_clear(&routes->lists);
}

/* A named link may lie on any route, so it is no node's own cable. */
static void adjust_cables(WlRoutes *routes, GPtrArray *warnings)
{
    const WlSystem *system = routes->topology.system;
    guint32 hosts = routes->lists.hosts;
    for (guint32 i = 0; i < routes->lists.cables->len; i++) {
        WlRoutedCable *cable = &g_array_index(routes->lists.cables, WlRoutedCable, i);
        WlRate bandwidth = cable->bandwidth;
        wl_listed_cable_adjust(system, hosts, cable->ends, &bandwidth, &cable->latency);
        if (!cable->name || system->management)
            cable->bandwidth = bandwidth;
        else if (cable->is_placed && bandwidth != cable->bandwidth)
            wl_warn(warnings, "the bandwidth of node.groups has no effect on the named links of "
                              "fabric.links; change it there");
    }
}

/* Each choice takes the destination's next digit, and those on one switch share their high ones. */
static void warn_of_parallel_cables(const WlRoutes *routes, GPtrArray *warnings)
{
    WlMap seen = {0};
    gboolean has_parallel = FALSE;
    for (guint32 i = 0; routes->topology.routing == WL_ROUTE_D_MOD_K && i < routes->lists.arcs->len;
         i++) {
        const WlArc *arc = wl_routes_arc(routes, i);
        if (MIN(arc->from, arc->to) >= routes->lists.hosts)
            has_parallel |= wl_map_claim(&seen, wl_key(arc->from, arc->to, 0, 0))->value++ > 0;
    }
    wl_map_clear(&seen);
    if (has_parallel)
        wl_warn(warnings, "on listed routes, d-mod-k may send all of a switch's traffic down one "
                          "of its parallel cables; compare fabric.routing=ecmp");
}

static WlTopology *build(const WlSystem *system, guint32 nodes, GPtrArray *warnings, GError **error)
{
    WlRoutes *routes = wl_topology_start(sizeof *routes, system, 0);
    g_autoptr(WlTopology) topology = &routes->topology;
    topology->summary = g_strdup("listed routes");
    topology->describe = describe;
    topology->route = route;
    topology->draw = draw_route;
    topology->name = name_link;
    wl_topology_add_tier(topology, g_strdup("between switches"));
    if (!wl_route_lists_read(&routes->lists, system, error))
        return NULL;
    topology->nodes = topology->first_switch = routes->lists.hosts;
    topology->vertices = routes->lists.names->len;
    topology->switches = topology->vertices - topology->nodes;
    topology->cables = routes->lists.cables->len;
    adjust_cables(routes, warnings);
    warn_of_parallel_cables(routes, warnings);
    wl_routes_index(routes);
    if (wl_faults_are_given(&system->fabric.failed)) {
        wl_fabric_refuse(system, "fabric.topology", error,
                         "listed routes cannot go round a failure; take it out of fabric.links");
        return NULL;
    }
    if (!wl_listed_nodes_check(topology, nodes, error) || !check_paths(routes, error) ||
        !check_empty_routes(routes, error))
        return NULL;
    wl_routes_prepare(routes);
    return g_steal_pointer(&topology);
}

const WlShape wl_routes = {
    .name = "routes",
    .usual_routing = WL_ROUTE_D_MOD_K,
    .routings = WL_ROUTINGS(WL_ROUTE_D_MOD_K) | WL_ROUTINGS(WL_ROUTE_ECMP) |
                WL_ROUTINGS(WL_ROUTE_DIMENSION_ORDER),
    .keys = (const char *const[]){"hosts", "links", NULL},
    .build = build,
    .cable = find_cable,
    .name_switch = name_switch,
    .clear = clear,
    .name_endpoint = name_endpoint,
};
