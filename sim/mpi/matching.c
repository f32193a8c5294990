/* Without wildcards, one hash lookup finds a queue that holds either sends or receives.
 *
 * With them, a post whose wildcards are p is filed once for each set of wildcards q that the other
 * side uses, under (p, q) and the fields that neither leaves open. A newcomer looks at the head of
 * one queue for each p, takes the oldest of these, and unlinks it from all its queues. */
#include "mpi/matching.h"

#include "base/chains.h"
#include "base/hot.h"
#include "base/map.h"

enum { PATTERNS = 4 };

#define MATCHED G_MAXUINT32 /* as the receiver of an entry that is free */

typedef struct {
    guint32 next; /* in a plain queue, which is a ring known by its last entry */
    union {
        guint32 chain;      /* of such a last entry */
        guint32 first_link; /* with wildcards */
    };
    WlPost post;
} Entry;

/* An entry's place in one wildcard queue, which is a ring known by its first link. */
typedef struct {
    guint32 sibling;
    guint32 entry;
    guint32 previous, next;
    guint64 order;
    WlKey key;
} Link;

struct WlMatcher {
    WlChains plain_queues;
    WlMap queues; /* with wildcards */
    WlMap probes; /* each a stack of entries */
    gboolean out_of_phase;
    WlPool entries, links;
    WlIndexList spare_entries;
    guint64 posted;
    guint8 patterns[2]; /* of receives, and of sends */
    gboolean has_wildcards;
    gint32 first_reserved_tag;
};

WlMatcher *wl_matcher_new(const WlWorkload *workload)
{
    WlMatcher *matcher = g_new0(WlMatcher, 1);
    wl_chains_init(&matcher->plain_queues);
    matcher->entries = WL_POOL_OF(Entry);
    matcher->links = WL_POOL_OF(Link);
    matcher->patterns[0] = workload->receive_patterns;
    matcher->patterns[1] = workload->send_patterns;
    matcher->has_wildcards = (workload->receive_patterns | workload->send_patterns) > 1;
    matcher->first_reserved_tag = workload->first_reserved_tag;
    return matcher;
}

void wl_matcher_free(WlMatcher *matcher)
{
    wl_chains_clear(&matcher->plain_queues);
    wl_map_clear(&matcher->queues);
    wl_map_clear(&matcher->probes);
    wl_pool_clear(&matcher->entries);
    wl_pool_clear(&matcher->links);
    g_free(matcher->spare_entries.items);
    g_free(matcher);
}

static inline Entry *entry_at(const WlMatcher *matcher, guint32 index)
{
    return (Entry *)matcher->entries.items + index;
}

static inline Link *link_at(const WlMatcher *matcher, guint32 index)
{
    return (Link *)matcher->links.items + index;
}

static inline guint32 keep(WlMatcher *matcher, const WlPost *post)
{
    guint32 index = wl_pool_take_spare(&matcher->entries, &matcher->spare_entries);
    Entry *entry = entry_at(matcher, index);
    entry->next = index;
    entry->post = *post;
    entry->post.serial = (guint32)++matcher->posted;
    return index;
}

static inline void hand_over(WlMatcher *matcher, guint32 index, WlPost *partner)
{
    *partner = entry_at(matcher, index)->post;
    entry_at(matcher, index)->post.receiver = MATCHED;
    wl_index_list_add(&matcher->spare_entries, index);
}

static inline gboolean take_partner(WlMatcher *matcher, guint32 index, const WlPost *post,
                                    WlPost *partner)
{
    if (entry_at(matcher, index)->post.phase != post->phase)
        matcher->out_of_phase = TRUE;
    hand_over(matcher, index, partner);
    return TRUE;
}

static inline WlKey exact_key(const WlPost *post)
{
    return wl_key(post->receiver, post->context, (guint32)post->source, (guint32)post->tag);
}

static inline guint32 hash_of(const WlPost *post)
{
    return wl_pair_hash(post->receiver, (guint32)post->source,
                        (guint64)post->context << 32 | (guint32)post->tag);
}

static guint32 hash_of_entry(const void *entry)
{
    return hash_of(&((const Entry *)entry)->post);
}

