/* Any graph, given as a list of cables. A name in fabric.hosts is a node, and any other a switch.
 *
 * A minimal route is a path of fewest hops, and a detour passes a random switch. A node's NICs
 * share the cables that the list gives it, but for one that a cable names with `nic`. */
#include <string.h>

#include "base/error.h"
#include "base/map.h"
#include "base/suggest.h"
#include "system/fabric/paths.h"
#include "system/fabric/shape.h"

enum { MOST_PARALLEL = 256 }; /* cables between two switches that d-mod-k spreads evenly */

typedef struct {
    guint32 ends[2];
    guint32 parallel;
    WlRate bandwidth;
    WlTime latency;
    guint32 trunk; /* how many cables' worth it carries */
    guint32 nic;   /* plus 1; 0 for any */
    guint32 place; /* of a NIC's cable, counted switch by switch */
} Cable;

typedef struct {
    WlTopology topology;
    GPtrArray *names; /* by vertex */
    GArray *cables;
    WlPaths *paths;    /* made at the first route, when the damage is known */
    GArray *waypoints; /* the switches that hold nodes */
    WlMap own_links;   /* by port: the link that leaves it */
    gboolean has_parallel_cables;
} Graph;

static void describe(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency)
{
    const Cable *cable = &g_array_index(((const Graph *)topology)->cables, Cable, link / 2);
    *bandwidth = cable->bandwidth;
    *latency = cable->latency;
}

static WlCable find_cable(const WlTopology *topology, guint32 index)
{
    const Cable *cable = &g_array_index(((const Graph *)topology)->cables, Cable, index);
    return (WlCable){{cable->ends[0], cable->ends[1]},
                     MIN(cable->ends[0], cable->ends[1]) >= topology->first_switch,
                     cable->parallel};
}

static char *name_endpoint(const WlTopology *topology, guint32 vertex)
{
    return g_strdup(((const Graph *)topology)->names->pdata[vertex]);
}

static char *name_switch(const WlTopology *topology, guint32 index)
{
    return name_endpoint(topology, topology->first_switch + index);
}

static WlPaths *paths_of(WlTopology *topology)
{
    Graph *graph = (Graph *)topology;
    if (!graph->paths)
        graph->paths = wl_paths_new(topology);
    return graph->paths;
}

/* Returns 0 if that switch is out of reach. */
static guint32 route_via(WlPaths *paths, guint32 from, guint32 via, guint32 to, guint64 spread,
                         guint32 *links)
{
    if (wl_paths_distance(paths, from, via) + wl_paths_distance(paths, via, to) > WL_LONGEST_ROUTE)
        return 0;
    guint32 length = wl_paths_route(paths, from, via, spread, links, NULL);
    return length + wl_paths_route(paths, via, to, spread >> 16, links + length, NULL);
}

/* The vertex that a port's routes start from: the far end of its own cable, or else its node. */
static guint32 leave_port(const WlTopology *topology, guint32 port, guint32 *link)
{
    const WlMapSlot *own =
        wl_map_find(&((const Graph *)topology)->own_links, wl_key(port, 0, 0, 0));
    guint32 node = port / topology->system->node.nic.count;
    guint32 beyond = node;
    if (own && wl_topology_is_live(topology, own->value))
        wl_topology_ends(topology, *link = own->value, &node, &beyond);
    return beyond;
}

/* Returns 0 if neither port has a cable of its own, or no path joins the two. */
static guint32 route_by_ports(WlTopology *topology, guint32 from, guint32 to, guint64 spread,
                              guint32 *links)
{
    guint32 last = 0;
    guint32 start = leave_port(topology, from, &links[0]);
    guint32 end = leave_port(topology, to, &last);
    if (MAX(start, end) < topology->nodes ||
        wl_paths_distance(paths_of(topology), start, end) + 2 > WL_LONGEST_ROUTE)
        return 0;
    guint32 length = start >= topology->nodes;
    length += wl_paths_route(paths_of(topology), start, end, spread, links + length, NULL);
    if (end >= topology->nodes)
        links[length++] = last ^ 1;
    return length;
}

static guint32 draw_route(WlTopology *topology, guint32 from, guint32 to, guint64 draw,
                          gboolean detour, guint32 *links)
{
    const GArray *waypoints = ((Graph *)topology)->waypoints;
    guint32 nics = topology->system->node.nic.count;
    WlPaths *paths = paths_of(topology);
    guint32 length = 0;
    if (detour && topology->has_detours && wl_paths_distance(paths, from / nics, to / nics) > 2)
        length =
            route_via(paths, from / nics, g_array_index(waypoints, guint32, draw % waypoints->len),
                      to / nics, wl_random(draw, 0), links);
    if (!length && ((Graph *)topology)->own_links.count)
        length = route_by_ports(topology, from, to, draw, links);
    return length ? length : wl_paths_route(paths, from / nics, to / nics, draw, links, NULL);
}

