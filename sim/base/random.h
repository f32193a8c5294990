/* Random streams without state: draw number `index` of a stream is a hash of the two. So a draw
 * can be made when it is needed, in any order and on any thread, and is always the same. */
#pragma once
#include <glib.h>

/* The output function of SplitMix64 (Steele, Lea and Flood, 2014). A draw can name a new stream. */
static inline guint64 wl_random(guint64 stream, guint64 index)
{
    guint64 bits = stream + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* A draw from 0 to bound - 1. */
static inline gint64 wl_random_below(guint64 stream, guint64 index, gint64 bound)
{
    return (gint64)(wl_random(stream, index) % (guint64)bound);
}

/* A draw between 0 and 1 that is neither, so that its logarithm is finite. */
static inline double wl_random_fraction(guint64 stream, guint64 index)
{
    return ((double)(wl_random(stream, index) >> 12) + 0.5) * 0x1p-52;
}

/* Puts the numbers in a random order (Fisher and Yates). */
static inline void wl_random_shuffle(guint64 stream, guint32 *numbers, guint32 count)
{
    for (guint32 left = count; left > 1; left--) {
        gint64 other = wl_random_below(stream, left, left);
        guint32 last = numbers[left - 1];
        numbers[left - 1] = numbers[other];
        numbers[other] = last;
    }
}
