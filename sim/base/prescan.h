/* Makes a settings file safe for libconfig 1.5, which wraps large integers, drops the rest of a
 * file after an unclosed comment or string, and can exit the process on an @include.
 *
 * The scan resolves includes, takes out a banner, comments and trailing commas, bounds the nesting,
 * puts names in lower case and every number in quotes, so that libconfig parses the structure and
 * wirelag reads the digits. */
#pragma once
#include <glib.h>

typedef struct {
    const char *file;
    guint32 number;
    const char *comment; /* the # or // comment on the line, or NULL */
} WlSourceLine;

typedef struct {
    GString *text;         /* for libconfig */
    GArray *lines;         /* WlSourceLine: where each line of text came from */
    GStringChunk *strings; /* holds the file names and comments */
} WlPrescan;

/* The path is one that wl_catalogue_read() takes. `text`, unless NULL, is read in its place. */
WlPrescan *wl_prescan_file(const char *path, const char *text, GError **error);
void wl_prescan_free(WlPrescan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlPrescan, wl_prescan_free)
