#include "base/batches.h"

#include <math.h>

enum { FEWEST_BATCHES = 4 };
#define MOST_CORRELATION 0.9

/* Fisher's expansion, which is within 1% from 3 degrees of freedom; below, the closed forms. */
double wl_student(double freedom)
{
    if (freedom < 3)
        return freedom < 2 ? tan(0.475 * G_PI) : 0.95 * sqrt(2 / (1 - 0.95 * 0.95));
    const double z = 1.959964;
    double z2 = z * z;
    double first = (z2 + 1) / 4;
    double second = ((5 * z2 + 16) * z2 + 3) / 96;
    double third = (((3 * z2 + 19) * z2 + 17) * z2 - 15) / 384;
    return z * (1 + (first + (second + third / freedom) / freedom) / freedom);
}

static void estimate(WlBatches *batches)
{
    double count = batches->full;
    double length = ldexp(1, (int)batches->doublings);
    double total = 0;
    for (guint32 i = 0; i < batches->full; i++)
        total += batches->sums[i];
    batches->mean = total / count / length;

    double squares = 0;
    double products = 0;
    double previous = 0;
    for (guint32 i = 0; i < batches->full; i++) {
        double deviation = batches->sums[i] / length - batches->mean;
        squares += deviation * deviation;
        products += deviation * previous;
        previous = deviation;
    }
    double correlation = squares > 0 ? CLAMP(products / squares, 0, MOST_CORRELATION) : 0;
    double variance = squares / (count - 1) / count * (1 + correlation) / (1 - correlation);
    batches->half_width = wl_student(count - 1) * sqrt(variance);
}

static void merge_neighbours(WlBatches *batches)
{
    batches->full /= 2;
    batches->doublings++;
    for (gsize i = 0; i < WL_MOST_BATCHES; i++)
        batches->sums[i] = i < batches->full ? batches->sums[2 * i] + batches->sums[2 * i + 1] : 0;
}

void wl_batches_add(WlBatches *batches, double sample)
{
    batches->sums[batches->full] += sample;
    if (++batches->in_last >> batches->doublings == 0)
        return;
    batches->in_last = 0;
    if (++batches->full == WL_MOST_BATCHES)
        merge_neighbours(batches);
    if (batches->full >= FEWEST_BATCHES)
        estimate(batches);
}

void wl_batches_add_many(WlBatches *batches, double sample, guint64 count)
{
    while (count) {
        guint64 before_last = MIN(count, ((guint64)1 << batches->doublings) - batches->in_last) - 1;
        batches->sums[batches->full] += sample * (double)before_last;
        batches->in_last += before_last;
        wl_batches_add(batches, sample);
        count -= before_last + 1;
    }
}

double wl_batches_half_width(const WlBatches *batches)
{
    return batches->full >= FEWEST_BATCHES ? batches->half_width : (double)NAN;
}

gboolean wl_batches_are_tight(const WlBatches *batches, double fraction)
{
    return batches->full >= FEWEST_BATCHES && batches->half_width <= fraction * batches->mean;
}