/* Lists the live links that run beside one, with itself, and returns its place among them. */
static guint32 list_parallel(WlTopology *topology, guint32 link, guint32 *links, guint32 *count)
{
    const WlPaths *paths = paths_of(topology);
    guint32 from = 0, to = 0, place = 0;
    wl_topology_ends(topology, link, &from, &to);
    *count = 0;
    for (guint32 i = paths->first_exit[from]; i < paths->first_exit[from + 1]; i++) {
        if (paths->exits[i].vertex != to || *count == MOST_PARALLEL)
            continue;
        if (paths->exits[i].link == link)
            place = *count;
        links[(*count)++] = paths->exits[i].link;
    }
    return place;
}

/* The destinations on one switch differ only in their low digits, which the way up has used. So
 * the way down reads again the digit that chose among parallel cables at the same level. */
static void spread_way_down(WlTopology *topology, guint32 *links, guint32 length)
{
    const GArray *cables = ((const Graph *)topology)->cables;
    for (guint32 up = 1; 2 * up + 1 < length; up++) {
        guint32 *down = &links[length - 1 - up];
        if (!g_array_index(cables, Cable, links[up] / 2).parallel ||
            !g_array_index(cables, Cable, *down / 2).parallel)
            continue;
        guint32 parallel[MOST_PARALLEL], ups = 0, downs = 0;
        guint32 low = list_parallel(topology, links[up], parallel, &ups);
        guint32 high = list_parallel(topology, *down ^ 1, parallel, &downs);
        if (downs)
            *down = parallel[(low + ups * high) % downs] ^ 1;
    }
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    const Graph *graph = (const Graph *)topology;
    const WlMapSlot *own = wl_map_find(&graph->own_links, wl_key(to, 0, 0, 0));
    guint32 place = own ? g_array_index(graph->cables, Cable, own->value / 2).place : to;
    guint32 length = draw_route(topology, from, to, place, FALSE, links);
    if (graph->has_parallel_cables)
        spread_way_down(topology, links, length);
    return length;
}

static guint32 count_draws(WlTopology *topology, guint32 from, guint32 to, gboolean detour)
{
    guint32 nics = topology->system->node.nic.count;
    double choices = ((Graph *)topology)->waypoints->len;
    if (!detour) {
        guint32 links[WL_LONGEST_ROUTE];
        wl_paths_route(paths_of(topology), from / nics, to / nics, 0, links, &choices);
    }
    return (guint32)CLAMP(choices, 1, G_MAXUINT16);
}

static void clear(WlTopology *topology)
{
    Graph *graph = (Graph *)topology;
    g_clear_pointer(&graph->paths, wl_paths_free);
    wl_map_clear(&graph->own_links);
    g_array_unref(graph->waypoints);
    g_array_unref(graph->cables);
    g_ptr_array_unref(graph->names);
}

static guint32 vertex_named(Graph *graph, GHashTable *vertices, char *name)
{
    void *found = NULL;
    if (g_hash_table_lookup_extended(vertices, name, NULL, &found))
        return GPOINTER_TO_UINT(found);
    g_hash_table_insert(vertices, name, GUINT_TO_POINTER(graph->names->len));
    g_ptr_array_add(graph->names, name);
    return graph->names->len - 1;
}

static gboolean read_cable_setting(const WlConfig *member, Cable *cable, GError **error)
{
    static const char *const keys[] = {"from", "to", "bandwidth", "latency", "trunk", "nic", NULL};
    if (!g_strv_contains(keys, member->name)) {
        g_autofree char *hint = wl_suggest(member->name, keys);
        return wl_refuse(error, "is not a setting of a link; %s", hint);
    }
    if (!member->text)
        return wl_refuse(error, "takes one value");
    gint64 number = 0;
    if (strcmp(member->name, "trunk") == 0 || strcmp(member->name, "nic") == 0) {
        gboolean is_nic = member->name[0] == 'n';
        if (!wl_count_parse(member->text, !is_nic, is_nic ? WL_MOST_PORTS - 1 : 1 << 24, &number,
                            error))
            return FALSE;
        *(is_nic ? &cable->nic : &cable->trunk) = (guint32)(number + is_nic);
    }
    gboolean is_rate = strcmp(member->name, "bandwidth") == 0;
    if (!is_rate && strcmp(member->name, "latency") != 0)
        return TRUE;
    g_autofree char *key = g_strconcat("fabric.link.", member->name, NULL);
    return wl_setting_parse(wl_setting_find(wl_system_table(), key), member->text,
                            is_rate ? (void *)&cable->bandwidth : (void *)&cable->latency, error);
}

