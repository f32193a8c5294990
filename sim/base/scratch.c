#define _GNU_SOURCE /* NOLINT: for madvise() */
#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pages.h"
#include "base/temporary.h"

enum { IN_MEMORY = 8 << 20, MOST_ARRAYS = 16, WIDE_ITEM = 12 };

typedef struct {
    void *bytes;
    gsize size;
    int descriptor; /* -1 if it is in memory */
} Array;

struct WlScratch {
    Array arrays[MOST_ARRAYS];
    guint count;
    gsize size;  /* of them all */
    int failure; /* the first errno */
};

WlScratch *wl_scratch_new(void)
{
    return g_new0(WlScratch, 1);
}

static void free_bytes(const Array *array)
{
    if (array->descriptor < 0)
        wl_pages_free(array->bytes);
    else
        munmap(array->bytes, array->size);
}

static void free_array(const Array *array)
{
    free_bytes(array);
    if (array->descriptor >= 0)
        close(array->descriptor);
}

void wl_scratch_free(WlScratch *scratch)
{
    for (guint i = 0; i < scratch->count; i++)
        free_array(&scratch->arrays[i]);
    g_free(scratch);
}

/* The room is reserved, because a store to a page that the disk has no room for is a SIGBUS. */
static int map_file(Array *array)
{
    int failure = posix_fallocate(array->descriptor, 0, (off_t)array->size);
    if (failure)
        return failure;
    array->bytes =
        mmap(NULL, array->size, PROT_READ | PROT_WRITE, MAP_SHARED, array->descriptor, 0);
    return array->bytes == MAP_FAILED ? errno : 0;
}

/* Returns an errno, and leaves the array as it was, or 0. */
static int grow_in_file(Array *array, gsize size)
{
    Array grown = {.size = size, .descriptor = array->descriptor};
    int failure = 0;
    if (array->descriptor < 0) {
        failure = wl_temporary_open(&grown.descriptor);
        if (!failure)
            failure = wl_temporary_write(grown.descriptor, array->bytes, array->size);
    }
    if (!failure)
        failure = map_file(&grown);
    if (!failure) {
        free_bytes(array);
        *array = grown;
    } else if (grown.descriptor != array->descriptor) {
        close(grown.descriptor);
    }
    return failure;
}

static void grow_in_memory(Array *array, gsize size)
{
    gboolean is_mapped = array->descriptor >= 0;
    void *bytes = wl_pages_grow(is_mapped ? NULL : array->bytes, size, 1);
    if (is_mapped) {
        memcpy(bytes, array->bytes, array->size);
        free_array(array);
    }
    *array = (Array){bytes, size, -1};
}

static Array *find(WlScratch *scratch, const void *bytes)
{
    for (guint i = 0; i < scratch->count; i++)
        if (scratch->arrays[i].bytes == bytes)
            return &scratch->arrays[i];
    g_assert(!bytes && scratch->count < MOST_ARRAYS);
    scratch->arrays[scratch->count].descriptor = -1;
    return &scratch->arrays[scratch->count++];
}

void *wl_scratch_grow(WlScratch *scratch, void *array, gsize count, gsize size)
{
    Array *own = find(scratch, array);
    gsize bytes = count * size;
    g_assert(bytes > own->size);
    scratch->size += bytes - own->size;
    if (scratch->size > IN_MEMORY && !scratch->failure)
        scratch->failure = grow_in_file(own, bytes);
    if (own->size < bytes)
        grow_in_memory(own, bytes);
#ifdef MADV_HUGEPAGE
    /* Wide items cause most page faults. A huge page for every array would take too much memory. */
    if (own->descriptor >= 0 && size >= WIDE_ITEM)
        madvise(own->bytes, bytes, MADV_HUGEPAGE);
#endif
    return own->bytes;
}

gboolean wl_scratch_check(const WlScratch *scratch, GError **error)
{
    return wl_temporary_check(scratch->failure, error);
}

void wl_scratch_shed(const WlScratch *scratch)
{
    for (guint i = 0; i < scratch->count; i++)
        if (scratch->arrays[i].descriptor >= 0)
            madvise(scratch->arrays[i].bytes, scratch->arrays[i].size, MADV_DONTNEED);
}
