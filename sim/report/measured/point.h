/* A measured point, as the fields of a row. */
#pragma once
#include "import/measurement.h"
#include "report/document.h"

/* The name that people see: "osu_allreduce 16x32". */
char *wl_point_series_name(const WlPoint *point);

/* Sets the fields that say what was run. */
void wl_row_set_point_inputs(json_t *row, const WlPoint *point);

/* Those, what was measured, and how a predicted time compares. */
void wl_row_set_point(json_t *row, const WlPoint *point, double predicted);