/* The link to the last entry of the post's plain queue, which is 0 if there is none. */
WL_HOT guint32 *find_plain_queue(const WlMatcher *matcher, const WlPost *post, guint32 hash)
{
    guint32 *link = wl_chains_first(&matcher->plain_queues, hash);
    for (; *link; link = &entry_at(matcher, *link)->chain) {
        const WlPost *other = &entry_at(matcher, *link)->post;
        if (other->receiver == post->receiver && other->source == post->source &&
            other->tag == post->tag && other->context == post->context)
            break;
    }
    return link;
}

WL_APART void join_plain_queue(WlMatcher *matcher, const WlPost *post)
{
    guint32 index = keep(matcher, post), *link = find_plain_queue(matcher, post, hash_of(post));
    Entry *last = entry_at(matcher, *link);
    entry_at(matcher, index)->next = last->next;
    entry_at(matcher, index)->chain = last->chain;
    *link = last->next = index;
}

WL_HOT gboolean meet_exactly(WlMatcher *matcher, const WlPost *post, WlPost *partner)
{
    guint32 hash = hash_of(post), *link = find_plain_queue(matcher, post, hash);
    if (!*link) {
        wl_chains_add(&matcher->plain_queues, &matcher->entries, keep(matcher, post), hash,
                      hash_of_entry);
        return FALSE;
    }
    Entry *last = entry_at(matcher, *link);
    if (last->post.is_send == post->is_send) {
        join_plain_queue(matcher, post);
        return FALSE;
    }
    guint32 first = last->next;
    if (first == *link)
        wl_chains_remove(&matcher->plain_queues, &matcher->entries, link);
    else
        last->next = entry_at(matcher, first)->next;
    return take_partner(matcher, first, post, partner);
}

static WlKey queue_key(const WlMatcher *matcher, const WlPost *post, guint32 holds_sends,
                       guint32 filed, guint32 seeking)
{
    guint32 open = filed | seeking;
    guint32 reserved = matcher->first_reserved_tag && post->tag >= matcher->first_reserved_tag;
    return wl_key(post->receiver << 6 | reserved << 5 | holds_sends << 4 | filed << 2 | seeking,
                  post->context, (open & WL_ANY_SOURCE_BIT) ? 0 : (guint32)post->source,
                  (open & WL_ANY_TAG_BIT) ? 0 : (guint32)post->tag);
}

static void add_link(WlMatcher *matcher, guint32 entry, WlKey key)
{
    guint32 index = wl_pool_take(&matcher->links);
    Link *link = link_at(matcher, index);
    *link = (Link){entry_at(matcher, entry)->first_link, entry, index, index, matcher->posted, key};
    entry_at(matcher, entry)->first_link = index;
    WlMapSlot *slot = wl_map_claim(&matcher->queues, key);
    if (!slot->value) {
        slot->value = index;
        return;
    }
    link->next = slot->value;
    link->previous = link_at(matcher, link->next)->previous;
    link_at(matcher, link->previous)->next = link_at(matcher, link->next)->previous = index;
}

static void remove_links(WlMatcher *matcher, guint32 entry)
{
    for (guint32 index = entry_at(matcher, entry)->first_link, sibling; index; index = sibling) {
        const Link *link = link_at(matcher, index);
        WlMapSlot *slot = wl_map_find(&matcher->queues, link->key);
        link_at(matcher, link->previous)->next = link->next;
        link_at(matcher, link->next)->previous = link->previous;
        if (link->next == index)
            wl_map_remove(&matcher->queues, slot);
        else if (slot->value == index)
            slot->value = link->next;
        sibling = link->sibling;
        wl_pool_give(&matcher->links, index);
    }
}

