/* Listed routes over named links, as SimGrid describes a platform. A link may lie on many routes,
 * and carry both directions as one resource; nodes forward, as switches do.
 *
 * A path is the chain of routes that costs least, with the links that each point on it adds. Costs
 * to a point are found when it is first a destination. A host that hangs from one point, as most
 * do, uses that point's costs.
 *
 * Left out: an unshared link is a copy for each sender, so one sender's flows do share it. */
#include "system/fabric/routes.h"

#include <string.h>

#include "base/error.h"
#include "system/fabric/damage.h"

#define NONE G_MAXUINT32
#define FAR_AWAY G_MAXUINT16

/* Arcs by the point at one of their ends. */
typedef struct {
    guint32 *first; /* by point, and one more */
    guint32 *arcs;
} Index;

typedef struct {
    WlTopology topology;
    WlRouteLists lists;
    Index exits, entries;
    guint32 *last_arc; /* by host: the one way to it, if nothing else lies behind it; or NONE */
    guint16 **costs;   /* by destination point, then by point */
} Routes;

static const WlArc *arc_at(const Routes *routes, guint32 arc)
{
    return &g_array_index(routes->lists.arcs, WlArc, arc);
}

static WlSteps crossing_of(const Routes *routes, guint32 point)
{
    return g_array_index(routes->lists.crossings, WlSteps, point);
}

static const WlRoutedCable *cable_of(const WlTopology *topology, guint32 link)
{
    return &g_array_index(((const Routes *)topology)->lists.cables, WlRoutedCable, link / 2);
}

static gboolean is_last_arc(const Routes *routes, guint32 arc)
{
    guint32 to = arc_at(routes, arc)->to;
    return routes->last_arc && to < routes->lists.hosts && routes->last_arc[to] == arc;
}

static Index index_arcs(const Routes *routes, gboolean by_start)
{
    guint32 count = routes->lists.arcs->len;
    guint32 points = routes->lists.names->len;
    Index index = {g_new0(guint32, points + 2), g_new0(guint32, count + 1)};
    for (int pass = 0; pass < 2; pass++) {
        for (guint32 i = 0; i < count; i++) {
            guint32 point = by_start ? arc_at(routes, i)->from : arc_at(routes, i)->to;
            if (by_start && is_last_arc(routes, i))
                continue;
            if (pass)
                index.arcs[index.first[point + 1]++] = i;
            else
                index.first[point + 2]++;
        }
        for (guint32 point = 1; !pass && point <= points; point++)
            index.first[point + 1] += index.first[point];
    }
    return index;
}

static void clear_index(Index *index)
{
    g_free(index->first);
    g_free(index->arcs);
}

static void find_last_arcs(Routes *routes)
{
    const Index *entries = &routes->entries;
    routes->last_arc = g_new0(guint32, routes->lists.hosts);
    for (guint32 host = 0; host < routes->lists.hosts; host++)
        routes->last_arc[host] = entries->first[host + 1] - entries->first[host] == 1
                                     ? entries->arcs[entries->first[host]]
                                     : NONE;
    for (guint32 i = 0; i < routes->lists.arcs->len; i++) {
        const WlArc *arc = arc_at(routes, i);
        if (arc->from < routes->lists.hosts && routes->last_arc[arc->from] != NONE &&
            arc_at(routes, routes->last_arc[arc->from])->from != arc->to)
            routes->last_arc[arc->from] = NONE;
    }
}

/* Each point's least cost to the target, or with `exits` from it, by Bellman and Ford's method with
 * a queue. `lengths`, if given, gets the most links on such a path. */
