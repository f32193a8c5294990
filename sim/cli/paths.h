/* Checks on the files that a command is about to write. */
#pragma once
#include <glib.h>

/* Whether both exist, and are one file under any names. Either may be NULL. */
gboolean wl_is_same_file(const char *one, const char *other);

/* Refuses an -o that is there and no plain file, and makes its folder, so that long work does not
 * fail at its end. */
gboolean wl_prepare_file(const char *path, GError **error);
