/* One step of a program: what every reader, benchmark and pattern turns its input into. */
#pragma once
#include <string.h>

#include "base/units.h"
#include "system/collectives.h"
#include "system/library.h"

typedef enum {
    WL_OP_COMPUTE, /* amount: picoseconds on the recorded machine */
    WL_OP_FLOPS,   /* amount: thousandths of an operation */
    WL_OP_WORK,    /* amount: picoseconds of compute, whatever the core's speed; in no trace */
    WL_OP_SLEEP,   /* amount: picoseconds on any machine, under any load */
    WL_OP_REDUCE,  /* amount: bytes that a collective adds to a vector; in no trace */
    WL_OP_COPY,    /* amount: bytes that a collective moves between its own buffers; in no trace */
    WL_OP_SERVICE, /* amount: picoseconds spent on another rank's request, as overhead; in no trace
                    */
    WL_OP_SEND,    /* amount: bytes */
    WL_OP_RECEIVE, /* amount: the buffer's bytes */
    WL_OP_COLLECTIVE, /* see below */
    WL_OP_PUT,        /* amount: bytes to `peer`'s memory; ends when they are known to be there */
    WL_OP_GET,        /* amount: bytes from `peer`'s memory */
    WL_OP_PROBE, /* waits, like a receive without wildcards, and leaves the message where it is */
    WL_OP_WAIT,  /* for `request` */
    WL_OP_WAIT_ALL, /* for all the thread's requests */
    WL_OP_TEST,     /* lets the library make progress, and waits for nothing */
    WL_OP_SIGNAL,   /* adds one to the thread's count of signals */
    WL_OP_AWAIT,    /* until thread `peer` of the same rank has signalled `amount` times */
    WL_OP_MARK,     /* shows the core's clock to the stream, with `tag` */
    WL_OP_KERNEL,   /* `amount` in `tag` parts of `computation`; in no trace */
    /* Before and after a collective on an accelerator; amount: bytes to copy; in no trace. */
    WL_OP_ENTER,
    WL_OP_LEAVE,
} WlOpKind;

enum {
    WL_OP_SYNCHRONOUS = 1 << 0,   /* a send that ends only once it is matched */
    WL_OP_BUFFERED = 1 << 1,      /* a send that never waits for the receiver */
    WL_OP_FREE_REDUCE = 1 << 2,   /* the trace gives a collective's arithmetic separately */
    WL_OP_PROPORTIONS = 1 << 3,   /* `counts` only divides `amount` among the members */
    WL_OP_IN_COLLECTIVE = 1 << 4, /* a message of `collective`, and not the program's own */
    /* In no count: traffic that a call such as MPI_Win_fence implies, or a benchmark's scaffolding.
     */
    WL_OP_IMPLIED = 1 << 5,
    WL_OP_ACCUMULATES = 1 << 6, /* a put or get whose bytes the target's core adds to its own */
    WL_OP_IN_SWITCHES =
        1 << 7, /* a collective's send that the switches add to `request` - 1 others */
};

/* How a collective's message is laid out and signalled: as MPI does, or by one of NCCL's protocols.
 */
typedef enum {
    WL_FRAMING_MPI,
    WL_FRAMING_LL,
    WL_FRAMING_LL128,
    WL_FRAMING_SIMPLE,
    WL_FRAMING_NVLS, /* Simple, through switches that add */
    WL_FRAMING_FLAG, /* a word in shared memory, which only its reader pays for */
    WL_FRAMINGS
} WlFraming;

/* Compute that a roofline times. */
typedef struct {
    double flops;
    WlBytes bytes; /* that it reads and writes in the memory of whatever runs it */
    int on;        /* WL_ON_AUTO is where the rank's buffers are */
    WlBytes to_device, from_device;
    guint32 chunks;       /* in which those move */
    gboolean only_copies; /* no kernel is launched between them */
} WlComputation;

#define WL_ANY (-1) /* as a source or a tag */
#define WL_WORLD 0  /* the communicator of all ranks */

/* A collective's sizes:
 *
 *   bcast, reduce, allreduce, scan, exscan    amount: the vector
 *   gather, scatter, allgather, alltoall      amount: one member's block
 *   gatherv                                   amount: this member's block
 *   scatterv (at the root), allgatherv,       counts: each member's block, or for alltoallv what
 *   alltoallv, reduce_scatter                 goes to each; if NULL, every block is `amount`
 */
