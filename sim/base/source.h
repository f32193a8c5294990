/* The bytes of a regular file, decompressed on the way if it starts as gzip or zstd data does.
 *
 * Several members or frames in a row read as one. Compressed data that ends early, fails its
 * checksum, or grows past the limit (base/limits.h) is an error. */
#pragma once
#include <glib.h>

typedef struct WlDecoder WlDecoder;

typedef struct {
    int descriptor;
    guint64 size;       /* on disk */
    guint8 magic[4];    /* the first bytes on disk; zeros past the end */
    WlDecoder *decoder; /* NULL for a plain file */
    guint8 *whole;      /* a small file, read in one call, as a trace may have thousands */
    gsize whole_given;
} WlSource;

WlSource *wl_source_open(const char *path, GError **error);
void wl_source_free(WlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlSource, wl_source_free)

/* Reads from 1 to `length` bytes, and returns how many: 0 at the end, and -1 on an error, whose
 * message leaves the file's name to the caller. */
gssize wl_source_read(WlSource *source, void *bytes, gsize length, GError **error);

/* The length of a path without its ".gz" or ".zst". */
gsize wl_source_stem_length(const char *path);

/* The first of PATH, PATH.gz and PATH.zst that is a regular file, or NULL. */
char *wl_source_find(const char *path);
