/* Memory for the arrays that a run works in. It begins at a cache line's edge, and a large block
 * is in huge pages where the system has them, and grows without being copied. */
#pragma once
#include <glib.h>

/* Zeroed. What is never touched of a large block takes no memory. */
void *wl_pages_new(gsize count, gsize size);
#define WL_PAGES_OF(Type, count) ((Type *)wl_pages_new((count), sizeof(Type)))

/* Keeps the bytes of a block, which may be NULL. Those that it adds have any value. */
void *wl_pages_grow(void *block, gsize count, gsize size);

void wl_pages_free(void *block);
