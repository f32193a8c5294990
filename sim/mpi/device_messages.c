/* Messages to and from accelerators, as far as they follow the usual protocols.
 *
 * A direct rendezvous differs only in the memories that its data leaves and reaches. An eager
 * message is read by the NIC where it lies if its path is direct, and lands in the receive's buffer
 * if the transport can do that. Otherwise the core moves it between the accelerator and the
 * library's own buffer: by loads and stores, or by a copy that it waits for, whichever is quicker.
 *
 * Left out: the share of the links and copy engines that such small copies take. */
#include "mpi/device.h"

static guint8 native_ends(const WlHost *host, const WlMessage *message)
{
    return host->devices->model->runs_ranks ? message->on_device : 0;
}

/* The ends at which an eager message passes through host memory. */
static guint8 staged_if_small(const WlHost *host, const WlMessage *message, WlDeviceRoute route)
{
    guint8 direct = host->runs_kernels                               ? WL_AT_BOTH
                    : wl_message_shares_memory(host, message)        ? 0
                    : wl_message_transport(host, message)->is_direct ? WL_AT_BOTH
                                                                     : WL_AT_SOURCE;
    return route.staged | (message->on_device & ~direct & ~native_ends(host, message));
}

gboolean wl_device_prepare(WlHost *host, WlHostThread *actor, guint32 message, const WlOp *op)
{
    WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight_begin(host, message);
    if (host->runs_kernels && !(op->flags & (WL_OP_IN_COLLECTIVE | WL_OP_IMPLIED)))
        wl_device_spend(host, actor, host->devices->model->launch, WL_WORK_LAUNCH);
    for (guint8 end = WL_AT_SOURCE; end <= (guint8)WL_AT_RECEIVER && op->amount; end++) {
        guint32 rank = wl_message_rank(state, end);
        if (!wl_device_holds(host, rank, op))
            continue;
        if (!wl_device_fits(host, rank, (double)op->amount, "message"))
            return FALSE;
        state->on_device |= end;
    }
    if (state->on_device)
        flight->route = wl_device_route(host, state);
    return TRUE;
}

WlBytes wl_device_eager_limit_on(const WlHost *host, const WlMessage *state, WlDeviceRoute route)
{
    WlBytes usual = wl_channels_carry(host, state) ? WL_BYTES_LIMIT
                                                   : wl_message_transport(host, state)->eager_limit;
    return staged_if_small(host, state, route) ? MIN(usual, host->system->mpi.device.eager_limit)
                                               : usual;
}

WlBytes wl_device_eager_limit(const WlHost *host, guint32 message)
{
    return wl_device_eager_limit_on(host, wl_message(host, message),
                                    wl_flight(host, message)->route);
}

static WlTime time_by_engine(const WlHost *host, const WlDeviceCopy *copy)
{
    const WlAccelerator *model = host->devices->model;
    return wl_time_add(model->launch + model->synchronise, wl_device_copy_time(host, copy));
}

/* WL_TIME_LIMIT if the library would not do it. */
static WlTime time_by_core(const WlHost *host, WlDeviceRoute route, WlBytes bytes, guint8 end)
{
    const WlAccelerator *model = host->devices->model;
    if (!host->system->mpi.device.is_mapped || route.path == WL_WAY_STAGED)
        return WL_TIME_LIMIT;
    return end == WL_AT_SOURCE
               ? wl_time_round((double)model->mapped_latency +
                               (double)bytes * wl_picoseconds_per_byte(model->mapped_read))
               : wl_time_round((double)bytes * wl_picoseconds_per_byte(model->mapped_write));
}

/* Returns whether the core did it by loads or stores. A kernel moves its own data. */
static gboolean copy_small(WlHost *host, WlHostThread *actor, guint32 index, guint8 end)
{
    const WlMessage *message = wl_message(host, index);
    WlDeviceCopy copy = (end == WL_AT_SOURCE ? wl_device_copy_out : wl_device_copy_in)(
        host, wl_message_rank(message, end), message->post.bytes);
    WlTime by_engine =
        host->runs_kernels ? wl_device_copy_time(host, &copy) : time_by_engine(host, &copy);
    WlTime by_core = time_by_core(host, wl_flight(host, index)->route, copy.bytes, end);
    if (!wl_channels_carry(host, message))
        wl_device_spend(host, actor, MIN(by_engine, by_core), WL_WORK_DEVICE_COPY);
    return by_core < by_engine;
}

gboolean wl_device_fetch_small(WlHost *host, WlHostThread *actor, guint32 message)
{
    WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    flight->route.staged = staged_if_small(host, state, flight->route);
    /* A library that knows the accelerator stores to it from where the NIC put the data. */
    if ((flight->route.staged & WL_AT_RECEIVER) && flight->route.path != WL_WAY_STAGED &&
        !wl_message_transport(host, state)->has_only_messages)
        state->is_direct = TRUE;
    if (flight->route.staged & WL_AT_SOURCE)
        flight->is_mapped = (guint8)copy_small(host, actor, message, WL_AT_SOURCE);
    return (state->on_device & ~flight->route.staged & ~native_ends(host, state) & WL_AT_SOURCE) &&
           !wl_message_shares_memory(host, state);
}

