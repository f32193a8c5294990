/* What `calibrate` found: a row for each setting, and how well each series is fitted. */
#pragma once
#include "report/sheet.h"
#include "study/calibrate/calibration.h"

json_t *wl_calibration_document(const WlCalibration *calibration);

/* `path` is where the system was written, or NULL. */
WlSheet *wl_calibration_sheet(const json_t *document, const char *path);
