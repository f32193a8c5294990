/* A node's vertices and their names. */
#include <string.h>

#include "base/error.h"
#include "system/node_builder.h"

static const char *const KINDS[WL_VERTEX_KINDS] = {"socket", "accelerator", "nic", "switch",
                                                   "peer-switch"};
static const char *const COUNTED_BY[WL_VERTEX_KINDS] = {"node.sockets", "node.accelerator.count",
                                                        "node.nic.count", "node.bus.switches",
                                                        "node.accelerator.peers.topology"};

gboolean wl_vertex_parse(const char *name, WlVertexKind *kind, guint32 *number)
{
    for (*kind = 0; *kind < WL_VERTEX_KINDS; ++*kind) {
        gsize length = strlen(KINDS[*kind]);
        guint64 value = 0;
        if (g_ascii_strncasecmp(name, KINDS[*kind], length) == 0 &&
            g_ascii_string_to_unsigned(name + length, 10, 0, WL_MOST_NODE_PARTS - 1, &value,
                                       NULL)) {
            *number = (guint32)value;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean wl_node_find_vertex(const WlNodeGraph *graph, const char *name, guint kinds,
                             guint32 *vertex, GError **error)
{
    WlVertexKind kind = 0;
    guint32 number = 0;
    if (!wl_vertex_parse(name, &kind, &number) || !(kinds & 1U << kind)) {
        g_autoptr(GString) forms = g_string_new(NULL);
        for (kind = 0; kind < WL_VERTEX_KINDS; kind++)
            if (kinds & 1U << kind)
                g_string_append_printf(forms, "%sN, ", KINDS[kind]);
        return wl_refuse(error, "\"%.40s\" will not do here; write one of %swith N from 0 to %d",
                         name, forms->str, WL_MOST_NODE_PARTS - 1);
    }
    if (number >= wl_node_graph_count(graph, kind))
        return wl_refuse(error, "there is no %.40s: a node has %u, numbered from 0; see %s", name,
                         wl_node_graph_count(graph, kind), COUNTED_BY[kind]);
    *vertex = graph->first[kind] + number;
    return TRUE;
}

WlNodeGraph *wl_node_graph_new(const WlNode *node)
{
    const WlWiring *wiring = &node->wiring;
    guint32 counts[WL_VERTEX_KINDS] = {
        node->sockets, node->accelerator.count, node->nic.cards, wiring->switches,
        wiring->peers.topology == WL_PEERS_SWITCH && node->accelerator.count > 1};
    wl_node_count_listed(wiring->links, counts);
    WlNodeGraph *graph = g_new0(WlNodeGraph, 1);
    for (WlVertexKind kind = 0; kind < WL_VERTEX_KINDS; kind++)
        graph->first[kind + 1] = graph->first[kind] + counts[kind];
    graph->vertices = g_new0(WlVertex, graph->first[WL_VERTEX_KINDS]);
    for (WlVertexKind kind = 0; kind < WL_VERTEX_KINDS; kind++) {
        for (guint32 i = 0; i < counts[kind]; i++) {
            WlVertex *vertex = &graph->vertices[graph->first[kind] + i];
            *vertex = (WlVertex){.kind = kind, .number = i, .uplink = WL_NO_EDGE};
            g_snprintf(vertex->name, sizeof vertex->name, "%s%u", KINDS[kind], i);
        }
    }
    graph->edges = g_array_new(FALSE, FALSE, sizeof(WlNodeEdge));
    graph->resources = g_array_new(FALSE, FALSE, sizeof(WlNodeResource));
    graph->memories = wl_node_memories(node);
    graph->cards = node->nic.cards;
    graph->copies = g_new0(WlNodeRoute, wl_node_graph_routes(graph));
    graph->reads = graph->copies + (gsize)graph->memories * graph->memories;
    graph->writes = graph->reads + (gsize)graph->memories * graph->cards;
    graph->near = g_new0(guint32, (gsize)graph->memories * graph->cards);
    graph->nearest = g_new0(guint32, graph->memories);
    return graph;
}

void wl_node_graph_free(WlNodeGraph *graph)
{
    for (gsize i = 0; i < wl_node_graph_routes(graph); i++)
        g_free(graph->copies[i].hops);
    for (guint32 i = 0; i < graph->resources->len; i++)
        g_free(wl_node_resource(graph, i)->name);
    g_array_unref(graph->resources);
    g_array_unref(graph->edges);
    g_free(graph->vertices);
    g_free(graph->copies);
    g_free(graph->near);
    g_free(graph->nearest);
    g_free(graph);
}
