/* Runs one member's part of one collective call, as the ops of its algorithm's steps. */
#pragma once
#include "base/map.h"
#include "base/pool.h"
#include "mpi/coll/board.h"
#include "mpi/selection.h"
#include "system/placement.h"
#include "workload/workload.h"

/* Numbers each rank's calls on each communicator, so that a call's messages match only its own. */
typedef struct {
    const WlWorkload *workload;
    WlChooser *chooser;
    const WlSeat *seats; /* by rank; NULL if each has a node of its own */
    guint32 *on_world;   /* by rank */
    WlMap on_others;
    WlPool strands;
    GPtrArray *layouts;
    WlMap layout_numbers;   /* by communicator and leaders */
    const WlSystem *system; /* NULL unless accelerators run the collectives */
    GHashTable *rings;      /* by layout */
    GHashTable *boards;
} WlCollectiveCalls;

void wl_collective_calls_init(WlCollectiveCalls *calls, const WlWorkload *workload,
                              const WlSelection *selection, const WlSeat *seats, GArray *uses);
void wl_collective_calls_clear(WlCollectiveCalls *calls);

/* A strand's copies and reductions make a group beside those of its messages. */
enum { WL_GROUP_LOCAL = WL_MESSAGE_GROUPS, WL_GROUPS };

/* A sequence of steps. A stage's only one lies in its run; several are pooled, in a ring. */
typedef struct {
    guint32 next;
    guint32 owner;
    guint32 unfinished[WL_GROUPS];
    gboolean is_on_last_step;
    WlStep step; /* what is left of it */
    WlCursor cursor;
} WlStrand;

typedef struct WlStaging WlStaging;

typedef struct {
    gboolean starting; /* the caller clears it when the op given last has started */
    guint32 owner;     /* the caller's own number for the run */
    /* Of the op given last, and shared by the others of its strand and group. While a run of one
     * strand waits, it is that of the ops that it waits for. */
    guint32 ticket;

    guint32 pooled; /* the strand to be tried next, if the stage has several */
    gboolean has_stage;
    WlCollectiveCalls *calls;
    const guint32 *members;
    guint32 communicator;
    guint32 place;
    gint32 tag;
    guint8 collective, flags, footprint, sends_input;
    guint8 reduces, copies; /* whether it gives such ops */
    WlStrand only;
    WlCall call;        /* of the stage that is under way */
    WlStaging *staging; /* the calls that it is a stage of, the innermost first */
    WlBoard *board;
    WlBytes *own_counts;
} WlCollectiveRun;

typedef enum { WL_COLLECTIVE_HAS_OP, WL_COLLECTIVE_WAITS, WL_COLLECTIVE_IS_OVER } WlCollectiveState;

void wl_collective_begin(WlCollectiveRun *run, WlCollectiveCalls *calls, guint32 rank,
                         const WlOp *op);

/* The op is a send, a receive, a copy or a reduce. */
WlCollectiveState wl_collective_advance(WlCollectiveRun *run, WlOp *op);

/* Frees what a run that did not end still holds. */
void wl_collective_drop(WlCollectiveRun *run);

/* A ticket holds a group and the run's owner, or, with this bit, a group and a pooled strand. */
enum { WL_TICKET_POOLED = WL_GROUPS, WL_TICKET_STEP = 2 * WL_GROUPS };

static inline WlStrand *wl_collective_pooled(const WlCollectiveCalls *calls, guint32 index)
{
    return (WlStrand *)calls->strands.items + index;
}

static inline WlStrand *wl_collective_strand(WlCollectiveRun *run, guint32 ticket)
{
    return (ticket & WL_TICKET_POOLED) ? wl_collective_pooled(run->calls, ticket / WL_TICKET_STEP)
                                       : &run->only;
}

static inline guint32 wl_collective_owner(const WlCollectiveCalls *calls, guint32 ticket)
{
    guint32 index = ticket / WL_TICKET_STEP;
    return (ticket & WL_TICKET_POOLED) ? wl_collective_pooled(calls, index)->owner : index;
}

/* Says that an op has ended. */
static inline void wl_collective_end(WlCollectiveRun *run, guint32 ticket)
{
    wl_collective_strand(run, ticket)->unfinished[ticket % WL_GROUPS]--;
}
