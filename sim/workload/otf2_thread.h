/* What the parts of the OTF2 reader share while they turn one location's events into ops. */
#pragma once
#include "workload/otf2_events.h"

typedef struct {
    WlOtf2Archive *archive;
    WlOtf2Rank *rank;
    WlWorkload *workload;
    guint32 thread;
    gboolean is_main;
    GError *error;

    gboolean begun, ended;
    OTF2_TimeStamp counted; /* time up to here is on the tape, or left out */
    OTF2_TimeStamp latest;
    guint32 position;
    gboolean paused; /* measurement is off, or the thread is between teams */
    WlTime unmeasured;
    guint32 team_depth;

    const WlOtf2Region *call; /* the outermost MPI call that is open */
    guint32 call_depth;
    OTF2_TimeStamp call_start;
    gboolean call_has_records;
    guint64 call_bytes;
    guint32 sendrecv_request;

    GArray *held;        /* WlOp */
    guint32 held_next;   /* the first that is not yet on the tape */
    guint32 held_before; /* how many ops came before held[0] */
    WlRequestNumbers numbers;
    WlMap requests;   /* OTF2's id to ours */
    WlMap unresolved; /* OTF2's id to the op's number */
    WlMap members;    /* communicator to this rank's place in it, plus 1 */
} WlOtf2Thread;

#define WL_OTF2_EVENT                                                                              \
    G_GNUC_UNUSED OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *data,   \
        G_GNUC_UNUSED OTF2_AttributeList *attributes

/* otf2_events.c */

/* Frees the callbacks. A callback that fails leaves its error in *fault. */
gboolean wl_otf2_read_events(const WlOtf2Archive *archive, const WlOtf2Location *location,
                             OTF2_EvtReaderCallbacks *calls, void *data, GError **fault);

/* Each callback begins with this, which gives it its thread. */
WlOtf2Thread *wl_otf2_at_event(void *data, OTF2_TimeStamp time, uint64_t position);
void wl_otf2_compute_until(WlOtf2Thread *thread, OTF2_TimeStamp time);

/* otf2_messages.c */
void wl_otf2_listen_to_messages(OTF2_EvtReaderCallbacks *calls);
void wl_otf2_emit(WlOtf2Thread *thread, WlOp op);
void wl_otf2_wait_for(WlOtf2Thread *thread, guint32 request); /* and takes its number back */

/* At the thread's end: leaves out, or refuses, the requests that never completed. */
void wl_otf2_end_requests(WlOtf2Thread *thread, const char *file);

/* otf2_teams.c */
void wl_otf2_listen_to_teams(OTF2_EvtReaderCallbacks *calls);
