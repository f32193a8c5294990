/* A binary min-heap of indices that can remove or re-key any member in O(log n).
 *
 * Each member's position is kept in a guint32 field of its own struct, which WlHeapPlaces locates.
 * A zeroed WlHeap is empty. */
#pragma once
#include <glib.h>
#include <stddef.h>

typedef struct {
    double key;
    guint32 item;
} WlHeapEntry;

typedef struct {
    WlHeapEntry *entries; /* the children of entry i are 2i + 1 and 2i + 2 */
    guint32 count;
    guint32 capacity;
} WlHeap;

typedef struct {
    char *first; /* the position field of item 0 */
    gsize stride;
} WlHeapPlaces;

#define WL_HEAP_PLACES(items, Type, field)                                                         \
    ((WlHeapPlaces){(char *)(items) + offsetof(Type, field), sizeof(Type)})

static inline void wl_heap_put(WlHeap *heap, WlHeapPlaces places, guint32 at, WlHeapEntry entry)
{
    heap->entries[at] = entry;
    *(guint32 *)(void *)(places.first + entry.item * places.stride) = at;
}

/* Stores the entry at the position `at`, or as far above or below it as its key requires. */
static inline void wl_heap_settle(WlHeap *heap, WlHeapPlaces places, guint32 at, WlHeapEntry entry)
{
    while (at > 0 && entry.key < heap->entries[(at - 1) / 2].key) {
        wl_heap_put(heap, places, at, heap->entries[(at - 1) / 2]);
        at = (at - 1) / 2;
    }
    for (guint32 child = 2 * at + 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && heap->entries[child + 1].key < heap->entries[child].key)
            child++;
        if (heap->entries[child].key >= entry.key)
            break;
        wl_heap_put(heap, places, at, heap->entries[child]);
        at = child;
    }
    wl_heap_put(heap, places, at, entry);
}

static inline void wl_heap_push(WlHeap *heap, WlHeapPlaces places, guint32 item, double key)
{
    if (G_UNLIKELY(heap->count == heap->capacity)) {
        heap->capacity = MAX(4, 2 * heap->capacity);
        heap->entries = g_renew(WlHeapEntry, heap->entries, heap->capacity);
    }
    wl_heap_settle(heap, places, heap->count++, (WlHeapEntry){key, item});
}

static inline void wl_heap_rekey(WlHeap *heap, WlHeapPlaces places, guint32 at, double key)
{
    if (heap->entries[at].key != key)
        wl_heap_settle(heap, places, at, (WlHeapEntry){key, heap->entries[at].item});
}

static inline void wl_heap_remove(WlHeap *heap, WlHeapPlaces places, guint32 at)
{
    if (at != --heap->count)
        wl_heap_settle(heap, places, at, heap->entries[heap->count]);
}
