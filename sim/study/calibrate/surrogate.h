/* A stand-in for the simulator near one set of values: each point's time is linear in the unknowns'
 * costs. The best costs make this least:
 *
 *   sum over points of rho(ln(predicted / measured) / noise)
 *     + sum over unknowns of rho(ln((cost + floor) / (centre + floor)) / sigma)
 *
 * where rho(z) = 5 ln(1 + z^2 / 4), Student's t. It is z^2 near 0, and grows so slowly that an
 * outlier has little pull, and a machine may be far from the catalogue in a few respects. */
#pragma once
#include "study/calibrate/calibration.h"

typedef struct {
    const WlCalibration *calibration;
    const double *costs;  /* by unknown: where it was taken */
    const double *times;  /* by point, there */
    const double *slopes; /* by unknown and point */
} WlSurrogate;

/* The sum above, for simulated times. */
double wl_misfit(const WlCalibration *calibration, const double *costs, const double *times);

/* Sets the best costs, and returns their sum. */
double wl_surrogate_solve(const WlSurrogate *surrogate, double *costs);

/* Sets each unknown's draws, spread and is_determined, by solving again and again with the
 * measurements and the priors' centres moved at random within their errors. */
void wl_surrogate_draw(const WlSurrogate *surrogate);
