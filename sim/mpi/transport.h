/* What it costs to send and receive by each means that a system has, and which of them a job uses.
 */
#pragma once
#include "mpi/uses.h"
#include "system/cluster.h"

/* How a rendezvous moves its data. */
typedef enum {
    WL_BULK_READ,      /* the receiver's NIC reads it, with no help from either core */
    WL_BULK_WRITE,     /* the sender's NIC writes it, once the sender's core has seen the answer */
    WL_BULK_FRAGMENTS, /* both cores copy it, a fragment at a time */
    WL_BULK_ONE_COPY,  /* the receiver's core copies it from the sender's memory */
} WlBulk;

typedef enum {
    WL_PROTOCOL_INLINE,
    WL_PROTOCOL_COPY,
    WL_PROTOCOL_ZERO_COPY,
    WL_PROTOCOL_RENDEZVOUS,
    WL_PROTOCOL_ONE_SIDED,
    WL_PROTOCOL_CHUNKS,      /* a rendezvous on the staged or the pipelined path */
    WL_PROTOCOL_DEVICE_COPY, /* one on the direct path, inside a node */
    WL_PROTOCOL_IN_SWITCHES,
    WL_PROTOCOL_LL, /* and the other framings, in order */
    WL_PROTOCOL_LL128,
    WL_PROTOCOL_SIMPLE,
    WL_PROTOCOL_NVLS,
    WL_PROTOCOL_FLAG,
    WL_PROTOCOLS,
} WlProtocol;

typedef struct {
    const char *name;  /* "rc" */
    const char *layer; /* "mpi.rdma" */
    const char *rule;  /* why it is used */
    const char *key;   /* of the setting behind that rule */
    WlVia via;
    WlBulk bulk;
    gboolean in_kernel;
    gboolean by_helper;         /* a socket thread or the adapter handles its packets */
    gboolean has_only_messages; /* it cannot reach another rank's memory */
    gboolean is_direct;         /* eager data lands in the receive's buffer */
    gboolean is_connected;      /* the adapter keeps state for each pair of ranks */
    gboolean is_free;           /* of any core's time; see wl_transport_settle() */
    WlBytes eager_limit, inline_limit, copy_limit, segment;
    WlBytes fragment, window;
    WlTime own_cost;                /* the layer's, of a packet at either end */
    WlTime send_cost, receive_cost; /* the adapter's or the kernel's */
    WlTime packet_cost;             /* of each packet of the link's */
    WlTime crossing_cost;           /* of a send while its peer sends to it */
    WlTime socket_cost;             /* of each open socket, for a receive */
    double copy_cost;               /* picoseconds a byte */
    double inline_cost;             /* what a byte that goes inline adds to that */
    double buffer_cost;             /* picoseconds a byte of a message's first packet */
    WlTime delay;                   /* on top of the path's */
    WlTime fetch_delay;             /* for the NIC to read a payload that is not inline */
    WlTime read_delay;    /* the same when another NIC asks, whose path has the bus's delays */
    WlTime connect_delay; /* when a rank turns to another peer */
    guint32 rails;
    guint32 poll_limit;    /* packets at one look; 0: all */
    guint32 receive_queue; /* 0: no limit */
} WlTransport;

/* Chooses for a job of that many ranks. */
WlTransport wl_transport_between_nodes(const WlSystem *system, guint32 ranks);
WlTransport wl_transport_inside_node(const WlSystem *system, guint32 ranks);

/* Once its costs are final. */
void wl_transport_settle(WlTransport *transport);

/* Adds a use whose origin is that of a setting. `key` may be NULL. */
void wl_uses_add_setting(GArray *uses, const WlSystem *system, const char *key, WlUse use);

/* Adds the transport and its protocols, given the messages that each protocol carried. */
void wl_transport_report(const WlTransport *transport, const WlSystem *system, const char *subject,
                         const guint64 *messages, GArray *uses);