static guint16 *find_costs(const Routes *routes, const Index *index, guint32 target,
                           guint32 *lengths)
{
    guint32 points = routes->lists.names->len;
    guint16 *costs = memset(g_new(guint16, points), 0xff, points * sizeof *costs);
    g_autofree guint32 *queue = g_new0(guint32, points + 1);
    g_autofree guint8 *is_queued = g_new0(guint8, points);
    costs[queue[0] = target] = 0;
    if (lengths)
        lengths[target] = crossing_of(routes, target).count;
    for (guint64 head = 0, tail = 1; head < tail; head++) {
        guint32 point = queue[head % (points + 1)];
        is_queued[point] = FALSE;
        for (guint32 i = index->first[point]; i < index->first[point + 1]; i++) {
            const WlArc *arc = arc_at(routes, index->arcs[i]);
            guint32 next = arc->from == point ? arc->to : arc->from;
            guint32 cost = costs[point] + arc->cost;
            guint32 length =
                lengths ? lengths[point] + arc->steps.count + crossing_of(routes, next).count : 0;
            if (cost >= FAR_AWAY || cost > costs[next] ||
                (cost == costs[next] && (!lengths || length <= lengths[next])))
                continue;
            costs[next] = (guint16)cost;
            if (lengths)
                lengths[next] = length;
            if (!is_queued[next])
                queue[tail++ % (points + 1)] = next;
            is_queued[next] = TRUE;
        }
    }
    return costs;
}

static guint32 add_steps(const Routes *routes, WlSteps steps, guint32 sender, guint32 *links,
                         guint32 length)
{
    for (guint32 i = 0; i < steps.count; i++) {
        guint32 link = g_array_index(routes->lists.steps, guint32, steps.first + i);
        links[length++] = link + 2 * (sender % cable_of(&routes->topology, link)->copies);
    }
    return length;
}

static const WlArc *next_arc(const Routes *routes, const guint16 *costs, guint32 point,
                             guint64 *spread)
{
    const Index *exits = &routes->exits;
    guint32 choices = 0;
    for (guint32 i = exits->first[point]; i < exits->first[point + 1]; i++) {
        const WlArc *arc = arc_at(routes, exits->arcs[i]);
        choices += costs[arc->to] + arc->cost == costs[point];
    }
    g_assert(choices);
    guint64 skip = *spread % choices;
    *spread /= choices;
    for (guint32 i = exits->first[point];; i++) {
        const WlArc *arc = arc_at(routes, exits->arcs[i]);
        if (costs[arc->to] + arc->cost == costs[point] && skip-- == 0)
            return arc;
    }
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          G_GNUC_UNUSED gboolean detour, guint32 *links)
{
    Routes *routes = (Routes *)topology;
    guint32 sender = from / topology->system->node.nic.count;
    guint32 host = to / topology->system->node.nic.count;
    if (sender == host)
        return 0;
    const WlArc *last =
        routes->last_arc[host] == NONE ? NULL : arc_at(routes, routes->last_arc[host]);
    guint32 target = last ? last->from : host;
    if (!routes->costs[target])
        routes->costs[target] = find_costs(routes, &routes->entries, target, NULL);
    guint32 length = add_steps(routes, crossing_of(routes, sender), sender, links, 0);
    for (guint32 point = sender; point != host;) {
        const WlArc *arc =
            last && point == target ? last : next_arc(routes, routes->costs[target], point, &draw);
        point = arc->to;
        length = add_steps(routes, arc->steps, sender, links, length);
        length = add_steps(routes, crossing_of(routes, point), sender, links, length);
    }
    return length;
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    return draw_route(topology, from, to, topology->routing == WL_ROUTE_D_MOD_K ? to : 0, FALSE,
                      links);
}

/* The worst of the paths between a host and the others, in one direction. */
typedef struct {
    guint32 cost, links;
    guint32 farthest; /* the host with that cost, which is FAR_AWAY if it has no path */
} Reach;

