/* One setting's value: its text to its field, within its range. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/settings.h"
#include "base/suggest.h"
#include "base/units.h"

static WlQuantity quantity_of(WlSettingType type)
{
    switch (type) {
    case WL_SETTING_TIME:
        return WL_QUANTITY_TIME;
    case WL_SETTING_BYTES:
        return WL_QUANTITY_BYTES;
    case WL_SETTING_RATE:
        return WL_QUANTITY_RATE;
    case WL_SETTING_FLOPS:
        return WL_QUANTITY_FLOPS;
    default:
        return WL_QUANTITY_NUMBER;
    }
}

static gboolean allows_auto(const WlSetting *row)
{
    return row->type == WL_SETTING_COUNT && g_strcmp0(row->fallback, "auto") == 0;
}

char *wl_setting_range(const WlSetting *row)
{
    switch (row->type) {
    case WL_SETTING_CHOICE:
        return g_strjoinv(", ", (char **)row->choices);
    case WL_SETTING_TEXT:
        return g_strdup("text");
    case WL_SETTING_PART:
        return g_strdup_printf("%s part", row->choices[0]);
    case WL_SETTING_LIST:
        return g_strdup("list");
    case WL_SETTING_PRICE:
        return g_strdup("US dollars, or unknown");
    default:
        break;
    }
    g_autofree char *low = wl_quantity_format(row->low, quantity_of(row->type));
    g_autofree char *high = wl_quantity_format(row->high, quantity_of(row->type));
    return g_strdup_printf("%s to %s%s", low, high, allows_auto(row) ? ", or auto" : "");
}

static gboolean parse_count(const WlSetting *row, const char *text, guint32 *field, GError **error)
{
    gint64 count = 0;
    if (!(allows_auto(row) && g_ascii_strcasecmp(text, "auto") == 0) &&
        !wl_count_parse(text, (gint64)row->low, (gint64)row->high, &count, error))
        return FALSE;
    *field = (guint32)count;
    return TRUE;
}

static gboolean parse_quantity(const WlSetting *row, const char *text, void *field, GError **error)
{
    double value = 0;
    if (!wl_quantity_parse(text, quantity_of(row->type), &value, error))
        return FALSE;
    if (value < row->low || value > row->high) {
        g_autofree char *range = wl_setting_range(row);
        return wl_refuse(error, "%.60s is out of range; give %s", text, range);
    }
    if (row->type == WL_SETTING_TIME || row->type == WL_SETTING_BYTES)
        *(gint64 *)field = llround(value);
    else
        *(double *)field = value;
    return TRUE;
}

gboolean wl_setting_parse(const WlSetting *row, const char *text, void *field, GError **error)
{
    switch (row->type) {
    case WL_SETTING_COUNT:
        return parse_count(row, text, field, error);
    case WL_SETTING_CHOICE:
        return wl_choose(text, row->choices, "value", field, error);
    case WL_SETTING_TEXT:
    case WL_SETTING_PART:
        *(const char **)field = text;
        return TRUE;
    case WL_SETTING_LIST:
        return wl_refuse(error, "needs a list in ( ), which only a file can give");
    case WL_SETTING_PRICE:
        if (g_ascii_strcasecmp(text, "unknown") == 0) {
            *(double *)field = NAN;
            return TRUE;
        }
        return parse_quantity(row, text + (*text == '$'), field, error);
    default:
        return parse_quantity(row, text, field, error);
    }
}
