/* Builds a node's graph: first what node.links lists, and then from the other settings whatever
 * that leaves unconnected. */
#include "system/node_builder.h"

#include "base/error.h"

static gboolean has_edge(const WlNodeGraph *graph, WlNodeEdgeKind kind)
{
    for (guint32 i = 0; i < graph->edges->len; i++)
        if (wl_node_edge(graph, i)->kind == kind)
            return TRUE;
    return FALSE;
}

static void join_all(WlNodeBuilder *builder, WlVertexKind kind, guint32 links)
{
    const guint32 *first = builder->graph->first;
    for (guint32 one = first[kind]; one < first[kind + 1]; one++)
        for (guint32 other = one + 1; other < first[kind + 1]; other++)
            wl_node_join(builder, one, other, links, NULL);
}

static gboolean join_peers(WlNodeBuilder *builder, GError **error)
{
    const WlNodeGraph *graph = builder->graph;
    guint32 count = wl_node_graph_count(graph, WL_VERTEX_ACCELERATOR);
    guint32 links = builder->wiring->peers.links;
    int topology = builder->wiring->peers.topology;
    if (count < 2 || topology == WL_PEERS_NONE || has_edge(graph, WL_EDGE_PEER))
        return TRUE;
    if (topology == WL_PEERS_PAIRS)
        return wl_node_add_pairs(builder, error) ||
               wl_settings_blame(builder->system->settings, "node.accelerator.peers.pairs", error);
    if (topology == WL_PEERS_SWITCH) {
        for (guint32 i = 0; i < count; i++)
            wl_node_join(builder, graph->first[WL_VERTEX_ACCELERATOR] + i,
                         graph->first[WL_VERTEX_PEER_SWITCH], MAX(links, 1), NULL);
        return TRUE;
    }
    if (links && links < count - 1) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "a mesh of %u needs %u links on each accelerator; raise it, or list the pairs",
                     count, count - 1);
        return wl_settings_blame(builder->system->settings, "node.accelerator.peers.links", error);
    }
    join_all(builder, WL_VERTEX_ACCELERATOR, MAX(links / (count - 1), 1));
    return TRUE;
}

/* Spreads a kind's vertices in blocks over those of another. */
static guint32 spread(const WlNodeGraph *graph, const WlVertex *vertex, WlVertexKind over,
                      guint32 count)
{
    return graph->first[over] + vertex->number * count / wl_node_graph_count(graph, vertex->kind);
}

/* The places that an `attach` setting lists; none for auto. */
static gboolean read_places(const WlNodeBuilder *builder, WlVertexKind kind, GArray *places,
                            GError **error)
{
    const char *text = wl_node_mount(builder->wiring, kind)->attach;
    guint kinds = 1U << WL_VERTEX_SOCKET | 1U << WL_VERTEX_SWITCH |
                  (kind == WL_VERTEX_NIC ? 1U << WL_VERTEX_ACCELERATOR : 0);
    if (wl_text_is(text, "auto") || !wl_node_graph_count(builder->graph, kind))
        return TRUE;
    g_auto(GStrv) words = g_strsplit_set(text, ", ", -1);
    for (char **word = words; *word; word++) {
        guint32 place = 0;
        if (!**word)
            continue;
        if (!wl_node_find_vertex(builder->graph, *word, kinds, &place, error))
            return FALSE;
        g_array_append_val(places, place);
    }
    return places->len || wl_refuse(error, "is empty; write auto, or places such as socket0");
}

