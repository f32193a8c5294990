/* Without wildcards, one hash lookup finds a queue that holds either sends or receives.
 *
 * With them, a post whose wildcards are p is filed once for each set of wildcards q that the other
 * side uses, under (p, q) and the fields that neither leaves open. A newcomer looks at the head of
 * one queue for each p, takes the oldest of these, and unlinks it from all its queues. */
#include "mpi/matching.h"

#include "base/map.h"
#include "base/pool.h"

enum { PATTERNS = 4 };

typedef struct {
    guint32 next;       /* in a plain queue, which is a ring known by its last entry */
    guint32 first_link; /* with wildcards */
    guint64 order;      /* from 1; 0 once it is matched */
    WlPost post;
} Entry;

/* An entry's place in one wildcard queue, which is a ring known by its first link. */
typedef struct {
    guint32 sibling;
    guint32 entry;
    guint32 previous, next;
    WlKey key;
} Link;

struct WlMatcher {
    WlMap queues;
    WlMap probes; /* each a stack of entries */
    gboolean out_of_phase;
    WlPool entries, links;
    guint64 posted;
    guint8 patterns[2]; /* of receives, and of sends */
    gboolean has_wildcards;
    gint32 first_reserved_tag;
};

WlMatcher *wl_matcher_new(const WlWorkload *workload)
{
    WlMatcher *matcher = g_new0(WlMatcher, 1);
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
    wl_map_clear(&matcher->queues);
    wl_map_clear(&matcher->probes);
    wl_pool_clear(&matcher->entries);
    wl_pool_clear(&matcher->links);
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
    guint32 index = wl_pool_take(&matcher->entries);
    *entry_at(matcher, index) = (Entry){index, 0, ++matcher->posted, *post};
    return index;
}

static inline void hand_over(WlMatcher *matcher, guint32 index, WlPost *partner)
{
    *partner = entry_at(matcher, index)->post;
    entry_at(matcher, index)->order = 0;
    wl_pool_give(&matcher->entries, index);
}

static inline WlKey exact_key(const WlPost *post)
{
    return wl_key(post->receiver, post->context, (guint32)post->source, (guint32)post->tag);
}

static gboolean meet_exactly(WlMatcher *matcher, const WlPost *post, WlPost *partner)
{
    WlMapSlot *slot = wl_map_claim(&matcher->queues, exact_key(post));
    guint32 last = slot->value;
    if (!last || entry_at(matcher, last)->post.is_send == post->is_send) {
        slot->value = keep(matcher, post);
        if (last) {
            entry_at(matcher, slot->value)->next = entry_at(matcher, last)->next;
            entry_at(matcher, last)->next = slot->value;
        }
        return FALSE;
    }
    guint32 first = entry_at(matcher, last)->next;
    if (first == last)
        wl_map_remove(&matcher->queues, slot);
    else
        entry_at(matcher, last)->next = entry_at(matcher, first)->next;
    hand_over(matcher, first, partner);
    return TRUE;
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
    *link = (Link){entry_at(matcher, entry)->first_link, entry, index, index, key};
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

static gboolean meet_with_wildcards(WlMatcher *matcher, const WlPost *post, WlPost *partner)
{
    guint32 own = (post->tag == WL_ANY ? WL_ANY_TAG_BIT : 0U) |
                  (post->source == WL_ANY ? WL_ANY_SOURCE_BIT : 0U);
    guint8 others = matcher->patterns[!post->is_send];
    guint32 oldest = 0;
    for (guint32 other = 0; other < PATTERNS; other++) {
        const WlMapSlot *slot =
            (others >> other & 1)
                ? wl_map_find(&matcher->queues,
                              queue_key(matcher, post, !post->is_send, other, own))
                : NULL;
        guint32 head = slot ? link_at(matcher, slot->value)->entry : 0;
        if (head && (!oldest || entry_at(matcher, head)->order < entry_at(matcher, oldest)->order))
            oldest = head;
    }
    if (oldest) {
        remove_links(matcher, oldest);
        hand_over(matcher, oldest, partner);
        return TRUE;
    }
    guint32 entry = keep(matcher, post);
    for (guint32 other = 0; other < PATTERNS; other++)
        if (others >> other & 1)
            add_link(matcher, entry, queue_key(matcher, post, post->is_send, own, other));
    return FALSE;
}

gboolean wl_matcher_meet(WlMatcher *matcher, const WlPost *post, WlPost *partner)
{
    gboolean met = G_UNLIKELY(matcher->has_wildcards) && post->context % 2 == 0
                       ? meet_with_wildcards(matcher, post, partner)
                       : meet_exactly(matcher, post, partner);
    matcher->out_of_phase |= met && partner->phase != post->phase;
    return met;
}

gboolean wl_matcher_is_in_phase(const WlMatcher *matcher)
{
    return !matcher->out_of_phase;
}

gboolean wl_matcher_probe(WlMatcher *matcher, const WlPost *probe)
{
    const WlMapSlot *queue =
        wl_map_find(&matcher->queues, matcher->has_wildcards ? queue_key(matcher, probe, TRUE, 0, 0)
                                                             : exact_key(probe));
    /* A probe's send may be of any later phase. */
    matcher->out_of_phase = TRUE;
    if (queue && (matcher->has_wildcards || entry_at(matcher, queue->value)->post.is_send))
        return TRUE;
    guint32 entry = keep(matcher, probe);
    WlMapSlot *slot = wl_map_claim(&matcher->probes, exact_key(probe));
    entry_at(matcher, entry)->next = slot->value;
    slot->value = entry;
    return FALSE;
}

gboolean wl_matcher_take_probe(WlMatcher *matcher, const WlPost *send, WlPost *probe)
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

static int compare_age(const void *a, const void *b)
{
    guint64 first = (*(const Entry *const *)a)->order;
    guint64 second = (*(const Entry *const *)b)->order;
    return (first > second) - (first < second);
}

GArray *wl_matcher_leftovers(const WlMatcher *matcher)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint32 index = 1; index < matcher->entries.used; index++)
        if (entry_at(matcher, index)->order)
            g_ptr_array_add(waiting, entry_at(matcher, index));
    g_ptr_array_sort(waiting, compare_age);
    GArray *posts = g_array_new(FALSE, FALSE, sizeof(WlPost));
    for (guint i = 0; i < waiting->len; i++)
        g_array_append_val(posts, ((const Entry *)waiting->pdata[i])->post);
    return posts;
}
