/* Buffers and work on a node's accelerators. A job that has neither has no WlDevices.
 *
 *   device.c              where a rank's buffers are, and whether they fit
 *   device_path.c         the choice of direct, staged or pipelined, and its report
 *   device_moves.c        copy engines, and whatever else goes on without a core
 *   device_messages.c     small messages, and the hooks of the protocols
 *   device_chunks.c       large messages that are copied
 *   device_collectives.c  what goes before and after a collective, and its reductions
 *   device_channels.c     collectives that run as one kernel, as NCCL's do
 *   fold.h                nodes that stand in for others in those
 *   roofline.c            compute that is given as flops and bytes
 *
 * Whatever an accelerator does by itself ends as a packet in its rank's inbox. So it is noticed as
 * the progress mode allows, and has its place on the critical path. */
#pragma once
#include "mpi/message.h"

/* A bit for each end of a message. */
enum { WL_AT_SOURCE = 1, WL_AT_RECEIVER = 2, WL_AT_BOTH = 3 };

/* The paths that can be asked for, and small messages that a core loads and stores. */
enum { WL_WAY_MAPPED = WL_WAY_PIPELINED + 1, WL_DEVICE_PATHS };

typedef enum {
    WL_BECAUSE_FORCED,
    WL_BECAUSE_UNAWARE,
    WL_BECAUSE_NO_RDMA,
    WL_BECAUSE_NIC_IS_NEAR,
    WL_BECAUSE_NIC_IS_FAR,
    WL_BECAUSE_PEER_IS_NEAR,
    WL_BECAUSE_PEER_IS_FAR,
    WL_BECAUSE_ONE_IS_HOST,
    WL_BECAUSE_OWN_CORES,
    WL_BECAUSE_SMALL,
    WL_BECAUSE_HOST_REDUCES,
    WL_DEVICE_REASONS,
} WlDeviceReason;

typedef enum {
    WL_BETWEEN_NODES,
    WL_INSIDE_NODE,
    WL_WHOLE_CALLS,
    WL_DEVICE_SUBJECTS
} WlDeviceSubject;

typedef struct {
    guint8 path;   /* WL_WAY_DIRECT and so on */
    guint8 reason; /* WlDeviceReason */
    guint8 staged; /* the ends at which the data passes through host memory */
} WlDeviceRoute;

/* What a message has beside its WlMessage. */
typedef struct {
    WlDeviceRoute route;
    guint8 is_access;   /* a put or a get */
    guint8 has_begun;   /* its source knows that it is matched */
    guint8 holds_owner; /* the action that made it has yet to end */
    guint8 is_mapped;   /* a core has loaded or stored its data */
    WlBytes chunk;
    /* How far its data has come: out of the source's buffer, over the wire, into the copy engine,
     * into the receiver's buffer, and back to the source as free room. */
    WlBytes fetched, landed, storing, stored, freed;
    /* When its copies so far, by whether they go to the host, and its chunks on the latest port
     * would have ended if they met no other traffic. */
    WlTime copied_by[2], sent_by;
    guint32 port;
    struct {
        WlTime kernel; /* for each piece */
        WlTime waited; /* what its thread had, as it began */
        WlBytes back;
        guint32 pieces, computed, left;
    } offload;
} WlFlight;

/* From one rank to another. */
typedef struct {
    gint64 key;
    GQueue waiting;   /* messages with chunks that have no buffer yet */
    guint32 buffers;  /* in use */
    WlFifo envelopes; /* on their way, in the order that they were sent */
} WlDevicePair;

typedef struct {
    guint32 ranks;   /* that use it */
    GArray *copies;  /* guint32: moves, the running ones first; NULL until it has had one */
    guint32 running; /* of those */
    WlTime kernels_end;
} WlDevice;

typedef struct WlChannelPasses WlChannelPasses;
typedef struct WlFold WlFold;

struct WlDevices {
    const WlAccelerator *model;
    WlDevice *each;  /* by node and accelerator */
    GArray *flights; /* WlFlight, by message */
    GHashTable *pairs;
    WlPool moves;
    guint32 client;
    WlEventKind start_event, end_event;
    WlChannelPasses **channels; /* by rank; NULL unless collectives run as kernels */
    WlFold *fold;               /* NULL if every rank runs */
    guint64 used[WL_DEVICE_SUBJECTS][WL_DEVICE_PATHS][WL_DEVICE_REASONS];
    GError *misfit; /* the first buffer that was too large; its op never ends */
};

static inline WlFlight *wl_flight(const WlHost *host, guint32 message)
{
    return &g_array_index(host->devices->flights, WlFlight, message);
}

