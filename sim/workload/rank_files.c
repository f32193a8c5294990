#include "workload/rank_files.h"

#include <string.h>

#include "base/error.h"
#include "base/source.h"
#include "workload/trace.h"

gint64 wl_rank_file_parse(const char *path, const char *extension, char **prefix)
{
    g_autofree char *stem = g_strndup(path, wl_source_stem_length(path));
    if (!g_str_has_suffix(stem, extension))
        return -1;
    gsize end = strlen(stem) - strlen(extension);
    gsize start = end;
    while (start && g_ascii_isdigit(stem[start - 1]))
        start--;
    guint64 rank = g_ascii_strtoull(stem + start, NULL, 10);
    if (start == end || rank >= WL_RANKS_LIMIT)
        return -1;
    if (prefix)
        *prefix = g_strndup(stem, start);
    return (gint64)rank;
}

static gboolean are_copies(const char *a, const char *b)
{
    gsize length = wl_source_stem_length(a);
    return length == wl_source_stem_length(b) && strncmp(a, b, length) == 0;
}

GPtrArray *wl_rank_files_find(const char *anchor, const char *prefix, const char *extension,
                              guint32 ranks, GError **error)
{
    const char *slash = strrchr(prefix, '/');
    const char *wanted = slash ? slash + 1 : prefix;
    g_autofree char *folder = g_strndup(prefix, (gsize)(wanted - prefix));
    g_autoptr(GPtrArray) paths = wl_trace_list_folder(slash ? folder : ".");
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(files, (gint)MAX(ranks, 1));
    for (guint i = 0; i < paths->len; i++) {
        const char *name = strrchr(paths->pdata[i], '/') + 1;
        g_autofree char *start = NULL;
        gint64 rank = wl_rank_file_parse(name, extension, &start);
        if (rank < 0 || strcmp(start, wanted) != 0)
            continue;
        g_autofree char *path = g_strconcat(folder, name, NULL);
        if (ranks && rank >= ranks) {
            wl_error_set(error, WL_ERROR_INPUT,
                         "%s: gives %u ranks, but %s is beside it; keep only one run's files there",
                         anchor, ranks, path);
            return NULL;
        }
        if (rank >= files->len)
            g_ptr_array_set_size(files, (gint)rank + 1);
        if (!files->pdata[rank]) {
            files->pdata[rank] = g_steal_pointer(&path);
        } else if (!are_copies(files->pdata[rank], path)) {
            wl_error_set(error, WL_ERROR_INPUT, "%s: is of the same rank as %s; remove one", path,
                         (char *)files->pdata[rank]);
            return NULL;
        }
    }
    guint missing = 0;
    if (g_ptr_array_find(files, NULL, &missing)) {
        wl_error_set(error, WL_ERROR_INPUT,
                     "%s: rank %u of %u has no file %.200s*%s beside it; restore that file", anchor,
                     missing, files->len, wanted, extension);
        return NULL;
    }
    return g_steal_pointer(&files);
}
