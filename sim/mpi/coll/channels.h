/* The order in which a channel visits the members: node by node, and inside each node from a member
 * that differs with the channel, so that the channels enter and leave by different NICs. Among
 * accelerators it is the order of one of rings.h's rings. */
#pragma once
#include "mpi/coll/steps.h"

#define WL_CHANNELS_PER_RING 2
#define WL_NVLS_CHANNELS 16

typedef struct {
    guint32 start, count; /* of its members, in the order */
} WlNodeRun;

/* Whether a ring passes members' blocks, and not pieces of one vector. */
static inline gboolean wl_has_blocks(const WlCall *call)
{
    return call->collective == WL_ALLGATHER || call->collective == WL_ALLGATHERV ||
           call->collective == WL_REDUCE_SCATTER;
}

static inline guint32 wl_node_count(const WlCall *call)
{
    return call->layout ? call->layout->groups : call->size;
}

static inline guint32 wl_node_of(const WlCall *call, guint32 member)
{
    return call->layout ? call->layout->group[member] : member;
}

static inline WlNodeRun wl_node_run(const WlCall *call, guint32 node)
{
    if (!call->layout)
        return (WlNodeRun){node, 1};
    const guint32 *bounds = &call->layout->bounds[node];
    return (WlNodeRun){bounds[0], bounds[1] - bounds[0]};
}

/* How a channel goes through each node. */
typedef struct {
    guint32 ring;        /* of the call's, if it has any */
    guint32 shift;       /* otherwise: the member that it starts from, counting round */
    gboolean alternates; /* it goes backwards through every second node */
} WlCourse;

/* A ring that leaves a node by another NIC than it came in by enters the next one by that NIC, so
 * that it stays on a rail between nodes. */
static inline WlCourse wl_ring_course(const WlCall *call, guint32 channel)
{
    return call->rings ? (WlCourse){channel % call->rings->count, 0, TRUE}
                       : (WlCourse){0, channel + 1, FALSE};
}

/* Two channels in a row make a pair of trees, which share a ring's NIC. */
static inline WlCourse wl_tree_course(const WlCall *call, guint32 channel)
{
    return call->rings ? (WlCourse){channel / 2 % call->rings->count, 0, FALSE}
                       : (WlCourse){0, channel, FALSE};
}

static inline guint32 wl_turned(WlCourse course, guint32 node, WlNodeRun run, guint32 position)
{
    return course.alternates && node % 2 ? 2 * run.start + run.count - 1 - position : position;
}

static inline guint32 wl_course_position(const WlCall *call, WlCourse course, guint32 member)
{
    if (!call->layout)
        return member;
    guint32 node = call->layout->group[member];
    WlNodeRun run = wl_node_run(call, node);
    if (call->rings)
        return wl_turned(course, node, run, call->rings->each[course.ring].position[member]);
    guint32 inside = call->layout->position[member] - run.start;
    return run.start + (inside + run.count - course.shift % run.count) % run.count;
}

static inline gint32 wl_course_member(const WlCall *call, WlCourse course, guint32 position)
{
    if (!call->layout)
        return (gint32)position;
    guint32 node = call->layout->group[call->layout->order[position]];
    WlNodeRun run = wl_node_run(call, node);
    if (call->rings)
        return (gint32)call->rings->each[course.ring].order[wl_turned(course, node, run, position)];
    return (gint32)
        call->layout->order[run.start + (position - run.start + course.shift) % run.count];
}