static gboolean hang_devices(WlNodeBuilder *builder, WlVertexKind kind, GError **error)
{
    const WlNodeGraph *graph = builder->graph;
    const WlWiring *wiring = builder->wiring;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (!read_places(builder, kind, places, error))
        return wl_settings_blame(
            builder->system->settings,
            kind == WL_VERTEX_NIC ? "node.nic.attach" : "node.accelerator.attach", error);
    gboolean on_switches =
        wiring->switches && !wl_text_is(wl_node_mount(wiring, kind)->slot, "coherent");
    for (guint32 i = graph->first[kind]; i < graph->first[kind + 1]; i++) {
        const WlVertex *vertex = &graph->vertices[i];
        guint32 upper =
            places->len   ? g_array_index(places, guint32, vertex->number % places->len)
            : on_switches ? spread(graph, vertex, WL_VERTEX_SWITCH, wiring->switches)
                          : spread(graph, vertex, WL_VERTEX_SOCKET, builder->system->node.sockets);
        if (vertex->uplink == WL_NO_EDGE && !wl_node_hang(builder, upper, i, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean hang_switches(WlNodeBuilder *builder, GError **error)
{
    const WlNodeGraph *graph = builder->graph;
    for (guint32 i = graph->first[WL_VERTEX_SWITCH]; i < graph->first[WL_VERTEX_SWITCH + 1]; i++) {
        guint32 socket =
            spread(graph, &graph->vertices[i], WL_VERTEX_SOCKET, builder->system->node.sockets);
        if (graph->vertices[i].uplink == WL_NO_EDGE &&
            !wl_node_hang(builder, socket, i, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean find_sockets(WlNodeGraph *graph, GError **error)
{
    for (guint32 i = 0; i < graph->first[WL_VERTEX_PEER_SWITCH]; i++) {
        guint32 at = i;
        for (guint32 steps = 0; graph->vertices[at].kind != WL_VERTEX_SOCKET; steps++) {
            if (steps > graph->edges->len)
                return wl_refuse(error,
                                 "%s hangs from itself; write each link between switches from the "
                                 "upper to the lower",
                                 graph->vertices[at].name);
            at = wl_node_edge(graph, graph->vertices[at].uplink)->ends[0];
        }
        graph->vertices[i].socket = at;
    }
    return TRUE;
}

/* Each uplink that has no bus yet takes the fastest that reaches it from below. */
static void choose_uplinks(WlNodeGraph *graph, const WlBusPackets *packets)
{
    g_autofree gboolean *is_auto = g_new(gboolean, graph->edges->len);
    for (guint32 i = 0; i < graph->edges->len; i++)
        is_auto[i] =
            wl_node_edge(graph, i)->kind == WL_EDGE_BUS && !*wl_node_edge(graph, i)->bus.name;
    for (guint32 i = 0; i < graph->edges->len; i++) {
        const WlNodeEdge *edge = wl_node_edge(graph, i);
        if (edge->kind != WL_EDGE_BUS || is_auto[i])
            continue;
        for (guint32 up = graph->vertices[edge->ends[0]].uplink; up != WL_NO_EDGE && is_auto[up];) {
            WlNodeEdge *uplink = wl_node_edge(graph, up);
            if (edge->bus.rate > uplink->bus.rate)
                uplink->bus = edge->bus;
            up = graph->vertices[uplink->ends[0]].uplink;
        }
    }
    for (guint32 i = 0; i < graph->edges->len; i++) {
        WlNodeEdge *edge = wl_node_edge(graph, i);
        if (is_auto[i] && !*edge->bus.name)
            wl_bus_parse("none", packets, &edge->bus, NULL);
        if (is_auto[i])
            edge->bandwidth = edge->bus.rate;
    }
}

static gboolean check_packets(const WlSystem *system, GError **error)
{
    const WlBusPackets *packets = &system->node.wiring.packets;
    const WlBytes sizes[] = {packets->payload, packets->read_request, packets->completion};
    const char *const keys[] = {"node.bus.payload", "node.bus.read_request", "node.bus.completion"};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        if (sizes[i] & (sizes[i] - 1)) {
            wl_error_set(error, WL_ERROR_INPUT, "must be a power of two, such as 256");
            return wl_settings_blame(system->settings, keys[i], error);
        }
    }
    return TRUE;
}

gboolean wl_node_graph_build(WlSystem *system, GPtrArray *warnings, GError **error)
{
    WlNodeGraph *graph = system->node.graph = wl_node_graph_new(&system->node);
    WlNodeBuilder builder = {system, &system->node.wiring, graph, warnings};
    if (!check_packets(system, error) || !wl_node_add_listed(&builder, error) ||
        !hang_switches(&builder, error) || !hang_devices(&builder, WL_VERTEX_ACCELERATOR, error) ||
        !hang_devices(&builder, WL_VERTEX_NIC, error) || !join_peers(&builder, error))
        return FALSE;
    if (!has_edge(graph, WL_EDGE_SOCKETS))
        join_all(&builder, WL_VERTEX_SOCKET, 0);
    if (!find_sockets(graph, error))
        return wl_settings_blame(system->settings, "node.links", error);
    choose_uplinks(graph, &builder.wiring->packets);
    if (!wl_node_find_routes(graph, error))
        return wl_settings_blame(system->settings, "node.links", error);
    wl_node_cost_routes(system, graph);
    system->node.bus =
        wl_node_edge(graph, graph->vertices[graph->first[WL_VERTEX_NIC]].uplink)->bus;
    return TRUE;
}
