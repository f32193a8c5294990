/* An adapter's sending side. Whenever its cable is free it takes the next flow that congestion
 * control lets send, and that flow's next connection, and sends one packet. So a small message
 * waits for a packet of each busy flow, and not for their messages.
 *
 * As in the flow model, only node.nic.connections connections with long messages take part at once.
 */
#include <math.h>

#include "network/packet/control.h"

static void wake(WlWire *wire, guint32 index, WlTime time)
{
    WlWireSource *source = wl_wire_source(wire, index);
    wl_wire_wake(wire, &source->wake_at, WL_LINE_SENT, time, wire->events.source, index);
}

static gboolean has_data(const WlFlow *flow)
{
    return flow->connections.head || flow->to_repeat.head;
}

static void begin_flow(WlWire *wire, WlFlow *flow, guint32 connection)
{
    wl_routes_fix(wire, flow);
    WlWirePacket *route = wl_wire_packet(wire, flow->route);
    WlWireLink *first = wl_wire_link_at(wire, route, 0);
    if (!first->source)
        first->source = wl_pool_take(&wire->sources);
    flow->source = first->source;
    flow->line_cost = first->cost / wire->cables_at_once;
    route->bytes = (guint32)wire->full_packet;
    WlRouteFigures figures =
        wl_route_measure(wire->cluster, wl_connection_route(wire->network, connection));
    flow->feedback = 2 * figures.latency - figures.fabric_latency;
    flow->round_trip = flow->feedback;
    for (guint32 hop = 0; hop < route->length; hop++)
        flow->round_trip += wl_links_hop_time(wire, route, hop);
    if (wire->control->begin)
        wire->control->begin(wire, flow);
}

static guint32 find_flow(WlWire *wire, guint32 index)
{
    const WlConnection *connection = wl_connection(wire->network, index);
    guint8 class = connection->is_background ? 0 : (guint8)wire->settings->traffic_class;
    WlKey key = wire->control->joins_ranks
                    ? wl_key(0, class, connection->way.from, connection->way.to)
                    : wl_key(connection->sender * WL_MOST_CLIENTS + connection->client,
                             connection->receiver, connection->way.from, connection->way.to);
    WlMapSlot *slot = wl_map_claim(&wire->flow_by_key, key);
    if (!slot->value) {
        slot->value = wl_pool_take(&wire->flows);
        WlFlow *flow = wl_wire_flow(wire, slot->value);
        *flow = (WlFlow){.from = connection->way.from,
                         .to = connection->way.to,
                         .class = class,
                         .window = INFINITY,
                         .key = key};
        begin_flow(wire, flow, index);
    }
    wire->ports[connection->way.to].senders += wl_wire_flow(wire, slot->value)->users++ == 0;
    return slot->value;
}

/* A flow that remembers nothing lasts only as long as its connections. */
void wl_sources_end_connection(WlWire *wire, guint32 connection)
{
    guint32 index = wire->connections[connection].flow;
    WlFlow *flow = wl_wire_flow(wire, index);
    wire->ports[flow->to].senders -= --flow->users == 0;
    if (flow->users || wire->acknowledges || wire->marks)
        return;
    wl_map_remove(&wire->flow_by_key, wl_map_find(&wire->flow_by_key, flow->key));
    wl_pool_give(&wire->packets, flow->route);
    wl_pool_give(&wire->flows, index);
}

/* Returns whether it is newly among its source's flows. */
static gboolean list_flow(WlWire *wire, guint32 index)
{
    WlFlow *flow = wl_wire_flow(wire, index);
    if (flow->is_listed || flow->is_paced || !has_data(flow) || flow->in_flight >= flow->window)
        return FALSE;
    flow->is_listed = TRUE;
    wl_fifo_push(&wl_wire_source(wire, flow->source)->flows, &wire->flows, index);
    return TRUE;
}

