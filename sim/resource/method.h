/* What the solver's three methods share. Each holds some of the flows, and a resource's flows are
 * all with one method, so that none need know of another. */
#pragma once
#include "resource/solver.h"

#define WL_OVERLOAD 1e-9    /* the fraction by which an exact method may overfill a resource */
#define WL_NEGLIGIBLE 1e-13 /* a change of rate, as a fraction, that is only rounding */
#define WL_NOT_DUE (-1)

typedef struct {
    WlEngine *engine;
    WlEventKind settle_event; /* to defer when there are changes to settle */
    WlDrained drained;
    void *context;
    const double *costs;
    guint32 resources;
} WlSolverSetup;

/* A flow as it is given to a method, which copies it. */
typedef struct {
    const WlHop *hops;
    guint32 length;
    guint32 owner;
    double left, size; /* bytes, of the message that it is moving */
} WlNewFlow;

/* Takes a flow that a method gives up. */
typedef void (*WlTakeFlow)(void *context, const WlNewFlow *flow);
