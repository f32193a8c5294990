/* MPI's collective operations, by the names that settings, benchmarks and messages use. */
#pragma once

typedef enum {
    WL_BARRIER,
    WL_BCAST,
    WL_REDUCE,
    WL_ALLREDUCE,
    WL_GATHER,
    WL_GATHERV,
    WL_SCATTER,
    WL_SCATTERV,
    WL_ALLGATHER,
    WL_ALLGATHERV,
    WL_ALLTOALL,
    WL_ALLTOALLV,
    WL_REDUCE_SCATTER,
    WL_SCAN,
    WL_EXSCAN,
    WL_COLLECTIVES,
} WlCollective;

static inline const char *wl_collective_name(WlCollective collective)
{
    static const char *const names[WL_COLLECTIVES] = {
        "barrier",  "bcast",     "reduce",         "allreduce", "gather",
        "gatherv",  "scatter",   "scatterv",       "allgather", "allgatherv",
        "alltoall", "alltoallv", "reduce_scatter", "scan",      "exscan",
    };
    return names[collective];
}
