#define _DEFAULT_SOURCE /* NOLINT: for sbrk() and madvise() */
#include "cli/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, RESERVE = 32 << 20, FIRST_BLOCK = 1 << 20 };

void wl_heap_prefer_huge_pages(void)
{
#if defined(M_TOP_PAD) && defined(MADV_HUGEPAGE)
    mallopt(M_TOP_PAD, RESERVE);
    mallopt(M_MMAP_THRESHOLD, 2 * FIRST_BLOCK);
    /* The heap starts at a random address. From a page's edge, every run takes the same memory. */
    (void)sbrk((intptr_t)(-(uintptr_t)sbrk(0) % HUGE_PAGE));
    char *start = sbrk(0);

    void *volatile block = malloc(FIRST_BLOCK);
    char *end = sbrk(0);
    if (start < end)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
    free(block);
#endif
}
