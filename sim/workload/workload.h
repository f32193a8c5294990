/* A parallel program, ready to be simulated any number of times, on any threads.
 *
 * Each rank has one or more threads, each on a core of its own. Threads are numbered through the
 * job, rank by rank. A thread runs a stream of ops in order, or takes them from its rank's
 * dependency graph. */
#pragma once
#include "node/core.h"
#include "workload/op.h"
#include "workload/profile.h"

typedef struct WlTape WlTape;
typedef struct WlGraph WlGraph;

typedef struct {
    guint32 size;
    guint32 *members; /* ranks of the world; NULL for the world, and for each rank by itself */
} WlCommunicator;

typedef struct {
    guint64 ops;
    guint64 messages; /* the program's own point-to-point sends */
    guint64 bytes_sent;
    guint64 collectives;  /* calls, summed over ranks */
    guint64 skipped;      /* calls left out */
    WlTime recorded_time; /* -1 if the trace does not give it */
} WlTraceCounts;

/* Bit n of a set of patterns stands for the wildcards n: 1 is any tag, and 2 any source. */
enum { WL_ANY_TAG_BIT = 1, WL_ANY_SOURCE_BIT = 2 };

typedef struct {
    char *name;
    const char *format;
    guint32 ranks;
    guint32 threads;
    guint32 *first_thread;   /* by rank, and one more; NULL if each rank has one thread */
    guint32 *recorded_nodes; /* by rank; NULL if the trace does not say */
    WlTime
        *recorded_starts; /* by rank: the end of its MPI_Init after the first one's; may be NULL */
    guint8 nics;          /* one more than any op's `nic` */
    guint8 send_patterns, receive_patterns;
    gint32 first_reserved_tag; /* if not 0, "any tag" does not match this one or any above it */
    guint32 collectives_used;  /* a bit for each WlCollective */
    GArray *communicators;     /* WlCommunicator */
    GPtrArray *shared_counts;  /* arrays of WlBytes; row 0 is unused */
    GPtrArray *files;       /* what an op's `place` refers to: one for all threads, or one each */
    const char *place_name; /* "event"; NULL for lines */
    WlTraceCounts counts;
    /* If not 0, the ranks from this one on have work of their own, which they do whenever the
     * progress mode spares them from serving the others' requests. It counts as compute. */
    guint32 first_server;
    gboolean reads_one_sided; /* those requests are gets, so a server only waits to be dismissed */
    gboolean is_warm;         /* its buffers were registered before it began */
    gboolean is_cut;          /* the job was killed, so a rank ends where it gets stuck */
    gboolean has_device_buffers; /* the trace says so of some op */
    gboolean has_flops;          /* some compute is given as flops */
    gboolean has_device_flops;   /* and the trace says that it ran on an accelerator */
    guint64 timeless_nodes;      /* see wl_op_of_work() */
    gboolean offloads;           /* a pattern's kernels are set to run on one */
    WlProfile *profile;
    char *recorded_cpu; /* the processor's model name; NULL if the trace does not give it */
    GPtrArray *warnings;
    WlTape *tape;   /* a trace has either this */
    WlGraph *graph; /* or this; a benchmark has neither */

} WlWorkload;

/* One run's position in every thread's ops. */
typedef struct WlStream WlStream;
struct WlStream {
    gboolean (*next)(WlStream *stream, guint32 thread, WlOp *op); /* FALSE at the thread's end */
    void (*mark)(WlStream *stream, guint32 thread, gint32 tag, const WlCore *core);
    void (*free)(WlStream *stream);
    /* See wl_program_prefetch(). May be NULL. */
    void (*prefetch)(const WlStream *stream, guint32 thread, int depth);
};

WlWorkload *wl_workload_new(const char *name, const char *format, guint32 ranks);

/* A workload with another's ranks, threads, communicators, files and warnings, and no ops. */
WlWorkload *wl_workload_new_like(const WlWorkload *other);
void wl_workload_free(WlWorkload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlWorkload, wl_workload_free)

void wl_stream_free(WlStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlStream, wl_stream_free)

/* Takes `members`, and returns the communicator's number. */
guint32 wl_workload_add_communicator(WlWorkload *workload, guint32 size, guint32 *members);

/* Adds an op to the counts, and its wildcards to the patterns. */
void wl_workload_count(WlWorkload *workload, const WlOp *op);

/* Where an op came from, for messages: "app.txt:12". NULL for a benchmark's. */
char *wl_workload_locate(const WlWorkload *workload, guint32 thread, guint32 place);

static inline guint32 wl_workload_first_thread(const WlWorkload *workload, guint32 rank)
{
    return workload->first_thread ? workload->first_thread[rank] : rank;
}

static inline const WlCommunicator *wl_workload_communicator(const WlWorkload *workload,
                                                             guint32 index)
{
    return &g_array_index(workload->communicators, WlCommunicator, index);
}

/* Hands out one thread's request numbers, from 1, keeping them small. Zeroed, it has none out. */
typedef struct {
    guint32 highest;
    GArray *returned;
} WlRequestNumbers;

guint32 wl_request_take(WlRequestNumbers *numbers);
void wl_request_return(WlRequestNumbers *numbers, guint32 request);
void wl_request_return_all(WlRequestNumbers *numbers); /* and frees its memory */
