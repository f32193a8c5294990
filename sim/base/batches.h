/* A confidence interval for the mean of correlated samples, by batch means, in fixed memory.
 *
 * Consecutive samples are summed in batches, which double in length so that there are 16 to 32 of
 * them. Long batches are nearly independent. What correlation r is left between neighbours widens
 * the interval by sqrt((1 + r) / (1 - r)), as for a first-order autoregression. */
#pragma once
#include <glib.h>

#define WL_MOST_BATCHES 32

/* Zeroed, it has no samples. */
typedef struct {
    double sums[WL_MOST_BATCHES];
    guint32 full;      /* batches */
    guint32 doublings; /* a batch has two to this power of samples */
    guint64 in_last;   /* samples in the batch after the full ones */
    double half_width; /* see below; updated with each full batch */
    double mean;       /* of the full batches */
} WlBatches;

void wl_batches_add(WlBatches *batches, double sample);
void wl_batches_add_many(WlBatches *batches, double sample, guint64 count);

/* Half the width of the 95% interval; NAN with fewer than 4 samples. */
double wl_batches_half_width(const WlBatches *batches);

/* Whether that is at most this fraction of the mean. */
gboolean wl_batches_are_tight(const WlBatches *batches, double fraction);

/* The 97.5% point of Student's t, for a whole number of degrees of freedom. */
double wl_student(double freedom);
