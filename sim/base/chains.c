#include "base/chains.h"

#include "base/pages.h"

/* Most buckets are empty, as a look at another key's item may miss the cache. */
enum { FIRST_BUCKETS = 256, BUCKETS_AN_ITEM = 4 };

void wl_chains_init(WlChains *chains)
{
    *chains = (WlChains){WL_PAGES_OF(guint32, FIRST_BUCKETS), FIRST_BUCKETS - 1,
                         FIRST_BUCKETS / BUCKETS_AN_ITEM};
}

void wl_chains_clear(WlChains *chains)
{
    g_clear_pointer(&chains->buckets, wl_pages_free);
}

void wl_chains_grow(WlChains *chains, const WlPool *pool, WlItemHash hash_of)
{
    WlChains old = *chains;
    gsize count = (gsize)old.mask + 1;
    g_assert(count <= G_MAXUINT32 / 2);
    *chains = (WlChains){WL_PAGES_OF(guint32, 2 * count), 2 * old.mask + 1,
                         (guint32)(count / BUCKETS_AN_ITEM)};
    for (gsize bucket = 0; bucket < count; bucket++) {
        for (guint32 index = old.buckets[bucket], next; index; index = next) {
            guint32 *link = wl_chains_link(pool, index);
            guint32 *first = wl_chains_first(chains, hash_of(wl_pool_link(pool, index)));
            next = *link;
            *link = *first;
            *first = index;
        }
    }
    wl_chains_clear(&old);
}
