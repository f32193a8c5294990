/* Replays the inputs that once showed a fault to the fuzzer. It runs from the project's root. */
#include <glib/gstdio.h>

#include "fuzz/targets.h"
#include "suites.h"
#include "workload/trace.h"

static void test_found_inputs(void)
{
    g_autofree char *scratch = g_dir_make_tmp("wirelag-XXXXXX", NULL);
    guint replayed = 0;
    for (const FuzzTarget *target = FUZZ_TARGETS; target->name; target++) {
        g_autofree char *folder = g_build_filename("tests/fuzz/found", target->name, NULL);
        g_autoptr(GPtrArray) paths = wl_trace_list_folder(folder);
        for (guint i = 0; i < paths->len; i++, replayed++) {
            g_autofree char *bytes = NULL;
            gsize length = 0;
            g_test_message("%s", (char *)paths->pdata[i]);
            g_assert_true(g_file_get_contents(paths->pdata[i], &bytes, &length, NULL));
            fuzz_try(target, scratch, (guint8 *)bytes, length);
        }
    }
    g_assert_cmpuint(replayed, >, 0);
    g_assert_cmpint(g_rmdir(scratch), ==, 0);
}

void add_fuzz_tests(void)
{
    g_test_add_func("/fuzz/found-inputs-are-read-or-refused", test_found_inputs);
}
