/* Finds the files of a trace that names them PREFIX, rank, EXTENSION, each perhaps compressed. */
#pragma once
#include <glib.h>

/* The rank in a path, or -1 if it is not of that form. Sets *prefix, if given, to what precedes. */
gint64 wl_rank_file_parse(const char *path, const char *extension, char **prefix);

/* The paths by rank: of `ranks` ranks, or if that is 0, up to the highest that is there. Refuses a
 * missing rank, blaming `anchor`. A plain file is preferred to its compressed copy. */
GPtrArray *wl_rank_files_find(const char *anchor, const char *prefix, const char *extension,
                              guint32 ranks, GError **error);
