#include "base/temporary.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/error.h"

int wl_temporary_open(int *descriptor)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "wirelag-XXXXXX", NULL);
    *descriptor = g_mkstemp(path);
    return *descriptor < 0 || g_unlink(path) != 0 ? errno : 0;
}

int wl_temporary_write(int descriptor, const void *bytes, gsize length)
{
    for (gsize done = 0; done < length;) {
        gssize count = write(descriptor, (const guint8 *)bytes + done, length - done);
        if (count < 0)
            return errno;
        done += (gsize)count;
    }
    return 0;
}

gboolean wl_temporary_check(int failure, GError **error)
{
    if (failure)
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                     g_get_tmp_dir(), g_strerror(failure));
    return !failure;
}
