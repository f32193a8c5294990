#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/histogram.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/units.h"
#include "suites.h"

static void quantities_read_as_written(void)
{
    static const struct {
        const char *text;
        WlQuantity quantity;
        double value;
    } cases[] = {
        {"1.2us", WL_QUANTITY_TIME, 1.2e6},
        {"1.2 µs", WL_QUANTITY_TIME, 1.2e6},
        {"1.2\u00a0ms", WL_QUANTITY_TIME, 1.2e9},
        {"0", WL_QUANTITY_TIME, 0},
        {"100Gb/s", WL_QUANTITY_RATE, 12.5e9},
        {"100 Gbps", WL_QUANTITY_RATE, 12.5e9},
        {"100 gbps", WL_QUANTITY_RATE, 12.5e9},
        {"100 Gbit/s", WL_QUANTITY_RATE, 12.5e9},
        {"12.5 GB/s", WL_QUANTITY_RATE, 12.5e9},
        {"1GBps", WL_QUANTITY_RATE, 1e9},
        {"1 GiB/s", WL_QUANTITY_RATE, 1073741824},
        {"4k", WL_QUANTITY_BYTES, 4096},
        {"4KiB", WL_QUANTITY_BYTES, 4096},
        {"4 kB", WL_QUANTITY_BYTES, 4000},
        {"1e6", WL_QUANTITY_BYTES, 1e6},
        {"1.5 MB", WL_QUANTITY_BYTES, 1.5e6},
        {"4294967297", WL_QUANTITY_BYTES, 4294967297},
        {"2 Gflop/s", WL_QUANTITY_FLOPS, 2e9},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = -1;
        g_assert_true(wl_quantity_parse(cases[i].text, cases[i].quantity, &value, NULL));
        g_assert_cmpfloat_with_epsilon(value, cases[i].value, 1e-3);
    }
}

static void doubtful_quantities_are_refused(void)
{
    static const struct {
        const char *text;
        WlQuantity quantity;
        const char *phrase;
    } cases[] = {
        {"100", WL_QUANTITY_RATE, "\"100 Gbit/s\" or \"100 GB/s\""},
        {"100G", WL_QUANTITY_RATE, "bits or bytes"},
        {"100 gb/s", WL_QUANTITY_RATE, "bits or bytes"},
        {"4KB", WL_QUANTITY_BYTES, "4000 or 4096"},
        {"4Mb", WL_QUANTITY_BYTES, "bits or bytes"},
        {"1.5", WL_QUANTITY_BYTES, "whole"},
        {"5", WL_QUANTITY_TIME, "no unit"},
        {"5 GB", WL_QUANTITY_TIME, "wrong unit"},
        {"2,5 us", WL_QUANTITY_TIME, "comma"},
        {"-1 us", WL_QUANTITY_TIME, "negative"},
        {"nan", WL_QUANTITY_NUMBER, "cannot read"},
        {"1e999", WL_QUANTITY_NUMBER, "cannot read"},
        {"1e308 s", WL_QUANTITY_TIME, "too large"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = 0;
        g_autoptr(GError) error = NULL;
        g_assert_false(wl_quantity_parse(cases[i].text, cases[i].quantity, &value, &error));
        g_assert_nonnull(strstr(error->message, cases[i].phrase));
    }
}

static void map_agrees_with_an_array(void)
{
    enum { KEYS = 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree guint32 *expected = g_new0(guint32, KEYS);
    WlMap map = {0};
    for (guint32 step = 1; step < 200000; step++) {
        guint32 number = draw(random, 0, KEYS - 1);
        WlKey key = wl_key(number % 7, 0, number / 7, 1);
        WlMapSlot *slot = wl_map_find(&map, key);
        g_assert_cmpuint(slot ? slot->value : 0, ==, expected[number]);
        expected[number] = slot ? 0 : step;
        if (slot)
            wl_map_remove(&map, slot);
        else
            wl_map_claim(&map, key)->value = step;
    }
    wl_map_clear(&map);
}

static void percentiles_are_within_their_bound(void)
{
    g_autoptr(WlHistogram) histogram = wl_histogram_new();
    for (WlTime i = 1; i <= 10000; i++)
        wl_histogram_add(histogram, i * i);
    for (int percent = 1; percent <= 100; percent++) {
        double exact = pow(100.0 * percent, 2);
        double found = (double)wl_histogram_percentile(histogram, percent / 100.0 - 1e-9);
        g_assert_true(found >= exact && found <= exact * 1.008);
    }
}

/* The limit is on a job, two levels above the step that the process is in. */
static void memory_is_the_least_of_the_limits(void)
{
    static const struct {
        const char *path, *text; /* no text for a folder */
        double room;             /* once it is there */
    } files[] = {
        {"proc", NULL, INFINITY},
        {"proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   5000 kB\nSwapFree: 1000 kB\n", 6144e3},
        {"proc/self", NULL, 6144e3},
        {"proc/self/cgroup", "4:memory:/old\n0::/job/step/task\n", 6144e3},
        {"sys", NULL, 6144e3},
        {"sys/fs", NULL, 6144e3},
        {"sys/fs/cgroup", NULL, 6144e3},
        {"sys/fs/cgroup/memory.max", "max\n", 6144e3},
        {"sys/fs/cgroup/job", NULL, 6144e3},
        {"sys/fs/cgroup/job/memory.current", "3000000\n", 6144e3},
        {"sys/fs/cgroup/job/memory.max", "4000000\n", 1e6},
        {"sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 500000\nactive_file 7\n", 1500007},
        {"sys/fs/cgroup/memory", NULL, 1500007},
        {"sys/fs/cgroup/memory/memory.usage_in_bytes", "100\n", 1500007},
        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "900\n", 800},
    };
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    double unlimited = wl_memory_room(root).bytes;
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(root, files[i].path, NULL);
        g_assert_true(files[i].text ? g_file_set_contents(path, files[i].text, -1, NULL)
                                    : g_mkdir_with_parents(path, 0700) == 0);
        g_assert_cmpfloat(wl_memory_room(root).bytes, ==, MIN(files[i].room, unlimited));
    }
    for (gsize i = G_N_ELEMENTS(files); i-- > 0;) {
        g_autofree char *path = g_build_filename(root, files[i].path, NULL);
        g_assert_cmpint(remove(path), ==, 0);
    }
    g_assert_cmpint(remove(root), ==, 0);
}

void add_base_tests(void)
{
    g_test_add_func("/memory/is-the-least-of-the-limits", memory_is_the_least_of_the_limits);
    g_test_add_func("/units/read-as-written", quantities_read_as_written);
    g_test_add_func("/units/doubtful-ones-are-refused", doubtful_quantities_are_refused);
    g_test_add_func("/map/agrees-with-an-array", map_agrees_with_an_array);
    g_test_add_func("/histogram/percentiles-are-within-their-bound",
                    percentiles_are_within_their_bound);
}
