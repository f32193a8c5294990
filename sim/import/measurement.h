/* What real machines measured: benchmarks' own output, our CSV and the files of `wirelag measure`,
 * as points that a simulated benchmark can answer. docs/guides/calibration.md lists the dialects.
 */
#pragma once
#include "base/units.h"

/* Which of a simulated benchmark's times answers a point. */
typedef enum {
    WL_STATISTIC_MEAN, /* over ranks */
    WL_STATISTIC_MAX,  /* the slowest rank's */
    WL_STATISTIC_SPAN, /* the time over which `bench` counts its bandwidth */
} WlStatistic;

typedef enum {
    WL_POINT_INSIDE_NODE = 1 << 0,   /* said to span nodes, but plainly ran in one; `nodes` is 1 */
    WL_POINT_ASSUMED_JOB = 1 << 1,   /* nothing gave the job's size, so it is the usual one */
    WL_POINT_SENDS_NOTHING = 1 << 2, /* a collective of 0 bytes, which says nothing of a network */
} WlPointFlag;

/* Text is interned, so it lasts, and equal text has one address. NULL is "not said". */
typedef struct {
    const char *benchmark; /* as `bench` names it */
    const char *test;      /* as its own tool does: osu_bw, PingPong, all_reduce_perf */
    const char *suite;     /* for --suite */
    const char *library;   /* "nccl-2" or "verbs" where the tool runs on no MPI */
    const char *memory;    /* for --memory */
    const char *algorithm; /* that was forced */
    const char *mapping;   /* of consecutive ranks: "core", "socket", or "node" for cyclic */
    const char *load;      /* for --load */
    const char *mpi, *progress, *path; /* of the machine, from a CSV's columns */
    const char *settings; /* lines of KEY=VALUE that the run needs, such as bench.window=1 */
    guint32 nodes, ppn;
    guint32 ranks; /* at most nodes * ppn */
    WlBytes bytes; /* as --sizes counts them under that suite */
    WlStatistic statistic;
    guint32 victims; /* of gpcnet: 1 + a WlVictimTest alone, and then the same under congestion */

    /* Of one operation, in picoseconds, as `bench` counts one: half of a ping-pong, or one message
     * of a window. A bandwidth is turned into this too. It is above 0, and the repeats' median. */
    double time;
    double
        counted_bytes; /* if the file gave a bandwidth, that is these bytes over `time`; else 0 */
    double rounding;   /* half of the last printed digit, over the value */
    double spread;     /* 1.4826 median absolute deviations, over the median; 0 for one run */
    guint32 repeats;
    guint32 first_sample; /* its repeats follow each other in `samples` */
    guint32 series;       /* from 0, shared by the points that differ only in size */
    guint32 flags;        /* WlPointFlag */

    const char *file;   /* of its first repeat */
    const char *digest; /* of that file's text */
    guint32 line;
} WlPoint;

/* A figure of the machine that a tool measured by itself, and not as a benchmark's time. */
typedef enum {
    WL_DIRECT_SEND_OVERHEAD,    /* ps in MPI_Isend, for `bytes` */
    WL_DIRECT_RECEIVE_OVERHEAD, /* ps in MPI_Recv of a message that has arrived */
    WL_DIRECT_GAP,              /* ps between the messages of a long stream */
    WL_DIRECT_EAGER_LIMIT,    /* the most bytes that MPI_Send sends before the receive is posted */
    WL_DIRECT_COPY_RATE,      /* bytes a second of one core's memcpy() of `bytes` */
    WL_DIRECT_REDUCE_RATE,    /* the same for MPI_Reduce_local of floats */
    WL_DIRECT_NOISE_PERIOD,   /* mean ps between the interruptions of a busy core */
    WL_DIRECT_NOISE_DURATION, /* their mean length */
    WL_DIRECT_PEER_RATE,      /* bytes a second from one accelerator to another */
    WL_DIRECT_PEER_LATENCY,   /* ps for the same */
    WL_DIRECT_KINDS,
} WlDirectKind;

typedef struct {
    WlDirectKind kind;
    guint32 nodes; /* 1 inside a node, 2 between two */
    WlBytes bytes; /* 0 where no size applies */
    double value;
    const char *file;
    guint32 line;
} WlDirect;

typedef struct {
    GArray *points;      /* WlPoint: series in the order first met, and each by size */
    GArray *samples;     /* WlPoint: the single runs behind them */
    GArray *directs;     /* WlDirect */
    GPtrArray *warnings; /* what was assumed, flagged or left out */
    guint skipped;       /* rows left out */
} WlMeasurements;

/* Reads files, given as PATH or PATH@WORD,... where a word is a job's size (16x32 is 16 nodes of 32
 * ranks) or a benchmark to keep. Relative paths start beside the file `beside`, which may be NULL.
 * A file that gives no point and no direct figure is refused. */
WlMeasurements *wl_measurements_read(const char *const *names, const char *beside, GError **error);
void wl_measurements_free(WlMeasurements *measurements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlMeasurements, wl_measurements_free)

/* Whether two points differ in nothing that a simulation depends on but their size. */
gboolean wl_points_share_series(const WlPoint *a, const WlPoint *b);

/* The median of the direct figures of a kind, on that many nodes (0: any), at the size that is
 * nearest to `bytes`. NAN if there is none. */
double wl_measurements_direct(const WlMeasurements *measurements, WlDirectKind kind, guint32 nodes,
                              WlBytes bytes);
