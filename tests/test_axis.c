#include <math.h>

#include "report/plot/axis.h"
#include "suites.h"

static char *join_labels(const WlRuler *ruler, double spacing)
{
    g_autoptr(GArray) ticks = wl_ruler_ticks(ruler, spacing);
    GString *labels = g_string_new(NULL);
    for (guint i = 0; i < ticks->len; i++) {
        g_autofree char *label = wl_axis_format(g_array_index(ticks, double, i), ruler->axis.style);
        g_string_append_printf(labels, "%s%s", i ? ", " : "", label);
    }
    return g_string_free(labels, FALSE);
}

static void ticks_are_round_in_their_unit(void)
{
    static const struct {
        WlCellStyle style;
        WlScale scale;
        double least, most;
        const char *labels;
    } cases[] = {
        {WL_CELL_BYTES, WL_SCALE_LOG, 1, 1 << 20, "1 B, 32 B, 1 KiB, 32 KiB, 1 MiB"},
        {WL_CELL_MICROSECONDS, WL_SCALE_AUTO, 0.1, 1000, "100 ns, 1 us, 10 us, 100 us, 1 ms"},
        {WL_CELL_MICROSECONDS, WL_SCALE_FROM_ZERO, 1e8, 14315e6, "0, 1 h, 2 h, 3 h, 4 h"},
        {WL_CELL_MICROSECONDS, WL_SCALE_FROM_ZERO, 1e8, 13e8, "0, 5 min, 10 min, 15 min, 20 min"},
        {WL_CELL_MICROSECONDS, WL_SCALE_LOG, 1e7, 36e9, "10 s, 100 s, 10 min, 1 h, 10 h"},
        {WL_CELL_DOLLARS, WL_SCALE_FROM_ZERO, 9e5, 15e5, "$0, $500k, $1M, $1.5M"},
        {WL_CELL_ERROR, WL_SCALE_AUTO, -0.2, 0.2, "-20%, -10%, 0%, +10%, +20%"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        WlRuler ruler = wl_ruler_new((WlAxis){"", cases[i].style, cases[i].scale});
        wl_ruler_cover(&ruler, cases[i].least);
        wl_ruler_cover(&ruler, cases[i].most);
        wl_ruler_fit(&ruler, 0, 500);
        g_autofree char *labels = join_labels(&ruler, 80);
        g_assert_cmpstr(labels, ==, cases[i].labels);
    }
}

static void any_range_has_two_ticks_that_differ(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        double least = pow(10, g_rand_double_range(random, -3, 11));
        double most = least * (trial % 7 ? 1 + pow(10, g_rand_double_range(random, -6, 5)) : 1);
        WlRuler ruler = wl_ruler_new((WlAxis){"", WL_CELL_MICROSECONDS, (WlScale)(trial % 4)});
        wl_ruler_cover(&ruler, least);
        wl_ruler_cover(&ruler, most);
        wl_ruler_cover(&ruler, NAN);
        wl_ruler_fit(&ruler, 330, 0);
        g_assert_cmpfloat(wl_ruler_place(&ruler, most), >, 0);
        g_assert_cmpfloat(wl_ruler_place(&ruler, most), <=, wl_ruler_place(&ruler, least));
        g_autofree char *joined = join_labels(&ruler, 40);
        g_auto(GStrv) labels = g_strsplit(joined, ", ", -1);
        g_assert_cmpuint(g_strv_length(labels), >=, 2);
        for (char **label = labels + 1; *label; label++)
            g_assert_cmpstr(label[-1], !=, *label);
    }
}

void add_axis_tests(void)
{
    g_test_add_func("/axis/ticks-are-round-in-their-unit", ticks_are_round_in_their_unit);
    g_test_add_func("/axis/any-range-has-two-ticks-that-differ",
                    any_range_has_two_ticks_that_differ);
}
