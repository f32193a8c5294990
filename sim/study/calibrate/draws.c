#include "study/calibrate/draws.h"

#include <math.h>

#include "base/error.h"
#include "base/units.h"

static const GPtrArray *factors_of(const WlConfig *parameter)
{
    const WlConfig *draws = wl_config_member(parameter, "draws");
    return draws && draws->shape == WL_CONFIG_LIST ? draws->children : NULL;
}

guint wl_calibration_draws(const WlSettings *settings)
{
    const WlConfig *list = wl_settings_value(settings, WL_PARAMETERS_KEY);
    guint most = 0;
    for (guint i = 0; list && list->children && i < list->children->len; i++) {
        const GPtrArray *factors = factors_of(list->children->pdata[i]);
        most = MAX(most, factors ? factors->len : 0);
    }
    return most;
}

static gboolean is_quantity(const WlSetting *row)
{
    return row->type == WL_SETTING_TIME || row->type == WL_SETTING_RATE ||
           row->type == WL_SETTING_BYTES || row->type == WL_SETTING_NUMBER;
}

static char *with_unit(double value, const char *const *units)
{
    for (; units[1] && value >= 1000; units++)
        value /= 1000;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, value < 1e4 ? "%.4g" : "%.0f", value);
    return g_strconcat(digits, *units, NULL);
}

char *wl_calibration_format(const WlSetting *row, double value)
{
    if (row->type == WL_SETTING_TIME)
        return with_unit(round(value), (const char *const[]){" ps", " ns", " us", " ms", NULL});
    if (row->type == WL_SETTING_RATE && isinf(value))
        return g_strdup("unlimited");
    if (row->type == WL_SETTING_RATE)
        return with_unit(value, (const char *const[]){" B/s", " kB/s", " MB/s", " GB/s", NULL});
    if (row->type != WL_SETTING_BYTES)
        return with_unit(value, (const char *const[]){"", NULL});
    gint64 bytes = llround(value);
    const char *const *unit = (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL};
    for (; unit[1] && bytes && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    return g_strdup_printf("%" G_GINT64_FORMAT " %s", bytes, *unit);
}

double wl_calibration_value(const WlSettings *settings, const WlSetting *row)
{
    const WlConfig *given = wl_settings_value(settings, row->key);
    union {
        gint64 whole;
        double real;
    } field = {0};
    wl_setting_parse(row, given ? given->text : row->fallback, &field, NULL);
    return row->type == WL_SETTING_TIME || row->type == WL_SETTING_BYTES ? (double)field.whole
                                                                         : field.real;
}

gboolean wl_parameter_stands(const WlSettings *settings, const WlConfig *parameter)
{
    const char *key = wl_config_text(parameter, "key");
    const WlConfig *now = key ? wl_settings_value(settings, key) : NULL;
    return now && now->text && g_strcmp0(now->text, wl_config_text(parameter, "value")) == 0;
}

static gboolean add_drawn(const WlSettings *settings, const WlConfig *parameter, guint index,
                          GPtrArray *values, GError **error)
{
    const char *key = wl_config_text(parameter, "key");
    const char *fitted = wl_config_text(parameter, "value");
    const GPtrArray *factors = factors_of(parameter);
    const WlSetting *row = key ? wl_setting_find(wl_settings_table(settings), key) : NULL;
    const WlConfig *drawn = factors && index < factors->len ? factors->pdata[index] : NULL;
    double factor = 0;
    if (!row || !is_quantity(row) || !fitted || !drawn || !drawn->text ||
        !wl_quantity_parse(drawn->text, WL_QUANTITY_NUMBER, &factor, NULL))
        return wl_refuse(error,
                         "%s: " WL_PARAMETERS_KEY " needs a setting's key, its value and as many "
                         "draws as the others have; calibrate again",
                         parameter->origin);
    if (!wl_parameter_stands(settings, parameter))
        return TRUE;
    double value = wl_calibration_value(settings, row) * factor;
    g_autofree char *text = wl_calibration_format(row, CLAMP(value, row->low, row->high));
    WlConfig *changed = wl_config_new_value(key, text, parameter->origin);
    changed->file = g_strdup(parameter->file);
    g_ptr_array_add(values, changed);
    return TRUE;
}

GPtrArray *wl_calibration_draw(const WlSettings *settings, guint index, GError **error)
{
    const WlConfig *list = wl_settings_value(settings, WL_PARAMETERS_KEY);
    g_autoptr(GPtrArray) values = wl_config_array_new();
    for (guint i = 0; list && list->children && i < list->children->len; i++)
        if (!add_drawn(settings, list->children->pdata[i], index, values, error))
            return NULL;
    return g_steal_pointer(&values);
}
