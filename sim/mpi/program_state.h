/* What program.c shares with program_wrapping.c. */
#pragma once
#include "base/pool.h"
#include "mpi/collective.h"
#include "mpi/program.h"
#include "workload/graph.h"

/* A token is one of these, and a request, a running collective or a graph's ticket. */
enum { TOKEN_BLOCKING, TOKEN_REQUEST, TOKEN_COLLECTIVE, TOKEN_TICKET };
#define TOKEN(kind, index) ((index) << 2 | (kind))
#define WRAPPING_BIT (1U << 31) /* with a lane in place of a ticket, it is that of its wrapping */
G_STATIC_ASSERT(WRAPPING_BIT / WL_MOST_STRANDS >= TOKEN(0, WL_TICKET_STEP));

typedef enum { WAIT_NOTHING, WAIT_START, WAIT_END, WAIT_REQUEST, WAIT_ALL, WAIT_SIGNAL } Wait;

typedef struct {
    guint32 rank;
    guint8 wait; /* Wait */
    guint8 asleep, at_end, finished;
    guint32 awaited;          /* a request, or a thread */
    guint32 pending;          /* requests */
    guint32 first_collective; /* of those that it is running */
    guint32 phase;
    guint64 request_bits;
    WlTime not_before;
    WlTime requests_end; /* the latest; a helper may be ahead, and that holds up only a wait */
} Thread;

/* What few threads need. */
typedef struct {
    guint64 *request_bits; /* beyond the thread's own */
    guint32 request_words;
    guint32 signals, signals_awaited;
    WlTime signalled_at;
} Annex;

typedef enum { LANE_PLAIN, LANE_OUTSIDE, LANE_ENTERING, LANE_INSIDE, LANE_LEAVING } LaneState;

/* A collective runs beside its thread's main line, which waits for it if it is blocking. */
typedef struct {
    guint32 next;
    guint32 token; /* that ends with it */
    guint32 phase;
    guint8 state; /* LaneState */
    guint8 is_kernel;
    guint8 where; /* as its op's */
    WlCollectiveRun run;
} Lane;

struct WlProgram {
    const WlJob *job;
    Thread *threads;
    Annex *annexes; /* by thread; NULL until one is needed */
    WlStream *stream;
    WlPool lanes;
    WlCollectiveCalls calls;
    WlGraphRun *graph;
    guint64 ops;
    WlHandler wake;
    WlWrapping (*wrap)(void *context, guint32 rank, const WlOp *op);
    GArray *wrappings; /* WlWrapping, by lane; NULL without `wrap` */
    void *context;
};

static inline Lane *lane_at(const WlProgram *program, guint32 index)
{
    return (Lane *)program->lanes.items + index;
}

static inline Lane *lane_of(const WlProgram *program, guint32 token)
{
    return lane_at(program, wl_collective_owner(&program->calls, token >> 2));
}

static inline WlCollectiveState advance_lane(Lane *lane, WlAction *action)
{
    WlCollectiveState state = wl_collective_advance(&lane->run, &action->op);
    action->op.where = lane->where;
    action->token = TOKEN(TOKEN_COLLECTIVE, lane->run.ticket);
    return state;
}

/* Asks the machine what goes around a new lane's collective. */
void wl_lane_wrap(WlProgram *program, guint32 number, guint32 rank, const WlOp *op);

/* The wrapping ends the call, so the lane is never over here. */
WlCollectiveState wl_lane_advance_wrapped(WlProgram *program, guint32 number, WlAction *action);

/* Ends an op of a lane that may be wrapped. Returns FALSE if that concerns only a kernel; else the
 * token may have become that of the whole call. */
gboolean wl_lane_end_op(WlProgram *program, Thread *thread, guint32 *token);
