/* What it costs a core to send and receive by each means that a system has. */
#pragma once
#include "system/system.h"

/* How a rendezvous moves its data. */
typedef enum {
    WL_BULK_READ,      /* the receiver's NIC reads it, with no help from either core */
    WL_BULK_FRAGMENTS, /* both cores copy it, a fragment at a time */
    WL_BULK_ONE_COPY,  /* the receiver's core copies it from the sender's memory */
} WlBulk;

typedef struct {
    WlBulk bulk;
    gboolean in_kernel;
    WlBytes eager_limit;
    WlTime send_cost, receive_cost; /* of a message */
    WlTime packet_cost;
    double copy_cost; /* picoseconds a byte */
    WlBytes inline_limit;
    WlTime fetch_delay; /* for the NIC to read a payload that is not inline */
    guint32 rails;
} WlTransport;

WlTransport wl_transport_between_nodes(const WlSystem *system);
WlTransport wl_transport_inside_node(const WlSystem *system);
