/* Turns one OTF2 location's events into one thread's ops. */
#pragma once
#include "workload/omissions.h"
#include "workload/otf2_definitions.h"
#include "workload/otf2_sizes.h"

/* What the threads of an archive share while they are read. */
typedef struct {
    OTF2_Reader *reader;
    WlOtf2Definitions *definitions;
    WlOtf2Sizes sizes;
    WlOmissions *skipped;
    WlTime unmeasured; /* the most time for which a rank's measurement was off */
} WlOtf2Archive;

/* What the threads of one rank share. A team is an OpenMP parallel region. */
typedef struct {
    guint32 rank;
    OTF2_TimeStamp start; /* the end of MPI_Init; set by reading the main thread */
    GArray *forks;        /* OTF2_TimeStamp; filled by reading the main thread */
    GPtrArray *team_ends; /* for each other thread that calls MPI, a GArray of OTF2_TimeStamp */
} WlOtf2Rank;

/* Reads a thread other than the main one. If it calls MPI, adds its team_ends to the rank's. */
gboolean wl_otf2_survey_thread(WlOtf2Archive *archive, WlOtf2Rank *rank,
                               const WlOtf2Location *location, GError **error);

/* Reads a thread onto the tape: first the main one, and then those that call MPI. */
gboolean wl_otf2_read_thread(WlOtf2Archive *archive, WlOtf2Rank *rank,
                             const WlOtf2Location *location, guint32 number, GError **error);
