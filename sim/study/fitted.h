/* Which measurements a system was calibrated on. Its file keeps a receipt for each series of each
 * file, in the list `calibration.fitted`. A receipt holds a digest of the file's text, so renaming
 * the file changes nothing, and another run of the same benchmark is a prediction. */
#pragma once
#include "base/settings.h"
#include "import/measurement.h"

#define WL_FITTED_KEY "calibration.fitted"

/* The receipts for these of the measurements' points. They need no escape inside quotes. */
GStrv wl_fitted_receipts(const WlMeasurements *measurements, const WlPoint *points, guint count);

/* Whether the system's settings hold a receipt for any of the point's repeats. */
gboolean wl_point_is_fitted(const WlMeasurements *measurements, const WlPoint *point,
                            const WlSettings *system);
