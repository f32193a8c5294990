/* One run of one workload, and the two kinds of machine that can make it. */
#pragma once
#include "mpi/observer.h"
#include "mpi/selection.h"
#include "mpi/tally.h"
#include "network/network.h"
#include "system/placement.h"
#include "workload/folding.h"

/* Traffic that is no job's. It adds itself to the network as a client. */
typedef struct WlBackground WlBackground;
struct WlBackground {
    void (*start)(WlBackground *self, WlEngine *engine, WlNetwork *network, WlCluster *cluster);
    /* Every job has ended or is stuck, so it must begin nothing more. */
    void (*stop)(WlBackground *self);
};

typedef struct {
    const WlWorkload *workload;
    WlStream *stream; /* NULL if the workload is a graph */
    const WlSelection *selection;
    const WlLoad *load;
    guint64 seed;
    WlTally *tally;
    gint *progress; /* set atomically to the thousandths of a trace that are done; may be NULL */
    WlObserver *observer;         /* may be NULL */
    const WlSeat *seats;          /* by rank, on a cluster */
    WlBackground *background;     /* may be NULL */
    gboolean is_neighbour;        /* its transfers count as a load's, in traffic class 0 */
    gboolean omits_critical_path; /* to save memory; the tally's then means nothing */
    WlUsage *usage;               /* of the first job: takes all the run's traffic; may be NULL */
    const WlFolding *folding;     /* NULL if every rank is to run */
} WlJob;

/* The ranks on its fullest node. */
guint32 wl_job_ppn(const WlJob *job);

/* Whether a rank, or any rank, has buffers or compute on an accelerator. */
gboolean wl_rank_uses_accelerator(const WlWorkload *workload, const WlSystem *system, guint32 rank);
gboolean wl_job_uses_accelerators(const WlWorkload *workload, const WlSystem *system);

/* The longest cycle in which the job's load, its progress mode or its own threads take its cores; 0
 * if nothing does. `system` is NULL for the abstract machine. */
WlTime wl_job_period(const WlJob *job, const WlSystem *system);

#define WL_MOST_JOBS 16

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
