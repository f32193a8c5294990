#include "workload/goal_labels.h"

#include "base/random.h"

enum { LONGEST_GAP = 64 }; /* by which the array grows to reach a label */

/* Up to 16 characters are their own key; a longer label's key is a 128-bit hash. */
static WlKey key_of(const char *text, gsize length)
{
    WlKey key = {0};
    for (gsize i = 0; i < length; i++) {
        if (i >= 16)
            key = (WlKey){wl_random(key.high, key.low), wl_random(key.low, key.high)};
        key = (WlKey){key.high << 8 | key.low >> 56, key.low << 8 | (guchar)text[i]};
    }
    return key;
}

static void lengthen(WlScratch *scratch, WlIndexList *usual)
{
    if (usual->count == usual->capacity) {
        usual->capacity = MAX(LONGEST_GAP, 2 * usual->capacity);
        usual->items =
            wl_scratch_grow(scratch, usual->items, usual->capacity, sizeof *usual->items);
    }
    memset(usual->items + usual->count, 0, LONGEST_GAP * sizeof *usual->items);
    usual->count += LONGEST_GAP;
}

guint32 *wl_goal_labels_claim_slowly(WlGoalLabels *labels, const char *text, gsize length,
                                     gint64 number)
{
    /* A label that was once beyond the array's reach stays in the map. */
    WlMapSlot *known =
        labels->others.count ? wl_map_find(&labels->others, key_of(text, length)) : NULL;
    if (known)
        return &known->value;
    if (!labels->usual.count && number >= 0) {
        labels->letter = text[0];
        labels->first = number;
    }
    guint64 place = (guint64)(number - labels->first);
    if (text[0] != labels->letter || place >= labels->usual.count + LONGEST_GAP)
        return &wl_map_claim(&labels->others, key_of(text, length))->value;
    if (place >= labels->usual.count)
        lengthen(labels->scratch, &labels->usual);
    return &labels->usual.items[place];
}

void wl_goal_labels_reset(WlGoalLabels *labels)
{
    labels->usual.count = 0;
    wl_map_reset(&labels->others);
}

void wl_goal_labels_clear(WlGoalLabels *labels)
{
    wl_map_clear(&labels->others);
}
