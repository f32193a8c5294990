#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gprintf.h>
#include <glib/gstdio.h>

#include "base/error.h"

struct WlOutput {
    char *path;
    char *draft; /* NULL if the path is a device or pipe, which is written as it is */
    FILE *file;
    int failure; /* the first errno */
};

static gboolean refuse(const char *path, int cause, GError **error)
{
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot write %s: %s", path, g_strerror(cause));
    return FALSE;
}

WlOutput *wl_output_open(const char *path, GError **error)
{
    g_autoptr(WlOutput) output = g_new0(WlOutput, 1);
    output->path = g_strdup(path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        output->file = fopen(path, "we");
    } else {
        g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
        int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
        output->draft = descriptor < 0 ? NULL : g_steal_pointer(&draft);
        output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    }
    return output->file || refuse(path, errno, error) ? g_steal_pointer(&output) : NULL;
}

void wl_output_free(WlOutput *output)
{
    if (output->file)
        (void)fclose(output->file);
    if (output->draft)
        (void)g_unlink(output->draft);
    g_free(output->draft);
    g_free(output->path);
    g_free(output);
}

void wl_output_print(WlOutput *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!output->failure && g_vfprintf(output->file, format, arguments) < 0)
        output->failure = errno;
    va_end(arguments);
}

gboolean wl_output_commit(WlOutput *output, GError **error)
{
    if (fclose(g_steal_pointer(&output->file)) != 0 && !output->failure)
        output->failure = errno;
    if (!output->failure && output->draft && g_rename(output->draft, output->path) != 0)
        output->failure = errno;
    if (output->failure)
        return refuse(output->path, output->failure, error);
    g_free(g_steal_pointer(&output->draft));
    return TRUE;
}
