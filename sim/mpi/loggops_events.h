/* The LogGOPS machine's events, and the lines in which they wait for a CPU or a NIC. */
#pragma once
#include "mpi/matching.h"

typedef enum { SEND, RECEIVE, CALC, SLEEP, ARRIVAL } Kind;

/* A put or get is a message to its target and one back, neither of which is matched. */
typedef enum { TWO_SIDED, OUTWARD, BACK, PROBE } Leg;

typedef struct {
    guint32 next, child; /* in a line's heap */
    guint32 thread;      /* whose CPU it needs */
    guint8 kind;         /* Kind */
    guint8 nic;
    guint8 leg; /* Leg */
    guint8 is_get : 1, leads : 1;
    guint64 order;
    WlTime due;  /* when its op was released, or its message arrived */
    WlPost post; /* of a calc, only the token, and the duration as `bytes` */
} Event;

/* Only the leader is in the agenda. The others are in a pairing heap, by order. */
typedef struct {
    guint32 leader;
    guint32 others;
} Line;

static inline guint32 meld(Event *events, guint32 a, guint32 b)
{
    if (!a || !b)
        return a | b;
    guint32 first = events[a].order < events[b].order ? a : b;
    guint32 second = a ^ b ^ first;
    events[second].next = events[first].child;
    events[first].child = second;
    return first;
}

/* Returns whether the event leads the line. One that it displaces stays in the agenda. */
static inline gboolean join_line(Event *events, Line *line, guint32 index)
{
    if (line->leader && events[line->leader].order < events[index].order) {
        events[index].child = 0;
        line->others = meld(events, line->others, index);
        return FALSE;
    }
    if (line->leader)
        events[line->leader].leads = FALSE;
    line->leader = index;
    events[index].leads = TRUE;
    return TRUE;
}

/* Takes the leader off, and returns the next one, or 0. */
static inline guint32 leave_line(Event *events, Line *line)
{
    events[line->leader].leads = FALSE;
    line->leader = line->others;
    if (!line->leader)
        return 0;
    events[line->leader].leads = TRUE;
    guint32 pairs = 0;
    for (guint32 one = events[line->leader].child, rest; one; one = rest) {
        guint32 other = events[one].next;
        rest = other ? events[other].next : 0;
        guint32 pair = meld(events, one, other);
        events[pair].next = pairs;
        pairs = pair;
    }
    line->others = 0;
    for (guint32 rest; pairs; pairs = rest) {
        rest = events[pairs].next;
        line->others = meld(events, line->others, pairs);
    }
    return line->leader;
}
