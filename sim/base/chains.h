/* A hash table whose entries are a pool's own items, chained through their second four bytes. It
 * takes four bytes a bucket, and the caller walks a chain and compares the keys:
 *
 *     guint32 *link = wl_chains_first(&chains, hash);
 *     while (*link && !has_key(item(*link)))
 *         link = &item(*link)->chain;
 */
#pragma once
#include "base/pool.h"

typedef struct {
    guint32 *buckets;
    guint32 mask;
    guint32 room; /* for more items, before it grows */
} WlChains;

typedef guint32 (*WlItemHash)(const void *item);

void wl_chains_init(WlChains *chains);
void wl_chains_clear(WlChains *chains);
G_GNUC_NO_INLINE void wl_chains_grow(WlChains *chains, const WlPool *pool, WlItemHash hash_of);

/* The hash of what one rank has to do with another. Ranks that do alike get neighbouring buckets,
 * which is kind to the cache. */
static inline guint32 wl_pair_hash(guint32 rank, guint32 peer, guint64 rest)
{
    guint64 bits = (rest * 0xc2b2ae3d27d4eb4fU + (peer - rank)) * 0x9e3779b97f4a7c15U;
    return rank + (guint32)((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U >> 32);
}

static inline guint32 *wl_chains_first(const WlChains *chains, guint32 hash)
{
    return &chains->buckets[hash & chains->mask];
}

static inline guint32 *wl_chains_link(const WlPool *pool, guint32 index)
{
    return wl_pool_link(pool, index) + 1;
}

/* Adds an item whose key is set. That ends any walk. */
static inline void wl_chains_add(WlChains *chains, const WlPool *pool, guint32 index, guint32 hash,
                                 WlItemHash hash_of)
{
    guint32 *first = wl_chains_first(chains, hash);
    *wl_chains_link(pool, index) = *first;
    *first = index;
    if (G_UNLIKELY(--chains->room == 0))
        wl_chains_grow(chains, pool, hash_of);
}

/* Removes the item that a link leads to. */
static inline void wl_chains_remove(WlChains *chains, const WlPool *pool, guint32 *link)
{
    *link = *wl_chains_link(pool, *link);
    chains->room++;
}
