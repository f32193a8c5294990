#include "base/median.h"

#include <math.h>
#include <stdlib.h>

int wl_compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

double wl_quantile(double *values, gsize count, double share)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof *values, wl_compare_doubles);
    double place = share * (double)(count - 1);
    gsize below = (gsize)place;
    gsize above = MIN(below + 1, count - 1);
    return values[below] + (place - (double)below) * (values[above] - values[below]);
}

double wl_median(double *values, gsize count)
{
    return wl_quantile(values, count, 0.5);
}
