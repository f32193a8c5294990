/* Adds one edge to a node's graph, with the bus or the rate that the settings give it. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/warnings.h"
#include "system/node_builder.h"

static WlNodeEdge *add_edge(WlNodeGraph *graph, WlNodeEdge edge)
{
    g_array_append_val(graph->edges, edge);
    return wl_node_edge(graph, graph->edges->len - 1);
}

static const char *slot_key(WlVertexKind kind)
{
    return kind == WL_VERTEX_NIC      ? "node.nic.slot"
           : kind == WL_VERTEX_SWITCH ? "node.bus.uplink"
                                      : "node.accelerator.slot";
}

/* `origin` is where the user gave the slot, or NULL if the catalogue did. */
static gboolean train(WlNodeBuilder *builder, WlNodeEdge *edge, const char *origin, GError **error)
{
    const WlBusPackets *packets = &builder->wiring->packets;
    gboolean is_nic = builder->graph->vertices[edge->ends[1]].kind == WL_VERTEX_NIC;
    const char *text = (is_nic ? builder->wiring->nic : builder->wiring->accelerator).card;
    const char *key = is_nic ? "node.nic.card" : "node.accelerator.card";
    const char *device = is_nic ? "adapter" : "accelerator";
    WlBus slot = edge->bus;
    WlBus card = slot;
    if (!wl_text_is(text, "auto") && !wl_bus_parse(text, packets, &card, error))
        return wl_settings_blame(builder->system->settings, key, error);
    edge->bus = wl_bus_train(&slot, &card, packets);
    if (edge->bus.rate < card.rate && isfinite(card.rate)) {
        g_strlcpy(edge->card, card.name, sizeof edge->card);
        if (origin)
            wl_warn(builder->warnings,
                    "%s: the %s is a %s card, and runs at %s in this slot: %.0f%% of its rate",
                    origin, device, card.name, edge->bus.name, 100 * edge->bus.rate / card.rate);
    } else if (origin && edge->bus.rate < slot.rate) {
        wl_warn(builder->warnings,
                "%s: the %s is a %s card, and gains nothing from a %s slot; see %s", origin, device,
                card.name, slot.name, key);
    }
    return TRUE;
}

/* A switch whose uplink is auto gets its bus once its devices have theirs. */
static gboolean give_bus(WlNodeBuilder *builder, WlNodeEdge *edge, const char *text,
                         const WlConfig *slot, GError **error)
{
    const WlSettings *settings = builder->system->settings;
    WlVertexKind kind = builder->graph->vertices[edge->ends[1]].kind;
    if (kind == WL_VERTEX_SWITCH && wl_text_is(text, "auto"))
        return TRUE;
    if (!wl_bus_parse(text, &builder->wiring->packets, &edge->bus, error))
        return slot ? FALSE : wl_settings_blame(settings, slot_key(kind), error);
    if (!slot && wl_settings_is_users(settings, slot_key(kind)))
        slot = wl_settings_value(settings, slot_key(kind));
    if (kind != WL_VERTEX_SWITCH && !train(builder, edge, slot ? slot->origin : NULL, error))
        return FALSE;
    edge->bandwidth = edge->bus.rate;
    return TRUE;
}

WlNodeEdge *wl_node_hang(WlNodeBuilder *builder, guint32 upper, guint32 lower, const WlConfig *slot,
                         GError **error)
{
    const WlWiring *wiring = builder->wiring;
    WlNodeGraph *graph = builder->graph;
    WlVertex *vertex = &graph->vertices[lower];
    if (vertex->uplink != WL_NO_EDGE) {
        wl_error_set(error, WL_ERROR_INPUT, "%s hangs from %s already; give it one link upwards",
                     vertex->name,
                     graph->vertices[wl_node_edge(graph, vertex->uplink)->ends[0]].name);
        return NULL;
    }
    const char *text = slot ? slot->text
                       : vertex->kind == WL_VERTEX_SWITCH
                           ? wiring->uplink
                           : wl_node_mount(wiring, vertex->kind)->slot;
    WlNodeEdge edge = {.kind = WL_EDGE_BUS, .ends = {upper, lower}};
    if (vertex->kind == WL_VERTEX_ACCELERATOR && wl_text_is(text, "coherent")) {
        if (graph->vertices[upper].kind != WL_VERTEX_SOCKET) {
            wl_error_set(error, WL_ERROR_INPUT,
                         "%s has a coherent link, which must end at a socket and not at %s",
                         vertex->name, graph->vertices[upper].name);
            return NULL;
        }
        edge.kind = WL_EDGE_HOST;
        edge.bandwidth = wiring->host_bandwidth;
        edge.latency = wiring->host_latency;
    } else if (!give_bus(builder, &edge, text, slot, error)) {
        return NULL;
    } else if (graph->vertices[upper].kind != WL_VERTEX_SWITCH) {
        edge.latency = builder->system->node.bus_latency;
    }
    vertex->uplink = graph->edges->len;
    return add_edge(graph, edge);
}

WlNodeEdge *wl_node_join(WlNodeBuilder *builder, guint32 one, guint32 other, guint32 links,
                         GError **error)
{
    const WlWiring *wiring = builder->wiring;
    WlNodeGraph *graph = builder->graph;
    WlNodeEdge edge = {.kind = WL_EDGE_SOCKETS,
                       .ends = {MIN(one, other), MAX(one, other)},
                       .bandwidth = wiring->socket_bandwidth,
                       .latency = wiring->socket_latency};
    for (guint32 i = 0; i < graph->edges->len; i++) {
        if (memcmp(wl_node_edge(graph, i)->ends, edge.ends, sizeof edge.ends) == 0) {
            wl_error_set(error, WL_ERROR_INPUT, "%s and %s are joined twice; give them one entry",
                         graph->vertices[one].name, graph->vertices[other].name);
            return NULL;
        }
    }
    if (graph->vertices[one].kind != WL_VERTEX_SOCKET) {
        edge.kind = WL_EDGE_PEER;
        edge.links = links;
        edge.bandwidth = links * wiring->peers.bandwidth;
        edge.latency = wiring->peers.latency /
                       (graph->vertices[edge.ends[1]].kind == WL_VERTEX_PEER_SWITCH ? 2 : 1);
    }
    return add_edge(graph, edge);
}
