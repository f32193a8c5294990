/* Turns the action lines of a SimGrid time-independent trace into ops on a workload's tape. */
#pragma once
#include "base/lines.h"
#include "workload/workload.h"

typedef struct WlSimgridReader WlSimgridReader;

#define WL_SIMGRID_ALL_RANKS G_MAXUINT32

/* Borrows the workload, which has its ranks and an open tape. */
WlSimgridReader *wl_simgrid_reader_new(WlWorkload *workload);
void wl_simgrid_reader_free(WlSimgridReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSimgridReader, wl_simgrid_reader_free)

/* Reads one rank's file, or the one file of WL_SIMGRID_ALL_RANKS. */
gboolean wl_simgrid_read_file(WlSimgridReader *reader, WlLines *lines, guint32 rank,
                              GError **error);

/* Adds the warnings, and seals the tape. */
gboolean wl_simgrid_finish(WlSimgridReader *reader, GError **error);