/* For a connection that has an unsent parcel, and is in no list. */
static void list_connection(WlWire *wire, guint32 index)
{
    WlNetwork *network = wire->network;
    WlFlow *flow = wl_wire_flow(wire, wire->connections[index].flow);
    WlWireSource *source = wl_wire_source(wire, flow->source);
    guint32 turns = wire->cluster->system->node.nic.connections;
    if (turns && !wl_parcel(network, wire->connections[index].unsent)->one_packet) {
        if (source->turns == turns) {
            wl_fifo_push(&source->waiting, &network->connections, index);
            return;
        }
        source->turns++;
        wl_connection(network, index)->has_turn = TRUE;
    }
    wl_fifo_push(&flow->connections, &network->connections, index);
    list_flow(wire, wire->connections[index].flow);
}

static void end_turn(WlWire *wire, WlWireSource *source, guint32 index)
{
    WlNetwork *network = wire->network;
    WlWireConnection *own = &wire->connections[index];
    WlConnection *connection = wl_connection(network, index);
    own->unsent = wl_parcel(network, own->unsent)->next;
    if (connection->has_turn) {
        connection->has_turn = FALSE;
        source->turns--;
        if (source->waiting.head)
            list_connection(wire, wl_fifo_pop(&source->waiting, &network->connections));
    }
    if (own->unsent)
        list_connection(wire, index);
}

/* The next packet of the flow's first connection, which is not yet taken from its parcel. */
static guint32 cut_packet(WlWire *wire, guint32 owner)
{
    const WlLink *link = &wire->fabric->link;
    guint32 parcel = wire->connections[wl_wire_flow(wire, owner)->connections.head].unsent;
    WlBytes payload = MIN(wire->parcels[parcel].unsent, wl_link_payload(link));
    guint32 index = wl_pool_take(&wire->packets);
    WlWirePacket *packet = wl_wire_packet(wire, index);
    packet->parcel = parcel;
    packet->flow = owner;
    packet->is_background = wire->parcels[parcel].is_background != 0;
    packet->bytes = (guint32)MAX(1, payload + link->header + link->framing);
    return index;
}

static void take_from_parcel(WlWire *wire, WlFlow *flow, guint32 parcel)
{
    WlNetwork *network = wire->network;
    WlBytes *unsent = &wire->parcels[parcel].unsent;
    *unsent -= MIN(*unsent, wl_link_payload(&wire->fabric->link));
    guint32 connection = wl_fifo_pop(&flow->connections, &network->connections);
    if (*unsent)
        wl_fifo_push(&flow->connections, &network->connections, connection);
    else
        end_turn(wire, wl_wire_source(wire, flow->source), connection);
}

void wl_sources_note_sent(WlWire *wire, WlFlow *flow, WlWirePacket *packet, WlTime time)
{
    packet->number = ++flow->sent;
    if (wire->control->sent)
        wire->control->sent(wire, flow, packet, time);
    if (!wire->acknowledges)
        return;
    if (flow->in_flight == 0)
        flow->progress_at = time;
    flow->in_flight += packet->bytes;
}

/* The packet is read from memory while it leaves, so its last bit leaves with the slower. */
static void inject(WlWire *wire, guint32 index, guint32 packet, WlTime now)
{
    wl_wire_source(wire, index)->holds = 1;
    WlTime start = now;
    if (wire->cluster->node_resources) {
        WlTime read = wl_dma_move(wire, packet, WL_DMA_READ, now, index);
        const WlWirePacket *state = wl_wire_packet(wire, packet);
        wl_wire_source(wire, index)->holds += read < 0;
        start = read - wl_time_round(state->bytes * wl_wire_flow(wire, state->flow)->line_cost);
    }
    if (start > now)
        wl_engine_schedule(wire->engine, start, wire->events.arrival, packet);
    else
        wl_links_arrive(wire, packet);
}

