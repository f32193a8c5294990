/* A hash map from 128-bit keys to 32-bit values, for the hot path: open addressing, linear probing,
 * and no allocation once it has grown. A zeroed WlMap is empty. */
#pragma once
#include <glib.h>

typedef struct {
    guint64 high;
    guint64 low;
} WlKey;

typedef struct {
    WlKey key;
    guint32 hash; /* 0 in an empty slot */
    guint32 value;
} WlMapSlot;

typedef struct {
    WlMapSlot *slots;
    guint32 capacity; /* a power of two */
    guint32 count;
} WlMap;

static inline WlKey wl_key(guint32 a, guint32 b, guint32 c, guint32 d)
{
    return (WlKey){(guint64)a << 32 | b, (guint64)c << 32 | d};
}

/* Both return a slot that is valid until the map next changes. */
WlMapSlot *wl_map_find(const WlMap *map, WlKey key); /* NULL if absent */
WlMapSlot *wl_map_claim(WlMap *map, WlKey key);      /* adds the key, with value 0, if absent */

void wl_map_remove(WlMap *map, const WlMapSlot *slot);
void wl_map_clear(WlMap *map);

/* Removes every key, in time proportional to their number. */
void wl_map_reset(WlMap *map);
