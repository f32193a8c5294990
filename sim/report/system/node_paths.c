/* The paths that `show` prints. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "report/system/node_sheet.h"
#include "report/table.h"

typedef struct {
    guint32 node, vertex;
} End;

static const char *const ROUTE_KINDS[] = {"same memory", "direct link", "one switch",
                                          "switches",    "one socket",  "across sockets"};

static json_t *new_path(const WlNodeGraph *graph, End from, End to, const char *kind)
{
    json_t *path = json_object();
    for (int i = 0; i < 2; i++) {
        End end = i ? to : from;
        const char *name = graph->vertices[end.vertex].name;
        g_autofree char *full =
            from.node || to.node ? g_strdup_printf("node%u.%s", end.node, name) : g_strdup(name);
        wl_row_set_text(path, i ? "to" : "from", full);
    }
    wl_row_set_text(path, "route", kind);
    return path;
}

/* Appends the vertices after a route's first, but for its last. */
static void append_stops(GString *stops, const WlNodeGraph *graph, guint32 from, guint32 to)
{
    const WlNodeRoute *route = wl_node_route(graph, from, to);
    for (guint32 i = 0, at = from; i + 1 < route->length; i++) {
        at = wl_edge_other_end(wl_node_edge(graph, route->edges[i]), at);
        g_string_append_printf(stops, "%s ", graph->vertices[at].name);
    }
}

static void finish_path(json_t *path, GString *stops, WlTime latency, WlRate rate,
                        const char *bottleneck)
{
    wl_row_set_text(path, "through", g_strchomp(stops->str));
    wl_row_set_number(path, "latency_us", wl_microseconds((double)latency));
    wl_row_set_number(path, "bandwidth_MBps", bottleneck ? rate / 1e6 : (double)NAN);
    wl_row_set_text(path, "bottleneck", bottleneck);
}

static json_t *path_inside(const WlNodeGraph *graph, End from, End to)
{
    const WlNodeRoute *route = wl_node_route(graph, from.vertex, to.vertex);
    json_t *path = new_path(graph, from, to, ROUTE_KINDS[route->reach.kind]);
    g_autoptr(GString) stops = g_string_new(NULL);
    append_stops(stops, graph, from.vertex, to.vertex);
    finish_path(path, stops, route->reach.latency, route->reach.rate,
                isinf(route->reach.rate) ? NULL : wl_node_resource(graph, route->slowest)->name);
    return path;
}

static guint32 nearest_card(const WlNodeGraph *graph, guint32 memory)
{
    return graph->near[(gsize)memory * graph->cards];
}

static json_t *path_between_nodes(WlCluster *cluster, End from, End to)
{
    const WlNodeGraph *graph = cluster->graph;
    const WlNic *nic = &cluster->system->node.nic;
    guint32 out = nearest_card(graph, from.vertex);
    guint32 in = nearest_card(graph, to.vertex);
    WlPath hops;
    wl_cluster_path(cluster,
                    (WlWay){from.node * nic->count + out * nic->ports,
                            to.node * nic->count + in * nic->ports, WL_VIA_FABRIC,
                            (guint8)from.vertex, (guint8)to.vertex},
                    &hops);
    guint32 slowest = wl_cluster_slowest(cluster, &hops);
    g_autofree char *name = hops.length ? wl_cluster_name(cluster, slowest) : NULL;
    g_autofree char *bottleneck =
        name ? g_strconcat(slowest >= cluster->first_link ? "link " : "", name, NULL) : NULL;
    g_autoptr(GString) stops = g_string_new(NULL);
    append_stops(stops, graph, from.vertex, graph->memories + out);
    g_string_append_printf(stops, "nic%u fabric nic%u ", out, in);
    append_stops(stops, graph, graph->memories + in, to.vertex);
    json_t *path = new_path(graph, from, to, "fabric");
    finish_path(path, stops, hops.latency,
                name ? (double)WL_SECOND / hops.cost * cluster->payload_share : 0, bottleneck);
    return path;
}

static gboolean has_path(const WlNodeGraph *graph, End from, End to)
{
    return (from.node == to.node ? MIN(from.vertex, to.vertex) : MAX(from.vertex, to.vertex)) <
           graph->memories;
}

static void add_path(json_t *paths, WlCluster *cluster, End from, End to)
{
    json_array_append_new(paths, from.node == to.node ? path_inside(cluster->graph, from, to)
                                                      : path_between_nodes(cluster, from, to));
}

