/* What an accelerator does without a core.
 *
 * A copy costs its core a launch. It then needs one of node.accelerator.copy_engines, and waits for
 * earlier copies between the same two memories, as in a stream. Its bytes share the node's links
 * with all other traffic, and the core can know of its end node.accelerator.synchronise later. */
#include "mpi/device.h"

static WlMove *move_at(const WlHost *host, guint32 index)
{
    return (WlMove *)host->devices->moves.items + index;
}

static void end_move(void *context, guint32 index)
{
    WlHost *host = context;
    WlMove move = *move_at(host, index);
    WlPacket *packet = wl_packet(host, move.packet);
    wl_pool_give(&host->devices->moves, index);
    wl_packet_add_time(host, packet, WL_PATH_LATENCY, move.after);
    wl_packet_reach(host, packet, wl_engine_now(host->engine), WL_PATH_QUEUEING);
    move.ended(host, move.packet);
    wl_host_settle(host);
}

static void plan_end(WlHost *host, guint32 index)
{
    const WlMove *move = move_at(host, index);
    WlTime now = wl_engine_now(host->engine);
    wl_packet_add_time(host, wl_packet(host, move->packet),
                       move->has_path ? WL_PATH_TRANSFER : WL_PATH_COMPUTE,
                       MAX(0, move->earliest - now));
    wl_engine_schedule(host->engine, wl_time_add(MAX(now, move->earliest), move->after),
                       host->devices->end_event, index);
}

static void cross_path(WlHost *host, guint32 index)
{
    WlTransfer transfer = move_at(host, index)->transfer;
    transfer.client = host->devices->client;
    transfer.cookie = index;
    WlJourney journey = wl_network_send(host->network, wl_engine_now(host->engine), &transfer);
    wl_packet_add_journey(host, wl_packet(host, move_at(host, index)->packet), journey);
}

static guint32 copy_at(const WlDevice *device, guint place)
{
    return g_array_index(device->copies, guint32, place);
}

static gboolean must_follow(const WlHost *host, const WlDevice *device, guint32 index)
{
    const WlTransfer *own = &move_at(host, index)->transfer;
    for (guint i = 0; i < device->running; i++) {
        const WlTransfer *other = &move_at(host, copy_at(device, i))->transfer;
        if (other->from_memory == own->from_memory && other->to_memory == own->to_memory)
            return TRUE;
    }
    return FALSE;
}

/* Starts the oldest copy, from that place on, that can have an engine. */
static void fill_engine(WlHost *host, WlDevice *device, guint first)
{
    if (device->running == host->devices->model->copy_engines)
        return;
    for (guint i = first; i < device->copies->len; i++) {
        guint32 index = copy_at(device, i);
        if (must_follow(host, device, index))
            continue;
        g_array_remove_index(device->copies, i);
        g_array_insert_val(device->copies, device->running++, index);
        cross_path(host, index);
        return;
    }
}

static void start_move(void *context, guint32 index)
{
    WlHost *host = context;
    const WlMove *move = move_at(host, index);
    if (!move->engine) {
        (move->has_path ? cross_path : plan_end)(host, index);
        return;
    }
    WlDevice *device = wl_device_of(host, move->engine - 1);
    if (!device->copies)
        device->copies = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_array_append_val(device->copies, index);
    fill_engine(host, device, device->copies->len - 1);
}

static void on_crossed(void *context, guint32 index)
{
    WlHost *host = context;
    guint32 engine = move_at(host, index)->engine;
    plan_end(host, index);
    if (!engine)
        return;
    WlDevice *device = wl_device_of(host, engine - 1);
    guint place = 0;
    while (copy_at(device, place) != index)
        place++;
    g_array_remove_index(device->copies, place);
    fill_engine(host, device, --device->running);
}

void wl_moves_init(WlHost *host, WlDevices *devices)
{
    devices->moves = WL_POOL_OF(WlMove);
    devices->client = wl_network_add_client(host->network, on_crossed, host);
    devices->start_event = wl_engine_register(host->engine, start_move, host);
    devices->end_event = wl_engine_register(host->engine, end_move, host);
}