typedef struct {
    guint8 kind; /* WlOpKind */
    guint8 flags;
    guint8 collective; /* WlCollective */
    guint8 nic;        /* counted from the rank's usual one */
    guint32 request;   /* 0 for a blocking call; small, and reused once waited for */
    guint32 communicator;
    gint32 peer; /* a rank of the world; for a collective, the root's place in the communicator */
    union {
        gint32 tag;
        guint32 member; /* for a collective, the caller's place in the communicator */
    };
    guint32 place;         /* the line or record that it came from */
    guint32 shared_counts; /* if not 0, `counts` is that row of the workload's shared_counts */
    guint8 framing;        /* WlFraming */
    guint8 where; /* WL_ON_DEVICE if the trace says that of its buffer; see also wl_op_of_work() */
    guint8 footprint; /* of a collective's step: wl_footprint() of its call's buffers */
    guint8 is_input;  /* of a collective's send: the data is the caller's, as it was given */
    gint64 amount;
    WlTime
        recorded_at; /* for a compute in a timed trace: when it began, from the end of MPI_Init */
    union {
        const WlBytes *counts; /* by member; lasts until the thread's next op */
        const WlComputation *computation;
    };
} WlOp;

/* A size in one byte: its highest bit's place and the two bits after it. Never 0. */
static inline guint8 wl_footprint(WlBytes bytes)
{
    guint64 size = (guint64)MAX(bytes, 4);
    guint shift = g_bit_storage((gulong)size) - 3;
    return (guint8)(4 * shift + (size >> shift));
}

static inline double wl_footprint_bytes(guint footprint)
{
    return footprint < 4 ? 0 : (4 + footprint % 4) * (double)((guint64)1 << (footprint / 4 - 1));
}

/* A graph's node that gives its flops and bytes and no time. It is a compute op that says `where`,
 * and takes no time on a machine without a roofline. */
static inline WlOp wl_op_of_work(float flops, float bytes, guint8 where)
{
    WlOp op = {.kind = WL_OP_COMPUTE, .where = where};
    memcpy(&op.peer, &flops, sizeof flops);
    memcpy(&op.tag, &bytes, sizeof bytes);
    return op;
}

/* Of such an op, a WL_OP_FLOPS or a WL_OP_KERNEL. */
static inline WlComputation wl_op_computation(const WlOp *op)
{
    if (op->kind == WL_OP_FLOPS)
        return (WlComputation){.flops = (double)op->amount / 1000};
    if (op->kind == WL_OP_COMPUTE) {
        float flops = 0;
        float bytes = 0;
        memcpy(&flops, &op->peer, sizeof flops);
        memcpy(&bytes, &op->tag, sizeof bytes);
        return (WlComputation){.flops = (double)flops, .bytes = (WlBytes)bytes, .on = op->where};
    }
    WlComputation part = *op->computation;
    double share = (double)op->amount / op->tag;
    part.flops *= share;
    part.bytes = (WlBytes)((double)part.bytes * share + 0.5);
    part.to_device = (WlBytes)((double)part.to_device * share + 0.5);
    part.from_device = (WlBytes)((double)part.from_device * share + 0.5);
    return part;
}

/* What a timeline calls an op: "send", "compute", or the collective that it is part of. */
static inline const char *wl_op_name(const WlOp *op)
{
    static const char *const names[] = {
        [WL_OP_COMPUTE] = "compute", [WL_OP_FLOPS] = "compute",   [WL_OP_SLEEP] = "sleep",
        [WL_OP_SEND] = "send",       [WL_OP_RECEIVE] = "receive", [WL_OP_PUT] = "put",
        [WL_OP_GET] = "get",         [WL_OP_PROBE] = "probe",     [WL_OP_TEST] = "test",
        [WL_OP_MARK] = "mark",       [WL_OP_WORK] = "compute",    [WL_OP_SERVICE] = "service",
        [WL_OP_KERNEL] = "compute",
    };
    return (op->flags & WL_OP_IN_COLLECTIVE) ? wl_collective_name(op->collective) : names[op->kind];
}