static inline guint32 wl_message_rank(const WlMessage *message, guint8 end)
{
    return end == WL_AT_SOURCE ? (guint32)message->post.source : message->post.receiver;
}

/* device.c */

/* NULL if the job needs none. */
WlDevices *wl_devices_new(WlHost *host);
void wl_devices_free(WlHost *host);

WlDevice *wl_device_of(const WlHost *host, guint32 rank);

/* Numbers of a node's memories: a rank's accelerator's, and the host's that is next to it. */
guint32 wl_device_memory(const WlHost *host, guint32 rank);
guint32 wl_device_staging_memory(const WlHost *host, guint32 rank);

/* Whether that rank's buffer for an op, its own or its partner's, is on its accelerator. Of a
 * recorded op that is known only for its own rank, and the partner is taken to do the same. */
gboolean wl_device_holds(const WlHost *host, guint32 rank, const WlOp *op);

/* Whether that collective's buffers are copied to the host and back, whole. */
gboolean wl_device_stages_whole(const WlHost *host, WlCollective collective);

/* Keeps an error for the end of the run if not. */
gboolean wl_device_fits(WlHost *host, guint32 rank, double bytes, const char *what);

/* Starts the flight of a new message. */
WlFlight *wl_flight_begin(WlHost *host, guint32 message);

WlDevicePair *wl_device_pair(WlHost *host, const WlMessage *message);
void wl_device_pair_release(WlHost *host, WlDevicePair *pair); /* frees it if it is idle */

/* device_path.c */

/* For a message with an end on an accelerator, whatever its size. */
WlDeviceRoute wl_device_route(const WlHost *host, const WlMessage *message);
void wl_device_count(WlHost *host, WlDeviceSubject subject, WlDeviceRoute route);
void wl_device_report(const WlHost *host);

/* device_moves.c */

typedef void (*WlMoveEnded)(WlHost *host, guint32 packet);

/* A packet's way through an accelerator's work: it starts, waits for any engine, crosses its path,
 * and ends `after` the later of that and `earliest`. */
typedef struct {
    guint32 packet;
    guint32 engine;    /* the rank whose accelerator makes the copy, plus 1; 0 for none */
    gboolean has_path; /* else it only takes time */
    WlTransfer transfer;
    WlTime earliest, after;
    WlTime behind; /* how long its message's earlier copies hold it up */
    WlMoveEnded ended;
    const char *stage; /* see WlDispatch */
} WlMove;

/* Counts a chunk's wait behind its message's earlier ones as transfer, on the critical path. */
void wl_device_follow_chunks(WlHost *host, const WlTransfer *transfer);

void wl_moves_init(WlHost *host, WlDevices *devices);

/* Starts at the packet's `arrived`. */
void wl_move_start(WlHost *host, const WlMove *move, const WlCause *cause);

typedef struct {
    guint32 rank; /* that starts it */
    guint32 from_memory, to_memory;
    WlBytes bytes;
} WlDeviceCopy;

/* Between a rank's accelerator and the host. */
WlDeviceCopy wl_device_copy_in(const WlHost *host, guint32 rank, WlBytes bytes);
WlDeviceCopy wl_device_copy_out(const WlHost *host, guint32 rank, WlBytes bytes);

WlTransfer wl_device_copy_transfer(const WlHost *host, const WlDeviceCopy *copy);

/* What it takes on an idle node, once launched. */
WlTime wl_device_copy_time(const WlHost *host, const WlDeviceCopy *copy);

/* A copy that follows its cause without a core. */
void wl_device_queue_copy(WlHost *host, guint32 message, WlPacketKind kind,
                          const WlDeviceCopy *copy, const WlCause *cause, WlMoveEnded ended);

/* A core launches a copy, and finds a packet of that kind when it has ended. */
void wl_device_launch_copy(WlHost *host, WlHostThread *actor, guint32 message, WlPacketKind kind,
                           WlDeviceCopy copy);

/* A packet that only takes time, until then. */
void wl_device_set_timer(WlHost *host, guint32 message, WlPacketKind kind, const WlCause *cause,
                         WlTime until, const char *stage, WlMoveEnded ended);

/* Puts a packet in the inbox of the thread that drives the rank's accelerator. */
void wl_device_deliver(WlHost *host, guint32 packet);

/* Makes a message from a rank to itself, held once by the caller, whose WL_PACKET_WORKED ends the
 * action. */
guint32 wl_device_begin_work(WlHost *host, const WlHostThread *actor, guint32 owner,
                             const WlAction *action);

