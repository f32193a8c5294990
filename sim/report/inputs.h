/* A row's inputs as numbers, for axes and for sorting. */
#pragma once
#include "base/units.h"
#include "report/document.h"

/* A swept value as a number. A mode of progress counts as its interval. NAN if it is none. */
double wl_input_number(const json_t *value, WlQuantity quantity);

/* Finds the quantity as which most rows' values can be read, if two that differ can. */
gboolean wl_input_find_quantity(const json_t *rows, const char *key, WlQuantity *quantity);

/* What an axis calls that input. */
const char *wl_input_axis_name(const char *key);

guint wl_input_count_values(const json_t *rows, const char *key);
