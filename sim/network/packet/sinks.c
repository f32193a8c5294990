/* An adapter writes each packet to memory while it comes in, and keeps its room in the last buffer
 * until then, so a slow bus pushes back on the fabric. A parcel ends when all of its packets are in
 * memory, in whatever order, and the parcels before it on its connection have ended. */
#include "network/packet/buffers.h"

static void end_parcels(WlWire *wire, guint32 index)
{
    WlNetwork *network = wire->network;
    WlConnection *connection = wl_connection(network, index);
    while (connection->backlog.head && !wire->parcels[connection->backlog.head].missing) {
        guint32 parcel = wl_fifo_pop(&connection->backlog, &network->parcels);
        wl_network_deliver_at(network, parcel,
                              wl_engine_now(wire->engine) + wire->parcels[parcel].delay);
    }
    if (!connection->backlog.head)
        wl_sources_end_connection(wire, index);
}

void wl_sinks_store(WlWire *wire, guint32 index, WlTime time)
{
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    guint32 parcel = packet->parcel;
    wl_buffers_leave(wire, packet, time);
    wl_feedback_stored(wire, index, time);
    if (--wire->parcels[parcel].missing == 0)
        end_parcels(wire, wl_parcel(wire->network, parcel)->connection);
}

static void on_stored(void *context, guint32 packet)
{
    WlWire *wire = context;
    WlWirePacket *state = wl_wire_packet(wire, packet);
    WlTime now = wl_engine_now(wire->engine);
    state->waited += (float)(now - state->ready);
    wl_sinks_store(wire, packet, now);
}

/* Returns whether it has become a flow. */
static gboolean write_packet(WlWire *wire, guint32 port, guint32 index)
{
    WlTime now = wl_engine_now(wire->engine);
    const WlWirePacket *packet = wl_wire_packet(wire, index);
    WlTime start = packet->ready == now ? MAX(0, now - (WlTime)packet->span) : now;
    WlTime end = wl_dma_move(wire, index, WL_DMA_WRITE, start, port);
    if (end > now)
        wl_engine_schedule(wire->engine, end, wire->events.stored, index);
    else if (end >= 0)
        on_stored(wire, index);
    return end < 0;
}

void wl_sinks_arrive(WlWire *wire, guint32 packet)
{
    if (!wire->cluster->node_resources) {
        wl_sinks_store(wire, packet, wl_engine_now(wire->engine));
        return;
    }
    guint32 port = wl_wire_flow(wire, wl_wire_packet(wire, packet)->flow)->to;
    WlFifo *storing = &wire->ports[port].storing;
    if (storing->head || write_packet(wire, port, packet))
        wl_fifo_push(storing, &wire->packets, packet);
}

void wl_sinks_written(WlWire *wire, guint32 port)
{
    WlFifo *storing = &wire->ports[port].storing;
    on_stored(wire, wl_fifo_pop(storing, &wire->packets));
    while (storing->head) {
        WlFifo before = *storing;
        guint32 packet = wl_fifo_pop(storing, &wire->packets);
        if (write_packet(wire, port, packet)) {
            *storing = before;
            return;
        }
    }
}

void wl_sinks_register(WlWire *wire)
{
    wire->events.stored = wl_engine_register(wire->engine, on_stored, wire);
}
