/* How much more memory this process may take, and a guard that ends a run before it has none.
 *
 * Pools and maps do not know their run, so a guard belongs to the thread that makes it. */
#pragma once
#include <glib.h>

typedef struct {
    double bytes;      /* INFINITY if nothing is known to limit it */
    const char *limit; /* for people: "ulimit -v" */
} WlMemoryRoom;

/* The least that the machine, the process's control groups and its own limits leave. `root` is put
 * before /proc and /sys, and is "" but in tests. It reads some files, so is not for small needs. */
WlMemoryRoom wl_memory_room(const char *root);

typedef struct {
    double grown; /* bytes that large tables have added */
    gboolean is_spent;
    WlMemoryRoom room; /* when it was spent */
    void (*stop)(void *context);
    void *context;
} WlMemoryGuard;

/* Guards this thread with one that is zeroed, or with NULL no longer. */
void wl_memory_guard(WlMemoryGuard *guard);

/* `stop`, which may be NULL, is called from inside an allocation when the guard is spent, or at
 * once if it is so already. The run must then take little more, and fail. */
void wl_memory_when_spent(void (*stop)(void *context), void *context);

/* Sets the error of such a run, and returns FALSE. */
gboolean wl_memory_fail(GError **error);

/* A table is about to grow by that much. */
void wl_memory_will_grow(gsize bytes);
