#include "base/catalogue.h"

#include <gio/gio.h>
#include <stdlib.h>
#include <string.h>

#include "base/config.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/suggest.h"

#define BUNDLED "bundled:"

/* Written by glib-compile-resources; see the Makefile. */
GResource *wl_bundle_get_resource(void);

static const WlShelf SHELVES[] = {
    {"system", "topologies"},
    {"scenario", "scenarios"},
    {"lesson", "scenarios/lessons"},
    {"cpu", "models/cpus"},
    {"nic", "models/nics"},
    {"accelerator", "models/accelerators"},
    {"link", "models/links"},
    {"switch", "models/switches"},
    {"mpi", "models/mpi"},
    {"load", "models/loads"},
    {"kernel", "models/kernels"},
    {"rdma", "models/rdma"},
    {"tcp", "models/tcp"},
    {"shm", "models/shm"},
    {"collectives", "models/collectives"},
    {"devices", "models/devices"},
    {NULL, NULL},
};

const WlShelf *wl_catalogue_shelves(void)
{
    return SHELVES;
}

static const char *folder_of(const char *kind)
{
    const WlShelf *shelf = SHELVES;
    while (strcmp(shelf->kind, kind) != 0)
        shelf++;
    return shelf->folder;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GStrv wl_catalogue_names(const char *kind)
{
    g_autofree char *folder = g_strconcat("/", folder_of(kind), "/", NULL);
    GStrv names = g_resource_enumerate_children(wl_bundle_get_resource(), folder, 0, NULL);
    char **kept = names;
    for (char **name = names; *name; name++) {
        g_autofree char *child = g_steal_pointer(name);
        if (g_str_has_suffix(child, ".cfg"))
            *kept++ = g_strndup(child, strlen(child) - strlen(".cfg"));
    }
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return names;
}

gboolean wl_catalogue_is_bundled(const char *path)
{
    return path && g_str_has_prefix(path, BUNDLED);
}

char *wl_path_beside(const char *beside, const char *path)
{
    if (!beside || g_path_is_absolute(path) || wl_catalogue_is_bundled(path) ||
        !strchr(beside, '/'))
        return g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(beside);
    return g_build_filename(folder, path, NULL);
}

char *wl_catalogue_bundled_path(const char *kind, const char *name)
{
    return g_strconcat(BUNDLED, folder_of(kind), "/", name, ".cfg", NULL);
}

/* A system and a link may share a name. A file that cannot be read counts, so that its fault shows.
 */
static gboolean may_describe(const char *path, const char *kind)
{
    g_autoptr(WlConfig) root = wl_config_load(path, NULL);
    return !root || strcmp(wl_config_kind(root), kind) == 0;
}

/* Passes over `beside` itself, so that a user's ib-hdr.cfg can have the bundled ib-hdr as base. */
static char *find_own(const char *kind, const char *name, const char *beside)
{
    g_autofree char *file = g_strconcat(name, ".cfg", NULL);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(places, wl_path_beside(beside, file));
    const char *search = g_getenv("WIRELAG_PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        g_ptr_array_add(places, g_build_filename(*folder, file, NULL));
    for (guint i = 0; i < places->len; i++) {
        const char *path = places->pdata[i];
        if (g_strcmp0(path, beside) != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            may_describe(path, kind))
            return g_strdup(path);
    }
    return NULL;
}

char *wl_catalogue_find(const char *kind, const char *name, const char *beside, GError **error)
{
    if (strchr(name, '/') || g_str_has_suffix(name, ".cfg"))
        return wl_path_beside(beside, name);
    char *own = wl_catalogue_is_bundled(beside) ? NULL : find_own(kind, name, beside);
    if (own)
        return own;
    g_auto(GStrv) names = wl_catalogue_names(kind);
    int index = 0;
    if (!wl_choose(name, (const char *const *)names, kind, &index, error))
        return NULL;
    return wl_catalogue_bundled_path(kind, names[index]);
}

char *wl_catalogue_find_any(const char *name, GError **error)
{
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return strchr(name, '/') || g_str_has_suffix(name, ".cfg") ? g_strdup(name)
                                                                   : g_strconcat("./", name, NULL);
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (const WlShelf *shelf = SHELVES; shelf->kind; shelf++) {
        if (g_str_has_prefix(name, shelf->kind) && name[strlen(shelf->kind)] == ':')
            return wl_catalogue_find(shelf->kind, name + strlen(shelf->kind) + 1, NULL, error);
        char *path = wl_catalogue_find(shelf->kind, name, NULL, NULL);
        if (path)
            return path;
        g_auto(GStrv) names = wl_catalogue_names(shelf->kind);
        g_strv_builder_addv(known, (const char **)names);
    }
    g_auto(GStrv) names = g_strv_builder_end(known);
    g_autofree char *hint = wl_suggest(name, (const char *const *)names);
    wl_error_set(error, WL_ERROR_INPUT, "\"%.80s\" is neither a file nor in the catalogue; %s",
                 name, hint);
    return NULL;
}

char *wl_catalogue_read(const char *path, GError **error)
{
    return wl_catalogue_read_up_to(path, WL_SETTINGS_LIMIT, error);
}

char *wl_catalogue_read_up_to(const char *path, gsize limit, GError **error)
{
    if (!wl_catalogue_is_bundled(path))
        return wl_lines_read_all(path, limit, error);
    g_autofree char *inner = g_strconcat("/", path + strlen(BUNDLED), NULL);
    g_autoptr(GBytes) bytes = g_resource_lookup_data(wl_bundle_get_resource(), inner, 0, NULL);
    if (!bytes) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: no such bundled file; see `wirelag list`", path);
        return NULL;
    }
    return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

gboolean wl_catalogue_unpack(const char *path, const char *folder, GError **error)
{
    g_autofree char *inner = g_strconcat("/", path + strlen(BUNDLED), NULL);
    g_auto(GStrv) names = g_resource_enumerate_children(wl_bundle_get_resource(), inner, 0, NULL);
    if (!names)
        return wl_refuse(error, "%s: no such bundled folder; check its name", path);
    for (char **name = names; *name; name++) {
        g_autofree char *from = g_build_filename(inner, *name, NULL);
        g_autofree char *to = g_build_filename(folder, *name, NULL);
        g_autoptr(GBytes) bytes = g_resource_lookup_data(wl_bundle_get_resource(), from, 0, NULL);
        g_autoptr(GError) cause = NULL;
        if (bytes && !g_file_set_contents_full(to, g_bytes_get_data(bytes, NULL),
                                               (gssize)g_bytes_get_size(bytes),
                                               G_FILE_SET_CONTENTS_NONE, 0600, &cause)) {
            wl_error_set(error, WL_ERROR_ENVIRONMENT, "cannot unpack %s: %s; set TMPDIR", path,
                         cause->message);
            return FALSE;
        }
    }
    return TRUE;
}
