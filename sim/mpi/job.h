/* One run of one workload, and the two kinds of machine that can make it. */
#pragma once
#include "mpi/selection.h"
#include "mpi/tally.h"
#include "network/network.h"
#include "system/placement.h"
#include "workload/workload.h"

/* Watches a run, for a timeline. */
typedef struct WlObserver WlObserver;
struct WlObserver {
    /* A thread has spent the time since the last such call on what is named, or waiting if that is
     * NULL. */
    void (*advance)(WlObserver *observer, guint32 thread, const char *name, const WlCore *core);
    void (*message)(WlObserver *observer, guint32 sender, WlTime sent, guint32 receiver,
                    WlTime received, WlBytes bytes);
};

typedef struct {
    const WlWorkload *workload;
    WlStream *stream; /* NULL if the workload is a graph */
    const WlSelection *selection;
    const WlLoad *load;
    guint64 seed;
    WlTally *tally;
    gint *progress; /* set atomically to the thousandths of a trace that are done; may be NULL */
    WlObserver *observer; /* may be NULL */
    const WlSeat *seats;  /* by rank, on a cluster */
} WlJob;

#define WL_MOST_JOBS WL_MOST_CLIENTS

/* Runs jobs together on a cluster's cores, NICs and network. If `carried` is not NULL, adds to it
 * the bytes that each of the cluster's resources carries. */
gboolean wl_jobs_run(const WlJob *jobs, guint32 count, WlCluster *cluster,
                     const WlNetworkModel *model, double *carried, GError **error);

/* Nanoseconds, nanoseconds a byte, and bytes. */
typedef struct {
    double L, o, g, G, O;
    WlBytes S;
} WlLoggops;

const WlSettingTable *wl_loggops_table(void);

/* Runs on an abstract machine, by LogGOPSim's rules. */
gboolean wl_job_run_loggops(const WlJob *job, const WlLoggops *parameters, GError **error);
