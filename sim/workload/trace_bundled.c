/* The traces that are compiled into the program. Readers need real files, so a trace is unpacked
 * for as long as it takes to read it. */
#include <glib/gstdio.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "workload/trace.h"

static void rename_in(char **text, const char *folder, const char *name)
{
    GString *changed = g_string_new(*text);
    g_string_replace(changed, folder, name, 0);
    g_free(*text);
    *text = g_string_free(changed, FALSE);
}

/* The temporary folder differs from run to run, and must not reach the output. */
static void forget_folder(WlWorkload *trace, const char *folder, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    rename_in(&trace->name, folder, name);
    GPtrArray *lists[] = {trace->files, trace->warnings};
    for (gsize list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++)
            rename_in((char **)&lists[list]->pdata[i], folder, name);
}

WlWorkload *wl_trace_read_bundled(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *folder = g_dir_make_tmp("wirelag-XXXXXX", &cause);
    if (!folder) {
        wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot unpack %s: %s; set TMPDIR", path,
                     cause->message);
        return NULL;
    }
    WlWorkload *trace =
        wl_catalogue_unpack(path, folder, error) ? wl_trace_read(folder, error) : NULL;
    if (trace)
        forget_folder(trace, folder, path);
    g_autoptr(GPtrArray) files = wl_trace_list_folder(folder);
    for (guint i = 0; i < files->len; i++)
        (void)g_unlink(files->pdata[i]);
    (void)g_rmdir(folder);
    return trace;
}
