/* Unnamed files in $TMPDIR, which vanish when they are closed. */
#pragma once
#include <glib.h>

/* Both return 0, or an errno. The descriptor is -1 if no file was made. */
int wl_temporary_open(int *descriptor);
int wl_temporary_write(int descriptor, const void *bytes, gsize length);

/* Fails, with advice, unless that errno is 0. */
gboolean wl_temporary_check(int failure, GError **error);
