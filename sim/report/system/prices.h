/* Prices and power, as fields of a row and as text. What is unknown is null in a row. */
#pragma once
#include "report/table.h"
#include "system/price_bill.h"

/* Gives a row the whole system's price_usd, price_years, power_w and parts, and appends the parts'
 * table to `text`. */
void wl_prices_add_bill(json_t *row, GString *text, const WlCluster *cluster);

/* A row for each of a bill's items. */
json_t *wl_prices_list_parts(const WlBill *bill);

/* Gives a row of `list` the price_usd, price_years and power_w of a bundled file: for a system, of
 * one node with its share of the fabric. Does nothing for a kind that has no price. */
void wl_prices_add_entry(json_t *row, const char *kind, const char *path);

/* A copy of the rows with "unknown" for null in those fields, and with the power as text. */
json_t *wl_prices_in_words(const json_t *rows);

/* Adds the columns of a bill to a table of such rows. */
void wl_prices_add_columns(WlTable *table);

char *wl_power_format(double watts);
