#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"
#include "base/limits.h"

enum { BLOCK = 32 * 1024, TRUSTED = 1 << 20 /* bytes given out, whatever the ratio */ };

static const char *const SUFFIXES[] = {".gz", ".zst"};

struct WlDecoder {
    GConverter *gzip; /* either this */
    ZSTD_DCtx *zstd;  /* or this */
    gboolean inside;  /* a member or frame has begun and not ended */
    gboolean drained; /* the file has no more */
    gboolean is_vetted;
    guint64 consumed, produced;
    gsize next, filled;
    guint8 input[BLOCK];
};

static gboolean is_gzip(const guint8 *magic)
{
    return memcmp(magic, "\x1f\x8b\x08", 3) == 0;
}

static gboolean is_compressed(const guint8 *first_bytes, gsize length)
{
    /* The last is a skippable frame, with which pzstd starts. */
    return length >= 4 &&
           (is_gzip(first_bytes) || memcmp(first_bytes, "\x28\xb5\x2f\xfd", 4) == 0 ||
            memcmp(first_bytes, "\x50\x2a\x4d\x18", 4) == 0);
}

static WlDecoder *new_decoder(const guint8 *magic)
{
    WlDecoder *decoder = g_new0(WlDecoder, 1);
    if (is_gzip(magic))
        decoder->gzip = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    else
        decoder->zstd = ZSTD_createDCtx();
    return decoder;
}

static void free_decoder(WlDecoder *decoder)
{
    if (decoder->gzip)
        g_object_unref(decoder->gzip);
    ZSTD_freeDCtx(decoder->zstd);
    g_free(decoder);
}

static gssize read_start(WlSource *source)
{
    g_autofree guint8 *whole =
        source->size && source->size <= BLOCK ? g_malloc(source->size) : NULL;
    if (!whole || pread(source->descriptor, whole, source->size, 0) != (gssize)source->size)
        return pread(source->descriptor, source->magic, sizeof source->magic, 0);
    gsize length = MIN(source->size, sizeof source->magic);
    memcpy(source->magic, whole, length);
    source->whole = g_steal_pointer(&whole);
    return (gssize)length;
}

WlSource *wl_source_open(const char *path, GError **error)
{
    g_autoptr(WlSource) source = g_new0(WlSource, 1);
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    source->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: cannot open: %s", path, g_strerror(errno));
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        wl_error_set(error, WL_ERROR_INPUT, "%s: is a %s; name a regular file", path,
                     S_ISDIR(status.st_mode) ? "folder" : "pipe or device");
        return NULL;
    }
    source->size = (guint64)status.st_size;
    gssize got = read_start(source);
    if (got > 0 && is_compressed(source->magic, (gsize)got))
        source->decoder = new_decoder(source->magic);
    return g_steal_pointer(&source);
}

void wl_source_free(WlSource *source)
{
    if (source->decoder)
        free_decoder(source->decoder);
    if (source->descriptor >= 0)
        close(source->descriptor);
    g_free(source->whole);
    g_free(source);
}

static gssize read_plain(WlSource *source, void *bytes, gsize length, GError **error)
{
    if (source->whole) {
        length = MIN(length, source->size - source->whole_given);
        memcpy(bytes, source->whole + source->whole_given, length);
        source->whole_given += length;
        return (gssize)length;
    }
    gssize got = read(source->descriptor, bytes, length);
    if (got < 0)
        wl_error_set(error, WL_ERROR_INPUT, "cannot read: %s", g_strerror(errno));
    return got;
}

