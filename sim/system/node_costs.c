/* What a transfer uses along each route of a node.
 *
 * A NIC reads what it sends and writes what it receives. An accelerator reads from the host's
 * memory, and writes to any other. A read's requests use the other direction of each PCI Express
 * link, and each holds one of the reader's tags for the round trip. */
#include <math.h>

#include "system/node_builder.h"

/* Shorter reads are not looked at when deciding whether tags can run out. */
#define SHORT_READ 64.0

typedef struct {
    const WlSystem *system;
    const WlWiring *wiring;
    WlNodeGraph *graph;
    GHashTable *numbers; /* of resources, plus 1, by name */

    WlNodeRoute *route;
    guint32 from, to;
    gboolean is_read;
    WlNodeHop hops[WL_MOST_NODE_HOPS];
} Costing;

static const WlVertex *vertex_at(const Costing *costing, guint32 index)
{
    return &costing->graph->vertices[index];
}

static guint8 shift_of(WlBytes size)
{
    return (guint8)(g_bit_storage((gulong)size) - 1);
}

/* Takes the name, which tells resources apart. Returns the hop, or NULL if the rate has no limit.
 */
static WlNodeHop *add_hop(Costing *costing, char *name, WlRate rate, WlNodeHop hop)
{
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(costing->numbers, name));
    if (number || isinf(rate)) {
        g_free(name);
    } else {
        WlNodeResource resource = {name, wl_picoseconds_per_byte(rate)};
        number = g_array_append_val(costing->graph->resources, resource)->len;
        g_hash_table_insert(costing->numbers, name, GUINT_TO_POINTER(number));
    }
    if (!number)
        return NULL;
    hop.resource = number - 1;
    hop.cost = wl_node_resource(costing->graph, hop.resource)->cost;
    costing->hops[costing->route->hop_count] = hop;
    return &costing->hops[costing->route->hop_count++];
}

static void add_plain(Costing *costing, char *name, WlRate rate)
{
    add_hop(costing, name, rate, (WlNodeHop){.data = 1});
}

static void add_memory(Costing *costing, guint32 index, double streams)
{
    const WlNode *node = &costing->system->node;
    const WlVertex *vertex = vertex_at(costing, index);
    gboolean is_host = vertex->kind == WL_VERTEX_SOCKET;
    add_hop(costing,
            g_strdup_printf("%s %u memory", is_host ? "socket" : "accelerator", vertex->number),
            is_host ? node->cpu.memory_bandwidth : node->accelerator.memory_bandwidth,
            (WlNodeHop){.data = streams});
}

/* What the transfer meets at one of its ends. */
static void add_end(Costing *costing, guint32 index)
{
    const WlNic *nic = &costing->system->node.nic;
    if (vertex_at(costing, index)->kind != WL_VERTEX_NIC)
        add_memory(costing, index, 1);
    else if (wl_system_uses_tcp(costing->system) && nic->transport == WL_NIC_RDMA)
        add_plain(costing,
                  g_strdup_printf("NIC %u IP, %s", vertex_at(costing, index)->number,
                                  costing->is_read ? "out" : "in"),
                  nic->ip.bandwidth);
}

/* Parallel slots of one kind under one bridge are one bus. */
static char *name_bus(const Costing *costing, const WlNodeEdge *edge, gboolean is_down)
{
    const WlVertex *lower = vertex_at(costing, edge->ends[1]);
    const char *bus = edge->bus.name;
    if (edge->bus.half_duplex)
        return g_strdup_printf("slots of %s (%s, shared)", vertex_at(costing, edge->ends[0])->name,
                               bus);
    if (lower->kind == WL_VERTEX_NIC)
        return g_strdup_printf("NIC %u slot (%s), %s", lower->number, bus, is_down ? "out" : "in");
    return g_strdup_printf(lower->kind == WL_VERTEX_SWITCH ? "PCIe switch %u uplink (%s), %s"
                                                           : "accelerator %u slot (%s), %s",
                           lower->number, bus, is_down ? "down" : "up");
}

