#define _GNU_SOURCE /* NOLINT: for mremap() and madvise() */
#include "base/pages.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { LINE = 64, HUGE_PAGE = 2 << 20 };

/* Lies just before a block. */
typedef struct {
    char *start; /* of what was allocated */
    gsize bytes;
    gsize mapped; /* 0 if it is from malloc() */
} Label;

static Label label_of(const void *block)
{
    return ((const Label *)block)[-1];
}

static void *place(Label label)
{
    Label *block = (void *)(label.start + LINE + -(uintptr_t)label.start % LINE);
    block[-1] = label;
    return block;
}

static gsize bytes_of(gsize count, gsize size)
{
    g_assert(!size || count <= G_MAXSIZE / 4 / size);
    return count * size;
}

#if defined(MADV_HUGEPAGE) && defined(MREMAP_FIXED) && !defined(__SANITIZE_ADDRESS__) &&           \
    !defined(__SANITIZE_THREAD__)

/* Under ulimit -v there may be addresses for a block's growth alone. */
static void *stretch(const Label *older, gsize bytes, gsize mapped)
{
    char *start = mremap(older->start, older->mapped, mapped, MREMAP_MAYMOVE);
    return start == MAP_FAILED ? NULL : place((Label){start, bytes, mapped});
}

/* Maps a large block at a huge page's edge, and moves an older one's pages there. Returns NULL if
 * that is not possible. */
static void *map(gsize bytes, const Label *older)
{
    if (bytes < HUGE_PAGE)
        return NULL;
    gsize mapped = (bytes / (HUGE_PAGE / 32) + 2) * (HUGE_PAGE / 32);
    char *room =
        mmap(NULL, mapped + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return older ? stretch(older, bytes, mapped) : NULL;
    gsize before = -(uintptr_t)room % HUGE_PAGE;
    char *start = room + before;
    if (before)
        munmap(room, before);
    munmap(start + mapped, HUGE_PAGE - before);
    if (older && mremap(older->start, older->mapped, mapped, MREMAP_MAYMOVE | MREMAP_FIXED,
                        start) == MAP_FAILED) {
        munmap(start, mapped);
        return stretch(older, bytes, mapped);
    }
    madvise(start, mapped, MADV_HUGEPAGE);
    return place((Label){start, bytes, mapped});
}

#else

static void *map(G_GNUC_UNUSED gsize bytes, G_GNUC_UNUSED const Label *older)
{
    return NULL;
}

#endif

void *wl_pages_new(gsize count, gsize size)
{
    gsize bytes = bytes_of(count, size);
    void *block = map(bytes, NULL);
    return block ? block : place((Label){g_malloc0(bytes + 2 * LINE), bytes, 0});
}

void *wl_pages_grow(void *block, gsize count, gsize size)
{
    gsize bytes = bytes_of(count, size);
    Label older = block ? label_of(block) : (Label){0};
    wl_memory_will_grow(bytes - MIN(bytes, older.bytes));
    void *grown = map(bytes, older.mapped ? &older : NULL);
    if (grown && older.mapped)
        return grown;
    if (!grown)
        grown = place((Label){g_malloc(bytes + 2 * LINE), bytes, 0});
    if (block)
        memcpy(grown, block, older.bytes);
    wl_pages_free(block);
    return grown;
}

void wl_pages_free(void *block)
{
    if (!block)
        return;
    Label label = label_of(block);
    if (label.mapped)
        munmap(label.start, label.mapped);
    else
        g_free(label.start);
}
