/* A distribution of times, as a few percentiles that reach far into its tail. */
#pragma once
#include "base/histogram.h"

#define WL_TAIL_POINTS 11

/* Zeroed, it has no samples. */
typedef struct {
    double times[WL_TAIL_POINTS];
} WlTail;

/* One sample in that many is above a point's time. */
static inline double wl_tail_rarity(gsize point)
{
    static const double rarities[WL_TAIL_POINTS] = {1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 1e4};
    return rarities[point];
}

static inline WlTail wl_tail_of(const WlHistogram *histogram)
{
    WlTail tail;
    for (gsize point = 0; point < WL_TAIL_POINTS; point++)
        tail.times[point] =
            (double)wl_histogram_percentile(histogram, 1 - 1 / wl_tail_rarity(point));
    return tail;
}