/* Holds a core for a time that does not depend on its speed. */
void wl_device_spend(WlHost *host, WlHostThread *actor, WlTime time, WlWork work);

/* A core launches a kernel of that length, and waits for it. The time goes to `bucket`. */
void wl_device_run_kernel(WlHost *host, WlHostThread *actor, WlTime time, WlWork work,
                          WlTime *bucket);

/* device_messages.c: called by the protocols, if the job has WlDevices. */

/* Sets a new message's ends and route. Returns FALSE if it does not fit, and must be dropped. */
gboolean wl_device_prepare(WlHost *host, WlHostThread *actor, guint32 message, const WlOp *op);

WlBytes wl_device_eager_limit(const WlHost *host, guint32 message);

/* The same for a message that has not begun. */
WlBytes wl_device_eager_limit_on(const WlHost *host, const WlMessage *state, WlDeviceRoute route);

/* Brings an eager message's data to where it is sent from. Returns TRUE if that is an accelerator,
 * and the core cannot copy it. */
gboolean wl_device_fetch_small(WlHost *host, WlHostThread *actor, guint32 message);
void wl_device_store_small(WlHost *host, WlHostThread *actor, guint32 message);

/* Learns where the receive's buffer is. */
void wl_device_match(WlHost *host, guint32 message, const WlPost *receive);

/* Sets a packet's memories. Returns TRUE if its data is where no core can put it inline. */
gboolean wl_device_address(const WlHost *host, guint32 message, WlPacketKind kind,
                           WlTransfer *transfer);

/* Notes a packet that is about to leave. Returns TRUE if it has also sent it. */
gboolean wl_device_transmit(WlHost *host, const WlTransfer *transfer, WlBytes bytes,
                            const WlCause *cause);

/* Takes a packet from the network. */
void wl_device_arrived(WlHost *host, guint32 packet);

/* Whether gets between those ranks need the target's core. */
gboolean wl_device_target_must_serve(const WlHost *host, guint32 origin, guint32 target);

/* device_chunks.c. The first two return FALSE if the usual protocol can carry the data. */

gboolean wl_chunks_begin_rendezvous(WlHost *host, WlHostThread *actor, guint32 message);
gboolean wl_chunks_begin_access(WlHost *host, WlHostThread *actor, guint32 message);
void wl_chunks_handle(WlHost *host, WlHostThread *actor, const WlPacket *packet);

/* Whether a message's chunks cross no wire, as both accelerators reach one host buffer. */
gboolean wl_chunks_stay(const WlHost *host, guint32 message);

/* device_collectives.c */

WlWrapping wl_device_wrap_collective(void *context, guint32 rank, const WlOp *op);

/* Does an op of a collective that is no message. Returns FALSE if it is the core's own work. */
gboolean wl_device_perform(WlHost *host, WlHostThread *actor, guint32 owner,
                           const WlAction *action);

/* Adds that many bytes of an access to the actor's buffer, wherever that is. */
void wl_device_accumulate(WlHost *host, WlHostThread *actor, const WlMessage *message,
                          WlBytes bytes);

/* device_channels.c */

/* Changes the job's transports to those that kernels use. */
void wl_channels_adapt_transports(WlHost *host);

/* Whether a message is a slice on a channel. */
static inline gboolean wl_channels_carry(const WlHost *host, const WlMessage *message)
{
    return host->runs_kernels && message->framing && message->framing != WL_FRAMING_FLAG;
}

/* What follows its crossing, until it has arrived. */
WlTime wl_channels_hop_time(const WlLibrary *mpi, const WlMessage *message);

/* Sends the one packet of such a message. */
void wl_channels_send(WlHost *host, const WlTransfer *transfer, const WlCause *cause);

/* The payload that loads a transfer's path as a kernel's stores of it do. */
WlBytes wl_channels_bytes_on_link(const WlHost *host, const WlMessage *message,
                                  const WlTransfer *transfer);

/* A reduction or a copy. */
void wl_channels_work(WlHost *host, const WlHostThread *actor, const WlOp *op);

/* When all of a rank's channels have ended what they were given. */
WlTime wl_channels_end(const WlHost *host, guint32 rank);

/* roofline.c */

/* Does the op on an accelerator and returns TRUE, or gives the time that it takes on the host. */
gboolean wl_roofline_perform(WlHost *host, WlHostThread *actor, guint32 owner,
                             const WlAction *action, WlTime *time);

/* Counts the kernels that a thread has just waited for as its compute. */
void wl_roofline_account(const WlHost *host, WlHostThread *actor, guint32 message);
