#include "cli/paths.h"

#include <string.h>
#include <sys/stat.h>

#include "base/catalogue.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/warnings.h"
#include "report/folder.h"
#include "study/env/environment.h"
#include "system/system.h"

gboolean wl_is_same_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return one && other && stat(one, &first) == 0 && stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

gboolean wl_prepare_file(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return wl_refuse(error, "%s is not a plain file; give -o a file's name", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return wl_folder_prepare(folder, error);
}

gboolean wl_prepare_system_file(const char *path, GError **error)
{
    if (!g_str_has_suffix(path, ".cfg"))
        return wl_refuse(error, "-o %s: a system is a plain file whose name ends in .cfg", path);
    return wl_prepare_file(path, error);
}

static gboolean descends_from(const char *name, const char *beside, const char *path, guint depth)
{
    g_autofree char *file = name ? wl_catalogue_find("system", name, beside, NULL) : NULL;
    g_autoptr(WlConfig) root = file && depth <= WL_BASES_LIMIT ? wl_config_load(file, NULL) : NULL;
    return wl_is_same_file(file, path) ||
           (root && descends_from(wl_config_text(root, "base"), file, path, depth + 1));
}

gboolean wl_system_reads_file(const char *name, const char *path)
{
    if (!name || !g_file_test(path, G_FILE_TEST_EXISTS))
        return FALSE;
    gboolean is_read = wl_is_same_file(name, path) || descends_from(name, NULL, path, 0);
    const WlSettingTable *table = wl_system_table();
    g_autoptr(WlSettings) settings = wl_settings_new(table);
    gboolean is_loaded = wl_settings_load(settings, name, NULL, NULL);
    for (gsize row = 0; is_loaded && row < table->count; row++) {
        const WlConfig *value = wl_settings_users_at(settings, row);
        is_read |= value && wl_is_same_file(path, value->file);
    }
    return is_read;
}

/* Whether one of the values, or what follows its =, is the file's name. */
static gboolean name_file(const GPtrArray *values, const char *path)
{
    for (guint i = 0; values && i < values->len; i++) {
        const WlConfig *value = values->pdata[i];
        const char *equals = value->text ? strchr(value->text, '=') : NULL;
        g_autofree char *file =
            value->text ? wl_path_beside(value->file, equals ? equals + 1 : value->text) : NULL;
        if (wl_is_same_file(file, path) || wl_is_same_file(value->file, path))
            return TRUE;
    }
    return FALSE;
}

gboolean wl_request_reads_file(const WlRequest *request, const char *path)
{
    g_autoptr(GPtrArray) told_before = wl_warnings_new();
    g_autoptr(GPtrArray) scripted = wl_environment_read(request, told_before, NULL);
    gboolean is_read = name_file(scripted, path);
    const GPtrArray *systems = request->values[WL_OPTION_ON];
    for (guint i = 0; i < systems->len; i++)
        is_read |= wl_system_reads_file(((WlConfig *)systems->pdata[i])->text, path);
    for (WlOption option = 0; option < WL_OPTIONS; option++)
        is_read |= name_file(request->values[option], path);
    return is_read;
}

gboolean wl_trace_has_file(const WlWorkload *trace, const char *path)
{
    gboolean found = wl_is_same_file(trace->name, path);
    for (guint i = 0; i < trace->files->len && !found; i++)
        found = wl_is_same_file(trace->files->pdata[i], path);
    return found;
}

gboolean wl_refuse_lost_input(const char *path, GError **error)
{
    return wl_refuse(error, "%s is also read, and would be lost; give -o another name", path);
}
