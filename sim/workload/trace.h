/* Finds a trace from a path, tells its format, and reads it.
 *
 * A new format is one file that defines a WlTraceFormat, and one row in trace.c. */
#pragma once
#include "base/lines.h"
#include "workload/workload.h"

/* What a file's name and first bytes are enough to tell. */
typedef struct {
    const char *path;
    const guint8 *bytes; /* the first few hundred */
    gsize length;
    const guint8 *content; /* the same, decompressed if the file is gzip or zstd */
    gsize content_length;
    const char *line; /* its first line that is not blank or a comment; "" if it is not text */
} WlTraceSample;

typedef enum {
    WL_TRACE_FOREIGN,
    WL_TRACE_PIECE, /* one rank's file, or a file that may be one */
    WL_TRACE_WHOLE, /* an anchor, an index or a whole trace */
} WlTraceRole;

typedef struct {
    const char *name;
    WlTraceRole (*recognise)(const WlTraceSample *sample);
    WlWorkload *(*read)(const char *path, GError **error); /* from a whole or any piece */
} WlTraceFormat;

extern const WlTraceFormat wl_otf2_format, wl_goal_format, wl_simgrid_format, wl_recording_format,
    wl_dumpi_format, wl_chakra_format;

/* Reads a trace given by its anchor or index, one of its per-rank files, or its folder. */
WlWorkload *wl_trace_read(const char *path, GError **error);

/* What that does for a folder that is compiled in: "bundled:scenarios/traces/lammps-melt.wlt". */
WlWorkload *wl_trace_read_bundled(const char *path, GError **error);

/* Opens a trace's file of text, below any scheduler's banner. */
WlLines *wl_trace_open_text(const char *path, GError **error);

/* Whether a path is a folder, or a file that starts as a trace does. */
gboolean wl_trace_is_one(const char *path);

/* A file's role in one format; WL_TRACE_FOREIGN if it cannot be read. */
WlTraceRole wl_trace_role(const WlTraceFormat *format, const char *path);

/* The paths of a folder's entries, sorted, without hidden ones. Empty if it cannot be read. */
GPtrArray *wl_trace_list_folder(const char *folder);