/* A cable for a NIC that the nodes do not have is one more for them all. */
static gboolean give_to_port(Graph *graph, const Cable *cable, GError **error)
{
    guint32 nics = graph->topology.system->node.nic.count;
    guint32 end = cable->ends[1] < graph->topology.nodes;
    if (cable->ends[end] >= graph->topology.nodes || cable->ends[1 - end] < graph->topology.nodes)
        return wl_refuse(error, "nic is for a cable between a node and a switch; leave it out");
    if (cable->nic > nics)
        return TRUE;
    WlKey port = wl_key(cable->ends[end] * nics + cable->nic - 1, 0, 0, 0);
    if (wl_map_find(&graph->own_links, port))
        return wl_refuse(error, "that NIC has a cable already; give this one another");
    wl_map_claim(&graph->own_links, port)->value = 2 * graph->cables->len + end;
    return TRUE;
}

static gboolean read_cable(Graph *graph, GHashTable *vertices, const WlConfig *entry,
                           GError **error)
{
    const WlLink *usual = &graph->topology.system->fabric.link;
    Cable cable = {.bandwidth = usual->bandwidth, .latency = usual->latency, .trunk = 1};
    for (guint i = 0; entry->shape == WL_CONFIG_GROUP && i < entry->children->len; i++) {
        const WlConfig *member = entry->children->pdata[i];
        if (!read_cable_setting(member, &cable, error))
            return wl_blame(error, "%s: fabric.links: %s: ", member->origin, member->name);
    }
    const WlConfig *from = wl_config_member(entry, "from");
    const WlConfig *to = wl_config_member(entry, "to");
    if (!from || !to || strcmp(from->text, to->text) == 0)
        return wl_refuse(error,
                         "%s: fabric.links: a link needs two different ends; write "
                         "{ from = \"a\"; to = \"b\"; }",
                         entry->origin);
    cable.ends[0] = vertex_named(graph, vertices, from->text);
    cable.ends[1] = vertex_named(graph, vertices, to->text);
    wl_listed_cable_adjust(graph->topology.system, graph->topology.nodes, cable.ends,
                           &cable.bandwidth, &cable.latency);
    cable.bandwidth *= cable.trunk;
    if (cable.nic && !give_to_port(graph, &cable, error))
        return wl_blame(error, "%s: fabric.links: ", entry->origin);
    g_array_append_val(graph->cables, cable);
    return TRUE;
}

static gboolean read_graph(Graph *graph, GError **error)
{
    const WlFabric *fabric = &graph->topology.system->fabric;
    if (!fabric->hosts || !fabric->links || !fabric->hosts->children->len)
        return wl_fabric_refuse(graph->topology.system, "fabric.topology", error,
                                "a graph needs the lists fabric.hosts and fabric.links");
    g_autoptr(GHashTable) vertices = g_hash_table_new(g_str_hash, g_str_equal);
    graph->topology.nodes = fabric->hosts->children->len;
    for (guint i = 0; i < graph->topology.nodes; i++) {
        const WlConfig *host = fabric->hosts->children->pdata[i];
        if (!host->text || vertex_named(graph, vertices, host->text) != i)
            return wl_refuse(error, "%s: fabric.hosts: entry %u is %s; list each node's name once",
                             host->origin, i + 1, host->text ? "a repeat" : "not a name");
    }
    for (guint i = 0; i < fabric->links->children->len; i++)
        if (!read_cable(graph, vertices, fabric->links->children->pdata[i], error))
            return FALSE;
    graph->topology.switches = graph->names->len - graph->topology.nodes;
    graph->topology.cables = graph->cables->len;
    graph->topology.first_switch = graph->topology.nodes;
    graph->topology.vertices = graph->names->len;
    return TRUE;
}

/* D-mod-k spreads consecutive destinations, so the ports on one switch must be consecutive. */
static void place_own_cables(Graph *graph)
{
    g_autofree guint32 *next = g_new0(guint32, graph->topology.vertices + 1);
    Cable *first = (Cable *)(void *)graph->cables->data;
    for (guint32 i = 0; i < graph->cables->len; i++)
        next[MAX(first[i].ends[0], first[i].ends[1]) + 1] += first[i].nic > 0;
    for (guint32 vertex = 0; vertex < graph->topology.vertices; vertex++)
        next[vertex + 1] += next[vertex];
    for (guint32 i = 0; i < graph->cables->len; i++)
        if (first[i].nic)
            first[i].place = next[MAX(first[i].ends[0], first[i].ends[1])]++;
}

static void number_parallel_cables(Graph *graph)
{
    WlMap latest = {0};
    for (guint32 i = 0; i < graph->cables->len; i++) {
        Cable *cable = &g_array_index(graph->cables, Cable, i);
        const guint32 *ends = cable->ends;
        WlMapSlot *slot =
            wl_map_claim(&latest, wl_key(MIN(ends[0], ends[1]), MAX(ends[0], ends[1]), 0, 0));
        if (slot->value) {
            Cable *before = &g_array_index(graph->cables, Cable, slot->value - 1);
            before->parallel = MAX(before->parallel, 1);
            cable->parallel = before->parallel + 1;
            graph->has_parallel_cables = TRUE;
        }
        slot->value = i + 1;
    }
    wl_map_clear(&latest);
}

