/* libFuzzer's entry. FUZZ_TARGET names the target, whose files go in a new folder in TMPDIR.
 * Without FUZZ_TARGET, the program lists the targets.
 *
 * An input can name other files, as an include or an index does. The linker sends the calls that
 * could reach them through here (see fuzz.mk), and outside that folder there are none. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "targets.h"

enum { MOST_CPU_SECONDS = 30 /* for one input */ };

static const FuzzTarget *target;
static timer_t watchdog;
static char *folder;
static gboolean is_trying; /* libFuzzer's own files are elsewhere */

static gboolean is_allowed(const char *path)
{
    if (!is_trying)
        return TRUE;
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return !strstr(path, "..") && g_str_has_prefix(whole, folder) &&
           strchr("/", whole[strlen(folder)]);
}

int __real_open(const char *path, int flags, int mode);
FILE *__real_fopen(const char *path, const char *mode);
gboolean __real_g_file_test(const char *path, GFileTest test);
GDir *__real_g_dir_open(const char *path, guint flags, GError **error);
gboolean __real_g_file_get_contents(const char *path, char **text, gsize *length, GError **error);

int __wrap_open(const char *path, int flags, int mode)
{
    return __real_open(is_allowed(path) ? path : "", flags, mode);
}

/* No parser writes, but libFuzzer does, to keep an input that shows a fault. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
    return __real_fopen(*mode == 'w' || is_allowed(path) ? path : "", mode);
}

gboolean __wrap_g_file_test(const char *path, GFileTest test)
{
    return is_allowed(path) && __real_g_file_test(path, test);
}

GDir *__wrap_g_dir_open(const char *path, guint flags, GError **error)
{
    return __real_g_dir_open(is_allowed(path) ? path : "", flags, error);
}

gboolean __wrap_g_file_get_contents(const char *path, char **text, gsize *length, GError **error)
{
    return __real_g_file_get_contents(is_allowed(path) ? path : "", text, length, error);
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *count, G_GNUC_UNUSED char ***words)
{
    const char *name = g_getenv("FUZZ_TARGET");
    for (target = FUZZ_TARGETS; target->name && g_strcmp0(target->name, name) != 0; target++)
        if (!name)
            puts(target->name);
    if (!target->name)
        exit(name != NULL);
    folder = g_dir_make_tmp("fuzz-XXXXXX", NULL);
    g_assert_nonnull(folder);
    /* libFuzzer's own time-out is by the wall clock, so a busy machine would look like a hang. */
    struct sigevent stop = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGABRT};
    g_assert_true(timer_create(CLOCK_PROCESS_CPUTIME_ID, &stop, &watchdog) == 0);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *bytes, size_t length)
{
    timer_settime(watchdog, 0, &(struct itimerspec){.it_value.tv_sec = MOST_CPU_SECONDS}, NULL);
    is_trying = TRUE;
    fuzz_try(target, folder, bytes, length);
    is_trying = FALSE;
    return 0;
}
