#include "report/folder.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

gboolean wl_folder_prepare(const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) == 0 && g_access(folder, W_OK) == 0)
        return TRUE;
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot write in the folder %s: %s; give -o another",
                 folder, g_strerror(errno));
    return FALSE;
}

gboolean wl_file_write(const char *path, const void *bytes, gsize length, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                 &cause))
        return TRUE;
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot write %s: %s", path, cause->message);
    return FALSE;
}

static gboolean write_bytes(const char *stem, const char *ending, GBytes *bytes, GError **error)
{
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    return wl_file_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

gboolean wl_picture_write(const char *stem, const WlPicture *picture, GError **error)
{
    return wl_graphics_load(error) && write_bytes(stem, ".svg", picture->svg, error) &&
           write_bytes(stem, ".png", picture->png, error) &&
           write_bytes(stem, ".pdf", picture->pdf, error);
}

/* Frees the text. */
static gboolean write_text(const char *folder, const char *name, char *text, GError **error)
{
    g_autofree char *owned = text;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return wl_file_write(path, owned, strlen(owned), error);
}

/* The old page names the plots that were written with it. Those that the new one lacks would pass
 * for its results. */
static void remove_stale_plots(const char *folder, const char *page)
{
    static const char *const endings[] = {".svg", ".png", ".pdf"};
    g_autofree char *path = g_build_filename(folder, "report.html", NULL);
    g_autofree char *old_page = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &old_page, NULL, NULL))
        return;
    g_auto(GStrv) old = wl_html_figure_names(old_page);
    g_auto(GStrv) kept = wl_html_figure_names(page);
    for (char **name = old; *name; name++) {
        for (gsize i = 0;
             i < G_N_ELEMENTS(endings) && !g_strv_contains((const char *const *)kept, *name); i++) {
            g_autofree char *file = g_strconcat(folder, "/", *name, endings[i], NULL);
            (void)g_unlink(file);
        }
    }
}

gboolean wl_folder_write(const char *folder, const json_t *document, const WlSheet *sheet,
                         const GArray *figures, GError **error)
{
    if (!write_text(folder, "results.json", wl_document_to_json(document), error) ||
        !write_text(folder, "results.csv", wl_document_to_csv(document), error))
        return FALSE;
    for (guint i = 0; i < figures->len; i++) {
        const WlFigure *figure = &g_array_index(figures, WlFigure, i);
        g_autofree char *stem = g_build_filename(folder, figure->name, NULL);
        if (!wl_picture_write(stem, &figure->picture, error))
            return FALSE;
    }
    char *page = wl_page_html(document, sheet, figures);
    remove_stale_plots(folder, page);
    return write_text(folder, "report.html", page, error);
}
