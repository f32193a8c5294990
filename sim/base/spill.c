#include "base/spill.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/temporary.h"

enum { ALWAYS_IN_MEMORY = 4 << 20, MOST_IN_MEMORY = 64 << 20, WRITE_BLOCK = 256 * 1024 };

struct WlSpill {
    guint8 *unwritten;
    gsize length, capacity;
    gsize allowed; /* the most that may be unwritten */
    guint64 written;
    int descriptor; /* -1 while all is in memory */
    int failure;    /* the first errno */
};

WlSpill *wl_spill_new(void)
{
    WlSpill *spill = g_new0(WlSpill, 1);
    spill->capacity = 4096;
    spill->unwritten = g_malloc(spill->capacity);
    spill->allowed = ALWAYS_IN_MEMORY;
    spill->descriptor = -1;
    return spill;
}

void wl_spill_free(WlSpill *spill)
{
    if (spill->descriptor >= 0)
        close(spill->descriptor);
    g_free(spill->unwritten);
    g_free(spill);
}

void wl_spill_allow(WlSpill *spill, guint64 bytes)
{
    spill->allowed = (gsize)CLAMP(bytes, ALWAYS_IN_MEMORY, MOST_IN_MEMORY);
}

static void write_out(WlSpill *spill, const guint8 *bytes, gsize length)
{
    if (spill->descriptor < 0 && !spill->failure)
        spill->failure = wl_temporary_open(&spill->descriptor);
    if (!spill->failure)
        spill->failure = wl_temporary_write(spill->descriptor, bytes, length);
    spill->written += length;
}

guint64 wl_spill_size(const WlSpill *spill)
{
    return spill->written + spill->length;
}

guint64 wl_spill_append(WlSpill *spill, const void *bytes, gsize length)
{
    guint64 offset = wl_spill_size(spill);
    if (spill->length + length > spill->allowed) {
        write_out(spill, spill->unwritten, spill->length);
        spill->length = 0;
        spill->allowed = spill->capacity = WRITE_BLOCK;
        spill->unwritten = g_realloc(spill->unwritten, WRITE_BLOCK);
        if (length > WRITE_BLOCK) {
            write_out(spill, bytes, length);
            return offset;
        }
    }
    if (spill->length + length > spill->capacity) {
        /* A large store takes all its room at once: pages cost nothing until they are used. */
        gsize doubled = 2 * (spill->length + length);
        spill->capacity = doubled < WRITE_BLOCK ? doubled : spill->allowed;
        spill->unwritten = g_realloc(spill->unwritten, spill->capacity);
    }
    memcpy(spill->unwritten + spill->length, bytes, length);
    spill->length += length;
    return offset;
}

gboolean wl_spill_seal(WlSpill *spill, GError **error)
{
    if (spill->written) {
        write_out(spill, spill->unwritten, spill->length);
        g_clear_pointer(&spill->unwritten, g_free);
        spill->length = spill->capacity = 0;
    }
    return wl_temporary_check(spill->failure, error);
}

const guint8 *wl_spill_memory(const WlSpill *spill)
{
    return spill->written ? NULL : spill->unwritten;
}

void wl_spill_read(const WlSpill *spill, guint64 offset, void *bytes, gsize length)
{
    if (!spill->written) {
        memcpy(bytes, spill->unwritten + offset, length);
        return;
    }
    /* The file has no name and was written whole, so this fails only if the disk does. */
    if (pread(spill->descriptor, bytes, length, (off_t)offset) != (gssize)length)
        g_error("cannot read back a temporary file: %s", g_strerror(errno));
}