static Reach reach_of(const Routes *routes, const Index *index, guint32 host)
{
    g_autofree guint32 *lengths = g_new0(guint32, routes->lists.names->len);
    g_autofree guint16 *costs = find_costs(routes, index, host, lengths);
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
static gboolean check_paths(const Routes *routes, GError **error)
{
    const WlSystem *system = routes->topology.system;
    char *const *names = (char *const *)routes->lists.names->pdata;
    Reach in = reach_of(routes, &routes->entries, 0);
    Reach out = reach_of(routes, &routes->exits, 0);
    if (in.cost == FAR_AWAY || out.cost == FAR_AWAY)
        return wl_fabric_refuse(system, "fabric.links", error,
                                "no route leads from %s to %s; add one",
                                names[in.cost == FAR_AWAY ? in.farthest : 0],
                                names[in.cost == FAR_AWAY ? 0 : out.farthest]);
    guint64 widest = 0;
    guint32 start = 0;
    for (guint32 i = 0; i < routes->lists.arcs->len; i++) {
        const WlArc *arc = arc_at(routes, i);
        widest =
            MAX(widest, (arc->steps.count + crossing_of(routes, arc->to).count + arc->cost - 1) /
                            arc->cost);
        start = MAX(start, crossing_of(routes, arc->from).count);
    }
    gboolean is_sure = start + (in.cost + out.cost) * MAX(widest, 1) <= WL_LONGEST_ROUTE;
    for (guint32 host = 0; !is_sure && host < routes->lists.hosts; host++) {
        Reach reach = reach_of(routes, &routes->entries, host);
        if (reach.links > WL_LONGEST_ROUTE || reach.cost == FAR_AWAY)
            return wl_fabric_refuse(system, "fabric.links", error,
                                    "a path to %s has more than %d links; shorten it", names[host],
                                    WL_LONGEST_ROUTE);
    }
    return TRUE;
}

/* The models need at least one link on a path, so no two hosts may be joined by empty routes. */
static gboolean check_empty_routes(const Routes *routes, GError **error)
{
    const WlRouteLists *lists = &routes->lists;
    g_autofree guint32 *reached_by = g_new0(guint32, lists->names->len); /* a host, plus 1 */
    g_autofree guint32 *queue = g_new0(guint32, lists->names->len + 1);
    for (guint32 host = 0; host < lists->hosts; host++) {
        queue[0] = host;
        reached_by[host] = host + 1;
        for (guint32 head = 0, tail = !crossing_of(routes, host).count; head < tail; head++) {
            const guint32 *first = routes->exits.first;
            for (guint32 i = first[queue[head]]; i < first[queue[head] + 1]; i++) {
                const WlArc *arc = arc_at(routes, routes->exits.arcs[i]);
                if (arc->steps.count + crossing_of(routes, arc->to).count ||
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
    *bandwidth = cable_of(topology, link)->bandwidth;
    *latency = cable_of(topology, link)->latency;
}

static WlCable find_cable(const WlTopology *topology, guint32 index)
{
    const guint32 *ends = cable_of(topology, 2 * index)->ends;
    return (WlCable){{ends[0], ends[1]}, MIN(ends[0], ends[1]) >= topology->first_switch, 0};
}

static char *name_endpoint(const WlTopology *topology, guint32 vertex)
{
    return g_strdup(((const Routes *)topology)->lists.names->pdata[vertex]);
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    return name_endpoint(topology, topology->first_switch + index);
}

static char *name_link(const WlTopology *topology, guint32 link)
{
    const WlRoutedCable *cable = cable_of(topology, link);
    const GPtrArray *names = ((const Routes *)topology)->lists.names;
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
    Routes *routes = (Routes *)topology;
    for (guint32 i = 0; routes->costs && i < routes->lists.names->len; i++)
        g_free(routes->costs[i]);
    g_free(routes->costs);
    g_free(routes->last_arc);
    clear_index(&routes->exits);
    clear_index(&routes->entries);
    wl_route_lists_clear(&routes->lists);
}

static WlTopology *build(const WlSystem *system, guint32 nodes, G_GNUC_UNUSED GPtrArray *warnings,
                         GError **error)
{
    Routes *routes = wl_topology_start(sizeof *routes, system, 0);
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
    routes->costs = g_new0(guint16 *, topology->vertices);
    routes->entries = index_arcs(routes, FALSE);
    routes->exits = index_arcs(routes, TRUE);
    if (wl_faults_are_given(&system->fabric.failed)) {
        wl_fabric_refuse(system, "fabric.topology", error,
                         "listed routes cannot go round a failure; take it out of fabric.links");
        return NULL;
    }
    if (!wl_listed_nodes_check(topology, nodes, error) || !check_paths(routes, error) ||
        !check_empty_routes(routes, error))
        return NULL;
    find_last_arcs(routes);
    clear_index(&routes->exits);
    routes->exits = index_arcs(routes, TRUE);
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
