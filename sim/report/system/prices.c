#include "report/system/prices.h"

#include <math.h>
#include <string.h>

#include "base/warnings.h"

static void set_costs(json_t *row, WlCost cost, guint32 last_year)
{
    g_autofree char *years = !cost.year || isnan(cost.usd) ? NULL
                             : cost.year == last_year
                                 ? g_strdup_printf("%u", cost.year)
                                 : g_strdup_printf("%u to %u", cost.year, last_year);
    wl_row_set_number(row, "price_usd", round(cost.usd * 100) / 100);
    wl_row_set_text(row, "price_years", years);
    wl_row_set_number(row, "power_w", round(cost.watts * 100) / 100);
}

static void set_totals(json_t *row, const WlBill *bill)
{
    set_costs(row, (WlCost){bill->usd, bill->first_year, bill->watts}, bill->last_year);
}

char *wl_power_format(double watts)
{
    return watts < 999.5     ? g_strdup_printf("%.3g W", watts)
           : watts < 999.5e3 ? g_strdup_printf("%.3g kW", watts / 1e3)
                             : g_strdup_printf("%.2f MW", watts / 1e6);
}

json_t *wl_prices_in_words(const json_t *rows)
{
    static const char *const keys[] = {"price_usd", "power_w", "sum_usd"};
    json_t *copy = json_deep_copy(rows);
    for (size_t i = 0; i < json_array_size(copy); i++) {
        json_t *row = json_array_get(copy, i);
        double watts = wl_row_number(row, "power_w");
        g_autofree char *power = wl_power_format(watts);
        if (!isnan(watts))
            wl_row_set_text(row, "power_w", power);
        for (gsize j = 0; j < G_N_ELEMENTS(keys); j++)
            if (json_is_null(json_object_get(row, keys[j])))
                wl_row_set_text(row, keys[j], "unknown");
    }
    return copy;
}

json_t *wl_prices_list_parts(const WlBill *bill)
{
    json_t *parts = json_array();
    for (const WlItem *item = bill->items; item < bill->items + bill->length; item++) {
        json_t *part = json_object();
        wl_row_set_text(part, "part", item->name);
        wl_row_set_text(part, "model", item->model);
        wl_row_set_count(part, "count", (guint64)item->count);
        set_costs(part, item->each, item->each.year);
        wl_row_set_number(part, "sum_usd", item->count * item->each.usd);
        json_array_append_new(parts, part);
    }
    return parts;
}

void wl_prices_add_columns(WlTable *table)
{
    static const WlColumn columns[] = {
        {"part", "part", WL_CELL_TEXT},
        {"model", "model", WL_CELL_TEXT},
        {"count", "count", WL_CELL_COUNT},
        {"price_usd", "price", WL_CELL_DOLLARS},
        {"price_years", "year", WL_CELL_TEXT},
        {"power_w", "power", WL_CELL_DECIMAL},
        {"sum_usd", "price of all", WL_CELL_DOLLARS},
    };
    WL_TABLE_ADD(table, columns);
}

void wl_prices_add_bill(json_t *row, GString *text, const WlCluster *cluster)
{
    WlBill bill = wl_bill(cluster, cluster->topology->nodes);
    set_totals(row, &bill);
    json_object_set_new(row, "parts", wl_prices_list_parts(&bill));

    g_autoptr(json_t) lines = wl_prices_list_parts(&bill);
    json_t *total = json_pack("{s:s, s:s, s:i}", "part", "whole system", "model", "", "count", 1);
    set_totals(total, &bill);
    json_array_append_new(lines, total);
    g_autoptr(json_t) words = wl_prices_in_words(lines);
    g_autoptr(WlTable) table = wl_table_new(words);
    wl_prices_add_columns(table);
    wl_table_append_text(table, g_string_append_c(text, '\n'));
}

static void add_system(json_t *row, const char *path)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) warnings = wl_warnings_new();
    g_autoptr(WlSystem) system = wl_settings_load(settings, path, NULL, NULL)
                                     ? wl_system_new(settings, warnings, NULL)
                                     : NULL;
    g_autoptr(WlCluster) cluster = system ? wl_cluster_new(system, 1, warnings, NULL) : NULL;
    g_assert(cluster);
    WlBill bill = wl_bill(cluster, 1);
    set_totals(row, &bill);
}

static void read_cost(const WlSettings *settings, const char *group, const char *name, void *field)
{
    g_autofree char *key = g_strconcat(group, name, NULL);
    const WlConfig *value = wl_settings_value(settings, key);
    if (value)
        wl_setting_parse(wl_setting_find(wl_system_table(), key), value->text, field, NULL);
}

/* The part goes into an empty system, so that its `base` counts. */
static void add_part(json_t *row, const char *group, const char *path)
{
    g_autoptr(WlSettings) settings = wl_settings_new(wl_system_table());
    g_autoptr(GPtrArray) values = wl_config_array_new();
    g_ptr_array_add(values, wl_config_new_value(group, path, path));
    WlCost cost = {NAN, 0, NAN};
    if (wl_settings_apply(settings, values, NULL)) {
        read_cost(settings, group, ".price", &cost.usd);
        read_cost(settings, group, ".price_year", &cost.year);
        read_cost(settings, group, ".power", &cost.watts);
    }
    set_costs(row, cost, cost.year);
}

void wl_prices_add_entry(json_t *row, const char *kind, const char *path)
{
    const WlSettingTable *table = wl_system_table();
    if (strcmp(kind, table->kind) == 0)
        add_system(row, path);
    for (const WlSetting *part = table->rows; part < table->rows + table->count; part++) {
        if (part->type != WL_SETTING_PART || strcmp(part->choices[0], kind) != 0)
            continue;
        g_autofree char *key = g_strconcat(part->key, ".price", NULL);
        if (wl_setting_find(table, key))
            add_part(row, part->key, path);
    }
}
