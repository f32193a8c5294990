/* Gives MPI's handles the small ids that the trace uses, and keeps what is known of each.
 *
 * Libraries return one shared handle for every request that is complete at once, so a handle may
 * have several ids. They are told apart by where the program keeps the handle, or else by age. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum { WL_COMMUNICATORS, WL_WINDOWS, WL_REQUESTS, WL_MESSAGES } WlHandleSpace;

typedef struct {
    WlHandleSpace space;
    uintptr_t handle;
    const void *kept_at;
} WlHandleKey;

/* The fields of a send, receive, probe, put or get record. */
typedef struct {
    uint32_t kind; /* WlRecordKind; 0 if there is no message */
    uint32_t communicator, flags;
    uint64_t peer, tag, bytes;
} WlTransfer;

typedef struct {
    WlHandleKey key;
    uint32_t next;
    /* Of a communicator or window: */
    int size, member;
    bool is_inter;
    bool is_pinned; /* a persistent request refers to the id */
    /* Of a request: */
    bool is_active, is_persistent, is_receive, cancel_asked;
    WlTransfer transfer; /* what starting a persistent one does */
} WlHandle;

typedef struct {
    uint32_t head, tail;
} WlHandleChain;

/* A zeroed table is empty. Ids start at 1, and adding one may move all entries. */
typedef struct {
    WlHandle *entries;
    WlHandleChain *chains;
    uint32_t used, capacity, first_free;
} WlHandles;

uint32_t wl_handles_add(WlHandles *handles, WlHandleKey key);
uint32_t wl_handles_find(const WlHandles *handles, WlHandleKey key); /* 0 if absent */
void wl_handles_rekey(WlHandles *handles, uint32_t id, WlHandleKey key);
void wl_handles_remove(WlHandles *handles, uint32_t id);
