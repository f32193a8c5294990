/* One run of one workload, and the two kinds of machine that can make it. */
#pragma once
#include "mpi/selection.h"
#include "mpi/tally.h"
#include "network/network.h"
#include "system/placement.h"
#include "workload/workload.h"

typedef struct {
    const WlWorkload *workload;
    WlStream *stream; /* NULL if the workload is a graph */
    const WlSelection *selection;
    const WlLoad *load;
    guint64 seed;
    WlTally *tally;
    gint *progress; /* set atomically to the thousandths of a trace that are done; may be NULL */
} WlJob;

/* Runs on a cluster's cores, NICs and network. */
gboolean wl_job_run(const WlJob *job, WlCluster *cluster, const WlPlacement *placement,
                    const WlNetworkModel *model, GError **error);

/* Nanoseconds, nanoseconds a byte, and bytes. */
typedef struct {
    double L, o, g, G, O;
    WlBytes S;
} WlLoggops;

const WlSettingTable *wl_loggops_table(void);

/* Runs on an abstract machine, by LogGOPSim's rules. */
gboolean wl_job_run_loggops(const WlJob *job, const WlLoggops *parameters, GError **error);
