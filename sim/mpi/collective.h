/* Runs one member's part of one collective call, as the ops of its algorithm's steps.
 *
 *   collective.c        chooses the algorithm, and goes from stage to stage
 *   collective_steps.c  turns a stage's steps into ops
 *
 * A million members may be in one call, so a run holds only what differs between them. */
#pragma once
#include "base/map.h"
#include "base/pool.h"
#include "mpi/coll/board.h"
#include "mpi/selection.h"
#include "system/placement.h"
#include "workload/workload.h"

/* A tag holds the collective, the call's number and, from this bit on, the channel. */
#define WL_CHANNEL_SHIFT 25

/* Numbers each rank's calls on each communicator, so that a call's messages match only its own. */
typedef struct {
    const WlWorkload *workload;
    WlChooser *chooser;
    const WlSeat *seats; /* by rank; NULL if each has a node of its own */
    guint32 *on_world;   /* by rank */
    WlMap on_others;
    WlPool shared, stagings, strands;
    WlMap shared_numbers; /* by a digest */
    guint32 last_shared;
    WlStep step; /* the latest that an algorithm gave */
    GPtrArray *layouts;
    WlMap layout_numbers;   /* by communicator and leaders */
    const WlSystem *system; /* NULL unless accelerators run the collectives */
    GHashTable *rings;      /* by layout */
    GHashTable *boards;
    guint32 *running; /* calls, by rank; NULL unless they may send trains */
    WlMap trains;     /* by call: twice the members yet to begin it, plus 1 if it sends them */
    gboolean is_full; /* of WL_MOST_STRANDS: each stage that begins then waits for ever */
} WlCollectiveCalls;

void wl_collective_calls_init(WlCollectiveCalls *calls, const WlWorkload *workload,
                              const WlSelection *selection, const WlSeat *seats, GArray *uses);
void wl_collective_calls_clear(WlCollectiveCalls *calls);

/* The call that an op with no `counts` would make, with its algorithm; that is NULL if it would
 * send nothing. Nothing is counted. */
WlCall wl_collective_foresee(WlCollectiveCalls *calls, const WlOp *op);

/* A call or a stage, for all the runs that differ only in their `member`. */
typedef struct {
    guint32 holders;
    guint32 communicator;
    const guint32 *members;
    WlCall call;
    WlBoard *board;      /* this and the next only in the outermost call */
    WlBytes *own_counts; /* to be freed */
} WlSharedCall;

/* A strand's copies and reductions make a group beside those of its messages. */
enum { WL_GROUP_LOCAL = WL_MESSAGE_GROUPS, WL_GROUPS };

/* A sequence of steps, with what is left of the present one. */
typedef struct {
    WlCursor cursor;
    WlBytes bytes, reduced;
    gint32 from, to;
    guint32 slack;
    guint32 unfinished[WL_MESSAGE_GROUPS];
    guint8 flags, channel, nic, framing;
    guint8 spared, receive_group, send_group;
    guint8 is_working : 1, is_on_last_step : 1;
} WlStrand;

typedef struct WlBundle WlBundle;

/* One of a stage's several strands. */
typedef struct {
    guint32 owner;
    WlStrand strand;
} WlPooledStrand;

typedef struct {
    WlCollectiveCalls *calls;
    guint32 owner; /* the caller's own number for the run */
    /* Of the op given last, and shared by the others of its strand and group. While a run of one
     * strand waits, it is that of the ops that it waits for. */
    guint32 ticket;
    guint32 shared;  /* the stage that is under way; 0 if there is none */
    guint32 member;  /* in that */
    guint32 staging; /* the innermost of the calls that it is a stage of */
    guint32 place;
    gint32 tag;
    guint8 starting; /* the caller clears it when the op given last has started */
    guint8 collective, footprint;
    guint8 is_implied : 1, sends_input : 1, is_bundled : 1;
    guint8 reduces : 1, copies : 1; /* whether it gives such ops */
    union {
        WlStrand only;
        WlBundle *bundle;
    };
} WlCollectiveRun;

typedef enum { WL_COLLECTIVE_HAS_OP, WL_COLLECTIVE_WAITS, WL_COLLECTIVE_IS_OVER } WlCollectiveState;

void wl_collective_begin(WlCollectiveRun *run, WlCollectiveCalls *calls, guint32 rank,
                         const WlOp *op);

/* The op is a send, a receive, a copy or a reduce. */
WlCollectiveState wl_collective_advance(WlCollectiveRun *run, WlOp *op);

/* Frees what a run that did not end still holds. */
void wl_collective_drop(WlCollectiveRun *run);

/* The stage that is under way, until another run is asked. */
static inline WlSharedCall *wl_collective_stage(const WlCollectiveRun *run)
{
    WlSharedCall *shared = (WlSharedCall *)run->calls->shared.items + run->shared;
    shared->call.member = run->member;
    return shared;
}

/* A ticket holds a group and the run's owner, or, with this bit, a group and a pooled strand. */
enum { WL_TICKET_POOLED = WL_GROUPS, WL_TICKET_STEP = 2 * WL_GROUPS };

/* Owners and pooled strands are numbered below this. */
#define WL_MOST_STRANDS (1U << 26)

static inline WlPooledStrand *wl_collective_pooled(const WlCollectiveCalls *calls, guint32 index)
{
    return (WlPooledStrand *)calls->strands.items + index;
}

static inline guint32 wl_collective_owner(const WlCollectiveCalls *calls, guint32 ticket)
{
    guint32 index = ticket / WL_TICKET_STEP;
    return (ticket & WL_TICKET_POOLED) ? wl_collective_pooled(calls, index)->owner : index;
}

/* Returns a pooled strand, which the run will look at again. */
WlStrand *wl_collective_rouse(WlCollectiveRun *run, guint32 ticket);

/* Says that an op has ended. */
static inline void wl_collective_end(WlCollectiveRun *run, guint32 ticket)
{
    WlStrand *strand = (ticket & WL_TICKET_POOLED) ? wl_collective_rouse(run, ticket) : &run->only;
    if (ticket % WL_GROUPS == WL_GROUP_LOCAL)
        strand->is_working = FALSE;
    else
        strand->unfinished[ticket % WL_GROUPS]--;
}

/* For a run that waits for messages: ends all those of one such group, and returns the group. */
guint32 wl_collective_end_awaited(WlCollectiveRun *run);

/* Between the two files: */

void wl_collective_start_strands(WlCollectiveRun *run);
void wl_collective_end_strands(WlCollectiveRun *run);

/* Ends the stage that is under way. Returns FALSE if it was the last. */
gboolean wl_collective_next_stage(WlCollectiveRun *run);
