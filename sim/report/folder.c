#include "report/folder.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static gboolean is_named_as_a_file(const char *path)
{
    static const char *const endings[] = {".html", ".json", ".csv", ".svg", ".png", ".pdf", NULL};
    const char *ending = strrchr(path, '.');
    return ending && g_strv_contains(endings, ending);
}

gboolean wl_folder_prepare(const char *folder, GError **error)
{
    if (is_named_as_a_file(folder) && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return wl_refuse(
            error, "%s is a file's name, and -o needs a folder to write in; give one, as in -o out",
            folder);
    if (g_mkdir_with_parents(folder, 0777) == 0 && g_access(folder, W_OK) == 0)
        return TRUE;
    wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot write in the folder %s: %s; give -o another",
                 folder, g_strerror(errno));
    return FALSE;
}

static gboolean add_bytes(GPtrArray *outputs, const char *stem, const char *ending, GBytes *bytes,
                          GError **error)
{
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    return wl_outputs_add(outputs, path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                          error);
}

gboolean wl_outputs_add_picture(GPtrArray *outputs, const char *stem, const WlPicture *picture,
                                GError **error)
{
    return wl_graphics_load(error) && add_bytes(outputs, stem, ".svg", picture->svg, error) &&
           add_bytes(outputs, stem, ".png", picture->png, error) &&
           add_bytes(outputs, stem, ".pdf", picture->pdf, error);
}

gboolean wl_picture_write(const char *stem, const WlPicture *picture, GError **error)
{
    g_autoptr(GPtrArray) outputs = wl_outputs_new();
    return wl_outputs_add_picture(outputs, stem, picture, error) &&
           wl_outputs_commit(outputs, error);
}

static gboolean add_text(GPtrArray *outputs, const char *folder, const char *name, const char *text,
                         GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return wl_outputs_add(outputs, path, text, strlen(text), error);
}

static gboolean add_tables(GPtrArray *outputs, const char *folder, const json_t *document,
                           GError **error)
{
    g_autofree char *json = wl_document_to_json(document);
    g_autofree char *csv = wl_document_to_csv(document);
    return add_text(outputs, folder, "results.json", json, error) &&
           add_text(outputs, folder, "results.csv", csv, error);
}

gboolean wl_folder_write_tables(const char *folder, const json_t *document, GError **error)
{
    g_autoptr(GPtrArray) outputs = wl_outputs_new();
    return add_tables(outputs, folder, document, error) && wl_outputs_commit(outputs, error);
}

/* A page names the plots that were written with it. */
static GStrv name_old_plots(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "report.html", NULL);
    g_autofree char *page = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        (void)g_file_get_contents(path, &page, NULL, NULL);
    return wl_html_figure_names(page ? page : "");
}

/* Those that the new page lacks would pass for its results. */
static void remove_stale_plots(const char *folder, GStrv old, const char *page)
{
    static const char *const endings[] = {".svg", ".png", ".pdf"};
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
    g_autoptr(GPtrArray) outputs = wl_outputs_new();
    if (!add_tables(outputs, folder, document, error))
        return FALSE;
    for (guint i = 0; i < figures->len; i++) {
        const WlFigure *figure = &g_array_index(figures, WlFigure, i);
        g_autofree char *stem = g_build_filename(folder, figure->name, NULL);
        if (!wl_outputs_add_picture(outputs, stem, &figure->picture, error))
            return FALSE;
    }
    g_autofree char *page = wl_page_html(document, sheet, figures);
    g_auto(GStrv) old = name_old_plots(folder);
    if (!add_text(outputs, folder, "report.html", page, error) ||
        !wl_outputs_commit(outputs, error))
        return FALSE;
    remove_stale_plots(folder, old, page);
    return TRUE;
}
