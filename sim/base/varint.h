/* Whole numbers in as few bytes as they need: seven bits a byte, lowest first. */
#pragma once
#include <glib.h>

#define WL_VARINT_LONGEST 10

/* Returns the place after the number. */
static inline guint8 *wl_varint_put(guint8 *at, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (guint8)(value | 0x80);
    *at++ = (guint8)value;
    return at;
}

/* For bytes that wl_varint_put() wrote: nothing is checked. */
static inline guint64 wl_varint_take(const guint8 **at)
{
    guint64 byte = *(*at)++;
    guint64 value = byte & 0x7f;
    for (int shift = 7; byte & 0x80; shift += 7) {
        byte = *(*at)++;
        value |= (byte & 0x7f) << shift;
    }
    return value;
}
