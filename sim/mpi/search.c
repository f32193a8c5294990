/* What matching costs the simulated library, which walks a list where matching.c hashes.
 *
 * A rank keeps a list of its waiting receives and one of its unexpected messages, or a pair for
 * each source. A post passes over the entries before its partner, or over all if it has none. Here
 * a list is only its entries' serial numbers, in order.
 *
 * Left out: with a list for each source, a wildcard receive is charged for one list only. */
#include <string.h>

#include "base/chains.h"
#include "mpi/message.h"

typedef struct {
    guint32 first, end, capacity;
    guint32 *serials;
} List;

typedef struct {
    guint32 unused; /* the pool's */
    List sides[2];  /* by is_send */
} Lists;

/* The posts of one rank and source. It exists while there are any. */
typedef struct {
    guint32 lists; /* 0 until it has two posts at once */
    guint32 chain;
    guint32 receiver, communicator, source;
    guint32 first_serial, first_is_send; /* until then */
    guint32 hash;
} Pair;

struct WlSearches {
    WlChains by_key;
    WlPool pairs, lists;
};

WlSearches *wl_searches_new(void)
{
    WlSearches *searches = g_new0(WlSearches, 1);
    wl_chains_init(&searches->by_key);
    searches->pairs = WL_POOL_OF(Pair);
    searches->lists = WL_POOL_OF(Lists);
    return searches;
}

static inline Pair *pair_at(const WlSearches *searches, guint32 index)
{
    return (Pair *)searches->pairs.items + index;
}

static inline List *sides_at(const WlSearches *searches, guint32 index)
{
    return ((Lists *)searches->lists.items)[index].sides;
}

void wl_searches_free(WlSearches *searches)
{
    for (guint32 index = 1; index < searches->lists.used; index++)
        for (gsize side = 0; side < 2; side++)
            g_free(sides_at(searches, index)[side].serials);
    wl_pool_clear(&searches->lists);
    wl_pool_clear(&searches->pairs);
    wl_chains_clear(&searches->by_key);
    g_free(searches);
}

static inline guint32 length(const List *list)
{
    return list->end - list->first;
}

static void append(List *list, guint32 serial)
{
    if (list->end == list->capacity) {
        if (length(list) >= list->capacity / 2) {
            list->capacity = MAX(4, 2 * list->capacity);
            list->serials = g_renew(guint32, list->serials, list->capacity);
        }
        memmove(list->serials, list->serials + list->first, length(list) * sizeof serial);
        list->end -= list->first;
        list->first = 0;
    }
    list->serials[list->end++] = serial;
}

/* Returns how many entries came before it. Serial numbers may wrap round. */
static guint32 take_out(List *list, guint32 serial)
{
    guint32 *entries = list->serials + list->first;
    guint32 place = 0;
    for (guint32 beyond = entries[0] == serial ? 0 : length(list); beyond - place > 1;) {
        guint32 middle = place + (beyond - place) / 2;
        *(entries[middle] - entries[0] <= serial - entries[0] ? &place : &beyond) = middle;
    }
    if (place == 0) {
        list->first++;
    } else if (2 * place < length(list)) {
        memmove(entries + 1, entries, place * sizeof serial);
        list->first++;
    } else {
        memmove(entries + place, entries + place + 1, (length(list) - place - 1) * sizeof serial);
        list->end--;
    }
    return place;
}

static guint32 hash_of(const void *pair)
{
    return ((const Pair *)pair)->hash;
}

static inline Pair pair_of(const WlHost *host, const WlPost *post)
{
    gboolean is_single = host->system->mpi.queues == WL_QUEUES_SINGLE;
    Pair pair = {.receiver = post->receiver,
                 .communicator = is_single ? 0 : post->context / 2,
                 .source = is_single ? post->receiver : (guint32)post->source};
    pair.hash = wl_pair_hash(pair.receiver, pair.source, pair.communicator);
    return pair;
}

static inline guint32 *find_pair(const WlSearches *searches, const Pair *wanted)
{
    guint32 *link = wl_chains_first(&searches->by_key, wanted->hash);
    for (; *link; link = &pair_at(searches, *link)->chain) {
        const Pair *pair = pair_at(searches, *link);
        if (pair->receiver == wanted->receiver && pair->source == wanted->source &&
            pair->communicator == wanted->communicator)
            break;
    }
    return link;
}

/* These two return how many entries the search passed over. */
WL_APART guint32 add_to_lists(WlSearches *searches, Pair *pair, gboolean is_send, guint32 serial)
{
    if (!pair->lists) {
        pair->lists = wl_pool_take(&searches->lists);
        append(&sides_at(searches, pair->lists)[pair->first_is_send], pair->first_serial);
    }
    List *sides = sides_at(searches, pair->lists);
    append(&sides[is_send], serial);
    return length(&sides[!is_send]);
}

WL_APART guint32 take_from_lists(WlSearches *searches, Pair *pair, const WlPost *partner)
{
    List *sides = sides_at(searches, pair->lists);
    guint32 passed = take_out(&sides[partner->is_send], partner->serial);
    if (!length(&sides[0]) && !length(&sides[1])) {
        wl_pool_give(&searches->lists, pair->lists);
        pair->lists = 0;
    }
    return passed;
}

gboolean wl_search_meet(WlHost *host, WlHostThread *actor, const WlPost *post, WlPost *partner)
{
    WlSearches *searches = host->protocols->searches;
    gboolean met = wl_matcher_meet(host->matcher, post, partner);
    Pair wanted = pair_of(host, met ? partner : post);
    guint32 *link = find_pair(searches, &wanted), index = *link, passed = 0;
    if (met) {
        Pair *pair = pair_at(searches, index);
        passed = pair->lists ? take_from_lists(searches, pair, partner) : 0;
        if (!pair->lists) {
            wl_chains_remove(&searches->by_key, &searches->pairs, link);
            wl_pool_give(&searches->pairs, index);
        }
    } else if (index) {
        passed = add_to_lists(searches, pair_at(searches, index), post->is_send != 0,
                              wl_matcher_latest(host->matcher));
    } else {
        wanted.first_serial = wl_matcher_latest(host->matcher);
        wanted.first_is_send = post->is_send;
        index = wl_pool_take(&searches->pairs);
        *pair_at(searches, index) = wanted;
        wl_chains_add(&searches->by_key, &searches->pairs, index, wanted.hash, hash_of);
    }
    if (passed)
        wl_spend(host, actor,
                 wl_time_round((double)passed * (double)host->system->mpi.match_overhead),
                 WL_WORK_MATCH, FALSE);
    return met;
}
