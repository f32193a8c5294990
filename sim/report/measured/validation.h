/* Measured against predicted, as JSON, a sheet and plots. */
#pragma once
#include "report/measured/point.h"
#include "report/sheet.h"
#include "study/validation.h"

/* Has a row for each point, `series` with the errors of each, and `summary`. */
json_t *wl_validation_document(const WlValidation *validation);

WlSheet *wl_validation_sheet(const WlValidation *validation, const json_t *document);
GArray *wl_validation_figures(const json_t *document);

/* Plots rows of wl_row_set_point() against size, a benchmark to a plot, with a line for `time_us`.
 * If `other` is not NULL, that field is a dashed line of that `other_name`. */
void wl_figures_add_measured(GArray *figures, const json_t *rows, const char *subtitle,
                             const char *other, const char *other_name);
