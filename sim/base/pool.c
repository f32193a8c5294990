#include "base/pool.h"

void wl_pool_grow(WlPool *pool)
{
    g_assert(pool->capacity <= G_MAXUINT32 / 2);
    pool->capacity = MAX(64, 2 * pool->capacity);
    pool->items = g_realloc_n(pool->items, pool->capacity, pool->item_size);
}

void wl_pool_clear(WlPool *pool)
{
    g_free(pool->items);
    *pool = (WlPool){.item_size = pool->item_size, .used = 1};
}