static WlJourney journey_of(const WlHost *host, const WlTransfer *transfer)
{
    WlPath path;
    wl_cluster_path(host->cluster, wl_transfer_way(transfer), &path);
    double share = transfer->via == WL_VIA_MEMORY ? 1 : host->cluster->payload_share;
    return (WlJourney){path.latency, wl_time_round((double)transfer->payload * path.cost / share)};
}

/* Returns how long a piece that is ready at `start` waits for those that end at `by`, and moves
 * that past it. A picosecond less keeps rounding from making the wait longer than the real one. */
static WlTime follow_pieces(WlTime *by, WlTime start, WlTime own)
{
    WlTime behind = MAX(*by - start, 0);
    *by = wl_time_add(MAX(*by, start), MAX(own - 1, 0));
    return behind;
}

void wl_device_follow_chunks(WlHost *host, const WlTransfer *transfer)
{
    WlPacket *packet = wl_packet(host, transfer->cookie);
    if (!wl_packet_trail(host, packet))
        return;
    WlFlight *flight = wl_flight(host, packet->message);
    if (flight->port != transfer->from)
        flight->sent_by = 0;
    flight->port = transfer->from;
    wl_packet_add_time(
        host, packet, WL_PATH_TRANSFER,
        follow_pieces(&flight->sent_by, packet->arrived, journey_of(host, transfer).transfer));
}

static void show(const WlHost *host, const WlMove *move, const WlCause *cause, WlTime start)
{
    WlObserver *observer = host->job->observer;
    WlJourney journey = move->has_path ? journey_of(host, &move->transfer) : (WlJourney){0};
    journey.transfer =
        MAX(journey.transfer + move->behind, move->earliest - start - journey.latency);
    WlTime before = move->stage ? 0 : move->after;
    journey.latency += move->after - before;
    if (observer->sent)
        observer->sent(observer,
                       &(WlDispatch){move->packet, move->stage ? move->stage : "eager",
                                     cause->thread, cause->packet, cause->time, start + before,
                                     move->transfer, journey, move->stage});
}

void wl_move_start(WlHost *host, const WlMove *move, const WlCause *cause)
{
    guint32 index = wl_pool_take(&host->devices->moves);
    WlTime start = wl_packet(host, move->packet)->arrived;
    *move_at(host, index) = *move;
    host->machine->pending++;
    wl_engine_schedule(host->engine, start, host->devices->start_event, index);
    if (G_UNLIKELY(host->job->observer))
        show(host, move, cause, start);
}

WlDeviceCopy wl_device_copy_in(const WlHost *host, guint32 rank, WlBytes bytes)
{
    return (WlDeviceCopy){rank, wl_device_staging_memory(host, rank), wl_device_memory(host, rank),
                          bytes};
}

WlDeviceCopy wl_device_copy_out(const WlHost *host, guint32 rank, WlBytes bytes)
{
    return (WlDeviceCopy){rank, wl_device_memory(host, rank), wl_device_staging_memory(host, rank),
                          bytes};
}

WlTransfer wl_device_copy_transfer(const WlHost *host, const WlDeviceCopy *copy)
{
    guint32 port = host->job->seats[copy->rank].node * host->system->node.nic.count;
    return (WlTransfer){.sender = copy->rank,
                        .receiver = copy->rank,
                        .via = WL_VIA_MEMORY,
                        .from = port,
                        .to = port,
                        .from_memory = (guint8)copy->from_memory,
                        .to_memory = (guint8)copy->to_memory,
                        .channel = WL_CHANNEL_BULK,
                        .payload = copy->bytes};
}

WlTime wl_device_copy_time(const WlHost *host, const WlDeviceCopy *copy)
{
    WlTransfer transfer = wl_device_copy_transfer(host, copy);
    WlJourney journey = journey_of(host, &transfer);
    return wl_time_add(journey.latency, journey.transfer);
}

