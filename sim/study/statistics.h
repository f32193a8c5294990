/* What a trace holds, without simulating it. */
#pragma once
#include "mpi/tally.h"
#include "workload/workload.h"

typedef struct {
    const WlWorkload *trace;
    WlTally
        *messages;   /* the program's own sends: only its `pairs`, sorted, and `sizes` are filled */
    double *compute; /* by rank, in picoseconds; a flop counts as a nanosecond */
    double *in_mpi;  /* by rank: recorded time in MPI calls; 0 without times */
    gboolean counts_flops;
} WlStatistics;

/* Borrows the trace. If its reader named no calls, adds them to its profile from its ops. */
WlStatistics *wl_statistics_new(WlWorkload *trace);
void wl_statistics_free(WlStatistics *statistics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlStatistics, wl_statistics_free)

/* A function's totals for each rank; NULL if the trace never calls it. */
const WlCallTotals *wl_statistics_function(const WlStatistics *statistics, const char *name);
