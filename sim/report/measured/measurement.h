/* The main figures of what `wirelag measure` found. */
#pragma once
#include "import/measurement.h"
#include "report/document.h"

/* Has a row for inside a node and one for between two, where those were measured. */
json_t *wl_measurement_document(const WlMeasurements *measurements, const char *path);

char *wl_measurement_text(const json_t *document);
