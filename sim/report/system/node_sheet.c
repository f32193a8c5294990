#include "report/system/node_sheet.h"

#include <math.h>

#include "report/table.h"

static const char *const VERTEX_KINDS[WL_VERTEX_KINDS] = {"socket", "accelerator", "nic", "switch",
                                                          "peer-switch"};
static const char *const EDGE_KINDS[WL_EDGE_KINDS] = {"slot", "socket link", "host link",
                                                      "peer link"};

static char *format_rate(WlRate rate)
{
    if (isinf(rate))
        return g_strdup("no limit");
    return wl_number_format(rate / 1e6, WL_CELL_MEGABYTES_A_SECOND);
}

/* What a long transfer gets in the slower direction. */
static WlRate data_rate(const WlNodeEdge *edge)
{
    return edge->kind == WL_EDGE_BUS ? MIN(edge->bus.read, edge->bus.write) : edge->bandwidth;
}

char *wl_node_edge_label(const WlSystem *system, const WlNodeEdge *edge)
{
    g_autofree char *rate = format_rate(data_rate(edge));
    g_autofree char *peer = wl_text_printable(system->node.wiring.peers.name);
    if (edge->kind == WL_EDGE_PEER)
        return g_strdup_printf("%u x %s, %s", edge->links, peer, rate);
    if (edge->kind != WL_EDGE_BUS)
        return g_strdup_printf("%s, %s", EDGE_KINDS[edge->kind], rate);
    if (isinf(edge->bandwidth))
        return g_steal_pointer(&rate);
    return g_strdup_printf("%s, %s%s", edge->bus.name, rate,
                           edge->bus.half_duplex ? ", shared" : "");
}

char *wl_node_vertex_label(const WlSystem *system, const WlVertex *vertex)
{
    const WlNode *node = &system->node;
    const char *const models[WL_VERTEX_KINDS] = {node->cpu.model, node->accelerator.model,
                                                 node->nic.model, "", ""};
    g_autofree char *model = wl_text_printable(models[vertex->kind]);
    WlRate memory = vertex->kind == WL_VERTEX_SOCKET ? node->cpu.memory_bandwidth
                                                     : node->accelerator.memory_bandwidth;
    if (vertex->kind == WL_VERTEX_NIC && node->nic.ports > 1)
        return g_strdup_printf("%s, %u ports", model, node->nic.ports);
    if (vertex->kind > WL_VERTEX_ACCELERATOR || isinf(memory))
        return g_steal_pointer(&model);
    g_autofree char *rate = format_rate(memory);
    return g_strdup_printf("%s, memory %s", model, rate);
}

static json_t *describe_graph(const WlNodeGraph *graph)
{
    json_t *parts = json_array();
    for (const WlVertex *vertex = graph->vertices;
         vertex < graph->vertices + graph->first[WL_VERTEX_KINDS]; vertex++) {
        json_t *part =
            json_pack("{ssss}", "name", vertex->name, "kind", VERTEX_KINDS[vertex->kind]);
        if (vertex->kind != WL_VERTEX_PEER_SWITCH)
            wl_row_set_count(part, "socket", vertex->socket);
        json_array_append_new(parts, part);
    }
    json_t *links = json_array();
    for (guint32 i = 0; i < graph->edges->len; i++) {
        const WlNodeEdge *edge = wl_node_edge(graph, i);
        json_t *link =
            json_pack("{ssssss}", "from", graph->vertices[edge->ends[0]].name, "to",
                      graph->vertices[edge->ends[1]].name, "kind", EDGE_KINDS[edge->kind]);
        if (edge->kind == WL_EDGE_BUS)
            wl_row_set_text(link, "slot", edge->bus.name);
        if (*edge->card)
            wl_row_set_text(link, "card", edge->card);
        if (edge->kind == WL_EDGE_PEER)
            wl_row_set_count(link, "links", edge->links);
        wl_row_set_number(link, "bandwidth_MBps",
                          isinf(data_rate(edge)) ? (double)NAN : data_rate(edge) / 1e6);
        wl_row_set_number(link, "latency_us", wl_microseconds((double)edge->latency));
        json_array_append_new(links, link);
    }
    return json_pack("{soso}", "parts", parts, "links", links);
}