static void send_packet(WlWire *wire, guint32 owner, WlTime now)
{
    WlFlow *flow = wl_wire_flow(wire, owner);
    gboolean is_new = !flow->to_repeat.head;
    guint32 index =
        is_new ? cut_packet(wire, owner) : wl_fifo_pop(&flow->to_repeat, &wire->packets);
    wl_routes_choose(wire, flow, index);
    WlWirePacket *packet = wl_wire_packet(wire, index);
    packet->hop = 0;
    packet->is_marked = FALSE;
    packet->span = packet->waited = 0;
    if (is_new && wl_trains_start(wire, flow->source, index))
        return;
    wl_sources_note_sent(wire, flow, packet, now);
    if (is_new)
        take_from_parcel(wire, flow, packet->parcel);
    list_flow(wire, owner);
    inject(wire, flow->source, index, now);
}

static void serve(WlWire *wire, guint32 index)
{
    WlWireSource *source = wl_wire_source(wire, index);
    WlTime now = wl_engine_now(wire->engine);
    if (source->holds || !source->flows.head)
        return;
    if (source->free_at > now) {
        wake(wire, index, source->free_at);
        return;
    }
    while (source->flows.head) {
        guint32 owner = wl_fifo_pop(&source->flows, &wire->flows);
        WlFlow *flow = wl_wire_flow(wire, owner);
        flow->is_listed = FALSE;
        if (flow->in_flight >= flow->window || !has_data(flow))
            continue;
        if (flow->next_send <= now) {
            send_packet(wire, owner, now);
            return;
        }
        flow->is_paced = TRUE;
        wl_engine_schedule(wire->engine, flow->next_send, wire->events.paced, owner);
    }
}

void wl_sources_release(WlWire *wire, guint32 index, WlTime time)
{
    WlWireSource *source = wl_wire_source(wire, index);
    source->free_at = MAX(source->free_at, time);
    if (--source->holds == 0 && source->flows.head)
        wake(wire, index, MAX(source->free_at, wl_engine_now(wire->engine)));
}

void wl_sources_resume(WlWire *wire, guint32 flow)
{
    guint32 index = wl_wire_flow(wire, flow)->source;
    guint32 train = wl_wire_source(wire, index)->train.packet;
    if ((train && wl_wire_packet(wire, train)->flow == flow) || !list_flow(wire, flow))
        return;
    if (train)
        wl_trains_dissolve(wire, index);
    const WlWireSource *source = wl_wire_source(wire, index);
    if (!source->holds)
        wake(wire, index, MAX(source->free_at, wl_engine_now(wire->engine)));
}

void wl_sources_add(WlWire *wire, guint32 parcel)
{
    WlNetwork *network = wire->network;
    guint32 index = wl_parcel(network, parcel)->connection;
    WlConnection *connection = wl_connection(network, index);
    WlWireConnection *own = &wire->connections[index];
    if (!connection->backlog.head)
        *own = (WlWireConnection){find_flow(wire, index), 0};
    wl_fifo_push(&connection->backlog, &network->parcels, parcel);
    if (own->unsent)
        return;
    own->unsent = parcel;
    guint32 source = wl_wire_flow(wire, own->flow)->source;
    if (wl_wire_source(wire, source)->train.packet)
        wl_trains_dissolve(wire, source);
    list_connection(wire, index);
    serve(wire, source);
}

static void on_source(void *context, guint32 index)
{
    WlWire *wire = context;
    WlWireSource *source = wl_wire_source(wire, index);
    if (!wl_wire_is_woken(wire, &source->wake_at))
        return;
    if (source->train.packet)
        wl_trains_dissolve(wire, index);
    serve(wire, index);
}

static void on_paced(void *context, guint32 flow)
{
    wl_wire_flow(context, flow)->is_paced = FALSE;
    wl_sources_resume(context, flow);
}

void wl_sources_register(WlWire *wire)
{
    wire->events.source = wl_engine_register(wire->engine, on_source, wire);
    wire->events.paced = wl_engine_register(wire->engine, on_paced, wire);
}