static WlRate fastest_cable(const WlSystem *system)
{
    const WlNodeGroups *groups = &system->node.groups;
    WlRate most = system->fabric.link.bandwidth;
    for (guint32 i = 0; i < groups->count; i++)
        most = MAX(most, groups->each[i].bandwidth);
    return most;
}

/* Whether a NIC's slot has room for all that its ports receive and for its requests besides. */
static gboolean has_slack(const Costing *costing, const WlNodeEdge *edge)
{
    const WlSystem *system = costing->system;
    const WlLink *link = &system->fabric.link;
    const WlBusPackets *packets = &costing->wiring->packets;
    WlRate payload = system->node.nic.ports * fastest_cable(system) *
                     (double)wl_link_payload(link) / (double)(link->mtu + link->framing);
    return vertex_at(costing, edge->ends[1])->kind == WL_VERTEX_NIC &&
           system->mpi.inside_node == WL_INSIDE_BY_SHM && !system->fabric.links &&
           payload * (1 + edge->bus.request_header *
                              (1 / (double)packets->payload + 1 / (double)packets->read_request)) <=
               edge->bus.rate;
}

static void add_bus(Costing *costing, const WlNodeEdge *edge, gboolean is_down)
{
    const WlBusPackets *packets = &costing->wiring->packets;
    const WlBus *bus = &edge->bus;
    double completion =
        vertex_at(costing, edge->ends[1])->kind == WL_VERTEX_NIC && costing->wiring->completion
            ? (double)costing->wiring->completion + bus->request_header
            : 0;
    WlNodeHop data = {.data = 1,
                      .header = bus->request_header,
                      .shift = shift_of(packets->payload),
                      .once = completion};
    if (costing->is_read && bus->generation)
        data = (WlNodeHop){.data = 1,
                           .header = bus->completion_header,
                           .shift = shift_of(wl_bus_completion(packets))};
    add_hop(costing, name_bus(costing, edge, is_down), bus->rate, data);
    if (costing->is_read && bus->generation)
        add_hop(costing, name_bus(costing, edge, !is_down), bus->rate,
                (WlNodeHop){.header = bus->request_header,
                            .shift = shift_of(packets->read_request),
                            .once = completion,
                            .is_aside = TRUE,
                            .is_slack = (guint8)has_slack(costing, edge)});
}

static void add_edge(Costing *costing, const WlNodeEdge *edge, guint32 from)
{
    static const char *const kinds[] = {
        [WL_EDGE_SOCKETS] = "socket link", [WL_EDGE_HOST] = "host link"};
    if (edge->kind == WL_EDGE_BUS)
        add_bus(costing, edge, from == edge->ends[0]);
    else
        add_plain(costing,
                  g_strdup_printf("%s, %s to %s",
                                  edge->kind == WL_EDGE_PEER ? costing->wiring->peers.name
                                                             : kinds[edge->kind],
                                  vertex_at(costing, from)->name,
                                  vertex_at(costing, wl_edge_other_end(edge, from))->name),
                  edge->bandwidth);
}

/* Two devices' root ports meet in the chipset of the socket whose device reads or writes. */
static void add_chipset(Costing *costing)
{
    const WlWiring *wiring = costing->wiring;
    gboolean is_across = costing->route->reach.kind == WL_ROUTE_SOCKETS;
    WlRate rate = costing->is_read ? (is_across ? wiring->peer_read_across : wiring->peer_read)
                                   : (is_across ? wiring->peer_write_across : wiring->peer_write);
    add_plain(
        costing,
        g_strdup_printf("socket %u chipset, peer-to-peer %s%s",
                        vertex_at(costing, costing->is_read ? costing->to : costing->from)->socket,
                        costing->is_read ? "reads" : "writes", is_across ? " across sockets" : ""),
        rate);
}

/* Little's law. Tags that outlast the slot's own time for a read never run out, and are left off.
 */
