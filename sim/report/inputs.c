#include "report/inputs.h"

#include <math.h>
#include <string.h>

double wl_input_number(const json_t *value, WlQuantity quantity)
{
    const char *text = json_string_value(value);
    double number = NAN;
    if (json_is_number(value))
        return json_number_value(value);
    if (text && g_str_has_prefix(text, "poll:"))
        text += strlen("poll:");
    return text && g_ascii_isdigit(*text) && wl_quantity_parse(text, quantity, &number, NULL) &&
                   isfinite(number)
               ? number
               : (double)NAN;
}

gboolean wl_input_find_quantity(const json_t *rows, const char *key, WlQuantity *quantity)
{
    size_t most = 0;
    for (WlQuantity tried = WL_QUANTITY_NUMBER; tried <= WL_QUANTITY_FLOPS; tried++) {
        size_t count = 0;
        double low = NAN;
        double high = NAN;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            double input = wl_input_number(json_object_get(json_array_get(rows, i), key), tried);
            count += isnan(input) ? 0 : 1;
            low = fmin(low, input);
            high = fmax(high, input);
        }
        if (low < high && count > most) {
            most = count;
            *quantity = tried;
        }
    }
    return most > 0;
}

const char *wl_input_axis_name(const char *key)
{
    return strcmp(key, "progress") == 0 ? "interval between checks"
           : strcmp(key, "ppn") == 0    ? "ranks a node"
                                        : key;
}

guint wl_input_count_values(const json_t *rows, const char *key)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_hash_table_add(seen, wl_json_plain(json_object_get(json_array_get(rows, i), key)));
    return g_hash_table_size(seen);
}
