/* How the code that runs for every message is laid out. */
#pragma once
#include <glib.h>

/* A step of the usual case, which becomes part of its caller. */
#define WL_HOT G_ALWAYS_INLINE static inline

/* A less usual case, which is kept out of the usual one's way. */
#define WL_APART G_GNUC_NO_INLINE static

/* A function into which all that it calls is drawn, but for what is kept apart. */
#define WL_WHOLE __attribute__((flatten))

#define WL_CACHE_LINE 64

/* Starts to bring that many bytes, from a cache line's edge, into the cache. */
WL_HOT void wl_prefetch(const void *start, gsize bytes)
{
    for (gsize at = 0; at < bytes; at += WL_CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
}
