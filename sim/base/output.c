#define _GNU_SOURCE /* NOLINT: for O_TMPFILE */
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gprintf.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

enum {
    MOST_OPEN = 128 /* of a set; the rest wait under drafts' names */,
    NAMES_TRIED = 100,
    MOST_LINKS = 40
};

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

struct WlOutput {
    char *path;   /* as given */
    char *target; /* behind any link; NULL for a device or pipe */
    char *draft;  /* its name meanwhile, if it has one */
    FILE *file;
    gboolean replaces;
    int failure; /* the first errno */
};

static gboolean check(const WlOutput *output, GError **error)
{
    if (output->failure)
        wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot write %s: %s", output->path,
                     g_strerror(output->failure));
    return !output->failure;
}

static void note(WlOutput *output, gboolean has_failed)
{
    if (has_failed && !output->failure)
        output->failure = errno;
}

/* A file without a name gets one through /proc. Network file systems have no such files. */
static int open_draft(WlOutput *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    int descriptor = g_file_test("/proc/self/fd", G_FILE_TEST_IS_DIR)
                         ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                         : -1;
    if (descriptor >= 0)
        return descriptor;
    g_autofree char *draft = g_build_filename(folder, ".wirelag-XXXXXX", NULL);
    descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    output->draft = descriptor < 0 ? NULL : g_steal_pointer(&draft);
    return descriptor;
}

/* Where a link leads, though nothing is there yet. NULL, with errno, if links go round. */
static char *follow_links(const char *path)
{
    char *place = g_strdup(path);
    for (int links = 0; links < MOST_LINKS; links++) {
        g_autofree char *next = g_file_read_link(place, NULL);
        if (!next)
            return place;
        g_autofree char *folder = g_path_get_dirname(place);
        g_free(place);
        place = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    g_free(place);
    errno = ELOOP;
    return NULL;
}

WlOutput *wl_output_open(const char *path, GError **error)
{
    g_autoptr(WlOutput) output = g_new0(WlOutput, 1);
    output->path = g_strdup(path);
    GStatBuf old;
    output->replaces = g_stat(path, &old) == 0;
    if (output->replaces && !S_ISREG(old.st_mode)) {
        output->file = fopen(path, "we");
    } else {
        output->target = output->replaces ? realpath(path, NULL) : follow_links(path);
        int descriptor = output->target ? open_draft(output) : -1;
        if (descriptor >= 0 && output->replaces)
            (void)fchmod(descriptor, old.st_mode & 0777);
        output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    }
    note(output, !output->file);
    return check(output, error) ? g_steal_pointer(&output) : NULL;
}

void wl_output_free(WlOutput *output)
{
    if (output->file)
        (void)fclose(output->file);
    if (output->draft)
        (void)g_unlink(output->draft);
    g_free(output->draft);
    g_free(output->target);
    g_free(output->path);
    g_free(output);
}

void wl_output_print(WlOutput *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(output, !output->failure && g_vfprintf(output->file, format, arguments) < 0);
    va_end(arguments);
}

/* After a power cut, an empty file could otherwise have the old one's name. */
gboolean wl_output_flush(WlOutput *output, GError **error)
{
    if (output->file) {
        note(output, fflush(output->file) != 0);
        note(output, output->target && output->replaces && fdatasync(fileno(output->file)) != 0 &&
                         errno != EINVAL);
    }
    return check(output, error);
}

static void name_draft(WlOutput *output)
{
    g_autofree char *folder = g_path_get_dirname(output->target);
    g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", fileno(output->file));
    for (int tries = 0; tries < NAMES_TRIED && !output->draft; tries++) {
        g_autofree char *draft = g_strdup_printf("%s/.wirelag-%08x", folder, g_random_int());
        if (linkat(AT_FDCWD, self, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0)
            output->draft = g_steal_pointer(&draft);
        else if (errno != EEXIST)
            break;
    }
    note(output, !output->draft);
}

/* Of an output that has been flushed. */
static gboolean close_draft(WlOutput *output, GError **error)
{
    if (output->target && !output->draft)
        name_draft(output);
    note(output, output->file && fclose(g_steal_pointer(&output->file)) != 0);
    return check(output, error);
}

static gboolean commit_all(WlOutput *const *outputs, guint count, GError **error)
{
    G_GNUC_UNUSED g_auto(WlSignalHold) hold = wl_signals_hold();
    for (guint i = 0; i < count; i++)
        if (!close_draft(outputs[i], error))
            return FALSE;
    for (guint i = 0; i < count; i++) {
        WlOutput *output = outputs[i];
        note(output, output->draft && g_rename(output->draft, output->target) != 0);
        if (!check(output, error))
            return FALSE;
        g_free(g_steal_pointer(&output->draft));
    }
    return TRUE;
}

gboolean wl_output_commit(WlOutput *output, GError **error)
{
    return wl_output_flush(output, error) && commit_all(&output, 1, error);
}

GPtrArray *wl_outputs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)wl_output_free);
}

gboolean wl_outputs_add(GPtrArray *outputs, const char *path, const void *bytes, gsize length,
                        GError **error)
{
    WlOutput *output = wl_output_open(path, error);
    if (!output)
        return FALSE;
    g_ptr_array_add(outputs, output);
    note(output, length && fwrite(bytes, 1, length, output->file) != length);
    return wl_output_flush(output, error) &&
           (outputs->len <= MOST_OPEN || close_draft(output, error));
}

gboolean wl_outputs_commit(GPtrArray *outputs, GError **error)
{
    return commit_all((WlOutput *const *)outputs->pdata, outputs->len, error);
}

gboolean wl_file_write(const char *path, const void *bytes, gsize length, GError **error)
{
    g_autoptr(GPtrArray) outputs = wl_outputs_new();
    return wl_outputs_add(outputs, path, bytes, length, error) && wl_outputs_commit(outputs, error);
}

WlSignalHold wl_signals_hold(void)
{
    WlSignalHold hold;
    sigset_t held;
    sigemptyset(&held);
    for (gsize i = 0; i < G_N_ELEMENTS(ENDING_SIGNALS); i++) {
        struct sigaction action;
        /* One that nohup has it ignore would be left waiting. */
        if (sigaction(ENDING_SIGNALS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, ENDING_SIGNALS[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, &hold.before);
    return hold;
}

gboolean wl_signals_are_waiting(void)
{
    sigset_t waiting;
    sigpending(&waiting);
    for (gsize i = 0; i < G_N_ELEMENTS(ENDING_SIGNALS); i++)
        if (sigismember(&waiting, ENDING_SIGNALS[i]))
            return TRUE;
    return FALSE;
}

void wl_signals_release(WlSignalHold *hold)
{
    pthread_sigmask(SIG_SETMASK, &hold->before, NULL);
}
