/* The middle of some numbers. */
#pragma once
#include <glib.h>

/* For sorting from the least to the most. */
int wl_compare_doubles(const void *first, const void *second);

/* Sorts the values. Of an even count it is the mean of the middle two, and of none NAN. */
double wl_median(double *values, gsize count);

/* The value that this share of the others lie below, interpolated. Sorts them too. */
double wl_quantile(double *values, gsize count, double share);
