#include "base/pool.h"

#include "base/pages.h"

/* Such a pool grows without being copied, and small steps keep it within a limit on addresses. */
enum { LARGE_POOL = 16 << 20 };

guint32 wl_pool_take_new(WlPool *pool)
{
    if (pool->used >= pool->capacity) {
        g_assert(pool->capacity <= G_MAXUINT32 / 2);
        gboolean is_large = (gsize)pool->capacity * pool->item_size >= LARGE_POOL;
        pool->capacity += is_large ? pool->capacity / 4 : MAX(64, pool->capacity);
        pool->items = wl_pages_grow(pool->items, pool->capacity, pool->item_size);
    }
    memset(wl_pool_link(pool, pool->used), 0, pool->item_size);
    return pool->used++;
}

void wl_pool_clear(WlPool *pool)
{
    wl_pages_free(pool->items);
    *pool = (WlPool){.item_size = pool->item_size, .used = 1};
}