WL_APART gboolean meet_with_wildcards(WlMatcher *matcher, const WlPost *post, WlPost *partner)
{
    guint32 own = (post->tag == WL_ANY ? WL_ANY_TAG_BIT : 0U) |
                  (post->source == WL_ANY ? WL_ANY_SOURCE_BIT : 0U);
    guint8 others = matcher->patterns[!post->is_send];
    const Link *oldest = NULL;
    for (guint32 other = 0; other < PATTERNS; other++) {
        const WlMapSlot *slot =
            (others >> other & 1)
                ? wl_map_find(&matcher->queues,
                              queue_key(matcher, post, !post->is_send, other, own))
                : NULL;
        if (slot && (!oldest || link_at(matcher, slot->value)->order < oldest->order))
            oldest = link_at(matcher, slot->value);
    }
    guint32 entry = oldest ? oldest->entry : keep(matcher, post);
    if (oldest) {
        remove_links(matcher, entry);
        return take_partner(matcher, entry, post, partner);
    }
    entry_at(matcher, entry)->first_link = 0;
    for (guint32 other = 0; other < PATTERNS; other++)
        if (others >> other & 1)
            add_link(matcher, entry, queue_key(matcher, post, post->is_send, own, other));
    return FALSE;
}

const WlPost *wl_matcher_prefetch(const WlMatcher *matcher, const WlPost *post, int depth)
{
    const guint32 *bucket = wl_chains_first(&matcher->plain_queues, hash_of(post));
    if (depth == 0) {
        __builtin_prefetch(bucket);
        return NULL;
    }
    const WlPost *first = *bucket ? &entry_at(matcher, *bucket)->post : NULL;
    __builtin_prefetch(first);
    return first;
}

gboolean wl_matcher_meet(WlMatcher *matcher, const WlPost *post, WlPost *partner)
{
    return G_UNLIKELY(matcher->has_wildcards) && post->context % 2 == 0
               ? meet_with_wildcards(matcher, post, partner)
               : meet_exactly(matcher, post, partner);
}

guint32 wl_matcher_latest(const WlMatcher *matcher)
{
    return (guint32)matcher->posted;
}

gboolean wl_matcher_is_in_phase(const WlMatcher *matcher)
{
    return !matcher->out_of_phase;
}

static gboolean has_send_for(const WlMatcher *matcher, const WlPost *probe)
{
    if (matcher->has_wildcards)
        return wl_map_find(&matcher->queues, queue_key(matcher, probe, TRUE, 0, 0)) != NULL;
    guint32 last = *find_plain_queue(matcher, probe, hash_of(probe));
    return last && entry_at(matcher, last)->post.is_send;
}

gboolean wl_matcher_probe(WlMatcher *matcher, const WlPost *probe)
{
    /* A probe's send may be of any later phase. */
    matcher->out_of_phase = TRUE;
    if (has_send_for(matcher, probe))
        return TRUE;
    guint32 entry = keep(matcher, probe);
    WlMapSlot *slot = wl_map_claim(&matcher->probes, exact_key(probe));
    entry_at(matcher, entry)->next = slot->value;
    slot->value = entry;
    return FALSE;
}

WL_APART gboolean take_probe(WlMatcher *matcher, const WlPost *send, WlPost *probe)
{
    WlMapSlot *slot = wl_map_find(&matcher->probes, exact_key(send));
    if (!slot)
        return FALSE;
    guint32 entry = slot->value;
    slot->value = entry_at(matcher, entry)->next;
    if (!slot->value)
        wl_map_remove(&matcher->probes, slot);
    hand_over(matcher, entry, probe);
    return TRUE;
}

gboolean wl_matcher_take_probe(WlMatcher *matcher, const WlPost *send, WlPost *probe)
{
    return G_UNLIKELY(matcher->probes.count) && take_probe(matcher, send, probe);
}

static int compare_age(const void *a, const void *b, void *latest)
{
    guint32 first = *(guint32 *)latest - ((const WlPost *)a)->serial;
    guint32 second = *(guint32 *)latest - ((const WlPost *)b)->serial;
    return (first < second) - (first > second);
}

GArray *wl_matcher_leftovers(const WlMatcher *matcher)
{
    GArray *posts = g_array_new(FALSE, FALSE, sizeof(WlPost));
    for (guint32 index = 1; index < matcher->entries.used; index++)
        if (entry_at(matcher, index)->post.receiver != MATCHED)
            g_array_append_val(posts, entry_at(matcher, index)->post);
    g_array_sort_with_data(posts, compare_age, &(guint32){wl_matcher_latest(matcher)});
    return posts;
}
