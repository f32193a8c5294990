/* Any graph, given as a list of cables. A name in fabric.hosts is a node, and any other a switch.
 *
 * A route is a path of fewest hops, and only switches forward. Where several cables lead one hop
 * nearer, fabric.routing chooses. Distances to a node are found when it is first a destination. A
 * node's NICs share the cables that the list gives it. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "system/topology.h"

#define FAR_AWAY G_MAXUINT8

typedef struct {
    guint32 ends[2]; /* link 2c + i leaves end i of cable c */
    WlRate bandwidth;
    WlTime latency;
} Cable;

/* Vertices are numbered with the nodes first. */
typedef struct {
    WlTopology topology;
    const WlSystem *system;
    GPtrArray *names;
    GArray *cables;
    guint32 *first_exit; /* by vertex, and one more: where its links start in `exits` */
    guint32 *exits;
    guint8 **distances; /* by destination node, then by switch */
} Graph;

static guint32 far_end(const Graph *graph, guint32 link)
{
    return g_array_index(graph->cables, Cable, link / 2).ends[1 - link % 2];
}

static void describe(const WlTopology *topology, guint32 link, WlRate *bandwidth, WlTime *latency)
{
    const Cable *cable = &g_array_index(((const Graph *)topology)->cables, Cable, link / 2);
    *bandwidth = cable->bandwidth;
    *latency = cable->latency;
}

static char *name_link(const WlTopology *topology, guint32 link)
{
    const Graph *graph = (const Graph *)topology;
    return g_strdup_printf("%s to %s", (char *)graph->names->pdata[far_end(graph, link ^ 1)],
                           (char *)graph->names->pdata[far_end(graph, link)]);
}

static void find_distances(Graph *graph, guint32 target)
{
    guint32 nodes = graph->topology.nodes;
    guint32 switches = graph->topology.switches;
    guint8 *distance = memset(g_malloc(switches + 1), FAR_AWAY, switches + 1);
    g_autofree guint32 *queue = g_new(guint32, switches + 1);
    queue[0] = target;
    for (guint32 head = 0, tail = 1; head < tail; head++) {
        guint32 vertex = queue[head];
        guint8 steps = head ? distance[vertex - nodes] : 0;
        for (guint32 i = graph->first_exit[vertex]; i < graph->first_exit[vertex + 1]; i++) {
            guint32 next = far_end(graph, graph->exits[i]);
            if (next >= nodes && distance[next - nodes] == FAR_AWAY &&
                steps + 1 < WL_LONGEST_ROUTE) {
                distance[next - nodes] = (guint8)(steps + 1);
                queue[tail++] = next;
            }
        }
    }
    graph->distances[target] = distance;
}

static guint8 distance_after(const Graph *graph, guint32 link, guint32 target)
{
    guint32 vertex = far_end(graph, link);
    guint32 nodes = graph->topology.nodes;
    if (vertex < nodes)
        return vertex == target ? 0 : FAR_AWAY;
    return graph->distances[target][vertex - nodes];
}

/* Returns how many of a vertex's links lead nearest to the target, and sets *least to how near. */
static guint32 count_best_exits(Graph *graph, guint32 vertex, guint32 target, guint8 *least)
{
    if (!graph->distances[target])
        find_distances(graph, target);
    guint32 count = 0;
    *least = FAR_AWAY;
    for (guint32 i = graph->first_exit[vertex]; i < graph->first_exit[vertex + 1]; i++) {
        guint8 distance = distance_after(graph, graph->exits[i], target);
        count = distance < *least ? 1 : count + (distance == *least);
        *least = MIN(*least, distance);
    }
    return count;
}

static guint32 route(WlTopology *topology, guint32 from, guint32 to, guint32 *links)
{
    Graph *graph = (Graph *)topology;
    guint32 spread = wl_topology_spread(topology, &graph->system->fabric, from, to);
    guint32 nics = graph->system->node.nic.count;
    guint32 target = to / nics;
    guint32 length = 0;
    for (guint32 vertex = from / nics; vertex != target; vertex = far_end(graph, links[length++])) {
        guint8 least = 0;
        guint32 choices = count_best_exits(graph, vertex, target, &least);
        g_assert(choices && least != FAR_AWAY);
        const guint32 *exit = &graph->exits[graph->first_exit[vertex]];
        guint32 skip = spread % choices;
        while (distance_after(graph, *exit, target) != least || skip-- > 0)
            exit++;
        links[length] = *exit;
        spread /= choices;
    }
    return length;
}

static void clear(WlTopology *topology)
{
    Graph *graph = (Graph *)topology;
    for (guint32 node = 0; graph->distances && node < topology->nodes; node++)
        g_free(graph->distances[node]);
    g_free(graph->distances);
    g_free(graph->first_exit);
    g_free(graph->exits);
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
    static const char *const keys[] = {"from", "to", "bandwidth", "latency", NULL};
    if (!g_strv_contains(keys, member->name)) {
        g_autofree char *hint = wl_suggest(member->name, keys);
        return wl_refuse(error, "is not a setting of a link; %s", hint);
    }
    if (!member->text)
        return wl_refuse(error, "takes one value");
    gboolean is_rate = strcmp(member->name, "bandwidth") == 0;
    if (!is_rate && strcmp(member->name, "latency") != 0)
        return TRUE;
    g_autofree char *key = g_strconcat("fabric.link.", member->name, NULL);
    return wl_setting_parse(wl_setting_find(wl_system_table(), key), member->text,
                            is_rate ? (void *)&cable->bandwidth : (void *)&cable->latency, error);
}

