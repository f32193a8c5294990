/* What the parts of the recording's reader share while they compile one rank to the tape. */
#pragma once
#include "base/error.h"
#include "base/map.h"
#include "workload/omissions.h"
#include "workload/outcomes.h"
#include "workload/recording_file.h"
#include "workload/workload.h"

/* The whole trace. The times are sums over ranks, in picoseconds. */
typedef struct {
    WlWorkload *workload;
    GHashTable *families; /* see recording_communicators.c */
    WlOmissions *skipped;
    double elapsed, compute, preempted;
    double spun;         /* between polls, and taken as waiting */
    double worked;       /* between polls that ended in success, and taken as compute */
    double polled;       /* in fruitless polls that are not replayed, nor part of a wait */
    guint64 overlapping; /* calls */
    guint64 device_transfers;
    guint32 cut_ranks;
    WlTime earliest_cut;
} WlRecording;

/* A communicator or window, as this rank knows it. */
typedef struct {
    guint32 number; /* in the workload */
    guint32 member;
    guint32 first_peer, peers; /* the members that it names: of an intercommunicator, one side */
    guint32 side_channel;      /* see wl_rank_side_channel(); 0 until needed */
    GArray *unflushed;         /* of a window; see recording_windows.c */
    GArray *origins, *targets; /* ranks of the world, in a window's epochs */
} WlRankCommunicator;

/* How a nonblocking send or receive ended. */
typedef struct {
    guint64 kind; /* WL_RECORD_DONE, WL_RECORD_CANCELLED or WL_RECORD_FREED; 0 if it never ended */
    guint64 peer, tag, bytes; /* of a receive that is done, as in its record */
} WlRecordedOutcome;

/* A run of fruitless polls, which is held until it is known what ended it. */
typedef struct {
    guint64 calls, work_gaps;
    WlTime work, tight, preempted, inside;
    guint32 place;
} WlHeldPolls;

typedef struct {
    WlRecording *recording;
    WlWorkload *workload;
    guint32 rank;
    guint32 place;
    WlOutcomes *outcomes; /* WlRecordedOutcome */
    gboolean has_end;     /* it reached MPI_Finalize */

    WlTime clock; /* as recorded, from the end of MPI_Init */
    WlHeldPolls polls;
    GHashTable *functions; /* the trace's numbers to the profile's */
    guint32 function;      /* of the call in hand, in the profile; 0 before the first */
    gboolean is_on_device; /* the buffer of the record in hand */
    gboolean is_skipped;   /* the call in hand */

    GHashTable *communicators; /* id to WlRankCommunicator */
    WlRequestNumbers numbers;
    WlMap requests;        /* id to the first of its numbers on the tape, or 0 */
    GArray *next_numbers;  /* by number: the same request's next, or 0 */
    WlMap window_requests; /* id to window id */
    GQueue freed;          /* numbers that the program will never wait for */
} WlRecordedRank;

/* recording_rank.c */
gboolean wl_recording_compile_rank(WlRecording *recording, guint32 number, WlRecordingFile *file,
                                   GError **error);
void wl_rank_emit(WlRecordedRank *rank, WlOp op);
void wl_rank_wait(WlRecordedRank *rank, guint32 number);
void wl_rank_add_bytes(WlRecordedRank *rank, WlBytes bytes); /* to the call in hand's profile */
void wl_rank_skip(WlRecordedRank *rank, const char *what);
gboolean wl_rank_take_bytes(guint64 field, WlBytes *bytes, GError **error);

/* recording_outcomes.c. Reads the whole file to fill `outcomes` and `has_end`, and rewinds it. */
gboolean wl_rank_collect_outcomes(WlRecordedRank *rank, WlRecordingFile *file, GError **error);

/* recording_time.c */
gboolean wl_rank_take_call(WlRecordedRank *rank, const WlRecord *record, GError **error);
gboolean wl_rank_take_polls(WlRecordedRank *rank, const WlRecord *record, GError **error);
gboolean wl_rank_take_end(WlRecordedRank *rank, const WlRecord *record, GError **error);
void wl_rank_release_polls(WlRecordedRank *rank, gboolean succeeded);

/* recording_communicators.c */
GHashTable *wl_recording_new_families(void);
GHashTable *wl_rank_new_communicators(const WlRecordedRank *rank);
gboolean wl_rank_take_communicator(WlRecordedRank *rank, const WlRecord *record, GError **error);
WlRankCommunicator *wl_rank_communicator(const WlRecordedRank *rank, guint64 id, GError **error);

/* The rank of the world that a record's field names. */
gboolean wl_rank_peer(const WlRecordedRank *rank, const WlRankCommunicator *communicator,
                      guint64 field, gint32 *peer, GError **error);

/* A communicator of the same members, whose messages the program's own cannot match. */
guint32 wl_rank_side_channel(WlRecordedRank *rank, WlRankCommunicator *communicator);

/* recording_messages.c */
gboolean wl_rank_take_message(WlRecordedRank *rank, const WlRecord *record, GError **error);
gboolean wl_rank_take_collective(WlRecordedRank *rank, const WlRecord *record, GError **error);
gboolean wl_rank_take_neighbours(WlRecordedRank *rank, const WlRecord *record, GError **error);
gboolean wl_rank_take_ending(WlRecordedRank *rank, const WlRecord *record, GError **error);

/* recording_windows.c */
gboolean wl_rank_take_access(WlRecordedRank *rank, const WlRecord *record, GError **error);
gboolean wl_rank_take_epoch(WlRecordedRank *rank, const WlRecord *record, GError **error);

/* Ends a request if it is a put's or a get's, and says whether it is. */
gboolean wl_rank_end_access(WlRecordedRank *rank, guint64 id, gboolean waits);