static void start_copy(WlHost *host, guint32 message, WlPacketKind kind, const WlDeviceCopy *copy,
                       const WlCause *cause, WlMove move)
{
    guint32 sockets = host->system->node.sockets;
    move.packet = wl_packet_new(host, message, kind, cause, 0);
    move.has_path = TRUE;
    move.transfer = wl_device_copy_transfer(host, copy);
    move.stage = copy->to_memory < sockets     ? "copy to host"
                 : copy->from_memory < sockets ? "copy to device"
                                               : "copy between devices";
    WlPacket *packet = wl_packet(host, move.packet);
    packet->bytes = copy->bytes;
    if (move.engine && (wl_packet_trail(host, packet) || host->job->observer)) {
        move.behind = follow_pieces(&wl_flight(host, message)->copied_by[copy->to_memory < sockets],
                                    packet->arrived, wl_device_copy_time(host, copy));
        wl_packet_add_time(host, packet, WL_PATH_TRANSFER, move.behind);
    }
    wl_move_start(host, &move, cause);
}

void wl_device_queue_copy(WlHost *host, guint32 message, WlPacketKind kind,
                          const WlDeviceCopy *copy, const WlCause *cause, WlMoveEnded ended)
{
    start_copy(host, message, kind, copy, cause,
               (WlMove){.engine = copy->rank + 1, .ended = ended});
}

/* A kernel that is running already moves the bytes itself. */
void wl_device_launch_copy(WlHost *host, WlHostThread *actor, guint32 message, WlPacketKind kind,
                           WlDeviceCopy copy)
{
    WlMove move = {.ended = wl_device_deliver};
    if (!host->runs_kernels) {
        wl_device_spend(host, actor, host->devices->model->launch, WL_WORK_LAUNCH);
        move.engine = copy.rank + 1;
        move.after = host->devices->model->synchronise;
    }
    WlCause cause = wl_cause_of_thread(host, actor);
    start_copy(host, message, kind, &copy, &cause, move);
}

void wl_device_set_timer(WlHost *host, guint32 message, WlPacketKind kind, const WlCause *cause,
                         WlTime until, const char *stage, WlMoveEnded ended)
{
    WlMove move = {.packet = wl_packet_new(host, message, kind, cause, 0),
                   .transfer = {.via = WL_VIA_MEMORY, .channel = WL_CHANNEL_SIGNAL},
                   .earliest = until,
                   .ended = ended,
                   .stage = stage};
    wl_move_start(host, &move, cause);
}

/* An adapter that matches messages cannot launch a copy. */
void wl_device_deliver(WlHost *host, guint32 packet)
{
    WlPacketKind kind = wl_packet(host, packet)->kind;
    const WlMessage *message = wl_message(host, wl_packet(host, packet)->message);
    guint32 rank =
        wl_message_rank(message, wl_packet_goes_back(kind) ? WL_AT_SOURCE : WL_AT_RECEIVER);
    WlTransport way = *wl_message_transport(host, message);
    way.by_helper = way.by_helper && wl_host_helper(host, rank)->role != WL_ROLE_ADAPTER;
    if (kind == WL_PACKET_WORKED)
        way.by_helper = host->runs_kernels && (message->post.context & 1);
    wl_host_deliver(host, rank, packet, &way);
}

guint32 wl_device_begin_work(WlHost *host, const WlHostThread *actor, guint32 owner,
                             const WlAction *action)
{
    guint32 index = wl_pool_take(&host->messages);
    WlMessage *message = wl_message(host, index);
    *message = (WlMessage){
        .holders = 1, .inside_node = TRUE, .post = wl_post_of(action, actor->rank, owner)};
    message->post.receiver = actor->rank;
    wl_flight_begin(host, index);
    return index;
}

void wl_device_spend(WlHost *host, WlHostThread *actor, WlTime time, WlWork work)
{
    if (actor->role == WL_ROLE_ADAPTER) {
        host->turns[host->ranks[actor->rank].first_thread].owed += time;
        return;
    }
    WlCore before = actor->core;
    wl_core_run(&actor->core, time, &actor->core.times.overhead);
    wl_host_show_work(host, actor, work, &before);
}

/* The kernel goes on while a load has the core. */
void wl_device_run_kernel(WlHost *host, WlHostThread *actor, WlTime time, WlWork work,
                          WlTime *bucket)
{
    const WlAccelerator *model = host->devices->model;
    wl_device_spend(host, actor, model->launch, WL_WORK_LAUNCH);
    WlCore before = actor->core;
    WlTime taken = wl_time_add(time, model->kernel_delay + model->synchronise);
    wl_core_pass(&actor->core, wl_time_add(before.clock, taken), bucket);
    wl_host_show_work(host, actor, work, &before);
}
