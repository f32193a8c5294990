#include "cli/paths.h"

#include <sys/stat.h>

#include "base/error.h"
#include "report/folder.h"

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
