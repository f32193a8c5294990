#include "report/cell.h"

#include <math.h>

#include "base/units.h"

static char *printable(char *text)
{
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '?';
    return text;
}

static char *with_separators(const char *prefix, double number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", fabs(number));
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    g_string_prepend(text, prefix);
    return g_string_free(g_string_prepend(text, number < -0.5 ? "-" : ""), FALSE);
}

char *wl_cell_format(const json_t *value, WlCellStyle style)
{
    if (!value || json_is_null(value))
        return g_strdup("-");
    double number = json_number_value(value);
    switch (json_is_number(value) ? style : WL_CELL_TEXT) {
    case WL_CELL_COUNT:
        return with_separators("", number);
    case WL_CELL_DOLLARS:
        return with_separators("$", number);
    case WL_CELL_MICROSECONDS:
        return wl_quantity_format(number * WL_MICROSECOND, WL_QUANTITY_TIME);
    case WL_CELL_PERCENT:
        return g_strdup_printf("%.1f%%", 100 * number);
    case WL_CELL_RATIO:
        return g_strdup_printf(number < 0.1 ? "%.2gx" : number < 100 ? "%.2fx" : "%.0fx", number);
    case WL_CELL_DECIMAL:
        return g_strdup_printf("%.2f", number);
    case WL_CELL_ERROR:
        return g_strdup_printf("%+.0f%%", 100 * number);
    case WL_CELL_BYTES:
        return wl_quantity_format(number, WL_QUANTITY_BYTES);
    case WL_CELL_MEGABYTES_A_SECOND:
        return wl_quantity_format(number * 1e6, WL_QUANTITY_RATE);
    default:
        break;
    }
    return printable(wl_json_plain(value));
}

char *wl_row_format(const json_t *row, const char *key, WlCellStyle style)
{
    return wl_cell_format(json_object_get(row, key), style);
}

char *wl_number_format(double number, WlCellStyle style)
{
    g_autoptr(json_t) value = wl_json_number(number);
    return wl_cell_format(value, style);
}

char *wl_text_printable(const char *text)
{
    g_autoptr(json_t) value = wl_json_text(text);
    return wl_cell_format(value, WL_CELL_TEXT);
}

int wl_text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += g_unichar_iswide(g_utf8_get_char(text))
                     ? 2
                     : !g_unichar_iszerowidth(g_utf8_get_char(text));
    return width;
}