void wl_device_store_small(WlHost *host, WlHostThread *actor, guint32 message)
{
    const WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    if (flight->route.staged & WL_AT_RECEIVER)
        flight->is_mapped |= (guint8)copy_small(host, actor, message, WL_AT_RECEIVER);
    WlDeviceRoute ran = flight->route;
    if (ran.staged == state->on_device && ran.path != WL_WAY_STAGED)
        ran =
            (WlDeviceRoute){flight->is_mapped ? WL_WAY_MAPPED : WL_WAY_STAGED, WL_BECAUSE_SMALL, 0};
    wl_device_count(host, state->inside_node, ran);
}

void wl_device_match(WlHost *host, guint32 message, const WlPost *receive)
{
    WlMessage *state = wl_message(host, message);
    WlFlight *flight = wl_flight(host, message);
    guint8 ends = (state->on_device & WL_AT_SOURCE) |
                  (receive->on_device && state->post.bytes ? WL_AT_RECEIVER : 0);
    if (ends == state->on_device)
        return;
    state->on_device = ends;
    if (ends & WL_AT_RECEIVER)
        wl_device_fits(host, state->post.receiver, (double)state->post.bytes, "message");
    /* An eager message has left already, for the memory that its sender expected. */
    guint8 staged = (flight->route.staged & WL_AT_SOURCE) | (ends & WL_AT_RECEIVER);
    flight->route = ends ? wl_device_route(host, state) : (WlDeviceRoute){0};
    if (state->is_eager)
        flight->route.staged = staged;
}

static guint32 memory_at(const WlHost *host, guint32 index, guint8 end, gboolean has_data)
{
    const WlMessage *message = wl_message(host, index);
    guint32 rank = wl_message_rank(message, end);
    if (!has_data || !(message->on_device & end))
        return wl_host_home(host, rank);
    return (wl_flight(host, index)->route.staged & end) ? wl_device_staging_memory(host, rank)
                                                        : wl_device_memory(host, rank);
}

static gboolean is_ordered(const WlHost *host, const WlPacket *packet)
{
    const WlMessage *message = wl_message(host, packet->message);
    return packet->kind <= WL_PACKET_ASK && !wl_channels_carry(host, message);
}

gboolean wl_device_address(const WlHost *host, guint32 message, WlPacketKind kind,
                           WlTransfer *transfer)
{
    guint8 from = wl_packet_goes_back(kind) ? WL_AT_RECEIVER : WL_AT_SOURCE;
    gboolean has_data = transfer->payload > 0;
    transfer->from_memory = (guint8)memory_at(host, message, from, has_data);
    transfer->to_memory = (guint8)memory_at(host, message, WL_AT_BOTH ^ from, has_data);
    /* Both accelerators copy to and from one buffer that their ranks share. */
    if (kind == WL_PACKET_CHUNK && wl_chunks_stay(host, message))
        transfer->payload = 0;
    else if (host->runs_kernels && !wl_message(host, message)->framing)
        transfer->payload = wl_channels_bytes_on_link(host, wl_message(host, message), transfer);
    return transfer->from_memory != wl_host_home(host, transfer->sender) &&
           wl_node_is_device(&host->system->node, transfer->from_memory);
}

gboolean wl_device_transmit(WlHost *host, const WlTransfer *transfer, WlBytes bytes,
                            const WlCause *cause)
{
    WlPacket *packet = wl_packet(host, transfer->cookie);
    const WlMessage *message = wl_message(host, packet->message);
    if (is_ordered(host, packet))
        wl_fifo_push(&wl_device_pair(host, message)->envelopes, &host->packets, transfer->cookie);
    if (packet->kind == WL_PACKET_CHUNK)
        wl_device_follow_chunks(host, transfer);
    if (packet->kind != WL_PACKET_EAGER || !wl_channels_carry(host, message))
        return FALSE;
    packet->bytes = bytes;
    wl_channels_send(host, transfer, cause);
    return TRUE;
}

/* Envelopes that leave different memories take different paths, and MPI keeps them in order. */
static void admit_in_order(WlHost *host, guint32 packet)
{
    WlDevicePair *pair = wl_device_pair(host, wl_message(host, wl_packet(host, packet)->message));
    wl_packet(host, packet)->is_early = TRUE;
    while (pair->envelopes.head && wl_packet(host, pair->envelopes.head)->is_early)
        wl_protocol_admit(host, wl_fifo_pop(&pair->envelopes, &host->packets));
    wl_device_pair_release(host, pair);
}

void wl_device_arrived(WlHost *host, guint32 packet)
{
    WlPacket *arrival = wl_packet(host, packet);
    if (is_ordered(host, arrival)) {
        admit_in_order(host, packet);
    } else if (wl_packet_is_devices(arrival->kind)) {
        wl_packet_reach(host, arrival, wl_engine_now(host->engine), WL_PATH_QUEUEING);
        wl_device_deliver(host, packet);
    } else {
        wl_protocol_admit(host, packet);
    }
}

gboolean wl_device_target_must_serve(const WlHost *host, guint32 origin, guint32 target)
{
    const WlOp get = {.kind = WL_OP_GET};
    WlMessage message = {
        .inside_node = host->job->seats[origin].node == host->job->seats[target].node,
        .on_device = (wl_device_holds(host, origin, &get) ? WL_AT_SOURCE : 0) |
                     (wl_device_holds(host, target, &get) ? WL_AT_RECEIVER : 0),
        .post = {.source = (gint32)origin, .receiver = target},
    };
    return message.on_device && wl_device_route(host, &message).staged;
}
