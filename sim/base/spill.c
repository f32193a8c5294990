#include "base/spill.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "base/error.h"

enum { MOST_IN_MEMORY = 4 * 1024 * 1024, WRITE_BLOCK = 256 * 1024 };

struct WlSpill {
    GByteArray *unwritten;
    guint64 written;
    int descriptor; /* -1 while all is in memory */
    int failure;    /* the first errno */
};

WlSpill *wl_spill_new(void)
{
    WlSpill *spill = g_new0(WlSpill, 1);
    spill->unwritten = g_byte_array_sized_new(4096);
    spill->descriptor = -1;
    return spill;
}

void wl_spill_free(WlSpill *spill)
{
    if (spill->descriptor >= 0)
        close(spill->descriptor);
    g_byte_array_unref(spill->unwritten);
    g_free(spill);
}

static void write_out(WlSpill *spill)
{
    if (spill->descriptor < 0 && !spill->failure) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "wirelag-XXXXXX", NULL);
        spill->descriptor = g_mkstemp(path);
        if (spill->descriptor < 0 || g_unlink(path) != 0)
            spill->failure = errno;
    }
    for (gsize done = 0; !spill->failure && done < spill->unwritten->len;) {
        gssize count =
            write(spill->descriptor, spill->unwritten->data + done, spill->unwritten->len - done);
        if (count < 0)
            spill->failure = errno;
        else
            done += (gsize)count;
    }
    spill->written += spill->unwritten->len;
    g_byte_array_set_size(spill->unwritten, 0);
}

guint64 wl_spill_size(const WlSpill *spill)
{
    return spill->written + spill->unwritten->len;
}

guint64 wl_spill_append(WlSpill *spill, const void *bytes, gsize length)
{
    guint64 offset = wl_spill_size(spill);
    g_byte_array_append(spill->unwritten, bytes, (guint)length);
    if (spill->unwritten->len > (spill->written ? WRITE_BLOCK : MOST_IN_MEMORY))
        write_out(spill);
    return offset;
}

gboolean wl_spill_seal(WlSpill *spill, GError **error)
{
    if (spill->written) {
        write_out(spill);
        g_byte_array_unref(spill->unwritten);
        spill->unwritten = g_byte_array_new();
    }
    if (spill->failure)
        wl_error_set(error, WL_ERROR_ENVIRONMENT,
                     "cannot write a temporary file in %s: %s; set TMPDIR to a folder with room",
                     g_get_tmp_dir(), g_strerror(spill->failure));
    return !spill->failure;
}

const guint8 *wl_spill_memory(const WlSpill *spill)
{
    return spill->written ? NULL : spill->unwritten->data;
}

void wl_spill_read(const WlSpill *spill, guint64 offset, void *bytes, gsize length)
{
    /* The file has no name and was written whole, so this fails only if the disk does. */
    if (pread(spill->descriptor, bytes, length, (off_t)offset) != (gssize)length)
        g_error("cannot read back a temporary file: %s", g_strerror(errno));
}
