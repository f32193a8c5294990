#include "base/chains.h"

#include "base/pages.h"

enum { FIRST_BUCKETS = 256, MANY_BUCKETS = 1 << 20 };

/* Most buckets are empty, as a look at another key's item may miss the cache; but not so many where
 * memory counts for more. */
static guint32 most_items(gsize buckets)
{
    return (guint32)(buckets < MANY_BUCKETS ? buckets / 4 : buckets / 2 + 1);
}

void wl_chains_init(WlChains *chains)
{
    *chains = (WlChains){WL_PAGES_OF(guint32, FIRST_BUCKETS), FIRST_BUCKETS - 1,
                         most_items(FIRST_BUCKETS)};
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
                         most_items(2 * count) - most_items(count)};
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
