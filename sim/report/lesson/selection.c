#include "report/lesson/selection.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"

static gboolean is_same(const json_t *value, const char *wanted)
{
    g_autofree char *text = wl_json_plain(value);
    for (WlQuantity quantity = WL_QUANTITY_NUMBER; quantity <= WL_QUANTITY_FLOPS; quantity++) {
        double first = 0;
        double second = 0;
        if (g_ascii_isdigit(*text) && wl_quantity_parse(text, quantity, &first, NULL) &&
            wl_quantity_parse(wanted, quantity, &second, NULL))
            return first == second || fabs(first - second) < 1e-12 * fmin(first, second);
    }
    return value && strcmp(text, wanted) == 0;
}

static gboolean matches(const json_t *row, const char *term)
{
    if (g_strcmp0(wl_row_text(row, "part"), term) == 0 ||
        g_strcmp0(wl_row_text(row, "case"), term) == 0)
        return TRUE;
    g_auto(GStrv) sides = g_strsplit(term, "=", 2);
    return sides[1] && is_same(json_object_get(row, g_strstrip(sides[0])), g_strstrip(sides[1]));
}

static gboolean is_ranking(const char *term)
{
    return g_str_has_prefix(term, "least ") || g_str_has_prefix(term, "most ");
}

static void keep_extreme(const json_t *rows, GArray *places, const char *term)
{
    const char *key = term + strcspn(term, " ");
    double sign = *term == 'l' ? 1 : -1;
    double best = INFINITY;
    guint kept = 0;
    key += strspn(key, " ");
    for (guint i = 0; i < places->len; i++) {
        guint place = g_array_index(places, guint, i);
        double value = sign * wl_row_number(json_array_get(rows, place), key);
        if (value < best) {
            best = value;
            kept = place;
        }
    }
    g_array_append_vals(g_array_set_size(places, 0), &kept, isfinite(best) ? 1 : 0);
}

static void keep_matches(const json_t *rows, GArray *places, const char *term)
{
    guint kept = 0;
    for (guint i = 0; i < places->len; i++)
        if (matches(json_array_get(rows, g_array_index(places, guint, i)), term))
            g_array_index(places, guint, kept++) = g_array_index(places, guint, i);
    g_array_set_size(places, kept);
}

GArray *wl_rows_select(const json_t *rows, const char *selection, GError **error)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < json_array_size(rows); i++)
        g_array_append_val(places, i);
    g_auto(GStrv) terms = g_strsplit(selection, ",", -1);
    for (int ranks = 0; ranks < 2; ranks++) {
        for (char **term = terms; *term; term++) {
            if (!*g_strstrip(*term) || is_ranking(*term) != ranks)
                continue;
            (ranks ? keep_extreme : keep_matches)(rows, places, *term);
            if (places->len)
                continue;
            wl_error_set(error, WL_ERROR_INPUT,
                         "[%.100s] leaves no row at \"%.60s\"; name a part, a case or KEY=VALUE "
                         "that the runs have, such as bytes=4KiB",
                         selection, *term);
            return NULL;
        }
    }
    return g_steal_pointer(&places);
}