static gboolean step_gzip(WlDecoder *decoder, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;
    GConverterResult result =
        g_converter_convert(decoder->gzip, in->src, in->size, out->dst, out->size,
                            G_CONVERTER_NO_FLAGS, &in->pos, &out->pos, &cause);
    if (cause && !g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
        return wl_refuse(
            error, "the gzip data is damaged after byte %" G_GUINT64_FORMAT "; copy the file again",
            decoder->consumed);
    decoder->inside = result != G_CONVERTER_FINISHED;
    if (!decoder->inside)
        g_converter_reset(decoder->gzip);
    return TRUE;
}

static gboolean step_zstd(WlDecoder *decoder, ZSTD_inBuffer *in, ZSTD_outBuffer *out,
                          GError **error)
{
    gsize result = ZSTD_decompressStream(decoder->zstd, out, in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return wl_refuse(error, "the zstd data needs a window of over 128 MiB; decompress it "
                                "first, or compress it without --long");
    if (ZSTD_isError(result))
        return wl_refuse(error,
                         "the zstd data is damaged after byte %" G_GUINT64_FORMAT
                         " (%s); copy the file again",
                         decoder->consumed, ZSTD_getErrorName(result));
    decoder->inside = result != 0;
    return TRUE;
}

static gboolean has_ended(const WlDecoder *decoder)
{
    return decoder->drained && !decoder->inside;
}

static gboolean has_grown(const WlDecoder *decoder, guint64 allowed)
{
    return decoder->produced > MAX(allowed, WL_EXPANSION_RATIO_LIMIT * decoder->consumed);
}

/* Decodes what it can of one block of input, which may be nothing. */
static gboolean step(const WlSource *source, WlDecoder *decoder, ZSTD_outBuffer *out,
                     GError **error)
{
    if (decoder->next == decoder->filled) {
        gssize got = pread(source->descriptor, decoder->input, BLOCK, (off_t)decoder->consumed);
        if (got < 0)
            return wl_refuse(error, "cannot read: %s", g_strerror(errno));
        decoder->next = 0;
        decoder->filled = (gsize)got;
        decoder->drained = got == 0;
    }
    if (has_ended(decoder))
        return TRUE;
    ZSTD_inBuffer in = {decoder->input + decoder->next, decoder->filled - decoder->next, 0};
    if (!(decoder->gzip ? step_gzip : step_zstd)(decoder, &in, out, error))
        return FALSE;
    decoder->next += in.pos;
    decoder->consumed += in.pos;
    decoder->produced += out->pos;
    if (!in.pos && !out->pos && decoder->inside)
        return wl_refuse(
            error, "the %s data is cut short at byte %" G_GUINT64_FORMAT "; copy the file again",
            decoder->gzip ? "gzip" : "zstd", decoder->consumed);
    return TRUE;
}

/* Decoding alone is much quicker than reading what comes out, so data that grows fast is first
 * decoded up to the limit and thrown away. Other faults are left for the real reading. */
static gboolean will_pass_limit(const WlSource *source)
{
    WlDecoder *scout = new_decoder(source->magic);
    g_autofree guint8 *waste = g_malloc(TRUSTED);
    for (gboolean fine = TRUE; fine && !has_ended(scout) && scout->produced <= WL_EXPANSION_LIMIT;)
        fine = step(source, scout, &(ZSTD_outBuffer){waste, TRUSTED, 0}, NULL);
    gboolean passes = has_grown(scout, WL_EXPANSION_LIMIT);
    free_decoder(scout);
    return passes;
}

static gboolean check_growth(WlSource *source, GError **error)
{
    WlDecoder *decoder = source->decoder;
    gboolean is_suspect = !decoder->is_vetted && has_grown(decoder, TRUSTED);
    decoder->is_vetted |= is_suspect;
    if (!has_grown(decoder, WL_EXPANSION_LIMIT) && !(is_suspect && will_pass_limit(source)))
        return TRUE;
    return wl_refuse(error,
                     "the data grows to over %d MiB and %d times its compressed size; if that is "
                     "right, decompress it first",
                     WL_EXPANSION_LIMIT >> 20, WL_EXPANSION_RATIO_LIMIT);
}

gssize wl_source_read(WlSource *source, void *bytes, gsize length, GError **error)
{
    if (!source->decoder)
        return read_plain(source, bytes, length, error);
    ZSTD_outBuffer out = {bytes, length, 0};
    while (!out.pos && !has_ended(source->decoder))
        if (!step(source, source->decoder, &out, error) || !check_growth(source, error))
            return -1;
    return (gssize)out.pos;
}

gsize wl_source_stem_length(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_str_has_suffix(path, SUFFIXES[i]))
            return strlen(path) - strlen(SUFFIXES[i]);
    return strlen(path);
}

char *wl_source_find(const char *path)
{
    for (gsize i = 0; i <= G_N_ELEMENTS(SUFFIXES); i++) {
        g_autofree char *found = g_strconcat(path, i ? SUFFIXES[i - 1] : "", NULL);
        if (g_file_test(found, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&found);
    }
    return NULL;
}
