/* What the files of the crowd share. Flows and their hops lie in flat arrays, in order of arrival,
 * and what a sweep reads is kept apart from the rest. A link is a resource that the crowd has used;
 * links are numbered in order of first use. A link's capacity is 1, as hops are weighed in time. */
#pragma once
#include "base/pool.h"
#include "resource/crowd.h"

typedef struct {
    guint32 link;
    float time; /* the link's picoseconds for each of the flow's bytes */
} WlCrowdHop;

/* Rates are bytes a picosecond. */
typedef struct {
    guint16 length;
    guint16 bottleneck; /* the hop whose level holds it back; `length` if none does */
    float rate;
    float most;  /* its rate if it were alone; 0 once it has ended */
    float later; /* the picoseconds of this step that passed before its message began */
} WlCrowdRate;

typedef struct {
    double left; /* bytes, when this step or its message began */
    WlTime due;
    guint32 first_hop;
    guint32 owner;
    double size; /* of the message that it is moving */
} WlCrowdFlow;

/* What a sweep finds at a link. */
typedef struct {
    double load;
    float held; /* the time a byte of the flows that its level holds back */
    float top;  /* the highest rate */
} WlCrowdSums;

typedef struct {
    double weight; /* the time a byte of all its flows */
    double spent;  /* the picoseconds of this step that are used, or were idle; may be negative */
    guint32 flows;
    guint32 resource;
} WlCrowdLink;

struct WlCrowd {
    WlSolverSetup setup;
    double lag;
    WlEventKind due_event, step_event;

    WlCrowdRate *rates;
    WlCrowdFlow *flows;
    guint32 flow_count, flow_room; /* with those that have ended */
    guint32 running;
    guint32 first_new; /* of those that have no rate yet */
    WlCrowdHop *hops;
    guint32 hop_count, hop_room;

    guint32 *link_of; /* by resource; 0 for none */
    WlCrowdLink *links;
    WlCrowdSums *sums;
    float *levels; /* the highest rate that a link allows */
    guint32 link_count, link_room;

    WlTime step_start, step_end;
    guint32 changes, most_changes; /* starts and ends in this step */
    WlIndexList soon;              /* flows that may end in the next */
};

static inline double wl_crowd_into_step(const WlCrowd *crowd)
{
    return (double)(wl_engine_now(crowd->setup.engine) - crowd->step_start);
}

/* A message that ends after this step has no event yet. */
static inline void wl_crowd_schedule(WlCrowd *crowd, guint32 index, double wait)
{
    WlTime due = wl_time_add(wl_engine_now(crowd->setup.engine), wl_time_round(wait));
    crowd->flows[index].due = due;
    if (due <= crowd->step_end)
        wl_engine_schedule(crowd->setup.engine, due, crowd->due_event, index);
}

/* Gives new flows the rates that their links' sums suggest. */
void wl_crowd_estimate(WlCrowd *crowd);

/* Finds the rates at which the running flows share what their links had left in the step so far,
 * which is `step` picoseconds. With a step of 0, finds those at which they share whole links. */
void wl_crowd_solve(WlCrowd *crowd, double step);

/* Moves the levels towards those that fill a step of that length, given the links' sums. Returns by
 * how much the bottlenecks were too full or too empty, on average. */
double wl_crowd_adjust(WlCrowd *crowd, double step);