static void append_vertex(GString *text, const WlSystem *system, guint32 index)
{
    const WlVertex *vertex = &system->node.graph->vertices[index];
    g_autofree char *label = wl_node_vertex_label(system, vertex);
    g_string_append_printf(text, *label ? "%s (%s)" : "%s%s", vertex->name, label);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a node has switches
static void append_branches(GString *text, const WlSystem *system, guint32 upper,
                            const char *indent)
{
    const WlNodeGraph *graph = system->node.graph;
    g_autoptr(GPtrArray) below = g_ptr_array_new();
    for (guint32 i = 0; i < graph->first[WL_VERTEX_KINDS]; i++)
        if (graph->vertices[i].uplink != WL_NO_EDGE &&
            wl_node_edge(graph, graph->vertices[i].uplink)->ends[0] == upper)
            g_ptr_array_add(below, wl_node_edge(graph, graph->vertices[i].uplink));
    for (guint i = 0; i < below->len; i++) {
        const WlNodeEdge *edge = below->pdata[i];
        gboolean is_last = i + 1 == below->len;
        g_autofree char *label = wl_node_edge_label(system, edge);
        g_autofree char *deeper = g_strconcat(indent, is_last ? "    " : "|   ", NULL);
        g_string_append_printf(text, "%s%s-- ", indent, is_last ? "`" : "|");
        append_vertex(text, system, edge->ends[1]);
        g_string_append_printf(text, ": %s", label);
        if (*edge->card)
            g_string_append_printf(text, ", below the card's %s", edge->card);
        append_branches(g_string_append_c(text, '\n'), system, edge->ends[1], deeper);
    }
}

/* A line for each vertex and kind of link, with the later vertices that such links lead to. */
static void append_cross_links(GString *text, const WlSystem *system)
{
    const WlNodeGraph *graph = system->node.graph;
    g_autofree gboolean *is_shown = g_new0(gboolean, graph->edges->len);
    for (guint32 i = 0; i < graph->edges->len; i++) {
        const WlNodeEdge *edge = wl_node_edge(graph, i);
        if (is_shown[i] || (edge->kind != WL_EDGE_SOCKETS && edge->kind != WL_EDGE_PEER))
            continue;
        int hub = graph->vertices[edge->ends[1]].kind == WL_VERTEX_PEER_SWITCH;
        g_autofree char *label = wl_node_edge_label(system, edge);
        g_string_append_printf(text, "%s ==", graph->vertices[edge->ends[hub]].name);
        for (guint32 k = i; k < graph->edges->len; k++) {
            const WlNodeEdge *other = wl_node_edge(graph, k);
            if (is_shown[k] || other->kind != edge->kind || other->ends[hub] != edge->ends[hub] ||
                other->links != edge->links || other->bandwidth != edge->bandwidth)
                continue;
            is_shown[k] = TRUE;
            g_string_append_printf(text, "%s %s", k == i ? "" : ",",
                                   graph->vertices[other->ends[!hub]].name);
        }
        g_string_append_printf(text, ": %s\n", label);
    }
}

void wl_node_add_tree(json_t *row, GString *text, const WlSystem *system)
{
    json_object_set_new(row, "node", describe_graph(system->node.graph));
    g_string_append(text, "\nA node, with each link's rate of data in one direction\n");
    for (guint32 socket = 0; socket < system->node.sockets; socket++) {
        append_vertex(text, system, socket);
        append_branches(g_string_append_c(text, '\n'), system, socket, "");
    }
    append_cross_links(text, system);
}
