#define _GNU_SOURCE /* NOLINT: for dl_iterate_phdr() */
#include "base/digest.h"

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { FILE_BLOCK = 64 * 1024, NOTE_ALIGNMENT = 4 };

struct WlHasher {
    XXH3_state_t *state;
};

WlDigest wl_digest_of(const void *bytes, gsize length)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, length);
    return (WlDigest){hash.low64, hash.high64};
}

char *wl_digest_text(WlDigest digest)
{
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", digest.high,
                           digest.low);
}

guint wl_digest_hash(const void *digest)
{
    return (guint)((const WlDigest *)digest)->low;
}

gboolean wl_digest_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(WlDigest)) == 0;
}

WlHasher *wl_hasher_new(void)
{
    WlHasher *hasher = g_new(WlHasher, 1);
    hasher->state = XXH3_createState();
    if (XXH3_128bits_reset(hasher->state) != XXH_OK)
        g_error("out of memory");
    return hasher;
}

void wl_hasher_free(WlHasher *hasher)
{
    XXH3_freeState(hasher->state);
    g_free(hasher);
}

void wl_hasher_add(WlHasher *hasher, const void *bytes, gsize length)
{
    guint64 mark = bytes ? length : G_MAXUINT64;
    XXH3_128bits_update(hasher->state, &mark, sizeof mark);
    if (bytes)
        XXH3_128bits_update(hasher->state, bytes, length);
}

void wl_hasher_add_text(WlHasher *hasher, const char *text)
{
    wl_hasher_add(hasher, text, text ? strlen(text) : 0);
}

void wl_hasher_add_file(WlHasher *hasher, const char *path)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (file) {
        g_autofree char *block = g_malloc(FILE_BLOCK);
        while (!feof(file) && !ferror(file))
            wl_hasher_add(hasher, block, fread(block, 1, FILE_BLOCK, file));
        (void)fclose(file);
    }
    wl_hasher_add(hasher, NULL, 0);
}

static gsize padded(gsize length)
{
    return (length + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT * NOTE_ALIGNMENT;
}

static gboolean add_build_note(WlHasher *hasher, const char *notes, gsize length)
{
    ElfW(Nhdr) note;
    for (gsize at = 0; at + sizeof note <= length; at += padded(note.n_descsz)) {
        memcpy(&note, notes + at, sizeof note);
        at += sizeof note + padded(note.n_namesz);
        if (note.n_type == NT_GNU_BUILD_ID && at + note.n_descsz <= length) {
            wl_hasher_add(hasher, notes + at, note.n_descsz);
            return TRUE;
        }
    }
    return FALSE;
}

/* The first object is the program. Any answer but 0 ends the search. */
static int add_build_id(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size, void *hasher)
{
    for (gsize i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && add_build_note(hasher, start, segment->p_memsz))
            return 1;
    }
    return -1;
}

/* The linker's build ID covers the code and the catalogue, and survives strip. */
void wl_hasher_add_program(WlHasher *hasher)
{
    if (dl_iterate_phdr(add_build_id, hasher) <= 0)
        wl_hasher_add_file(hasher, "/proc/self/exe");
}

WlDigest wl_hasher_finish(WlHasher *hasher)
{
    XXH128_hash_t hash = XXH3_128bits_digest(hasher->state);
    XXH3_128bits_reset(hasher->state);
    return (WlDigest){hash.low64, hash.high64};
}