static void add_tags(Costing *costing)
{
    const WlVertex *reader = vertex_at(costing, costing->to);
    const WlBus *bus = &wl_node_edge(costing->graph, reader->uplink)->bus;
    double round_trip = 2 * (double)costing->route->reach.latency;
    double tags = costing->wiring->tags ? costing->wiring->tags : bus->generation >= 4 ? 768 : 256;
    double request = (double)costing->wiring->packets.read_request;
    if (!bus->generation || round_trip / tags <= SHORT_READ * wl_picoseconds_per_byte(bus->read))
        return;
    WlNodeHop *hop = add_hop(
        costing,
        g_strdup_printf("%s %u outstanding reads",
                        reader->kind == WL_VERTEX_NIC ? "NIC" : "accelerator", reader->number),
        tags * request * (double)WL_SECOND / round_trip,
        (WlNodeHop){.shift = shift_of(costing->wiring->packets.read_request), .is_aside = TRUE});
    /* The resource has the rate of the first route that met it, whose round trip may differ. */
    if (hop)
        hop->header = round_trip / tags / hop->cost;
}

static void walk(Costing *costing)
{
    WlNodeRoute *route = costing->route;
    guint32 root_ports = 0;
    guint32 switches = 0;
    for (guint32 i = 0, at = costing->from; i < route->length; i++) {
        const WlNodeEdge *edge = wl_node_edge(costing->graph, route->edges[i]);
        add_edge(costing, edge, at);
        route->delays[edge->kind] += edge->latency;
        root_ports += edge->kind == WL_EDGE_BUS &&
                      vertex_at(costing, edge->ends[0])->kind == WL_VERTEX_SOCKET;
        at = wl_edge_other_end(edge, at);
        switches += vertex_at(costing, at)->kind == WL_VERTEX_SWITCH;
    }
    if (root_ports == 2)
        add_chipset(costing);
    /* Below a switch, the other device takes the place of the socket. */
    if (switches && !root_ports)
        route->delays[WL_EDGE_BUS] += costing->system->node.bus_latency;
    route->delays[WL_DELAY_SWITCHES] = switches * costing->wiring->switch_latency;
    for (int i = 0; i < WL_NODE_DELAYS; i++)
        route->reach.latency += route->delays[i];
}

static void find_rate(Costing *costing)
{
    WlNodeRoute *route = costing->route;
    double most = 0;
    for (guint32 i = 0; i < route->hop_count; i++) {
        WlNodeHop *hop = &costing->hops[i];
        double weight = hop->weight = hop->data + ldexp(hop->header, -hop->shift);
        for (const WlNodeHop *earlier = costing->hops; earlier < hop; earlier++) {
            if (earlier->resource == hop->resource) {
                route->repeats = TRUE;
                weight += earlier->weight;
            }
        }
        if (weight * hop->cost > most) {
            most = weight * hop->cost;
            route->slowest = hop->resource;
        }
    }
    route->cost = most;
    route->reach.rate = most > 0 ? (double)WL_SECOND / most : (double)INFINITY;
}

static void cost_route(Costing *costing, WlNodeRoute *route, guint32 from, guint32 to)
{
    WlVertexKind target = vertex_at(costing, to)->kind;
    costing->route = route;
    costing->from = from;
    costing->to = to;
    costing->is_read =
        target == WL_VERTEX_NIC ||
        (target == WL_VERTEX_ACCELERATOR && vertex_at(costing, from)->kind == WL_VERTEX_SOCKET);
    if (from == to) {
        add_memory(costing, from, WL_COPY_STREAMS);
    } else {
        add_end(costing, from);
        walk(costing);
        add_end(costing, to);
    }
    if (costing->is_read)
        add_tags(costing);
    find_rate(costing);
    route->hops = g_memdup2(costing->hops, route->hop_count * sizeof(WlNodeHop));
}

void wl_node_cost_routes(const WlSystem *system, WlNodeGraph *graph)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    Costing costing = {
        .system = system, .wiring = &system->node.wiring, .graph = graph, .numbers = numbers};
    for (guint32 memory = 0; memory < graph->memories; memory++) {
        for (guint32 other = 0; other < graph->memories; other++)
            cost_route(&costing, &graph->copies[memory * graph->memories + other], memory, other);
        for (guint32 card = 0; card < graph->cards; card++) {
            cost_route(&costing, &graph->reads[memory * graph->cards + card], memory,
                       graph->memories + card);
            cost_route(&costing, &graph->writes[memory * graph->cards + card],
                       graph->memories + card, memory);
        }
    }
}
