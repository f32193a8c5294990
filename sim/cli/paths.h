/* Checks on the files that a command is about to write. */
#pragma once
#include "study/request.h"
#include "workload/workload.h"

/* Whether both exist, and are one file under any names. Either may be NULL. */
gboolean wl_is_same_file(const char *one, const char *other);

/* Refuses an -o that is there and no plain file, and makes its folder, so that long work does not
 * fail at its end. */
gboolean wl_prepare_file(const char *path, GError **error);

/* The same for a system's file, which --on knows by its ending. */
gboolean wl_prepare_system_file(const char *path, GError **error);

/* Whether the system that --on would load by that name is read from the file: as itself, as a base
 * or as a part. The name may be NULL. */
gboolean wl_system_reads_file(const char *name, const char *path);

/* Whether the options are read from the file, or name it: as a system, a load, a script or so. */
gboolean wl_request_reads_file(const WlRequest *request, const char *path);

gboolean wl_trace_has_file(const WlWorkload *trace, const char *path);

/* Refuses an -o that would replace an input. Returns FALSE. */
gboolean wl_refuse_lost_input(const char *path, GError **error);
