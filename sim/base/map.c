#include "base/map.h"

#include "base/memory.h"

#include <string.h>

static inline guint32 hash_of(WlKey key)
{
    guint64 bits = key.high * 0x9e3779b97f4a7c15U + key.low * 0xc2b2ae3d27d4eb4fU;
    bits = (bits ^ (bits >> 32)) * 0xbf58476d1ce4e5b9U;
    return (guint32)(bits >> 32) | 0x80000000U;
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline WlMapSlot *probe(const WlMap *map, WlKey key, guint32 hash)
{
    guint32 mask = map->capacity - 1;
    for (guint32 at = hash & mask;; at = (at + 1) & mask) {
        WlMapSlot *slot = &map->slots[at];
        if (!slot->hash ||
            (slot->hash == hash && slot->key.high == key.high && slot->key.low == key.low))
            return slot;
    }
}

static void grow(WlMap *map)
{
    WlMap old = *map;
    map->capacity = MAX(64, 2 * old.capacity);
    wl_memory_will_grow(map->capacity * sizeof(WlMapSlot));
    map->slots = g_new0(WlMapSlot, map->capacity);
    for (guint32 i = 0; i < old.capacity; i++)
        if (old.slots[i].hash)
            *probe(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
    g_free(old.slots);
}

WlMapSlot *wl_map_find(const WlMap *map, WlKey key)
{
    if (!map->count)
        return NULL;
    WlMapSlot *slot = probe(map, key, hash_of(key));
    return slot->hash ? slot : NULL;
}

WlMapSlot *wl_map_claim(WlMap *map, WlKey key)
{
    /* Mispredicted probes cost more than memory until the table outgrows the cache. */
    if (G_UNLIKELY(map->count >= map->capacity / (map->capacity < 65536 ? 4 : 2)))
        grow(map);
    guint32 hash = hash_of(key);
    WlMapSlot *slot = probe(map, key, hash);
    if (!slot->hash) {
        *slot = (WlMapSlot){key, hash, 0};
        map->count++;
    }
    return slot;
}

/* Closes the hole by moving later entries back, so that no tombstones build up. */
void wl_map_remove(WlMap *map, const WlMapSlot *slot)
{
    guint32 mask = map->capacity - 1;
    guint32 hole = (guint32)(slot - map->slots);
    for (guint32 at = (hole + 1) & mask; map->slots[at].hash; at = (at + 1) & mask) {
        if (((at - map->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].hash = 0;
    map->count--;
}

void wl_map_clear(WlMap *map)
{
    g_free(map->slots);
    *map = (WlMap){0};
}

void wl_map_reset(WlMap *map)
{
    if (map->count <= map->capacity / 16)
        wl_map_clear(map);
    else
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}
