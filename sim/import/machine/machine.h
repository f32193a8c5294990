/* Builds a system file from the descriptions that other tools write of a machine.
 *
 *     file -> reader -> description --+
 *     file -> reader -> description --+-> merge -> network, node, fabric -> text of a .cfg
 *
 * The text is the only product, so a description given to --on is the system that import writes. */
#pragma once
#include <jansson.h>

#include "base/settings.h"

typedef struct {
    const char *const *paths; /* may be NULL */
    gboolean this_machine;
    const char *base; /* the system to start from, or NULL for the nearest in the catalogue */
} WlImportRequest;

typedef struct {
    char *text;
    GPtrArray *findings; /* conflicts, slow links, assumptions and omissions, as warnings */
    json_t *sources;     /* for each description: file, format, and the counts that it `found` */
} WlImport;

WlImport *wl_import(const WlImportRequest *request, GError **error);
void wl_import_free(WlImport *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlImport, wl_import_free)

/* Applies the text as if it were the file at that path. */
gboolean wl_import_load(const WlImport *import, WlSettings *settings, const char *path,
                        GError **error);

/* Whether the path is a file that wl_import() should be given, and no settings file. */
gboolean wl_is_machine_description(const char *path);

/* As wl_settings_load() for a system, but the name may also be a machine description's path. Its
 * findings are added to the warnings. */
gboolean wl_machine_load(WlSettings *settings, const char *name, const char *beside,
                         GPtrArray *warnings, GError **error);
