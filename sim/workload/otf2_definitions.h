/* What a replay needs of an OTF2 archive's global definitions. */
#pragma once
#include <otf2/otf2.h>

#include "workload/workload.h"

/* What a call means for the replay when it holds no record of a message or collective. */
typedef enum {
    WL_REGION_NOT_MPI,
    WL_REGION_LOCAL, /* its time is compute */
    WL_REGION_INIT,
    WL_REGION_FINALIZE,
    WL_REGION_WAIT, /* it had nothing to do, as with MPI_PROC_NULL, or a later call waits */
    WL_REGION_TEST,
    WL_REGION_SENDRECV, /* like WL_REGION_WAIT, but its send and receive run together */
    WL_REGION_UNKNOWN,  /* it communicates, and the trace does not say what */
} WlRegionKind;

typedef struct {
    WlRegionKind kind;
    guint8 send_flags;
    const char *name;
    guint32 function; /* in the profile */
} WlOtf2Region;

typedef struct {
    guint32 number; /* in the workload */
    gboolean is_self;
    gboolean global_ranks; /* events name its members by their ranks in the world */
} WlOtf2Communicator;

typedef struct {
    OTF2_LocationRef id;
    guint64 events;
    guint32 group;
} WlOtf2Location;

typedef struct {
    WlWorkload *workload;
    double picoseconds_per_tick;
    gboolean from_scorep;
    GHashTable *strings;
    GHashTable *regions;       /* WlOtf2Region */
    GHashTable *communicators; /* WlOtf2Communicator */
    GPtrArray *threads;        /* by rank, a GArray of WlOtf2Location; the main thread is first */
} WlOtf2Definitions;

/* Also makes the workload, with its ranks, communicators and placement. */
WlOtf2Definitions *wl_otf2_definitions_read(OTF2_Reader *reader, const char *anchor,
                                            GError **error);
void wl_otf2_definitions_free(WlOtf2Definitions *definitions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlOtf2Definitions, wl_otf2_definitions_free)
