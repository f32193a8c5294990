/* Small structs of one size, addressed by a 32-bit index. Index 0 means "none".
 *
 * Taking an item may move them all: hold indices, not pointers, across anything that can take one.
 * An item is zeroed when first taken. When given back it keeps its bytes, but for the first four,
 * which link the free list. */
#pragma once
#include <glib.h>
#include <string.h>

typedef struct {
    void *items;
    guint32 item_size;
    guint32 used; /* items 1 to used - 1 have been taken at some time */
    guint32 capacity;
    guint32 first_free;
} WlPool;

#define WL_POOL_OF(Type) ((WlPool){.item_size = sizeof(Type), .used = 1})

void wl_pool_clear(WlPool *pool);

/* For wl_pool_take(). */
G_GNUC_NO_INLINE guint32 wl_pool_take_new(WlPool *pool);

/* An item's first four bytes. */
static inline guint32 *wl_pool_link(const WlPool *pool, guint32 index)
{
    return (void *)((char *)pool->items + (gsize)index * pool->item_size);
}

static inline guint32 wl_pool_take(WlPool *pool)
{
    guint32 index = pool->first_free;
    if (G_UNLIKELY(!index))
        return wl_pool_take_new(pool);
    memcpy(&pool->first_free, wl_pool_link(pool, index), sizeof index);
    __builtin_prefetch(wl_pool_link(pool, pool->first_free));
    return index;
}

static inline void wl_pool_give(WlPool *pool, guint32 index)
{
    memcpy(wl_pool_link(pool, index), &pool->first_free, sizeof index);
    pool->first_free = index;
}

/* A first-in, first-out list of one pool's items, linked through their first four bytes. */
typedef struct {
    guint32 head;
    guint32 tail;
} WlFifo;

static inline void wl_fifo_push(WlFifo *fifo, const WlPool *pool, guint32 index)
{
    memset(wl_pool_link(pool, index), 0, sizeof index);
    if (fifo->head)
        memcpy(wl_pool_link(pool, fifo->tail), &index, sizeof index);
    else
        fifo->head = index;
    fifo->tail = index;
}

/* The list must not be empty. */
static inline guint32 wl_fifo_pop(WlFifo *fifo, const WlPool *pool)
{
    guint32 index = fifo->head;
    memcpy(&fifo->head, wl_pool_link(pool, index), sizeof index);
    return index;
}

/* A growing list of indices, for the hot path, where GArray's calls cost too much. */
typedef struct {
    guint32 *items;
    guint32 count;
    guint32 capacity;
} WlIndexList;

static inline void wl_index_list_add(WlIndexList *list, guint32 index)
{
    if (G_UNLIKELY(list->count == list->capacity)) {
        list->capacity = MAX(16, 2 * list->capacity);
        list->items = g_renew(guint32, list->items, list->capacity);
    }
    list->items[list->count++] = index;
}

/* For a pool whose items are given back to a list of their own. The pool's list runs through the
 * items, so each take waits for one to come from memory if they have gone cold. */
static inline guint32 wl_pool_take_spare(WlPool *pool, WlIndexList *spare)
{
    return spare->count ? spare->items[--spare->count] : wl_pool_take(pool);
}