static gboolean is_alike(const WlNodeGraph *graph, guint32 from, guint32 one, guint32 other)
{
    const WlNodeRoute *first = wl_node_route(graph, from, one);
    const WlNodeRoute *second = wl_node_route(graph, from, other);
    return graph->vertices[one].kind == graph->vertices[other].kind &&
           first->reach.kind == second->reach.kind && first->length == second->length &&
           first->reach.rate == second->reach.rate;
}

/* From the first socket and the first accelerator, one path of each kind, and the way back where
 * that differs. */
static void add_telling_paths(json_t *paths, WlCluster *cluster)
{
    const WlNodeGraph *graph = cluster->graph;
    guint32 sockets = cluster->system->node.sockets;
    for (guint32 from = 0; from <= sockets && from < graph->memories; from += sockets) {
        for (guint32 to = from + 1; to < graph->memories + graph->cards; to++) {
            guint32 like = from + 1;
            while (like < to && !is_alike(graph, from, like, to))
                like++;
            if (like < to)
                continue;
            add_path(paths, cluster, (End){0, from}, (End){0, to});
            if (wl_node_route(graph, to, from)->reach.rate !=
                wl_node_route(graph, from, to)->reach.rate)
                add_path(paths, cluster, (End){0, to}, (End){0, from});
        }
        if (cluster->nodes > 1)
            add_path(paths, cluster, (End){0, from}, (End){1, from});
    }
}

static gboolean read_end(const WlCluster *cluster, const char *text, End *end, GError **error)
{
    const char *dot = strchr(text, '.');
    if (dot && g_ascii_strncasecmp(text, "node", 4) == 0) {
        g_autofree char *number = g_strndup(text + 4, (gsize)(dot - text - 4));
        gint64 node = 0;
        if (!wl_count_parse(number, 0, cluster->nodes - 1, &node, error))
            return wl_blame(error, "node: ");
        end->node = (guint32)node;
        text = dot + 1;
    }
    return wl_node_find_vertex(cluster->graph, text,
                               1U << WL_VERTEX_SOCKET | 1U << WL_VERTEX_ACCELERATOR |
                                   1U << WL_VERTEX_NIC,
                               &end->vertex, error);
}

static gboolean add_chosen_paths(json_t *paths, WlCluster *cluster, const char *from_name,
                                 const char *to_name, GError **error)
{
    const WlNodeGraph *graph = cluster->graph;
    End from = {0};
    End to = {0};
    if (from_name && !read_end(cluster, from_name, &from, error))
        return wl_blame(error, "--from: ");
    if (to_name && !read_end(cluster, to_name, &to, error))
        return wl_blame(error, "--to: ");
    if (from_name && to_name) {
        if (!has_path(graph, from, to))
            return wl_refuse(error, "a path to or from a NIC has a memory of the same node at its "
                                    "other end; give a socket or an accelerator");
        add_path(paths, cluster, from, to);
        return TRUE;
    }
    End given = from_name ? from : to;
    for (End other = {given.node, 0}; other.vertex < graph->memories + graph->cards; other.vertex++)
        if (other.vertex != given.vertex && has_path(graph, given, other))
            add_path(paths, cluster, from_name ? given : other, from_name ? other : given);
    return TRUE;
}

gboolean wl_node_add_paths(json_t *row, GString *text, WlCluster *cluster, const char *from,
                           const char *to, GError **error)
{
    static const WlColumn columns[] = {
        {"from", "from", WL_CELL_TEXT},
        {"to", "to", WL_CELL_TEXT},
        {"latency_us", "delay", WL_CELL_MICROSECONDS},
        {"bandwidth_MBps", "rate", WL_CELL_MEGABYTES_A_SECOND},
        {"bottleneck", "bottleneck", WL_CELL_TEXT},
        {"through", "through", WL_CELL_TEXT},
    };
    json_t *paths = json_array();
    json_object_set_new(row, "paths", paths);
    if (!from && !to)
        add_telling_paths(paths, cluster);
    else if (!add_chosen_paths(paths, cluster, from, to, error))
        return FALSE;
    g_autoptr(WlTable) table = wl_table_new(paths);
    WL_TABLE_ADD(table, columns);
    g_string_append(text, "\nPaths, for one long transfer and without software\n");
    wl_table_append_text(table, text);
    return TRUE;
}
