/* Finds settings files: the user's own, and those compiled into the program.
 *
 * A bundled file's path begins with "bundled:", as in "bundled:models/nics/connectx-6.cfg". */
#pragma once
#include <glib.h>

typedef struct {
    const char *kind;   /* as a file's `kind` setting spells it: "nic" */
    const char *folder; /* "models/nics" */
} WlShelf;

/* Every shelf, ending with one whose kind is NULL. */
const WlShelf *wl_catalogue_shelves(void);

/* The bundled names of one kind, sorted. */
GStrv wl_catalogue_names(const char *kind);

/* The path for a name. A name with a slash or ending in ".cfg" is a file, relative to the folder
 * of `beside` (a file, or NULL for the working directory). Any other is looked for as a NAME.cfg of
 * that kind in
 * that folder, then in the folders of $WIRELAG_PATH, then among the bundled files. A bundled file
 * sees only bundled files. */
char *wl_catalogue_find(const char *kind, const char *name, const char *beside, GError **error);

/* The same for a file of any kind. Systems come first, and "link:ib-hdr" names the kind. */
char *wl_catalogue_find_any(const char *name, GError **error);

char *wl_catalogue_bundled_path(const char *kind, const char *name);

/* `path` taken relative to the folder of the file `beside`, which may be NULL. */
char *wl_path_beside(const char *beside, const char *path);

gboolean wl_catalogue_is_bundled(const char *path);

/* The text of a file from wl_catalogue_find(). */
char *wl_catalogue_read(const char *path, GError **error);
char *wl_catalogue_read_up_to(const char *path, gsize limit, GError **error);

/* Copies the files of a bundled folder into a real one, for readers that need files. */
gboolean wl_catalogue_unpack(const char *path, const char *folder, GError **error);
