/* What the parts of the DUMPI reader share while they turn one rank's records into ops.
 *
 * Every file is read twice. The survey learns what a record cannot tell: the other ranks' keys in
 * each MPI_Comm_split, and how each request ends. The compilation then writes the tape. */
#pragma once
#include "base/error.h"
#include "base/map.h"
#include "workload/dumpi_file.h"
#include "workload/omissions.h"
#include "workload/outcomes.h"

/* As a source. */
enum { WL_DUMPI_NEVER_ENDED = -3, WL_DUMPI_VOID = -2, WL_DUMPI_NO_STATUS = -1 };

typedef struct {
    gint32 source; /* in the communicator; WL_DUMPI_VOID if cancelled or from MPI_PROC_NULL */
    gint32 tag;    /* negative if unknown */
} WlDumpiOutcome;

typedef struct {
    guint64 sent_to, received;
    guint64 doubtful; /* receives from -1 with no status: a wildcard, or MPI_PROC_NULL */
    gboolean doubts_are_null;
} WlDumpiBalance;

typedef struct {
    const GPtrArray *files;
    WlOutcomes *outcomes; /* WlDumpiOutcome, of all ranks */
    WlMap families;       /* by parent's family, count of its children and colour */
    WlMap split_keys;     /* by family and rank */
    WlDumpiBalance *balances;

    WlWorkload *workload; /* NULL in the survey, as is what follows */
    WlOmissions *omissions;
    WlMap communicators;                       /* by parent, count of its children and colour */
    GArray *agreements;                        /* by communicator; see dumpi_communicators.c */
    guint32 self;                              /* MPI_COMM_SELF's number */
    WlTime longest_spin;                       /* the most time between polls that one rank loses */
    guint32 functions[WL_DUMPI_END_OF_STREAM]; /* by call: its number in the profile */
} WlDumpiTrace;

/* One rank's handle on a communicator. */
typedef struct {
    guint32 family; /* all that the survey can tell of which one it is */
    guint32 children, windows;
    guint32 number; /* in the workload */
    guint32 size, member;
    const guint32 *members;
    GArray *dimensions; /* gint32, if it is Cartesian */
    guint64 calls;      /* of collectives */
    guint64 digest;     /* of their kinds, roots and sizes */
} WlDumpiCommunicator;

typedef struct {
    WlDumpiTrace *trace;
    guint32 rank;
    const WlDumpiTables *tables;
    const WlDumpiRecord *record;
    GError *error; /* the first; it ends the reading after the record in hand */
    WlRequestNumbers numbers;
    GHashTable *communicators, *groups, *requests, *windows; /* by handle */
    GArray *type_sizes;                                      /* see dumpi_types.c */
} WlDumpiRank;

/* Sets the rank's error unless it has one, and yields FALSE. */
#define wl_dumpi_refuse(rank, ...) wl_refuse((rank)->error ? NULL : &(rank)->error, __VA_ARGS__)

#define WL_DUMPI_DAMAGED ", so the file is damaged or of another run; copy the trace again"

static inline gint64 wl_dumpi_value(const WlDumpiRank *rank, guint argument)
{
    return rank->record->arguments[argument].value;
}

static inline gint64 wl_dumpi_last_value(const WlDumpiRank *rank)
{
    return wl_dumpi_value(rank, rank->record->argument_count - 1);
}

static inline void *wl_dumpi_handle(gint64 value)
{
    return GUINT_TO_POINTER((guint)value);
}

/* dumpi_rank.c. The first surveys or compiles a file; the others do nothing in the survey. */
gboolean wl_dumpi_read_rank(WlDumpiTrace *trace, guint32 number, WlDumpiFile *file, GError **error);
void wl_dumpi_emit(WlDumpiRank *rank, WlOp op);
void wl_dumpi_wait(WlDumpiRank *rank, guint32 request); /* and takes its number back */
void wl_dumpi_omit(WlDumpiRank *rank, const char *reason);
void wl_dumpi_add_bytes(WlDumpiRank *rank, guint call, WlBytes bytes);

/* dumpi_types.c */
void wl_dumpi_define_type(WlDumpiRank *rank);
WlBytes wl_dumpi_bytes(WlDumpiRank *rank, gint64 count, gint64 type); /* 0 after an error */

/* dumpi_groups.c. A group is a GArray of guint32 ranks of the world; NULL if it is unknown. */
GHashTable *wl_dumpi_groups_new(void);
void wl_dumpi_define_group(WlDumpiRank *rank);
GArray *wl_dumpi_group(const WlDumpiRank *rank, gint64 handle);

/* dumpi_communicators.c */
void wl_dumpi_communicators_begin(WlDumpiRank *rank);
void wl_dumpi_communicators_end(WlDumpiRank *rank);
void wl_dumpi_define_communicator(WlDumpiRank *rank);
void wl_dumpi_check_query(WlDumpiRank *rank);
/* NULL if its members are unknown, in which case the call is counted as left out. */
WlDumpiCommunicator *wl_dumpi_communicator(WlDumpiRank *rank, gint64 handle);
/* A copy of a communicator, for one window's own traffic. */
WlDumpiCommunicator *wl_dumpi_communicator_for_window(WlDumpiRank *rank,
                                                      WlDumpiCommunicator *parent);
/* Checks that the members made the same collective calls, and frees it. */
void wl_dumpi_communicator_close(WlDumpiRank *rank, WlDumpiCommunicator *communicator);
/* Refuses a member that the communicator does not have. */
gint32 wl_dumpi_world_rank(WlDumpiRank *rank, const WlDumpiCommunicator *communicator,
                           gint64 member);
void wl_dumpi_emit_collective(WlDumpiRank *rank, WlDumpiCommunicator *communicator, WlOp op);
void wl_dumpi_imply(WlDumpiRank *rank, WlDumpiCommunicator *communicator, WlCollective collective,
                    WlBytes bytes);

/* dumpi_messages.c */
GHashTable *wl_dumpi_requests_new(void);
void wl_dumpi_read_message_call(WlDumpiRank *rank);

/* dumpi_collectives.c */
void wl_dumpi_read_collective(WlDumpiRank *rank);

/* dumpi_windows.c */
void wl_dumpi_read_window_call(WlDumpiRank *rank);
const WlDumpiCommunicator *wl_dumpi_window_communicator(const WlDumpiRank *rank, gint64 handle);
void wl_dumpi_windows_end(WlDumpiRank *rank);
