#pragma once

/* Asks for a heap of huge pages, which spares a replay most of its page faults and misses of the
 * address cache. Does nothing where the C library or the kernel has no such thing. */
void wl_heap_prefer_huge_pages(void);
