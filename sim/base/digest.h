/* A 128-bit fingerprint of content (XXH3). It tells changed data from the same data, and is no
 * defence against forgery. */
#pragma once
#include <glib.h>

typedef struct {
    guint64 low, high;
} WlDigest;

WlDigest wl_digest_of(const void *bytes, gsize length);

/* 32 hexadecimal digits. */
char *wl_digest_text(WlDigest digest);

/* For a GHashTable whose keys point to digests. */
guint wl_digest_hash(const void *digest);
gboolean wl_digest_equal(const void *a, const void *b);

/* Takes content piece by piece. Each piece's length counts, so two cannot run together. */
typedef struct WlHasher WlHasher;

WlHasher *wl_hasher_new(void);
void wl_hasher_free(WlHasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WlHasher, wl_hasher_free)

/* NULL is a piece too, and differs from an empty one. */
void wl_hasher_add(WlHasher *hasher, const void *bytes, gsize length);
void wl_hasher_add_text(WlHasher *hasher, const char *text);

/* For a value that has no padding and no pointer. */
#define WL_HASHER_ADD(hasher, value) wl_hasher_add(hasher, &(value), sizeof(value))

/* Adds a regular file's bytes; NULL for anything else. */
void wl_hasher_add_file(WlHasher *hasher, const char *path);

/* Adds what sets this build of the program apart from every other. */
void wl_hasher_add_program(WlHasher *hasher);

/* Gives the digest, and starts afresh. */
WlDigest wl_hasher_finish(WlHasher *hasher);
