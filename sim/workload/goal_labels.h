/* The labels of one GOAL block. Nearly all are one letter and a number near the one before, and
 * those are looked up in an array; any others are hashed. With its scratch set, a zeroed
 * WlGoalLabels is empty. */
#pragma once
#include "base/map.h"
#include "base/scan.h"
#include "base/scratch.h"

#define WL_GOAL_USUAL_LENGTH 18 /* which such a label stays under */

typedef struct {
    const char *text;
    gsize length;
    gint64 number; /* after its one letter; -1 if it has another form */
} WlGoalLabel;

typedef struct {
    WlScratch *scratch; /* owns the array */
    char letter;        /* of the block's first label of the usual form, */
    gint64 first;       /* and its number */
    WlIndexList usual;
    WlMap others;
} WlGoalLabels;

static inline gboolean wl_goal_label_scan(const char **at, WlGoalLabel *label)
{
    const char *text = *at;
    if (!wl_is_word_character(*text))
        return FALSE;
    const char *end = text + 1;
    guint64 number = 0;
    for (guint digit; (digit = (guint)(guchar)*end - '0') < 10; end++)
        number = 10 * number + digit;
    gboolean usual =
        end > text + 1 && end < text + WL_GOAL_USUAL_LENGTH && (text[1] != '0' || end == text + 2);
    for (; wl_is_word_character(*end); end++)
        usual = FALSE;
    *label = (WlGoalLabel){text, (gsize)(end - text), usual ? (gint64)number : -1};
    *at = wl_skip_spaces(end);
    return TRUE;
}

guint32 *wl_goal_labels_claim_slowly(WlGoalLabels *labels, const char *text, gsize length,
                                     gint64 number);

/* Where a label's value is kept, until the next call. A new label's is 0, and must be set. */
WL_HOT guint32 *wl_goal_labels_claim(WlGoalLabels *labels, const WlGoalLabel *label)
{
    guint64 place = (guint64)(label->number - labels->first);
    if (G_LIKELY(place < labels->usual.count && label->text[0] == labels->letter &&
                 (labels->usual.items[place] || !labels->others.count)))
        return &labels->usual.items[place];
    return wl_goal_labels_claim_slowly(labels, label->text, label->length, label->number);
}

void wl_goal_labels_reset(WlGoalLabels *labels);
void wl_goal_labels_clear(WlGoalLabels *labels);