static gboolean read_cable(Graph *graph, GHashTable *vertices, const WlConfig *entry,
                           GError **error)
{
    const WlLink *usual = &graph->system->fabric.link;
    Cable cable = {.bandwidth = usual->bandwidth, .latency = usual->latency};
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
    g_array_append_val(graph->cables, cable);
    return TRUE;
}

static gboolean read_graph(Graph *graph, GError **error)
{
    const WlFabric *fabric = &graph->system->fabric;
    if (!fabric->hosts || !fabric->links || !fabric->hosts->children->len) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "a graph needs the lists fabric.hosts and fabric.links");
        return wl_settings_blame(graph->system->settings, "fabric.topology", error);
    }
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
    graph->topology.links = 2 * graph->cables->len;
    return TRUE;
}

static void index_exits(Graph *graph)
{
    guint32 links = graph->topology.links;
    graph->first_exit = g_new0(guint32, graph->names->len + 2);
    graph->exits = g_new(guint32, links + 1);
    for (guint32 link = 0; link < links; link++)
        graph->first_exit[far_end(graph, link ^ 1) + 2]++;
    for (guint32 vertex = 1; vertex <= graph->names->len; vertex++)
        graph->first_exit[vertex + 1] += graph->first_exit[vertex];
    for (guint32 link = 0; link < links; link++)
        graph->exits[graph->first_exit[far_end(graph, link ^ 1) + 1]++] = link;
    graph->distances = g_new0(guint8 *, graph->topology.nodes);
}

/* The first of nodes 0 to count - 1 that has no route to the target; `count` if all have one. */
static guint32 first_cut_off(Graph *graph, guint32 count, guint32 target)
{
    for (guint32 node = 0; node < count; node++) {
        guint8 least = 0;
        count_best_exits(graph, node, target, &least);
        if (node != target && least == FAR_AWAY)
            return node;
    }
    return count;
}

/* Whether some switch is so near every node that routes through it are short enough. */
static gboolean has_hub(const Graph *graph)
{
    for (guint32 i = 0; i < graph->topology.switches; i++)
        if (graph->distances[0][i] >= WL_LONGEST_ROUTE / 2 - 1)
            return FALSE;
    for (guint32 link = 0; link < graph->topology.links; link += 2)
        if (MAX(far_end(graph, link), far_end(graph, link + 1)) < graph->topology.nodes)
            return FALSE;
    return graph->first_exit[1] == 1;
}

static gboolean check_graph(Graph *graph, guint32 job_nodes, GError **error)
{
    const WlSettings *settings = graph->system->settings;
    guint32 nodes = graph->topology.nodes;
    guint32 wanted = graph->system->fabric.nodes;
    if (job_nodes > nodes) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "lists %u nodes and the job needs %u; add nodes, or "
                     "put more ranks on each with --ppn",
                     nodes, job_nodes);
        return wl_settings_blame(settings, "fabric.hosts", error);
    }
    if (wanted && wanted != nodes && wl_settings_is_users(settings, "fabric.nodes")) {
        wl_error_set(error, WL_ERROR_INPUT, "is %u, but fabric.hosts lists %u; remove it", wanted,
                     nodes);
        return wl_settings_blame(settings, "fabric.nodes", error);
    }
    for (guint32 target = 0; target < nodes; target++) {
        guint32 lost = first_cut_off(graph, nodes, target);
        if (lost < nodes) {
            wl_error_set(error, WL_ERROR_INPUT,
                         "no route of at most %d hops joins %s to %s through switches; add a link",
                         WL_LONGEST_ROUTE, (char *)graph->names->pdata[lost],
                         (char *)graph->names->pdata[target]);
            return wl_settings_blame(settings, "fabric.links", error);
        }
        /* In the usual graph, reaching the first node's switch proves every other pair. */
        if (target == 0 && nodes > 1 && has_hub(graph))
            break;
    }
    return TRUE;
}

WlTopology *wl_graph_topology_new(const WlSystem *system, guint32 nodes,
                                  G_GNUC_UNUSED GPtrArray *warnings, GError **error)
{
    Graph *graph = g_new0(Graph, 1);
    g_autoptr(WlTopology) topology = &graph->topology;
    *topology = (WlTopology){.summary = g_strdup("graph of listed links"),
                             .describe = describe,
                             .route = route,
                             .name = name_link,
                             .clear = clear};
    graph->system = system;
    graph->names = g_ptr_array_new();
    graph->cables = g_array_new(FALSE, FALSE, sizeof(Cable));
    if (!read_graph(graph, error))
        return NULL;
    index_exits(graph);
    return check_graph(graph, nodes, error) ? g_steal_pointer(&topology) : NULL;
}
