#include "record/handles.h"

#include <stdlib.h>
#include <string.h>

#include "record/buffer.h"

enum { FIRST_CAPACITY = 64, LONGEST_SEARCH = 64 };

static WlHandleChain *chain_of(const WlHandles *handles, WlHandleKey key)
{
    return &handles->chains[(key.handle * 0x9e3779b97f4a7c15U >> 32) & (handles->capacity - 1)];
}

static void attach(WlHandles *handles, uint32_t id)
{
    WlHandleChain *chain = chain_of(handles, handles->entries[id].key);
    handles->entries[id].next = 0;
    *(chain->head ? &handles->entries[chain->tail].next : &chain->head) = id;
    chain->tail = id;
}

static void detach(WlHandles *handles, uint32_t id)
{
    WlHandleChain *chain = chain_of(handles, handles->entries[id].key);
    uint32_t before = 0;
    for (uint32_t at = chain->head; at != id; at = handles->entries[at].next)
        before = at;
    *(before ? &handles->entries[before].next : &chain->head) = handles->entries[id].next;
    if (chain->tail == id)
        chain->tail = before;
}

static void grow(WlHandles *handles)
{
    WlHandleChain *old = handles->chains;
    uint32_t old_count = handles->capacity;
    handles->capacity = old_count ? 2 * old_count : FIRST_CAPACITY;
    handles->entries = wl_resize(handles->entries, handles->capacity, sizeof(WlHandle));
    handles->chains = wl_resize(NULL, handles->capacity, sizeof(WlHandleChain));
    memset(handles->chains, 0, handles->capacity * sizeof(WlHandleChain));
    for (uint32_t i = 0; i < old_count; i++)
        for (uint32_t id = old[i].head; id;) {
            uint32_t next = handles->entries[id].next;
            attach(handles, id);
            id = next;
        }
    free(old);
}

uint32_t wl_handles_add(WlHandles *handles, WlHandleKey key)
{
    uint32_t id = handles->first_free;
    if (id) {
        handles->first_free = handles->entries[id].next;
    } else {
        if (handles->used + 1 >= handles->capacity)
            grow(handles);
        id = ++handles->used;
    }
    handles->entries[id] = (WlHandle){.key = key};
    attach(handles, id);
    return id;
}

uint32_t wl_handles_find(const WlHandles *handles, WlHandleKey key)
{
    uint32_t oldest = 0;
    int seen = 0;
    for (uint32_t id = handles->capacity ? chain_of(handles, key)->head : 0;
         id && seen < LONGEST_SEARCH; id = handles->entries[id].next) {
        const WlHandleKey *other = &handles->entries[id].key;
        if (other->handle != key.handle || other->space != key.space)
            continue;
        if (other->kept_at == key.kept_at)
            return id;
        if (!seen++)
            oldest = id;
    }
    return oldest;
}

void wl_handles_rekey(WlHandles *handles, uint32_t id, WlHandleKey key)
{
    detach(handles, id);
    handles->entries[id].key = key;
    attach(handles, id);
}

void wl_handles_remove(WlHandles *handles, uint32_t id)
{
    detach(handles, id);
    if (handles->entries[id].is_pinned)
        return;
    handles->entries[id].next = handles->first_free;
    handles->first_free = id;
}