/* Detours are of use where switches that hold nodes are cabled to each other, as in no tree. */
static void find_waypoints(Graph *graph)
{
    WlTopology *topology = &graph->topology;
    g_autofree guint8 *holds_nodes = g_new0(guint8, topology->vertices);
    const Cable *first = (const Cable *)(void *)graph->cables->data;
    for (guint32 i = 0; i < topology->cables; i++)
        if (MIN(first[i].ends[0], first[i].ends[1]) < topology->nodes)
            holds_nodes[MAX(first[i].ends[0], first[i].ends[1])] = TRUE;
    for (guint32 vertex = topology->nodes; vertex < topology->vertices; vertex++)
        if (holds_nodes[vertex])
            g_array_append_val(graph->waypoints, vertex);
    for (guint32 i = 0; i < topology->cables; i++)
        topology->has_detours |= find_cable(topology, i).tier && graph->waypoints->len > 2 &&
                                 holds_nodes[first[i].ends[0]] && holds_nodes[first[i].ends[1]];
    topology->has_detours |= topology->routing == WL_ROUTE_VALIANT && graph->waypoints->len;
}

gboolean wl_listed_nodes_check(const WlTopology *topology, guint32 job_nodes, GError **error)
{
    const WlSystem *system = topology->system;
    guint32 wanted = system->fabric.nodes;
    if (job_nodes > topology->nodes)
        return wl_fabric_refuse(system, "fabric.hosts", error,
                                "lists %u nodes and the job needs %u; add nodes, or put more ranks "
                                "on each with --ppn",
                                topology->nodes, job_nodes);
    if (wanted && wanted != topology->nodes &&
        wl_settings_is_users(system->settings, "fabric.nodes"))
        return wl_fabric_refuse(system, "fabric.nodes", error,
                                "is %u, but fabric.hosts lists %u; remove it", wanted,
                                topology->nodes);
    return TRUE;
}

void wl_listed_cable_adjust(const WlSystem *system, guint32 nodes, const guint32 *ends,
                            WlRate *bandwidth, WlTime *latency)
{
    if (system->management) {
        *bandwidth = system->fabric.link.bandwidth;
        *latency = system->fabric.link.latency;
        return;
    }
    double least = NAN;
    for (int end = 0; end < 2; end++) {
        const WlNodeGroup *group =
            ends[end] < nodes ? wl_node_group_of(&system->node.groups, ends[end]) : NULL;
        if (group && group->bandwidth > 0)
            least = fmin(least, group->bandwidth);
    }
    if (!isnan(least))
        *bandwidth = least;
}

static gboolean check_graph(const WlTopology *topology, guint32 job_nodes, GError **error)
{
    const WlSystem *system = topology->system;
    if (!wl_listed_nodes_check(topology, job_nodes, error))
        return FALSE;
    g_autoptr(WlPaths) paths = wl_paths_new(topology);
    g_autoptr(GError) fault = NULL;
    return wl_paths_check(paths, topology, &fault) ||
           wl_fabric_refuse(system, "fabric.links", error, "%s; add a link", fault->message);
}

static WlTopology *build(const WlSystem *system, guint32 nodes, G_GNUC_UNUSED GPtrArray *warnings,
                         GError **error)
{
    Graph *graph = wl_topology_start(sizeof *graph, system, 0);
    g_autoptr(WlTopology) topology = &graph->topology;
    topology->summary = g_strdup("graph of listed links");
    topology->describe = describe;
    topology->route = route;
    topology->draw = draw_route;
    wl_topology_add_tier(topology, g_strdup("between switches"));
    graph->names = g_ptr_array_new();
    graph->cables = g_array_new(FALSE, FALSE, sizeof(Cable));
    graph->waypoints = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (!read_graph(graph, error) || !check_graph(topology, nodes, error))
        return NULL;
    number_parallel_cables(graph);
    place_own_cables(graph);
    find_waypoints(graph);
    return g_steal_pointer(&topology);
}

const WlShape wl_graph = {
    .name = "graph",
    .usual_routing = WL_ROUTE_D_MOD_K,
    .routings = WL_ROUTINGS_OF_ALL | WL_ROUTINGS(WL_ROUTE_D_MOD_K) | WL_ROUTINGS(WL_ROUTE_VALIANT),
    .keys = (const char *const[]){"hosts", "links", NULL},
    .build = build,
    .cable = find_cable,
    .name_switch = name_switch,
    .clear = clear,
    .name_endpoint = name_endpoint,
    .count_draws = count_draws,
};
