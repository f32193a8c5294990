/* Growing arrays that are worked on together. They are in memory while they are small. Past 8 MiB
 * in all, each that grows moves to an unnamed file in $TMPDIR, which is mapped. Any part may be
 * used at any time, but only the pages used since the last wl_scratch_shed() count as memory. */
#pragma once
#include "base/pool.h"

#define WL_SCRATCH_STRETCH 16384 /* items that are worked on between two sheds */

typedef struct WlScratch WlScratch;

WlScratch *wl_scratch_new(void);
void wl_scratch_free(WlScratch *scratch); /* with all its arrays */

/* Like realloc(), for NULL or one of its arrays. If a file cannot be had, the array stays in
 * memory, and wl_scratch_check() fails from then on. */
void *wl_scratch_grow(WlScratch *scratch, void *array, gsize count, gsize size);
gboolean wl_scratch_check(const WlScratch *scratch, GError **error);

/* Leaves the mapped pages to their files. Pointers and contents stay as they are. */
void wl_scratch_shed(const WlScratch *scratch);

/* Where the stretch that begins at `done` ends. */
static inline gsize wl_scratch_stretch(const WlScratch *scratch, gsize done, gsize count)
{
    if (G_LIKELY(count <= WL_SCRATCH_STRETCH))
        return count;
    wl_scratch_shed(scratch);
    return MIN(count, done + WL_SCRATCH_STRETCH);
}

/* Counts `i` from 0 to below `count`, and sheds between stretches. It cannot be left by `break`. */
#define WL_SCRATCH_FOR(scratch, i, count)                                                          \
    for (gsize i = 0, i##_count = (count); (i) < i##_count;)                                       \
        for (gsize i##_end = wl_scratch_stretch(scratch, i, i##_count); (i) < i##_end; (i)++)

/* wl_index_list_add(), for a list whose items are one of the arrays. */
static inline void wl_scratch_list_add(WlScratch *scratch, WlIndexList *list, guint32 index)
{
    if (G_UNLIKELY(list->count == list->capacity)) {
        list->capacity = MAX(16, 2 * list->capacity);
        list->items = wl_scratch_grow(scratch, list->items, list->capacity, sizeof index);
    }
    list->items[list->count++] = index;
}

/* Returns the list's items, of which those that are new have any value. */
static inline guint32 *wl_scratch_list_resize(WlScratch *scratch, WlIndexList *list, gsize count)
{
    if (G_UNLIKELY(count > list->capacity)) {
        list->capacity = (guint32)(count + count / 2);
        list->items = wl_scratch_grow(scratch, list->items, list->capacity, sizeof *list->items);
    }
    list->count = (guint32)count;
    return list->items;
}
